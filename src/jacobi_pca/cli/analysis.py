"""Fit a table, in memory or as a stream, and note what its reader should know."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..centring import Mean
from ..data import Options, open_data
from ..fit import fit_data
from ..fit.summary import Summary
from ..model import Model
from ..weights import Weights
from .layout import listed
from .table import Table
from .terminal import with_progress

MOST_CELLS_HELD = 1 << 23  # 64 MB. A longer table is streamed.

Request = int | float | str | None


class Fitted(NamedTuple):
    """As much of an estimator as the diagnostics and plots need."""

    model_: Model
    feature_names_in_: list[str]


class CompleteRows:
    """One pass over the rows that have no missing value, which counts the others."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.n_rows = self.n_complete = 0
        self.n_missing = np.zeros(len(table.features), int)

    def __iter__(self) -> Iterator[Floats]:
        sums, last = np.zeros(len(self.table.features)), None
        for last in with_progress(self.table, "Reading"):
            X, gaps = last.X, np.isnan(last.X)
            self.n_rows += len(X)
            with np.errstate(over="ignore", invalid="ignore"):
                sums += X.sum(axis=0, where=~gaps)
            if gaps.any():
                self.n_missing += gaps.sum(axis=0)
                X = X[~gaps.any(axis=1)]
            self.n_complete += len(X)
            if len(X):
                yield X
        if last is None or self.n_complete < 2:
            problem = f"PCA needs at least 2 complete rows, and there are {self.n_complete}."
            raise ValueError(" ".join([f"{self.table.name}:", problem, *self.warnings()]))
        self.table.refuse_summary_row(last, sums, self.n_rows)

    def missing_by_column(self) -> dict[str, int]:
        order = np.argsort(-self.n_missing, kind="stable")[: np.count_nonzero(self.n_missing)]
        return {self.table.features[j]: int(self.n_missing[j]) for j in order}

    def warnings(self) -> list[str]:
        if self.n_complete == self.n_rows:
            return []
        columns = listed([f"{name} ({n:,})" for name, n in self.missing_by_column().items()])
        return [
            f"Left out {self.n_rows - self.n_complete:,} of {self.n_rows:,} rows for missing "
            f"values in: {columns}. To keep those rows, --drop the columns."
        ]


@dataclass
class Analysis:
    table: Table
    request: Request
    local_model: Model  # Of the table's blocks, which are measured from its origin.
    counts: Weights
    rows: CompleteRows
    X: Floats | None  # The complete rows, unless they were streamed.
    warnings: list[str]

    @property
    def model(self) -> Model:
        """The model in the file's own coordinates."""
        local, origin = self.local_model, self.table.origin
        mean = Mean(origin, np.zeros_like(origin)).plus(local.mean)
        remainder = mean.remainder + local.mean_remainder
        return replace(local, mean=mean.rounded, mean_remainder=remainder)

    @property
    def summary(self) -> str:
        model = self.local_model
        d, k = len(model.mean), len(model.ratios)
        scaling = "standardized" if model.standardize else "centred, not standardized"
        return (
            f"{model.n_samples:,} rows, {d:,} feature{'s' * (d > 1)} ({scaling}), "
            f"{k:,} component{'s' * (k > 1)}"
        )

    def to_json(self) -> str:
        model = self.model
        facts = {
            "n_samples": model.n_samples,
            "n_rows_left_out": self.rows.n_rows - self.rows.n_complete,
            "missing": self.rows.missing_by_column(),
            "features": self.table.features,
            "label": self.table.label,
            "standardize": model.standardize,
            "n_components": len(model.ratios),
            "explained_variance": [x if x < np.inf else None for x in model.variances.tolist()],
            "explained_variance_ratio": model.ratios.tolist(),
            "notes": self.table.notes,
            "warnings": self.warnings,
        }
        return json.dumps(facts, allow_nan=False)


def parse_k(text: str | None) -> Request:
    if text in (None, "mle", "parallel"):
        return text
    try:
        k = float(str(text))
    except ValueError:
        k = 0
    if not (0 < k < 1 or (k >= 1 and str(text).isdigit())):
        raise ValueError(f"-k takes a count, a share between 0 and 1, mle or parallel, not {text}.")
    return k if k < 1 else int(str(text))


def analyse(table: Table, k: Request, standardize: bool) -> Analysis:
    d = len(table.features)
    _refuse_too_many(k, d, "features")
    rows, held, summary, counters = CompleteRows(table), [], None, None
    for block in rows:
        counters = _counters(block, table) if counters is None else counters
        held.append(block)
        # A summary holds d rows or more, so it saves nothing on a wide table.
        if rows.n_complete > max(MOST_CELLS_HELD // d, 2 * d):
            while held:
                part = Summary.of(held.pop(0))
                summary = summary.merge(part) if summary else part
    _refuse_too_many(k, rows.n_complete, "complete rows")

    options, X = Options(center=True, standardize=standardize, ddof=1), None
    if summary:
        data = summary.as_data(options)
    else:
        X = np.concatenate(held, out=np.empty((rows.n_complete, d)))
        held.clear()
        data = open_data(X, None, options)
    model = fit_data(data, k)
    if not len(model.ratios):
        raise ValueError(f"-k {k} finds no component that stands out from noise. Give a count.")
    warnings = [*rows.warnings(), *(counters or []), *_dominance(model, table.features)]
    return Analysis(table, k, model, data.counts.without_roots(), rows, X, warnings)


def _refuse_too_many(k: Request, most: int, what: str) -> None:
    if isinstance(k, int) and k > most:
        raise ValueError(f"-k {k} is more than the number of {what}, {most:,}.")


def _counters(X: Floats, table: Table) -> list[str]:
    """A column that only numbers the rows is seldom a measurement."""
    start = X[:100]
    counting = np.all(np.diff(start, axis=0) == 1, axis=0) & (len(start) >= 5)
    names = [table.features[j] for j in np.flatnonzero(counting)]
    if not names:
        return []
    return [f"Counting up by one, as row numbers do: {listed(names)}. If so, use --drop."]


def _dominance(model: Model, names: list[str]) -> list[str]:
    """Warn of a column that has nearly all the variance, or much of it on a scale of its own."""
    spreads = model.column_deviations / model.column_deviations.max()
    j, others = spreads.argmax(), np.sort(spreads[spreads > 0])[:-1]
    if model.standardize or not len(others):
        return []
    share = 1 / np.square(spreads).sum()
    if share < 0.9 and (share < 0.2 or np.median(others) > 0.1):
        return []
    return [
        f"Column {names[j]!r} holds {share:.1%} of the variance, so its units decide the result. "
        "If the columns have different units, use --standardize."
    ]
