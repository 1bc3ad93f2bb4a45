"""An array in memory, or mapped from a file. The kernels read it in blocks, as it is."""

from functools import cached_property

import numpy as np

from ..arrays import Doubled, Floats, Indices, Numbers
from ..native.dense import DenseProducts
from ..native.sizes import READ_COST, Rates, weighted
from ..weights import Weights
from .moments import Moments, measure
from .operator import Data, Operator, ScoreSums
from .samples import Conventions, Samples
from .transform import ColumnTransform


def narrow_cost(count: int, rates: Rates = (5.3, 11)) -> float:
    """Of AᵀAV with so many vectors, for each entry of A."""
    return weighted(rates, count, 1)


class DenseSamples(Samples):
    def __init__(self, X: Numbers, weights: Weights, conventions: Conventions) -> None:
        super().__init__(X, weights, conventions)
        self.can_be_rough = X.itemsize == 4 and X.dtype == np.float32 and weights.roots is None

    def measure(self, is_rough: bool = False) -> Data:
        moments, _ = measure(self.X, self.weights, self.needs_centring, False, is_rough)
        moments = self._without_rounding(moments)
        return Data(moments, DenseOperator(self, moments, is_rough))

    def measure_with_scatter(self, is_rough: bool, earlier: Data | None) -> tuple[Data, Floats]:
        """The pass that forms the scatter gives the moments for nothing, so none are reused."""
        measured, matrix = measure(self.X, self.weights, self.needs_centring, True, is_rough)
        assert matrix is not None
        moments = self._without_rounding(measured)
        A = DenseOperator(self, moments, is_rough)
        if A.n_columns < len(matrix):
            kept = measured.varying.searchsorted(moments.varying)
            matrix = matrix[np.ix_(kept, kept)]
        if self.conventions.standardize or moments.is_rescaled:
            gain = A.gain
            matrix *= gain
            matrix *= gain[:, None]
        return Data(moments, A), matrix

    def forming_cost(self, of_rows: bool, is_rough: bool) -> float:
        in_float32 = is_rough or (self.X.itemsize == 1 and not of_rows)
        size = self.n_rows if of_rows else self.n_features
        return self.X.size * (size + READ_COST) * (0.5 if in_float32 else 1)

    def product_cost(self, count: int, is_rough: bool) -> float:
        is_in_place = self.X.strides[1] == self.X.itemsize == (4 if is_rough else 8)
        per_element = narrow_cost(count) + (0 if is_in_place else READ_COST)
        return self.X.size * per_element * (0.7 if is_rough else 1)


class DenseOperator(Operator):
    def __init__(self, samples: Samples, moments: Moments, is_rough: bool) -> None:
        standardize, is_centred = samples.conventions.standardize, samples.needs_centring
        super().__init__(moments, samples.weights, standardize, is_centred)
        self._samples, self.is_rough = samples, is_rough

    def in_float64(self) -> Operator:
        return DenseOperator(self._samples, self._moments, is_rough=False)

    @cached_property
    def _transform(self) -> ColumnTransform:
        return self._moments.transform(self.is_standardized)

    def _products_of(self, columns: Indices | None) -> DenseProducts:
        """Of these columns of X, or of them all. A constant column is all zeros."""
        transform = self._transform if columns is None else self._transform.take(columns)
        in_float32 = self.is_rough and not self._moments.is_rescaled
        return DenseProducts(self._samples.X, transform, columns, self.weights.roots, in_float32)

    @cached_property
    def _products(self) -> DenseProducts:
        all_vary = self.n_columns == self._samples.n_features
        return self._products_of(None if all_vary else self._varying)

    @cached_property
    def _unpicked(self) -> DenseProducts:
        return self._products_of(None)

    def times(self, V: Floats) -> Floats:
        return self._products.times(V)

    def transposed_times(self, Y: Floats) -> Floats:
        return self._products.transposed_times(Y)

    def scatter_times(self, V: Floats) -> Floats:
        n_features = self._samples.n_features
        if not self.n_columns < n_features < 3 * self.n_columns:
            return self._products.scatter_times(V)
        # Multiplying some constant columns by 0 is faster than picking out the others.
        padded = np.zeros((V.shape[1], n_features)).T
        padded[self._varying] = V
        return self._unpicked.scatter_times(padded)[self._varying]

    def gram(self) -> Floats:
        return self._products.gram()

    def columns(self, chosen: Indices) -> Floats:
        return self._products_of(self._varying[chosen]).rows()

    def doubled_times(self, V: Floats) -> Floats:
        return self._products.doubled_times(V)

    def doubled_transposed_times(self, Y: Floats) -> Floats:
        mixtures = Y.T * self.weights.all_roots()
        return (self._products.doubled_combinations(mixtures).high * self.gain).T

    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        return self._products_of(self._varying[chosen]).doubled_rows()

    def score_sums(self, V: Floats, n_doubled: int) -> ScoreSums:
        return ScoreSums(*self._products.score_products(V, n_doubled))
