"""A file as a stream of blocks of numbers, which can be read more than once."""

import csv
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .. import examples
from ..arrays import LONG_INTEGER, Floats
from .cells import NumberReader, is_blank
from .columns import choose_columns
from .header import find_header, name_columns
from .long_integers import with_tails
from .reading import Reading
from .remarks import TableError
from .sources import Array, Batch, Parquet, Sheet, Source, Text, open_source


class RowBlock(NamedTuple):
    rows: np.ndarray  # Row numbers in the file.
    X: Floats  # The features, with NaN where a value is missing.
    carried: list[pa.Array]  # The columns of `Table.carried`.
    progress: float

    @property
    def gaps(self) -> np.ndarray:
        return np.isnan(np.asarray(self.X))


class Table:
    """The features of a source, and the columns that describe its rows."""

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
        self._roles = choose_columns(self._header, _columns(first, batches), reading, wanted)
        self.features = [names[j] for j in self._roles.features]
        self.carried = [names[j] for j in self._roles.carried]
        self.label = None if self._roles.label is None else names[self._roles.label]
        self.notes = self._header.notes + self._roles.notes
        types = [first.columns[j].type for j in self._roles.features]
        self.are_float32 = np.array([kind == pa.float32() for kind in types])
        are_integers = np.array([pa.types.is_integer(kind) for kind in types])
        self.is_float32 = self.are_float32.any() and (self.are_float32 | are_integers).all()

    @classmethod
    def open(cls, path: Path, reading: Reading, wanted: Sequence[str] = ()) -> "Table":
        with naming(path.name):
            return cls(path.name, open_source(path, reading), reading, wanted)

    @classmethod
    def example(cls, name: str, reading: Reading, wanted: Sequence[str] = ()) -> "Table":
        X, features, labels = examples.load(name)
        reading = reading._replace(label=reading.label or "class")
        with naming(name):
            return cls(name, Array(X, [*features, "class"], labels), reading, wanted)

    def blocks(self) -> Iterator[RowBlock]:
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

    def _convert(self, batch: Batch) -> RowBlock:
        columns = [batch.columns[j] for j in self._roles.features]
        X = self._values(columns)
        suspect = not -LONG_INTEGER < X.min() <= X.max() < LONG_INTEGER  # NaN compares as neither
        if suspect and np.isinf(X).any():
            i, j = np.argwhere(np.isinf(X))[0]
            problem = self._numbers.explain(str(columns[j][i].as_py()))
            raise TableError(*problem.after(f"row {batch.rows[i]}, column {self.features[j]!r}: "))
        has_empty_row = suspect and self.is_grid and np.isnan(X).all(axis=1).any()
        X = with_tails(X, columns) if suspect else X
        rows, carried = batch.rows, [batch.columns[j] for j in self._roles.carried]
        if has_empty_row:
            filled = ~np.all([is_blank(column) for column in batch.columns], axis=0)
            rows, X, carried = rows[filled], X[filled], [c.filter(filled) for c in carried]
        return RowBlock(rows, X, [column.cast(pa.string()) for column in carried], batch.progress)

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
    except TableError as error:
        raise TableError(*error.remark.after(f"{name}: ")) from error
    except (ValueError, OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise ValueError(f"{name}: {error}") from error
