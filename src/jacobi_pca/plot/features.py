"""Plots of what each feature has to do with each component."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from .. import diagnostics
from ..arrays import Floats
from ..fit import as_fit
from . import cloud
from .style import (
    DIVERGING,
    GREY,
    INK,
    LITERAL,
    axes_or_new,
    how_many,
    name_axes,
    note,
    plane,
    short,
)

_LETTER_INCHES, _LINE_INCHES = 0.066, 0.15  # about the size of small text


def loadings(
    pca: Any, *, max_components: int = 6, max_features: int = 20, ax: Axes | None = None
) -> Axes:
    """A heat map of the leading components' loadings, on the features that weigh most in them."""
    fit = as_fit(pca)
    table = diagnostics.loadings(fit)
    n_axes = how_many("max_components", max_components, table.shape[1])
    n_shown = how_many("max_features", max_features, len(table))
    shown = table.iloc[fit.result.heaviest_features(n_axes, n_shown), :n_axes]

    ax = axes_or_new(ax)
    values = shown.to_numpy()
    limit = abs(values).max()
    ax.imshow(values, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        ink = "white" if abs(value) > 0.6 * limit else "black"
        text = f"{value:z.2f}".replace("-", "−")
        ax.text(column, row, text, color=ink, ha="center", va="center", fontsize="small")
    ax.set_xticks(range(shown.shape[1]), shown.columns)
    ax.set_yticks(range(n_shown), [short(name) for name in shown.index], size="small", **LITERAL)
    ax.tick_params(length=0)
    if n_shown < len(table):
        note(ax, f"{n_shown} of {len(table):,} features: the heaviest in each")
    return ax


def correlation_circle(
    pca: Any,
    *,
    components: Sequence[int] = (0, 1),
    max_features: int = 16,
    ax: Axes | None = None,
) -> Axes:
    """Each feature at its correlations with two components. Near the circle, they explain it all.

    If there are more than `max_features`, the others are dots without a name.
    """
    table = diagnostics.correlations(pca)
    arrows = table.iloc[:, plane(components, table.shape[1])].dropna()
    named = _arrows_to_name(arrows, max_features)
    ax = axes_or_new(ax, size=(7.6, 4.8))
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY))
    if len(named) < len(arrows):
        tips = arrows.to_numpy()
        cloud.scatter(ax, tips[cloud.thin(tips)], len(tips), color=GREY)
        note(ax, f"{len(named)} of {len(table):,} features named")
    _draw_arrows(ax, named, radius=1)
    ax.set(xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))
    name_axes(ax, components, pca)
    return ax


def biplot(
    pca: Any,
    X: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    components: Sequence[int] = (0, 1),
    max_features: int = 16,
    ax: Axes | None = None,
) -> Axes:
    """Rows as points and features as arrows: a row far along an arrow is high in that feature.

    Points are scores over their standard deviation, and arrows are loadings times it, all
    stretched by one factor to fit. So point · arrow is proportional to the row's centred value
    as the two components rebuild it (Gabriel, 1971).
    """
    fit = as_fit(pca)
    model = fit.result
    pair = plane(components, len(model.deviations))
    deviations = model.deviations[pair]
    if not deviations.all():
        raise ValueError("A biplot needs two components whose variance is not zero.")
    points = model.only(pair).project(fit.checked_rows(X)) / deviations
    arrows = _arrows_to_name(diagnostics.coordinates(fit).iloc[:, pair], max_features)
    radius = np.hypot(*points.T).max() or 1.0

    ax = axes_or_new(ax, size=(7.6, 4.8))
    cloud.draw(ax, points, labels, hulls=False)
    _draw_arrows(ax, arrows / np.hypot(*arrows.to_numpy().T).max() * 0.9 * radius, radius)
    name_axes(ax, components, pca)
    if len(arrows) < len(model.mean):
        note(ax, f"{len(arrows)} of {len(model.mean):,} features")
    return ax


def _arrows_to_name(arrows: pd.DataFrame, max_features: int) -> pd.DataFrame:
    """The longest arrows, but the m-th longest of one direction counts 1/m, so they spread out."""
    x, y = arrows.to_numpy().T
    lengths = np.hypot(x, y)
    direction = np.round(np.arctan2(y, x) / (2 * np.pi) * 12) % 12
    turn = pd.Series(lengths).groupby(direction).rank(ascending=False, method="first").to_numpy()
    chosen = np.argsort(-lengths / turn, kind="stable")
    return arrows.iloc[chosen[: how_many("max_features", max_features, len(arrows))]]


def _draw_arrows(ax: Axes, arrows: pd.DataFrame, radius: float) -> None:
    """Arrows from the origin, with their names down both sides of a circle, a line apart."""
    tips, names = arrows.to_numpy(), [short(name, 22) for name in arrows.index]
    cross = [-radius, radius, np.nan, 0, 0]
    ax.plot(cross, cross[::-1], color=GREY, linewidth=0.6, zorder=0)
    origin = np.zeros(len(tips))
    in_data_units: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
    ax.quiver(origin, origin, *tips.T, color=INK, width=0.003, headwidth=5, **in_data_units)

    # From here on lengths are in radii. The circle gets the room that the names leave.
    sides = [np.flatnonzero(tips[:, 0] < 0), np.flatnonzero(tips[:, 0] >= 0)]
    name_inches = [_LETTER_INCHES * max((len(names[i]) for i in rows), default=0) for rows in sides]
    width, height = np.array(ax.bbox.size) / ax.figure.dpi
    radius_inches = max(min(height, width - sum(name_inches)) / 2.4, 0.5)
    leader = {"arrowstyle": "-", "color": GREY, "linestyle": ":", "shrinkA": 0, "shrinkB": 1}
    for on_right, rows in enumerate(sides):
        sines = np.sin(np.arctan2(tips[rows, 1], tips[rows, 0]))
        heights = _spread(1.08 * np.sort(sines), gap=_LINE_INCHES / radius_inches)
        for row, y in zip(rows[np.argsort(sines)], heights, strict=True):
            x = np.sqrt(max(1.08**2 - y**2, 0.01))
            ax.annotate(
                names[row],
                tuple(tips[row]),
                ((x if on_right else -x) * radius, y * radius),
                ha="left" if on_right else "right",
                va="center",
                fontsize="small",
                arrowprops=leader | {"relpos": (1 - on_right, 0.5)},
                **LITERAL,
            )
    left, right = (1.15 + np.array(name_inches) / radius_inches) * radius
    ax.set(xlim=(-left, right), ylim=(-1.25 * radius, 1.25 * radius), aspect="equal")


def _spread(heights: Floats, gap: float, limit: float = 1.15) -> Floats:
    """The heights nearest to these ascending ones that are `gap` apart, and within ±limit."""
    if len(heights) == 0:
        return heights
    stack = min(gap, 2 * limit / len(heights)) * np.arange(len(heights))
    return np.clip(isotonic_regression(heights - stack).x, -limit, limit - stack[-1]) + stack
