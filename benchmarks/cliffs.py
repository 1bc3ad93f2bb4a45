"""Shapes, layouts and options drawn at random: nowhere should `fit` lose to the default.

scikit-learn has no weights, so it fits the unweighted rows; to standardize it runs
`StandardScaler` first. Rows where its answer breaks our promise are listed apart.
"""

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

N_CASES = 50
LARGEST = 4e9  # n·d·min(n, d), which keeps the default's SVD to a second or two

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
    k: float | None
    dtype: str
    layout: str
    flat: bool
    weighted: bool
    standardize: bool

    def __str__(self) -> str:
        options = [name for name in ("flat", "weighted", "standardize") if getattr(self, name)]
        shape = f"{self.n:,} × {self.d:,} {self.dtype}"
        return ", ".join([shape, f"k = {self.k}", self.layout, *options])

    def table(self) -> np.ndarray:
        X = inputs.gaussian(self.n, self.d, decay=0 if self.flat else inputs.DECAY)
        if "int" in self.dtype:
            X = 255 * (X - X.min()) / np.ptp(X)
        return X.astype(self.dtype)


def draw(rng: np.random.Generator) -> Case:
    def log_uniform(low: int, high: int) -> int:
        return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))

    n, d = log_uniform(10, 500_000), log_uniform(2, 10_000)
    if n * d > 1e7 or n * d * min(n, d) > LARGEST:
        return draw(rng)
    choices = [None, log_uniform(1, min(n, d)), log_uniform(1, min(n, d)), 0.9]
    return Case(
        n,
        d,
        k=choices[rng.integers(len(choices))],
        dtype=rng.choice(["float64", "float32", "int64", "uint8"], p=[0.6, 0.2, 0.1, 0.1]),
        layout=rng.choice(list(LAYOUTS)),
        flat=rng.random() < 0.3,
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

    contenders: dict[str, Job] = {OURS: ours} if ours_only else {OURS: ours, "default": theirs}
    best = race(contenders, rounds=2, seconds=0.05)
    fault = checks.dense_fit(table, ours(), weights, case.standardize)
    cells = [str(case), report.duration(best[OURS])]
    if ours_only:
        return [*cells, "", "", report.verdict(fault)], fault, None

    if case.standardize:  # StandardScaler divides by n
        default.explained_variance_ = default.explained_variance_ * (1 - 1 / case.n)
    their_fault = checks.dense_fit(table, default, None, case.standardize)
    ratio = best["default"] / best[OURS]
    ratio_cell = report.marked(f"{report.figure(ratio)}×", ratio >= 1 or their_fault is not None)
    cells += [report.duration(best["default"]), ratio_cell, report.verdict(fault)]
    return cells, fault, their_fault


def run(options: Namespace) -> bool:
    rng = np.random.default_rng(options.seed)
    cases = [draw(rng) for _ in range(N_CASES)]
    titles = ["`fit`", "Time", "scikit-learn's default", "Ratio", "Answer"]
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
