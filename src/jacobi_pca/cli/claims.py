"""What the audit command checks: a saved model, or the tables that another tool exported."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..certify import AuditResult, audit
from ..model import Model
from ..tables.cells import Kind, kind_of
from ..tables.header import tidy
from ..tables.long_integers import mapped
from ..tables.reading import Reading
from ..tables.remarks import Remark
from ..tables.rows import CompleteRows
from ..tables.sources import Sheet, Text, open_source
from ..tables.table import Table, naming
from .flags import with_advice
from .progress import with_progress

Claim = dict[str, Any]  # Keyword arguments of `audit`.


def of_model(model: Model) -> Claim:
    if model.weighted:
        raise ValueError("A model that was fitted with sample weights cannot be audited.")
    return {
        "components": model.components,
        "variances": model.variances,
        "center": model.center,
        "standardize": model.standardize,
        "ddof": model.ddof,
    }


class Exported:
    """Loadings with an axis in each row or in each column, and a row or column of variances."""

    def __init__(self, loadings: Path, variances: Path, encoding: str) -> None:
        self.loadings, self.row_names, self.column_names = _read(loadings, encoding)
        values = _read(variances, encoding)[0]
        if min(values.shape) > 1:
            raise ValueError(f"{variances.name}: the variances must be one row or one column.")
        self.variances = values.ravel()
        self.axes_in: str | None = None
        if re.fullmatch(r"(?i)(pc|comp|dim)\W?1", self.column_names[0]):
            self.axes_in = "columns"
        self.features: list[str] = []

    def features_among(self, candidates: list[str]) -> list[str]:
        """The data's columns, in the order in which the loadings name them; [] if they do not."""
        known = {name: name for name in candidates}
        known |= {f"'{name}": name for name in candidates}  # As our own CSV files guard them.
        for axes_in, names in [("columns", self.row_names), ("rows", self.column_names)]:
            counted = names in ([str(i + start) for i in range(len(names))] for start in (0, 1))
            if not counted and all(name in known for name in names):
                self.axes_in, self.features = axes_in, [known[name] for name in names]
        return self.features

    def claim(self, table: Table, axes_in: str | None) -> Claim:
        d, shape = len(table.features), self.loadings.shape
        if d not in shape:
            raise ValueError(
                f"The loadings are {shape[0]} by {shape[1]}, but {table.name} has {d} features. "
                "Leave columns out with --drop or --label."
            )
        axes_in = axes_in or self.axes_in
        if axes_in is None and shape == (d, d) and d > 1:
            raise ValueError(
                "The loadings are square and do not name the features. Pass --axes-in columns "
                "(as R and MATLAB have them) or --axes-in rows (as scikit-learn has)."
            )
        in_rows = axes_in == "rows" if axes_in else shape[1] == d
        axes = self.loadings if in_rows else self.loadings.T
        if not self.features:
            table.notes.append(Remark("The loadings are matched to the columns by position."))
        # Tools often list every variance, however few axes they keep.
        return {"components": axes, "variances": self.variances[: len(axes)]}


def _read(path: Path, encoding: str) -> tuple[Floats, list[str], list[str]]:
    """A table's numbers, row names and column names.

    The reading flags are the data's, so here a fixed rule finds the header: a first row with an
    empty corner, no numbers, or the counts 0, 1, 2, …
    """
    reading = Reading(encoding=encoding)
    with naming(path.name):
        source = open_source(path, reading)
        if isinstance(source, Text | Sheet) and source.head and (top := source.head[0]):
            has_header = (
                not top[0]
                or kind_of(top[-1]) is Kind.WORD
                or top == [str(j) for j in range(len(top))]
            )
            reading = reading._replace(header=has_header)
        table = Table(path.name, source, reading)
    blocks = list(table.blocks())
    names = [
        name for block in blocks for column in block.carried[:1] for name in column.to_pylist()
    ]
    values = np.vstack([np.asarray(block.X) for block in blocks])
    return values, [tidy(name or "") for name in names], table.features


def audit_table(table: Table, claim: Claim, stated: Claim) -> tuple[AuditResult, list[str]]:
    """Audit on the complete rows, which wait in a temporary file since there may be many."""
    claim |= {name: value for name, value in stated.items() if value is not None}
    rows = CompleteRows(table, with_progress(table, "Reading"))
    with tempfile.TemporaryFile() as values, tempfile.TemporaryFile() as tails:
        result = audit(mapped(rows, values, tails), **claim)
    return result, list(map(with_advice, table.notes + rows.warnings))
