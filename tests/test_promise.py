"""The accuracy promise on seeded hard problems, against exact arithmetic.

`pytest tests/test_promise.py --problems 100` draws many more of them.
"""

import numpy as np
import pytest
import scipy.sparse
from forcing import OPERATORS, fit_leading
from numpy.testing import assert_allclose
from problems import TRAITS, generator, hard, integers, ordinary, with_spectrum, with_zeros
from promise import U, assert_keeps_promise
from structured import KINDS, structured, with_empty_rows

from jacobi_pca import PCA
from jacobi_pca.validation.exact import ExactPCA, exact_variances

# The ranges from which n and d are drawn.
SHAPES = {
    "tall": ((13, 200), (3, 13)),
    "long": ((1_000, 3_000), (3, 6)),  # many blocks of rows
    "square": ((6, 11), (6, 11)),
    "wide": ((3, 13), (13, 60)),
    "blocked": ((30, 60), (17, 28)),  # several blocks of Jacobi's columns
}
OPTIONS = [{}, {"standardize": True}, {"center": False}, {"center": False, "standardize": True}]
INTEGERS = [np.bool_, np.uint8, np.int8, np.int16, np.uint16, np.int32, np.uint32]


def size(rng, shape):
    return [int(rng.integers(*bounds)) for bounds in SHAPES[shape]]


def any_k(rng, X):
    return None if rng.random() < 0.6 else int(rng.integers(1, min(X.shape) + 1))


