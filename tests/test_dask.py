"""Dask arrays and frames, on the default scheduler and on a local cluster."""

import os
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from problems import B_AXES, TRAITS, B, generator, hard, integers, ordinary
from promise import (
    assert_keeps_batch_promise,
    assert_same_bits,
    assert_same_fit,
)

from jacobi_pca import PCA

X = ordinary(120, 6)
X.flags.writeable = False
NAMES = list("abcdef")


def randomly_chunked(rng, table):
    """Uneven chunks of rows and of columns; some chunks of rows may be empty."""
    n, d = table.shape
    rows = np.diff([0, *np.sort(rng.integers(0, n + 1, 4)), n]).tolist()
    return da.from_array(table, chunks=(tuple(rows), int(rng.integers(d // 2, d + 1))))


@pytest.mark.parametrize("trait", [*TRAITS, "several"])
def test_hard_tables_keep_the_promise(trait, problem_seed):
    rng = generator("dask", trait, problem_seed)
    shape = (9, 20) if problem_seed % 3 == 2 else (150, 6)
    table = hard(rng, *shape, None if trait == "several" else [trait])
    assert_keeps_batch_promise(PCA().fit(randomly_chunked(rng, table)), table)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_other_types_keep_the_promise(rng, dtype):
    table = hard(rng, 90, 5, dtype=dtype) if dtype is np.float32 else integers(rng, 90, 5, dtype)
    chunked = randomly_chunked(rng, table)
    pca = PCA().fit(chunked)
    assert_keeps_batch_promise(pca, table)
    scores = pca.transform(chunked)
    assert scores.dtype == scores.compute().dtype == pca.transform(table).dtype


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_extreme_scale(scale):
    pca = PCA().fit(da.from_array(B * scale, chunks=(7, 1)))
    assert_allclose(pca.explained_variance_ratio_, [0.8, 0.2], rtol=1e-10)
    assert_allclose(pca.components_, B_AXES, atol=1e-10)


def unknown_lengths():
    padded = da.from_array(np.vstack([X[:50], np.full((45, 6), 1e9), X[50:]]), chunks=(20, 6))
    return padded[padded[:, 0] < 1e9]


CHUNKINGS = {
    "one chunk": lambda: da.from_array(X, chunks=-1),
    "single rows": lambda: da.from_array(X, chunks=(1, 6)),
    "empty chunks": lambda: da.from_array(X, chunks=((0, 50, 0, 0, 70, 0), 6)),
    "column chunks": lambda: da.from_array(X, chunks=(50, (1, 3, 2))),
    "unknown lengths": unknown_lengths,
    "frame": lambda: dd.from_pandas(pd.DataFrame(X, columns=NAMES), npartitions=5),
}


@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_chunks_change_nothing_and_transform_is_lazy(chunking):
    chunked, expected = CHUNKINGS[chunking](), PCA(3, whiten=True).fit(X)
    pca = PCA(3, whiten=True).fit(chunked)
    assert_same_fit(pca, expected)
    assert pca.n_samples_ == 120

    computations = []
    with Callback(start=computations.append):
        scores = pca.transform(chunked)
        assert not computations
    assert_allclose(scores.compute(), expected.transform(X), atol=1e-10)
    assert dask.is_dask_collection(pca.fit_transform(chunked))


@pytest.mark.parametrize(
    "options",
    [
        *[{"n_components": 0.9}, {"n_components": "mle"}, {"n_components": 0}],
        *[{"standardize": True}, {"center": False}, {"ddof": 0}, {"sign": "scores"}],
    ],
    ids=str,
)
def test_options(options):
    assert_same_fit(PCA(**options).fit(da.from_array(X, chunks=(50, 6))), PCA(**options).fit(X))


@pytest.mark.parametrize("store", [np.asarray, lambda w: da.from_array(w, chunks=35)])
def test_weights(rng, store):
    weights = rng.integers(0, 4, 120)
    pca = PCA().fit(da.from_array(X, chunks=(50, 6)), sample_weight=store(weights))
    assert_same_fit(pca, PCA().fit(X, sample_weight=weights))


def test_frames_bring_their_column_names():
    frame = CHUNKINGS["frame"]()
    pca = PCA(2).fit(frame)
    assert pca.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="feature names"):
        pca.transform(frame[NAMES[::-1]])


def test_bad_value_is_refused_and_the_model_kept():
    table = X.copy()
    table[77, 4] = np.nan
    pca = PCA().fit(X)
    with pytest.raises(ValueError, match=r"row 77\b.*column 4\b"):
        pca.fit(da.from_array(table, chunks=(50, 3)))
    with pytest.raises(ValueError, match="column 4"):
        pca.transform(da.from_array(table, chunks=(50, 3))).compute()
    assert_same_bits(pca, PCA().fit(X))


def test_masked_chunks_are_refused():
    masked = da.ma.masked_greater(da.from_array(X, chunks=(50, 6)), 3)
    with pytest.raises(ValueError, match="mask"):
        PCA().fit(masked)


def test_same_bits_on_any_scheduler():
    chunked = da.from_array(ordinary(5000, 12), chunks=(130, 12))
    with dask.config.set(scheduler="synchronous"):
        serial = PCA().fit(chunked)
    with dask.config.set(scheduler="threads", num_workers=5):
        assert_same_bits(PCA().fit(chunked), serial)


def test_fit_survives_the_loss_of_a_worker(tmp_path):
    table = hard(generator("cluster"), 1200, 6, ["collinear", "offset"])
    stopped = tmp_path / "stopped"

    def read(block, block_id):
        """The first worker to reach the fourth block it reads dies, with its results so far."""
        time.sleep(0.02)
        (tmp_path / f"{os.getpid()}-{block_id[0]}").touch()
        if len(list(tmp_path.glob(f"{os.getpid()}-*"))) == 4:
            try:
                stopped.touch(exist_ok=False)
            except FileExistsError:
                return block
            os._exit(1)
        return block

    chunked = da.from_array(table, chunks=(50, 6)).map_blocks(read, meta=table[:0])
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):
        pca = PCA().fit(chunked)
    assert stopped.exists()
    assert_keeps_batch_promise(pca, table)
