"""The large solver: a pivoted Cholesky factor, then sweeps of the one-sided Jacobi method."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..native import kernels, run
from .basis import complete_basis

MAX_SWEEPS = 60
Tile = tuple[int, int, int, int]


def not_converged() -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(f"Jacobi's method did not converge in {MAX_SWEEPS} sweeps.")


def decompose_semidefinite(matrix: Floats, complete: bool = True) -> tuple[Floats, Floats]:
    """Descending eigenvalues, and eigenvectors as rows, of a matrix semidefinite up to rounding.

    An eigenvalue that rounding hides is 0. Its vector is canonical, or zero unless `complete`.
    """
    factor = kernels.jacobi.Cholesky(np.ascontiguousarray(matrix), np.inf)
    if factor.scale == 0:
        raise np.linalg.LinAlgError("The matrix contains NaN or infinity.")
    factor.factor(0.0)
    values, axes = decompose_factor(factor)
    if complete:
        complete_basis(axes, factor.rank)
    return values / factor.scale, axes


def decompose_factor(factor: Any) -> tuple[Floats, Floats]:
    """The eigenpairs of RᵀR. Values and rows past its rank are left zero."""
    columns = kernels.jacobi.Columns(factor)
    steps = _schedule(columns.n_blocks, factor.size)
    for _ in range(MAX_SWEEPS):
        columns.sort()
        slant, tangent = _sweep(columns, steps)
        # What a sweep leaves is a sum of products of the slants it met and the angles it turned.
        if slant * tangent * columns.count**0.5 <= kernels.jacobi.TOLERANCE:
            break
    else:
        raise not_converged()
    columns.sort()
    values, axes = np.zeros(factor.size), np.zeros((factor.size, factor.size))
    columns.unpack(values, axes)
    return values, axes


def _sweep(columns: Any, steps: list[list[Tile]]) -> tuple[float, float]:
    if len(steps) == 1:
        return columns.rotate(*steps[0][0], columns.n_blocks)
    progress = []
    for tiles in steps:
        progress += run(lambda tile: columns.rotate(*tile, columns.n_blocks), tiles)
    slants, tangents = zip(*progress, strict=True)
    return max(slants), max(tangents)


def _schedule(n_blocks: int, size: int) -> list[list[Tile]]:
    group = 64 // kernels.jacobi.BLOCK_COLUMNS
    n_groups = -(-n_blocks // group)
    if n_groups <= 2:
        return [[(0, n_blocks, 0, n_blocks)]]
    ranges = [(start, min(start + group, n_blocks)) for start in range(0, n_blocks, group)]
    return [
        [(*ranges[i], *ranges[total - i]) for i in range(n_groups) if i <= total - i < n_groups]
        for total in range(2 * n_groups - 1)
    ]
