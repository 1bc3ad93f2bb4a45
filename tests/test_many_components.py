"""Many components but not all; and float32 lanes in `fit`, `transform` and its inverse."""

import pickle

import numpy as np
import pytest
import sklearn.decomposition
from forcing import fit_by
from numpy.testing import assert_allclose, assert_array_equal
from problems import generator, hard, with_spectrum
from promise import assert_keeps_promise, assert_same_bits
from structured import KINDS, structured

from jacobi_pca import PCA
from jacobi_pca.eigen import start
from jacobi_pca.estimator import attributes
from jacobi_pca.fit import plan, routes
from jacobi_pca.fit.spectrum import Spectrum


def embeddings(rng, n, d, decay=0.5):
    X = with_spectrum(rng, n, d, np.arange(1, min(n - 1, d) + 1) ** -decay)
    return (X + rng.uniform(-1, 1, d) * X.std()).astype(np.float32)


def some_axes_first(job):
    attempts = [plan.on_some_axes(job.side)]
    rough = plan.in_float32(attempts) if job.samples.can_be_rough else []
    return [*rough, *attempts, *plan.whole_plan(job)]


def rough_first(job):
    return [*plan.in_float32([plan.rough_jacobi(job.side)]), *plan.whole_plan(job)]


def lapack_variances(X):
    return np.linalg.svd(X - X.mean(0, dtype=float), compute_uv=False) ** 2 / (len(X) - 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(200, 40), (40, 200)])
@pytest.mark.parametrize("k", [1, 25, 0.01, 0.5, 0.9])
def test_only_the_axes_that_are_wanted(rng, dtype, shape, k):
    X, pca = embeddings(rng, *shape).astype(dtype), PCA(k)
    ((_, spectrum),) = fit_by(some_axes_first, pca, X)
    assert len(spectrum.values) == sklearn.decomposition.PCA(k).fit(X).n_components_
    assert_keeps_promise(pca, X)
    rest = lapack_variances(X)[pca.n_components_ :]
    assert pca.model_.residual_dof == pytest.approx(rest.sum() ** 2 / (rest**2).sum(), rel=1e-4)


def test_the_spread_of_a_rest_far_under_the_kept_variances(rng):
    X, pca = with_spectrum(rng, 400, 200, np.append(200, np.linspace(1, 0.5, 199))), PCA(1)
    ((_, spectrum),) = fit_by(some_axes_first, pca, X)
    rest = lapack_variances(X)[1:]
    assert spectrum.residual_dof == pytest.approx(rest.sum() ** 2 / (rest**2).sum(), rel=1e-6)


@pytest.mark.parametrize("planner", [some_axes_first, rough_first])
@pytest.mark.parametrize("seed", range(30))
def test_hard_tables_keep_the_promise(planner, seed):
    rng = generator("many components", seed)
    n, d = rng.permutation([int(rng.integers(30, 70)), int(rng.integers(8, 30))]).tolist()
    dtype = np.float32 if planner is rough_first or seed % 2 else np.float64
    X = hard(rng, n, d, dtype=dtype)
    pca = PCA(int(rng.integers(1, min(n, d) + 1)), standardize=seed % 3 == 0)
    fit_by(planner, pca, X)
    assert_keeps_promise(pca, X)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [3, 11, 12])
def test_real_structures_keep_the_promise(rng, kind, k):
    X, pca = structured(rng, kind, 90, 12), PCA(k)
    fit_by(some_axes_first, pca, X)
    assert_keeps_promise(pca, X)


def test_a_tie_across_the_last_component(rng):
    X, pca = with_spectrum(rng, 120, 40, np.repeat([3.0, 2, 1, 0.5], 10)), PCA(15)
    assert len(fit_by(some_axes_first, pca, X)) == 1
    assert_keeps_promise(pca, X)


