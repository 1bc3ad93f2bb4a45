"""Check this install against published results, LAPACK's test ratios and exact references."""

import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from jacobi_pca.validation import report
from jacobi_pca.validation.checks import Check, Section


def validate(pictures: Path | None = None, *, as_json: bool = False) -> bool:
    """Run every section, print the results, and return whether all the checks passed.

    Pictures go in `pictures`, a new or empty folder; by default, in a new temporary one.
    """
    runners = _section_runners()
    folder = _empty_folder(pictures)
    sections = []
    for run in runners:
        try:
            sections.append(run(folder))
        except Exception as error:  # a crash is a finding too, and the other sections still count
            crash = Check(f"errors ({type(error).__name__}: {error})", "0", 1.0, passed=False)
            sections.append(Section(run.__module__, [crash]))
        if not as_json:
            print(report.section_text(sections[-1]), flush=True)
    print(report.as_json(sections) if as_json else report.summary_text(sections, folder))
    return all(section.passed for section in sections)


def _section_runners() -> list[Callable[[Path], Section]]:
    if not all(map(find_spec, ("matplotlib", "pandas", "flint"))):
        raise ModuleNotFoundError(
            'The validation needs more packages: pip install "jacobi-pca[validation]"'
        )
    from jacobi_pca.validation import accuracy, lapack_ratios
    from jacobi_pca.validation.published import iris, mnist, wine

    return [wine.run, iris.run, mnist.run, lapack_ratios.run, accuracy.run]


def _empty_folder(folder: Path | None) -> Path:
    if folder is None:
        return Path(tempfile.mkdtemp(prefix="jacobi-pca-validation-"))
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} is in use. The pictures need a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
