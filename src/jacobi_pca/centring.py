"""The mean that rows are centred on, held to twice the precision of a float.

Timestamps near 1.7e18 have a float every 256 ns, so a rounded mean could be off by more than their
spread. Release 0.1.0's pickles name `Mean` here, so it keeps this path and these two fields.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .native import kernels


class Mean(NamedTuple):
    """The mean is the sum of the two."""

    rounded: Floats
    remainder: Floats

    @classmethod
    def zeros(cls, n_columns: int) -> "Mean":
        return cls(np.zeros(n_columns), np.zeros(n_columns))

    def plus(self, step: Floats) -> "Mean":
        moved = np.array(self)
        kernels.products.move_mean(moved, step)
        return Mean(moved[0], moved[1])

    def toward(self, other: "Mean", share: float) -> tuple["Mean", Floats]:
        """The mean that lies this share of the way to the other; and the whole way, in two rows."""
        moved, step = np.array(self), np.empty((2, len(self.rounded)))
        kernels.products.move_toward(moved, np.array(other), share, step)
        return Mean(moved[0], moved[1]), step

    def times(self, power_of_two: Floats) -> "Mean":
        return Mean(self.rounded * power_of_two, self.remainder * power_of_two)
