"""One self-contained HTML page, which holds the panels and the audit's verdict."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files

import jinja2

from ..certify import audit
from ..fit import Fit
from .panels import sections
from .sample import Rows
from .summary import one_line


def render(fit: Fit, rows: Rows, name: str, notes: Sequence[str], warnings: Sequence[str]) -> str:
    """The fit is audited if these are all of its rows."""
    model = fit.result
    verdict = audit(rows.X, fit) if rows.are_all else None
    if len(rows.X) < model.n_samples:
        notes = [*notes, f"The pictures of rows show {len(rows.X):,} of them, chosen at random."]
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        name=name,
        summary=one_line(model),
        notes=notes,
        warnings=warnings,
        audit=verdict,
        sections=sections(fit, rows),
        version=version("jacobi-pca"),
    )
