"""Peak memory on tall, sparse and streamed data. Each row has a fresh process. Linux only."""

import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from benchmarks import checks, inputs, report
from benchmarks.measure import resident, with_peak_memory
from jacobi_pca import PCA

Outcome = tuple[float, int, str | None]  # seconds, bytes and the fault, if any


def fit(make: Any, n: int, d: int, k: int | None) -> Outcome:
    """The memory is what the fit holds beyond its input."""
    X = make(n, d)
    start = time.perf_counter()
    pca, memory = with_peak_memory(lambda: PCA(k).fit(X))
    return time.perf_counter() - start, memory, checks.fit(X, pca)


def stream(n: int, d: int, k: int, batch_size: int = 10_000) -> Outcome:
    """The memory is the whole process's, and the time leaves out making the batches.

    Every batch is one table moved by a new random step, which is quick to make. The stream's
    scatter is then known: the table's, once for each batch, plus that of the steps.
    """
    table = inputs.gaussian(batch_size, d)
    steps = 0.1 * np.random.default_rng(1).standard_normal((n // batch_size, d))
    pca, batch, seconds = PCA(k), np.empty_like(table), 0.0
    for step in steps:
        np.add(table, step, out=batch)
        start = time.perf_counter()
        pca.partial_fit(batch)
        seconds += time.perf_counter() - start
    variances, memory = pca.explained_variance_, resident("VmHWM")

    C = (np.cov(table.T, ddof=0) + np.cov(steps.T, ddof=0)) * n / (n - 1)
    expected = np.linalg.eigvalsh(C)[::-1][:k]
    return seconds, memory, checks.exceeds("variance", variances / expected - 1, 1e-10)


SHORT_STREAM = "`partial_fit` 10,000,000 × 64, whole process"
LONG_STREAM = "`partial_fit` 100,000,000 × 64, whole process"
ROWS: dict[str, tuple[float, tuple[Any, ...]]] = {  # the limit in bytes, and the call
    "`fit` 1,000,000 × 64, whose input is 512 MB": (
        51.2e6,
        (fit, inputs.gaussian, 1_000_000, 64, None),
    ),
    SHORT_STREAM: (300e6, (stream, 10_000_000, 64, 10)),
    LONG_STREAM: (300e6, (stream, 100_000_000, 64, 10)),
    "`fit` 100,000 × 20,000 sparse word counts, k = 50": (
        1e9,
        (fit, inputs.word_counts, 100_000, 20_000, 50),
    ),
    "`fit` 100,000 × 20,000 sparse flat noise, k = 50": (
        1e9,
        (fit, inputs.sparse_noise, 100_000, 20_000, 50),
    ),
}


def run(options: Namespace) -> bool:
    report.header("Work", "Time", "Peak memory", "Limit", "Answer")
    seconds, right = {}, True
    for name, (limit, call) in ROWS.items():
        if report.is_selected(name, options.filters):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds[name], memory, fault = process.submit(*call).result()
            right &= fault is None
            report.line(
                name,
                report.duration(seconds[name]),
                report.size(memory),
                report.marked(report.size(limit), memory < limit),
                report.verdict(fault),
            )
    if SHORT_STREAM in seconds and LONG_STREAM in seconds:
        growth = seconds[LONG_STREAM] / seconds[SHORT_STREAM]
        print(f"\nTen times the rows of a stream took {growth:.1f} times as long.")
    return right
