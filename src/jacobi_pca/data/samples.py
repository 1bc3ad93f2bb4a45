"""The rows as they were given, with their weights. Measuring them gives `Data`."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..centring import Mean
from ..weights import Weights
from .moments import Moments
from .operator import Data
from .rounding import column_roundoffs, is_only_rounding


class Conventions(NamedTuple):
    """Which PCA of the rows is meant."""

    center: bool = True
    standardize: bool = False
    ddof: int = 1
    keep_rounding: bool = False  # standardize even a column that varies only by its rounding


class Samples(ABC):
    """A new kind of input is one subclass of this, and one of `Operator`. Neither ever changes."""

    can_be_rough = False  # whether products may be rounded to float32

    def __init__(self, X: Any, weights: Weights, conventions: Conventions) -> None:
        self.X, self.weights, self.conventions = X, weights, conventions
        self.n_rows, self.n_features = X.shape
        # These two differ for rows that stand in for others: see `StackedSamples`.
        self.counts, self.needs_centring = weights, conventions.center

    @abstractmethod
    def measure(self, is_rough: bool = False) -> Data:
        """Read the rows for their moments, refusing any entry that is not finite."""

    @abstractmethod
    def measure_with_scatter(self, is_rough: bool, earlier: Data | None) -> tuple[Data, Floats]:
        """The same, and AᵀA. An earlier measurement may be reused, if that saves any time."""

    @abstractmethod
    def forming_cost(self, of_rows: bool, is_rough: bool) -> float:
        """About how many operations AAᵀ takes, or else AᵀA."""

    @abstractmethod
    def product_cost(self, count: int, is_rough: bool) -> float:
        """About how many operations AᵀAV takes, for so many vectors."""

    @property
    def divisor(self) -> float:
        """n - ddof, in the scale of the root weights."""
        return (self.counts.total - self.conventions.ddof) / self.weights.scale

    def mean(self, moments: Moments) -> Mean:
        """In the data's own units."""
        return moments.mean.times(1 / moments.unit) if moments.is_rescaled else moments.mean

    def roundoffs(self, moments: Moments) -> Floats | float:
        """The unit roundoff of each column; see `column_roundoffs`."""
        mean, spread = self.mean(moments).rounded, self._spread(moments)
        return column_roundoffs(self.X, mean, spread, self.weights.roots)

    def _spread(self, moments: Moments) -> Floats:
        return np.sqrt(moments.squares * (self.weights.scale / self.counts.total)) / moments.unit

    def _without_rounding(self, moments: Moments) -> Moments:
        """Under `standardize`, a column that varies only by its own rounding is constant."""
        center, standardize, _, keep_rounding = self.conventions
        if keep_rounding or not (center and standardize):
            return moments
        mean, spread = self.mean(moments).rounded, self._spread(moments)
        if not is_only_rounding(mean, spread, 2.0**-11).any():  # even in half precision
            return moments
        is_constant = is_only_rounding(mean, spread, self.roundoffs(moments))
        squares = np.where(is_constant, 0.0, moments.squares)
        return moments._replace(squares=squares, varying=squares.nonzero()[0])
