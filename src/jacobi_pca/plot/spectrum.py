"""The eigenvalues: how the variance is shared out, and how Jacobi's method finds them."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from .. import textbook
from ..arrays import UNIT_ROUNDOFF, as_matrix, refuse_non_finite
from ..fit import as_fit
from .style import BLUE, GREY, VERMILION, axes_or_new, how_many, legend, note

_MAX_ORDER = 40  # the textbook takes a Python step for each of about 4d² rotations


def pareto(pca: Any, *, max_components: int = 50, ax: Axes | None = None) -> Axes:
    """A bar for each component's share of the variance, and a step line for their running sum."""
    ratios = as_fit(pca).result.ratios
    k = how_many("max_components", max_components, len(ratios))
    ax = axes_or_new(ax)
    bars = ax.bar(np.arange(1, k + 1), ratios[:k], color=BLUE)
    running_sum = ax.stairs(
        np.cumsum(ratios[:k]), np.arange(k + 1) + 0.5, baseline=None, color=VERMILION, linewidth=2
    )
    ax.set(xlabel="Component", ylabel="Share of variance", xlim=(0.4, k + 0.6), ylim=(0, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(15, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", color=GREY, alpha=0.4)
    ax.set_axisbelow(True)
    free_spot = "center right" if ratios[: k // 2 + 1].sum() > 0.62 else "upper left"
    legend(ax, [running_sum, bars], ["running sum", "each component"], loc=free_spot)
    if k < len(ratios):
        note(ax, f"the first {k} of {len(ratios):,} components")
    return ax


def convergence(A: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """What is left off the diagonal of a symmetric matrix, such as `cov(X)`, after each sweep.

    The sweeps are those of `textbook.steps`. Of a matrix with over 40 rows they run on the 40 rows
    and columns with the largest diagonal entries, and the plot says so.
    """
    A = as_matrix(A).astype(np.float64, copy=False)
    refuse_non_finite(A)
    order = len(A)
    if A.shape != (order, order):
        raise ValueError(f"Pass a symmetric matrix, such as cov(X), not one of shape {A.shape}.")
    largest = np.sort(np.argsort(-abs(np.diag(A)), kind="stable")[:_MAX_ORDER])
    A = A[np.ix_(largest, largest)]

    after_sweep = {0: A} | {step.sweep: step.A for step in textbook.steps(A)}
    norm = math.hypot(*A.flat) or 1.0  # rotations leave it unchanged
    left = [textbook.off_diagonal_norm(rotated) / norm for rotated in after_sweep.values()]

    ax = axes_or_new(ax)
    floor = UNIT_ROUNDOFF / 100  # a logarithmic axis has no place for 0
    (curve,) = ax.semilogy(list(after_sweep), np.maximum(left, floor), "o-", color=BLUE)
    rounding = ax.axhspan(floor / 10, UNIT_ROUNDOFF, color=GREY, alpha=0.4, linewidth=0)
    ax.set(xlabel="Sweep", ylabel="Off-diagonal norm / whole norm", ylim=(floor / 10, 10))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend(ax, [curve, rounding], ["after each sweep", "below rounding"], loc="center left")
    if order > _MAX_ORDER:
        note(ax, f"on the {_MAX_ORDER} largest of {order:,} columns")
    return ax
