"""The `jacobi-pca` command.

A file goes through `sources` (formats), `layout` (header and features) and `cells` (numbers) to
become a `table`. `analysis` fits it; `terminal`, `outputs` and `report` show the result.
"""

import io
import sys

BAD_INPUT = 2  # As for a mistake in the command itself.
_EXTRA = {"typer", "rich", "pyarrow", "python_calamine", "jinja2", "matplotlib", "pandas"}


def main() -> None:
    """Run the command, and report what stops it in a line or two."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Any name can be printed in any locale.
    try:
        from .commands import app

        app(prog_name="jacobi-pca")
    except ModuleNotFoundError as error:
        advice = 'The command line needs its extra: pip install "jacobi-pca[cli]"'
        _stop(advice if (error.name or "").partition(".")[0] in _EXTRA else str(error))
    except MemoryError as error:
        _stop(f"There is not enough memory. {error}")
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except ValueError as error:
        _stop(str(error))


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _stop(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)
