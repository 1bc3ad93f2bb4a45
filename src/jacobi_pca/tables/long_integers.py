"""Integers beyond 2⁵³, such as timestamps in nanoseconds, whose last digits a double would lose.

A block that has any is a `RoundedTable`, as a frame with such a column becomes. So the fit, the
model and the audit take every digit, and need to know nothing of files.
"""

from collections.abc import Iterable, Sequence
from typing import IO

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


def mapped(blocks: Iterable[Floats], values: IO[bytes], tails: IO[bytes]) -> Floats:
    """The same for more rows than memory may hold: they are written to these two empty files."""
    n_rows, roundoffs = 0, []
    for X in blocks:
        if isinstance(X, RoundedTable) and X.tails is not None:
            tails.seek(values.tell())  # what is skipped reads as 0
            tails.write(X.tails.tobytes())
            roundoffs.append(X.roundoffs)
        values.write(X.tobytes())
        n_rows += len(X)
    values.flush()
    shape = n_rows, X.shape[1]
    table = np.memmap(values, np.float64, "r", shape=shape)
    if not roundoffs:
        return table
    tails.flush()
    tails.truncate(values.tell())
    low = np.asarray(np.memmap(tails, np.float64, "r", shape=shape))
    return RoundedTable.of(table, low, np.minimum.reduce(np.array(roundoffs)))
