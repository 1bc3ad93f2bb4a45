"""SciPy sparse data. `sparse_centring.py` centres it without filling it in."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Doubled, Floats, Indices, slabs, tails_of
from ..centring import Mean
from ..native.dense import DenseProducts
from ..native.sizes import ENTRY_COST
from ..native.sparse import SparseProducts, as_float_rows, replace_columns
from .moments import Moments, measure, unit_for
from .operator import Data, Operator
from .samples import Samples
from .sparse_centring import CentredSparse, columns_to_fill, scale_columns


class SparseSamples(Samples):
    def measure(self, is_rough: bool = False) -> Data:
        S, unit = self._weighted_copy()
        total = self.weights.scaled_total
        sums, raw_squares = SparseProducts(S).moments(self.weights.all_roots())
        mean = Mean.zeros(self.n_features)
        mean.rounded[:] = sums / total if self.needs_centring else 0
        squares = raw_squares - sums * mean.rounded

        filled = columns_to_fill(mean.rounded, np.sqrt(squares.clip(min=0) / total))
        if len(filled):  # their squares have cancelled, so they are measured as dense columns are
            exact, _ = measure(self.X[:, filled].toarray(), self.weights, True, with_scatter=False)
            unit[filled], squares[filled] = exact.unit, exact.squares
            mean.rounded[filled], mean.remainder[filled] = exact.mean
        moments = Moments(unit, mean, squares, bool((unit != 1).any()), squares.nonzero()[0])
        moments = self._without_rounding(moments)
        return Data(moments, SparseOperator(self, moments, S, filled))

    def _weighted_copy(self) -> tuple[Any, Floats]:
        """The rows times their root weights, and the columns times their units; and the units."""
        S = as_float_rows(self.X)
        if self.weights.roots is not None:
            S.data *= np.repeat(self.weights.roots, np.diff(S.indptr))
            S.eliminate_zeros()
        largest = np.zeros(self.n_features)
        for part in slabs(S.nnz, 1):
            np.maximum.at(largest, S.indices[part], np.abs(S.data[part]))
        unit = unit_for(largest)
        unit[(unit < 2.0**150) & (unit > 2.0**-150)] = 1
        scale_columns(S, unit)
        return S, unit

    def measure_with_scatter(self, is_rough: bool, earlier: Data | None) -> tuple[Data, Floats]:
        data = earlier or self.measure()
        assert isinstance(data.A, SparseOperator)
        return data, data.A.centred.scatter(self.weights.scaled_total)

    def forming_cost(self, of_rows: bool, is_rough: bool) -> float:
        size, length = self.X.shape if of_rows else self.X.shape[::-1]
        return 4 * ENTRY_COST * self.X.nnz**2 / length + 200 * size**2

    def product_cost(self, count: int, is_rough: bool) -> float:
        return ENTRY_COST * max(count, 8) * (4 * self.X.nnz + 20 * sum(self.X.shape))


class SparseOperator(Operator):
    def __init__(self, samples: Samples, moments: Moments, S: Any, filled: Indices) -> None:
        """S is the samples' weighted copy, and is used up."""
        standardize, is_centred = samples.conventions.standardize, samples.needs_centring
        super().__init__(moments, samples.weights, standardize, is_centred)
        self._X, self._filled = samples.X, filled
        self._centring = moments.transform(standardize).without_gain()
        centred = CentredSparse.of(S, self._X, self._centring, filled, self.weights.roots)
        self.centred = centred.scaled(self._varying, self.gain)

    def times(self, V: Floats) -> Floats:
        return self.centred.times(V)

    def transposed_times(self, Y: Floats) -> Floats:
        return self.centred.transposed_times(Y)

    def gram(self) -> Floats:
        return self.centred.gram()

    def columns(self, chosen: Indices) -> Floats:
        return self.centred.columns(chosen)

    def doubled_times(self, V: Floats) -> Floats:
        high, low, m = self._exact_terms
        V = V * self.gain[:, None]
        of_mean = DenseProducts(V).doubled_combinations(m[None])
        scores = SparseProducts(high).times(np.vstack([V, -of_mean.high]), doubled=True)
        scores += SparseProducts(low).times(V) - of_mean.low
        return scores * self.weights.all_roots()[:, None]

    def doubled_transposed_times(self, Y: Floats) -> Floats:
        _, low, m = self._exact_terms
        Y = Y * self.weights.all_roots()[:, None]
        sums = SparseProducts(self._exact_columns).times(Y, doubled=True)
        small = SparseProducts(low).transposed_times(Y) - np.outer(m, sums[-1])
        return (sums[:-1] + small) * self.gain[:, None]

    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        return self._centring.applied_to(self._X, self._varying[chosen]).doubled_rows()

    @cached_property
    def _exact_terms(self) -> tuple[Any, Any, Floats]:
        """A before gains and weights is high + low - 1mᵀ. `high` ends with that column of ones."""
        X = sparse.csr_array(self._X[:, self._varying])
        high, low = as_float_rows(X), sparse.csr_array(X.shape)
        if X.dtype.kind in "iu" and X.dtype.itemsize == 8:
            X.sum_duplicates()
            low = sparse.csr_array((tails_of(X.data), X.indices, X.indptr), X.shape)
        unit, m, _, _ = self._centring.take(self._varying)
        for part in (high, low):
            scale_columns(part, unit)
        if len(filled := np.flatnonzero(np.isin(self._varying, self._filled))):
            centred, m[filled] = self.doubled_columns(filled), 0
            high, low = map(replace_columns, (high, low), (filled, filled), centred)
        return sparse.hstack([high, np.ones((self.n_rows, 1))], format="csr"), low, m

    @cached_property
    def _exact_columns(self) -> Any:
        return self._exact_terms[0].T.tocsr()
