"""An array in memory, or mapped from a file. The kernels read it in blocks, as it is."""

from copy import copy

import numpy as np

from ..arrays import Doubled, Floats, Indices, Numbers
from ..centring import Moments, measure
from ..native.dense import READ_COST, DenseProducts
from ..weights import Weights
from .base import Data, Options


class DenseData(Data):
    def __init__(
        self, X: Numbers, weights: Weights, options: Options, is_rough: bool = False
    ) -> None:
        super().__init__(X, weights, options)
        self.can_be_rough = X.dtype == np.float32 and weights.roots is None
        self.is_rough = is_rough
        self._centred: DenseProducts | None = None
        self._unpicked: DenseProducts | None = None

    def roughly(self) -> Data:
        return DenseData(self.X, self.weights, self.options, is_rough=True)

    def precisely(self) -> Data:
        twin = copy(self)
        twin.is_rough, twin._centred, twin._unpicked = False, None, None
        return twin

    def _measure(self) -> Moments:
        moments, _ = measure(self.X, self.weights, self.needs_centring, False, self.is_rough)
        return self._without_rounding(moments)

    def scatter(self) -> Floats:
        moments, matrix = measure(self.X, self.weights, self.needs_centring, True, self.is_rough)
        assert matrix is not None
        self._moments = self._moments or self._without_rounding(moments)
        if len(matrix) > self.size:
            kept = moments.varying.searchsorted(self.varying)
            matrix = matrix[np.ix_(kept, kept)]
        if self.options.standardize or moments.is_rescaled or self._moments.is_rescaled:
            gain = self.gain * (self._moments.unit / moments.unit)[self.varying]
            matrix *= gain
            matrix *= gain[:, None]
        return matrix

    @property
    def _products(self) -> DenseProducts:
        if self._centred is None:
            self._centred = self._products_of(self.varying if self.size < self.n_features else None)
        return self._centred

    def _products_of(self, columns: Indices | None) -> DenseProducts:
        """Of these columns, or of them all. A constant column is all zeros."""
        unit, mean, _, is_rescaled, varying = self.moments
        constants = np.array([unit, *mean, np.zeros_like(unit)])
        constants[3, varying] = self.gain
        if columns is not None:
            constants = constants.take(columns, axis=1)
        in_float32 = self.is_rough and not is_rescaled
        return DenseProducts(self.X, constants, columns, self.weights.roots, in_float32)

    def gram(self) -> Floats:
        return self._products.gram()

    def times(self, V: Floats) -> Floats:
        return self._products.times(V)

    def transposed_times(self, Y: Floats) -> Floats:
        return self._products.transposed_times(Y)

    def scatter_times(self, V: Floats) -> Floats:
        if not self.size < self.n_features < 3 * self.size:
            return self._products.scatter_times(V)
        # Multiplying some constant columns by 0 is faster than picking out the others.
        self._unpicked = self._unpicked or self._products_of(None)
        varying, padded = self.varying, np.zeros((V.shape[1], self.n_features)).T
        padded[varying] = V
        return self._unpicked.scatter_times(padded)[varying]

    def _score_products(self, V: Floats, n_doubled: int) -> tuple[Floats, Floats, Floats]:
        return self._products.score_products(V, n_doubled)

    def columns(self, chosen: Indices) -> Floats:
        return self._products_of(self.varying[chosen]).rows()

    def doubled_times(self, V: Floats) -> Floats:
        return self._products.doubled_times(V)

    def doubled_transposed_times(self, Y: Floats) -> Floats:
        return (self._products.doubled_combinations(Y.T * self.root_weights).high * self.gain).T

    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        return self._products_of(self.varying[chosen]).doubled_rows()

    def square_cost(self, of_rows: bool) -> float:
        in_float32 = self.is_rough or (self.X.itemsize == 1 and not of_rows)
        size = self.n_rows if of_rows else self.n_features
        return self.X.size * (size + READ_COST) * (0.5 if in_float32 else 1)

    def product_cost(self, count: int) -> float:
        is_in_place = self.X.strides[1] == self.X.itemsize == (4 if self.is_rough else 8)
        per_element = max(5 * count + 6, READ_COST) + (0 if is_in_place else READ_COST)
        return self.X.size * per_element * (0.55 if self.is_rough else 1)
