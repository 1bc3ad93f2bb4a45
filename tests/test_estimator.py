"""`PCA` as a replacement for scikit-learn's: its parameters, methods and attributes."""

import copy
import pickle

import numpy as np
import pytest
import scipy.stats
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from problems import ordinary, with_spectrum
from promise import assert_same_bits, assert_same_fit
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from jacobi_pca import PCA

X = ordinary(80, 7)
X.flags.writeable = False
NEW = ordinary(12, 7, seed=1)


def reference(k=None, **options):
    return sklearn.decomposition.PCA(k, svd_solver="full", **options)


@parametrize_with_checks([PCA(), PCA(standardize=True, whiten=True, ddof=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("k", [None, 1, 4, 7, np.int64(2), 0.5, 0.9, np.float64(0.99)])
def test_attributes_and_scores_are_scikit_learns(k, whiten):
    ours, theirs = PCA(k, whiten=whiten).fit(X), reference(k, whiten=whiten).fit(X)
    assert_same_fit(ours, theirs)
    for name in ("singular_values_", "noise_variance_", "n_samples_", "n_features_in_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-10, err_msg=name)
    scores = theirs.transform(NEW)
    assert_allclose(ours.transform(NEW), scores, atol=1e-10)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-10)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.parametrize("k", [None, 0, 1, 4])
def test_probabilistic_model_is_scikit_learns(k):
    ours, theirs = PCA(k).fit(X), reference(k).fit(X)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-12)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-11)
    assert_allclose(ours.score_samples(NEW), theirs.score_samples(NEW), rtol=1e-11)
    assert_allclose(ours.score(NEW), theirs.score(NEW), rtol=1e-11)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("shape", "k"), [((80, 7), None), ((80, 7), 3), ((6, 20), 2)])
def test_score_is_the_normal_density_of_the_models_covariance(shape, k, standardize):
    table = ordinary(*shape) * np.linspace(1, 9, shape[1])
    pca = PCA(k, standardize=standardize).fit(table)
    C = pca.get_covariance()
    assert_allclose(pca.get_precision() @ C, np.eye(len(C)), atol=1e-10)
    expected = scipy.stats.multivariate_normal(pca.mean_, C).logpdf(table)
    assert_allclose(pca.score_samples(table), expected, rtol=1e-10)


def test_precision_with_mixed_units_and_components_left_out():
    table = ordinary(60, 4) * [1e9, 1e9, 1, 1e-6]
    units = table.std(axis=0)
    expected = np.linalg.inv(np.corrcoef(table.T)) * 59 / 60
    # With one direction left out, the noise variance is that direction's own.
    found = PCA(3).fit(table).get_precision() * np.outer(units, units)
    assert_allclose(found, expected, atol=1e-9)


def test_score_with_mixed_units_and_components_left_out():
    table = ordinary(60, 4) * [1e9, 1e9, 1, 1e-6]
    units = table.std(axis=0)
    normal = scipy.stats.multivariate_normal(table.mean(axis=0) / units, np.cov((table / units).T))
    expected = normal.logpdf(table / units) - np.log(units).sum()
    assert_allclose(PCA(3).fit(table).score_samples(table), expected, rtol=1e-9)


def test_no_components_leaves_the_mean():
    pca = PCA(0).fit(X)
    assert pca.components_.shape == (0, 7)
    assert_allclose(pca.inverse_transform(pca.transform(NEW)), np.tile(X.mean(axis=0), (12, 1)))
    assert_allclose(pca.noise_variance_, X.var(axis=0, ddof=1).mean())


@pytest.mark.parametrize("seed", range(10))
def test_mle_is_minkas_choice(seed):
    rng = np.random.default_rng(seed)
    signal = with_spectrum(rng, 100, 12, rng.uniform(0.3, 3, rng.integers(1, 9)))
    table = signal + 0.5 * rng.standard_normal(signal.shape)
    assert PCA("mle").fit(table).n_components_ == reference("mle").fit(table).n_components_


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(400, 20), (60, 150)])
def test_parallel_analysis_finds_planted_components(rng, shape, standardize):
    table = with_spectrum(rng, *shape, [9, 8, 7, 6]) + rng.standard_normal(shape)
    assert PCA("parallel", standardize=standardize, random_state=0).fit(table).n_components_ == 4


