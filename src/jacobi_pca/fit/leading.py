"""The leading route: a few components of a large problem, without solving the rest.

An iteration's errors are relative to the largest eigenvalue. So the pairs are found in stages: each
takes those within a fixed range of its largest, and the next works in their orthogonal complement.
A stage has a floor, under which the rounding of its products could hide or move an eigenvalue.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF, UNIT_ROUNDOFF, Floats, row_squares
from ..eigen.basis import orthonormalize, outside_span, scaled_to_peak
from ..native.dense import DenseProducts, roundings_in_sum
from . import bounds
from .attempts import IN_DOUBT, TOO_ROUGH, Outcome, Stop
from .bounds import REST_TOLERANCE, TOLERANCE
from .costs import Pace
from .estimates import Estimates
from .iteration import PLAIN, ROUGH, Iteration, Stage, run_stage
from .refinement import refine
from .remainder import Remainder
from .sides import ColumnSide, Side
from .spectrum import Spectrum

# The same start gives the same bits. This seed is not one that made anybody's data.
_SEED = 0x4A61636F6269


def leading(side: Side, G: Floats | None, pace: Pace, count: int) -> Outcome:
    """The first `count` eigenpairs, and what is known of the others. G is the matrix, if formed."""
    is_rough, is_formed, random = side.data.A.is_rough, G is not None, np.random.default_rng(_SEED)
    iteration = Iteration(pace, ROUGH if is_rough else PLAIN, random)
    multiply = side.times if G is None else _product_with(G, is_rough)
    values, axes, n_steps = np.empty(0), np.empty((0, side.size)), 0
    is_doubled = is_exhausted = False
    while len(values) < count:
        reach = bounds.reach(axes, side.scales)
        floor = plain_floor(side, is_formed, reach)
        if is_doubled:
            remainder = Remainder(side.data, axes)
            if is_exhausted := remainder.is_noise(random):
                break
            multiply = partial(_remainder_product, remainder)
            floor = bounds.floor_of(UNIT_ROUNDOFF**2, reach)
        apply = partial(_in_complement, multiply, axes, np.sqrt(side.scales))
        stage = run_stage(iteration, apply, axes, count - len(values), floor, n_steps)
        if isinstance(stage, Stop):
            return stage
        new_axes, n_steps = stage.axes, n_steps + stage.n_steps
        if len(new_axes) == 0:
            # Doubled precision needs the data itself, with a coordinate for each of its columns.
            if is_rough:
                return TOO_ROUGH
            if is_doubled or is_formed or not isinstance(side, ColumnSide):
                return IN_DOUBT
            is_doubled = True
            continue
        if len(axes) or len(new_axes) < count:
            # What is left of these in their complement would swamp far smaller variances.
            # One more product scales each such error down by the ratio of the two.
            new_axes, _ = orthonormalize(axes, scaled_to_peak(apply(new_axes)), 0.0)
            if len(new_axes) < len(stage.values):  # a pair with no image of its own was rounding
                return IN_DOUBT
        values, axes = np.concatenate([values, stage.values]), np.concatenate([axes, new_axes])

    if is_doubled:
        return _checked_on_data(side, Spectrum(values, axes), is_exhausted, random)
    assert isinstance(stage, Stage)
    order = np.argsort(-values, kind="stable")
    spectrum = Spectrum(values[order], axes[order], next_value=stage.ceiling)
    return _with_rest(side, is_formed, spectrum, stage, random)


def _product_with(G: Floats, is_rough: bool) -> Callable[[Floats], Floats]:
    """Reading G sets the pace, so a rough one is read as float32, scaled to be in range."""
    if not is_rough:
        return DenseProducts(G).times
    scale, single = G.diagonal().max(), np.empty(G.shape, np.float32)
    products = DenseProducts(np.divide(G, scale, out=single, casting="unsafe"), float32_lanes=True)
    return lambda V: scale * products.times(V)


def plain_floor(side: Side, is_formed: bool, reach: float) -> float:
    is_rough = side.data.A.is_rough
    if not (is_formed or is_rough):
        return bounds.floor_of(UNIT_ROUNDOFF, reach)
    # Twice the largest doubt that any axis still in play can have.
    roundoff = FLOAT32_ROUNDOFF if is_rough else UNIT_ROUNDOFF
    error = bounds.scatter_error(side.depth, side.size, roundoff)
    return 2 * error * min(reach**2, side.scales.max())


def _remainder_product(remainder: Remainder, V: Floats) -> Floats:
    return remainder.transposed_times(remainder.times(V.T)).T


def _in_complement(
    multiply: Callable[[Floats], Floats], locked: Floats, lengths: Floats, rows: Floats
) -> Floats:
    return outside_span(locked, multiply(outside_span(locked, rows, lengths).T).T, lengths)


def _checked_on_data(
    side: Side, stages: Spectrum, is_exhausted: bool, random: np.random.Generator
) -> Outcome:
    """Turn the stages' axes against one another, and tell the noise among them."""
    values, axes, *_ = stages
    found = refine(side, Estimates(values.copy(), axes.copy(), doubts=values / 2))
    if is_exhausted:
        return Spectrum(found.values, found.axes).without_noise(side.scales)
    spectrum = _with_measured_rest(side, stages, random)
    if isinstance(spectrum, Stop) or (len(found.values) < len(values) and spectrum.rest):
        return IN_DOUBT  # noise may have taken the place of a variance that lies under it
    return spectrum._replace(values=found.values, axes=found.axes).without_noise(side.scales)


