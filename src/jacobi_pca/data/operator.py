"""All that a route knows of the data: its moments, and the matrix A through a few products."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..arrays import Doubled, Floats, Indices
from ..native.dense import DenseProducts
from ..weights import Weights
from .moments import Moments

Product: TypeAlias = Callable[[Floats], Floats]


class ScoreSums(NamedTuple):
    """Of the scores Y = AV."""

    image: Floats  # AᵀY
    dots: Floats  # YᵀY
    totals: Floats  # Σ y √w, which is 0 but for the error of the mean


def partly_doubled(plain: Product, doubled: Product, V: Floats, n_doubled: int) -> Floats:
    """A product with V: by the second function for its last columns, and the first for the rest."""
    first, last = np.hsplit(V, [V.shape[1] - n_doubled])
    return np.hstack([plain(first), doubled(last)] if n_doubled else [plain(first)])


class Operator(ABC):
    """A: the data centred, scaled and weighted, less its constant columns. It is never formed."""

    is_rough = False  # its products are rounded to float32

    def __init__(
        self, moments: Moments, weights: Weights, standardize: bool, is_centred: bool
    ) -> None:
        self._moments, self._varying = moments, moments.varying
        self.weights, self.is_standardized, self.is_centred = weights, standardize, is_centred
        self.n_rows, self.n_columns = weights.n_rows, len(moments.varying)

    @property
    def gain(self) -> Floats:
        return self._moments.gain(self.is_standardized)

    @abstractmethod
    def times(self, V: Floats) -> Floats:
        """AV."""

    @abstractmethod
    def transposed_times(self, Y: Floats) -> Floats:
        """AᵀY."""

    def scatter_times(self, V: Floats) -> Floats:
        """AᵀAV."""
        return self.transposed_times(self.times(V))

    @abstractmethod
    def gram(self) -> Floats:
        """AAᵀ. The scatter AᵀA comes with the moments: see `Samples.measure_with_scatter`."""

    @abstractmethod
    def columns(self, chosen: Indices) -> Floats:
        """Some columns of A."""

    @abstractmethod
    def doubled_times(self, V: Floats) -> Floats:
        """AV in doubled precision."""

    @abstractmethod
    def doubled_transposed_times(self, Y: Floats) -> Floats:
        """AᵀY in doubled precision, for columns that are orthogonal to the `mean_direction`."""

    @abstractmethod
    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        """Some columns of A, before their gains and the weights."""

    def score_sums(self, V: Floats, n_doubled: int) -> ScoreSums:
        """With the last columns of AV in doubled precision."""
        Y = partly_doubled(self.times, self.doubled_times, V, n_doubled)
        scores = DenseProducts(Y)
        totals = scores.transposed_times(self.weights.all_roots()[:, None])[:, 0]
        return ScoreSums(self.transposed_times(Y), scores.scatter()[0], totals)

    def in_float64(self) -> "Operator":
        """The same A, with products that are not rough."""
        return self

    @property
    def mean_direction(self) -> Floats:
        """The unit row that centred columns are orthogonal to; no row, if they are not centred."""
        if not self.is_centred:
            return np.empty((0, self.n_rows))
        return self.weights.all_roots()[None] / np.sqrt(self.weights.scaled_total)


class Data(NamedTuple):
    """What `Samples.measure` returns."""

    moments: Moments
    A: Operator

    @property
    def diagonal(self) -> Floats:
        return self.moments.diagonal(self.A.is_standardized)
