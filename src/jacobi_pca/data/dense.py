"""An array in memory, or mapped from a file. The kernels read it in blocks, as it is."""

import numpy as np

from ..arrays import Floats, Numbers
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
            unit, mean, _, is_rescaled = self.moments
            constants, columns = np.array([unit, *mean, unit]), None
            if self.size < self.n_features:
                constants, columns = constants.take(self.varying, axis=1), self.varying
            constants[3] = self.gain
            in_float32 = self.is_rough and not is_rescaled
            self._centred = DenseProducts(
                self.X, constants, columns, self.weights.roots, in_float32
            )
        return self._centred

    def gram(self) -> Floats:
        return self._products.gram()

    def times(self, V: Floats) -> Floats:
        return self._products.times(V)

    def transposed_times(self, Y: Floats) -> Floats:
        return self._products.transposed_times(Y)

    def scatter_times(self, V: Floats, with_gram: bool = False) -> tuple[Floats, Floats]:
        if self.size > 8192:  # a block of whole rows would not stay in cache
            return super().scatter_times(V, with_gram)
        return self._products.scatter_times(V, with_gram)

    def square_cost(self, of_rows: bool) -> float:
        in_float32 = self.is_rough or (self.X.itemsize == 1 and not of_rows)
        size = self.n_rows if of_rows else self.n_features
        return self.X.size * (size + READ_COST) * (0.5 if in_float32 else 1)

    def product_cost(self, count: int) -> float:
        return self.X.size * (5 * count + 2 * READ_COST) * (0.5 if self.is_rough else 1)
