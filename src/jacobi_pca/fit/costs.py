"""What each route would cost, counted in the operations of a matrix product.

The `rates` are fitted to timings, by benchmarks/costs.py. They choose between routes, and never
decide a result.
"""

from collections.abc import Callable
from math import inf, log
from typing import NamedTuple, TypeAlias

from ..data import Samples
from ..native.sizes import DOUBLED_COST, Rates, weighted

SIZE_LIMIT = 20_000  # of the square matrix: 3.2 GB a copy
LEAST_SIZE = 64  # a smaller one is solved whole, with no thought spent on it
BLOCKS = (4, 8, 16)  # vectors in a step of the iteration
PYTHON_STEP = 1.5e7  # the calls around a step, or around a look at the convergence
SPARE_VECTORS = 96  # restarts stall unless the basis can hold a whole cluster of eigenvalues
_ROUGH_STEPS = 0.8  # of the usual number: float32 data needs half the digits, and they come fast
_FLAT_STEPS = 5  # times the usual number: pure noise takes about so many


class Pace(NamedTuple):
    """How to iterate, and for how long."""

    block: int
    step_cost: float
    expected_steps: float  # if the variances fall off as they usually do
    budget: float = inf  # the steps after which another route would have been cheaper

    def until(self, cost: float) -> "Pace":
        return self._replace(budget=cost / self.step_cost)

    def unlimited(self) -> "Pace":
        return self.until(inf)

    @property
    def is_promising(self) -> bool:
        return self.budget >= self.expected_steps

    def where_it_pays(self, size: int, count: int) -> "Pace | None":
        """A `Pacing`. Without the constant columns, the matrix may be too small for this one."""
        return self if self.is_promising and suits_iteration(size, count) else None


# From the size of the matrix, once that is known, and the pairs wanted. None: do not iterate.
Pacing: TypeAlias = Callable[[int, int], Pace | None]


def jacobi(size: int, rates: Rates = (7, 3400)) -> float:
    """Solving for all the pairs of a square matrix."""
    return weighted(rates, size**3, size**2)


def some_axes(size: int, k: int, rates: Rates = (2.3, 950, 3, 17, 1.3e7)) -> float:
    """Solving for its first k."""
    return weighted(rates, size**3, size**2, size**2 * k, size * k**2, 1)


def matrix_product(size: int, block: int, rates: Rates = (2.5, 10)) -> float:
    return weighted(rates, size**2 * block, size**2)


def step_upkeep(size: int, k: int, block: int, rates: Rates = (16, 36, 6e6)) -> float:
    """What a step of the iteration does besides its product: orthogonalising, and calls."""
    return weighted(rates, size * block * basis_capacity(k, block), size * block**2, 1)


def usual_steps(k: int, block: int, rates: Rates = (5.8, 1.6, 5.9)) -> float:
    """Until k pairs converge, if the j-th variance is 1 / j of the first."""
    return weighted(rates, 1, k / block, (k / block) ** 0.5)


def direct(size: int, count: int) -> float:
    """The cheaper of the two ways that do not iterate."""
    return min(jacobi(size), some_axes(size, count))


def suits_some_axes(size: int, count: int, share: float | None) -> bool:
    return some_axes(size, _usual_count(size, count, share)) < 0.9 * jacobi(size)


def suits_rough_matrix(samples: Samples, count: int, share: float | None) -> bool:
    """Whether float32 lanes save twice what their check costs, and a tenth of a wasted solve."""
    size, depth = sorted([samples.n_rows, samples.n_features])
    count = _usual_count(size, count, share)
    if 2 * count > size and depth < 4 * size:
        return False  # the last variances of a nearly square table are too small for them
    of_rows = samples.n_rows < samples.n_features
    saving = samples.forming_cost(of_rows, False) - samples.forming_cost(of_rows, True)
    check = samples.product_cost(2, False) + PYTHON_STEP
    return saving > 2 * check + direct(size, count) / 10


