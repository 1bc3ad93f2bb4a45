"""A few rows that stand in for many, which they match in scatter but not in mean or number."""

from ..arrays import Floats
from ..centring import Mean
from ..weights import Weights, as_weights
from .dense import DenseSamples
from .moments import Moments
from .samples import Conventions


class StackedSamples(DenseSamples):
    """The rows are centred already. `counts`, `mean` and `roundoffs` are those of the many."""

    def __init__(
        self,
        rows: Floats,
        row_weights: Floats,
        conventions: Conventions,
        counts: Weights,
        mean: Mean,
        roundoffs: Floats | float,
    ) -> None:
        super().__init__(rows, as_weights(row_weights, len(rows)), conventions)
        self.counts, self.needs_centring = counts, False
        self._mean, self._roundoffs = mean, roundoffs

    def mean(self, moments: Moments) -> Mean:
        return Mean(self._mean.rounded.copy(), self._mean.remainder.copy())

    def roundoffs(self, moments: Moments) -> Floats | float:
        return self._roundoffs
