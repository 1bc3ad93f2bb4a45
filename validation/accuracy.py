"""Our variances and other methods' against the exact ones, as data gets harder in several ways."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sklearn.decomposition
from matplotlib.figure import Figure

from jacobi_pca import PCA
from jacobi_pca.arrays import Floats
from jacobi_pca.plot.style import BLUE, GREEN, GREY, ORANGE, VERMILION
from jacobi_pca.validation.checks import Listing, Section, at_most
from jacobi_pca.validation.exact import exact_variances

UNIT_ROUNDOFF, PROMISED_ERROR = 2.0**-53, 1e-10
N_SAMPLES, N_FEATURES = 200, 6

OURS = "jacobi-pca"
METHODS: dict[str, Callable[[Floats], Floats]] = {
    OURS: lambda X: PCA().fit(X).explained_variance_,
    "scikit-learn default": lambda X: sklearn.decomposition.PCA().fit(X).explained_variance_,
    "LAPACK's SVD": lambda X: (
        sklearn.decomposition.PCA(svd_solver="full").fit(X).explained_variance_
    ),
    "numpy.cov, eigh": lambda X: np.linalg.eigh(np.cov(X, rowvar=False)).eigenvalues[::-1],
}


@dataclass(frozen=True)
class Sweep:
    """A way to make well-behaved data X harder, by an amount that runs over powers of ten."""

    name: str
    amount: str
    exponents: range
    spoil: Callable[[Floats, float], Floats]


def _graded(X: Floats, ratio: float) -> Floats:
    # The scales are out of order, as in a real table. In order, they would flatter LAPACK.
    return X * np.geomspace(1, ratio, N_FEATURES)[[2, 0, 4, 1, 5, 3]]


def _collinear(X: Floats, ratio: float) -> Floats:
    return np.column_stack([X[:, :-1], X[:, 0] + X[:, 1] + X[:, -1] / ratio])


def _total(X: Floats, ratio: float) -> Floats:
    """Whole amounts, in units from 1 to the ratio, and their exact total."""
    amounts = np.rint(np.exp(X) * np.geomspace(1, ratio, N_FEATURES))
    return np.column_stack([amounts, amounts.sum(axis=1)])


def _wide(X: Floats, ratio: float) -> Floats:
    wide = X.reshape(20, -1).copy()
    wide[:, [7, 31]] *= [ratio, ratio**0.5]
    return wide


def _conditioned(X: Floats, kappa: float) -> Floats:
    """Deviations that fall by κ along slanted axes, so that no scaling of the columns helps."""
    scores, axes = np.linalg.qr(X - X.mean(axis=0)).Q, np.linalg.qr(X[:N_FEATURES]).Q
    return scores * np.geomspace(1, 1 / kappa, N_FEATURES) @ axes


SWEEPS = [
    Sweep("offset", "mean / spread", range(0, 15, 2), lambda X, offset: X + offset),
    Sweep("column scale", "largest / smallest column", range(0, 22, 3), _graded),
    Sweep("collinearity", "spread / distance from collinear", range(0, 15, 2), _collinear),
    Sweep("totals", "largest / smallest part", range(0, 13, 2), _total),
    Sweep("wide, mixed units", "largest / smallest column", range(0, 22, 3), _wide),
    Sweep("condition number", "largest / smallest deviation", range(1, 14, 2), _conditioned),
]


def measure(sweep: Sweep) -> Floats:
    """A row for each amount: the amount, and each method's largest relative error."""
    rng = np.random.default_rng(0)
    mixing = np.eye(N_FEATURES) + 0.3 * rng.standard_normal((N_FEATURES, N_FEATURES))
    well_behaved = rng.standard_normal((N_SAMPLES, N_FEATURES)) @ mixing
    rows = []
    for amount in 10.0 ** np.array(sweep.exponents):
        X = sweep.spoil(well_behaved, amount)
        exact = exact_variances(X)
        exact = exact[exact > 0]
        errors = [
            np.max(np.abs(method(X)[: len(exact)] / exact - 1)) for method in METHODS.values()
        ]
        rows.append([amount, *errors])
    return np.array(rows)


def draw(results: list[Floats], path: Path) -> None:
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    panels = figure.subplots(2, len(SWEEPS) // 2, sharey=True).ravel()
    styles = [(BLUE, "o"), (VERMILION, "s"), (GREEN, "^"), (ORANGE, "x")]
    for ax, sweep, rows in zip(panels, SWEEPS, results, strict=True):
        amounts, *errors = rows.T
        for name, error, (colour, marker) in zip(METHODS, errors, styles, strict=True):
            shown = np.clip(error, UNIT_ROUNDOFF, 1)
            layer = 3 if name == OURS else 2
            ax.loglog(amounts, shown, color=colour, marker=marker, ms=5, label=name, zorder=layer)
        ax.axhline(PROMISED_ERROR, linestyle="--", color=GREY, label="our promise", zorder=1)
        ax.set(title=sweep.name.capitalize(), xlabel=sweep.amount)
    figure.supylabel(
        "largest relative error of a variance (1 or more is drawn at 1)", size="medium"
    )
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.savefig(path, dpi=100)


def run(picture_folder: Path) -> Section:
    results = [measure(sweep) for sweep in SWEEPS]
    checks, tables = [], []
    for sweep, rows in zip(SWEEPS, results, strict=True):
        checks.append(at_most(f"{sweep.name}: our largest error", rows[:, 1].max(), PROMISED_ERROR))
        title = f"Largest relative error of a variance, by {sweep.name}"
        tables.append(Listing(title, [sweep.amount, *METHODS], rows.tolist()))
    picture = picture_folder / "accuracy.png"
    draw(results, picture)
    title = "Accuracy against exact arithmetic"
    return Section(title, checks, tables, [picture])
