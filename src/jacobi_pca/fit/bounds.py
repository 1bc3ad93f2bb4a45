"""How far rounding can move a variance. docs/accuracy.md derives each bound.

Throughout, aₗ is a column of A, `diagonal` holds the ‖aₗ‖², and an axis v is a row of `axes`.
"""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, row_squares
from ..eigen.basis import outside_span, unit_vectors
from ..native.dense import roundings_in_sum

# A relative error is accepted up to half of what is promised: of each variance, and of the sum of
# those left out. The other half is a margin, for what the doubts leave out or only model.
TOLERANCE, REST_TOLERANCE = 5e-11, 5e-9


def scatter_error(depth: int, size: int, roundoff: float = UNIT_ROUNDOFF) -> float:
    """δ: forming and solving AᵀA, for a depth × size matrix, moves vᵀAᵀAv by δ Σ vₗ²‖aₗ‖² at most.

    Entry (l, m) errs by at most h u ‖aₗ‖‖aₘ‖, where h counts the roundings of a term, and a matrix
    of such errors has √size times that norm unless their signs conspire.
    """
    return roundings_in_sum(depth, size) * roundoff * size**0.5


def uncancelled(axes: Floats, diagonal: Floats) -> Floats:
    """Σ vₗ²‖aₗ‖²: what ‖Av‖² would be if no column cancelled another."""
    return np.einsum("ij,ij,j->i", axes, axes, diagonal)


def column_rounding(axes: Floats, diagonal: Floats) -> Floats:
    """ρ = u Σ |vₗ|‖aₗ‖: the most that rounding each entry of A, or of v, can move the scores Av."""
    return UNIT_ROUNDOFF * np.einsum("ij,j->i", np.abs(axes), np.sqrt(diagonal))


def score_roundings(n_columns: int) -> float:
    """In units of ρ, the error of plain scores: one for A, one for v, and √h for h additions."""
    return 2 + min(n_columns, 128) ** 0.5


def noise_level(axes: Floats, diagonal: Floats) -> Floats:
    """ν: how long the scores Av can come out in plain doubles, when they should be 0."""
    return score_roundings(len(diagonal)) * column_rounding(axes, diagonal)


def is_noise(values: Floats, axes: Floats, diagonal: Floats) -> np.ndarray:
    """Whether each eigenvalue λ is only rounding: λ ≤ ν², and no column would miss its part λvₗ².

    The second test saves a column in tiny units, whose axis leans a little on huge ones.
    """
    found = values <= np.square(noise_level(axes, diagonal))
    parts = np.square(axes[found]) * values[found, None]
    found[found] = (parts <= TOLERANCE * diagonal).all(axis=1)
    return found


def reach(axes: Floats, diagonal: Floats) -> float:
    """√Σ ‖aₗ‖²‖Peₗ‖², P projecting off these axes: how long the columns still in play are."""
    outside = 1 - np.einsum("ij,ij->j", axes, axes)
    if len(cancelled := np.flatnonzero(outside < 0.5)):
        units = outside_span(axes, unit_vectors(cancelled, len(diagonal)), np.sqrt(diagonal))
        outside[cancelled] = row_squares(units)
    return float(np.sqrt((outside * diagonal).sum()))


def floor_of(roundoff: float, reach: float) -> float:
    """The least λ that products of this precision settle. An error e in scores moves it by 2e√λ,
    and there is one such error in Av, and one in Aᵀy.
    """
    return (4 * roundoff * reach / TOLERANCE) ** 2