@pytest.mark.parametrize("trait", [*TRAITS, "several"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_trait(shape, trait, problem_seed):
    rng = generator(shape, trait, problem_seed)
    X = hard(rng, *size(rng, shape), None if trait == "several" else [trait])
    assert_keeps_promise(PCA(any_k(rng, X)).fit(X), X)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", ["tall", "square", "wide"])
def test_options(shape, dtype, options, problem_seed):
    rng = generator(shape, dtype, options, problem_seed)
    X = np.asarray(hard(rng, *size(rng, shape), dtype=dtype), order=rng.choice(["C", "F"]))
    assert_keeps_promise(PCA(any_k(rng, X), ddof=int(rng.integers(2)), **options).fit(X), X)


@pytest.mark.parametrize(
    ("test", "arguments"),
    [
        (test_each_trait, ("blocked", "several", 27)),
        (test_options, ("square", np.float32, OPTIONS[1], 8)),
        (test_options, ("square", np.float64, OPTIONS[3], 14)),
        (test_options, ("tall", np.float32, OPTIONS[3], 22)),
    ],
)
def test_rare_problems_that_are_hard_on_refinement(test, arguments):
    test(*arguments)


@pytest.mark.parametrize("dtype", [*INTEGERS, np.int64, np.uint64])
@pytest.mark.parametrize("shape", ["long", "wide"])
def test_integers(shape, dtype, problem_seed):
    rng = generator(shape, dtype, problem_seed)
    X = integers(rng, *size(rng, shape), dtype)
    assert_keeps_promise(PCA(any_k(rng, X), **rng.choice(OPTIONS)).fit(X), X)


def draw_weights(rng, n, kind):
    if kind == "counts":
        return np.r_[1, 2, rng.integers(0, 5, n - 2)]
    return rng.dirichlet(np.ones(n)) if kind == "survey" else 10 ** rng.uniform(-6, 6, n)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("kind", ["counts", "survey", "uneven"])
@pytest.mark.parametrize("shape", ["tall", "square", "wide"])
def test_weights(shape, kind, store, problem_seed):
    rng = generator(shape, kind, problem_seed)
    X = hard(rng, *size(rng, shape))
    weights = draw_weights(rng, len(X), kind)
    pca = PCA(ddof=int(kind == "counts"), **rng.choice(OPTIONS))
    assert_keeps_promise(pca.fit(store(X), sample_weight=weights), X, weights)


@pytest.mark.parametrize("options", OPTIONS[:3], ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_sparse(shape, dtype, options, problem_seed):
    rng = generator("sparse", shape, dtype, options, problem_seed)
    n, d = size(rng, shape)
    X = integers(rng, n, d, dtype) if dtype is np.int64 else hard(rng, n, d, dtype=dtype)
    X = with_zeros(rng, X)
    X[:, -1] = X[:, rng.integers(d)]
    X[0, 0] += not X.any()
    table = scipy.sparse.csr_array(X)
    assert_keeps_promise(PCA(any_k(rng, X), **options).fit(table), X, table=table)


@pytest.mark.parametrize("kind", ["float64", "float32", "sparse", "weighted"])
@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("shape", [(45, 37), (36, 44)], ids=["tall", "wide"])
def test_leading_route(shape, operator, kind, problem_seed):
    rng = generator(shape, operator, kind, problem_seed)
    X = hard(rng, *shape, dtype=np.float32 if kind == "float32" else np.float64)
    if kind == "sparse":
        X = with_zeros(rng, X)
    weights = rng.integers(1, 5, len(X)) if kind == "weighted" else None
    pca = PCA(int(rng.integers(1, 5)), **rng.choice(OPTIONS[:3]))
    fit_leading(
        pca,
        scipy.sparse.csr_array(X) if kind == "sparse" else X,
        operator,
        block=2,
        sample_weight=weights,
    )
    assert_keeps_promise(pca, X, weights)


def draw_fit(rng, X, k):
    """An estimator with options at random, and weights or none."""
    kind = rng.choice(["none", "none", "counts", "survey"])
    weights = None if kind == "none" else draw_weights(rng, len(X), kind)
    return PCA(k, ddof=int(kind != "survey"), **rng.choice([{}, *OPTIONS])), weights


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_structured_tables(shape, store, kind, problem_seed):
    rng = generator("structured", shape, store.__name__, kind, problem_seed)
    n, d = size(rng, shape)
    X = structured(rng, kind, max(n, 6), d)
    X = X if store is np.asarray else with_empty_rows(rng, X)
    pca, weights = draw_fit(rng, X, None if rng.random() < 0.7 else int(rng.integers(1, 4)))
    assert_keeps_promise(pca.fit(store(X), sample_weight=weights), X, weights, store(X))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("operator", OPERATORS)
def test_structured_tables_on_the_leading_route(operator, kind, problem_seed):
    rng = generator("structured", operator, kind, problem_seed)
    X = structured(rng, kind, *rng.choice([(90, 60), (60, 90)]))
    store = scipy.sparse.csr_array if rng.random() < 0.4 else np.asarray
    pca, weights = draw_fit(rng, X, int(rng.integers(1, 7)))
    fit_leading(pca, store(X), operator, block=2, sample_weight=weights)
    assert_keeps_promise(pca, X, weights, store(X))


@pytest.mark.parametrize("shape", [(40, 6), (5, 9)], ids=["tall", "wide"])
@pytest.mark.parametrize("trait", ["steep", "collinear", "mixed_units", "offset"])
def test_axes_are_as_accurate_as_their_gaps_allow(trait, shape, problem_seed):
    X = hard(generator("axes", trait, shape, problem_seed), *shape, [trait])
    exact = exact_variances(X)
    rank = np.count_nonzero(exact)
    groups = [range(j, j + 1) for j in range(rank)]
    sines = ExactPCA(X).sines(PCA(rank).fit(X).components_, groups)
    for j, sine in enumerate(sines):
        others = np.delete(exact, j)
        gap = np.min(np.abs(others - exact[j]) / np.maximum(others, exact[j]))
        assert float(sine) <= 1e-10 / gap


@pytest.mark.parametrize("shape", [(60, 9), (7, 30), (70, 40)])
@pytest.mark.parametrize("standardize", [False, True])
def test_exact_dependence_gives_exact_zeros(shape, standardize, problem_seed):
    rng = generator("rank", shape, standardize, problem_seed)
    (n, d), rank = shape, rng.integers(1, 6)
    X = rng.integers(-999, 999, (n, rank)) @ rng.integers(-999, 999, (rank, d)) + 10**12
    pca = PCA(standardize=standardize).fit(X * 2.0 ** rng.integers(-10, 10, d))
    assert np.count_nonzero(pca.explained_variance_) == rank


@pytest.mark.parametrize("shape", [(60, 9), (7, 30)])
def test_a_power_of_two_changes_only_the_units(shape, problem_seed):
    X = hard(generator("units", shape, problem_seed), *shape)
    plain = PCA().fit(X)
    for exponent in (-700, -40, 40, 700):
        scaled = PCA().fit(X * 2.0**exponent).model_
        error = np.abs(scaled.deviations * 2.0**-exponent - plain.model_.deviations)
        assert np.all(error <= 1e-10 * plain.model_.deviations)


@pytest.mark.parametrize("shape", [(300, 120), (120, 300)], ids=["tall", "wide"])
@pytest.mark.parametrize("center", [True, False])
def test_no_variance_is_invented_among_many_null_directions(shape, center, problem_seed):
    """Too large for exact arithmetic, but LAPACK's SVD is right to within a few u·σ₁."""
    rng = generator("invented", shape, center, problem_seed)
    levels = np.cumprod(10 ** -rng.uniform(0, 2, 5))
    X = with_spectrum(rng, *shape, levels.repeat(8))  # its mean is 0 already
    expected = np.linalg.svd(X, compute_uv=False)
    found = PCA(center=center).fit(X).singular_values_
    assert_allclose(found, expected, rtol=1e-10, atol=100 * U * expected[0])


def test_the_check_notices_a_small_error():
    X = ordinary(30, 4)
    nudged = X.copy()
    nudged[0, 0] += 1e-7
    with pytest.raises(AssertionError):
        assert_keeps_promise(PCA().fit(nudged), X)
