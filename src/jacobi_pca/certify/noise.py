"""Step 6: which exact variances are only rounding noise, and which are real."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Indices
from .certificate import Certificate, cluster_starts
from .interval import Interval

# A deviation is noise up to this share of the columns that its axis involves. A fit may report 0
# for up to 2(2 + √128)u of them (docs/accuracy.md), and this is the next power of two.
NOISE = 32 * UNIT_ROUNDOFF


@dataclass(frozen=True)
class Proof:
    """A certificate whose eigenvalues are each noise, or real, or not yet known to be either."""

    certificate: Certificate
    starts: Indices  # of the clusters
    levels: np.ndarray  # the highest ν in each eigenvalue's cluster
    is_noise: np.ndarray
    is_real: np.ndarray

    @cached_property
    def sizes(self) -> Interval:
        return abs(self.certificate.values)

    @cached_property
    def smallest_real(self) -> Interval:
        """It is 0 if there is none."""
        low = self.sizes.low[~self.is_noise].min(initial=np.inf)
        high = self.sizes.high[self.is_real].min(initial=np.inf)
        return Interval(low, high) if low < np.inf else Interval.of(0)

    @cached_property
    def is_in_doubt(self) -> np.ndarray:
        """Where a claim might yet be right, if what is still unknown proves to be noise."""
        is_unknown = ~self.is_noise & ~self.is_real
        is_smaller = self.sizes.low <= self.sizes.high[is_unknown].max(initial=-1)
        return is_smaller | (self.is_noise & is_unknown.any())

    def places(self, claimed: Interval) -> Indices:
        """The index of the exact eigenvalue that each claim stands for, largest first.

        A fit may report noise as it is, or as 0. So noise that is larger than some real eigenvalue
        keeps its place if a claim lies near it, and goes where 0 would if none does.
        """
        values, keys = self.certificate.values, self.certificate.values.low.copy()
        for i in np.flatnonzero(self.is_noise & (self.sizes.low > self.smallest_real.high)):
            if not ((claimed.low <= values.high[i]) & (values.low[i] <= claimed.high)).any():
                keys[i] = 0
        return np.argsort(-keys, kind="stable")[: len(claimed.low)]

    def group(self, index: int) -> Indices:
        """The eigenvalues whose axes are judged together with this one's."""
        if self.is_noise[index]:
            return np.flatnonzero(self.is_noise)
        after = self.starts.searchsorted(index, "right")
        stop = self.starts[after] if after < len(self.starts) else len(self.levels)
        return np.arange(self.starts[after - 1], stop)


class NoiseCount:
    """How many eigenvalues are noise when every column has length 1, as far as anyone asks.

    A real variance in small units can hide in a cluster with the noise of large columns. This count
    is free of units, so it shows whether one does.
    """

    def __init__(
        self, normalised: Iterator[Certificate], least: float, breadth: float, least_square: float
    ) -> None:
        """The noise levels of that problem lie between `least` and `breadth` times as much."""
        self._certificates, self._sizes = normalised, Interval(np.zeros(0), np.zeros(0))
        self._least, self.breadth = least, breadth
        self.sure_level = least * breadth * least_square  # what is under this counts on any axis

    def confirms(self, n_noise: int, n_near: int) -> bool:
        """`n_near` other eigenvalues may be under the highest level there, and cannot count."""

        def are_enough(sizes: np.ndarray) -> bool:
            n_under_highest = np.count_nonzero(sizes <= self._least * self.breadth)
            n_under_least = np.count_nonzero(sizes <= self._least)
            return bool(max(n_under_least, n_under_highest - n_near) >= n_noise)

        while not are_enough(self._sizes.high):
            is_possible = are_enough(self._sizes.low) or not self._sizes.low.size
            if not is_possible or (certificate := next(self._certificates, None)) is None:
                return False
            self._sizes = abs(certificate.values)
        return True


def with_noise(certificates: Iterable[Certificate], count: NoiseCount) -> Iterator[Proof]:
    """Each certificate with the noise that is plain to see; then, if more may be, with that too."""
    for certificate in certificates:
        sizes, starts = abs(certificate.values), cluster_starts(certificate.values)
        clusters = starts.searchsorted(np.arange(len(sizes.low)), "right") - 1
        levels = np.maximum.reduceat(certificate.levels, starts)[clusters]
        least = np.minimum.reduceat(sizes.low, starts)[clusters]
        most = np.maximum.reduceat(sizes.high, starts)[clusters]
        is_low, is_real = most <= levels, least > levels
        is_sure = is_low & (most <= count.sure_level)
        yield Proof(certificate, starts, levels, is_sure, is_real)
        is_near = ~is_low & (least <= levels * count.breadth)
        if (is_low != is_sure).any() and count.confirms(int(is_low.sum()), int(is_near.sum())):
            yield Proof(certificate, starts, levels, is_low, is_real)
