"""A file as a stream of blocks of numbers, which can be read more than once."""

import csv
import re
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .. import examples
from ..arrays import Floats
from .cells import PADDING, NumberReader, is_blank
from .layout import choose_columns, find_header, name_columns, positions
from .options import Reading
from .sources import Batch, Matrix, Parquet, Sheet, Source, Text, open_source

_LONG_INTEGER = re.compile(r"[-+]?[0-9]{16,20}")


class Block(NamedTuple):
    rows: np.ndarray  # Row numbers in the file.
    X: Floats  # The features less `Table.origin`, with NaN where a value is missing.
    carried: list[pa.Array]  # The columns of `Table.carried`.
    progress: float


class Table:
    """The features of a source, and the columns that describe its rows.

    A double holds 53 bits, so integers such as timestamps in nanoseconds would lose their last
    digits. Such a column is measured from an `origin` near its first value, which is subtracted
    exactly. For every other column the origin is 0.
    """

    def __init__(
        self, name: str, source: Source, reading: Reading, wanted: Sequence[str] = ()
    ) -> None:
        self.name, self._source, self.reading = name, source, reading
        self.is_grid = isinstance(source, Text | Sheet)  # It may have titles, gaps and totals.
        if isinstance(source, Text | Sheet):
            self._header = find_header(source.head, reading, wanted)
        else:
            self._header = name_columns(source.names)
            if isinstance(source, Parquet):
                self._header.row_names += source.row_names
                self._header.categories = source.categories
        names = self._header.names
        # Semicolons and tabs are what spreadsheets write where the decimal mark is a comma.
        customary = not (isinstance(source, Text) and source.delimiter in ";\t")
        self._numbers = NumberReader(reading.decimal, customary)

        batches = self._batches()
        first = next(batches, None)
        if first is None:
            raise ValueError("it has no rows of data.")
        self._columns = choose_columns(self._header, _columns(first, batches), reading, wanted)
        self.features = [names[j] for j in self._columns.features]
        self.carried = [names[j] for j in self._columns.carried]
        self.label = None
        if reading.label is not None:
            self.label = names[positions([reading.label], names, "--label")[0]]
        self.notes = self._header.notes + self._columns.notes
        self.origin = np.array([_origin(first.columns[j]) for j in self._columns.features])

    @classmethod
    def open(cls, path: Path, reading: Reading, wanted: Sequence[str] = ()) -> "Table":
        with naming(path.name):
            return cls(path.name, open_source(path, reading), reading, wanted)

    @classmethod
    def example(cls, name: str, reading: Reading, wanted: Sequence[str] = ()) -> "Table":
        X, features, labels = examples.load(name)
        reading = replace(reading, label=reading.label or "class")
        with naming(name):
            return cls(name, Matrix(X, [*features, "class"], labels), reading, wanted)

    def blocks(self) -> Iterator[Block]:
        with naming(self.name):
            for batch in _read_ahead(self._batches()):
                block = self._convert(batch)
                if len(block.rows):
                    yield block

    def _batches(self) -> Iterator[Batch]:
        last_row = self.reading.last_row
        header = self._header
        for batch in self._source.batches(header.n_skipped, len(header.names), last_row):
            n_kept = np.searchsorted(batch.rows, last_row or np.inf, side="right")
            if n_kept < len(batch.rows):
                if n_kept:
                    yield Batch(batch.rows[:n_kept], [c[:n_kept] for c in batch.columns], 1.0)
                return
            if n_kept:
                yield batch

    def _convert(self, batch: Batch) -> Block:
        columns = [batch.columns[j] for j in self._columns.features]
        X = self._values(columns)
        suspect = not np.isfinite(X).all()
        if suspect and np.isinf(X).any():
            i, j = np.argwhere(np.isinf(X))[0]
            problem = self._numbers.explain(str(columns[j][i].as_py()))
            raise ValueError(f"row {batch.rows[i]}, column {self.features[j]!r}: {problem}")
        for j in np.flatnonzero(self.origin):
            X[:, j] = _measure_from(int(self.origin[j]), columns[j], X[:, j])
        rows, carried = batch.rows, [batch.columns[j] for j in self._columns.carried]
        if suspect and self.is_grid and np.isnan(X).all(axis=1).any():
            filled = ~np.all([is_blank(column) for column in batch.columns], axis=0)
            rows, X, carried = rows[filled], X[filled], [c.filter(filled) for c in carried]
        return Block(rows, X, [column.cast(pa.string()) for column in carried], batch.progress)

    def _values(self, columns: list[pa.Array]) -> Floats:
        by_column = np.empty((len(columns), len(columns[0])))
        text = []
        for j, column in enumerate(columns):
            if pa.types.is_string(column.type):
                text.append(j)
            else:
                by_column[j] = column.to_numpy(zero_copy_only=False)
        if text:  # All in one call, which also lets every column vote on the decimal mark.
            cells = pa.concat_arrays([columns[j] for j in text])
            by_column[text] = self._numbers.read(cells).reshape(len(text), -1)
        return by_column.T


def _columns(first: Batch, rest: Iterator[Batch]) -> Iterator[list[pa.Array]]:
    yield first.columns
    yield from (batch.columns for batch in rest)


def _origin(column: pa.Array) -> float:
    """The double nearest to the column's first value if that is a long integer, or else 0."""
    for cell in column:
        text = str(cell.as_py()).strip(PADDING)
        if text[-1:].isdigit():
            return float(text) if _LONG_INTEGER.fullmatch(text) else 0.0
    return 0.0


def _measure_from(origin: int, column: pa.Array, rounded: Floats) -> list[float]:
    """column − origin, with integers subtracted before they are rounded."""
    cells = (str(cell).strip(PADDING) for cell in column.to_pylist())
    return [
        float(int(cell) - origin) if _LONG_INTEGER.fullmatch(cell) else value - origin
        for cell, value in zip(cells, rounded.tolist(), strict=True)
    ]


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Parse the next batch on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = worker.submit(next, batches, None)
            yield batch


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name before whatever goes wrong in reading it."""
    try:
        yield
    except (ValueError, OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise ValueError(f"{name}: {error}") from error
