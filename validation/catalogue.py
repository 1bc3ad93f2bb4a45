"""Named symmetric test matrices, after the types in LAPACK's test suite.

`CATALOGUE[name](n)` is the same exactly symmetric n × n matrix on every call, for any n ≥ 0.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Recipe = Callable[[int], Matrix]

ULP = float(np.finfo(np.float64).eps)
SIZES = (1, 2, 3, 5, 20, 65, 300)

# Squares of entries this large or small overflow or underflow; the eigenvalues do not.
NEAR_OVERFLOW = 2.0**1010
NEAR_UNDERFLOW = 2.0**-960


def _symmetric(A: Matrix) -> Matrix:
    return np.triu(A) + np.triu(A, 1).T


def _random(n: int) -> Matrix:
    return _symmetric(np.random.default_rng(n).uniform(-1, 1, (n, n)))


def _even(n: int) -> Matrix:
    return np.linspace(1, ULP, n)


def _geometric(n: int) -> Matrix:
    return np.geomspace(1, ULP, n)


def _clustered(n: int) -> Matrix:
    return np.where(np.arange(n) == 0, 1, ULP)


def _tight(n: int) -> Matrix:
    return 1 + ULP * np.arange(n)


def _half_rank(n: int) -> Matrix:
    return np.where(np.arange(n) < (n + 1) // 2, _even(n), 0)


def _signed(spectrum: Recipe) -> Recipe:
    return lambda n: spectrum(n) * np.random.default_rng(n).choice([-1, 1], n)


def _diagonal(spectrum: Recipe) -> Recipe:
    return lambda n: np.diag(spectrum(n))


def _rotated(spectrum: Recipe) -> Recipe:
    """Q diag(spectrum) Qᵀ for a random orthogonal Q."""

    def recipe(n: int) -> Matrix:
        Q = np.linalg.qr(np.random.default_rng(n).standard_normal((n, n))).Q
        return _symmetric(Q * spectrum(n) @ Q.T)

    return recipe


def _scaled(recipe: Recipe, factor: float) -> Recipe:
    return lambda n: recipe(n) * factor


def _banded(n: int) -> Matrix:
    return np.triu(np.tril(_random(n), 3), -3)


def _tridiagonal(diagonal: Matrix, beside: Matrix) -> Matrix:
    A = np.diag(diagonal)
    i = np.arange(len(beside))
    A[i, i + 1] = beside
    return _symmetric(A)


def _wilkinson(n: int) -> Matrix:
    """W⁺, whose large eigenvalues come in pairs that agree to many digits."""
    return _tridiagonal(np.abs(np.arange(n) - (n - 1) / 2), np.ones(n)[1:])


def _glued_wilkinson(n: int) -> Matrix:
    """Copies of the 21 × 21 W⁺ joined by √ulp, which turns those pairs into tight clusters."""
    position = np.arange(n) % 21
    return _tridiagonal(np.abs(position - 10.0), np.where(position[1:] == 0, ULP**0.5, 1))


def _hilbert(n: int) -> Matrix:
    i = np.arange(n)
    return 1 / (i[:, None] + i + 1.0)


def _graded(recipe: Recipe, first: float, last: float) -> Recipe:
    """D A D with D running geometrically from `first` to `last`, as mixed units give."""

    def graded(n: int) -> Matrix:
        D = np.geomspace(first, last, n)
        return np.outer(D, D) * recipe(n)

    return graded


_well_conditioned = _rotated(lambda n: np.linspace(1, 2, n))

CATALOGUE: dict[str, Recipe] = {
    "zero": lambda n: np.zeros((n, n)),
    "identity": np.eye,
    "ones": lambda n: np.ones((n, n)),
    "diagonal, even": _diagonal(_signed(_even)),
    "diagonal, geometric": _diagonal(_signed(_geometric)),
    "diagonal, clustered": _diagonal(_signed(_clustered)),
    "even": _rotated(_signed(_even)),
    "geometric": _rotated(_signed(_geometric)),
    "clustered": _rotated(_signed(_clustered)),
    "clustered at ±1": _rotated(_signed(_tight)),
    "even, near overflow": _scaled(_rotated(_signed(_even)), NEAR_OVERFLOW),
    "even, near underflow": _scaled(_rotated(_signed(_even)), NEAR_UNDERFLOW),
    "definite, geometric": _rotated(_geometric),
    "semidefinite, half rank": _rotated(_half_rank),
    "random": _random,
    "random, near overflow": _scaled(_random, NEAR_OVERFLOW),
    "random, near underflow": _scaled(_random, NEAR_UNDERFLOW),
    "banded": _banded,
    "Wilkinson": _wilkinson,
    "glued Wilkinson": _glued_wilkinson,
    "Hilbert": _hilbert,
    "graded downward": _graded(_well_conditioned, 1, 1e-12),
    "graded upward": _graded(_well_conditioned, 1e-12, 1),
    "graded, indefinite": _graded(_random, 1, 1e-12),
}
