"""What every route returns."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .bounds import is_noise


class Spectrum(NamedTuple):
    """Eigenpairs of AᵀA. Those of zero variance are left out."""

    values: Floats  # descending and positive
    axes: Floats  # as rows
    rest: float = 0.0  # the sum of the eigenvalues that are not listed
    residual_dof: float = 0.0  # rest² over the sum of their squares
    next_value: float = np.inf  # about the largest of them, if that is known

    def count_for(self, share: float) -> int:
        """The fewest pairs that hold more than this share of the variance."""
        held = np.cumsum(self.values / (self.values.sum() + self.rest))
        return min(int(held.searchsorted(share, side="right")) + 1, len(held))

    def with_rest(self, rest: float, concentration: float) -> "Spectrum":
        """Given the sum of the other eigenvalues, and an estimate of Σ (λ / rest)² over them."""
        fewest, most = max(1.0, rest / self.values[-1]), self.axes.shape[1] - len(self.values)
        return self._replace(rest=rest, residual_dof=min(max(1 / concentration, fewest), most))

    def without_noise(self, diagonal: Floats) -> "Spectrum":
        """Drop the last pairs if they are noise. Noise above a real variance keeps its place."""
        real = np.flatnonzero(~is_noise(self.values, self.axes, diagonal))
        count = len(self.values) if self.rest else real.max(initial=0) + 1
        return self._replace(values=self.values[:count], axes=self.axes[:count])

    def truncated(self, count: int) -> "Spectrum":
        """The first `count` pairs, with the others added to the rest."""
        if count >= len(self.values):
            return self
        dropped = self.values[count:]
        rest = float(dropped.sum()) + self.rest
        concentration = float(np.square(dropped / rest).sum())
        if self.residual_dof:
            concentration += (self.rest / rest) ** 2 / self.residual_dof
        return Spectrum(self.values[:count], self.axes[:count], rest, 1 / concentration, dropped[0])
