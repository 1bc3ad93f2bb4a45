"""A few components of a large table: the iteration must agree with the full decomposition."""

import numpy as np
import pytest
import scipy.sparse
from forcing import OPERATORS, fit_leading
from numpy.testing import assert_allclose, assert_array_equal
from problems import generator, ordinary, with_spectrum
from promise import assert_same_bits

from jacobi_pca import PCA

SHAPES = [(400, 330), (330, 400)]
every_route = pytest.mark.parametrize("operator", OPERATORS)
tall_and_wide = pytest.mark.parametrize("shape", SHAPES, ids=["tall", "wide"])


def assert_leads(pca, X, tolerance=1e-10):
    """The variances are the full route's first, and each axis is an eigenvector for its own."""
    model, k = pca.model_, pca.n_components_
    full = PCA(standardize=pca.standardize).fit(X.astype(float)).model_
    assert_allclose(model.variances, full.variances[:k], rtol=tolerance)
    assert_allclose(model.ratios, full.ratios[:k], rtol=tolerance)
    noise = full.variances[k:].sum() / (X.shape[1] - k)
    assert_allclose(model.noise_deviation**2, noise, rtol=100 * tolerance)
    assert_allclose(model.components @ model.components.T, np.eye(k), atol=tolerance)

    # An axis may lean toward another by the tolerance over their relative gap.
    found, every = model.variances[:, None], full.variances
    leaning = np.abs(model.components @ full.components.T) * np.abs(found - every)
    assert np.all(leaning <= tolerance * np.maximum(found, every))


@every_route
@tall_and_wide
@pytest.mark.parametrize("k", [1, 5, 20])
def test_flat_noise(rng, k, shape, operator):
    X = rng.standard_normal(shape)
    pca = fit_leading(PCA(k), X, operator)
    assert_leads(pca, X)


@every_route
@tall_and_wide
@pytest.mark.parametrize("spread", [0, 1e-12, 1e-9, 1e-7, 1e-4])
@pytest.mark.parametrize("k", [12, 42])
def test_a_variance_repeated_more_often_than_the_block_size(rng, k, spread, shape, operator):
    repeated = 2 + spread * rng.random(40)
    X = with_spectrum(rng, *shape, [3, *repeated, *np.linspace(1.5, 0.1, 200)])
    pca = fit_leading(PCA(k), X, operator)
    assert_leads(pca, X)


@every_route
def test_all_variances_equal(operator):
    X = np.tile(np.eye(300), (2, 1))  # a balanced category, coded one-hot
    pca = fit_leading(PCA(20), scipy.sparse.csr_array(X), operator)
    assert_leads(pca, X)


@every_route
@tall_and_wide
def test_more_components_than_the_rank(rng, shape, operator):
    X = (rng.integers(-9, 9, (shape[0], 3)) @ rng.integers(-9, 9, (3, shape[1]))).astype(float)
    pca = fit_leading(PCA(7), X, operator)
    assert_array_equal(pca.explained_variance_[3:], 0)
    assert pca.noise_variance_ == 0
    assert_allclose(pca.components_, PCA().fit(X).components_[:7], atol=1e-9)


@pytest.mark.parametrize("operator", [*OPERATORS, None])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_distinct", [2, 7, 14])
def test_a_few_distinct_rows_repeated(n_distinct, dtype, operator, problem_seed):
    rng = generator(n_distinct, dtype, operator, problem_seed)
    X = rng.standard_normal((n_distinct, 340)).astype(dtype)[rng.integers(n_distinct, size=600)]
    pca = fit_leading(PCA(16), X, operator) if operator else PCA(16).fit(X)
    assert np.count_nonzero(pca.explained_variance_) == n_distinct - 1
    assert_allclose(pca.explained_variance_ratio_.sum(), 1, rtol=1e-5)


@every_route
@pytest.mark.parametrize("large", [1e3, 1e6, 1e12])
def test_a_few_columns_in_far_larger_units(large, operator):
    X = ordinary(400, 300)
    X[:, [7, 150, 299]] *= [large, large / 30, np.sqrt(large)]
    pca = fit_leading(PCA(8), X, operator)
    assert_leads(pca, X)
    assert_allclose(np.corrcoef(pca.transform(X).T), np.eye(8), atol=1e-10)


@every_route
@tall_and_wide
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_narrow_types(dtype, shape, operator):
    X = (128 + 25 * ordinary(*shape)).astype(dtype)
    pca = fit_leading(PCA(6), X, operator)
    assert_leads(pca, X, 1e-5 if dtype is np.float32 else 1e-10)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(3_000, 450), (450, 3_000)], ids=["tall", "wide"])
def test_sparse_with_a_full_column_of_timestamps(rng, shape, standardize):
    X = rng.random(shape) * (rng.random(shape) < 0.02)
    X[:, 5] = 1.7e9 + rng.random(shape[0])
    assert_leads(PCA(6, standardize=standardize).fit(scipy.sparse.csr_array(X)), X)


@pytest.mark.parametrize("spectrum", ["flat", "decaying"])
def test_the_route_chosen_by_cost(rng, spectrum):
    X = rng.standard_normal((900, 600)) if spectrum == "flat" else ordinary(900, 600)
    pca = PCA(5).fit(X)
    assert_leads(pca, X)
    assert_same_bits(PCA(5, random_state=1).fit(X), pca)
