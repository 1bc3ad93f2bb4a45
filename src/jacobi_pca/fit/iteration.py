"""One stage of the leading route: run block Lanczos until its pairs can be trusted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..eigen.lanczos import KrylovBasis, RitzPairs
from . import costs
from .attempts import TOO_SLOW, Stop
from .bounds import TOLERANCE


class Precision(NamedTuple):
    """A pair has converged when ‖Gv - λv‖ ≤ tolerance λ, which puts an eigenvalue that close.

    A product errs by c u λ₁, and the test can be met only while that is under tolerance λ. So a
    stage takes no λ under least_ratio λ₁, which allows for c up to tolerance least_ratio / u.
    """

    tolerance: float
    least_ratio: float


# Here c ≤ 450. A term is rounded h < 1,000 times, and its error is typically √h u.
PLAIN = Precision(TOLERANCE, 1e-3)
# Under half of what `holds_up` allows. Here c ≤ 1/3, which relies on errors that average out over
# the terms of a sum; where they do not, that check fails and the fit goes on in float64.
ROUGH = Precision(2e-6, 1e-2)

# An eigenvalue that the basis has missed, a relative gap g from one it has found, adds about g
# times its share of the start to the residual. At this many tolerances, it can hide only if that
# share is under 1% for every vector of the block. Closer eigenvalues count as copies of one.
_COPY_GAP = 100
_N_NEXT = 8  # pairs beyond those wanted, which steady the estimate of `residual_dof`


class Iteration(NamedTuple):
    """What stays the same from stage to stage."""

    pace: costs.Pace
    precision: Precision
    random: np.random.Generator


class Stage(NamedTuple):
    """The pairs that one run of the iteration delivers, and what it saw of the others."""

    values: Floats
    axes: Floats
    next_values: Floats  # the next few pairs, which are only roughly right
    next_axes: Floats
    ceiling: float  # of the first of those: its value plus its residual
    probes: Floats  # the random start, as rows
    images: Floats  # G times those
    n_steps: int


def run_stage(
    iteration: Iteration,
    multiply: Callable[[Floats], Floats],
    locked: Floats,
    count: int,
    floor: float,
    steps_before: int = 0,
) -> Stage | Stop:
    """Up to `count` pairs above the floor, and orthogonal to the locked rows.

    `multiply` takes rows to their products with G, within the complement of the locked ones.
    """
    (pace, precision, random), (n_locked, size) = iteration, locked.shape
    block = pace.block
    roomy = min(count + costs.SPARE_VECTORS, size - n_locked - 2 * block)
    capacity = max(costs.basis_capacity(count, block), roomy)
    basis, next_look = KrylovBasis(locked, block, capacity, random), count // block + 3
    history: list[tuple[int, float]] = []
    # With no restarts, size / block steps would span the whole space. Twenty times that is failure.
    for step in range(1, 500 + 20 * size // block):
        rows = basis.grow()
        images = multiply(rows)
        basis.absorb(images)
        if step == 1:
            start = rows, images
        if step < next_look and not basis.is_full:
            continue

        pairs = basis.ritz_pairs(precision.tolerance)
        n_found = _count_trusted(pairs.values[:count], floor, block, precision)
        excess = basis.worst_residual(pairs.first(n_found)) / precision.tolerance
        if excess <= 1:
            seen = pairs.first(max(n_found, min(n_found + _N_NEXT, basis.size // 3)))
            values, axes = seen.values, basis.vectors(seen)
            found = values[:n_found], axes[:n_found], values[n_found:], axes[n_found:]
            return Stage(*found, _ceiling(basis, pairs, n_found, floor), *start, step)
        history.append((step, excess))
        if (wait := costs.steps_until_next_look(pace, history, basis.size, steps_before)) is None:
            return TOO_SLOW
        next_look = step + wait
        if basis.is_full:  # keep those wanted, and a third of the others
            basis.restart(pairs.first(count + (capacity - count) // 3 // block * block))
    raise np.linalg.LinAlgError("The iteration for the leading components did not converge.")


def _ceiling(basis: KrylovBasis, pairs: RitzPairs, index: int, floor: float) -> float:
    """That pair's value plus its residual, or infinity if there is none above the floor."""
    pair = RitzPairs(*(part[index : index + 1] for part in pairs))
    if not pair.values.sum() > floor:
        return np.inf
    return float(pair.values[0]) * (1 + basis.worst_residual(pair))


def _count_trusted(values: Floats, floor: float, block: int, precision: Precision) -> int:
    """How many of these pairs this stage can deliver.

    A block of b vectors finds only b copies of a repeated eigenvalue. After so many there may be
    more, which the next stage's fresh start will show.
    """
    in_range = int(np.count_nonzero(values > max(precision.least_ratio * values[0], floor)))
    gap = _COPY_GAP * precision.tolerance
    for last in range(block - 1, in_range):
        if values[last + 1 - block] - values[last] <= gap * values[last]:
            return last + 1
    return in_range
