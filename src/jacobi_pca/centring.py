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

from .arrays import Floats, Indices, Numbers, is_sparse, refuse_non_finite
from .native import kernels
from .native.dense import DenseProducts
from .weights import Weights

_MAX_PASSES = 12
_WORTH_A_PASS = 48  # of operations saved per element, by leaving constant columns out


class Mean(NamedTuple):
    """A mean held to twice the precision of a float, as the sum of two."""

    rounded: Floats
    remainder: Floats

    def plus(self, step: Floats) -> "Mean":
        moved = np.array(self)
        kernels.products.move_mean(moved, step)
        return Mean(moved[0], moved[1])

    def toward(self, other: "Mean", share: float) -> tuple["Mean", Floats]:
        """The mean that lies this share of the way to the other; and the whole way, in two rows."""
        moved, step = np.array(self), np.empty((2, len(self.rounded)))
        kernels.products.move_toward(moved, np.array(other), share, step)
        return Mean(moved[0], moved[1]), step

    def subtracted_from(self, X: Any) -> Floats:
        """X - mean, as a dense array."""
        return self.centring(X).rows()

    def centring(self, X: Any) -> DenseProducts:
        ones = np.ones_like(self.rounded)
        dense = X.toarray() if is_sparse(X) else X
        return DenseProducts(dense, np.array([ones, *self, ones]))

    def times(self, power_of_two: Floats) -> "Mean":
        return Mean(self.rounded * power_of_two, self.remainder * power_of_two)


class Moments(NamedTuple):
    """Of each column of X * unit: its mean, and its sum of weighted squares about that mean."""

    unit: Floats  # powers of two that keep the squares in range: nearly always 1
    mean: Mean
    squares: Floats  # exactly 0 for a constant column, and for no other
    is_rescaled: bool  # some unit is not 1
    varying: Indices  # the columns that are not constant


def unit_for(magnitudes: Floats) -> Floats:
    """Powers of two that bring these magnitudes near 1."""
    _, exponents = np.frexp(magnitudes.clip(max=2.0**1000))
    return np.ldexp(1.0, -exponents.clip(min=-1000))


def measure(
    X: Numbers, weights: Weights, center: bool, with_scatter: bool, float32_lanes: bool = False
) -> tuple[Moments, Floats | None]:
    """The moments and, if asked for, the scatter matrix of the columns that vary."""
    constants = np.empty((4, X.shape[1]))
    sample = X[weights.spread_rows(max(16, isqrt(len(X))))]
    n_flat = kernels.products.guess_shift(sample, constants, center)
    # Products of bytes, and sums of a panel of them, are exact even in float32.
    float32_lanes |= X.itemsize == 1 and weights.roots is None
    if not with_scatter or n_flat * (2 - n_flat / X.shape[1]) <= _WORTH_A_PASS:
        return _settle(X, None, weights, center, constants, with_scatter, float32_lanes)

    moments, _ = _settle(X, None, weights, center, constants, False, float32_lanes)
    varying = moments.varying
    if len(varying) == 0:
        return moments, np.empty((0, 0))
    constants = constants.take(varying, axis=1)
    float32_lanes &= not moments.is_rescaled
    return moments, _settle(X, varying, weights, center, constants, True, float32_lanes)[1]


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
    inverse_weight = 1 / weights.scaled_total if center else 0.0
    found, is_rescaled = np.empty_like(constants), False
    for _ in range(_MAX_PASSES):
        A = DenseProducts(X, constants, columns, weights.roots, float32_lanes)
        matrix, sums = A.scatter() if with_scatter else (None, A.moments())
        limit = 2.0**60 if float32_lanes else 2.0**400
        is_whole = X.dtype.kind != "f"
        verdict = kernels.products.review(sums, constants, inverse_weight, is_whole, limit, found)
        if verdict == "settled":
            break
        if verdict == "out of range":
            if not np.isfinite(sums[2]).all():
                refuse_non_finite(X)
            float32_lanes, is_rescaled = False, True
    else:
        raise ValueError("The weighted values of X span a wider range than floats can hold.")

    if matrix is not None:
        kernels.products.centre_scatter(matrix, sums, inverse_weight, found)
    squares = found[3]
    (varying,) = squares.nonzero()
    if matrix is not None and len(varying) < len(squares):
        matrix = matrix[np.ix_(varying, varying)]
    return Moments(found[0], Mean(found[1], found[2]), squares, is_rescaled, varying), matrix
