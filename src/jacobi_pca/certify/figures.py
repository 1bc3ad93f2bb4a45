"""Step 6 for each figure that stands for an eigenvalue: variances, ratios, singular values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from .claims import Claims
from .findings import COMPONENTS, Check, verdicts_on
from .interval import Interval
from .noise import Proof

Conversion = Callable[[Interval], Interval]  # rising, from a figure to the eigenvalue that it means


class Units(NamedTuple):
    """A variance is an eigenvalue of the scaled scatter matrix times `factor` · 4^`exponent`."""

    exponent: int
    factor: Interval

    def variances(self, eigenvalues: Interval) -> Interval:
        return (eigenvalues * self.factor).scaled(2 * self.exponent)

    def deviations(self, eigenvalues: Interval) -> Interval:
        return (eigenvalues * self.factor).sqrt().scaled(self.exponent)

    def of_variances(self, variances: Interval) -> Interval:
        return variances.scaled(-2 * self.exponent) / self.factor

    def of_deviations(self, deviations: Interval) -> Interval:
        scaled = deviations.scaled(-self.exponent)
        return scaled * abs(scaled) / self.factor


class Rounded(NamedTuple):
    """The least and the most that a figure can have been before it was rounded, as eigenvalues."""

    least: Interval
    most: Interval

    @classmethod
    def of(cls, figures: Floats, convert: Conversion, claims: Claims) -> "Rounded":
        """Infinity stands for all that overflows, and NaN for nothing that could be right."""
        limits = claims.limits
        largest = float(limits.max) * (1 - 2 * float(limits.eps))  # with room to move outward
        finite = Interval.of(np.nan_to_num(figures, nan=-largest, posinf=largest, neginf=-largest))
        slack = claims.half_step + 2 * float(limits.smallest_subnormal)
        least = convert(finite - slack).where(figures != -np.inf, -np.inf)
        return cls(least, convert(finite + slack).where(figures != np.inf, np.inf))

    def errors(self, low: Interval, high: Interval) -> Interval:
        """How far it is, relatively, under `low` or over `high`."""
        return ((low - self.most).max(0) / abs(low)).max((self.least - high).max(0) / abs(high))

    @property
    def size(self) -> Interval:
        """How far it is from 0."""
        return self.least.max(-self.most).max(0)


@dataclass(frozen=True)
class Matched:
    """Claims, each beside the exact eigenvalue that it stands for."""

    claims: Claims
    proof: Proof
    units: Units
    tolerance: float
    ranks: Indices | None = None  # of the claims, if they do not come largest first

    @cached_property
    def variances(self) -> Rounded:
        claims, units = self.claims, self.units
        plain = Rounded.of(claims.variances, units.of_variances, claims)
        if not claims.may_be_squares:
            return plain
        squares = Rounded.of(np.sqrt(claims.variances), units.of_deviations, claims)
        if not claims.looks_printed(claims.variances):
            return squares
        return Rounded(plain.least.min(squares.least), plain.most.max(squares.most))

    @cached_property
    def places(self) -> Indices:
        claimed = Interval(self.variances.least.low, self.variances.most.high)
        places = self.proof.places(claimed * Interval.around(1, self.tolerance))
        return places if self.ranks is None else places[self.ranks]

    @cached_property
    def exact(self) -> Interval:
        return self.proof.certificate.values[self.places]

    @cached_property
    def is_noise(self) -> np.ndarray:
        return self.proof.is_noise[self.places]

    @property
    def levels(self) -> Floats:
        """All noise shares the highest level, since a claimed axis may be any mixture of it."""
        highest = self.proof.levels[self.proof.is_noise].max(initial=0)
        return np.where(self.is_noise, highest, self.proof.levels[self.places])

    @property
    def least_real(self) -> Interval:
        """The smallest exact eigenvalue that is claimed and is not noise."""
        high = self.exact.high[self.proof.is_real[self.places]].min(initial=np.inf)
        return Interval(self.exact.low[~self.is_noise].min(initial=high), high)

    def errors(self, figures: Rounded) -> Interval:
        """Relative ones. For noise, the figure's share of the smallest real variance will do."""
        errors = figures.errors(self.exact, self.exact)
        if not self.is_noise.any():
            return errors
        return errors.min(figures.size / self.proof.smallest_real).where(self.is_noise, errors)

    def verdicts(self, errors: Interval) -> np.ndarray:
        return verdicts_on(errors, self.tolerance, self.proof.is_in_doubt[self.places])

    def check(self, name: str, errors: Interval) -> Check:
        return Check(name, COMPONENTS, errors.rows(), self.verdicts(errors))

    def rest_errors(self, figure: Rounded, trace: Interval) -> tuple[Interval, bool]:
        """Of a claimed sum of the eigenvalues left out, in which any noise may count as 0.

        The flag is set if the sum may yet prove to be all noise.
        """
        proof = self.proof
        if not proof.certificate.is_whole:
            rest = (trace - self.exact.sum()).max(0)
            return figure.errors(rest, rest), not rest.low > 0
        is_left = np.ones(len(proof.levels), dtype=bool)
        is_left[self.places] = False
        left, is_real = proof.sizes[is_left], proof.is_real[is_left]
        may_be_real = ~proof.is_noise[is_left]
        real = Interval(left[is_real].sum().low, left[may_be_real].sum().high)
        errors = figure.errors(real, left.sum())
        if not may_be_real.any():
            errors = errors.min(figure.size / proof.smallest_real)
        return errors, bool(proof.is_in_doubt.any() and not is_real.any())
