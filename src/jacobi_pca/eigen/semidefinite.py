"""The solver of every fit: a pivoted Cholesky factor, then the one-sided Jacobi method."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from .cholesky import factorize
from .one_sided import decompose_factor

if TYPE_CHECKING:
    from .._kernels.jacobi import Cholesky

_SHIFTS = (0, 1, 2**4, 2**8, 2**12, 2**16, 2**20)


def decompose_semidefinite(matrix: Floats) -> tuple[Floats, Floats]:
    """Descending eigenvalues, and eigenvectors as rows, of a matrix semidefinite up to rounding.

    An eigenvalue that rounding hides is 0. Its vector is canonical.
    """
    return _eigenpairs(factorize(matrix))


def decompose_whole(
    matrix: Floats, scales: Floats, is_singular: bool
) -> tuple[Floats, Floats, float]:
    """The eigenpairs of matrix + shift diag(scales), and a shift that lets Cholesky finish.

    A factor that stops early drops a remainder whose size is not known. With a shift, what was
    changed is known exactly. Rounding makes a singular matrix indefinite by about size × u, so
    four times that is tried, beyond the 16u or so at which the kernel takes a pivot for noise.
    """
    least = 4 * (len(matrix) + 16) * UNIT_ROUNDOFF
    for multiple in _SHIFTS[is_singular:]:
        shift = multiple * least
        factor = factorize(matrix, shift * scales if shift else None)
        is_whole = factor.rank == factor.size or factor.rank >= np.count_nonzero(least * scales)
        if is_whole or factor.scale == 0:
            return *_eigenpairs(factor), shift
    raise np.linalg.LinAlgError("The matrix is indefinite by more than its rounding explains.")


def _eigenpairs(factor: "Cholesky") -> tuple[Floats, Floats]:
    if factor.scale == 0:
        raise np.linalg.LinAlgError("The matrix contains NaN or infinity.")
    values, axes = np.empty(factor.size), np.empty((factor.size, factor.size))
    decompose_factor(factor, values, axes)
    return (values if factor.scale == 1 else values / factor.scale), axes
