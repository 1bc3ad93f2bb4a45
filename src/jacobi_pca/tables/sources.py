"""The file formats, each as batches of Arrow columns. Libraries do the decoding and parsing."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .cells import Kind, kind_of
from .reading import Reading
from .remarks import Cause, TableError

BATCH_CHARACTERS = 1 << 21
BATCH_CELLS = 1 << 19
MIN_BATCH_ROWS = 32  # Each column costs a call per batch, so a wide table needs large batches.
HEAD_CHARACTERS = 1 << 16
MIN_HEAD_ROWS = 20
MAX_LINES_IN_CELL = 1000


class Batch(NamedTuple):
    rows: np.ndarray  # Row numbers from 1, as a spreadsheet would show them.
    columns: list[pa.Array]
    progress: float  # The share of the file read so far.


class Text:
    """Delimited text, gzipped or not."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self.encoding = path, reading.encoding
        if codecs.lookup(self.encoding).name == "utf-8":
            self.encoding = "utf-8-sig"  # The same, but it passes over a byte-order mark.
        with self._open() as (text, _):
            lines = text.readlines(HEAD_CHARACTERS)
            lines += islice(text, max(0, MIN_HEAD_ROWS - len(lines)))
        sample = "".join(lines)
        if "\0" in sample[:4]:
            raise self._not_text()
        self.delimiter = reading.delimiter or max(
            ",;\t| ", key=lambda delimiter: _digits_set_free(sample, delimiter)
        )
        self.head = _split(self._squeeze(sample), self.delimiter)

    def batches(self, n_skipped: int, width: int, last_row: int | None) -> Iterator[Batch]:
        with self._open() as (text, raw):
            for _ in islice(_reader(text, self.delimiter), n_skipped):
                pass
            n_bytes, first_row = self.path.stat().st_size, n_skipped + 1
            while chunk := text.read(max(BATCH_CHARACTERS, 20 * MIN_BATCH_ROWS * width)):
                chunk += text.readline()
                if '"' in chunk and chunk.count('"') % 2:  # Do not cut a quoted cell in two.
                    for line in islice(text, MAX_LINES_IN_CELL):
                        chunk += line
                        if line.count('"') % 2:
                            break
                rows, columns, first_row = self._parse(chunk, first_row, width, last_row)
                yield Batch(rows, columns, raw.tell() / n_bytes)

    def _parse(
        self, chunk: str, first_row: int, width: int, last_row: int | None
    ) -> tuple[np.ndarray, list[pa.Array], int]:
        """Row numbers and columns of text, and the number of the row that comes next."""
        ragged = []

        def skip(row: Any) -> str:
            ragged.append(row)
            return "skip"

        names = [str(j) for j in range(width)]
        data = self._squeeze(chunk).encode() + (b"" if chunk.endswith("\n") else b"\n")
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, ignore_empty_lines=False, invalid_row_handler=skip
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        n_rows = len(table) + len(ragged)
        if b'"' in data and n_rows != data.count(b"\n"):
            _refuse_open_quote(data.decode(), self.delimiter, first_row)
        for row in ragged:
            number = first_row + row.number - 1
            if row.text.strip(self.delimiter + " \t\x1a") and number <= (last_row or number):
                raise TableError(
                    f"row {number} has {row.actual_columns} cells where the table has {width}: "
                    f"{row.text[:40]!r}.",
                    Cause.RAGGED_ROW,
                )
        rows = np.delete(first_row + np.arange(n_rows), [row.number - 1 for row in ragged])
        columns = [pa.concat_arrays(column.chunks) for column in table.columns] if len(rows) else []
        return rows, columns, first_row + n_rows

    def _squeeze(self, text: str) -> str:
        """Between aligned columns a run of blanks is one delimiter."""
        if self.delimiter != " ":
            return text
        text = re.sub("  +", " ", text.replace("\t", " "))
        return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")

    @contextmanager
    def _open(self) -> Iterator[tuple[io.TextIOWrapper, io.BufferedReader]]:
        with self.path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if self.path.suffix.lower() == ".gz" else raw
            try:
                yield io.TextIOWrapper(stream, self.encoding), raw
            except UnicodeError as error:
                raise self._not_text() from error

    def _not_text(self) -> TableError:
        return TableError(f"it is not {self.encoding.removesuffix('-sig')} text.", Cause.ENCODING)


def _reader(lines: Any, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter == " ", strict=strict)