def turning_rows(n_rows: int, n_columns: int) -> float:
    """Two turns of all the rows in doubled precision."""
    return 2 * (DOUBLED_COST * n_rows**2 * n_columns + jacobi(n_rows))


def basis_capacity(count: int, block: int) -> int:
    """The vectors that the iteration holds before it restarts."""
    return max(count + 12 * block, -(-3 * count // block) * block)


def has_room(size: int, count: int, block: int) -> bool:
    return size >= count + basis_capacity(count, block) + 2 * block


def suits_iteration(size: int, count: int) -> bool:
    """Whether iterating on a formed matrix should beat Jacobi's method, or that is not allowed."""
    if not has_room(size, count, BLOCKS[0]):
        return False
    return size > SIZE_LIMIT or _total(_on_matrix(size, count), count) < direct(size, count)


def pace_on_matrix(size: int, count: int) -> Pace | None:
    """A `Pacing`: go on until Jacobi's method would have been cheaper."""
    return (
        _on_matrix(size, count).until(direct(size, count)) if suits_iteration(size, count) else None
    )


def pace_on_data(
    samples: Samples, size: int, count: int, of_rows: bool = False, is_rough: bool = False
) -> Pace:
    """Go on until the square matrix would have paid for itself, by cheaper steps or by Jacobi."""
    pace = _cheapest(lambda block: samples.product_cost(block, is_rough), size, count)
    # Steps on the data are lost if the spectrum proves flat, and more of them the more are wanted.
    caution = min(1 + count / 100, 2) * (_ROUGH_STEPS if is_rough else 1)
    pace = pace._replace(expected_steps=caution * pace.expected_steps)
    forming = samples.forming_cost(of_rows, is_rough)
    saving = samples.product_cost(pace.block, is_rough) - matrix_product(size, pace.block)
    by_steps = forming / saving if saving > 0 else inf
    return pace._replace(budget=min(by_steps, (forming + direct(size, count)) / pace.step_cost))


def steps_until_next_look(
    pace: Pace, history: list[tuple[int, float]], size: int, steps_before: int
) -> int | None:
    """When to test an iteration again, or None if it will not converge within its budget.

    `history` has the step of each test so far, and its residual over the tolerance. A test solves
    the projected problem, which has this size, so it is not free.
    """
    (now, excess), steps_left = history[-1], inf
    if len(history) > 1:
        earlier, was = history[-2]
        if excess < was:  # at the latest rate
            steps_left = log(excess) / log(was / excess) * (now - earlier)
        # Lanczos speeds up as it goes, so this is about twice too many. And another route would
        # have to begin again.
        at_worst = max(2 * (_FLAT_STEPS * pace.expected_steps - now), now)
        is_hopeless = min(steps_left, at_worst) > 2 * (pace.budget + now)
        if steps_before + now > 2 * pace.budget or (len(history) > 2 and is_hopeless):
            return None
    if 4 * (jacobi(size) + PYTHON_STEP) < pace.step_cost:
        return max(1, int(min(steps_left, now) / 8))
    return max(1, int(0.8 * min(steps_left, now) + 0.5))


def _usual_count(size: int, count: int, share: float | None) -> int:
    """If the j-th variance is 1 / j of the first, k of them hold about log k / log size of it."""
    return int(size**share) if share else count


def _on_matrix(size: int, count: int) -> Pace:
    return _cheapest(lambda block: matrix_product(size, block), size, count)


def _cheapest(product_cost: Callable[[int], float], size: int, count: int) -> Pace:
    """A wider block takes fewer steps, but more products in all."""
    paces = [
        Pace(
            block,
            product_cost(block) + step_upkeep(size, count, block),
            usual_steps(count, block),
        )
        for block in BLOCKS
        if block == BLOCKS[0] or has_room(size, count, block)
    ]
    return min(paces, key=lambda pace: _total(pace, count))


def _total(pace: Pace, count: int) -> float:
    """The steps, and a few solutions of the projected problem."""
    return pace.expected_steps * pace.step_cost + 3 * jacobi(basis_capacity(count, pace.block))
