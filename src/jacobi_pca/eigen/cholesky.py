"""Cholesky's factor, RᵀR = A, with which the one-sided method starts; and what else it tells."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..native import kernels

if TYPE_CHECKING:
    from .._kernels.jacobi import Cholesky


def factorize(
    matrix: Floats, shifts: Floats | None = None, asymmetry: float = np.inf
) -> "Cholesky":
    """The pivoted factor of scale × (matrix + diag(shifts)), up to the rank that rounding shows.

    Its `scale` is a power of two, nearly always 1. It is 0 if the matrix is not finite, or if its
    triangles differ by more than `asymmetry` times its largest entry.
    """
    return kernels.jacobi.Cholesky(np.ascontiguousarray(matrix), shifts, asymmetry)


def rows_of(factor: "Cholesky") -> Floats:
    """R, with its columns in the order of the matrix."""
    rows = np.empty((factor.rank, factor.size))
    factor.unpack(rows)
    return rows


def is_above(matrix: Floats, floor: float) -> bool:
    """Whether every eigenvalue is above the floor: only a definite matrix has a whole factor."""
    return factorize(matrix, np.full(len(matrix), -floor)).rank == len(matrix)
