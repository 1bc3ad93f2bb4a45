"""The leading route: a few components of a large problem, without solving the rest.

An iteration's errors are relative to the largest eigenvalue. So the pairs are found in stages: each
takes those within a fixed range of its largest, and the next works in their orthogonal complement.
A stage has a floor, under which the rounding of its products could hide or move an eigenvalue.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF, UNIT_ROUNDOFF, Floats
from ..data import Data
from ..data.base import Matrix
from ..eigen.basis import orthonormalize, outside_span, scaled_to_peak
from ..native.dense import roundings_in_sum
from ..residuals import row_squares
from . import bounds
from .bounds import REST_TOLERANCE, TOLERANCE
from .estimates import Estimates
from .krylov import InDoubt, Lanczos, Stage, TooRough
from .refinement import refine
from .remainder import Remainder
from .spectrum import Spectrum


def leading(A: Matrix, lanczos: Lanczos, count: int) -> Spectrum:
    """The first `count` eigenpairs, and what is known of the others."""
    values, axes = np.empty(0), np.empty((0, A.size))
    is_doubled = is_exhausted = False
    while len(values) < count and not is_exhausted:
        reach = bounds.reach(axes, A.diagonal)
        if not is_doubled:
            multiply, floor = lanczos.multiply, _plain_floor(A, lanczos, reach)
        else:
            remainder = Remainder(_data_of(A, lanczos), axes)
            if is_exhausted := remainder.is_noise(lanczos.random):
                break
            multiply = partial(_remainder_product, remainder)
            floor = bounds.floor_of(UNIT_ROUNDOFF**2, reach)
        apply = partial(_in_complement, multiply, axes, np.sqrt(A.diagonal))
        stage = lanczos.stage(apply, axes, count - len(values), floor)
        new_axes = stage.axes
        if len(new_axes) == 0:
            if is_doubled:
                raise InDoubt
            is_doubled = True
            continue
        if len(axes) or len(new_axes) < count:
            # What is left of these in their complement would swamp far smaller variances.
            # One more product scales each such error down by the ratio of the two.
            new_axes, _ = orthonormalize(axes, scaled_to_peak(apply(new_axes)), 0.0)
            if len(new_axes) < len(stage.values):  # a pair with no image of its own was rounding
                raise InDoubt
        values, axes = np.concatenate([values, stage.values]), np.concatenate([axes, new_axes])

    if is_doubled:
        return _checked_on_data(_data_of(A, lanczos), values, axes, is_exhausted, lanczos.random)
    order = np.argsort(-values, kind="stable")
    return _with_rest(A, lanczos, Spectrum(values[order], axes[order]), stage)


def _plain_floor(A: Matrix, lanczos: Lanczos, reach: float) -> float:
    if not (lanczos.is_formed or lanczos.is_rough):
        return bounds.floor_of(UNIT_ROUNDOFF, reach)
    # Twice the largest doubt that any axis still in play can have.
    roundoff = FLOAT32_ROUNDOFF if lanczos.is_rough else UNIT_ROUNDOFF
    return 2 * bounds.scatter_error(A.depth, A.size, roundoff) * min(reach**2, A.diagonal.max())


def _data_of(A: Matrix, lanczos: Lanczos) -> Data:
    """Doubled precision needs the data itself, with a coordinate for each of its columns."""
    if lanczos.is_rough:
        raise TooRough
    if lanczos.is_formed or not isinstance(A, Data):
        raise InDoubt
    return A


def _remainder_product(remainder: Remainder, V: Floats) -> Floats:
    return remainder.transposed_times(remainder.times(V.T)).T


def _in_complement(
    multiply: Callable[[Floats], Floats], locked: Floats, lengths: Floats, rows: Floats
) -> Floats:
    return outside_span(locked, multiply(outside_span(locked, rows, lengths).T).T, lengths)


def _checked_on_data(
    data: Data, values: Floats, axes: Floats, is_exhausted: bool, random: np.random.Generator
) -> Spectrum:
    """Turn the stages' axes against one another, and tell the noise among them."""
    found = refine(data, Estimates(values.copy(), axes.copy(), doubts=values / 2))
    if is_exhausted:
        return Spectrum(found.values, found.axes).without_noise(data.diagonal)
    spectrum = _with_measured_rest(data, Spectrum(values, axes), random)
    if len(found.values) < len(values) and spectrum.rest:
        raise InDoubt  # noise took the place of a variance that lies under it
    return spectrum._replace(values=found.values, axes=found.axes).without_noise(data.diagonal)


def _with_rest(A: Matrix, lanczos: Lanczos, spectrum: Spectrum, last: Stage) -> Spectrum:
    """Add the sum of the other eigenvalues: the trace less these, unless that cancels too far."""
    trace = float(A.diagonal.sum())
    rest = trace - float(spectrum.values.sum())
    if lanczos.is_rough:  # the whole result is checked afterwards
        if rest <= 0:
            raise TooRough
    else:
        error = 2 * roundings_in_sum(A.depth, A.size) * UNIT_ROUNDOFF * trace
        if lanczos.is_formed:
            doubts = bounds.uncancelled(spectrum.axes, A.diagonal)
            doubts *= bounds.scatter_error(A.depth, A.size)
            if (doubts >= TOLERANCE * spectrum.values).any():
                raise InDoubt
            error += doubts.sum()
        if error > REST_TOLERANCE * rest:
            if not isinstance(A, Data):
                raise InDoubt
            return _with_measured_rest(A, spectrum, lanczos.random)
    # The next few eigenvalues would make a random estimate noisy, so they are counted apart.
    known = np.concatenate([spectrum.axes, last.next_axes, A.null_axes])
    shares = last.next_values / rest
    squares = _sum_of_squares(known, last.probes, last.images / rest, 1 - shares.sum())
    return spectrum.with_rest(rest, squares + np.square(shares).sum())


def _with_measured_rest(data: Data, spectrum: Spectrum, random: np.random.Generator) -> Spectrum:
    remainder = Remainder(data, spectrum.axes)
    if remainder.is_noise(random):
        return spectrum
    rest, probes = remainder.total(), random.standard_normal((8, data.size))
    if rest <= bounds.floor_of(UNIT_ROUNDOFF**2, bounds.reach(spectrum.axes, data.diagonal)):
        raise InDoubt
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