@pytest.mark.parametrize("fault", ["random", "not the leading", "nearly right", "none"])
def test_bad_guesses_are_never_accepted(rng, monkeypatch, fault):
    X, pca = embeddings(rng, 200, 40).astype(float), PCA(10)
    axes = PCA().fit(X).components_
    guess = {
        "random": np.linalg.qr(rng.standard_normal((40, 10)))[0],
        "not the leading": axes[1:11].T,
        "nearly right": (axes[:10] + 1e-8 * axes[10:20]).T,
        "none": None,
    }[fault]
    monkeypatch.setattr(start.Guesses, "vectors", lambda self, count: guess)
    outcomes = [type(outcome) for _, outcome in fit_by(some_axes_first, pca, X)]
    assert outcomes[0] is not Spectrum
    assert_keeps_promise(pca, X)


@pytest.mark.parametrize("k", [None, 128, 0.9, 0.995, "mle"])
def test_embeddings_stay_in_float32_lanes(rng, k):
    X, pca = embeddings(rng, 12_000, 384), PCA(k)
    assert all(attempt.is_rough for attempt, _ in fit_by(plan.plan_for, pca, X))
    exact, kept = lapack_variances(X), pca.n_components_
    assert_allclose(pca.model_.variances, exact[:kept], rtol=1e-5)
    assert pca.noise_variance_ * (384 - kept) == pytest.approx(exact[kept:].sum(), rel=1e-4)
    assert_same_bits(PCA(k, n_threads=1).fit(X), pca)


@pytest.mark.parametrize("k", [20, 50, 200])
def test_steeper_embeddings_stay_in_float32_lanes_too(rng, k):
    X, pca = embeddings(rng, 6000, 784, decay=0.7), PCA(k)
    assert all(attempt.is_rough for attempt, _ in fit_by(plan.plan_for, pca, X))
    assert_allclose(pca.model_.variances, lapack_variances(X)[:k], rtol=1e-5)


@pytest.mark.parametrize(("gap", "is_accepted"), [(0.3, True), (1e-7, False)])
def test_a_residual_outside_the_axes_counts_in_full_only_at_a_tie(rng, gap, is_accepted):
    deviations = np.sqrt(np.r_[np.linspace(3, 1, 30), 1 - gap, np.full(9, 0.01)])
    X, pca = with_spectrum(rng, 300, 40, deviations).astype(np.float32), PCA(30)

    def leaning(problem, attempt):
        spectrum = routes.jacobi_on_rough_matrix(problem, attempt)
        spectrum.axes[29] += 1.2e-5 * spectrum.axes[-1]
        return spectrum

    def planner(job):
        first, *others = rough_first(job)
        return [first._replace(route=leaning), *others]

    assert (len(fit_by(planner, pca, X)) == 1) == is_accepted
    assert_keeps_promise(pca, X)


def test_float32_noise_past_the_rank_is_not_taken_for_nothing(rng):
    X, pca = with_spectrum(rng, 100, 20, [3, 2, 1]).astype(np.float32), PCA(3)
    fit_by(rough_first, pca, X)
    assert_keeps_promise(pca, X)


def exact_scores(pca, X):
    model = pca.model_
    z = ((X - model.mean) - model.mean_remainder) / model.scale
    return z @ model.components.T / (model.deviations if pca.whiten else 1)


def assert_scores_keep_promise(pca, X):
    deviations = 1 if pca.whiten else pca.model_.deviations
    assert np.abs((pca.transform(X) - exact_scores(pca, X)) / deviations).max() < 1e-5


@pytest.mark.parametrize("options", [{}, {"whiten": True, "standardize": True}])
@pytest.mark.parametrize("n_rows", [1, 7, 33, 50, 900])
def test_transform_and_its_inverse_in_float32(rng, monkeypatch, options, n_rows):
    X = embeddings(rng, 900, 203) + np.float32(0.25)
    pca, rows = PCA(100, **options).fit(X), X[:n_rows]
    model, expected = pca.model_, exact_scores(pca, rows)
    assert_scores_keep_promise(pca, rows)
    monkeypatch.setattr(attributes, "with_edits", None)  # which would compare the axes whole
    scores = pca.transform(rows)
    back = pca.inverse_transform(scores)
    assert scores.dtype == back.dtype == np.float32
    expected = expected * (model.deviations if pca.whiten else 1) @ model.components * model.scale
    assert_allclose(back, expected + model.mean, rtol=2**-24, atol=1e-5 * X.std(0).min())


