"""`textbook.one_sided` against exact arithmetic, and the kernel that a fit runs against it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jacobi_pca import textbook
from jacobi_pca.eigen import decompose_semidefinite
from jacobi_pca.eigen.cholesky import factorize, rows_of
from jacobi_pca.validation.exact import exact_variances

ULP = np.finfo(float).eps


def covariance_of(kind, size):
    random = np.random.default_rng(size)
    rows = random.integers(-9, 10, (size // 2 + 1 if kind == "singular" else 3 * size, size))
    rows = rows * 2.0 ** random.integers(-100, 100, size) if kind == "graded" else rows * 1.0
    return rows, rows.T @ rows  # exactly


@pytest.mark.parametrize("kind", ["plain", "graded", "singular"])
@pytest.mark.parametrize("size", [1, 2, 5, 12])
def test_one_sided_against_exact_arithmetic(size, kind):
    rows, A = covariance_of(kind, size)
    L, (values, vectors) = textbook.cholesky(A), textbook.one_sided(A)
    exact = exact_variances(rows, center=False, ddof=len(rows) - 1)
    lengths = np.sqrt(np.outer(A.diagonal(), A.diagonal()))
    assert_allclose(values[::-1], exact, rtol=1e-12)
    assert_allclose(vectors.T @ vectors, np.eye(size), atol=20 * size * ULP)
    for rebuilt in (L @ L.T, vectors * values @ vectors.T):
        assert np.all(abs(rebuilt - A) <= 20 * size * ULP * lengths)


@pytest.mark.parametrize("kind", ["plain", "graded", "singular"])
@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 9, 16, 17, 33, 65])
def test_the_kernel_that_a_fit_runs_matches_one_sided(size, kind):
    _, A = covariance_of(kind, size)
    (values, axes), (plain_values, plain_vectors) = decompose_semidefinite(A), textbook.one_sided(A)
    assert_allclose(rows_of(factorize(A)) ** 2, textbook.cholesky(A).T ** 2, 1e-9, 1e-18 * A.max())
    assert_allclose(values, plain_values[::-1], rtol=1e-12)
    plain_axes = plain_vectors.T[::-1]
    assert_allclose(axes * np.sign((axes * plain_axes).sum(axis=1))[:, None], plain_axes, atol=1e-9)
