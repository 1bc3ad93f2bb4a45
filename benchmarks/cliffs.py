"""Shapes, layouts and options drawn at random: `fit` and `transform` should never lose.

scikit-learn has no weights, so it fits the unweighted rows; to standardize it runs
`StandardScaler` first. Rows where its answer breaks our promise are listed apart.
"""

import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn.decomposition
from sklearn.preprocessing import StandardScaler

from benchmarks import checks, inputs, report
from benchmarks.measure import OURS, Job, race
from jacobi_pca import PCA

N_CASES = 100
LARGEST = 2e10  # n·d·min(n, d), which keeps the default's SVD to a few seconds
WIDEST_FOR_MLE = 200  # the default's rule takes d³ steps of Python

LAYOUTS = {
    "C order": np.ascontiguousarray,
    "Fortran order": np.asfortranarray,
    "every other row": lambda X: X.repeat(2, axis=0)[::2],
    "every other column": lambda X: X.repeat(2, axis=1)[:, ::2],
    "frame": pd.DataFrame,
}


@dataclass
class Case:
    n: int
    d: int
    k: float | str | None
    n_transformed: int
    dtype: str
    layout: str
    decay: float
    weighted: bool
    standardize: bool

    def __str__(self) -> str:
        options = [name for name in ("weighted", "standardize") if getattr(self, name)]
        shape = f"{self.n:,} × {self.d:,} {self.dtype}"
        return ", ".join([shape, f"k = {self.k}", f"k^−{self.decay}", self.layout, *options])

    def table(self) -> np.ndarray:
        X = inputs.gaussian(self.n, self.d, decay=self.decay)
        if "int" in self.dtype:
            X = 255 * (X - X.min()) / np.ptp(X)
        return X.astype(self.dtype)


def draw(rng: np.random.Generator) -> Case:
    def log_uniform(low: int, high: int) -> int:
        return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))

    n, d = log_uniform(10, 500_000), log_uniform(rng.choice([2, 200]), 4_096)
    if n * d > 3e7 or n * d * min(n, d) > LARGEST:
        return draw(rng)
    few, many = log_uniform(1, min(n, d)), int(rng.integers(min(n, d))) + 1
    choices: list[Any] = [None, few, many, float(rng.choice([0.5, 0.9, 0.99]))]
    choices += ["mle"] * (d <= min(n, WIDEST_FOR_MLE))
    return Case(
        n,
        d,
        k=choices[rng.integers(len(choices))],
        n_transformed=int(rng.choice([1, log_uniform(1, n), n])),
        dtype=rng.choice(["float64", "float32", "int64", "uint8"], p=[0.45, 0.35, 0.1, 0.1]),
        layout=rng.choice(list(LAYOUTS)),
        decay=float(rng.choice([0, 0.25, 0.5, 0.7, 1])),
        weighted=rng.random() < 0.2,
        standardize=rng.random() < 0.2,
    )


def compare(case: Case, ours_only: bool) -> tuple[list[str], str | None, str | None]:
    """The cells of the case's line, our fault and the default's."""
    table = case.table()
    X = LAYOUTS[case.layout](table)
    weights = np.random.default_rng(0).uniform(0.5, 2, case.n) if case.weighted else None
    default = sklearn.decomposition.PCA(case.k, random_state=0)

    def ours() -> Any:
        return PCA(case.k, standardize=case.standardize).fit(X, sample_weight=weights)

    def theirs() -> Any:
        return default.fit(StandardScaler().fit_transform(X) if case.standardize else X)

    def best_times(our_job: Job, their_job: Job) -> dict[str, float]:
        return race({OURS: our_job} | ({} if ours_only else {"default": their_job}), 2, 0.05)

    fits, pca, rows = best_times(ours, theirs), ours(), X[: case.n_transformed]
    transforms = best_times(lambda: pca.transform(rows), lambda: default.transform(rows))
    fault, their_fault = checks.dense_fit(table, pca, weights, case.standardize), None
    if not ours_only:
        if case.standardize:  # StandardScaler divides by n
            default.explained_variance_ = default.explained_variance_ * (1 - 1 / case.n)
        their_fault = checks.dense_fit(table, default, None, case.standardize)
    fit_cells = timed(fits, their_fault)
    if case.dtype == "float32":
        model, some = pca.model_, table[: min(len(rows), 1000)]
        z = (some.astype(float) - model.mean) / model.scale
        fault = fault or checks.float32_scores(z, model.components, pca, pca.transform(some))
        if not (ours_only or their_fault):
            some = StandardScaler().fit(table).transform(some) if case.standardize else some
            z, found = some.astype(float) - default.mean_, default.transform(some)
            their_fault = checks.float32_scores(z, default.components_, default, found)
    cells = [*fit_cells, f"{len(rows):,}", *timed(transforms, their_fault)]
    return [str(case), *cells, report.verdict(fault)], fault, their_fault


def timed(best: dict[str, float], their_fault: str | None) -> tuple[str, str]:
    """Our time, and the default's over it."""
    if "default" not in best:
        return report.duration(best[OURS]), ""
    ratio = best["default"] / best[OURS]
    is_met = ratio >= 1 or their_fault is not None
    return report.duration(best[OURS]), report.marked(f"{report.figure(ratio)}×", is_met)


def run(options: Namespace) -> bool:
    warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
    rng = np.random.default_rng(options.seed)
    cases = [draw(rng) for _ in range(N_CASES)]
    titles = ["Table", "`fit`", "Ratio", "Rows", "`transform`", "Ratio", "Answer"]
    report.header(*titles)
    apart, right = [], True
    for case in cases:
        if report.is_selected(str(case), options.filters):
            cells, fault, their_fault = compare(case, options.ours_only)
            right &= fault is None
            if their_fault:
                apart.append([*cells, their_fault])
            else:
                report.line(*cells)
    if apart:
        print("\nWhere the default's answer breaks our promise:\n")
        report.header(*titles, "The default's error")
        for cells in apart:
            report.line(*cells)
    return right
