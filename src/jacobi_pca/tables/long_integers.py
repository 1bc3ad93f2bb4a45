"""Integers beyond 2⁵³, such as timestamps in nanoseconds, whose last digits a double would lose.

A block that has any is a `RoundedTable`, as a frame with such a column becomes. So the fit and the
model take every digit, and need to know nothing of files.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import LONG_INTEGER, UNIT_ROUNDOFF, Floats, RoundedTable, join_tails
from .cells import PADDING


def with_tails(X: Floats, columns: Sequence[pa.Array]) -> Floats:
    """X, the nearest doubles to the cells of these columns, and what they leave out of any."""
    tails, roundoffs = np.zeros(X.shape), np.full(len(columns), UNIT_ROUNDOFF)
    largest = np.fmax(np.fmax.reduce(X), -np.fmin.reduce(X))  # these pass over NaN
    for j in np.flatnonzero(largest >= LONG_INTEGER).tolist():
        if pa.types.is_floating(columns[j].type):
            continue
        cells = pc.utf8_trim(columns[j].cast(pa.string()), PADDING)
        rows = pc.indices_nonzero(pc.match_substring_regex(cells, "^[-+]?[0-9]{16,20}$"))
        for i, cell in zip(rows.to_pylist(), cells.take(rows).to_pylist(), strict=True):
            tails[i, j], roundoffs[j] = int(cell) - int(X[i, j]), 0
    return X if roundoffs.all() else RoundedTable.of(X, tails, roundoffs)


def stacked(blocks: Sequence[Floats]) -> Floats:
    """The blocks' rows in one array, with their tails."""
    X = np.empty((sum(map(len, blocks)), blocks[0].shape[1]))
    np.concatenate(blocks, out=X)
    tails = join_tails(blocks, [getattr(block, "tails", None) for block in blocks])
    if tails is None:
        return X
    roundoffs = [block.roundoffs for block in blocks if isinstance(block, RoundedTable)]
    return RoundedTable.of(X, tails, np.minimum.reduce(np.array(roundoffs)))


class Origin:
    """A point to measure rows from, for those who need plain doubles, as the audit does.

    It is the first row in the columns of long integers, and 0 in the others.
    """

    def __init__(self, X: Floats) -> None:
        self.point = np.where(_is_long(X), np.asarray(X)[0], 0)
        self.has_rounded = False  # some integer was so far from the point that it lost digits

    def subtracted_from(self, X: Floats) -> Floats:
        if not (self.point.any() or isinstance(X, RoundedTable)):
            return X
        moved = (np.asarray(X) - self.point) + getattr(X, "tails", 0)
        self.has_rounded |= bool((np.abs(moved[:, _is_long(X)]) >= LONG_INTEGER).any())
        return moved

    @property
    def notes(self) -> list[str]:
        note = "Integers that span more than 2^53 are audited as rounded to doubles."
        return [note] if self.has_rounded else []


def _is_long(X: Floats) -> np.ndarray:
    return np.broadcast_to(getattr(X, "roundoffs", 1) == 0, X.shape[1])
