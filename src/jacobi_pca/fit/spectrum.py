"""What every route returns."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats


class Spectrum(NamedTuple):
    """Eigenpairs of AᵀA. Those of zero variance are left out."""

    values: Floats  # descending and positive
    axes: Floats  # as rows
    rest: float = 0.0  # the sum of the eigenvalues that are not listed
    residual_dof: float = 0.0  # rest² over the sum of their squares

    def count_for(self, share: float) -> int:
        """The fewest pairs that hold more than this share of the variance."""
        held = np.cumsum(self.values / (self.values.sum() + self.rest))
        return min(int(held.searchsorted(share, side="right")) + 1, len(held))

    def truncated(self, count: int) -> "Spectrum":
        """The first `count` pairs, with the others added to the rest."""
        if count >= len(self.values):
            return self
        dropped = self.values[count:]
        rest = float(dropped.sum()) + self.rest
        concentration = float(np.square(dropped / rest).sum())
        if self.residual_dof:
            concentration += (self.rest / rest) ** 2 / self.residual_dof
        return Spectrum(self.values[:count], self.axes[:count], rest, 1 / concentration)
