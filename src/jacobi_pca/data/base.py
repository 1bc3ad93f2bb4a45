"""What the routes know of the data: the matrix A, through a few products."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Doubled, Floats, Indices
from ..centring import Mean, Moments, unit_for
from ..native.dense import DenseProducts
from ..weights import Weights
from .rounding import column_roundoffs, is_only_rounding


class Options(NamedTuple):
    center: bool = True
    standardize: bool = False
    ddof: int = 1
    keep_rounding: bool = False  # standardize even a column that varies only by its rounding


class ScoreProducts(NamedTuple):
    """Of the scores Y = AV."""

    image: Floats  # AᵀY
    gram: Floats  # YᵀY, about the means
    squares: Floats  # its diagonal, before the means were taken off
    means: Floats


class Matrix(ABC):
    """A matrix A that is never formed. The eigenvectors of AᵀA are wanted."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The order of AᵀA."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """The number of terms in each entry of AᵀA."""

    @property
    def null_axes(self) -> Floats:
        """Rows that A is known to send to 0."""
        return np.empty((0, self.size))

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

    def scatter_times(self, V: Floats) -> Floats:
        """AᵀAV."""
        return self.transposed_times(self.times(V))

    @abstractmethod
    def doubled_times(self, V: Floats) -> Floats:
        """AV in doubled precision."""

    def score_products(self, V: Floats, n_doubled: int) -> ScoreProducts:
        """With the last columns of AV in doubled precision."""
        Y = self._scores(V, n_doubled)
        gram = DenseProducts(Y).scatter()[0]
        return ScoreProducts(self.transposed_times(Y), gram, gram.diagonal(), np.zeros(len(gram)))

    def _scores(self, V: Floats, n_doubled: int) -> Floats:
        plain, doubled = np.hsplit(V, [V.shape[1] - n_doubled])
        return np.hstack([self.times(plain), *([self.doubled_times(doubled)] if n_doubled else [])])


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
        self.needs_centring = options.center
        self._moments: Moments | None = None

    @abstractmethod
    def _measure(self) -> Moments: ...

    @abstractmethod
    def gram(self) -> Floats:
        """AAᵀ."""

    @abstractmethod
    def columns(self, chosen: Indices) -> Floats:
        """Some columns of A."""

    @abstractmethod
    def doubled_transposed_times(self, Y: Floats) -> Floats:
        """AᵀY in doubled precision, for columns that are orthogonal to the `mean_direction`."""

    @abstractmethod
    def doubled_columns(self, chosen: Indices | slice) -> Doubled:
        """Some columns of A, before their gains and the weights."""

    def score_products(self, V: Floats, n_doubled: int) -> ScoreProducts:
        """The mean's own error shifts the scores by about the rounding that doubled precision is
        there to remove. So they are centred once more.
        """
        image, gram, totals = self._score_products(V, n_doubled)
        means = totals * (self.needs_centring / self.weights.scaled_total)
        return ScoreProducts(image, gram - np.outer(totals, means), gram.diagonal(), means)

    def _score_products(self, V: Floats, n_doubled: int) -> tuple[Floats, Floats, Floats]:
        Y = self._scores(V, n_doubled)
        totals = DenseProducts(Y).transposed_times(self.root_weights[:, None])[:, 0]
        return self.transposed_times(Y), DenseProducts(Y).scatter()[0], totals

    @abstractmethod
    def square_cost(self, of_rows: bool) -> float:
        """About how many operations `gram` takes, or else `scatter`."""

    @abstractmethod
    def product_cost(self, count: int) -> float:
        """About how many operations `scatter_times` takes on so many vectors."""

    def roughly(self) -> "Data":
        """The same data, with products in float32. Only if `can_be_rough`."""
        raise NotImplementedError

    def precisely(self) -> "Data":
        """The same matrix A, with products in float64."""
        return self

    @property
    def depth(self) -> int:
        return self.weights.n_rows

    @cached_property
    def root_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights.roots is None else self.weights.roots

    @property
    def mean_direction(self) -> Floats:
        """The unit row that centred columns are orthogonal to; no row, if they are not centred."""
        if not self.needs_centring:
            return np.empty((0, self.n_rows))
        return self.root_weights[None] / np.sqrt(self.weights.scaled_total)

    def roundoffs(self, moments: Moments) -> Floats | float:
        """The unit roundoff of each column; see `column_roundoffs`."""
        return column_roundoffs(self.X, *self._mean_and_spread(moments), self.weights.roots)

    def _mean_and_spread(self, moments: Moments) -> tuple[Floats, Floats]:
        spread = np.sqrt(moments.squares * (self.weights.scale / self.counts.total))
        return moments.mean.rounded / moments.unit, spread / moments.unit

    def _without_rounding(self, moments: Moments) -> Moments:
        """Under `standardize`, a column that varies only by its own rounding is constant."""
        center, standardize, _, keep_rounding = self.options
        if keep_rounding or not (center and standardize):
            return moments
        mean, spread = self._mean_and_spread(moments)
        if not is_only_rounding(mean, spread, 2.0**-11).any():  # even in half precision
            return moments
        is_constant = is_only_rounding(mean, spread, self.roundoffs(moments))
        squares = np.where(is_constant, 0.0, moments.squares)
        return moments._replace(squares=squares, varying=squares.nonzero()[0])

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
        unit, _, squares, is_rescaled, _ = self.moments
        deviations = np.sqrt(squares / self.divisor)
        return _in_own_units(deviations, unit) if is_rescaled else deviations

    def deviations(self, eigenvalues: Floats) -> Floats:
        """The standard deviations of the scores, from the eigenvalues of AᵀA."""
        if self.options.standardize:  # AᵀA is the correlation matrix
            return np.sqrt(eigenvalues)
        deviations, unit = np.sqrt(eigenvalues / self.divisor), self.common_unit
        return deviations if unit == 1 else _in_own_units(deviations, unit)


@np.errstate(over="ignore")
def _in_own_units(deviations: Floats, unit: Floats | float) -> Floats:
    return deviations / unit


class Transposed(Matrix):
    """Aᵀ in the place of A: its scatter is the Gram matrix of the rows."""

    def __init__(self, data: Data) -> None:
        self.data = data

    @property
    def size(self) -> int:
        return self.data.n_rows

    @property
    def depth(self) -> int:
        return self.data.size

    @property
    def null_axes(self) -> Floats:
        return self.data.mean_direction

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

    def doubled_times(self, V: Floats) -> Floats:
        return self.data.doubled_transposed_times(V)
