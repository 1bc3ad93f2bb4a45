"""Sending small tables down the leading route, which by cost alone only large ones take.

This is the only test code that knows how `fit` chooses a route.
"""

from contextlib import contextmanager
from math import inf
from unittest import mock

from jacobi_pca.fit import costs, routes
from jacobi_pca.fit.leading import leading

OPERATORS = ["data", "scatter"]  # what the iteration multiplies by
MAX_PRODUCTS = 1_000


@contextmanager
def leading_route(operator, block=None):
    """Iterate for as long as it takes. Blocks of 2 let a table of 40 columns hold the basis."""
    blocks = (block,) if block else costs.BLOCKS
    on_data, budget = costs.on_data, inf if operator == "data" else 0
    products = []

    def watched(A, lanczos, *arguments):
        def counted(V, multiply=lanczos.multiply):
            products.append(None)
            assert len(products) < MAX_PRODUCTS, "the iteration does not converge"
            return multiply(V)

        lanczos.multiply = counted
        return leading(A, lanczos, *arguments)

    with (
        mock.patch.multiple(costs, BLOCKS=blocks, beats_jacobi=lambda size, count: True),
        mock.patch.object(
            costs, "on_data", lambda *a, **k: on_data(*a, **k)._replace(budget=budget)
        ),
        mock.patch.object(costs.Plan, "until", lambda plan, cost: plan._replace(budget=inf)),
        mock.patch.object(routes, "leading", watched),
    ):
        yield
    assert products, "the fit did not take the leading route"
