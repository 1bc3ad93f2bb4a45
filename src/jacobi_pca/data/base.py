"""What the routes know of the data: the matrix A, through a few products."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..centring import Mean, Moments, unit_for
from ..native.dense import DenseProducts
from ..weights import Weights


class Options(NamedTuple):
    center: bool = True
    standardize: bool = False
    ddof: int = 1


class Matrix(ABC):
    """A matrix A that is never formed. The eigenvectors of AᵀA are wanted."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The order of AᵀA."""

    @property
    @abstractmethod
    def diagonal(self) -> Floats:
        """The diagonal of AᵀA."""

    @abstractmethod
    def scatter(self) -> Floats:
        """AᵀA."""

    @abstractmethod
    def times(self, V: Floats) -> Floats:
        """AV."""

    @abstractmethod
    def transposed_times(self, Y: Floats) -> Floats:
        """AᵀY."""

    def scatter_times(self, V: Floats, with_gram: bool = False) -> tuple[Floats, Floats]:
        """AᵀY for Y = AV, and YᵀY if it is asked for."""
        Y = self.times(V)
        gram = DenseProducts(Y).scatter()[0] if with_gram else np.empty((0, 0))
        return self.transposed_times(Y), gram


class Data(Matrix):
    """A is the data centred, scaled and weighted, with its constant columns left out.

    The moments are taken on first use. Asking for the scatter first lets one pass give both.
    """

    #: Whether products may be rounded to float32, and whether they now are.
    can_be_rough = False
    is_rough = False

    def __init__(self, X: Any, weights: Weights, options: Options) -> None:
        self.X = X
        self.n_features: int = X.shape[1]
        self.n_stored: int = X.size
        self.weights = weights
        self.options = options
        self._moments: Moments | None = None

    @abstractmethod
    def _measure(self) -> Moments: ...

    @abstractmethod
    def gram(self) -> Floats:
        """AAᵀ."""

    @abstractmethod
    def square_cost(self, of_rows: bool) -> float:
        """About how many operations `gram` takes, or else `scatter`."""

    @abstractmethod
    def product_cost(self, count: int) -> float:
        """About how many operations `scatter_times` takes on so many vectors."""

    def roughly(self) -> "Data":
        """The same data, with products in float32. Only if `can_be_rough`."""
        raise NotImplementedError

    @property
    def n_rows(self) -> int:
        return self.weights.n_rows

    @property
    def counts(self) -> Weights:
        """The number and weight of the samples."""
        return self.weights

    @property
    def mean(self) -> Mean:
        """In the data's own units."""
        moments = self.moments
        return moments.mean.times(1 / moments.unit) if moments.is_rescaled else moments.mean

    @property
    def moments(self) -> Moments:
        if self._moments is None:
            self._moments = self._measure()
        return self._moments

    @property
    def varying(self) -> Indices:
        """The column of the data behind each column of A."""
        return self.moments.varying

    @property
    def size(self) -> int:
        return len(self.moments.varying)

    @property
    def common_unit(self) -> float:
        """A power of two that keeps AᵀA in range, without standardizing."""
        unit, _, squares, is_rescaled, varying = self.moments
        if not is_rescaled:
            return 1.0
        with np.errstate(over="ignore"):
            own_units = unit_for(np.sqrt(squares)) * 2.0**150 * unit
        return float(own_units[varying].min(initial=2.0**1000))

    @property
    def gain(self) -> Floats:
        """What turns each centred column of X * unit into a column of A."""
        if self.options.standardize:
            return 1 / np.sqrt(self.moments.squares[self.varying])
        return self.common_unit / self.moments.unit[self.varying]

    @property
    def diagonal(self) -> Floats:
        gain = self.gain
        return self.moments.squares[self.varying] * gain * gain

    @property
    def divisor(self) -> float:
        """n - ddof, in the scale of the root weights."""
        return (self.counts.total - self.options.ddof) / self.weights.scale

    def column_deviations(self) -> Floats:
        return np.sqrt(self.moments.squares / self.divisor) / self.moments.unit

    def deviations(self, eigenvalues: Floats) -> Floats:
        """The standard deviations of the scores, from the eigenvalues of AᵀA."""
        if self.options.standardize:  # AᵀA is the correlation matrix
            return np.sqrt(eigenvalues)
        return np.sqrt(eigenvalues / self.divisor) / self.common_unit


class Transposed(Matrix):
    """Aᵀ in the place of A: its scatter is the Gram matrix of the rows."""

    def __init__(self, data: Data) -> None:
        self.data = data

    @property
    def size(self) -> int:
        return self.data.n_rows

    @property
    def diagonal(self) -> Floats:
        """The average: a row near the mean is short, but has the mean's rounding error too."""
        return np.full(self.size, self.data.diagonal.sum() / self.size)

    def scatter(self) -> Floats:
        return self.data.gram()

    def times(self, V: Floats) -> Floats:
        return self.data.transposed_times(V)

    def transposed_times(self, Y: Floats) -> Floats:
        return self.data.times(Y)