@pytest.mark.parametrize("n_rows", [1, 900])
@pytest.mark.parametrize("trait", ["steep", "huge column", "tiny", "huge"])
def test_scores_that_float32_cannot_hold_are_found_in_float64(rng, trait, n_rows):
    X = embeddings(rng, 900, 200, decay=2.0 if trait == "steep" else 0.5)
    X *= np.float32({"tiny": 1e-36, "huge": 1e38}.get(trait, 1))
    if trait == "huge column":
        X[:, :2] += np.float32(1e4) * X[:, :1]
    assert_scores_keep_promise(PCA(100, whiten=True).fit(X), X[:n_rows])


def test_a_contrast_under_a_common_factor_keeps_its_digits(rng):
    """Its partial sums grow in step over half the columns, and only then cancel."""
    contrast = np.repeat([1, -1], 128)
    axes = np.linalg.qr(np.c_[np.ones(256), contrast, rng.standard_normal((256, 18))])[0]
    scores = rng.standard_normal((3000, 20)) * np.r_[16, 0.25, np.full(18, 0.17)]
    X = (scores @ axes.T).astype(np.float32)
    assert_scores_keep_promise(PCA(20).fit(X), X)


def test_a_few_whitened_rows_near_the_top_of_the_range(rng):
    pca = PCA(100, whiten=True).fit(rng.standard_normal((400, 300)) * 1e306)
    rows = np.sign(pca.components_[:1]) * 5e307
    expected = (rows - pca.mean_) / 1e306 @ pca.components_.T / (pca.model_.deviations / 1e306)
    assert_allclose(pca.transform(rows), expected, atol=1e-9)


@pytest.mark.parametrize("n_rows", [1, 300])
def test_edits_reach_float32_scores_at_once(rng, n_rows):
    X = embeddings(rng, 300, 200)
    pca, rows = PCA(100).fit(X), X[:n_rows]
    before, held = pca.transform(rows), pca.components_
    held[3] *= -1
    held[4] = 0
    before[:, 3], before[:, 4] = -before[:, 3], 0
    assert_array_equal(pca.transform(rows), before)
    assert_array_equal(pickle.loads(pickle.dumps(pca)).transform(rows), before)
    pca.mean_[0] += 1
    assert_allclose(pca.transform(rows), before - held[:, 0], atol=1e-6)


@pytest.mark.parametrize("n_rows", [2, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_that_are_not_finite_are_refused(rng, dtype, n_rows):
    X = embeddings(rng, 300, 200).astype(dtype)
    pca = PCA(100, whiten=True).fit(X)
    for method, table in [(pca.transform, X), (pca.inverse_transform, pca.transform(X))]:
        table[1, -1] = np.nan
        with pytest.raises(ValueError, match="NaN"):
            method(table[:n_rows])


@pytest.mark.parametrize("n_rows", [1, 300])
def test_a_far_row_whose_float32_sums_overflow(rng, n_rows):
    pca = PCA(100, standardize=True, whiten=True).fit(embeddings(rng, 300, 200))
    rows = np.zeros((n_rows, 200), np.float32)
    rows[:, 0] = 1e38 * pca.scale_[0] * 4
    expected = exact_scores(pca, rows)
    assert np.abs(expected).max() < 3e38
    assert_allclose(pca.transform(rows), expected, rtol=1e-5)


def test_parallel_analysis_against_whole_spectra_of_the_same_draws(rng):
    n, d = 400, 210
    X = rng.standard_normal((n, d)) + rng.standard_normal((n, 12)) @ (
        rng.standard_normal((12, d)) * np.geomspace(0.3, 0.02, 12)[:, None]
    )
    draws, chance = np.random.default_rng(5), []
    for _ in range(19):
        R = np.triu(draws.standard_normal((d, d)))
        np.fill_diagonal(R, np.sqrt(draws.chisquare(n - 1.0 - np.arange(d))))
        values = np.linalg.svd(R * X.std(0), compute_uv=False) ** 2
        chance.append(values / values.sum())
    variances = lapack_variances(X)
    expected = (variances / variances.sum() > np.max(chance, axis=0)).argmin()
    assert 0 < expected < 12
    assert PCA("parallel", random_state=5).fit(X).n_components_ == expected
