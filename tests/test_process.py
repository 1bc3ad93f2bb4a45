"""Fits in a real process: interrupts, failures, threads, forks and limits."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from problems import generator, hard, ordinary
from promise import assert_same_bits

from jacobi_pca import PCA

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

# Each job would take far longer than the test waits. Broadcasting makes long tables for free.
INTERRUPTED = """
import signal, numpy as np, scipy.sparse
from jacobi_pca import PCA

signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
small = rng.standard_normal((50, 3))
pca = PCA().fit(small)
before = pca.transform(small)
jobs = {
    "scatter": (None, np.lib.stride_tricks.sliding_window_view(rng.random(10_000_000), 1000)),
    "Jacobi": (None, rng.random((3100, 3000))),
    "leading": (100, scipy.sparse.random(100_000, 20_000, 0.0005, "csr", random_state=rng)),
}
for name, (k, X) in jobs.items():
    try:
        print("started", name, flush=True)
        pca.set_params(n_components=k).fit(X)
    except KeyboardInterrupt:
        print("stopped", name, flush=True)
    assert np.array_equal(pca.transform(small), before)
assert np.array_equal(PCA().fit_transform(small), before)
"""


@posix_only
def test_ctrl_c_stops_a_long_fit_and_keeps_the_model():
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            for name, delay in [("scatter", 0.3), ("Jacobi", 1.5), ("leading", 0.5)]:
                assert child.stdout.readline() == f"started {name}\n"
                time.sleep(delay)
                child.send_signal(signal.SIGINT)
                with ThreadPoolExecutor(1) as reader:
                    answer = reader.submit(child.stdout.readline)
                    try:  # The wait is long, since the machine may be busy.
                        assert answer.result(timeout=10) == f"stopped {name}\n"
                    except TimeoutError:
                        child.kill()
                        raise
            assert child.wait(timeout=30) == 0
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("table", "weights"),
    [
        (pd.DataFrame({"x": [1, np.nan, 2], "y": [1, 2, 3]}), None),
        (pd.DataFrame({"x": [1, 1, 1], "y": [2, 2, 2]}), None),
        (np.ones((1, 9), np.float32), None),
        (np.arange(5.0)[:, None], None),  # fewer columns than components
        (np.eye(3), [1, 1, -1]),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_fit_leaves_the_earlier_model_whole(method, table, weights):
    frame = pd.DataFrame(ordinary(30, 4), columns=list("abcd"))
    pca, expected = (getattr(PCA(2), method)(frame) for _ in range(2))
    with pytest.raises(ValueError, match=r"NaN|constant|sample|row|n_components|weight"):
        pca.fit(table, sample_weight=weights)
    assert_same_bits(pca, expected)
    assert (pca.n_features_in_, pca.feature_names_in_.tolist()) == (4, list("abcd"))
    assert_array_equal(pca.transform(frame), expected.transform(frame), strict=True)


def table_for(job):
    """Tables large enough that each kernel shares its work among threads."""
    rng = generator(job)
    match job:
        case "tall":
            return None, hard(rng, 60_000, 33, ["offset"])
        case "refined":
            return None, hard(rng, 30_000, 20, ["collinear"])
        case "blocked Jacobi":
            return None, hard(rng, 700, 390, ["mixed_units"])
        case "wide":
            return None, hard(rng, 70, 9_000, ["offset"])
        case "leading":
            return 4, ordinary(1_200, 900).astype(np.float32)
        case "bytes":
            return 5, rng.integers(0, 256, (30_000, 70), np.uint8)
        case "sparse":
            return 3, scipy.sparse.random(20_000, 3_000, 0.003, "csr", random_state=rng).multiply(
                np.arange(1, 3_001) ** -0.7
            )


@pytest.mark.parametrize(
    "job", ["tall", "refined", "blocked Jacobi", "wide", "leading", "bytes", "sparse"]
)
def test_same_bits_on_1_2_and_5_threads(job):
    k, X = table_for(job)
    serial = PCA(k, n_threads=1).fit(X)
    scores = serial.transform(X)
    for n_threads in (2, 5):
        threaded = PCA(k, n_threads=n_threads).fit(X)
        assert_same_bits(threaded, serial)
        assert_array_equal(threaded.transform(X), scores)
        assert_array_equal(
            threaded.inverse_transform(scores[:500]), serial.inverse_transform(scores[:500])
        )


def test_fits_from_several_threads_at_once():
    tables = [table_for(job)[1] for job in ("tall", "wide", "blocked Jacobi", "refined")]
    expected = [PCA().fit(X) for X in tables]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda X: PCA(n_threads=2).fit(X), 2 * tables))
    for pca, alone in zip(found, 2 * expected, strict=True):
        assert_same_bits(pca, alone)


def test_fit_in_a_thread_that_outlives_the_main_one():
    script = """
import threading, numpy as np
from jacobi_pca.fit import fit_model
from jacobi_pca.native import limit_threads

def late():
    threading.main_thread().join()
    with limit_threads(2):
        print(len(fit_model(np.random.default_rng(0).random((100_000, 30))).components))

threading.Thread(target=late).start()
"""
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert child.stdout == "30\n", child.stderr


def test_one_streamed_model_serves_several_threads():
    X = ordinary(2_000, 60)
    pca, expected = PCA().partial_fit(X), PCA().partial_fit(X).transform(X)
    with ThreadPoolExecutor(8) as pool:
        for scores in pool.map(pca.transform, [X] * 8):
            assert_array_equal(scores, expected)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fit_after_a_fork():
    _, X = table_for("tall")
    expected = PCA(n_threads=2).fit(X)  # starts the threads that the child will not have
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_bits(pool.apply_async(PCA(n_threads=2).fit, [X]).get(timeout=60), expected)


def test_fits_under_joblib():
    _, X = table_for("tall")  # large enough that joblib passes it as a read-only memory map
    found = joblib.Parallel(n_jobs=2)(joblib.delayed(PCA(k).fit)(X) for k in (2, 3))
    for pca in found:
        assert_same_bits(pca, PCA(pca.n_components).fit(X))


@pytest.mark.parametrize("k", [None, 150_000])
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_past_the_size_limit_it_refuses_at_once(kind, k):
    size = 200_000
    if kind == "sparse":
        X = scipy.sparse.eye_array(size, format="csr")
    else:
        X = np.lib.stride_tricks.sliding_window_view(np.arange(2.0 * size), size)
    tracemalloc.start()
    with pytest.raises(ValueError, match="fewer components"):
        PCA(k).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
