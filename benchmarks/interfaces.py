"""Every public function and plot on a small and a large table, and the time each import takes.

Where scikit-learn's `PCA` has the same method it is timed too. A plot's time includes drawing it.
The answers are left to the tests. The commands are timed by `benchmarks.command_line`.
"""

import io
import pickle
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn.decomposition
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks import inputs, report
from benchmarks.measure import Job, best_time
from jacobi_pca import PCA, Covariance, audit, cov, diagnostics, eigh, examples, plot, textbook

# The widths are squares, so that rows can be drawn as pictures.
SMALL, LARGE = (150, 9), (120_000, 144)
K = 6
TEXTBOOK_WIDTH = 36  # it rotates one pair at a time, in Python

IMPORTS = [
    "import numpy",
    "import jacobi_pca",
    "from jacobi_pca import cov, eigh",
    "from jacobi_pca import audit",
    "from sklearn.decomposition import PCA",
    "from jacobi_pca import PCA",
    "from jacobi_pca import diagnostics",
    "from jacobi_pca import plot",
    "from jacobi_pca import textbook",
]


def shared_methods(estimator: Any, X: np.ndarray) -> dict[str, Job]:
    pca, frame = estimator(K).fit(X), pd.DataFrame(X).add_prefix("x")
    scores, framed = pca.transform(X), estimator(K).set_output(transform="pandas").fit(frame)
    return {
        **{f"fit, k = {k}": partial(estimator(k).fit, X) for k in (None, K, 0.9, "mle")},
        "fit_transform": partial(estimator(K).fit_transform, X),
        "fit, a frame": partial(estimator(K).fit, frame),
        "transform": partial(pca.transform, X),
        "transform, whitened": partial(estimator(K, whiten=True).fit(X).transform, X),
        "transform, frame to frame": partial(framed.transform, frame),
        "inverse_transform": partial(pca.inverse_transform, scores),
        "score_samples": partial(pca.score_samples, X),
        "get_covariance": pca.get_covariance,
        "get_precision": pca.get_precision,
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(pca)),
    }


def drawn(picture: Callable[..., Any], *arguments: Any) -> None:
    figure = Figure(layout="constrained")
    picture(*arguments, ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def own_functions(X: np.ndarray, folder: Path) -> dict[str, Job]:
    pca, C, path = PCA(K).fit(X), cov(X), folder / f"{len(X)}.npz"
    pca.save(path)
    scores, weights = pca.transform(X), np.linspace(1, 2, len(X))
    labels = np.digitize(scores[:, 0] + scores[:, 2], [-0.5, 0.5])
    classifier = LinearDiscriminantAnalysis().fit(scores[:, :2], labels)
    accumulated = Covariance().update(X)
    tables = ["variance_table", "loadings", "coordinates", "correlations", "cos2", "contributions"]
    row_tables = ["row_scores", "row_cos2", "row_contributions", "outliers"]
    plots: dict[str, tuple[Any, ...]] = {
        **dict.fromkeys(["pareto", "loadings", "correlation_circle", "component_images"], (pca,)),
        "scores": (scores, labels),
        "biplot": (pca, X, labels),
        "reconstructions": (pca, X),
        "outliers": (pca, X),
        "decision_regions": (classifier, scores[:, :2], labels),
        "convergence": (C,),
    }
    return {
        "fit, k = parallel": partial(PCA("parallel", random_state=0).fit, X),
        "fit, standardize": partial(PCA(K, standardize=True).fit, X),
        "fit, weights": partial(PCA(K).fit, X, sample_weight=weights),
        "fit, sign by scores": partial(PCA(K, sign="scores").fit, X),
        "partial_fit and solve": lambda: PCA(K).partial_fit(X).components_,
        "save": partial(pca.save, path),
        "PCA.load": partial(PCA.load, path),
        "cov": partial(cov, X),
        "Covariance.update": lambda: Covariance().update(X).matrix,
        "Covariance.merge": lambda: Covariance().merge(accumulated).merge(accumulated).matrix,
        "eigh": partial(eigh, C),
        "audit": lambda: str(audit(X, pca)),
        **{f"diagnostics.{f}": partial(getattr(diagnostics, f), pca) for f in tables},
        **{f"diagnostics.{f}": partial(getattr(diagnostics, f), pca, X) for f in row_tables},
        **{f"plot.{f}": partial(drawn, getattr(plot, f), *plots[f]) for f in plot.__all__},
        f"textbook.pca, up to {TEXTBOOK_WIDTH} columns": partial(
            textbook.pca, X[:, :TEXTBOOK_WIDTH]
        ),
    }


def timed(job: Job) -> str:
    job()
    return report.duration(best_time(job, seconds=0.1))


def run(options: Namespace) -> bool:
    tables = [inputs.gaussian(*shape) for shape in (SMALL, LARGE)]
    sizes = [f"{n:,} × {d}" for n, d in (SMALL, LARGE)]
    report.header("Call", *sizes, *(f"scikit-learn, {size}" for size in sizes))
    peers = [
        {} if options.ours_only else shared_methods(sklearn.decomposition.PCA, X) for X in tables
    ]
    with tempfile.TemporaryDirectory() as folder:
        ours = [shared_methods(PCA, X) | own_functions(X, Path(folder)) for X in tables]
        for name in ours[0]:
            if report.is_selected(name, options.filters):
                report.line(
                    name, *(timed(jobs[name]) if name in jobs else "" for jobs in ours + peers)
                )

    print()
    report.header("Loading", "Time")
    loads: dict[str, Job] = {
        f"`python -c '{line}'`": partial(subprocess.run, [sys.executable, "-c", line], check=True)
        for line in IMPORTS
    }
    loads |= {f"`examples.load({name!r})`": partial(examples.load, name) for name in examples.NAMES}
    for name, job in loads.items():
        if report.is_selected(name, options.filters):
            report.line(name, timed(job))
    return True
