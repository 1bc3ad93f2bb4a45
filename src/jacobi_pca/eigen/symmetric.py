"""`eigh`: any real symmetric matrix, or a stack of them."""

from typing import Any

import numpy as np

from ..arrays import Floats, Numbers, as_numbers, refuse_non_finite
from ..native import kernels, limit_threads, run
from ..native.dense import matmul
from ..native.sizes import THREADED_RANK, TWO_SIDED_ALONE, TWO_SIDED_IN_STACKS
from ..native.threads import split
from . import one_sided
from .cholesky import factorize

_REFUSED, _NOT_CONVERGED = 1, 2  # the kernel's outcomes; 0 is success


def eigh(A: Any, *, n_threads: int | None = None) -> tuple[Numbers, Numbers]:
    """Eigenvalues and eigenvectors of a real symmetric matrix, as `numpy.linalg.eigh` gives them.

    A has shape (d, d), or (..., d, d) for a stack. Returns (w, V) with w ascending and
    A @ V == V * w. float32 input gives float32 output, computed in float64.

    Raises ValueError if A is not square, not finite or not symmetric beyond rounding, and
    `numpy.linalg.LinAlgError` if the iteration does not converge.
    """
    if n_threads is not None:
        with limit_threads(n_threads):
            return eigh(A)
    A = as_numbers(A, "A")
    shape = A.shape
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise ValueError(f"A must be square, of shape (..., d, d), but has shape {shape}.")
    is_single, asymmetry = A.dtype.char == "f", _allowed_asymmetry(A)
    values, vectors = np.empty(shape[:-1]), np.empty(shape)
    if A.size and not _solve(np.ascontiguousarray(A, np.float64), values, vectors, asymmetry):
        refuse_non_finite(A, "A")
        raise _worst_asymmetry(A)[1]
    if is_single:
        return values.astype(np.float32), vectors.astype(np.float32)
    return values, vectors


def _solve(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    """Fill in the results, or return False if a matrix is refused."""
    size = A.shape[-1]
    n_matrices = A.size // (size * size)
    if A.ndim == 2:
        if size <= TWO_SIDED_ALONE:
            return _solve_two_sided(A, values, vectors, asymmetry)
        return _solve_one_sided(A, values, vectors, asymmetry)
    A, vectors = A.reshape(n_matrices, size, size), vectors.reshape(n_matrices, size, size)
    values = values.reshape(n_matrices, size)

    def solve_some(bounds: tuple[int, int]) -> bool:
        if size <= TWO_SIDED_IN_STACKS:
            some = slice(*bounds)
            return _solve_two_sided(A[some], values[some], vectors[some], asymmetry)
        return all(_solve_one_sided(A[i], values[i], vectors[i], asymmetry) for i in range(*bounds))

    if size >= THREADED_RANK:
        return solve_some((0, n_matrices))
    return all(run(solve_some, split(n_matrices, n_matrices * 100 * (size + 2) ** 3)))


def _solve_two_sided(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    outcome = kernels.jacobi.two_sided(
        A.ravel(), values.ravel(), vectors.ravel(), A.shape[-1], asymmetry, one_sided.MAX_SWEEPS
    )
    if outcome == _NOT_CONVERGED:
        raise one_sided.not_converged()
    return outcome != _REFUSED


def _solve_one_sided(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    factor = factorize(A, None, asymmetry)
    size, scale, is_indefinite = len(A), factor.scale, False
    if scale == 0:
        return False
    if factor.rank < size:
        A = A * scale
        norm = np.abs(A).sum(axis=0).max()
        if is_indefinite := not factor.trailing_norm() <= 4 * size * np.finfo(float).eps * norm:
            # No eigenvalue exceeds a norm, so with a little more than that added, A is definite.
            factor = factorize(A, np.full(size, 1.0625 * norm))
    one_sided.decompose_factor(factor, values[::-1], vectors.T[::-1])
    if is_indefinite:
        # Taking the shift off again would cancel digits. Rayleigh quotients vᵀAv lose none.
        quotients = np.einsum("ij,ij->j", vectors, matmul(A, vectors))
        order = quotients.argsort(kind="stable")
        values[:], vectors[:] = quotients[order], vectors.take(order, axis=1)
    if scale != 1:
        with np.errstate(over="ignore"):
            values /= scale
    return True


def refuse_asymmetry(A: Numbers) -> None:
    excess, error = _worst_asymmetry(A)
    if excess > 0:
        raise error


def _allowed_asymmetry(A: Numbers) -> float:
    """Relative to the largest entry."""
    return 2.0**-15 if A.dtype.char == "f" else 2.0**-42


def _worst_asymmetry(A: Numbers) -> tuple[float, ValueError]:
    """By how much it exceeds what is allowed, and the error that names it."""
    halved = A / 2.0
    allowed = _allowed_asymmetry(A) * np.abs(halved).max(axis=(-2, -1), keepdims=True)
    excess = np.abs(halved - halved.swapaxes(-2, -1)) - allowed
    *stack, row, column = map(int, np.unravel_index(excess.argmax(), A.shape))
    here, mirrored = [*stack, row, column], [*stack, column, row]
    return excess.max(), ValueError(
        f"A is not symmetric: A{here} is {A[tuple(here)]}, but A{mirrored} is {A[tuple(mirrored)]}."
    )
