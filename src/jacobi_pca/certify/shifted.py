"""The data as the audit reads it: A = X − 1cᵀ, a block at a time and clear of overflow."""

import numpy as np

from ..arrays import Floats
from ..data.rounding import column_roundoffs, is_only_rounding
from ..model import Model
from .blocks import Blocks, Scratch

_ALL = slice(None)
_LOW_BITS = 2**32 - 1

# Columns whose spreads lie within 2^±100 are safe from overflow and underflow as they are.
_SAFE_EXPONENT = 100


class Shifted:
    """X less a shift c near its mean, with each column scaled by a power of two.

    The shift and the scales come from `guess`, a fit that may be wrong. A poor guess widens the
    bounds but cannot falsify them, since P(X − 1cᵀ) = PX for every c.

    Multiplying column k by `factors[k]` gives all columns one unit, 2^`exponent`.
    """

    def __init__(self, X: np.ndarray, guess: Model, center: bool, standardize: bool) -> None:
        self.X, self.center = X, center
        self.n_samples, self.n_features = X.shape
        self._scratch, self._tails = Scratch(), getattr(X, "tails", None)
        suspects = np.flatnonzero(guess.column_deviations == 0)
        self.is_zero = self._zero_columns(suspects)
        if center and standardize and not self.is_zero[suspects].all():
            self.is_zero |= self._rounding_columns(suspects[~self.is_zero[suspects]])

        self._shift = np.zeros((2, self.n_features))
        self._long_integers = X.dtype.kind in "iu" and X.dtype.itemsize == 8
        if center:
            self._shift = np.where(self.is_zero, self._halves(X[0]), self._split_mean(guess))
        if self._tails is not None:
            whole = np.rint(self._shift[0]).clip(-(2.0**70), 2.0**70)
            self._shift[0] = np.where(self._tails.any(axis=0), whole, self._shift[0])

        spread = np.maximum(guess.column_deviations, np.abs(self._shift[0]) * 2.0**-53)
        exponents = np.frexp(np.clip(spread, 2.0**-1000, 2.0**1000))[1]
        self.exponent = int(exponents[~self.is_zero].max(initial=-1000))
        self._powers = None
        if np.abs(exponents[~self.is_zero]).max(initial=0) > _SAFE_EXPONENT:
            self._powers = np.ldexp(1.0, -exponents)
        else:
            exponents[:] = 0
        self.factors = np.ldexp(np.where(self.is_zero, 0.0, 1.0), exponents - self.exponent)

    @property
    def rank_limit(self) -> int:
        """The exact variances from this index on are zero."""
        return min(self.n_samples - self.center, self.n_features - int(self.is_zero.sum()))

    def read(self, rows: slice = _ALL, columns: slice = _ALL) -> Floats:
        """A block of A, each entry rounded once. This thread's next read overwrites it."""
        a, b = self._terms(rows, columns)
        return np.subtract(a, b, out=self._scratch.array("A", a.shape), dtype=np.float64)

    def read_exactly(self, rows: slice) -> tuple[Floats, Floats]:
        """A block of A and what its rounding lost, by Knuth's TwoSum."""
        a, b = self._terms(rows, _ALL)
        A = np.subtract(a, b, dtype=np.float64, order="C")
        b_seen = a - A
        return A, (a - (A + b_seen)) + (b_seen - b)

    def _terms(self, rows: slice, columns: slice) -> tuple[Floats, Floats]:
        """Arrays whose exact difference is the block of A."""
        a, (b, b_low) = self.X[rows, columns], self._shift[:, columns]
        if self._long_integers:
            high, low = self._halves(a)
            a, b = high - b, b_low - low
        elif self._tails is not None:  # an entry with a tail is a long integer, and is cut likewise
            tails, high, b_high = self._tails[rows, columns], _high_half(a), _high_half(b)
            low, b_low = (a - high) + tails, b - b_high
            a, b = np.where(tails != 0, high - b_high, a), np.where(tails != 0, b_low - low, b)
        if self._powers is not None:
            a, b = a * self._powers[columns], b * self._powers[columns]
        return a, b

    def _halves(self, values: np.ndarray) -> tuple[Floats, Floats]:
        """Two floats that sum to each value. A 64-bit integer may not fit in one."""
        if not self._long_integers:
            return values.astype(np.float64), np.zeros(values.shape)
        low = values & _LOW_BITS
        return (values - low).astype(np.float64), low.astype(np.float64)

    def _split_mean(self, guess: Model) -> tuple[Floats, Floats]:
        """The shift in halves; for long integers, halves that subtract from theirs exactly."""
        if not self._long_integers:
            return self._halves(guess.mean)
        mean = np.clip(guess.mean, -(2.0**64), 2.0**64)
        high = _high_half(mean)
        return high, np.rint(np.clip(mean - high + guess.mean_remainder, -(2.0**33), 2.0**33))

    def _zero_columns(self, suspects: np.ndarray) -> np.ndarray:
        """Which columns of PX are exactly zero, among those that the guess says are."""
        value = self.X[0, suspects] if self.center else 0
        is_zero = np.zeros(self.n_features, dtype=bool)
        if suspects.size:
            is_zero[suspects] = True
            for block in Blocks(self.n_samples, self.n_features).blocks:
                is_same = self.X[block.rows, suspects] == value
                if self._tails is not None:
                    is_same &= self._tails[block.rows, suspects] == self._tails[0, suspects]
                is_zero[suspects] &= is_same.all(axis=0)
        return is_zero

    def _rounding_columns(self, suspects: np.ndarray) -> np.ndarray:
        """Which of these vary only by their own rounding: standardizing takes them as constant."""
        first = self.X[0].astype(np.float64)
        totals, squares = np.zeros((2, self.n_features))
        for block in Blocks(self.n_samples, self.n_features).blocks:
            steps = (self.X[block.rows, suspects] - first[suspects]) / first[suspects]
            totals[suspects] += steps.sum(axis=0)
            squares[suspects] += np.square(steps).sum(axis=0)
        relative = np.sqrt(squares / self.n_samples - np.square(totals / self.n_samples))
        deviations = np.full(self.n_features, np.inf)
        deviations[suspects] = (relative * np.abs(first))[suspects]
        roundoffs = column_roundoffs(self.X, first, deviations)
        return is_only_rounding(first, deviations, roundoffs) & (roundoffs > 0)


def _high_half(values: Floats) -> Floats:
    return np.trunc(values / 2**32) * 2**32
