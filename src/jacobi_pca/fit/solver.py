"""The one loop that follows a plan, and the reading of the data that each attempt needs."""

from typing import NamedTuple

from ..data import Samples
from ..data.moments import Moments
from .attempts import TOO_ROUGH, Attempt, Job, Plan, Planner, Problem, Reason, Stop
from .costs import SIZE_LIMIT
from .plan import check_size, plan_for, suits_float32
from .rough import holds_up
from .sides import ColumnSide, RowSide
from .spectrum import Spectrum

# The longest column's square is brought to 2³⁰⁰. That of one 1e160 times shorter is then 2⁻⁷⁶³,
# which leaves room above underflow for its rounding in doubled precision, u⁴ = 2⁻²¹² of it.
_WIDEST_RANGE = 1e160
_LEAST_DEVIATION = 2.0**-511  # the square of a smaller one is beyond the range of floats anyway


class Solution(NamedTuple):
    spectrum: Spectrum  # of AᵀA
    moments: Moments  # which define A


def solve(
    samples: Samples, count: int, share: float | None = None, planner: Planner = plan_for
) -> Solution:
    """At least the first `count` eigenpairs, or enough for over this share of the variance."""
    job, measured = pose(samples, count, share)
    return follow(planner(job), job, measured)


def pose(samples: Samples, count: int, share: float | None = None) -> tuple[Job, Problem | None]:
    """The job; and the data, if it had to be measured to tell which side is the smaller."""
    check_size(samples, count)
    # A row of weight w stands for w rows, but only while the scatter stays small.
    counts = samples.counts
    height = max(samples.n_rows, counts.n_positive, min(counts.n_observations, 1000))
    if samples.n_features <= min(height, SIZE_LIMIT):
        return Job(samples, max(count, 1), share, ColumnSide, samples.n_features), None
    data = samples.measure(suits_float32(samples, count, share))  # constant columns do not count
    side = ColumnSide if data.A.n_columns <= height else RowSide
    job = Job(samples, max(count, 1), share, side, data.A.n_columns)
    return job, Problem(job, data)


def follow(plan: Plan, job: Job, problem: Problem | None) -> Solution:
    """Make the attempts in order, until one has a spectrum."""
    reason = None
    for attempt in plan:
        if reason is not None and reason not in attempt.after:
            continue
        if problem and problem.data.A.is_rough != attempt.is_rough:
            problem = None
        problem = prepare(attempt, job, problem)
        check_spreads(job.samples, problem.data.moments)
        outcome = attempt.route(problem, attempt)
        if attempt.is_rough and isinstance(outcome, Spectrum):
            kept = outcome.truncated(job.count_in(outcome))
            outcome = outcome if holds_up(problem, kept) else TOO_ROUGH
        if not isinstance(outcome, Stop):
            return Solution(outcome, problem.data.moments)
        reason = outcome.reason
        problem = problem._replace(estimates=outcome.estimates or problem.estimates)
    assert reason is Reason.IN_DOUBT, "a plan ends with an attempt that is never too slow or rough"
    raise ValueError(
        "Some columns of X depend exactly on one another, and are over 1e20 times as large as its "
        "smallest spreads. In a table of this size, drop one of them or use standardize=True."
    )


def prepare(attempt: Attempt, job: Job, earlier: Problem | None) -> Problem:
    """Read the data for what this attempt needs and the earlier problem lacks."""
    if earlier and (not attempt.needs_matrix or earlier.matrix_side is attempt.side):
        return earlier
    data = earlier.data if earlier else None
    if attempt.needs_matrix and attempt.side is ColumnSide:  # one pass gives the moments too
        data, scatter = job.samples.measure_with_scatter(attempt.is_rough, data)
        return Problem(job, data, scatter, ColumnSide)
    data = data or job.samples.measure(attempt.is_rough)
    if attempt.needs_matrix:
        return Problem(job, data, data.A.gram(), RowSide)
    return Problem(job, data)


def check_spreads(samples: Samples, moments: Moments) -> None:
    center, standardize, *_ = samples.conventions
    if len(moments.varying) == 0:
        kind = "constant" if center else "zero"
        raise ValueError(f"Every column of X is {kind}, so there is no variance to analyse.")
    if moments.is_rescaled and not standardize:
        deviations = moments.column_deviations(samples.divisor)
        is_lost = (deviations > _LEAST_DEVIATION) & (deviations < deviations.max() / _WIDEST_RANGE)
        if is_lost.any():
            raise ValueError(
                f"Column {deviations.argmax()} of X varies over 1e160 times as much as column "
                f"{is_lost.argmax()} (counting from 0), which no float can hold beside it. Look "
                "for a code such as 1e300 that marks a missing value, or use standardize=True."
            )
