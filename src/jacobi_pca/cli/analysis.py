"""Fit a table, in memory or as a stream, and note what its reader should know."""

import json
from typing import NamedTuple

import numpy as np

from ..fit import Fit, Options, add_rows, fit_rows, solved
from ..model import Model
from ..tables.long_integers import stacked
from ..tables.rows import CompleteRows
from ..tables.table import Table
from .flags import with_advice
from .progress import with_progress

MOST_CELLS_HELD = 1 << 23  # 64 MB. A longer table is streamed.

Request = int | float | str | None


class Analysis(NamedTuple):
    table: Table
    rows: CompleteRows
    fit: Fit
    notes: list[str]
    warnings: list[str]

    def to_json(self) -> str:
        model = self.fit.result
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
            "notes": self.notes,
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
    names, options = table.features, Options(k, standardize)
    _refuse_too_many(k, len(names), "features")
    rows, held, stream = CompleteRows(table, with_progress(table, "Reading")), [], None
    for block in rows:
        held.append(block)
        # A stream holds a row for each feature or more, so it saves nothing on a wide table.
        if rows.n_complete > max(MOST_CELLS_HELD // len(names), 2 * len(names)):
            while held:
                stream = add_rows(stream, held.pop(0), options, names=names)
    _refuse_too_many(k, rows.n_complete, "complete rows")

    if not stream:
        held = [stacked(held)]  # which frees the blocks
    fit = solved(stream) if stream else fit_rows(held[0], options, names=names)
    if not len(fit.result.ratios):
        raise ValueError(f"-k {k} finds no component that stands out from noise. Give a count.")
    warnings = [*map(with_advice, rows.warnings), *_dominance(fit.result, names)]
    return Analysis(table, rows, fit, list(map(with_advice, table.notes)), warnings)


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