def _with_rest(
    side: Side, is_formed: bool, spectrum: Spectrum, last: Stage, random: np.random.Generator
) -> Outcome:
    """Add the sum of the other eigenvalues, and an estimate of how they are spread."""
    if is_formed and not is_settled_in_matrix(side, spectrum):
        return IN_DOUBT
    if (rest := rest_of_trace(side, is_formed, spectrum)) is None:
        if side.data.A.is_rough:
            return TOO_ROUGH
        can_measure = isinstance(side, ColumnSide)
        return _with_measured_rest(side, spectrum, random) if can_measure else IN_DOUBT
    # The next few eigenvalues would make a random estimate noisy, so they are counted apart.
    known = np.concatenate([spectrum.axes, last.next_axes, side.null_axes])
    shares = last.next_values / rest
    squares = _sum_of_squares(known, last.probes, last.images / rest, 1 - shares.sum())
    return spectrum.with_rest(rest, squares + np.square(shares).sum())


def is_settled_in_matrix(side: Side, spectrum: Spectrum) -> bool:
    """Whether rounding G cannot have moved these values. A rough result is checked afterwards."""
    doubts = _matrix_doubts(side, spectrum)
    return side.data.A.is_rough or bool((doubts < TOLERANCE * spectrum.values).all())


def rest_of_trace(side: Side, is_formed: bool, spectrum: Spectrum) -> float | None:
    """The trace less these eigenvalues, unless that cancels too far."""
    trace = float(side.scales.sum())
    rest = trace - float(spectrum.values.sum())
    if side.data.A.is_rough:
        return rest if rest > 0 else None
    error = 2 * roundings_in_sum(side.depth, side.size) * UNIT_ROUNDOFF * trace
    if is_formed:
        error += _matrix_doubts(side, spectrum).sum()
    return rest if error <= REST_TOLERANCE * rest else None


def _matrix_doubts(side: Side, spectrum: Spectrum) -> Floats:
    error = bounds.scatter_error(side.depth, side.size)
    return error * bounds.uncancelled(spectrum.axes, side.scales)


def _with_measured_rest(side: Side, spectrum: Spectrum, random: np.random.Generator) -> Outcome:
    remainder = Remainder(side.data, spectrum.axes)
    if remainder.is_noise(random):
        return spectrum
    rest, probes = remainder.total(), random.standard_normal((8, side.size))
    if rest <= bounds.floor_of(UNIT_ROUNDOFF**2, bounds.reach(spectrum.axes, side.scales)):
        return IN_DOUBT
    images = remainder.transposed_times(remainder.times(probes) / rest)
    return spectrum.with_rest(rest, _sum_of_squares(spectrum.axes, probes, images, 1.0))


def _sum_of_squares(known: Floats, probes: Floats, images: Floats, total: float) -> float:
    """Σλ² over the N eigenvalues outside the known axes, given Σλ, and G times random probes z.

    With μ their mean, Σλ² = Nμ² + Σ(λ - μ)², and ‖(G - μ)z‖² / ‖z‖² averages the last term
    (Hutchinson, 1990). So the estimate is exact where the eigenvalues are equal.
    """
    n_outside = known.shape[1] - len(known)
    mean = total / n_outside
    probes, deviations = outside_span(known, probes), outside_span(known, images - mean * probes)
    return n_outside * (mean**2 + row_squares(deviations).sum() / row_squares(probes).sum())
