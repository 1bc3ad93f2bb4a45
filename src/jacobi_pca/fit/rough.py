"""Checking a result that came of float32 products, by one reading of the data in float64."""

from math import hypot

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF, row_squares
from ..eigen.basis import project_out
from .attempts import Problem
from .spectrum import Spectrum

# Of the 1e-5 promised, the other half is for the scales, whose sums err as the trace does.
TOLERANCE, REST_TOLERANCE = 5e-6, 1e-4
# A column's squares are added in float32 for up to 128 rows, and the mean partial sum is half.
_TRACE_ERROR = 64 * FLOAT32_ROUNDOFF


def holds_up(problem: Problem, spectrum: Spectrum) -> bool:
    """Whether the residuals Gv - λv put each λ within the tolerance, and the rest is right too.

    Two mixtures of the axes show all the residuals at once, as in Freivalds' check of a product.
    Each axis has weights of its own, (cos φ, sin φ), so that no two residuals can cancel.
    """
    data, (values, axes, rest, _, next_value) = problem.data, spectrum
    angles = np.pi * np.arange(len(values)) / len(values)
    weights = np.column_stack([np.cos(angles), np.sin(angles)])
    deviations = np.sqrt(values)[:, None]
    image = data.A.in_float64().scatter_times(np.einsum("kj,kc->jc", axes, weights / deviations))
    outside, inside = project_out(axes, image.T)
    # Within the axes, this is the scores' correlation matrix less the identity, times the weights.
    correlation_errors = np.sqrt(row_squares(inside / deviations - weights))
    residual = np.sqrt(row_squares(outside).sum() / values[-1])
    shift = _greatest_shift(residual, 1 - next_value / values[-1])
    # The residuals add up as squares, so the second test holds each to the tolerance on average.
    if not (
        correlation_errors.max() + shift <= TOLERANCE and residual**2 <= TOLERANCE**2 * len(axes)
    ):
        return False
    if len(values) == problem.max_rank:
        return True
    trace = data.diagonal.sum()
    spare = REST_TOLERANCE * rest - (correlation_errors * values).sum()
    if spare >= _TRACE_ERROR * trace:
        return True
    # The rest is too small a part of the trace for that bound, so the trace is measured.
    return bool(spare > 0 and abs(problem.job.samples.measure().diagonal.sum() - trace) <= spare)


def _greatest_shift(residual: float, gap: float) -> float:
    """How far a residual r outside the axes can move their values, across a gap g to the others.

    That is 2r² / (g + √(g² + 4r²)), which is r at a tie (Li and Li, 2005). The gap is itself known
    only from rough products, so half of it is counted.
    """
    return (hypot(gap / 2, 2 * residual) - gap / 2) / 2 if gap > 0 else residual
