"""Interval arithmetic on arrays. Each end moves one float outward after every operation."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from .rounding import down, gamma, up

Operand: TypeAlias = "Interval | Floats | float"


@dataclass(frozen=True, slots=True)
class Interval:
    """Each exact value lies between `low` and `high`. A zero that is known to be exact stays so."""

    low: Floats
    high: Floats

    __array_ufunc__ = None  # or NumPy would take `array * interval` apart, entry by entry

    @classmethod
    def of(cls, value: "Interval | ArrayLike") -> "Interval":
        if isinstance(value, Interval):
            return value
        exact = np.asarray(value, np.float64)
        return cls(exact, exact)

    @classmethod
    def around(cls, middle: ArrayLike, radius: Floats | float) -> "Interval":
        return cls.of(middle) + cls(np.negative(radius), np.positive(radius))

    @classmethod
    def rounded(cls, value: ArrayLike, n_roundings: int) -> "Interval":
        """The exact result of a formula without cancellation, given its computed value."""
        return cls.around(value, gamma(2 * n_roundings) * np.abs(value))

    def __getitem__(self, key: Any) -> "Interval":
        return Interval(self.low[key], self.high[key])

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        nearest = np.maximum(np.maximum(self.low, -self.high), 0)
        return Interval(np.abs(nearest), np.maximum(np.abs(self.low), np.abs(self.high)))

    def __add__(self, other: Operand) -> "Interval":
        other = Interval.of(other)
        low, high = self.low + other.low, self.high + other.high
        return _outward(low, high, low == 0, high == 0)  # a sum cannot underflow to 0

    def __sub__(self, other: Operand) -> "Interval":
        return self + -Interval.of(other)

    def __mul__(self, factor: Operand) -> "Interval":
        """The factor is not negative."""
        factor = Interval.of(factor)
        for_low = np.where(self.low < 0, factor.high, factor.low)
        for_high = np.where(self.high < 0, factor.low, factor.high)
        are_zero = (self.low == 0) | (for_low == 0), (self.high == 0) | (for_high == 0)
        return _outward(self.low * for_low, self.high * for_high, *are_zero)

    def __truediv__(self, divisor: Operand) -> "Interval":
        """The divisor is not negative. 0/0 is 0, as the relative error of a zero that is right."""
        divisor = abs(Interval.of(divisor))
        low = self.low / np.where(self.low < 0, divisor.low, divisor.high)
        high = self.high / np.where(self.high < 0, divisor.high, divisor.low)
        return _outward(low, high, self.low == 0, self.high == 0)

    def scaled(self, exponent: int | np.ndarray) -> "Interval":
        """Times 2^exponent, which rounds only beyond the normal range."""
        low, high = np.ldexp(self.low, exponent), np.ldexp(self.high, exponent)
        return _outward(low, high, self.low == 0, self.high == 0)

    def sqrt(self) -> "Interval":
        low, high = np.sqrt(np.maximum(self.low, 0)), np.sqrt(self.high)
        return _outward(low, high, low == 0, high == 0)

    def sum(self) -> "Interval":
        """Of values that are not negative."""
        slack = gamma(2 * self.low.size)
        return Interval(self.low.sum(), self.high.sum()) * Interval(down(1 - slack), up(1 + slack))

    def max(self, other: Operand) -> "Interval":
        other = Interval.of(other)
        return Interval(np.maximum(self.low, other.low), np.maximum(self.high, other.high))

    def min(self, other: Operand) -> "Interval":
        return -(-self).max(-Interval.of(other))

    def where(self, condition: np.ndarray, otherwise: Operand) -> "Interval":
        other = Interval.of(otherwise)
        return Interval(
            np.where(condition, self.low, other.low), np.where(condition, self.high, other.high)
        )

    def rows(self) -> Floats:
        """A row (low, high) for each value."""
        return np.column_stack([self.low, self.high])


def _outward(low: Floats, high: Floats, low_is_0: np.ndarray, high_is_0: np.ndarray) -> Interval:
    return Interval(np.where(low_is_0, 0.0, down(low)), np.where(high_is_0, 0.0, up(high)))
