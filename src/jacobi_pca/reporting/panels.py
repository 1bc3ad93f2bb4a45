"""The report's pictures and tables, each with a sentence on how to read it."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import diagnostics, plot
from ..arrays import Floats
from ..covariance import cov
from ..fit import Fit
from ..fit.spectrum import Spectrum
from ..model import Model
from ..plot.rows import draw_outliers
from .sample import Rows

MOST_COMPONENTS = 15
MOST_AXES = 5
MOST_FEATURES = 20
MOST_CLASSES = 10
OUTLIER_LEVEL = 0.95
OUTLIER_SHARE = 0.8  # With every component kept, no row could lie off them.


class Panel(NamedTuple):
    title: str
    guide: str
    picture: str = ""  # SVG, in base 64.
    rows: Sequence[Sequence[str]] = ()  # Or a table, with its headings first.


def sections(fit: Fit, rows: Rows) -> list[tuple[str, list[Panel]]]:
    return [
        ("How many components matter?", list(_spectrum(fit))),
        ("Where do the rows lie?", list(_rows(fit, rows.X, rows.labels))),
        ("What do the components mean?", [*_images(fit, rows.X), *_features(fit)]),
        ("Which rows are unusual?", list(_outliers(fit, rows))),
        ("How was it computed?", list(_method(fit, rows.X))),
    ]


def _spectrum(fit: Fit) -> Iterator[Panel]:
    guide = "Each bar is a component's share of the variance. Keep those before the bars level off."
    yield Panel("Pareto chart", guide, _draw(plot.pareto, fit))
    table = diagnostics.variance_table(fit)
    guide = "A component's variance is the spread of the rows along it: an eigenvalue."
    if len(table) > MOST_COMPONENTS:
        guide += f" These are the first {MOST_COMPONENTS} of {len(table):,}."
    yield Panel("Variance", guide, rows=_cells(table[:MOST_COMPONENTS], ".6g", ".2f", ".2f"))


def _rows(fit: Fit, X: Floats, labels: pd.Series | None) -> Iterator[Panel]:
    if not _has_plane(fit):
        return
    scores = fit.result.only([0, 1]).project(X)
    guide = "Each point is a row, seen on the plane that shows the most variance: near means alike."
    yield Panel("Scores", guide, _draw(plot.scores, scores, labels, pca=fit))
    guide = "A row that lies far along an arrow is high in that feature."
    yield Panel("Biplot", guide, _draw(plot.biplot, fit, X, labels))
    if labels is not None and 2 <= labels.nunique() <= min(MOST_CLASSES, len(labels) / 3):
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        known = labels.notna().to_numpy()
        points, classes = scores[known], labels[known].astype(str).to_numpy(str)
        classifier = make_pipeline(StandardScaler(), LogisticRegression()).fit(points, classes)
        guide = (
            "A logistic regression on these two scores alone gives each region to one class. "
            f"It gets {classifier.score(points, classes):.1%} of the rows it was trained on right."
        )
        picture = _draw(plot.decision_regions, classifier, points, classes, pca=fit)
        yield Panel("Decision regions", guide, picture)


def _features(fit: Fit) -> Iterator[Panel]:
    guide = "A component is a weighted sum of the features. Strong colours are heavy weights."
    yield Panel("Loadings", guide, _draw(plot.loadings, fit))
    if _has_plane(fit):
        guide = (
            "Two components describe a feature well if its arrow nears the circle. "
            "Long arrows that point the same way are correlated."
        )
        yield Panel("Correlation circle", guide, _draw(plot.correlation_circle, fit))
    shown = fit.result.heaviest_features(MOST_AXES, MOST_FEATURES)
    d = fit.n_features
    part = f" These are the {len(shown)} heaviest of {d:,} features." if len(shown) < d else ""
    for title, guide, tabulate, style in [
        (
            "Loadings",
            "The weights: their squares sum to 1 down a column.",
            diagnostics.loadings,
            "z.3f",
        ),
        (
            "Correlations",
            "How closely each feature follows each component, from −1 to 1.",
            diagnostics.correlations,
            "z.3f",
        ),
        (
            "Contributions",
            "The percentage of a component that each feature makes up.",
            diagnostics.contributions,
            ".1f",
        ),
        (
            "cos²",
            "The share of a feature's variance that each component holds.",
            diagnostics.cos2,
            ".3f",
        ),
    ]:
        table = tabulate(fit).iloc[shown, :MOST_AXES]
        yield Panel(f"Table: {title}", guide + part, rows=_cells(table, *[style] * table.shape[1]))


def _images(fit: Fit, X: Floats) -> Iterator[Panel]:
    """Features are taken for pixels if they are numbered, and fill a square of 8 × 8 or more."""
    names = fit.names or []
    numbered = all(re.fullmatch(r"(?i)(pixel|px)?[\d_x]+", name) for name in names)
    if numbered and len(names) >= 64 and math.isqrt(len(names)) ** 2 == len(names):
        guide = "If each row is a square picture, red pixels raise a score and blue ones lower it."
        yield Panel("Components as images", guide, _draw(plot.component_images, fit))
        guide = "The first rows, and each rebuilt from only its first k scores."
        yield Panel("Reconstructions", guide, _draw(plot.reconstructions, fit, X[:8]))


def _outliers(fit: Fit, rows: Rows) -> Iterator[Panel]:
    model = fit.result
    k = len(model.ratios)
    if not model.residual_dof:
        enough = int(np.searchsorted(np.cumsum(model.ratios), OUTLIER_SHARE)) + 1
        k = max(1, min(enough, int(np.count_nonzero(model.deviations)) - 1))
        fit = fit._replace(model=_truncated(model, k))
    found = diagnostics.outliers(fit, rows.X, OUTLIER_LEVEL)
    if not (np.isfinite(found.t2).all() and np.isfinite(found.q).all()):
        return
    guide = (
        f"With {k} component{'s' * (k > 1)}, rows to the right are extreme in the usual pattern, "
        "and rows at the top break it. Of Gaussian rows, one in twenty would pass each limit."
    )
    yield Panel("T² against Q", guide, _draw(draw_outliers, found, rows.names, OUTLIER_LEVEL))
    excess = np.maximum(found.t2 / found.t2_limit, found.q / (found.q_limit or np.inf))
    worst = np.argsort(-excess, kind="stable")[: min(MOST_COMPONENTS, found.flagged.sum())]
    if len(worst):
        table = pd.DataFrame({"T²": found.t2, "Q": found.q}, rows.names).iloc[worst]
        guide = (
            f"The limits are {found.t2_limit:.4g} for T² and {found.q_limit:.4g} for Q. "
            "Rows are numbered as a spreadsheet would show them."
        )
        yield Panel("Furthest past a limit", guide, rows=_cells(table, ".4g", ".4g"))


def _truncated(model: Model, k: int) -> Model:
    """The first k components of a model that left out no variance, with the rest as its noise."""
    rank = np.count_nonzero(model.deviations)
    left = Spectrum(model.ratios[:rank], model.components[:rank], 0.0, 0.0).truncated(k)
    noise = math.sqrt(left.rest / model.ratios[0] / max(len(model.mean) - k, 1))
    return replace(
        model.only(np.arange(k)),
        noise_deviation=model.deviations[0] * noise,
        residual_dof=left.residual_dof,
    )


def _method(fit: Fit, X: Floats) -> Iterator[Panel]:
    spread = fit.result.column_deviations / fit.result.scale
    widest = np.argsort(-spread, kind="stable")[:40]
    if len(widest) > 1:
        guide = (
            "Jacobi's method rotates the covariance matrix until only its diagonal, the variances, "
            "is left. Near the end, each sweep of rotations squares what remains."
        )
        if len(widest) < len(spread):
            guide += f" This is the textbook method on the {len(widest)} features that vary most."
        Z = fit.result.centred(X, widest) / spread.max()
        yield Panel("Convergence", guide, _draw(plot.convergence, cov(Z)))


def _has_plane(fit: Fit) -> bool:
    return int(np.count_nonzero(fit.result.deviations)) >= 2


def _draw(function: Callable[..., Any], *arguments: Any, **options: Any) -> str:
    figure, svg = Figure((6.6, 4.6), layout="constrained"), io.BytesIO()
    # Text is left to the browser, which has fonts for the scripts that Matplotlib lacks.
    with warnings.catch_warnings(), matplotlib.rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        function(*arguments, ax=figure.subplots(), **options)
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return base64.b64encode(svg.getvalue()).decode()


def _cells(table: pd.DataFrame, *styles: str) -> list[list[str]]:
    rows = [
        [
            str(name),
            *("" if np.isnan(x) else format(x, s) for x, s in zip(row, styles, strict=True)),
        ]
        for name, row in zip(table.index, table.to_numpy(), strict=True)
    ]
    return [["", *table.columns], *rows]
