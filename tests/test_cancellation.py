"""Tables whose small variances come of large columns that cancel."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from forcing import OPERATORS, fit_leading
from numpy.testing import assert_allclose, assert_array_equal
from problems import ordinary, with_spectrum
from promise import assert_keeps_batch_promise, assert_keeps_promise
from structured import repeated_columns

from jacobi_pca import PCA
from jacobi_pca.data import as_table, dense, moments
from jacobi_pca.data.dense import DenseOperator

every_store = pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array])


def revenue_count_and_sum(rng, n):
    revenue, count = np.rint(rng.lognormal(28, 0.5, n)), rng.poisson(4, n)
    return np.column_stack([revenue, count, revenue + count])


def start_end_and_counts(rng, n, n_counts):
    """In nanoseconds over three years, which is more than the 2⁵³ that floats can count."""
    start, duration = 16 * 10**17 + rng.integers(10**17, size=n), rng.integers(10**13, size=n)
    return np.column_stack([start, start + duration, duration, rng.poisson(1, (n, n_counts))])


@every_store
def test_a_sum_across_units(rng, store):
    X = revenue_count_and_sum(rng, 300)
    assert_keeps_promise(PCA().fit(store(X)), X)


@every_store
@pytest.mark.parametrize("n_batches", [2, 30, 900])
def test_a_sum_across_units_in_batches_that_are_saved(rng, tmp_path, n_batches, store):
    X, pca = revenue_count_and_sum(rng, 900), PCA()
    for index, batch in enumerate(np.split(X, n_batches)):
        pca.partial_fit(store(batch))
        if index == n_batches // 2 - 1:
            pca.save(tmp_path / "half.npz")
            pca = PCA.load(tmp_path / "half.npz")
    assert_keeps_batch_promise(pca, X)


@pytest.mark.parametrize("shape", [(200, 2), (12, 30)], ids=["tall", "wide"])
def test_long_integers_beside_floats_in_a_frame(rng, shape):
    X = start_end_and_counts(rng, *shape)
    frame = pd.DataFrame(X).astype({3: float})
    assert_keeps_promise(PCA().fit(frame), X)


@every_store
@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("shape", [(70, 45), (48, 60)], ids=["tall", "wide"])
def test_start_and_end_on_the_leading_route(rng, shape, operator, store):
    X = start_end_and_counts(rng, *shape)
    pca = fit_leading(PCA(5), store(X), operator, block=2)
    assert_keeps_promise(pca, X)


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("unit", [1e8, 1e16, 1e40, 1e100])
def test_a_huge_column_in_a_wide_table(rng, unit, k):
    X = np.column_stack([rng.random(18) * unit, ordinary(18, 45)])
    assert_keeps_promise(PCA(k).fit(X), X)


@pytest.mark.parametrize("n_rows", [40, 9], ids=["tall", "wide"])
@pytest.mark.parametrize("unit", [2.0**40, 2.0**100, 2.0**200])
def test_a_huge_total_hides_no_other_column(rng, unit, n_rows):
    parts = rng.integers(1, 10**6, (n_rows, 2))
    X = np.column_stack([parts * unit, parts.sum(axis=1) * unit, ordinary(n_rows, 14)])
    assert_keeps_promise(PCA().fit(X), X)


@pytest.mark.parametrize("shape", [(50, 3), (5, 9)], ids=["tall", "wide"])
def test_spreads_are_right_or_refused_however_far_apart(rng, shape):
    X = rng.standard_normal(shape)
    X[:, 1] *= 1e150
    expected = PCA().fit(X).model_.deviations[1:]
    X[:, 1] *= 1e9
    assert_allclose(PCA().fit(X).model_.deviations[1:], expected, rtol=1e-10)
    X[:, 1] *= 1e100
    with pytest.raises(ValueError, match=r"Column 1 .* column 0 .* standardize"):
        PCA().fit(X)
    assert PCA(standardize=True).fit(X).explained_variance_[1] > 0.1


def test_a_variance_too_small_for_floats_is_no_reason_to_refuse(rng):
    X = rng.standard_normal((50, 3)) * [1, 1e-250, 1]
    expected = PCA().fit(X[:, ::2]).explained_variance_
    assert_allclose(PCA().fit(X).explained_variance_, [*expected, 0], rtol=1e-10)


def test_what_doubled_precision_cannot_settle_is_refused(rng):
    parts = rng.integers(1, 10**6, (9, 2)) * 2.0**100
    X = np.column_stack([parts, parts.sum(axis=1), rng.standard_normal((9, 6001))])
    with pytest.raises(ValueError, match="depend exactly"):
        PCA().fit(X)


@pytest.mark.parametrize("weights", [[0, 0, 1], [0, 1, 1]])
def test_weights_that_pick_a_few_rows_of_such_a_frame(rng, weights):
    X = start_end_and_counts(rng, 12, 1)
    X[11, :3] = X[10, :3] + [1, 3, 2]
    frame, weights = pd.DataFrame(X).astype({3: float}), np.r_[np.ones(9), weights]
    pca = PCA().partial_fit(frame[:9]).partial_fit(frame[9:], sample_weight=weights[9:])
    assert_keeps_batch_promise(pca, X, weights)
    last_two = np.arange(12) >= 10
    assert_keeps_promise(PCA().fit(frame, sample_weight=last_two), X, last_two, as_table(frame))


def test_one_column_just_above_the_noise_among_many_under_it(rng):
    X = rng.standard_normal((600, 3))[:, np.arange(1000) % 3]
    X[:, 0] += 120 * 2.0**-53 * rng.standard_normal(600)
    found = fit_leading(PCA(4), X, "data").explained_variance_[3]
    assert_allclose(found, np.var(X[:, 0] - X[:, 3], ddof=1), rtol=0.02)


def test_hundreds_of_null_axes_in_mixed_units(rng):
    distinct = repeated_columns(rng, 60, 500)
    weights = rng.integers(5, 15, 60)
    tall, wide = PCA().fit(distinct.repeat(weights, axis=0)), PCA(ddof=0)
    expected = wide.fit(distinct, sample_weight=weights / 7).explained_variance_ratio_
    assert_allclose(tall.explained_variance_ratio_[:60], expected, rtol=2e-10)
    assert np.count_nonzero(tall.explained_variance_) == 59


def test_a_repeated_row_among_timestamps_is_no_reason_to_refuse(rng):
    X = start_end_and_counts(rng, 10, 6100)
    X[1] = X[0]
    pca, without_end = PCA().fit(X), PCA().fit(np.delete(X, 1, axis=1))
    assert_allclose(pca.explained_variance_[2:], without_end.explained_variance_[2:], rtol=1e-10)
    assert np.count_nonzero(pca.explained_variance_) == 8


def test_rounding_noise_keeps_its_place_above_a_real_variance(rng):
    parts = rng.lognormal(28, 1, (80, 2))
    X = np.column_stack([parts, parts.sum(axis=1), rng.random(80) * 1e-7])
    pca = PCA().fit(X)
    assert np.all(pca.explained_variance_ > 0)
    assert_keeps_promise(pca, X)
    assert PCA().fit(X[:, :3]).explained_variance_[2] == 0


def test_sparse_rows_of_low_rank_whiten_to_zero(rng):
    X = rng.standard_normal((4, 15))[rng.integers(4, size=400)]
    scores = PCA(whiten=True).fit_transform(scipy.sparse.csr_array(X))
    assert_array_equal(scores[:, 3:], 0)
    assert_allclose(scores[:, :3].std(axis=0, ddof=1), 1, rtol=1e-10)


@pytest.mark.parametrize(("seed", "n_distinct", "k"), [(1, 2, 6), (10, 3, 8), (7, 4, 10)])
def test_repeated_columns_in_float32(seed, n_distinct, k):
    """Adding equal terms rounds the same way each time, so float32 sums drift."""
    X = (np.random.default_rng(seed).random((200, 20_000)) < 0.5).astype(np.float32)
    X[:, :12_000] = X[:, :n_distinct].repeat(12_000 // n_distinct, axis=1)
    centred = X - X.mean(axis=0, dtype=float)
    exact = np.linalg.eigvalsh(centred @ centred.T)[::-1] / 199
    assert_allclose(PCA(k).fit(X).model_.variances, exact[:k], rtol=1e-5)


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("shape", [(500, 200), (200, 500)], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("dtype", "noise"), [("f4", 1e-2), ("f4", 1e-3), ("f8", 1e-3), ("f8", 1e-5)]
)
def test_noise_variance_when_little_is_left(rng, dtype, noise, shape, operator):
    X = with_spectrum(rng, *shape, [3, 2.5, 2, *np.linspace(noise, noise / 2, 150)]).astype(dtype)
    found = fit_leading(PCA(3), X, operator).model_.noise_deviation ** 2
    left = np.linalg.svd(X - X.mean(axis=0, dtype=float), compute_uv=False)[3:] ** 2
    exact = left.sum() / (shape[0] - 1) / (shape[1] - 3)
    assert_allclose(found, exact, rtol=1e-4 if dtype == "f4" else 1e-8)


@every_store
@pytest.mark.parametrize("shape", [(60, 44), (44, 60)], ids=["tall", "wide"])
@pytest.mark.parametrize("noise", [1e-9, 1e-13])
def test_noise_variance_when_hardly_any_is_left(rng, noise, shape, store):
    X = with_spectrum(rng, *shape, [3, 2, 1]) + noise * rng.standard_normal(shape)
    pca = fit_leading(PCA(3), store(X), "data", block=2)
    assert_keeps_promise(pca, X)


def count_looks(X):
    """How many axes each second look measures in doubled precision."""
    look = DenseOperator.score_sums
    with mock.patch.object(DenseOperator, "score_sums", autospec=True, side_effect=look) as spy:
        PCA().fit(X)
    return [call.args[2] for call in spy.call_args_list]


def test_an_exact_total_costs_one_look_in_plain_doubles():
    X = np.rint(1000 * ordinary(20_000, 64))
    assert count_looks(np.column_stack([X, X.sum(axis=1)])) == [0]


@pytest.mark.parametrize("k", [None, 5, 0.5])
def test_well_conditioned_data_is_read_once(k):
    X = ordinary(20_000, 200) * np.logspace(-2, 2, 200) + 1e3
    with (
        mock.patch.object(dense, "DenseProducts") as looks,
        mock.patch.object(moments, "DenseProducts", wraps=moments.DenseProducts) as passes,
    ):
        PCA(k).fit(X)
    assert (passes.call_count, looks.call_count) == (1, 0)
