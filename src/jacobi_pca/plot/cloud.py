"""A cloud of points coloured by label, which stays legible however many there are of either."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Floats
from .style import BESIDE, BLUE, COLOURS, GREY, LITERAL, legend, short

MAX_POINTS = 20_000
MAX_CLASSES = 14
_MARKERS = "o^sDvP"  # a second cue beside colour; 6 shapes and 7 colours pair up in 42 ways
_GRID = 150


class Group(NamedTuple):
    """The rows that share a look."""

    label: Any  # None if the group is not one class
    name: str
    rows: np.ndarray
    colour: str = GREY
    marker: str = "o"


def draw(ax: Axes, points: Floats, labels: ArrayLike | None, hulls: bool) -> None:
    """Draw an n × 2 array: by class, or along a colour bar if the labels are many numbers."""
    if labels is None:
        scatter(ax, points[thin(points)], len(points), color=BLUE)
        return
    column = label_column(labels, len(points))
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > MAX_CLASSES:
        shown = thin(points)
        values = column.to_numpy(float, na_value=np.nan)
        dots = scatter(ax, points[shown], len(points), c=values[shown], plotnonfinite=True)
        dots.set_cmap(dots.get_cmap().with_extremes(bad=GREY))
        ax.figure.colorbar(dots, ax=ax).solids.set_alpha(1)  # type: ignore[union-attr]
    else:
        draw_groups(ax, points, group_by_class(pd.Categorical(column)), hulls)


def label_column(labels: ArrayLike, n_rows: int) -> pd.Series:
    if np.shape(labels) != (n_rows,):
        raise ValueError(f"Expected {n_rows} labels, one for each row, not {np.shape(labels)}.")
    return pd.Series(labels)


def group_by_class(labels: pd.Categorical) -> list[Group]:
    """A group for each of the largest classes, one for all the others, and one for no label."""
    codes, classes = labels.codes, labels.categories
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    n_named = len(classes) if len(classes) <= MAX_CLASSES else len(COLOURS)
    named = np.sort(np.argsort(-sizes, kind="stable")[:n_named])
    groups = [
        Group(
            classes[code],
            short(classes[code]),
            np.flatnonzero(codes == code),
            COLOURS[i % len(COLOURS)],
            _MARKERS[i % len(_MARKERS)],
        )
        for i, code in enumerate(named)
    ]
    others = np.flatnonzero((codes >= 0) & ~np.isin(codes, named))
    groups.append(Group(None, f"{np.count_nonzero(sizes) - n_named:,} other classes", others))
    groups.append(Group(None, "no label", np.flatnonzero(codes < 0), marker="X"))
    return groups


def draw_groups(ax: Axes, points: Floats, groups: list[Group], hulls: bool) -> None:
    groups = [group for group in groups if len(group.rows)]
    # Grey points go underneath, and small classes on top.
    for group in sorted(groups, key=lambda group: (group.label is not None, -len(group.rows))):
        own = points[group.rows]
        share = max(MAX_POINTS * len(own) // len(points), 200)
        scatter(ax, own[thin(own, share)], len(points), color=group.colour, marker=group.marker)
        if hulls and group.label is not None:
            corners = _hull(own).T
            ax.fill(*corners, facecolor=(group.colour, 0.12), edgecolor=group.colour, zorder=0.5)
        if len(groups) > len(COLOURS) and group.label is not None:  # colours alone won't do
            x, y = np.median(own, axis=0)
            halo = [withStroke(linewidth=2.5, foreground="white")]
            ax.text(x, y, group.name, size="small", ha="center", path_effects=halo, **LITERAL)
    keys = [key(group.colour, group.marker) for group in groups]
    legend(ax, keys, [group.name for group in groups], handletextpad=0.1, **BESIDE)


def key(colour: str, marker: str) -> Line2D:
    """A marker for the legend, at full size however small the dots are."""
    return Line2D([], [], color=colour, marker=marker, linestyle="")


def scatter(ax: Axes, points: Floats, n_total: int, **look: Any) -> Any:
    """Dots that get smaller and fainter as the whole cloud gets more crowded."""
    ax.locator_params(nbins=6)  # long numbers would touch
    x, y = points.T
    crowding = np.log10(n_total)
    size, alpha = np.interp(crowding, [2, 4.3], [28, 3]), np.interp(crowding, [2, 4.3], [0.9, 0.5])
    return ax.scatter(
        x, y, s=size, alpha=alpha, linewidths=0, snap=False, rasterized=n_total > 5000, **look
    )


def thin(points: Floats, n_sampled: int = MAX_POINTS) -> np.ndarray:
    """Which points to draw: a random sample, and one from each cell of a grid that holds any.

    The sample shows the density, and the grid keeps the stragglers that a sample would lose.
    """
    if len(points) <= n_sampled:
        return np.arange(len(points))
    column, row = (_unit_square(points) * (_GRID - 1)).astype(np.intp).T
    occupant = np.full(_GRID * _GRID, -1)
    occupant[row * _GRID + column] = np.arange(len(points))
    sample = np.random.default_rng(0).choice(len(points), n_sampled, replace=False)
    return np.union1d(sample, occupant[occupant >= 0])


def _hull(points: Floats) -> Floats:
    """The corners of the convex hull, or the two ends if the points lie on a line."""
    try:
        return points[ConvexHull(_unit_square(points)).vertices]
    except QhullError:
        return points[np.lexsort(points.T)[[0, -1]]]


def _unit_square(points: Floats) -> Floats:
    return np.column_stack([(x - x.min()) / (np.ptp(x) or 1) for x in points.T])
