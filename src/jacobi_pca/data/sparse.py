"""SciPy sparse data, centred without being filled in: A = S - r mᵀ, with r the root weights.

Subtracting the mean m after a product cancels digits if m is large beside the spread. That takes a
column with over half its weight on stored entries, so those columns alone are centred explicitly.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Doubled, Floats, Indices, slabs, tails_of
from ..centring import Mean, Moments, measure, unit_for
from ..native.dense import DenseProducts
from ..native.sparse import ENTRY_COST, SparseProducts, as_float_rows, replace_columns
from .base import Data


class SparseData(Data):
    def _measure(self) -> Moments:
        """Take the moments, and build S and m."""
        moments, S, implicit = self._centre()
        self._moments = self._without_rounding(moments)
        if self.size < self.n_features:
            S = S[:, self.varying]
            S.sort_indices()
        _scale_columns(S, self.gain)
        self._S, self._m = S, implicit[self.varying] * self.gain
        return self._moments

    @property
    def _factors(self) -> tuple[Any, Floats]:
        if self._moments is None:
            self._measure()
        return self._S, self._m

    @property
    def _products(self) -> SparseProducts:
        return SparseProducts(self._factors[0])

    def _centre(self) -> tuple[Moments, Any, Floats]:
        """The moments, and S and m for all the columns of X * unit."""
        S = as_float_rows(self.X)
        if self.weights.roots is not None:
            S.data *= np.repeat(self.root_weights, np.diff(S.indptr))
            S.eliminate_zeros()
        largest = np.zeros(self.n_features)
        for part in slabs(S.nnz, 1):
            np.maximum.at(largest, S.indices[part], np.abs(S.data[part]))
        unit = unit_for(largest)
        unit[(unit < 2.0**150) & (unit > 2.0**-150)] = 1
        _scale_columns(S, unit)

        total = self.weights.scaled_total
        sums, raw_squares = SparseProducts(S).moments(self.root_weights)
        implicit = sums / total if self.options.center else np.zeros(self.n_features)
        squares = raw_squares - sums * implicit
        mean = Mean(implicit.copy(), np.zeros(self.n_features))

        filled = np.flatnonzero(squares < 0.5 * raw_squares)
        if len(filled):
            part = self.X[:, filled].toarray()
            exact, _ = measure(part, self.weights, center=True, with_scatter=False)
            constants = np.array([exact.unit, *exact.mean, np.ones(len(filled))])
            S = replace_columns(
                S, filled, DenseProducts(part, constants, None, self.weights.roots).rows()
            )
            unit[filled], squares[filled], implicit[filled] = exact.unit, exact.squares, 0
            mean.rounded[filled], mean.remainder[filled] = exact.mean
        return (
            Moments(unit, mean, squares, bool((unit != 1).any()), squares.nonzero()[0]),
            S,
            implicit,
        )

    def scatter(self) -> Floats:
        _, m = self._factors
        matrix = self._products.scatter()
        matrix -= np.outer(m, m * self.weights.scaled_total)  # since Sᵀr = m rᵀr
        return matrix

    def gram(self) -> Floats:
        S, m = self._factors
        matrix = SparseProducts(S.T.tocsr()).scatter()
        # AAᵀ = SSᵀ - hrᵀ - rhᵀ, with h = Sm - r mᵀm / 2
        h = self._products.times(m[:, None])[:, 0] - self.root_weights * (np.square(m).sum() / 2)
        matrix -= np.outer(h, self.root_weights)
        matrix -= np.outer(self.root_weights, h)
        return matrix

    def times(self, V: Floats) -> Floats:
        return _less_outer(self._products.times(V), self.root_weights, self._factors[1], V)

    def transposed_times(self, Y: Floats) -> Floats:
        return _less_outer(
            self._products.transposed_times(Y), self._factors[1], self.root_weights, Y
        )

    def columns(self, chosen: Indices) -> Floats:
        S, m = self._factors
        return S[:, chosen].toarray() - np.outer(self.root_weights, m[chosen])

    def doubled_times(self, V: Floats) -> Floats:
        high, low, m = self._exact_factors
        V = V * self.gain[:, None]
        of_mean = DenseProducts(V).doubled_combinations(m[None])
        scores = SparseProducts(high).times(np.vstack([V, -of_mean.high]), doubled=True)
        scores += SparseProducts(low).times(V) - of_mean.low
        return scores * self.root_weights[:, None]

    def doubled_transposed_times(self, Y: Floats) -> Floats:
        _, low, m = self._exact_factors
        Y = Y * self.root_weights[:, None]
        sums = SparseProducts(self._exact_columns).times(Y, doubled=True)
        small = SparseProducts(low).transposed_times(Y) - np.outer(m, sums[-1])
        return (sums[:-1] + small) * self.gain[:, None]

    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        columns, (unit, mean, *_) = self.varying[chosen], self.moments
        constants = np.array([unit, *mean, unit])[:, columns]
        return DenseProducts(self.X[:, columns].toarray(), constants).doubled_rows()

    @cached_property
    def _exact_factors(self) -> tuple[Any, Any, Floats]:
        """A before gains and weights is high + low - 1mᵀ. `high` ends with that column of ones."""
        X = sparse.csr_array(self.X[:, self.varying])
        high = as_float_rows(X)
        low = sparse.csr_array(X.shape)
        if X.dtype.kind in "iu" and X.dtype.itemsize == 8:
            X.sum_duplicates()
            low = sparse.csr_array((tails_of(X.data), X.indices, X.indptr), X.shape)
        for part in (high, low):
            _scale_columns(part, self.moments.unit[self.varying])
        m = self.moments.mean.rounded[self.varying]
        if len(filled := np.flatnonzero((self._factors[1] == 0) & (m != 0))):
            centred, m[filled] = self.doubled_columns(filled), 0
            high, low = map(replace_columns, (high, low), (filled, filled), centred)
        return sparse.hstack([high, np.ones((self.n_rows, 1))], format="csr"), low, m

    @cached_property
    def _exact_columns(self) -> Any:
        return self._exact_factors[0].T.tocsr()

    def square_cost(self, of_rows: bool) -> float:
        size, length = self.X.shape if of_rows else self.X.shape[::-1]
        return 4 * ENTRY_COST * self.X.nnz**2 / length + 200 * size**2

    def product_cost(self, count: int) -> float:
        return ENTRY_COST * max(count, 8) * (4 * self.X.nnz + 20 * sum(self.X.shape))


def _less_outer(product: Floats, left: Floats, right: Floats, factor: Floats) -> Floats:
    """product - left (rightᵀ factor)."""
    product -= left[:, None] * DenseProducts(factor).transposed_times(right[:, None]).T
    return product


def _scale_columns(S: Any, factors: Floats) -> None:
    if (factors != 1).any():
        for part in slabs(S.nnz, 1):
            S.data[part] *= factors[S.indices[part]]
