"""Which columns count for nothing. The fit names the suspects, and the data decides."""

import numpy as np

from ..arrays import Indices, slabs
from ..data.rounding import column_roundoffs, is_only_rounding
from .stored import Stored


def zero_columns(
    stored: Stored, suspects: Indices, center: bool, standardize: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the columns that are 0 once centred, and of those that standardizing takes as 0."""
    is_zero, is_rounding = np.zeros((2, stored.n_columns), dtype=bool)
    if stored.is_sparse:  # the empty columns, of which there may be millions, need no reading
        is_zero[:] = True
        is_zero[stored.table.indices] = False
        suspects = suspects[~is_zero[suspects]]
    if suspects.size:
        is_zero[suspects] = _are_constant(stored, suspects, center)
        suspects = suspects[~is_zero[suspects]]
    if suspects.size and center and standardize:
        is_rounding[suspects] = _are_only_rounding(stored, suspects)
    return is_zero, is_rounding


def _are_constant(stored: Stored, columns: Indices, center: bool) -> np.ndarray:
    first, first_tails = stored.block(slice(1), columns)
    is_constant = np.ones(len(columns), dtype=bool) if center else first[0] == 0
    for rows in slabs(stored.n_rows, len(columns)):
        values, tails = stored.block(rows, columns)
        is_constant &= (values == first).all(axis=0)
        if tails is not None:
            is_constant &= (tails == first_tails).all(axis=0)
    return is_constant


def _are_only_rounding(stored: Stored, columns: Indices) -> np.ndarray:
    """Standardizing takes a column that varies only by its own rounding as constant."""
    first = stored.block(slice(1))[0][0].astype(np.float64)
    shares = np.square(stored.all_roots()) / stored.total
    means, squares = np.zeros((2, len(columns)))
    for rows in slabs(stored.n_rows, len(columns)):
        steps = (stored.block(rows, columns)[0] - first[columns]) / first[columns]
        means += shares[rows] @ steps
        squares += shares[rows] @ np.square(steps)
    deviations = np.full(stored.n_columns, np.inf)
    deviations[columns] = np.sqrt(squares - np.square(means)) * np.abs(first[columns])
    roundoffs = column_roundoffs(stored.table, first, deviations, stored.weights)
    return (is_only_rounding(first, deviations, roundoffs) & (roundoffs > 0))[columns]
