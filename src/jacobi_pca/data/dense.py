"""An array in memory, or mapped from a file. The kernels read it in blocks, as it is."""

import numpy as np

from ..arrays import Floats, Indices, Numbers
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
        self.needs_centring = options.center
        self._centred: DenseProducts | None = None
        self._unpicked: DenseProducts | None = None

    def roughly(self) -> Data:
        return DenseData(self.X, self.weights, self.options, is_rough=True)

    def _measure(self) -> Moments:
        return measure(self.X, self.weights, self.needs_centring, False, self.is_rough)[0]

    def scatter(self) -> Floats:
        moments, matrix = measure(self.X, self.weights, self.needs_centring, True, self.is_rough)
        assert matrix is not None
        self._moments = self._moments or moments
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
        constants = np.array([unit, *mean, unit])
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

    def scatter_times(self, V: Floats, with_gram: bool = False) -> tuple[Floats, Floats]:
        if with_gram or not self.size < self.n_features < 3 * self.size:
            return self._products.scatter_times(V, with_gram)
        # Multiplying some constant columns by 0 is faster than picking out the others.
        self._unpicked = self._unpicked or self._products_of(None)
        varying, padded = self.varying, np.zeros((V.shape[1], self.n_features)).T
        padded[varying] = V
        image, gram = self._unpicked.scatter_times(padded)
        return image[varying], gram

    def square_cost(self, of_rows: bool) -> float:
        in_float32 = self.is_rough or (self.X.itemsize == 1 and not of_rows)
        size = self.n_rows if of_rows else self.n_features
        return self.X.size * (size + READ_COST) * (0.5 if in_float32 else 1)

    def product_cost(self, count: int) -> float:
        is_in_place = self.X.strides[1] == self.X.itemsize == (4 if self.is_rough else 8)
        per_element = max(5 * count + 6, READ_COST) + (0 if is_in_place else READ_COST)
        return self.X.size * per_element * (0.55 if self.is_rough else 1)
