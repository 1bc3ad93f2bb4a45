"""Fit a table, in memory or as a stream, and note what its reader should know."""

import json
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
from .rows import CompleteRows
from .table import Table

MOST_CELLS_HELD = 1 << 23  # 64 MB. A longer table is streamed.

Request = int | float | str | None


class Fitted(NamedTuple):
    """As much of an estimator as the diagnostics and plots need."""

    model_: Model
    feature_names_in_: list[str]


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
    rows, held, summary = CompleteRows(table), [], None
    for block in rows:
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
    warnings = [*rows.warnings, *_dominance(model, table.features)]
    return Analysis(table, k, model, data.counts.without_roots(), rows, X, warnings)


def _refuse_too_many(k: Request, most: int, what: str) -> None:
    if isinstance(k, int) and k > most:
        raise ValueError(f"-k {k} is more than the number of {what}, {most:,}.")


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
