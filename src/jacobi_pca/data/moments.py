"""Finding the mean, and the scatter about it, in one pass and without cancellation.

Sums are taken about a shift: S = Σ (x - shift)(x - shift)ᵀ and s = Σ (x - shift). The scatter
about the mean is then S - ssᵀ/n (Chan, Golub and LeVeque, 1983), and the subtraction loses nothing
while the shift is within a standard deviation or two of the mean. A sample spread through the rows
nearly always gives such a shift. The sums themselves tell if it did; if not, they give a better
one, and the pass is repeated. The same check finds squares that overflowed or underflowed.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Numbers, refuse_non_finite
from ..centring import Mean
from ..native import kernels
from ..native.dense import DenseProducts
from ..weights import Weights
from .transform import ColumnTransform

_MAX_PASSES = 12
_WORTH_A_PASS = 48  # of operations saved per element, by leaving constant columns out


class Moments(NamedTuple):
    """Of each column of X * unit: its mean, and its sum of weighted squares about that mean."""

    unit: Floats  # powers of two that keep the squares in range: nearly always 1
    mean: Mean
    squares: Floats  # exactly 0 for a constant column, and for no other
    is_rescaled: bool  # some unit is not 1
    varying: Indices  # the columns that are not constant

    @property
    def common_unit(self) -> float:
        """A power of two that keeps AᵀA in range, without standardizing."""
        if not self.is_rescaled:
            return 1.0
        with np.errstate(over="ignore"):
            own_units = unit_for(np.sqrt(self.squares)) * 2.0**150 * self.unit
        return float(own_units[self.varying].min(initial=2.0**1000))

    def gain(self, standardize: bool) -> Floats:
        """What turns each varying column of X * unit, once centred, into a column of A."""
        if standardize:
            return np.reciprocal(np.sqrt(self.squares[self.varying]))
        return self.common_unit / self.unit[self.varying]

    def diagonal(self, standardize: bool) -> Floats:
        """Of AᵀA: each column's squared length."""
        gain = self.gain(standardize)
        return self.squares[self.varying] * gain * gain

    def transform(self, standardize: bool) -> ColumnTransform:
        """From X to A, but for the constant columns, which it makes 0."""
        gain = np.zeros(len(self.unit))
        gain[self.varying] = self.gain(standardize)
        return ColumnTransform(self.unit, *self.mean, gain)

    def column_deviations(self, divisor: float) -> Floats:
        """In the data's own units."""
        deviations = np.sqrt(self.squares / divisor)
        return _in_own_units(deviations, self.unit) if self.is_rescaled else deviations

    def score_deviations(self, eigenvalues: Floats, divisor: float) -> Floats:
        """Likewise for the scores, from the eigenvalues of an AᵀA that is not standardized."""
        deviations = np.sqrt(eigenvalues / divisor)
        return _in_own_units(deviations, self.common_unit) if self.is_rescaled else deviations


@np.errstate(over="ignore")
def _in_own_units(deviations: Floats, unit: Floats | float) -> Floats:
    return deviations / unit


def unit_for(magnitudes: Floats) -> Floats:
    """Powers of two that bring these magnitudes near 1."""
    _, exponents = np.frexp(magnitudes.clip(max=2.0**1000))
    return np.ldexp(1.0, -exponents.clip(min=-1000))


def measure(
    X: Numbers, weights: Weights, center: bool, with_scatter: bool, float32_lanes: bool = False
) -> tuple[Moments, Floats | None]:
    """The moments and, if asked for, the scatter matrix of the columns that vary."""
    transform = ColumnTransform.blank(X.shape[1])
    sample = X[weights.spread_rows(max(16, isqrt(len(X))))]
    n_flat = kernels.products.guess_shift(sample, transform, center)
    # Products of bytes, and sums of a panel of them, are exact even in float32.
    float32_lanes |= X.itemsize == 1 and weights.roots is None
    if not with_scatter or n_flat * (2 - n_flat / X.shape[1]) <= _WORTH_A_PASS:
        return _settle(X, None, weights, center, transform, with_scatter, float32_lanes)

    moments, _ = _settle(X, None, weights, center, transform, False, float32_lanes)
    varying = moments.varying
    if len(varying) == 0:
        return moments, np.empty((0, 0))
    transform = transform.take(varying)
    float32_lanes &= not moments.is_rescaled
    return moments, _settle(X, varying, weights, center, transform, True, float32_lanes)[1]


def _settle(
    X: Numbers,
    columns: Indices | None,
    weights: Weights,
    center: bool,
    transform: ColumnTransform,
    with_scatter: bool,
    float32_lanes: bool,
) -> tuple[Moments, Floats | None]:
    """Take the sums until they can be trusted. Each review improves the transform, in place."""
    inverse_weight = 1 / weights.scaled_total if center else 0.0
    n_columns, is_whole, is_rescaled = len(transform.unit), X.dtype.kind != "f", False
    mean, squares = Mean(np.empty(n_columns), np.empty(n_columns)), np.empty(n_columns)
    review = kernels.products.review
    for _ in range(_MAX_PASSES):
        A = DenseProducts(X, transform, columns, weights.roots, float32_lanes)
        matrix, sums = A.scatter() if with_scatter else (None, A.moments())
        limit = 2.0**60 if float32_lanes else 2.0**400
        verdict = review(sums, transform, inverse_weight, is_whole, limit, mean, squares)
        if verdict == "settled":
            break
        if verdict == "out of range":
            if not np.isfinite(sums[2]).all():
                refuse_non_finite(X)
            float32_lanes, is_rescaled = False, True
    else:
        raise ValueError("The weighted values of X span a wider range than floats can hold.")

    if matrix is not None:
        kernels.products.centre_scatter(matrix, sums, inverse_weight, squares)
    (varying,) = squares.nonzero()
    if matrix is not None and len(varying) < n_columns:
        matrix = matrix[np.ix_(varying, varying)]
    return Moments(transform.unit, mean, squares, is_rescaled, varying), matrix
