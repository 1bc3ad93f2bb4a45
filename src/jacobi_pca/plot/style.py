"""What all the plots share: colours, new axes, and text that stays text."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from matplotlib.axes import Axes

from ..fit import as_fit

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", VERMILION, "#000000")
GREY, INK = "#B0B0B0", "#333333"
DIVERGING = "RdBu_r"  # blue below zero, red above

# Without this, Matplotlib reads a name such as "$x^$" as a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
# A legend outside the axes hides no point.
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def short(name: object, max_length: int = 30) -> str:
    """A name on one line, with its middle left out if it is long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) <= max_length:
        return text
    half = max_length // 2
    return f"{text[:half]}…{text[1 - half :]}"


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], **options: Any) -> None:
    """A legend whose names are set afterwards, since Matplotlib may drop one such as "_a"."""
    box = ax.legend(handles, ["name"] * len(handles), fontsize="small", **options)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)


def note(ax: Axes, text: str) -> None:
    """Say, above the right corner, what the picture leaves out."""
    ax.annotate(
        text,
        (1, 1),
        (0, 3),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right",
        va="bottom",
        fontsize="x-small",
        color=INK,
    )


def plane(components: Sequence[int], n_available: int) -> list[int]:
    """The indices of the two components to draw, checked."""
    if n_available < 2:
        raise ValueError(f"This plot needs two components, but there are only {n_available}.")
    known = [k for k in components if isinstance(k, Integral) and 0 <= k < n_available]
    if len(components) != 2 or len(set(known)) != 2:
        raise ValueError(
            f"components must be two different indices from 0 to {n_available - 1}, "
            f"not {components!r}."
        )
    return list(known)


def name_axes(ax: Axes, components: Sequence[int], pca: Any = None) -> None:
    """Label the axes "PC1 (36.2%)" and so on; the share of variance needs the fit."""
    for axis, k in zip((ax.xaxis, ax.yaxis), components, strict=True):
        share = "" if pca is None else f" ({as_fit(pca).result.ratios[k]:.1%})"
        axis.set_label_text(f"PC{k + 1}{share}", **LITERAL)


def how_many(name: str, wanted: int, available: int) -> int:
    """`wanted`, checked, or fewer if there are no more."""
    if not isinstance(wanted, Integral) or wanted < 1:
        raise ValueError(f"{name} must be a positive integer, not {wanted!r}.")
    if available == 0:
        raise ValueError("There is nothing to draw: the fit kept no components.")
    return min(wanted, available)
