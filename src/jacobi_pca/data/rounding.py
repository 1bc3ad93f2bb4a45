"""Columns that vary only by the rounding of their own values, such as shares that total 1.

Standardizing would blow that rounding up to a whole unit of variance, so there they are constant.
"""

from typing import Any

import numpy as np

from ..arrays import Floats, is_sparse, roundoff_of, slabs

# One rounding moves a value x by at most u|x|. Adding up m shares moves it by about u√m / 4 at the
# root mean square, so this many cover a total of 250 terms, or of far more if they go in pairs.
_ROUNDINGS = 4


def is_only_rounding(mean: Floats, deviations: Floats, roundoffs: Floats | float) -> np.ndarray:
    return deviations <= _ROUNDINGS * roundoffs * np.abs(mean)


def column_roundoffs(
    X: Any, mean: Floats, deviations: Floats, root_weights: Floats | None = None
) -> Floats:
    """The unit roundoff u of each column's type, or 0 if it holds integers, which are exact.

    Whole numbers in a float type are integers too, as far as that type can count. They are looked
    for only in the columns where it matters.
    """
    of_types = getattr(X, "roundoffs", None)
    roundoffs = np.full(len(mean), roundoff_of(X.dtype) if of_types is None else of_types)
    is_whole = is_only_rounding(mean, deviations, roundoffs)
    if not is_whole.any():
        return roundoffs
    is_whole &= np.abs(mean) * roundoffs < 1
    is_whole &= (deviations > 0) | (mean == np.rint(mean))
    columns = np.flatnonzero(is_whole & (deviations > 0))
    for rows in slabs(X.shape[0], len(columns)) if len(columns) else []:
        part = X[rows, columns].toarray() if is_sparse(X) else X[rows, columns]
        part = part if root_weights is None else part[root_weights[rows] > 0]
        is_whole[columns] &= (part == np.rint(part)).all(axis=0)
    roundoffs[is_whole] = 0
    return roundoffs
