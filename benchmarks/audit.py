"""What an audit costs, beside our own full fit and scikit-learn's unproved one."""

from argparse import Namespace
from functools import partial

import numpy as np
from sklearn import decomposition

from benchmarks import inputs, report
from benchmarks.measure import OURS, race, with_peak_memory
from jacobi_pca import PCA, audit


def run_row(name: str, X: np.ndarray, k: int | None) -> bool:
    job = partial(audit, X, PCA(k).fit(X))
    result, memory = with_peak_memory(job)
    peer = partial(decomposition.PCA(k, svd_solver="covariance_eigh").fit, X)
    seconds = race({OURS: job, "peer": peer}, seconds=1)
    # Apart, since a race drops a contender that is far behind.
    fit_seconds = race({"fit": partial(PCA().fit, X)})["fit"]
    report.line(
        name,
        "leading" if result.is_leading_only else f"whole, {result.scores}",
        report.duration(seconds[OURS]),
        report.duration(seconds["peer"]),
        report.figure(seconds[OURS] / fit_seconds),
        report.size(memory),
        report.verdict(None if result else result.verdict),
    )
    return bool(result)


def run(options: Namespace) -> bool:
    rows = [
        (
            "`audit` 3,000 × 1,500 flat noise, k = 10",
            partial(inputs.gaussian, 3000, 1500, decay=0),
            10,
        ),
        ("`audit` 3,000 × 1,500, k = 10", partial(inputs.gaussian, 3000, 1500), 10),
        ("`audit` the same with a timestamp", partial(inputs.with_timestamp, 3000, 1500), 10),
        ("`audit` MNIST table, k = 50", inputs.mnist, 50),
        ("`audit` 1,000,000 × 64", partial(inputs.gaussian, 1_000_000, 64), None),
    ]
    peer = "scikit-learn's fit"
    report.header("Work", "Proof", "Time", peer, "In our full fits", "Extra memory", "Answer")
    right = [
        run_row(name, make(), k)
        for name, make, k in rows
        if report.is_selected(name, options.filters)
    ]
    return all(right)
