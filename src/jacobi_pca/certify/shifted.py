"""The data as the audit reads it: A = X − 1cᵀ, a block at a time and clear of overflow."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..model import Model
from .blocks import Scratch
from .constant import zero_columns
from .stored import ALL, Stored

_LOW_BITS = 2**32 - 1

# Columns whose spreads lie within 2^±100 are safe from overflow and underflow as they are.
_SAFE_EXPONENT = 100

# The most roundings in an entry of the weighted A: the shift, the weight's root, their product.
ENTRY_ROUNDINGS = 3


class Shifted:
    """X less a shift c near its mean, with column k then divided by 2^`exponents[k]`.

    The shift and the scales come from `guess`, a fit that may be wrong. A poor guess widens the
    bounds but cannot falsify them, since P(X − 1cᵀ) = PX for every c.

    Multiplying column k by `factors[k]` gives all columns one unit, 2^`exponent`.
    """

    def __init__(self, stored: Stored, guess: Model) -> None:
        self.stored, self.center, self.roots = stored, guess.center, stored.roots
        self.n_rows, self.n_columns = stored.n_rows, stored.n_columns
        self._scratch, dtype = Scratch(), stored.table.dtype
        self._long_integers = dtype.kind in "iu" and dtype.itemsize == 8
        suspects = np.flatnonzero(guess.column_deviations == 0)
        is_zero, self.is_rounding = zero_columns(stored, suspects, guess.center, guess.standardize)
        self.is_zero = is_zero | self.is_rounding
        self.shift = self._shift_for(guess) if self.center else np.zeros((2, self.n_columns))

        spread = np.maximum(guess.column_deviations, np.abs(self.shift[0]) * 2.0**-53)
        self.exponents = np.frexp(np.clip(spread, 2.0**-1000, 2.0**1000))[1]
        varying = self.exponents[~self.is_zero]
        self.exponent = int(varying.max(initial=-1000))
        self._powers = None
        if np.abs(self.exponents[spread > 0]).max(initial=0) > _SAFE_EXPONENT:
            self._powers = np.ldexp(1.0, -self.exponents)
        else:
            self.exponents[:] = 0
        self.factors = np.ldexp(np.where(self.is_zero, 0.0, 1.0), self.exponents - self.exponent)

    @property
    def rank_limit(self) -> int:
        """The exact variances from this index on are zero."""
        return min(self.n_rows - self.center, self.n_columns - int(self.is_zero.sum()))

    def read(self, rows: slice = ALL, columns: slice | Indices = ALL) -> Floats:
        """A block of A, each entry rounded once. This thread's next read overwrites it."""
        a, b = self._terms(rows, columns)
        return np.subtract(a, b, out=self._scratch.array("A", a.shape), dtype=np.float64)

    def read_weighted(self, rows: slice = ALL, columns: slice | Indices = ALL) -> Floats:
        """The same, with each row times the root of its weight."""
        A = self.read(rows, columns)
        return A if self.roots is None else np.multiply(A, self.roots[rows, None], out=A)

    def read_exactly(self, rows: slice = ALL, columns: slice = ALL) -> tuple[Floats, Floats]:
        """A block of A and what its rounding lost, by Knuth's TwoSum."""
        a, b = self._terms(rows, columns)
        A = np.subtract(a, b, dtype=np.float64, order="C")
        b_seen = a - A
        return A, (a - (A + b_seen)) + (b_seen - b)

    def weighted_blocks(self, spans: list[slice]) -> Iterator[tuple[slice, Any]]:
        """These ranges of rows of the weighted A, which are sparse if X is."""
        for rows in spans:
            yield rows, self.sparse[rows] if self.stored.is_sparse else self.read_weighted(rows)

    @cached_property
    def sparse(self) -> Any:
        """All of the weighted A in compressed rows. Only the shifted columns are filled in."""
        from scipy import sparse

        X, is_shifted = self.stored.table, self.shift.any(axis=0)
        X = X if self.stored.kept is None else X[self.stored.kept]
        gains = np.where(is_shifted, 0.0, 1.0 if self._powers is None else self._powers)
        values = X.data.astype(np.float64) * gains[X.indices]
        if self.roots is not None:
            values *= np.repeat(self.roots, np.diff(X.indptr))
        A = sparse.csr_array((values, X.indices, X.indptr), X.shape)
        if not (columns := np.flatnonzero(is_shifted)).size:
            return A
        part = sparse.csr_array(self.read_weighted(ALL, columns))
        return A + sparse.csr_array((part.data, columns[part.indices], part.indptr), X.shape)

    def _terms(self, rows: slice, columns: slice | Indices) -> tuple[Floats, Floats]:
        """Arrays whose exact difference is the block of A."""
        (a, tails), (b, b_low) = self.stored.block(rows, columns), self.shift[:, columns]
        if self._long_integers:
            high, low = self._halves(a)
            a, b = high - b, b_low - low
        elif tails is not None:  # an entry with a tail is a long integer, and is cut likewise
            high, b_high = _high_half(a), _high_half(b)
            low, b_low = (a - high) + tails, b - b_high
            a, b = np.where(tails != 0, high - b_high, a), np.where(tails != 0, b_low - low, b)
        if self._powers is not None:
            a, b = a * self._powers[columns], b * self._powers[columns]
        return a, b

    def _shift_for(self, guess: Model) -> Floats:
        """c, as two rows that add up to it."""
        first_row = self._halves(self.stored.block(slice(1))[0][0])
        shift = np.where(self.is_zero, first_row, self._split_mean(guess))
        if self.stored.tails is not None:
            whole = np.rint(shift[0]).clip(-(2.0**70), 2.0**70)
            shift[0] = np.where(self.stored.tails.any(axis=0), whole, shift[0])
        if self.stored.is_sparse:
            # Where the mean is within one deviation of 0, no shift at most doubles Σa². Any other
            # column is over half full, so filling it in at most doubles its entries.
            shift[:, (np.abs(guess.mean) <= guess.column_deviations) & ~self.is_zero] = 0
        return shift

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


def _high_half(values: Floats) -> Floats:
    return np.trunc(values / 2**32) * 2**32
