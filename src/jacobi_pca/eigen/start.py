"""A start for Jacobi's method: nearly the eigenvectors, by way of a tridiagonal matrix.

A start only saves sweeps. Jacobi's method gets the same answer from any orthonormal basis, and a
basis that does not measure as orthonormal is thrown away.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from ..native import kernels, run
from ..native.sizes import ASSISTED_SIZE, LEAST_WORK, MOST_WORK, STARTED_RANK
from ..native.threads import run_assisted

if TYPE_CHECKING:
    from .._kernels.jacobi import Cholesky, Strips, Tridiagonal

GUESS_ERROR = 2.0**-25  # relative, of a value: twice the bracket in which bisection leaves it
_WIDEST_GRADING = 2.0**400  # of squares; beyond it, products within the reduction would underflow
_NEGLIGIBLE = 2.0**-34  # a cosine that one sweep removes; rounding leaves less between ties


def turn_to_start(factor: "Cholesky") -> bool:
    """Replace the factor X by XV, where V nearly diagonalises XᵀX. Say if that was done."""
    own, rank, size = kernels.jacobi, factor.rank, factor.size
    if rank < STARTED_RANK or not own.needs_start(factor):
        return False
    X, longest, shortest = own.strips_of(factor)
    if not shortest > longest / _WIDEST_GRADING:
        return False
    T = own.Tridiagonal(rank, longest, _NEGLIGIBLE * shortest)
    _each_strip(partial(own.fill_with_dots, T, X), rank, rank**2 * (size - rank * 2 / 3))
    _reduce(T)
    if T.n_coupled <= 2:  # one eigenvalue stands out of a tie, and a single sweep will find it
        return False
    V = _guess_vectors(T, _guess_values(T, T.n_coupled), rank)
    if not _make_orthonormal(V):
        return False
    _each_strip(partial(T.reflect, V), rank, 2 * rank**3)
    _each_strip(partial(own.turn_factor, factor, X, V), rank, rank**2 * size)
    return True


class Guesses:
    """The same steps on the matrix itself, for when only its leading pairs are wanted."""

    def __init__(self, matrix: Floats) -> None:
        self._T = T = kernels.jacobi.Tridiagonal(len(matrix), matrix.diagonal().max(), 0.0)
        T.fill(matrix)
        _reduce(T)
        self._scaled = np.empty(0)

    def values(self, count: int) -> Floats:
        """The largest, in descending order."""
        if len(self._scaled) < count:
            self._scaled = _guess_values(self._T, count)
        return self._scaled[:count] / self._T.scale

    def vectors(self, count: int) -> Floats | None:
        """Orthonormal columns for the first `values`, or None."""
        V = _guess_vectors(self._T, self._scaled, count)
        if not _make_orthonormal(V):
            return None
        _each_strip(partial(self._T.reflect, V), count, 2 * V.n_rows**2 * count)
        return V.array.reshape(V.n_rows, -1)[:, :count]


def _reduce(T: "Tridiagonal") -> None:
    """In tasks that end soon after Ctrl-C, each with a second thread if it is long enough."""
    while n_left := T.size - T.step:
        n_strips = int(MOST_WORK / (4 * n_left**2 * kernels.jacobi.STRIP_COLUMNS)) + 1
        handover = kernels.jacobi.Handover()
        lead = partial(T.reduce, n_strips, handover)
        if n_left < ASSISTED_SIZE:
            lead()
        else:
            run_assisted(lead, partial(T.assist, handover), handover.close)


def _guess_values(T: "Tridiagonal", count: int) -> Floats:
    values = np.empty(count)
    _each_strip(partial(kernels.jacobi.bisect, T, values), count, 600 * T.size * count)
    return values


def _guess_vectors(T: "Tridiagonal", values: Floats, count: int) -> "Strips":
    """The leading eigenvectors of T. Those of close eigenvalues are far from orthogonal."""
    Z, n_solved = kernels.jacobi.Strips(T.size, count), min(count, T.n_coupled)
    _each_strip(partial(kernels.jacobi.iterate, T, values, Z), n_solved, 150 * T.size * n_solved)
    kernels.jacobi.add_uncoupled(T, Z)
    return Z


def _make_orthonormal(Z: "Strips") -> bool:
    for only_near in (True, False):
        kernels.jacobi.orthonormalize(Z, only_near)
        if kernels.jacobi.is_orthonormal(Z):
            return True
    return False


def _each_strip(task: Callable[[int], None], n_columns: int, work: float) -> None:
    indices = range(-(-n_columns // kernels.jacobi.STRIP_COLUMNS))
    if work < LEAST_WORK:
        for index in indices:
            task(index)
    else:
        run(task, indices)
