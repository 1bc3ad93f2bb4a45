"""Products in doubled precision and long sums, against rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from jacobi_pca.fit.bounds import scatter_error
from jacobi_pca.native.dense import DenseProducts, roundings_in_sum
from jacobi_pca.native.sparse import SparseProducts

U = 2.0**-53


def exactly(array):
    return np.vectorize(Fraction, [object])(np.asarray(array).astype(object))


def assert_doubled(found, left, right, rounded=False):
    """Within a few u² of the terms' sizes, where plain doubles are within a few u."""
    exact = left @ right
    allowed = 64 * U * U * (np.abs(left) @ np.abs(right)) + rounded * U * np.abs(exact)
    assert np.all(np.abs(found - exact) <= allowed)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u8", ">i8", "i2"])
@pytest.mark.parametrize("shape", [(1, 1), (70, 9), (9, 70)])
def test_dense_products(shape, dtype, order):
    random = np.random.default_rng(0)
    (n, d), size = shape, 2.0 ** (8 * np.dtype(dtype).itemsize - 2)
    X = (random.random(shape) * size).astype(dtype)
    X = np.asarray(X + random.integers(9, size=shape).astype(dtype), dtype, order)
    unit, shift, remainder = np.full(d, 0.5), size * random.random(d), random.random(d)
    C = exactly(X) * exactly(unit) - exactly(shift) - exactly(remainder)
    products = DenseProducts(X, np.array([unit, shift, remainder, np.ones(d)]))
    high, low = products.doubled_rows()
    assert np.all(np.abs(exactly(high) + exactly(low) - C) <= 4 * U * U * size)

    # The last vector is nearly orthogonal to the first row, so that its score cancels.
    V, W, first = random.standard_normal((d, 3)), random.standard_normal((2, n)), high[0]
    V[:, -1] -= first * (first @ V[:, -1]) / (first @ first)
    assert_doubled(exactly(products.doubled_times(V)), C, exactly(V), rounded=True)
    high, low = products.doubled_combinations(W)
    assert_doubled(exactly(high) + exactly(low), exactly(W), C)


@pytest.mark.parametrize("size", [1.0, 1e300])
def test_tails_and_chosen_columns(size):
    random = np.random.default_rng(1)
    high, W = random.standard_normal((5, 12)) * size, random.standard_normal((3, 5))
    low, columns = high * U * random.random(high.shape), np.array([1, 4, 11])
    found = DenseProducts(high, columns=columns, tails=low).doubled_combinations(W)
    rows = (exactly(high) + exactly(low))[:, columns]
    assert_doubled(exactly(found.high) + exactly(found.low), exactly(W), rows)


def test_sparse_product():
    random = np.random.default_rng(2)
    A = random.standard_normal((9, 200)) * (random.random((9, 200)) < 0.7)
    V = np.linalg.svd(A)[2][-9:].T  # every score cancels
    found = SparseProducts(sparse.csr_array(A)).times(V, doubled=True)
    assert_doubled(exactly(found), exactly(A), exactly(V), rounded=True)


def test_equal_terms_do_not_pile_up_their_rounding():
    n, value = 5_000_000, 0.1
    square = float(n * Fraction(value) ** 2)
    dense = DenseProducts(np.broadcast_to(value, (n, 1))).scatter()[0]
    assert_allclose(dense, square, rtol=roundings_in_sum(n, 1) * U)
    assert roundings_in_sum(n, 1) < 1000
    products = SparseProducts(sparse.csr_array(np.full((n // 10, 1), value)))
    assert_allclose(products.scatter(), square / 10, rtol=32 * U)
    assert_allclose(products.moments(np.ones(n // 10))[:, 0], [n / 100, square / 10], rtol=32 * U)


def test_very_many_tasks_are_all_added():
    X = np.broadcast_to(np.arange(3.0), (5_000_000, 3))
    assert_array_equal(DenseProducts(X).scatter()[0], len(X) * np.outer(X[0], X[0]))


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize(
    ("n", "d", "n_distinct"), [(20_000, 20, 3), (3000, 300, 3), (3000, 300, 7)]
)
def test_the_model_of_the_scatters_error(n, d, n_distinct, is_sorted):
    """A few rows of two values, repeated: the roundings agree as far as they can."""
    random = np.random.default_rng(3)
    rows = random.integers(n_distinct, size=n)
    distinct = np.where(random.random((n_distinct, d)) < 0.5, 0.1, -0.3)
    X = distinct[np.sort(rows) if is_sorted else rows]
    G, exact = DenseProducts(X).scatter()[0], DenseProducts(X).doubled_combinations(X.T)
    scaled = ((G - exact.high) - exact.low) / np.sqrt(np.outer(G.diagonal(), G.diagonal()))
    assert 0 < np.linalg.norm(scaled, 2) <= scatter_error(n, d)


@pytest.mark.parametrize("order", "CF")
def test_plain_products_take_in_the_tails(order):
    random = np.random.default_rng(4)
    X, tails = np.full((37, 11), 2.0**60, order=order), random.integers(-9, 9, (37, 11)) * 1.0
    constants, V = np.array([[1], [2.0**60], [0], [1]]).repeat(11, axis=1), np.ones((11, 2))
    products = DenseProducts(X, constants, tails=tails)
    assert_array_equal(products.rows(), tails)
    assert_array_equal(products.scatter_times(V), tails.T @ tails @ V)
