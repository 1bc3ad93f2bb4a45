"""`eigh`: any real symmetric matrix, or a stack of them."""

from typing import Any

import numpy as np

from ..arrays import Floats, Numbers, as_numbers, refuse_non_finite
from ..native import kernels, limit_threads, run
from ..native.dense import matmul
from ..native.threads import split
from . import semidefinite

# The two-sided kernel solves a matrix in each lane, so it stays ahead for longer on stacks.
_TWO_SIDED_ALONE, _TWO_SIDED_IN_STACKS = 8, 24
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
    is_single = A.dtype.char == "f"
    asymmetry = 2.0**-15 if is_single else 2.0**-42  # allowed, relative to the largest entry
    values, vectors = np.empty(shape[:-1]), np.empty(shape)
    if A.size and not _solve(np.ascontiguousarray(A, np.float64), values, vectors, asymmetry):
        raise _explain_refusal(A, asymmetry)
    if is_single:
        return values.astype(np.float32), vectors.astype(np.float32)
    return values, vectors


def _solve(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    """Fill in the results, or return False if a matrix is refused."""
    size = A.shape[-1]
    count = A.size // (size * size)
    if A.ndim == 2:
        if size <= _TWO_SIDED_ALONE:
            return _solve_two_sided(A, values, vectors, asymmetry)
        return _solve_one_sided(A, values, vectors, asymmetry)
    A, vectors = A.reshape(count, size, size), vectors.reshape(count, size, size)
    values = values.reshape(count, size)

    def solve_some(bounds: tuple[int, int]) -> bool:
        if size <= _TWO_SIDED_IN_STACKS:
            some = slice(*bounds)
            return _solve_two_sided(A[some], values[some], vectors[some], asymmetry)
        return all(_solve_one_sided(A[i], values[i], vectors[i], asymmetry) for i in range(*bounds))

    if size >= semidefinite.THREADED_RANK:
        return solve_some((0, count))
    return all(run(solve_some, split(count, count * 100 * (size + 2) ** 3)))


def _solve_two_sided(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    outcome = kernels.jacobi.two_sided(
        A.ravel(), values.ravel(), vectors.ravel(), A.shape[-1], asymmetry, semidefinite.MAX_SWEEPS
    )
    if outcome == _NOT_CONVERGED:
        raise semidefinite.not_converged()
    return outcome != _REFUSED


def _solve_one_sided(A: Floats, values: Floats, vectors: Floats, asymmetry: float) -> bool:
    factor = kernels.jacobi.Cholesky(A, asymmetry)
    if factor.scale == 0:
        return False
    size, shift = len(A), 0.0
    factor.factor(shift)
    if factor.rank < size:
        left_out = factor.trailing_norm()
        unfactored = kernels.jacobi.Cholesky(A, asymmetry)
        norm = unfactored.trailing_norm()
        if not left_out <= 4 * size * np.finfo(float).eps * norm:
            # A is indefinite. No eigenvalue exceeds a norm, so A + shift I is definite.
            factor, shift = unfactored, 1.0625 * norm
            factor.factor(shift)
    semidefinite.decompose_factor(factor, values[::-1], vectors.T[::-1])
    if shift:
        # Taking the shift off again would cancel digits. Rayleigh quotients vᵀAv lose none.
        quotients = np.einsum("ij,ij->j", vectors, matmul(A * factor.scale, vectors))
        order = quotients.argsort(kind="stable")
        values[:], vectors[:] = quotients[order], vectors.take(order, axis=1)
    if factor.scale != 1:
        with np.errstate(over="ignore"):
            values /= factor.scale
    return True


def _explain_refusal(A: Numbers, asymmetry: float) -> ValueError:
    refuse_non_finite(A, "A")
    halved = A / 2.0
    allowed = asymmetry * np.abs(halved).max(axis=(-2, -1), keepdims=True)
    excess = np.abs(halved - halved.swapaxes(-2, -1)) - allowed
    *stack, row, column = map(int, np.unravel_index(excess.argmax(), A.shape))
    here, mirrored = [*stack, row, column], [*stack, column, row]
    return ValueError(
        f"A is not symmetric: A{here} is {A[tuple(here)]}, but A{mirrored} is {A[tuple(mirrored)]}."
    )
