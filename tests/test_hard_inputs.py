"""Small inputs on which PCA programs are known to go wrong, each with its right value."""

import itertools

import numpy as np
import pytest
import scipy.sparse
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from problems import B_AXES, B_VARIANCES, B, ordinary, with_spectrum
from promise import assert_keeps_promise, assert_same_bits, assert_same_fit

from jacobi_pca import PCA
from jacobi_pca.validation.exact import exact_variances


@pytest.mark.parametrize("offset", [1.7e9, -1e12, 1e15])
def test_offset(offset):
    pca = PCA().fit(B + offset)
    assert_allclose(pca.explained_variance_, B_VARIANCES, rtol=1e-10)
    assert_allclose(pca.components_, B_AXES, atol=1e-10)
    assert_allclose(pca.transform(B + offset), B @ B_AXES.T, atol=1e-10)


def test_offset_in_float32():
    pca = PCA().fit((B + 1e4).astype(np.float32))
    assert_allclose(pca.explained_variance_, B_VARIANCES, rtol=1e-5)


@pytest.mark.parametrize(
    ("start", "dtype"), [(17 * 10**17, np.int64), (-(2**63), np.int64), (2**64 - 1000, np.uint64)]
)
def test_offset_in_64_bit_integers(start, dtype):
    X = np.array([[start + i] for i in range(1000)], dtype)
    pca = PCA().fit(X)
    assert_allclose(pca.explained_variance_, [1000 * 1001 / 12], rtol=1e-10)
    assert_allclose(pca.transform(X)[:, 0], np.arange(1000) - 499.5, atol=1e-9)


def test_long_float32_sums(rng):
    X = (1000 + rng.standard_normal((500_000, 2)) * [2, 1]).astype(np.float32)
    pca = PCA().fit(X)
    assert_allclose(pca.mean_, X.mean(axis=0, dtype=float), rtol=1e-7)
    expected = np.linalg.eigvalsh(np.cov(X.T.astype(float)))[::-1]
    assert_allclose(pca.explained_variance_, expected, rtol=1e-5)


def test_mixed_units_in_every_column_order():
    X = ordinary(60, 4) * [1e-9, 1, 1e-5, 1e6]
    exact = exact_variances(X)
    for order in itertools.permutations(range(4)):
        pca = PCA().fit(X[:, order])
        assert_allclose(pca.explained_variance_, exact, rtol=1e-10)
        assert_allclose(np.corrcoef(pca.transform(X[:, order]).T), np.eye(4), atol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_near_collinearity_whitens_to_unit_deviation(seed):
    X = np.random.default_rng(seed).standard_normal((200, 3))
    X[:, 2] = X[:, 0] + X[:, 1] + 1e-9 * X[:, 2]
    pca = PCA(whiten=True)
    assert_allclose(pca.fit_transform(X).std(axis=0, ddof=1), 1, rtol=1e-5)
    assert_keeps_promise(pca, X)


def test_null_component_has_zero_variance_and_zero_whitened_score(rng):
    pca = PCA(whiten=True).fit(rng.standard_normal((4, 7)))
    scores = pca.transform(rng.standard_normal((10, 7)))
    assert pca.explained_variance_[3] == 0
    assert_array_equal(scores[:, 3], 0)
    assert np.all(scores[:, :3] != 0)


@pytest.mark.parametrize("whiten", [False, True])
def test_whitening_leaves_the_model_alone(whiten):
    pca = PCA(whiten=whiten).fit(B)
    assert_allclose(pca.get_covariance(), np.cov(B.T), rtol=1e-12)
    assert_allclose(pca.get_precision(), np.linalg.inv(np.cov(B.T)), rtol=1e-12)
    assert round(pca.get_covariance()[0, 0], 3) == 6.842
    assert round(pca.score(B), 3) == -4.672


def test_noise_variance_of_wide_data_keeps_the_trace():
    X = ordinary(6, 30)
    pca = PCA(2).fit(X)
    assert_allclose(np.trace(pca.get_covariance()), X.var(axis=0, ddof=1).sum(), rtol=1e-12)
    assert_allclose(pca.noise_variance_, exact_variances(X)[2:].sum() / 28, rtol=1e-10)


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("singular", ["constant", "duplicate"])
@pytest.mark.parametrize("standardize", [False, True])
def test_singular_model_has_a_pseudo_inverse_and_a_density(standardize, singular, k):
    X = ordinary(40, 4) * [3, 1, 0.25, 2]
    X[:, 1] = 7.0 if singular == "constant" else X[:, 0]
    pca, C = PCA(k, standardize=standardize).fit(X), np.cov(X.T)
    assert_allclose(pca.get_precision(), np.linalg.pinv(C, 1e-10), atol=1e-11)

    normal = scipy.stats.multivariate_normal(X.mean(axis=0), C, allow_singular=True)
    assert_allclose(pca.score_samples(X), normal.logpdf(X), rtol=1e-10)
    off_the_support = X[:3] + np.array([0, 1, 0, 0])
    assert_array_equal(pca.score_samples(off_the_support), normal.logpdf(off_the_support))


def test_no_hidden_approximation(rng):
    X = rng.standard_normal((501, 60))
    pca = PCA(5)
    scores = pca.fit_transform(X)
    axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2][:5]
    assert_allclose(np.abs(pca.components_ @ axes.T), np.eye(5), atol=1e-8)
    assert_allclose(scores, pca.transform(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("batch_size", [10, 1])
def test_batches_give_the_same_as_one_fit(rng, batch_size):
    X = rng.standard_normal((200, 10))
    pca = PCA(2)
    for batch in np.split(X, 200 // batch_size):
        pca.partial_fit(batch)
    assert_same_fit(pca, PCA(2).fit(X))


def test_tied_loadings_get_one_sign(rng):
    X = ordinary(100, 2)
    for _ in range(50):
        components = PCA(standardize=True).fit(rng.permutation(X)).components_
        assert_allclose(components[:, 0], np.sqrt(0.5), rtol=1e-12)


@pytest.mark.parametrize("direction", [1, -1])
def test_equal_diagonal_takes_a_45_degree_rotation(direction):
    X = np.array([[1, 1], [-1, -1], [1, 1], [-1, -1], [1, -1], [-1, 1]]) * [1.0, direction]
    pca = PCA(standardize=True).fit(X)
    assert_allclose(pca.explained_variance_, [4 / 3, 2 / 3], rtol=1e-14)
    assert_allclose(pca.components_ * np.sqrt(2), [[1, direction], [1, -direction]], rtol=1e-14)


@pytest.mark.parametrize("scale", [1e-170, 1e-9, 1, 1e9, 1e160])
@pytest.mark.parametrize("rule", ["mle", "parallel", 0.99])
def test_units_never_change_a_choice(rng, rule, scale):
    X = with_spectrum(rng, 300, 10, [5, 4.5, 4]) + 0.1 * rng.standard_normal((300, 10))
    assert PCA(rule, random_state=0).fit(X * scale).n_components_ == 3


def test_mle_answers_when_all_variances_tie():
    design = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
    pca = PCA("mle").fit(design)
    assert_allclose(pca.get_covariance(), np.eye(3) * 8 / 7, atol=1e-14)
    assert pca.transform(design).shape == (8, pca.n_components_)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("scale", "variance"), [(1e160, np.inf), (1e-170, 0), (1e307, np.inf), (2.0**-1060, 0)]
)
def test_extreme_scale_keeps_ratios_and_axes(scale, variance, store):
    pca = PCA().fit(store(B * scale))
    assert_allclose(pca.explained_variance_ratio_, [0.8, 0.2], rtol=1e-10)
    assert_allclose(pca.components_, B_AXES, atol=1e-10)
    assert_array_equal(pca.explained_variance_, variance)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
@pytest.mark.parametrize("shape", [(30, 4), (5, 12)])
def test_extreme_scale_whitens_and_standardizes(shape, scale):
    X = ordinary(*shape)
    for pca in (PCA(3, whiten=True), PCA(3, standardize=True)):
        expected = pca.fit_transform(X)
        assert_allclose(pca.fit_transform(X * scale), expected, atol=1e-10)


def test_columns_at_opposite_ends_of_the_range_standardize():
    X = ordinary(30, 3)
    found = PCA(standardize=True).fit(X * [1e-200, 1, 1e200])
    assert_allclose(found.components_, PCA(standardize=True).fit(X).components_, atol=1e-10)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (B[:1], "1 sample|one row"),
        (np.full((5, 3), 0.1), "constant"),
        (np.ones((3, 9)), "constant"),
    ],
)
def test_nothing_to_analyse(X, cause):
    with pytest.raises(ValueError, match=cause):
        PCA().fit(X)