def test_parallel_analysis_seldom_keeps_noise_and_repeats_with_its_seed(rng):
    tables = rng.standard_normal((20, 100, 6))
    first, second = (
        [PCA("parallel", standardize=True, random_state=1).fit(t).n_components_ for t in tables]
        for _ in range(2)
    )
    assert first == second
    assert np.count_nonzero(first) <= 4  # 1 is expected, at the 95th percentile


@pytest.mark.parametrize("k", [-1, 8, 1.0, 1.5, 0.0, np.nan, "all", [2]])
def test_bad_n_components(k):
    with pytest.raises((ValueError, TypeError), match="n_components"):
        PCA(k).fit(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("sign", "largest"), ("ddof", -1), ("ddof", 80), ("n_threads", 0), ("n_threads", 1.5)],
        *[("whiten", "no"), ("standardize", "False"), ("center", None)],
    ],
)
def test_bad_parameter_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        PCA(**{name: value}).fit(X)


@pytest.mark.parametrize(
    "options",
    [
        *({"svd_solver": name} for name in ("full", "covariance_eigh", "arpack", "randomized")),
        {"copy": False},
        {"tol": 0.5, "iterated_power": 0, "n_oversamples": 1},
        {"power_iteration_normalizer": "LU", "random_state": 7},
        {"random_state": np.random.RandomState(1)},
    ],
)
def test_solver_options_change_nothing(options):
    table = X.copy()
    assert_same_bits(PCA(3, **options).fit(table), PCA(3).fit(X))
    assert_array_equal(table, X)


@pytest.mark.parametrize("ddof", [0, 1])
def test_standardize_is_the_pca_of_the_correlation_matrix(ddof):
    table = np.column_stack([X * np.logspace(-3, 3, 7), np.full(80, 0.1)])
    pca = PCA(standardize=True, ddof=ddof).fit(table)
    expected = np.linalg.eigvalsh(np.corrcoef(X.T))[::-1]
    assert_allclose(pca.explained_variance_, [*expected, 0], rtol=1e-10)
    assert_allclose(pca.scale_, [*table[:, :7].std(axis=0, ddof=ddof), 1], rtol=1e-12)
    assert_allclose(pca.inverse_transform(pca.transform(table)), table, rtol=1e-9)


@pytest.mark.parametrize("shape", [(80, 7), (7, 30)])
def test_without_centring_it_is_the_svd(shape):
    table = ordinary(*shape)
    pca = PCA(center=False).fit(table)
    _, singular_values, axes = np.linalg.svd(table, full_matrices=False)
    assert_array_equal(pca.mean_, 0)
    assert_allclose(pca.singular_values_, singular_values, rtol=1e-10)
    assert_allclose(np.abs(pca.components_), np.abs(axes), atol=1e-10)


@pytest.mark.parametrize("shape", [(80, 7), (7, 30)])
def test_sign_rules(shape):
    table = ordinary(*shape)
    loadings = PCA(5).fit(table).components_.T
    scores = PCA(5, sign="scores").fit(table).transform(table)
    for columns in (loadings, scores):
        assert_array_equal(columns.max(axis=0), np.abs(columns).max(axis=0))
    assert_allclose(PCA(5, sign="scores").fit_transform(table), scores, atol=1e-12)


def test_axes_of_zero_variance_are_canonical():
    t = np.arange(10.0)
    pca = PCA().fit(np.column_stack([t, t, np.ones(10), 0 * t]))
    r = np.sqrt(0.5)
    expected = [[r, r, 0, 0], [r, -r, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert_allclose(pca.components_, expected, atol=1e-14)


@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"center": False}, {"ddof": 0}])
@pytest.mark.parametrize("shape", [(30, 5), (6, 40), (4, 6)])
def test_integer_weights_are_copies(rng, shape, options):
    table, weights = ordinary(*shape), rng.integers(0, 4, shape[0])
    weighted = PCA(**options).fit(table, sample_weight=weights)
    repeated = PCA(**options).fit(table.repeat(weights, axis=0))
    assert_same_fit(weighted, repeated)
    assert_allclose(weighted.singular_values_, repeated.singular_values_, rtol=1e-10)
    scores = PCA(**options).fit_transform(table, sample_weight=weights)
    assert_allclose(scores, repeated.transform(table), atol=1e-9)


