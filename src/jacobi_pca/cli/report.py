"""One self-contained HTML page: pictures and tables, each with a sentence on how to read it."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import diagnostics, plot
from ..certify import audit
from ..covariance import cov
from ..fit.spectrum import Spectrum
from ..model import Model
from .analysis import Analysis, Fitted
from .sample import Sample
from .terminal import leading_features

MOST_COMPONENTS = 15
MOST_AXES = 5
MOST_FEATURES = 20
MOST_CLASSES = 10
OUTLIER_SHARE = 0.8  # With every component kept, no row could lie off them.


class Panel(NamedTuple):
    title: str
    guide: str
    picture: str = ""  # SVG, in base 64.
    rows: Sequence[Sequence[str]] = ()  # Or a table, with its headings first.


def render(result: Analysis, rows: Sample) -> str:
    pca = Fitted(result.local_model, result.table.features)
    sample, labels = rows.frame()
    notes = list(result.table.notes)
    if len(sample) < pca.model_.n_samples:
        notes.append(f"The pictures of rows show {len(sample):,} of them, chosen at random.")
    sections = [
        ("How many components matter?", list(_spectrum(pca))),
        ("Where do the rows lie?", list(_rows(pca, sample, labels))),
        ("What do the components mean?", [*_images(pca, sample), *_features(pca)]),
        ("Which rows are unusual?", list(_outliers(pca, sample))),
        ("How was it computed?", list(_method(pca, sample))),
    ]
    model, verdict = pca.model_, None
    if result.X is not None:
        verdict = audit(
            result.X,
            components=model.components,
            variances=model.variances,
            standardize=model.standardize,
        )
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        name=result.table.name,
        summary=result.summary,
        notes=notes,
        warnings=result.warnings,
        audit=verdict,
        sections=sections,
        version=version("jacobi-pca"),
    )


def _spectrum(pca: Fitted) -> Iterator[Panel]:
    guide = "Each bar is a component's share of the variance. Keep those before the bars level off."
    yield Panel("Pareto chart", guide, _draw(plot.pareto, pca))
    table = diagnostics.variance_table(pca)
    guide = "A component's variance is the spread of the rows along it: an eigenvalue."
    if len(table) > MOST_COMPONENTS:
        guide += f" These are the first {MOST_COMPONENTS} of {len(table):,}."
    yield Panel("Variance", guide, rows=_cells(table[:MOST_COMPONENTS], ".6g", ".2f", ".2f"))


def _rows(pca: Fitted, X: pd.DataFrame, labels: pd.Series | None) -> Iterator[Panel]:
    if not _has_plane(pca):
        return
    scores = diagnostics.only(pca.model_, [0, 1]).project(X.to_numpy())
    guide = "Each point is a row, seen on the plane that shows the most variance: near means alike."
    yield Panel("Scores", guide, _draw(plot.scores, scores, labels, pca=pca))
    guide = "A row that lies far along an arrow is high in that feature."
    yield Panel("Biplot", guide, _draw(plot.biplot, pca, X, labels))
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
        picture = _draw(plot.decision_regions, classifier, points, classes, pca=pca)
        yield Panel("Decision regions", guide, picture)


def _features(pca: Fitted) -> Iterator[Panel]:
    guide = "A component is a weighted sum of the features. Strong colours are heavy weights."
    yield Panel("Loadings", guide, _draw(plot.loadings, pca))
    if _has_plane(pca):
        guide = (
            "Two components describe a feature well if its arrow nears the circle. "
            "Long arrows that point the same way are correlated."
        )
        yield Panel("Correlation circle", guide, _draw(plot.correlation_circle, pca))
    shown = leading_features(pca.model_.components[:MOST_AXES], MOST_FEATURES)
    d = len(pca.feature_names_in_)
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
        table = tabulate(pca).iloc[shown, :MOST_AXES]
        yield Panel(f"Table: {title}", guide + part, rows=_cells(table, *[style] * table.shape[1]))


def _images(pca: Fitted, X: pd.DataFrame) -> Iterator[Panel]:
    """Features are taken for pixels if they are numbered, and fill a square of 8 × 8 or more."""
    names = pca.feature_names_in_
    numbered = all(re.fullmatch(r"(?i)(pixel|px)?[\d_x]+", name) for name in names)
    if numbered and len(names) >= 64 and math.isqrt(len(names)) ** 2 == len(names):
        guide = "If each row is a square picture, red pixels raise a score and blue ones lower it."
        yield Panel("Components as images", guide, _draw(plot.component_images, pca))
        guide = "The first rows, and each rebuilt from only its first k scores."
        yield Panel("Reconstructions", guide, _draw(plot.reconstructions, pca, X[:8]))


def _outliers(pca: Fitted, X: pd.DataFrame) -> Iterator[Panel]:
    model = pca.model_
    k = len(model.ratios)
    if not model.residual_dof:
        enough = int(np.searchsorted(np.cumsum(model.ratios), OUTLIER_SHARE)) + 1
        k = max(1, min(enough, int(np.count_nonzero(model.deviations)) - 1))
        pca = Fitted(_truncated(model, k), pca.feature_names_in_)
    found = diagnostics.outliers(pca, X)
    if not (np.isfinite(found.t2).all() and np.isfinite(found.q).all()):
        return
    guide = (
        f"With {k} component{'s' * (k > 1)}, rows to the right are extreme in the usual pattern, "
        "and rows at the top break it. Of Gaussian rows, one in twenty would pass each limit."
    )
    yield Panel("T² against Q", guide, _draw(plot.outliers, pca, X))
    excess = np.maximum(found.t2 / found.t2_limit, found.q / (found.q_limit or np.inf))
    worst = np.argsort(-excess, kind="stable")[: min(MOST_COMPONENTS, found.flagged.sum())]
    if len(worst):
        table = pd.DataFrame({"T²": found.t2, "Q": found.q}, X.index).iloc[worst]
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
        diagnostics.only(model, np.arange(k)),
        noise_deviation=model.deviations[0] * noise,
        residual_dof=left.residual_dof,
    )


def _method(pca: Fitted, X: pd.DataFrame) -> Iterator[Panel]:
    spread = pca.model_.column_deviations / pca.model_.scale
    widest = np.argsort(-spread, kind="stable")[:40]
    if len(widest) > 1:
        guide = (
            "Jacobi's method rotates the covariance matrix until only its diagonal, the variances, "
            "is left. Near the end, each sweep of rotations squares what remains."
        )
        if len(widest) < len(spread):
            guide += f" This is the textbook method on the {len(widest)} features that vary most."
        Z = X.to_numpy()[:, widest] / (pca.model_.scale[widest] * spread.max())
        yield Panel("Convergence", guide, _draw(plot.convergence, cov(Z)))


def _has_plane(pca: Fitted) -> bool:
    return int(np.count_nonzero(pca.model_.deviations)) >= 2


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
