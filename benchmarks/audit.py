"""What an audit costs: beside a full fit of tall data, and on the MNIST table."""

from argparse import Namespace
from functools import partial

import numpy as np

from benchmarks import inputs, report
from benchmarks.measure import race, with_peak_memory
from jacobi_pca import PCA, audit


def run_row(name: str, X: np.ndarray, k: int | None) -> bool:
    job = partial(audit, X, PCA(k).fit(X))
    result, memory = with_peak_memory(job)
    # Apart, since a race drops a contender that is far behind.
    seconds = race({"audit": job}, seconds=1)["audit"]
    fit_seconds = race({"fit": partial(PCA().fit, X)})["fit"]
    passed = result.verdict == "pass"
    report.line(
        name,
        result.scores,
        report.duration(seconds),
        report.figure(seconds / fit_seconds),
        report.size(memory),
        report.verdict(None if passed else result.verdict),
    )
    return passed


def run(options: Namespace) -> bool:
    rows = [
        ("`audit` 1,000,000 × 64", partial(inputs.gaussian, 1_000_000, 64), None),
        ("`audit` MNIST table, k = 50", inputs.mnist, 50),
    ]
    report.header("Work", "Scores", "Time", "In full fits", "Extra memory", "Answer")
    right = [
        run_row(name, make(), k)
        for name, make, k in rows
        if report.is_selected(name, options.filters)
    ]
    return all(right)
