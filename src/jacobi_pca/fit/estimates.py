"""The eigenpairs of a rounded matrix, each with a bound on what the rounding did to it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..eigen.semidefinite import decompose_whole
from .bounds import REST_TOLERANCE, TOLERANCE, noise_level, uncancelled


class Estimates(NamedTuple):
    values: Floats  # descending, and not negative
    axes: Floats  # as rows
    doubts: Floats  # each exact eigenvalue is this close, once the smaller ones are apart

    @property
    def is_settled(self) -> np.ndarray:
        return self.doubts < TOLERANCE * self.values

    @property
    def ceilings(self) -> Floats:
        """An unsettled pair cannot disturb a settled one above this; see docs/accuracy.md."""
        return self.values + 2 * self.doubts

    def pick(self, chosen: Indices | np.ndarray | slice) -> "Estimates":
        return Estimates(self.values[chosen], self.axes[chosen], self.doubts[chosen])

    def sort(self) -> None:
        """In place, moving only the pairs that are out of order."""
        order = np.argsort(-self.values, kind="stable")
        moved = np.flatnonzero(order != np.arange(len(order)))
        for part in self:
            part[moved] = part[order[moved]]

    def settled(self) -> "Estimates":
        is_settled = self.is_settled
        n_settled = np.count_nonzero(is_settled)
        found = self.pick(slice(n_settled) if is_settled[:n_settled].all() else is_settled)
        found.sort()
        return found

    def suit_plain_scores(self, diagonal: Floats) -> bool:
        """Whether no axis can cancel so far that it needs doubled precision."""
        least = np.sqrt((self.values - self.doubts).clip(min=0))
        return bool((4 * noise_level(self.axes, diagonal) <= TOLERANCE * least).all())

    def suffice(self, count: int, max_rank: int) -> bool:
        """Whether the first `count` values are settled, and the sum of the others too."""
        is_settled = self.is_settled
        return np.count_nonzero(is_settled) == len(is_settled) or bool(
            is_settled[:count].all()
            and self.ceilings[~is_settled].max(initial=0) <= self.values[count - 1]
            and self.doubts[count:max_rank].sum()
            <= REST_TOLERANCE * self.values[count:max_rank].sum()
        )


def estimate(matrix: Floats, scales: Floats, error: float, is_singular: bool = False) -> Estimates:
    """Solve a matrix whose quadratic form is right to within error × Σ vₗ² scales[l]."""
    values, axes, shift = decompose_whole(matrix, scales, is_singular)
    # No scale is over the largest eigenvalue, so a narrow spectrum is settled at a glance.
    largest, smallest = values.item(0), values.item(-1)
    if shift == 0 and error * largest < TOLERANCE * smallest:
        doubts = np.empty(len(values))
        doubts.fill(error * largest)
        return Estimates(values, axes, doubts)
    exposure = uncancelled(axes, scales)
    if shift == 0:
        return Estimates(values, axes, error * exposure)
    found = Estimates((values - shift * exposure).clip(min=0), axes, (error + shift) * exposure)
    found.sort()
    return found
