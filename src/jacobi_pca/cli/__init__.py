"""The `jacobi-pca` command.

`commands` declares the flags. `analysis` fits a table and `claims` audits one; `terminal` and
`outputs` show the result. Reading files is in `tables`, and the page in `reporting`.
"""

import io
import sys

from ..tables.remarks import TableError
from .flags import with_advice
from .text import printable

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
    except TableError as error:
        _stop(with_advice(error.remark))
    except ValueError as error:
        _stop(str(error))


def _stop(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)
