"""Plots with a point for each row: scores, decision regions, and T² against Q."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, NoNorm, to_rgba
from numpy.typing import ArrayLike

from .. import diagnostics
from ..arrays import Floats, as_matrix, refuse_non_finite
from . import cloud
from .style import (
    BESIDE,
    BLUE,
    INK,
    LITERAL,
    VERMILION,
    axes_or_new,
    legend,
    name_axes,
    note,
    plane,
    short,
)


def scores(
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    hulls: bool = True,
    *,
    components: Sequence[int] = (0, 1),
    pca: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Two columns of the scores against each other, each class inside its shaded convex hull.

    `components` are column indices, from 0. Given `pca`, the axes show their share of variance.
    """
    points = _points(scores, components)
    ax = axes_or_new(ax)
    cloud.draw(ax, points, labels, hulls)
    name_axes(ax, components, pca)
    if len(points) > cloud.MAX_POINTS:
        note(ax, f"{len(points):,} rows, thinned where crowded")
    return ax


def decision_regions(
    classifier: Any,
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    pca: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Where a scikit-learn classifier, fitted on two scores, predicts each class; and the rows."""
    from sklearn.inspection import DecisionBoundaryDisplay
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(classifier)
    points = _points(scores, (0, 1))
    column = cloud.label_column(labels, len(points))
    classes = pd.Index(classifier.classes_)
    groups = cloud.group_by_class(pd.Categorical(column, classes.union(column.dropna().unique())))

    margin = 0.08 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    resolution = 400 if len(classes) <= cloud.MAX_CLASSES else 150
    ticks = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, resolution)
    x, y = np.meshgrid(*ticks.T)
    grid = np.column_stack([x.ravel(), y.ravel()])
    names = getattr(classifier, "feature_names_in_", None)
    predicted = classifier.predict(grid if names is None else pd.DataFrame(grid, columns=names))

    colours = {group.label: group.colour for group in groups}
    tints = [  # classes without a colour of their own take turns among five greys
        to_rgba(colours.get(label, str(0.2 * (i % 5))), 0.22) for i, label in enumerate(classes)
    ]
    # Recent scikit-learn asks for n_classes, and keeps our colours only if told that it is 2.
    two = {"n_classes": 2} if "n_classes" in signature(DecisionBoundaryDisplay).parameters else {}
    response = classes.get_indexer(predicted).reshape(x.shape)
    ax = axes_or_new(ax)
    DecisionBoundaryDisplay(xx0=x, xx1=y, response=response, **two).plot(
        "pcolormesh", ax, cmap=ListedColormap(tints), norm=NoNorm(), rasterized=True
    )
    cloud.draw_groups(ax, points, groups, hulls=False)
    name_axes(ax, (0, 1), pca)
    return ax


def outliers(pca: Any, X: ArrayLike, level: float = 0.95, *, ax: Axes | None = None) -> Axes:
    """T² against Q, with their limits. The five rows furthest past a limit are named.

    Names come from the index of a pandas frame; otherwise rows are numbered from 0.
    """
    found = diagnostics.outliers(pca, X, level)
    names = X.index if isinstance(X, pd.DataFrame) else range(len(found.t2))
    return draw_outliers(found, names, level, ax)


def draw_outliers(found: diagnostics.Outliers, names: Any, level: float, ax: Axes | None) -> Axes:
    points = np.column_stack([found.t2, found.q])
    if not np.isfinite(points).all():
        raise ValueError("T² or Q is too large for floating point. Fit with standardize=True.")
    ax = axes_or_new(ax)
    looks = [(BLUE, "o"), (VERMILION, "^")]
    for rows, (colour, marker) in zip([~found.flagged, found.flagged], looks, strict=True):
        part = points[rows]
        cloud.scatter(ax, part[cloud.thin(part)], len(points), color=colour, marker=marker)
    limit = ax.axvline(found.t2_limit, color=INK, linestyle="--", linewidth=1)
    ax.axhline(found.q_limit, color=INK, linestyle="--", linewidth=1)
    ax.margins(0.08)

    excess = np.maximum(found.t2 / found.t2_limit, found.q / (found.q_limit or found.q.max() or 1))
    flagged = np.flatnonzero(found.flagged)
    worst = flagged[np.argsort(-excess[flagged])[:5]]
    ax.plot(*points[worst].T, "^", color=VERMILION)
    _name_points(ax, points[worst], [short(names[row]) for row in worst])

    ax.set(xlabel="T²: far out along the components", ylabel="Q: far off the components")
    counts = [f"{len(points) - len(flagged):,} within", f"{len(flagged):,} past a limit"]
    keys = [cloud.key(*look) for look in looks]
    legend(ax, [*keys, limit], [*counts, f"{100 * level:g}% limits"], **BESIDE)
    if found.q_limit == 0 and not found.q.any():
        ax.set(yticks=[0], ylabel="Q is 0: the components leave nothing out")
    return ax


def _name_points(ax: Axes, points: Floats, names: list[str]) -> None:
    """Write each name above its point, unless an earlier name is in the way."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    taken: list[Floats] = []
    for point, name in zip(points, names, strict=True):
        place = (point - low) / (high - low)
        if all((abs(place - other) > (0.02 * len(name) + 0.02, 0.04)).any() for other in taken):
            taken.append(place)
            offset: dict[str, Any] = {"xytext": (0, 5), "textcoords": "offset points"}
            ax.annotate(name, tuple(point), ha="center", fontsize="small", **offset, **LITERAL)


def _points(scores: ArrayLike, components: Sequence[int]) -> Floats:
    matrix = as_matrix(scores)
    if len(matrix) == 0:
        raise ValueError("There is nothing to draw: the scores have no rows.")
    points = matrix[:, plane(components, matrix.shape[1])].astype(np.float64, copy=False)
    if not np.isfinite(points).all():
        refuse_non_finite(matrix)
    return points
