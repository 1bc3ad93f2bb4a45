"""The large solver: a pivoted Cholesky factor, then sweeps of the one-sided Jacobi method."""

from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from ..native import kernels
from ..native.dense import Range
from ..native.threads import run_in_turn
from .basis import complete_basis

MAX_SWEEPS = 60
THREADED_RANK = 208
_SHIFTS = (0, 1, 2**4, 2**8, 2**12, 2**16, 2**20)


def not_converged() -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(f"Jacobi's method did not converge in {MAX_SWEEPS} sweeps.")


def decompose_semidefinite(matrix: Floats) -> tuple[Floats, Floats]:
    """Descending eigenvalues, and eigenvectors as rows, of a matrix semidefinite up to rounding.

    An eigenvalue that rounding hides is 0. Its vector is canonical.
    """
    return _eigenpairs(_factored(matrix))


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
        factor = _factored(matrix, shift * scales if shift else None)
        if factor.rank == factor.size or factor.rank >= np.count_nonzero(least * scales):
            return *_eigenpairs(factor), shift
    raise np.linalg.LinAlgError("The matrix is indefinite by more than its rounding explains.")


def _factored(matrix: Floats, shifts: Floats | None = None) -> Any:
    factor = kernels.jacobi.Cholesky(np.ascontiguousarray(matrix), np.inf)
    if factor.scale == 0:
        raise np.linalg.LinAlgError("The matrix contains NaN or infinity.")
    if shifts is not None:
        factor.add_to_diagonal(shifts)
    factor.factor(0.0)
    return factor


def _eigenpairs(factor: Any) -> tuple[Floats, Floats]:
    values, axes = np.empty(factor.size), np.empty((factor.size, factor.size))
    decompose_factor(factor, values, axes)
    return (values if factor.scale == 1 else values / factor.scale), axes


def cholesky_if_above(matrix: Floats, floor: float) -> Floats | None:
    """R with RᵀR = matrix, if every eigenvalue is above the floor. Its entries should be near 1."""
    matrix = np.ascontiguousarray(matrix)
    for shift in (-floor, 0.0):  # only a definite matrix has a factor of full rank
        factor = kernels.jacobi.Cholesky(matrix, np.inf)
        factor.factor(shift)
        if factor.rank < factor.size:
            return None
    rows = np.empty_like(matrix)
    factor.unpack(rows)
    return rows


def count_enough(matrix: Floats, share: float) -> int:
    """A number of eigenvalues that are sure to hold more than this share of the trace.

    No k rows of a factor R hold more of it than the k largest eigenvalues do (Ky Fan, 1949).
    """
    factor = _factored(matrix)
    rows = np.empty((factor.rank, factor.size))
    factor.unpack(rows)
    held = np.einsum("ij,ij->i", rows, rows).cumsum()
    return int(held.searchsorted((share + 1e-9) * held[-1])) + 1


def decompose_factor(factor: Any, values: Floats, axes: Floats) -> None:
    """Write the eigenpairs of RᵀR: descending values, and a complete basis in the rows of axes."""
    columns = kernels.jacobi.Columns(factor)
    is_large = factor.rank >= THREADED_RANK
    sweep = (
        partial(_sweep_in_steps, columns, _groups(columns, factor)) if is_large else columns.sweep
    )
    if not columns.orthogonalize(sweep, MAX_SWEEPS):
        raise not_converged()
    columns.unpack(values, axes)
    if factor.rank < factor.size:
        values[factor.rank :] = 0
        complete_basis(axes, factor.rank)


def _groups(columns: Any, factor: Any) -> list[Range]:
    """Ranges of blocks: a power of two of them, each small enough to stay in cache."""
    count = 8
    while factor.rank / count > max(32, min(128, 2**16 / factor.size)):
        count *= 2
    return list(pairwise(columns.n_blocks * index // count for index in range(count + 1)))


def _sweep_in_steps(columns: Any, groups: list[Range], reach: int) -> tuple[float, float]:
    """In step s, group i meets group i ^ s. The pairs of a step share no column.

    A pair starts as soon as its own two groups are free, so threads seldom wait.
    """
    pairs = [
        (groups[i], groups[i ^ step])
        for step, i in product(range(len(groups)), repeat=2)
        if i <= i ^ step and groups[i ^ step][0] - groups[i][1] < reach
    ]
    progress = run_in_turn(lambda pair: columns.rotate(*pair[0], *pair[1], reach), pairs)
    slants, tangents = zip(*progress, strict=True)
    return max(slants), max(tangents)
