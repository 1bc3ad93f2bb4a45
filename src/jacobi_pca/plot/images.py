"""For data whose rows are pictures: the components, and rows rebuilt from a few of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..arrays import Floats, is_sparse
from ..fit import as_fit
from .style import DIVERGING, axes_or_new, how_many

Shape = tuple[int, int]


def component_images(
    pca: Any, shape: Shape | None = None, *, max_components: int = 15, ax: Axes | None = None
) -> Axes:
    """The leading components as pictures: red pixels raise the score, and blue ones lower it.

    `shape` is (height, width), and may be left out for square pictures.
    """
    model = as_fit(pca).result
    shape = _picture_shape(shape, len(model.mean))
    k = how_many("max_components", max_components, len(model.components))
    n_columns = min(k, math.ceil(math.sqrt(1.5 * k)))
    ax = axes_or_new(ax)
    for i, axis in enumerate(model.components[:k]):
        row, column = divmod(i, n_columns)
        limit = abs(axis).max()
        _tile(ax, axis.reshape(shape), column, 1.2 * row, DIVERGING, (-limit, limit))
        caption = f"PC{i + 1}, {model.ratios[i]:.1%}"
        ax.text(column, 1.2 * row - 0.5, caption, ha="center", va="bottom", fontsize="small")
    _frame(ax, shape, n_columns, bottom=1.2 * ((k - 1) // n_columns), top=-0.2)
    ax.set(xticks=[], yticks=[])
    return ax


def reconstructions(
    pca: Any,
    X: ArrayLike,
    shape: Shape | None = None,
    *,
    ranks: Sequence[int] | None = None,
    max_rows: int = 8,
    ax: Axes | None = None,
) -> Axes:
    """The first rows of X as pictures, and under them each rebuilt from `ranks` components.

    The default ranks are 2, 10, 50 and 200, as far as the fit goes.
    """
    fit = as_fit(pca)
    model = fit.result
    shape = _picture_shape(shape, len(model.mean))
    k = len(model.components)
    ranks = sorted({min(rank, k) for rank in (2, 10, 50, 200)}) if ranks is None else ranks
    if any(rank not in range(k + 1) for rank in ranks):
        raise ValueError(
            f"ranks must be integers from 0 to the {k} components kept, not {ranks!r}."
        )
    rows = fit.checked_rows(X)
    rows = rows[: how_many("max_rows", max_rows, rows.shape[0])]
    originals = rows.toarray() if is_sparse(rows) else rows
    scores = model.project(originals)
    versions = [originals, *(model.reconstruct(scores * (np.arange(k) < rank)) for rank in ranks)]

    ax = axes_or_new(ax)
    limits = (originals.min(), originals.max())
    for row, version in enumerate(versions):
        for column, pixels in enumerate(version):
            _tile(ax, pixels.reshape(shape), column, row, "gray_r", limits)
    _frame(ax, shape, len(originals), bottom=len(ranks))
    ax.set_xticks([])
    ax.set_yticks(range(len(versions)), ["original", *(f"k = {rank}" for rank in ranks)])
    return ax


def _picture_shape(shape: Shape | None, n_features: int) -> Shape:
    shape = (math.isqrt(n_features),) * 2 if shape is None else shape
    if len(shape) != 2 or min(shape) < 1 or math.prod(shape) != n_features:
        raise ValueError(
            f"{n_features} features do not make a picture of shape {shape}. "
            "Pass shape=(height, width)."
        )
    return shape


def _tile(ax: Axes, picture: Floats, x: float, y: float, colours: str, limits: tuple) -> None:
    """Draw a picture in the unit cell around (x, y), with y counting downward."""
    extent = (x - 0.47, x + 0.47, y + 0.47, y - 0.47)
    ax.imshow(picture, colours, extent=extent, origin="upper").set_clim(*limits)


def _frame(ax: Axes, shape: Shape, n_columns: int, bottom: float, top: float = 0) -> None:
    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(bottom + 0.5, top - 0.5), aspect=shape[0] / shape[1])
    ax.set_frame_on(False)
    ax.tick_params(length=0)
