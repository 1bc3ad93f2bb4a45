"""The rounding model, and how to evaluate a bound so that rounding cannot make it too tight."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

UNIT_ROUNDOFF = 2.0**-53

# Covers the rounding of up to 2³⁰ sums, products, quotients and roots of nonnegative numbers.
_MARGIN = 1 + 2.0**-20

# Added to every norm. It exceeds all that underflow can lose, and its square does not underflow.
_NORM_FLOOR = 2.0**-400


def gamma(k: int) -> float:
    """γₖ = ku/(1 − ku) bounds the relative error of k operations in a row; γ₁ stands in for u."""
    return k * UNIT_ROUNDOFF / (1 - k * UNIT_ROUNDOFF)


def upper(bound: ArrayLike) -> Floats:
    """An upper bound, given its computed value; the formula must have no cancellation."""
    return np.multiply(bound, _MARGIN)


def lower(bound: ArrayLike) -> Floats:
    """A lower bound, given its computed value; the formula must have no cancellation."""
    return np.divide(bound, _MARGIN)


def up(x: ArrayLike) -> Floats:
    """The next float up: at least the exact result of the one operation that gave x."""
    return np.nextafter(x, np.inf)


def down(x: ArrayLike) -> Floats:
    """The next float down: at most the exact result of the one operation that gave x."""
    return np.nextafter(x, -np.inf)


def column_squares(A: Floats) -> Floats:
    """The computed sum of squares in each column of a matrix, or of a stack of them."""
    rows = A.reshape(math.prod(A.shape[:-1]), A.shape[-1])
    return np.einsum("ij,ij->j", rows, rows)


def root(squares: ArrayLike) -> Floats:
    """An upper bound on a norm, given the computed sum of squares."""
    return upper(np.sqrt(squares)) + _NORM_FLOOR


def column_norms(A: Floats) -> Floats:
    """Upper bounds on the ‖Aₖ‖."""
    return root(column_squares(A))


def norm(A: Floats) -> float:
    """An upper bound on the Euclidean norm of a vector, or the Frobenius norm of a matrix."""
    return (
        math.sqrt(np.vdot(A, A) if A.ndim == 1 else column_squares(A).sum()) * _MARGIN + _NORM_FLOOR
    )


class Defect(NamedTuple):
    """How far a basis V is from orthonormal."""

    eta: float  # at least ‖VᵀV − I‖
    epsilon: float  # at least each entry of |VᵀV − I|

    def moved(self, xi: float) -> "Defect":
        """Of any basis within ξ of V."""
        growth = 2 * xi * np.sqrt(1 + self.eta) + xi * xi
        return Defect(*upper(np.add(self, growth)).tolist())


def defect_of(V: Floats) -> Defect:
    """η = ‖fl(VᵀV) − I‖_F + γ_d‖V‖_F², and ε = max |fl(VᵀV) − I| + γ_d(1 + η)."""
    excess, g = V.T @ V - np.eye(V.shape[1]), gamma(len(V))
    eta = float(upper(norm(excess) + g * norm(V) ** 2))
    return Defect(eta, float(upper(np.abs(excess).max() + g * (1 + eta) + _NORM_FLOOR)))


def nearly_orthogonal(V: Floats) -> tuple[Floats, Defect]:
    """V and its defect. Any nearly orthogonal basis will do, so I replaces a V that is not."""
    defect = defect_of(V)
    return (V, defect) if defect.eta < 2.0**-16 else (np.eye(len(V)), Defect(0.0, 0.0))
