"""`python -m jacobi_pca.validation` exits with 1 if a check fails, and 2 if it cannot run."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from jacobi_pca import validation


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m jacobi_pca.validation", None, validation.__doc__)
    parser.add_argument(
        "--pictures",
        type=Path,
        metavar="FOLDER",
        help="a new or empty folder for the pictures (default: a new temporary one)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print versions, CPU variant and every figure as JSON"
    )
    options = parser.parse_args(arguments)
    try:
        return 0 if validation.validate(options.pictures, as_json=options.json) else 1
    except (OSError, ModuleNotFoundError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    raise SystemExit(main())