@pytest.mark.parametrize("total", [1e-300, 1e-3, 1, 1e300])
def test_survey_weights_may_have_any_total_with_ddof_0(rng, total):
    weights = rng.dirichlet(np.ones(80))
    pca = PCA(ddof=0).fit(X, sample_weight=total * weights)
    expected = np.linalg.eigvalsh(np.cov(X.T, aweights=weights, ddof=0))[::-1]
    assert_allclose(pca.explained_variance_, expected, rtol=1e-10)


def test_weights_may_pick_fewer_rows_than_there_are_columns():
    table, chosen = ordinary(3000, 30), np.arange(3000) % 200 == 0
    assert_same_fit(PCA().fit(table, sample_weight=chosen), PCA().fit(table[chosen]))


@pytest.mark.parametrize("sign", ["loadings", "scores"])
def test_a_row_of_weight_zero_has_no_say(sign):
    table = np.vstack([np.full(7, -1e200), X])
    pca = PCA(sign=sign).fit(table, sample_weight=[0] + [1] * 80)
    assert_same_fit(pca, PCA(sign=sign).fit(X))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[-1, np.ones(79)], "[Nn]egative"),
        (np.full(80, 1 / 80), "ddof=0"),
        (np.full(80, 1.9 / 80), "ddof=0"),
        (np.zeros(80), "zero|total|sum"),
        (np.r_[np.nan, np.ones(79)], "weight"),
        (np.r_[np.inf, np.ones(79)], "weight"),
        (np.ma.masked_equal(np.arange(80), 3), "mask"),
        (np.ones(79), "weight"),
        (np.ones((80, 2)), "weight"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        PCA().fit(X, sample_weight=weights)


@pytest.mark.parametrize(
    "method", ["transform", "inverse_transform", "score", "score_samples", "get_precision"]
)
def test_use_before_fit(method):
    with pytest.raises(NotFittedError):
        getattr(PCA(), method)(*[X] * (method != "get_precision"))


def test_changing_a_result_does_not_change_the_input_or_another_result():
    pca = PCA(3).fit(X)
    expected = pca.transform(X).copy()
    pca.transform(X)[:] = 0
    pca.get_covariance()[:] = 0
    assert_array_equal(pca.transform(X), expected)


def test_refit_forgets_the_first_table():
    other = ordinary(30, 4)
    pca = PCA().fit(X)
    pca.transform(X)
    assert_same_bits(pca.fit(other), PCA().fit(other))
    assert_array_equal(pca.transform(other), PCA().fit(other).transform(other))
    assert pca.components_.shape == (4, 4)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda pca: pickle.loads(pickle.dumps(pca))])
def test_copies_transform_alike(duplicate):
    pca = PCA(3, whiten=True, standardize=True).fit(X + 1e12)
    assert_array_equal(duplicate(pca).transform(NEW + 1e12), pca.transform(NEW + 1e12))


def test_clone_keeps_the_parameters_and_drops_the_fit():
    pca = PCA(3, standardize=True, sign="scores", svd_solver="full").fit(X)
    assert clone(pca).get_params() == pca.get_params()
    assert not hasattr(clone(pca), "components_")


def test_grid_search_over_a_pipeline_matches_scikit_learn():
    wine, cultivars = load_wine(return_X_y=True)
    ours, theirs = (
        GridSearchCV(
            make_pipeline(StandardScaler(), pca, LogisticRegression()),
            {"pca__n_components": [1, 2, 0.9]},
            cv=3,
            scoring="neg_log_loss",
        ).fit(wine, cultivars)
        for pca in (PCA(), reference())
    )
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (ours, theirs)), rtol=1e-6)


def test_pipeline_passes_weights(rng):
    weights = rng.integers(1, 4, 80)
    pipeline = make_pipeline(PCA(2)).fit(X, pca__sample_weight=weights)
    assert_same_bits(pipeline[0], PCA(2).fit(X, sample_weight=weights))
