"""`partial_fit` and memory maps: any split of the rows gives the answer of one `fit`."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from problems import B_AXES, TRAITS, B, generator, hard, integers, ordinary, with_spectrum
from promise import (
    assert_keeps_batch_promise,
    assert_keeps_promise,
    assert_same_bits,
    assert_same_fit,
)
from structured import KINDS, structured, with_empty_rows

from jacobi_pca import PCA, Covariance

X = ordinary(120, 6)
X.flags.writeable = False


def feed(pca, batches, weights=None):
    for batch, batch_weights in zip(batches, weights or [None] * len(batches), strict=True):
        pca.partial_fit(batch, sample_weight=batch_weights)
    return pca


def random_split(rng, n):
    """The row numbers of each batch: from one row to nearly all, in any order of batches."""
    cuts = rng.choice(np.arange(1, n), rng.integers(1, min(n, 25)), replace=False)
    batches = np.split(np.arange(n), np.sort(cuts))
    return batches if rng.random() < 0.5 else [batches[i] for i in rng.permutation(len(batches))]


@pytest.mark.parametrize("trait", [*TRAITS, "several"])
@pytest.mark.parametrize("shape", [(150, 6), (9, 20)], ids=["tall", "wide"])
def test_any_split_keeps_the_promise(shape, trait, problem_seed):
    rng = generator("split", shape, trait, problem_seed)
    table = hard(rng, *shape, None if trait == "several" else [trait])
    pca = feed(PCA(), [table[rows] for rows in random_split(rng, len(table))])
    assert_keeps_batch_promise(pca, table)


@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"center": False}, {"ddof": 0}])
@pytest.mark.parametrize("shape", [(150, 6), (9, 20)], ids=["tall", "wide"])
def test_weighted_batches_keep_the_promise(shape, options, problem_seed):
    rng = generator("weighted split", shape, options, problem_seed)
    table, weights = hard(rng, *shape), rng.integers(1, 5, shape[0])
    weights[rng.integers(shape[0])] = 0
    split = random_split(rng, len(table))
    pca = feed(PCA(**options), [table[rows] for rows in split], [weights[rows] for rows in split])
    assert_keeps_batch_promise(pca, table, weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_rows", [12, 90, 1500], ids=["wide", "short", "long"])
def test_structured_batches_keep_the_promise(n_rows, kind, problem_seed):
    rng = generator("structured split", n_rows, kind, problem_seed)
    table = structured(rng, kind, n_rows, 20 if n_rows == 12 else int(rng.integers(3, 9)))
    store = np.asarray if rng.random() < 0.7 else scipy.sparse.csr_array
    table = table if store is np.asarray else with_empty_rows(rng, table)
    weights = rng.integers(1, 4, n_rows) if rng.random() < 0.3 else np.ones(n_rows)
    pca = PCA(standardize=bool(rng.random() < 0.3))
    for rows in random_split(rng, n_rows) if rng.random() < 0.5 else np.split(np.r_[:n_rows], 3):
        pca.partial_fit(store(table[rows]), sample_weight=weights[rows])
        if rng.random() < 0.1:
            pca = pickle.loads(pickle.dumps(pca))
    assert_keeps_batch_promise(pca, table, weights)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint64, np.uint8])
def test_other_types_keep_the_promise(dtype, problem_seed):
    rng = generator("typed split", dtype, problem_seed)
    table = hard(rng, 90, 5, dtype=dtype) if dtype is np.float32 else integers(rng, 90, 5, dtype)
    pca = feed(PCA(), [table[rows] for rows in random_split(rng, 90)])
    assert_keeps_batch_promise(pca, table)
    assert pca.components_.dtype == (np.float32 if dtype is np.float32 else np.float64)


@pytest.mark.parametrize("step", [1e3, 1e6, 1e9])
def test_well_conditioned_batches_that_drift_along_a_diagonal(rng, step):
    batches = [rng.standard_normal((50, 4)) + i * step for i in range(6)]
    assert_keeps_batch_promise(feed(PCA(), batches), np.vstack(batches))


def test_a_rare_stream_whose_roundings_add_up_along_a_null_axis():
    test_structured_batches_keep_the_promise(1500, "subtotals", 13)


def test_a_long_stream_of_single_rows_gathers_no_error(rng):
    table = hard(rng, 3000, 4, ["offset", "mixed_units", "duplicate"])
    assert_keeps_batch_promise(feed(PCA(), table[:, None]), table)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
@pytest.mark.parametrize("n_batches", [2, 20])
def test_extreme_scale(scale, n_batches):
    pca = feed(PCA(), np.split(B * scale, n_batches))
    assert_allclose(pca.explained_variance_ratio_, [0.8, 0.2], rtol=1e-10)
    assert_allclose(pca.components_, B_AXES, atol=1e-10)


@pytest.mark.parametrize("k", [None, 0, 2, 0.9, "mle", "parallel"])
@pytest.mark.parametrize("batch_size", [1, 40])
def test_every_form_of_n_components(rng, k, batch_size):
    table = with_spectrum(rng, 120, 8, [5, 4, 3]) + 0.3 * rng.standard_normal((120, 8))
    options = {"standardize": True, "whiten": True, "random_state": 0}
    pca, whole = feed(PCA(k, **options), np.split(table, 120 // batch_size)), PCA(k, **options)
    assert_same_fit(pca, whole.fit(table))
    assert pca.n_samples_ == 120
    assert_allclose(pca.transform(table), whole.transform(table), atol=1e-9)
    assert_allclose(pca.score(table), whole.score(table), rtol=1e-10)


def test_results_follow_each_batch():
    pca = PCA(2)
    for stop in (40, 80, 120):
        assert_same_fit(pca.partial_fit(X[stop - 40 : stop]), PCA(2).fit(X[:stop]))


@pytest.mark.parametrize("is_read_first", [False, True])
@pytest.mark.parametrize("change", [{"n_components": 1}, {"standardize": True}, {"ddof": 0}])
def test_new_parameters_wait_for_the_next_batch(change, is_read_first):
    pca = PCA(3).partial_fit(X[:60])
    if is_read_first:
        pca.transform(X)
    pca.set_params(**change)
    assert_same_fit(pca, PCA(3).fit(X[:60]))
    assert_same_fit(pca.partial_fit(X[60:]), PCA(3).set_params(**change).fit(X))


def test_threads_that_share_a_stream_lose_no_rows():
    table, pca, total = ordinary(48_000, 8), PCA(3), Covariance()

    def add_and_read(batch):
        total.update(batch)
        pca.partial_fit(batch).transform(batch)
        pickle.dumps(pca)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(add_and_read, np.split(table, 240)))
    assert pca.n_samples_ == total.n_samples == len(table)
    assert_same_fit(pca, PCA(3).fit(table))
    assert_allclose(total.matrix, np.cov(table.T), atol=1e-13)


def test_too_few_rows_so_far_is_an_error_only_when_a_result_is_asked_for():
    pca = PCA(2).partial_fit(X[:1])
    with pytest.raises(ValueError, match=r"1 sample|one row"):
        pca.transform(X)
    assert_same_fit(pca.partial_fit(X[1:]), PCA(2).fit(X))


def test_batches_may_differ_in_kind():
    table = np.round(100 * X)
    parts = np.split(table, 4)
    batches = [parts[0].astype(int), scipy.sparse.csr_array(parts[1]), parts[2].tolist(), parts[3]]
    assert_same_fit(feed(PCA(), batches), PCA().fit(table))


def test_the_callers_buffer_may_be_used_again():
    pca, buffer = PCA(), np.empty((3, 6))
    for batch in np.split(X, 40):
        buffer[:] = batch
        pca.partial_fit(buffer)
    buffer[:] = np.nan
    assert_same_fit(pca, PCA().fit(X))


@pytest.mark.parametrize(
    ("batch", "weights"),
    [
        (np.vstack([X, np.full(6, np.nan)]), None),
        (np.full((1, 6), np.inf), None),
        (X[:, :5], None),
        (X + 0j, None),
        (X[:2], [1, -1]),
    ],
)
def test_a_refused_batch_leaves_the_state_as_it_was(batch, weights):
    pca = PCA().partial_fit(X[:60])
    with pytest.raises((ValueError, TypeError)):
        pca.partial_fit(batch, sample_weight=weights)
    assert_same_bits(pca.partial_fit(X[60:]), feed(PCA(), np.split(X, 2)))


def test_a_refused_first_batch_leaves_nothing_behind():
    pca = PCA()
    with pytest.raises(ValueError, match="row 0"):
        pca.partial_fit(pd.DataFrame({"a": [np.nan], "b": [1.0]}))
    assert vars(pca) == vars(PCA())


def test_batches_must_keep_their_column_names():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    pca = PCA().partial_fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        pca.partial_fit(frame[list("fedcba")])
    assert pca.feature_names_in_.tolist() == list("abcdef")


def test_sign_by_scores_needs_the_rows_again():
    with pytest.raises(ValueError, match="sign"):
        PCA(sign="scores").partial_fit(X)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("first", [4, 60])
def test_a_full_fit_can_be_continued(first, standardize):
    table = (X + 1e9) * np.logspace(-5, 5, 6)
    pca = PCA(standardize=standardize).fit(table[:first]).partial_fit(table[first:])
    assert_keeps_batch_promise(pca, table)


def test_a_truncated_fit_cannot_be_continued():
    pca = PCA(2).fit(X)
    with pytest.raises(ValueError, match="components"):
        pca.partial_fit(X)
    assert_same_bits(pca, PCA(2).fit(X))


def test_fit_starts_afresh():
    assert_same_bits(PCA().partial_fit(X + 5).fit(X), PCA().fit(X))


def test_a_pickled_stream_goes_on():
    original = PCA(2).partial_fit(X[:60])
    resumed = pickle.loads(pickle.dumps(original))
    assert_same_bits(resumed.partial_fit(X[60:]), original.partial_fit(X[60:]))
    assert_keeps_batch_promise(resumed, X)


def test_the_state_does_not_grow_with_the_stream():
    pca = feed(PCA(), [X] * 2500)
    assert len(pickle.dumps(pca)) < 0.1 * 2500 * X.nbytes


def mapped(path, table):
    np.save(path / "table.npy", table)
    return np.load(path / "table.npy", mmap_mode="r")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(150, 6), (9, 20)], ids=["tall", "wide"])
def test_memory_map_keeps_the_promise(tmp_path, shape, order, problem_seed):
    table = np.asarray(hard(generator("map", shape, order, problem_seed), *shape), order=order)
    pca = PCA().fit(mapped(tmp_path, table))
    assert_keeps_promise(pca, table)
    assert_array_equal(pca.components_, PCA().fit(table).components_)


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i2", ">f8"])
def test_memory_map_is_never_loaded_whole(tmp_path, rng, dtype):
    table = rng.integers(0, 100, (500_000, 16), np.int16)
    table[:, 0] = table[:, 1] + table[:, 2]  # so that refinement reads the file again
    on_disk = mapped(tmp_path, table.astype(dtype))
    tracemalloc.start()
    pca = PCA(n_threads=2).fit(on_disk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * on_disk.nbytes
    assert pca.explained_variance_[-1] == 0
