"""Fit the rates of the cost model to this machine, and print them beside those in the source.

Each formula is linear in its rates, so calling it with unit vectors gives its terms. Non-negative
least squares then makes the relative errors small. The unit of time is one operation of a scatter.
"""

from argparse import Namespace
from collections.abc import Callable
from functools import cache, partial
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import nnls

from benchmarks import inputs, report
from benchmarks.measure import OURS, Job, race
from jacobi_pca.data import Conventions, dense, open_samples
from jacobi_pca.eigen.lanczos import KrylovBasis
from jacobi_pca.fit import costs, iteration, plan, routes, solver
from jacobi_pca.fit.attempts import Attempt
from jacobi_pca.fit.sides import ColumnSide
from jacobi_pca.native.dense import DenseProducts


@cache
def table(size: int) -> np.ndarray:
    return inputs.gaussian(4 * size, size, decay=0.5)


@cache
def scatter(size: int) -> np.ndarray:
    return DenseProducts(table(size) - table(size).mean(axis=0)).scatter()[0]


def seconds(job: Job) -> float:
    return race({OURS: job}, rounds=2, seconds=0.05)[OURS]


@cache
def unit() -> float:
    X = table(1024)
    return seconds(DenseProducts(X).scatter) / (X.size * X.shape[1])


def time_route(attempt: Attempt, size: int, k: int) -> float:
    job, _ = solver.pose(open_samples(table(size), None, Conventions()), k)
    return seconds(partial(attempt.route, solver.prepare(attempt, job, None), attempt)) / unit()


def time_matrix_product(size: int, block: int) -> float:
    return seconds(partial(DenseProducts(scatter(size)).times, table(size)[:block].T)) / unit()


def time_data_product(block: int) -> float:
    X = table(2048)
    return seconds(partial(DenseProducts(X).scatter_times, X[:block].T)) / unit() / X.size


def time_upkeep(size: int, k: int, block: int) -> float:
    n_steps = costs.basis_capacity(k, block) // block

    def fill_basis() -> None:
        basis = KrylovBasis(np.empty((0, size)), block, n_steps * block, np.random.default_rng(0))
        for step in range(n_steps):
            basis.grow()
            basis.absorb(table(size)[step * block :][:block])

    return seconds(fill_basis) / n_steps / unit()


def count_steps(k: int, block: int) -> float:
    G, eager = scatter(1536), costs.Pace(block, step_cost=np.inf, expected_steps=0)
    how = iteration.Iteration(eager, iteration.PLAIN, np.random.default_rng(0))
    stage: Any = iteration.run_stage(how, lambda rows: rows @ G, G[:0], k, 0.0)
    return stage.n_steps


SIZES, BLOCKS = (96, 192, 384, 768, 1536), costs.BLOCKS
whole = Attempt(routes.jacobi_on_columns, ColumnSide, needs_matrix=True)
FORMULAS: dict[Callable[..., float], tuple[Callable[..., float], list[tuple[int, ...]]]] = {
    costs.jacobi: (lambda size: time_route(whole, size, size), [*product((48, *SIZES))]),
    costs.some_axes: (
        partial(time_route, plan.on_some_axes(ColumnSide)),
        [(size, size // part) for size, part in product(SIZES, (2, 4, 16))],
    ),
    costs.matrix_product: (time_matrix_product, [*product((768, 1536, 2048), BLOCKS)]),
    dense.narrow_cost: (time_data_product, [*product(BLOCKS)]),
    costs.step_upkeep: (time_upkeep, [*product((384, 1536), (4, 24, 96), BLOCKS)]),
    costs.usual_steps: (count_steps, [*product((2, 8, 24, 96), BLOCKS)]),
}


def refit(
    formula: Callable[..., float], measure: Callable[..., float], cases: list[tuple[int, ...]]
) -> list[str]:
    """The rates and their worst error: as they are, and as fitted."""
    current = signature(formula).parameters["rates"].default
    terms = np.array([[formula(*case, rates) for rates in np.eye(len(current))] for case in cases])
    relative = terms / np.array([[measure(*case)] for case in cases])
    scales = relative.max(axis=0)
    fitted = nnls(relative / scales, np.ones(len(cases)))[0] / scales
    cells = []
    for rates in (current, fitted):
        worst = np.abs(relative @ rates - 1).max()
        cells += [", ".join(f"{rate:.2g}" for rate in rates), f"{worst:.0%}"]
    return cells


def run(options: Namespace) -> bool:
    report.header("Formula", "Rates in the source", "Worst error", "Fitted here", "Worst error")
    for formula, (measure, cases) in FORMULAS.items():
        name = f"`{formula.__module__.removeprefix('jacobi_pca.')}.{formula.__name__}`"
        if report.is_selected(name, options.filters):
            report.line(name, *refit(formula, measure, cases))
    return True
