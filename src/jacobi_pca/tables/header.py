"""Which row of a table is its header. Where the evidence points two ways, that is an error."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .cells import PADDING, Kind, kind_of
from .reading import Reading
from .remarks import Cause, Remark, TableError, listed

Row = list[str]
_RESAVED_INDEX = (
    r"Unnamed: 0(\.\d+)?|\.\.\.1"  # What pandas and readr call an unnamed first column.
)


@dataclass
class Header:
    names: list[str]
    n_skipped: int = 0  # The rows that come before the data.
    row_names: list[int] = field(default_factory=list)  # The columns that name the rows.
    unnamed: list[int] = field(default_factory=list)
    categories: list[int] = field(default_factory=list)  # Declared so, even if coded as numbers.
    notes: list[Remark] = field(default_factory=list)


def find_header(head: list[Row], reading: Reading, expected: Sequence[str] = ()) -> Header:
    """Lay out a table from its first rows. `expected` are names that a model is looking for."""
    grid = _Grid(head, is_headed=bool(reading.header))
    above = [i for i in grid.filled if i < grid.first_numbers]
    worded = [i for i in above if grid.fits(i) and grid.mostly(i, Kind.WORD)]
    if reading.header_row:
        if reading.header_row - 1 not in grid.filled:
            raise ValueError(f"row {reading.header_row} is empty, or too far down for a header.")
        return grid.headed_by(reading.header_row - 1, skip_units=True)
    if reading.header is False:
        return grid.headless(next(i for i in grid.filled if not grid.is_title(i)))
    if len(worded) > 1:
        problem = f"rows {worded[0] + 1} and {worded[1] + 1} both look like a header."
        raise TableError(problem, Cause.TWO_HEADERS)
    if worded:
        return grid.headed_by(worded[0])
    # What is left is a header made of numbers, or none.
    top = next(i for i in grid.filled if not grid.is_title(i))
    if top - 1 in above and not head[top - 1][0].startswith("#") and not grid.fits(top - 1):
        problem = f"row {top} has {len(head[top - 1])} cells where the table has {grid.width}."
        raise TableError(problem, Cause.SHORT_FIRST_ROW)
    # Names that are only positions, 0, 1, 2, …, could as well be a row of small counts.
    telling = set(expected) - {str(j) for j in range(grid.width)}
    known = len(telling) > 2 and telling <= set(map(tidy, head[top]))
    verdict = reading.header or known or grid.has_numbers_for_names(top)
    if verdict is None:
        problem = f"row {top + 1} ({', '.join(head[top][:4])[:50]}…) may be column names or data."
        raise TableError(problem, Cause.UNCLEAR_HEADER)
    return grid.headed_by(top) if verdict else grid.headless(top)


class _Grid:
    """The first rows of a table, and the columns in which they mostly hold numbers."""

    def __init__(self, head: list[Row], is_headed: bool) -> None:
        self.head, self._is_headed = head, is_headed
        self.filled = [i for i, row in enumerate(head) if any(c.strip(PADDING) for c in row)]
        if not self.filled:
            raise ValueError("it is empty.")
        # The lower half is below any title. Long rows count for more than short notes.
        lower = [head[i] for i in self.filled[len(self.filled) // 2 :]]
        cells_by_width: Counter[int] = Counter()
        for row in lower:
            cells_by_width[len(row)] += len(row)
        self.width = cells_by_width.most_common(1)[0][0]
        self.columns = list(zip(*(row for row in lower if len(row) == self.width), strict=True))
        kinds = [Counter(map(kind_of, column)) for column in self.columns]
        self.numeric = [j for j, n in enumerate(kinds) if n[Kind.NUMBER] >= max(1, n[Kind.WORD])]
        if not self.numeric and len(self.filled) == 1:
            raise ValueError("it has no rows of data.")
        if not self.numeric:
            raise TableError("no column holds numbers.", Cause.NO_NUMBERS)
        self.has_text = any(n[Kind.WORD] > n[Kind.NUMBER] for n in kinds)
        full = [i for i in self.filled if len(head[i]) == self.width]
        self.first_numbers = next((i for i in full if self.mostly(i, Kind.NUMBER)), full[-1])

    def aligned(self, i: int) -> Row:
        """Row i as a header would lie over the columns."""
        row = list(self.head[i])
        if row[0].strip() == "#" and len(row) == self.width + 1:  # numpy.savetxt's header.
            row = row[1:]
        row[0] = row[0].removeprefix("# ")
        while len(row) > self.width and not row[-1].strip():
            row.pop()
        if len(row) == self.width - 1:
            if not any(cell.strip() for cell in self.columns[-1]):  # Data rows end in a delimiter.
                return [*row, ""]
            # R's write.table gives the row names no heading. But one cell alone may be a title.
            if (self.width > 2 or self._is_headed) and _could_name_rows(self.columns[0]):
                return ["", *row]
        return row

    def fits(self, i: int) -> bool:
        return len(self.aligned(i)) == self.width

    def mostly(self, i: int, kind: Kind) -> bool:
        """Whether row i holds this kind of cell in most numeric columns, apart from an index."""
        row = self.aligned(i)
        cells = [row[j] for j in self.numeric if j < len(row) and (j or row[j].strip())]
        return 2 * sum(kind_of(cell) is kind for cell in cells) > len(cells)

    def is_title(self, i: int) -> bool:
        """A row above the table that opens with words, and is too short or too empty for data."""
        if i >= self.first_numbers:
            return False
        cells = [cell for cell in self.head[i] if cell.strip()]
        if not self.fits(i):
            return kind_of(cells[0]) is Kind.WORD and not self.mostly(i, Kind.NUMBER)
        in_text_column = self.head[i].index(cells[0]) not in self.numeric
        return kind_of(cells[0]) is Kind.WORD and len(cells) == 1 and not in_text_column

    def has_numbers_for_names(self, i: int) -> bool | None:
        """Whether row i is a header such as 0, 1, 2 or a run of years; None if it may be."""
        if not self.fits(i):
            return False  # Then it is reported as a ragged row.
        row = self.aligned(i)
        below = [self.head[r] for r in self.filled if r > i and len(self.head[r]) == self.width]
        columns = [j for j in self.numeric if not np.isnan(_value(row[j]))]
        corner = not row[0].strip() and all(cells[0].strip() for cells in below)
        hint = corner or any(kind_of(row[j]) is Kind.WORD for j in self.numeric)
        top = np.array([_value(row[j]) for j in columns])
        if not below or not columns or len(set(top)) < len(top):
            return None if hint else False
        X = np.array([[_value(cells[j]) for j in columns] for cells in below])
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        far = np.maximum(low - top, top - high) > high - low
        whole_over_fractions = (top % 1 == 0) & (np.mean(X % 1 > 0, axis=0) > 0.75)
        stands_out = len(X) >= 4 and np.mean(far | whole_over_fractions) > 0.5

        steps, steps_below = np.diff(top), np.diff(X)
        from_zero = len(top) > 1 and top[0] == 0 and np.all(steps == 1)
        even = from_zero or (len(top) > 2 and np.allclose(steps, steps[0]))
        if even and (stands_out or (len(top) >= 10 and not np.allclose(steps_below[0], steps))):
            return True
        direction = np.sign(steps.sum())
        in_order = np.all(direction * steps > 0) and len(top) >= (3 if self.has_text else 5)
        others_in_order = np.mean(np.all(direction * steps_below > 0, axis=1)) > 0.5
        return None if hint or even or stands_out or (in_order and not others_in_order) else False

    def headed_by(self, i: int, skip_units: bool = False) -> Header:
        if not self.fits(i):
            raise TableError(
                f"the header in row {i + 1} has {len(self.head[i])} cells where the table has "
                f"{self.width}.",
                Cause.RAGGED_HEADER,
            )
        n_skipped = i + 1
        if skip_units:
            between = [r for r in self.filled if i < r < self.first_numbers]
            n_skipped = 1 + max([i, *(r for r in between if self._has_only_words(r))])
        header = name_columns(self.aligned(i))
        header.n_skipped = n_skipped
        header.notes = self._note_skipped(n_skipped, but=i)
        if self.mostly(i, Kind.NUMBER):
            header.notes.append(
                Remark(f"Row {i + 1} is read as column names.", Cause.NUMBERS_AS_HEADER)
            )
        return header

    def headless(self, top: int) -> Header:
        note = f"There is no header, so the columns are named 0 to {self.width - 1}."
        names = [str(j) for j in range(self.width)]
        return Header(names, top, notes=[*self._note_skipped(top), Remark(note)])

    def _has_only_words(self, i: int) -> bool:
        row = self.head[i]
        kinds = {kind_of(row[j]) for j in self.numeric if j < len(row)}
        return kinds - {Kind.MISSING} == {Kind.WORD}

    def _note_skipped(self, n_skipped: int, but: int = -1) -> list[Remark]:
        rows = [str(i + 1) for i in self.filled if i < n_skipped and i != but]
        return [Remark(f"Rows skipped above the data: {listed(rows)}.")] if rows else []


def name_columns(cells: Row) -> Header:
    """Give each column a name of its own. Unnamed ones on the left are the rows' names."""
    names = ["" if re.fullmatch(_RESAVED_INDEX, cell) else tidy(cell) for cell in cells]
    unnamed = [j for j, name in enumerate(names) if not name]
    row_names = [j for n_before, j in enumerate(unnamed) if j == n_before or tidy(cells[j])]
    taken: set[str] = set()
    for j, name in enumerate(names):
        stem = names[j] = name or ("row" if j in row_names else f"column {j + 1}")
        copy = 1
        while names[j] in taken:
            copy += 1
            names[j] = f"{stem} ({copy})"
        taken.add(names[j])
    return Header(names, row_names=row_names, unnamed=unnamed)


def tidy(name: str) -> str:
    """A name as one would type it: no padding, no line breaks, accents composed."""
    return unicodedata.normalize("NFC", " ".join(name.split())).removeprefix("\ufeff")


def _value(cell: str) -> float:
    """Near enough to compare rows by, before the decimal mark is known."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return np.nan
    return value if abs(value) < 1e300 else np.nan


def _could_name_rows(cells: Sequence[str]) -> bool:
    """Words that all differ, or whole numbers in rising order."""
    values = np.array([_value(cell) for cell in cells])
    if np.isnan(values).any():
        return len(set(cells)) == len(cells)
    return bool(np.all(values % 1 == 0) and np.all(np.diff(values) > 0))