@pytest.mark.parametrize("k", [None, 0.9, 3])
@pytest.mark.parametrize("shape", [(60, 8), (8, 30)])
def test_sparse_is_as_dense(rng, shape, k):
    X = ordinary(*shape) * (rng.random(shape) < 0.4)
    S = scipy.sparse.csr_array(X)
    sparse, dense = PCA(k).fit(S), PCA(k).fit(X)
    assert_same_fit(sparse, dense)
    assert_allclose(sparse.transform(S), dense.transform(X), atol=1e-10)
    assert_allclose(sparse.score(S), dense.score(X), rtol=1e-10)


def test_same_bits_on_8_and_16_threads():
    X = ordinary(20_000, 40)
    eight, sixteen = (PCA(10, n_threads=n).fit(X) for n in (8, 16))
    assert_same_bits(eight, sixteen)
    assert_array_equal(eight.transform(X), sixteen.transform(X))


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_any_byte_but_zero_is_true(rng, store):
    """Pillow's 1-bit images have 255 for True."""
    stored = rng.choice(np.array([0, 0, 1, 2, 255], np.uint8), (50, 20))
    X, plain = store(stored.view(bool)), (stored > 0).astype(float)
    pca = PCA(5).fit(X)
    assert_keeps_promise(pca, plain)
    assert_allclose(pca.transform(X), pca.transform(plain), atol=1e-12)


@pytest.mark.parametrize("total", [1e-3, 1, 1e9])
def test_relative_weights_find_no_structure_in_noise(total):
    kept = {"parallel": [], "mle": []}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, weights = rng.standard_normal((800, 20)), rng.exponential(total, 800)
        weights = np.rint(weights) if total > 1 else weights  # as a survey's often are
        for rule, counts in kept.items():
            pca = PCA(rule, standardize=True, ddof=0).fit(X, sample_weight=weights)
            counts.append(pca.n_components_)
    assert np.mean(kept["parallel"]) <= 0.2
    assert max(kept["mle"]) == 1


def test_batches_have_the_effective_number_of_one_fit(rng):
    X, weights, pca = ordinary(90, 4), rng.lognormal(0, 1, 90), PCA(ddof=0)
    for rows in np.split(np.arange(90), [1, 50]):
        pca.partial_fit(X[rows], sample_weight=weights[rows])
    assert_allclose(pca.model_.sample_size, weights.sum() ** 2 / np.square(weights).sum())
