"""Finding the mean, and the scatter about it, in one pass and without cancellation.

Sums are taken about a shift: S = Σ (x - shift)(x - shift)ᵀ and s = Σ (x - shift). The scatter
about the mean is then S - ssᵀ/n (Chan, Golub and LeVeque, 1983), and the subtraction loses nothing
while the shift is within a standard deviation or two of the mean. A sample spread through the rows
nearly always gives such a shift. The sums themselves tell if it did; if not, they give a better
one, and the pass is repeated. The same check finds squares that overflowed or underflowed.
"""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, Indices, Numbers, RoundedTable, is_sparse, refuse_non_finite
from .native import kernels
from .native.dense import DenseProducts
from .weights import Weights

UNIT, SHIFT, REMAINDER, GAIN = range(4)  # the rows of the kernels' table of constants
_MAX_PASSES = 12
_WORTH_A_PASS = 48  # of operations saved per element, by leaving constant columns out


class Mean(NamedTuple):
    """A mean held to twice the precision of a float, as the sum of two."""

    rounded: Floats
    remainder: Floats

    def plus(self, step: Floats) -> "Mean":
        """Knuth's two-sum: the new remainder is the exact error of the rounded addition."""
        small = self.remainder + step
        total = self.rounded + small
        added = total - self.rounded
        return Mean(total, (self.rounded - (total - added)) + (small - added))

    def minus(self, other: "Mean") -> Floats:
        return (self.rounded - other.rounded) + (self.remainder - other.remainder)

    def subtracted_from(self, X: Any) -> Floats:
        """X - mean, as a dense array."""
        ones = np.ones_like(self.rounded)
        dense = X.toarray() if is_sparse(X) else X
        return DenseProducts(dense, np.array([ones, *self, ones])).rows()

    def times(self, power_of_two: Floats) -> "Mean":
        return Mean(self.rounded * power_of_two, self.remainder * power_of_two)


class Moments(NamedTuple):
    """Of each column of X * unit: its mean, and its sum of weighted squares about that mean."""

    unit: Floats  # powers of two that keep the squares in range: nearly always 1
    mean: Mean
    squares: Floats  # exactly 0 for a constant column, and for no other


def unit_for(magnitudes: Floats) -> Floats:
    """Powers of two that bring these magnitudes near 1, or as near as one step safely can."""
    _, exponents = np.frexp(magnitudes)
    return np.ldexp(1.0, np.where(np.isfinite(magnitudes), -exponents, -600).clip(-1000, 1000))


def measure(
    X: Numbers, weights: Weights, center: bool, with_scatter: bool, float32_lanes: bool = False
) -> tuple[Moments, Floats | None]:
    """The moments and, if asked for, the scatter matrix of the columns that vary."""
    constants = np.zeros((4, X.shape[1]))
    constants[UNIT] = constants[GAIN] = 1
    # Products of bytes, and sums of a panel of them, are exact even in float32.
    float32_lanes |= X.itemsize == 1 and weights.roots is None
    with np.errstate(all="ignore"):
        n_flat = _guess_shift(X, weights, constants) if center else 0
        if with_scatter and n_flat * (2 - n_flat / X.shape[1]) > _WORTH_A_PASS:
            moments, _ = _settle(X, None, weights, center, constants, False, float32_lanes)
            varying = np.flatnonzero(moments.squares)
            if len(varying) == 0:
                return moments, np.empty((0, 0))
            constants = constants[:, varying]
            return moments, _settle(X, varying, weights, center, constants, True, float32_lanes)[1]
        return _settle(X, None, weights, center, constants, with_scatter, float32_lanes)


def _guess_shift(X: Numbers, weights: Weights, constants: Floats) -> int:
    """Shift by the mean of about √n rows. Return the number of columns constant among them."""
    sample = X[weights.spread_rows(max(16, isqrt(len(X))))]
    constants[SHIFT] = sample[0]
    sums, _, magnitudes = DenseProducts(sample, constants).moments()
    _move_shift(constants, sums / len(sample), X)
    return len(magnitudes) - int(np.count_nonzero(magnitudes))


def _move_shift(constants: Floats, step: Floats, X: Numbers) -> None:
    if X.dtype.kind == "f" and not isinstance(X, RoundedTable):
        np.add(constants[SHIFT], step, out=constants[SHIFT], where=np.isfinite(step))
    else:  # a whole shift keeps integers whole; beyond 2⁵³ it takes two floats to hold
        step = np.where(np.isfinite(step), step, 0) if X.dtype.kind == "f" else np.rint(step)
        mean = Mean(constants[SHIFT], constants[REMAINDER]).plus(step)
        constants[SHIFT], constants[REMAINDER] = mean


def _settle(
    X: Numbers,
    columns: Indices | None,
    weights: Weights,
    center: bool,
    constants: Floats,
    with_scatter: bool,
    float32_lanes: bool,
) -> tuple[Moments, Floats | None]:
    """Take the sums, with better constants each time, until they can be trusted."""
    for _ in range(_MAX_PASSES):
        A = DenseProducts(X, constants, columns, weights.roots, float32_lanes)
        matrix, (sums, squares, magnitudes) = A.scatter() if with_scatter else (None, A.moments())
        step = sums / weights.scaled_total if center else np.zeros(len(sums))
        limit = 2.0**60 if float32_lanes else 2.0**400
        in_range = (squares < limit) & ((squares > 1 / limit) | (magnitudes == 0))
        if not in_range.all():
            if not np.isfinite(magnitudes).all():
                refuse_non_finite(X)
            if not float32_lanes:
                wanted = np.where(in_range, 1.0, unit_for(magnitudes))
                constants[:GAIN] *= wanted.clip(
                    2.0**-1010 / constants[UNIT], 2.0**1010 / constants[UNIT]
                )
            float32_lanes = False
            continue
        centred_squares = squares - sums * step
        if (centred_squares < 0.2 * squares).any():
            _move_shift(constants, step, X)
            continue

        if matrix is not None:
            kernels.products.remove_mean(matrix, sums, 1 / weights.scaled_total if center else 0.0)
            centred_squares = matrix.diagonal().copy()
            if not centred_squares.all():
                varying = np.flatnonzero(centred_squares)
                matrix = matrix[np.ix_(varying, varying)]
        mean = Mean(constants[SHIFT], constants[REMAINDER]).plus(step)
        return Moments(constants[UNIT], mean, centred_squares), matrix
    raise ValueError("The weighted values of X span a wider range than floats can hold.")
