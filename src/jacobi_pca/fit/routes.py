"""The routes from the data to its spectrum. Each returns one, or its reason for stopping.

None calls another: `plan.py` orders them.
"""

import numpy as np

from ..arrays import Floats
from ..eigen import decompose_semidefinite
from . import costs
from .attempts import IN_DOUBT, TOO_ROUGH, TOO_SLOW, Attempt, Outcome, Problem, Reason, Stop
from .bounds import scatter_error
from .estimates import Estimates, estimate
from .leading import leading, plain_floor
from .refinement import refine
from .sides import ColumnSide, RowSide, Side
from .some_axes import some_axes
from .spectrum import Spectrum
from .wide_refinement import refine_wide


def jacobi_on_columns(problem: Problem, attempt: Attempt) -> Outcome:
    """Jacobi's method on all of AᵀA, and a second look at the data if that leaves a doubt."""
    G, data = _matrix(problem), problem.data
    pairs = estimate(G, G.diagonal(), scatter_error(data.A.n_rows, len(G)))
    if spectrum := _if_settled(problem, pairs):
        return spectrum
    return _spectrum(problem, refine(ColumnSide(data), pairs)).without_noise(data.diagonal)


def jacobi_on_rows(problem: Problem, attempt: Attempt) -> Outcome:
    """The same on AAᵀ, which is used up. Its second look is only in plain doubles."""
    G, side = _matrix(problem), RowSide(problem.data)
    # Centred rows add up to 0. Lifted to the top, that null axis comes out first, and cleanly.
    if n_lifted := len(side.null_axes):
        G += np.outer(side.null_axes, side.null_axes * (2 * G.trace()))
    scales = np.maximum(G.diagonal(), side.scales)
    pairs = estimate(G, scales, scatter_error(side.depth, len(G))).pick(slice(n_lifted, None))
    if not (spectrum := _if_settled(problem, pairs)):
        if not pairs.suit_plain_scores(scales):
            return Stop(Reason.IN_DOUBT, pairs)
        spectrum = _spectrum(problem, refine(side, pairs))
    return side.with_axes(spectrum, problem.job.count_in(spectrum))


def turn_rows(problem: Problem, attempt: Attempt) -> Outcome:
    """Settle what `jacobi_on_rows` left in doubt, by turning the rows in doubled precision."""
    assert problem.estimates is not None
    pairs = refine_wide(problem.data, problem.estimates)
    if pairs is None:
        return IN_DOUBT
    return _spectrum(problem, pairs).without_noise(problem.data.diagonal)


def jacobi_on_some_axes(problem: Problem, attempt: Attempt) -> Outcome:
    """A start, and Jacobi's method, for only the axes that are wanted."""
    side = attempt.side(problem.data)
    return _with_axes(problem, side, some_axes(side, _matrix(problem), problem.job))


def jacobi_on_rough_matrix(problem: Problem, attempt: Attempt) -> Outcome:
    """The check afterwards sees only the pairs that are kept, so none may be hidden from it."""
    G, side, max_rank = _matrix(problem), attempt.side(problem.data), problem.max_rank
    values, axes = decompose_semidefinite(G)
    spectrum = Spectrum(values[:max_rank], axes[:max_rank])
    count = min(problem.job.count_in(spectrum), max_rank)
    if values[count - 1] <= (plain_floor(side, True, np.inf) if count < max_rank else 0):
        return TOO_ROUGH
    rank = np.count_nonzero(spectrum.values)
    return side.with_axes(Spectrum(values[:rank], axes[:rank]), count)


def lanczos_on_data(problem: Problem, attempt: Attempt) -> Outcome:
    """The leading pairs, by an iteration whose every step reads the data."""
    return _iterate(problem, attempt, None)


def lanczos_on_matrix(problem: Problem, attempt: Attempt) -> Outcome:
    """The same, by steps that read only the square matrix."""
    return _iterate(problem, attempt, _matrix(problem))


def _iterate(problem: Problem, attempt: Attempt, G: Floats | None) -> Outcome:
    side, count = attempt.side(problem.data), problem.job.n_wanted
    if (pace := _pace(attempt, side.size, count)) is None:
        return TOO_SLOW
    return _with_axes(problem, side, leading(side, G, pace, count))


def _with_axes(problem: Problem, side: Side, outcome: Outcome) -> Outcome:
    if isinstance(outcome, Stop):
        return outcome
    return side.with_axes(outcome, problem.job.count_in(outcome))


def _pace(attempt: Attempt, size: int, count: int) -> costs.Pace | None:
    assert attempt.pacing is not None
    pace = attempt.pacing(size, count)
    return pace if pace and costs.has_room(size, count, pace.block) else None


def _matrix(problem: Problem) -> Floats:
    assert problem.matrix is not None, "this route's attempt must say that it needs the matrix"
    return problem.matrix


def _if_settled(problem: Problem, pairs: Estimates) -> Spectrum | None:
    """The spectrum, unless a variance that is wanted is in doubt, or the sum of the others is."""
    spectrum = _spectrum(problem, pairs)
    count, max_rank = problem.job.count_in(spectrum), len(spectrum.values)
    return spectrum if pairs.suffice(min(count, max_rank), max_rank) else None


def _spectrum(problem: Problem, pairs: Estimates) -> Spectrum:
    """The pairs, up to the largest rank that so many rows can have."""
    values, axes, _ = pairs
    if (max_rank := problem.max_rank) < len(values):
        values, axes = values[:max_rank], axes[:max_rank]
    return Spectrum(values, axes)
