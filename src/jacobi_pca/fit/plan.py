"""Which routes to try, and in what order. Nothing here reads the data.

Every route keeps the same promise of accuracy or says that it cannot, so the order is one of cost.
"""

from ..data import Samples
from . import costs, routes
from .attempts import Attempt, Job, Plan, Reason
from .costs import SIZE_LIMIT, Pacing
from .sides import ColumnSide, RowSide, Side

_FALLBACK_LIMIT = 6_000  # a larger square matrix is formed only if the data is larger, or in doubt

_IN_DOUBT = frozenset([Reason.IN_DOUBT])
_JACOBI_ON_COLUMNS = Attempt(routes.jacobi_on_columns, ColumnSide, needs_matrix=True)


def plan_for(job: Job) -> Plan:
    """Only the components that are wanted, where that should pay; failing that, all of them."""
    size = _size(job)
    if size < costs.LEAST_SIZE:
        return whole_plan(job)
    precise = [*_shortcuts(job, is_rough=False), *(whole_plan(job) if size <= SIZE_LIMIT else [])]
    if not suits_float32(job.samples, job.n_wanted, job.share):
        return precise
    rough = _shortcuts(job, is_rough=True)
    if size <= SIZE_LIMIT and not costs.suits_some_axes(size, job.n_wanted, job.share):
        rough.append(rough_jacobi(job.side))
    return [*in_float32(rough), *precise]


def whole_plan(job: Job) -> Plan:
    """Jacobi's method on the whole of the smaller matrix, and what may settle its doubts."""
    if job.side is ColumnSide:
        return [_JACOBI_ON_COLUMNS]
    # Rounding belongs to the columns, and AAᵀ mixes them. Each later attempt keeps them apart.
    plan = [Attempt(routes.jacobi_on_rows, RowSide, needs_matrix=True)]
    is_few = not job.share and 8 * job.n_wanted <= job.samples.n_rows
    if is_few:  # an iteration holds a few rows, where `turn_rows` holds them all
        pace = costs.pace_on_data(job.samples, job.n_columns, job.n_wanted)
        pace = pace.until(costs.turning_rows(job.samples.n_rows, job.n_columns))
        plan += on_data(ColumnSide, pace.where_it_pays)
    plan.append(Attempt(routes.turn_rows, RowSide, needs_matrix=True))
    return [*plan, _JACOBI_ON_COLUMNS] if job.n_columns <= _FALLBACK_LIMIT else plan


def on_data(
    side: type[Side], pacing: Pacing, after: frozenset[Reason] = frozenset(Reason)
) -> list[Attempt]:
    """Lanczos with no matrix formed. Only the columns' side can go on in doubled precision."""
    first = Attempt(routes.lanczos_on_data, side, needs_matrix=False, pacing=pacing, after=after)
    return [first, first._replace(side=ColumnSide, after=_IN_DOUBT)] if side is RowSide else [first]


def on_matrix(side: type[Side], pacing: Pacing) -> Attempt:
    return Attempt(routes.lanczos_on_matrix, side, needs_matrix=True, pacing=pacing)


def on_some_axes(side: type[Side]) -> Attempt:
    """It would not settle what an iteration on the same matrix left in doubt."""
    after = frozenset(Reason) - _IN_DOUBT
    return Attempt(routes.jacobi_on_some_axes, side, needs_matrix=True, after=after)


def rough_jacobi(side: type[Side]) -> Attempt:
    return Attempt(routes.jacobi_on_rough_matrix, side, needs_matrix=True)


def in_float32(plan: Plan) -> Plan:
    """These attempts with rough products, until one finds that those will not do."""
    return [each._replace(is_rough=True, after=each.after - {Reason.TOO_ROUGH}) for each in plan]


def suits_float32(samples: Samples, count: int, share: float | None) -> bool:
    size = min(samples.n_rows, samples.n_features)
    return samples.can_be_rough and (
        costs.suits_iteration(size, count) or costs.suits_rough_matrix(samples, count, share)
    )


def check_size(samples: Samples, count: int) -> None:
    size = min(samples.n_rows, samples.n_features)
    if size > SIZE_LIMIT and costs.basis_capacity(count, max(costs.BLOCKS)) > SIZE_LIMIT // 2:
        raise ValueError(
            f"This fit needs a {size:,} x {size:,} matrix, and the limit is {SIZE_LIMIT:,}. "
            "Ask for fewer components, as an integer: n_components=50, for example."
        )


def _shortcuts(job: Job, is_rough: bool) -> list[Attempt]:
    """The attempts that find only the leading pairs: an iteration for a few, a start for more."""
    size = _size(job)
    plan = _iterations(job, is_rough) if costs.suits_iteration(size, job.n_wanted) else []
    if size <= SIZE_LIMIT and costs.suits_some_axes(size, job.n_wanted, job.share):
        plan.append(on_some_axes(job.side))
    return plan


def _iterations(job: Job, is_rough: bool) -> list[Attempt]:
    """On the data until the matrix would have paid, then on that; on the data again if in doubt."""
    size, side = _size(job), job.side
    pace = costs.pace_on_data(
        job.samples, size, job.n_wanted, of_rows=side is RowSide, is_rough=is_rough
    )
    can_form = size <= _FALLBACK_LIMIT or size * size <= min(SIZE_LIMIT**2, job.samples.X.size)
    first = pace if can_form else pace.unlimited()
    plan = on_data(side, first.where_it_pays) if first.is_promising else []
    if size <= SIZE_LIMIT:
        plan.append(on_matrix(side, costs.pace_on_matrix))
        plan += on_data(side, pace.until(costs.jacobi(size)).where_it_pays, after=_IN_DOUBT)
    return plan


def _size(job: Job) -> int:
    return job.n_columns if job.side is ColumnSide else job.samples.n_rows
