"""How much we and the peer slow down when other processes want the same cores.

These are mean times: a best time would show only the calls that were never interrupted.
"""

import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import sklearn.decomposition
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from benchmarks import checks, inputs, machine, report
from benchmarks.measure import PAUSE, Job, times
from jacobi_pca import PCA, eigh

ESTIMATORS = (PCA, sklearn.decomposition.PCA)
FITS = [(124, 13, None), (1_000_000, 64, None), (20_000, 256, None), (2_000, 1_500, 10)]

# It stops by itself, so that none is left behind if the benchmark is killed.
SPIN = """
import time
print(flush=True)
deadline = time.monotonic() + 60
while time.monotonic() < deadline: pass
"""


@contextmanager
def busy_cores() -> Iterator[None]:
    command = [sys.executable, "-c", SPIN]
    spinners = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(machine.n_cpus())]
    try:
        for spinner in spinners:
            assert spinner.stdout is not None
            spinner.stdout.readline()
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.communicate()


def mean_times(jobs: list[Job]) -> list[float]:
    durations: list[list[float]] = [[] for _ in jobs]
    for _ in range(3):
        for job, record in zip(jobs, durations, strict=True):
            time.sleep(PAUSE)
            record += times(job, seconds=0.5)
    return [fmean(record) for record in durations]


def show(name: str, alone: list[float], crowded: list[float], fault: str | None) -> bool:
    ours, theirs = np.divide(crowded, alone)
    report.line(
        name,
        f"{report.duration(alone[0])} → {report.duration(crowded[0])}",
        f"{report.duration(alone[1])} → {report.duration(crowded[1])}",
        report.marked(f"{report.figure(ours)}×", ours <= theirs),
        f"{report.figure(theirs)}×",
        report.verdict(fault),
    )
    return fault is None


def beside_spinners(name: str, jobs: list[Job], check: Any) -> bool:
    for job in jobs:
        job()
    alone = mean_times(jobs)
    with busy_cores():
        crowded, result = mean_times(jobs), jobs[0]()
    return show(name, alone, crowded, check(result))


def fit(n: int, d: int, k: int | None, name: str) -> bool:
    X = inputs.gaussian(n, d)
    jobs: list[Job] = [partial(estimator(k).fit, X) for estimator in ESTIMATORS]
    return beside_spinners(name, jobs, partial(checks.fit, X))


def eigensystem(d: int, name: str) -> bool:
    C = inputs.covariance(d)
    jobs: list[Job] = [partial(eigh, C), partial(np.linalg.eigh, C)]
    return beside_spinners(name, jobs, lambda result: checks.eigensystem(C, *result))


def grid_search(name: str) -> bool:
    X = inputs.gaussian(50_000, 200)
    y = X[:, :20].sum(axis=1)

    def search(estimator: Any, n_jobs: int) -> Any:
        pipeline = make_pipeline(estimator(), Ridge())
        grid = {"pca__n_components": [2, 5, 10, 20]}
        return GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs, refit=False).fit(X, y)

    # This also starts joblib's workers, which are then used again.
    ours, theirs = (search(each, 2).cv_results_["mean_test_score"] for each in ESTIMATORS)
    alone, crowded = (
        mean_times([partial(search, each, n_jobs) for each in ESTIMATORS]) for n_jobs in (1, 2)
    )
    return show(name, alone, crowded, checks.exceeds("test score", ours - theirs, 1e-6))


def run(options: Namespace) -> bool:
    rows = {
        **{f"`fit` {n:,} × {d:,}, k = {k}, cores busy": partial(fit, n, d, k) for n, d, k in FITS},
        **{f"`eigh` d = {d}, cores busy": partial(eigensystem, d) for d in (64, 512)},
        "`GridSearchCV` on 50,000 × 200, `n_jobs` 1 → 2": partial(grid_search),
    }
    report.header("Work", "Time", "Peer's time", "Slowdown", "Peer's slowdown", "Answer")
    right = [row(name) for name, row in rows.items() if report.is_selected(name, options.filters)]
    return all(right)
