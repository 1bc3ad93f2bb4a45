"""What each route would cost, counted in the operations of a matrix product.

The constants are fitted to timings. They choose between routes, and never decide a result.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from ..data import Data
from ..native.dense import DOUBLED_COST

BLOCKS = (4, 8, 16)  # vectors in a step of the iteration


class Plan(NamedTuple):
    """How to iterate."""

    block: int
    step_cost: float
    expected_steps: float  # if the variances fall off as they usually do
    budget: float = inf  # the steps after which another route would have been cheaper

    def until(self, cost: float) -> "Plan":
        return self._replace(budget=cost / self.step_cost)

    def unlimited(self) -> "Plan":
        return self.until(inf)


def jacobi(size: int) -> float:
    return 35 * size**3 + 4000 * size**2


def wide_look(data: Data) -> float:
    """Two turns of all the rows in doubled precision."""
    return 2 * (DOUBLED_COST * data.n_rows**2 * data.size + jacobi(data.n_rows))


def basis_capacity(count: int, block: int) -> int:
    """The vectors that the iteration holds before it restarts."""
    return max(count + 12 * block, -(-3 * count // block) * block)


def has_room(size: int, count: int, block: int | None = None) -> bool:
    block = block or min(BLOCKS)
    return size >= count + basis_capacity(count, block) + 2 * block


def beats_jacobi(size: int, count: int) -> bool:
    return _total(on_scatter(size, count), count) < jacobi(size)


def on_scatter(size: int, count: int) -> Plan:
    plan = _cheapest(lambda block: _scatter_product(size, block), size, count)
    return plan.until(jacobi(size))


def on_data(data: Data, size: int, count: int, of_rows: bool) -> Plan:
    """Go on until the square matrix would have paid for itself, by cheaper steps or by Jacobi."""
    plan, square = _cheapest(data.product_cost, size, count), data.square_cost(of_rows)
    saving = data.product_cost(plan.block) - _scatter_product(size, plan.block)
    by_steps = square / saving if saving > 0 else inf
    return plan._replace(budget=min(by_steps, (square + jacobi(size)) / plan.step_cost))


def _cheapest(product_cost: Callable[[int], float], size: int, count: int) -> Plan:
    """A wider block takes fewer steps, but more products in all."""
    plans = [
        Plan(
            block,
            product_cost(block) + 1.5e7 + 8 * size * block * basis_capacity(count, block),
            7 + (12 + 2.4 * count) / block,
        )
        for block in BLOCKS
        if block == min(BLOCKS) or has_room(size, count, block)
    ]
    return min(plans, key=lambda plan: _total(plan, count))


def _total(plan: Plan, count: int) -> float:
    """The steps, and a few solutions of the projected problem."""
    return plan.expected_steps * plan.step_cost + 3 * jacobi(basis_capacity(count, plan.block))


def _scatter_product(size: int, block: int) -> float:
    return size * size * (3 * block + 6)
