"""What the audit command checks: a saved model, or the tables that another tool exported."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF, RoundedTable
from ..certify import AuditResult, audit
from ..certify.verdict import FLOAT32_TOLERANCE
from ..fit import Fit
from ..tables.cells import Kind, kind_of
from ..tables.header import tidy
from ..tables.long_integers import mapped
from ..tables.reading import Reading
from ..tables.remarks import Remark
from ..tables.rows import CompleteRows
from ..tables.sources import Sheet, Text, open_source
from ..tables.table import Table, naming
from .flags import in_flags, with_advice
from .progress import with_progress

Claim = dict[str, Any]  # Keyword arguments of `audit`.

_COMPONENT = r"(?i)(?:pca?|comp|dim)\W?(\d+)"  # PC1, Comp.1 or Dim.1


class Export(NamedTuple):
    values: np.ndarray  # In float32, if the file was.
    row_names: list[str]
    column_names: list[str]


def of_model(fit: Fit) -> Claim:
    if fit.result.weighted:
        raise ValueError(
            "This model was fitted with sample weights, which the file does not hold. "
            "Audit it in Python: audit(X, PCA.load(path), sample_weight=weights)."
        )
    return {"model": fit}


def read_scores(path: Path, encoding: str, claim: Claim) -> np.ndarray:
    """The columns named PC1, PC2, …, or else all in order; and only the rows that have scores."""
    values, _, names = _read(path, encoding)
    matches = [re.fullmatch(_COMPONENT, name) for name in names]
    if columns := {int(match[1]): j for j, match in enumerate(matches) if match}:
        k = len(claim["model"].result.components if "model" in claim else claim["components"])
        numbers = range(first := min(*columns, 1), first + k)  # scikit-learn's begin at pca0.
        if missing := [number for number in numbers if number not in columns]:
            raise ValueError(f"{path.name}: it has no scores for component {missing[0]}.")
        values = values[:, [columns[number] for number in numbers]]
    return values[~np.isnan(values).all(axis=1)]


class Exported:
    """Loadings with an axis in each row or in each column, and a row or column of variances."""

    def __init__(self, loadings: Path, variances: Path, encoding: str) -> None:
        self.loadings, self.row_names, self.column_names = _read(loadings, encoding)
        values = _read(variances, encoding).values
        if values.shape[1] == 2 and np.array_equal(values[:, 0], np.arange(len(values)) + 1):
            values = values[:, 1:] if len(values) > 1 else values  # R's row numbers.
        if min(values.shape) > 1:
            raise ValueError(f"{variances.name}: the variances must be one row or one column.")
        self.variances = values.ravel()
        self.axes_in: str | None = None
        if (match := re.fullmatch(_COMPONENT, self.column_names[0])) and match[1] == "1":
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
        claim: Claim = {"components": axes, "variances": self.variances[: len(axes)]}
        # Text does not say what it was computed in, and tools keep to the type of the data.
        return claim | {"tolerance": FLOAT32_TOLERANCE} if table.is_float32 else claim


def _read(path: Path, encoding: str) -> Export:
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
    values = values.astype(np.float32) if table.is_float32 else values
    return Export(values, [tidy(name or "") for name in names], table.features)


def audit_table(table: Table, claim: Claim, stated: Claim) -> tuple[AuditResult, list[str]]:
    """Audit on the complete rows, which wait in a temporary file since there may be many."""
    claim |= {name: value for name, value in stated.items() if value is not None}
    rows = CompleteRows(table, with_progress(table, "Reading"))
    with tempfile.TemporaryFile() as values, tempfile.TemporaryFile() as tails:
        X = mapped(rows, values, tails)
        if table.is_float32 and ("model" not in claim or claim["model"].dtype == np.float32):
            # Such a fit took a column for constant by the rounding of float32.
            roundoffs = FLOAT32_ROUNDOFF * table.are_float32
            X = RoundedTable.of(X, getattr(X, "tails", None), roundoffs)
        result = audit(X, **claim)
    causes = tuple(map(in_flags, result.causes))
    result = replace(result, causes=causes, column_names=tuple(table.features))
    return result, list(map(with_advice, table.notes + rows.warnings))
