"""The products, against exact integer arithmetic. Small integers multiply exactly in floats too."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from jacobi_pca.native import kernels, limit_threads
from jacobi_pca.native.dense import DenseProducts
from jacobi_pca.native.sparse import SparseProducts

# Either side of a vector, a tile, a panel, a block and a slab, for every vector width.
EDGES = [1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 13, 15, 16, 17, 23, 24, 25, 47, 48, 49, 127, 128, 129, 385]
DTYPES = ["f8", "f4", "i8", "u8", "i4", "u4", "i2", "u2", "i1", "u1", "f2", ">f8", ">i4"]
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "some columns": lambda X: np.hstack([X, np.full_like(X, 99)])[:, : X.shape[1]],
    "some rows, by column": lambda X: np.asfortranarray(np.vstack([X, X]))[: len(X)],
    "unaligned": lambda X: np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
}


def check_products(products, A, count, roots=1):
    random = np.random.default_rng(count)
    V, Y = (random.integers(-1, 2, (size, count)).astype(float) for size in A.shape[::-1])
    moments = [(A * np.c_[roots]).sum(axis=0), (A * A).sum(axis=0), abs(A).sum(axis=0)]
    scatter, fused_moments = products.scatter()
    assert_array_equal(scatter, A.T @ A)
    assert_array_equal(products.moments(), moments)
    assert_array_equal(fused_moments[:2], moments[:2])
    assert_array_equal(fused_moments[2] > 0, moments[2] > 0)
    assert_array_equal(products.rows(), A)
    assert_array_equal(products.row_squares(), (A * A).sum(axis=1))
    assert_array_equal(products.gram(), A @ A.T)
    assert_array_equal(products.times(V), A @ V)
    assert_array_equal(products.transposed_times(Y), A.T @ Y)
    assert_array_equal(products.scatter_times(V), A.T @ (A @ V))
    for n_doubled in 0, count // 2:
        image, gram, totals = products.score_products(V, n_doubled)
        assert_array_equal(totals, (A @ V * np.c_[roots]).sum(axis=0))
        assert_array_equal(products.doubled_times(V), A @ V)
        assert_array_equal(image, A.T @ (A @ V))
        assert_array_equal(gram, (A @ V).T @ (A @ V))


@pytest.mark.parametrize("float32_lanes", [False, True])
def test_sizes_around_every_edge(float32_lanes):
    random = np.random.default_rng(0)
    for size, axis in product(EDGES, range(3)):
        n, d, count = np.roll([size, *random.choice(EDGES[:-1], 2)], axis)
        X = random.integers(-3, 4, (n, d)).astype("f4" if float32_lanes else "f8")
        check_products(DenseProducts(X, float32_lanes=float32_lanes), X.astype(float), count)


@pytest.mark.parametrize("shape", [(1100, 9), (9, 1100), (1030, 1041)])
def test_results_wider_than_a_strip(shape):
    X = np.random.default_rng(0).integers(-3, 4, shape).astype(float)
    check_products(DenseProducts(X), X, 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_type_in_every_layout(layout):
    random = np.random.default_rng(1)
    for dtype, columns in product(DTYPES, [None, np.array([0, 3, 4, 9, 20])]):
        values = random.integers(0, 7, (139, 21))
        X = LAYOUTS[layout](values.astype(dtype))
        X.flags.writeable = False
        chosen = values if columns is None else values[:, columns]
        unit, gain = 2.0 ** random.integers(0, 2, (2, chosen.shape[1]))
        shift, remainder = random.integers(0, 4, (2, chosen.shape[1]))
        roots = random.integers(0, 3, len(X)).astype(float)
        A = (chosen * unit - shift - remainder) * gain
        constants = np.array([unit, shift, remainder, gain])
        check_products(DenseProducts(X, constants, columns), A, 5)
        check_products(DenseProducts(X, constants, columns, roots), A * roots[:, None], 5, roots)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_a_few_vectors_against_floats_read_in_place(dtype):
    random = np.random.default_rng(4)
    for d, count in product(
        [1, 3, 4, 15, 16, 17, 95, 96, 97, 511, 1025, 2063], [1, 2, 3, 5, 6, 17]
    ):
        values = random.integers(0, 4, (random.choice(EDGES[:-1]), d))
        X = np.hstack([values, np.full((len(values), 5), np.nan)]).astype(dtype)[:, :d]
        shift, remainder, gain = random.integers(0, 3, (3, d))
        roots = random.integers(0, 2, len(X)) * 0.5
        A, constants = (
            (values - shift - remainder) * gain,
            np.array([np.ones(d), shift, remainder, gain]),
        )
        for weights, factor in [(None, np.ones(len(X))), (roots, roots)]:
            products = DenseProducts(X, constants, None, weights, float32_lanes=dtype == "f4")
            check_products(products, A * factor[:, None], count, factor)


@pytest.mark.parametrize(("dtype", "origin"), [("i8", -(2**62)), ("i8", 2**62), ("u8", 2**63)])
def test_64_bit_integers_are_shifted_before_they_are_rounded(dtype, origin):
    steps = np.arange(-3000, 3000).reshape(-1, 3)
    X = np.array([[origin + step for step in row] for row in steps.tolist()], dtype)
    constants = np.array([[1.0], [origin], [0], [1]]).repeat(3, axis=1)
    assert_array_equal(DenseProducts(X, constants).rows(), steps)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_sparse_products(index_type):
    random = np.random.default_rng(2)
    for n, d, count in [(1, 1, 1), (40, 9, 7), (33, 70, 8), (500, 1100, 9), (9, 3, 17)]:
        A = random.integers(-3, 4, (n, d)) * (random.random((n, d)) < 0.2) * 1.0
        S = sparse.csr_array(A)
        S.indices, S.indptr = S.indices.astype(index_type), S.indptr.astype(index_type)
        V, Y = (random.integers(-3, 4, (size, count)).astype(float) for size in (d, n))
        products = SparseProducts(S)
        assert_array_equal(products.times(V), A @ V)
        assert_array_equal(products.transposed_times(Y), A.T @ Y)
        assert_array_equal(products.scatter(), A.T @ A)


@pytest.mark.parametrize("shape", [(60_000, 37), (300, 9000), (1500, 1100)])
def test_bits_do_not_depend_on_the_thread_count(shape):
    random = np.random.default_rng(3)
    products = DenseProducts(random.standard_normal(shape))
    V, Y = (random.standard_normal((size, 9)) for size in shape[::-1])

    def everything(n_threads):
        with limit_threads(n_threads):
            square = products.scatter()[0] if shape[0] > shape[1] else products.gram()
            others = products.times(V), products.transposed_times(Y), products.moments()
            results = (
                square,
                *others,
                products.scatter_times(V),
                *products.score_products(V, 4),
                *products.doubled_combinations(Y.T),
            )
            return [result.tobytes() for result in results]

    assert everything(1) == everything(2) == everything(5)


def test_every_half_precision_number():
    X = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(-1, 16)
    assert_array_equal(DenseProducts(X).rows(), X.astype(float))


def test_the_fixture_switches_the_kernels(variant):
    assert kernels.products.__name__.endswith(variant)
