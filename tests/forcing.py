"""Sending small tables down the leading route, which by cost alone only large ones take.

This is the only test code that knows how `fit` chooses a route.
"""

from contextlib import contextmanager
from math import inf
from unittest import mock

from jacobi_pca.data.dense import DenseData
from jacobi_pca.data.sparse import SparseData
from jacobi_pca.fit import routes
from jacobi_pca.fit.leading import leading

OPERATORS = ["data", "scatter"]  # what the iteration multiplies by
MAX_PRODUCTS = 1_000


@contextmanager
def leading_route(operator, block=None):
    """Iterate for as long as it takes. Blocks of 2 let a table of 40 columns hold the basis."""
    blocks = {"_SMALL_BLOCK": block, "_LARGE_BLOCK": block} if block else {}
    square_cost = inf if operator == "data" else -inf
    products = []

    def watched(A, lanczos, *arguments):
        def counted(V, multiply=lanczos.multiply):
            products.append(None)
            assert len(products) < MAX_PRODUCTS, "the iteration does not converge"
            return multiply(V)

        lanczos.multiply = counted
        return leading(A, lanczos, *arguments)

    with (
        mock.patch.multiple(routes, _jacobi_cost=lambda size: float(size) ** 20, **blocks),
        mock.patch.object(DenseData, "square_cost", return_value=square_cost),
        mock.patch.object(SparseData, "square_cost", return_value=square_cost),
        mock.patch.object(routes, "leading", watched),
    ):
        yield
    assert products, "the fit did not take the leading route"
