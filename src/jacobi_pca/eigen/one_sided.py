"""The sweeps of the one-sided Jacobi method. `textbook.one_sided` is its plain twin."""

from functools import partial
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..native import kernels
from ..native.dense import Range
from ..native.sizes import THREADED_RANK
from ..native.threads import run_in_turn
from .basis import complete_basis
from .start import turn_to_start

if TYPE_CHECKING:
    from .._kernels.jacobi import Cholesky, Columns

MAX_SWEEPS = 60


def not_converged() -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(f"Jacobi's method did not converge in {MAX_SWEEPS} sweeps.")


def decompose_factor(factor: "Cholesky", values: Floats, axes: Floats) -> None:
    """Write the eigenpairs of RᵀR: descending values, and a complete basis in the rows of axes.

    The columns of Rᵀ are rotated until they are orthogonal. Their squared lengths are then the
    eigenvalues, and their directions the eigenvectors. The factor is used up.
    """
    is_started = turn_to_start(factor)
    columns, rank = kernels.jacobi.Columns(factor), factor.rank
    n_blocks, sweep = columns.n_blocks, columns.sweep
    if rank >= THREADED_RANK:
        sweep = partial(_sweep_on_threads, columns, _groups(n_blocks, rank, factor.size))
    for n_sweeps in range(MAX_SWEEPS):
        # Columns of like length are the slowest to part, and cheap to visit.
        if n_blocks >= 12 and (n_sweeps > 0 or not is_started):
            sweep(n_blocks // 16 + 1)
        if columns.is_finished(*sweep(n_blocks)):
            break
    else:
        raise not_converged()
    if not columns.unpack(values, axes):
        raise not_converged()
    if rank < factor.size:
        values[rank:] = 0
        complete_basis(axes, rank)


def _groups(n_blocks: int, rank: int, size: int) -> list[Range]:
    """Ranges of blocks: a power of two of them, each small enough to stay in cache."""
    n_groups = 8
    while rank / n_groups > max(32, min(128, 2**16 / size)):
        n_groups *= 2
    return list(pairwise(n_blocks * index // n_groups for index in range(n_groups + 1)))


def _sweep_on_threads(columns: "Columns", groups: list[Range], reach: int) -> tuple[float, float]:
    """`columns.sweep`, in steps: in step s, group i meets group i ^ s.

    The pairs of a step share no column. Each starts as soon as its own two groups are free, so
    threads seldom wait.
    """
    columns.sort()
    pairs = [
        (groups[i], groups[i ^ step])
        for step, i in product(range(len(groups)), repeat=2)
        if i <= i ^ step and groups[i ^ step][0] - groups[i][1] < reach
    ]
    slants, tangents = zip(*run_in_turn(partial(columns.rotate, reach), pairs), strict=True)
    return max(slants), max(tangents)
