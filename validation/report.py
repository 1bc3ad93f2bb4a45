"""The validation's results, as text for people and as JSON for programs."""

import json
import math
import platform
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jacobi_pca import native
from jacobi_pca.validation.checks import Check, Section

_PACKAGES = ("jacobi-pca", "numpy", "scipy", "scikit-learn", "matplotlib", "pandas", "python-flint")


def environment() -> dict[str, Any]:
    """What someone needs to know to repeat this run."""
    return {
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "platform": platform.platform(),
        "cpu_variant": native.VARIANT,
    }


def as_json(sections: Sequence[Section]) -> str:
    records = [asdict(section) | {"passed": section.passed} for section in sections]
    passed = all(section.passed for section in sections)
    return json.dumps(_plain({"passed": passed, **environment(), "sections": records}), indent=1)


def section_text(section: Section) -> str:
    rows = [
        (c.name, c.expected, _computed(c), "ok" if c.passed else "FAIL") for c in section.checks
    ]
    parts = [section.title + "\n" + "=" * len(section.title)]
    parts.append(_columns([("", "expected", "computed", ""), *rows]))
    if any("*" in check.name for check in section.checks):
        parts.append("* Not printed in the source, but computed with scikit-learn 1.9.1.")
    parts += [
        f"{table.title}\n{_columns([table.columns, *table.rows])}" for table in section.tables
    ]
    return "\n\n".join(parts) + "\n"


def summary_text(sections: Sequence[Section], picture_folder: Path) -> str:
    """Every failure again, so that none scrolls away, and then the verdict."""
    checks = [(section.title, check) for section in sections for check in section.checks]
    failures = [
        f"FAIL {title}: {check.name}: expected {check.expected}, computed {_computed(check)}"
        for title, check in checks
        if not check.passed
    ]
    run = environment()
    return "\n".join(
        [
            ", ".join(f"{name} {number}" for name, number in run["versions"].items()),
            f"{run['platform']}, {run['cpu_variant']} kernels",
            f"The pictures are in {picture_folder}",
            *failures,
            f"{len(failures)} of {len(checks)} checks FAILED."
            if failures
            else f"All {len(checks)} checks passed.",
        ]
    )


def _computed(check: Check) -> str:
    """Three digits against a limit; against a published figure, two more than it has."""
    if check.expected.startswith("<"):
        return f"{check.computed:.3g}"
    decimals = len(check.expected.partition(".")[2])
    return f"{check.computed:.{decimals + 2}f}" if decimals else f"{check.computed:g}"


def _columns(rows: Sequence[Sequence[str | float]]) -> str:
    """Rows as aligned lines: a first column of words to the left, all else to the right."""
    cells = [[cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if isinstance(rows[-1][0], str):
        cells = [[row[0].ljust(widths[0]), *row[1:]] for row in cells]
    return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in cells)


def _plain(value: Any) -> Any:
    """The value in JSON's own types. It has no paths, infinity or NaN, so those become text."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value