def _split(text: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # A wrong delimiter: long cells.
    return list(_reader(io.StringIO(text), delimiter))


def _digits_set_free(sample: str, delimiter: str) -> int:
    """The right delimiter gives rows of one length, and the most text that reads as numbers."""
    if delimiter not in sample:
        return 0
    rows = _split(sample, delimiter)
    found: Counter[int] = Counter()
    for row in rows:
        if len(row) > 1:
            found[len(row)] += sum(len(c.strip()) for c in row[:200] if kind_of(c) is Kind.NUMBER)
    return max(found.values(), default=0)


def _refuse_open_quote(text: str, delimiter: str, row: int) -> None:
    """Cells may span lines, but a stray quote must not swallow the rows after it."""
    try:
        for _ in _reader(io.StringIO(text), delimiter, strict=True):
            row += 1
    except csv.Error as error:
        raise ValueError(f'row {row} opens a quote (") that is not closed.') from error


class Sheet:
    """One sheet of a workbook, as text, so that it is laid out by the same rules as a CSV file."""

    def __init__(self, path: Path, reading: Reading) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

        try:
            with CalamineWorkbook.from_path(path) as book:
                names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
                chosen = [name for name in names if reading.sheet in (None, name)]
                sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
        except CalamineError as error:
            raise ValueError(f"it is not a readable workbook ({error}).") from error
        sheets = [sheet for sheet in sheets if sheet.height]
        sheets = [sheet for sheet in sheets if len(sheets) > 1 and _has_numbers(sheet)] or sheets
        if len(sheets) > 1 or not chosen:
            problem = f"it has the sheets {', '.join(map(repr, names))}."
            raise TableError(problem, Cause.SEVERAL_SHEETS)
        self.mark = reading.decimal or "."
        self.cells = sheets[0].to_python(skip_empty_area=False) if sheets else []
        n_head = max(MIN_HEAD_ROWS, HEAD_CHARACTERS // 8 // len(self.cells[0])) if sheets else 0
        self.head = [[self._spell(cell) for cell in row] for row in self.cells[:n_head]]

    def batches(self, n_skipped: int, width: int, last_row: int | None) -> Iterator[Batch]:
        for start, stop in _spans(n_skipped, len(self.cells), width):
            columns = zip(*self.cells[start:stop], strict=True)
            yield Batch(
                np.arange(start, stop) + 1,
                [pa.array(map(self._spell, column), pa.string()) for column in columns],
                stop / len(self.cells),
            )

    def _spell(self, cell: object) -> str:
        if isinstance(cell, float):  # repr gives back the same double.
            return repr(cell).removesuffix(".0").replace(".", self.mark)
        return str(cell)


def _has_numbers(sheet: Any) -> bool:
    """A sheet of notes has none, so it cannot be the one that is meant."""
    return any(kind_of(str(cell)) is Kind.NUMBER for row in sheet.iter_rows() for cell in row)


class Parquet:
    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        self.file = pyarrow.parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
        schema = self.file.schema_arrow
        self.names: list[str] = schema.names
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.row_names = [j for j, name in enumerate(self.names) if name in index]
        self.categories = [j for j, kind in enumerate(schema.types) if pa.types.is_dictionary(kind)]

    def batches(self, n_skipped: int, width: int, last_row: int | None) -> Iterator[Batch]:
        stop = 0
        for batch in self.file.iter_batches(max(MIN_BATCH_ROWS, BATCH_CELLS // width)):
            start, stop = stop, stop + len(batch)
            columns = [_plain(column) for column in batch.columns]
            yield Batch(np.arange(start, stop) + 1, columns, stop / self.file.metadata.num_rows)


def _plain(column: pa.Array) -> pa.Array:
    """Integers and floats as they are, and the rest as the text that a CSV file would hold."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # Lists, structures and bytes.
        return pa.repeat(f"<{column.type}>", len(column))


@dataclass
class Array:
    """A NumPy array, with the labels of its rows as a last column if it has any."""

    X: np.ndarray
    names: list[str]
    labels: np.ndarray | None = None

    def batches(self, n_skipped: int, width: int, last_row: int | None) -> Iterator[Batch]:
        is_kept = self.X.dtype.kind in "iu" or self.X.dtype.char == "f"
        dtype = self.X.dtype.newbyteorder("=") if is_kept else np.float64
        for start, stop in _spans(0, len(self.X), width):
            columns = [pa.array(x) for x in np.ascontiguousarray(self.X[start:stop].T, dtype)]
            if self.labels is not None:
                columns.append(pa.array(self.labels[start:stop].astype(str)))
            yield Batch(np.arange(start, stop) + 1, columns, stop / len(self.X))


def _spans(start: int, stop: int, width: int) -> Iterator[tuple[int, int]]:
    step = max(MIN_BATCH_ROWS, BATCH_CELLS // width)
    return ((first, min(first + step, stop)) for first in range(start, stop, step))


def _load_npy(path: Path) -> Array:
    X = np.lib.format.open_memmap(path, mode="r")
    if X.ndim not in (1, 2) or X.dtype.kind not in "biuf" or not X.size:
        raise ValueError(f"it holds {X.dtype} of shape {X.shape}, not a table of real numbers.")
    return Array(X.reshape(len(X), -1), [str(j) for j in range(X.size // len(X))])


Source = Text | Sheet | Parquet | Array


def open_source(path: Path, reading: Reading) -> Source:
    if not path.is_file():
        raise ValueError("it is not a regular file." if path.exists() else "there is no such file.")
    match path.suffix.lower():
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return Sheet(path, reading)
        case ".parquet" | ".pq":
            return Parquet(path)
        case ".npy":
            return _load_npy(path)
        case ".npz" | ".zip" | ".json" | ".bz2" | ".xz" | ".zst" as suffix:
            raise ValueError(f"{suffix} is not read. Give delimited text, xlsx, Parquet or .npy.")
    return Text(path, reading)
