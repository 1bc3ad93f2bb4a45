"""From the text of cells to numbers. Arrow parses; this module says what a number looks like."""

import re
from contextlib import suppress
from enum import Enum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from .remarks import Cause, Remark

# Both Python and Arrow run these patterns, so they keep to the syntax that the two share.
MISSING = r"(?i)^(|\.|\?|n/?a|-?nan|null|none|<na>|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$"
PADDING = ' \t\n\xa0\u202f"'
_GAP = " \xa0\u202f'’"
_DIGITS = rf"([0-9]+([.,][0-9]+|\.)?|[.,][0-9]+|[0-9]{{1,3}}([{_GAP}.,][0-9]{{3}})+([.,][0-9]+)?)"
# Wider than what parses: a column of $5, 12% or (3.5) is reported, not set aside as text.
NUMERAL = (
    rf"^[<>≤≥(]?[-+−–]?[$€£¥]?[-+−– ]?({_DIGITS}([eE][-+−]?[0-9]+|[dD][-+][0-9]+)?|[iI]nf(inity)?)"
    "[ \xa0]?[%$€£)-]?$"
)
_PLAIN = r"(?i)^([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|nan)$"
_is_numeral = re.compile(NUMERAL).match
_OTHER_MARK = {".": ",", ",": "."}


class Kind(Enum):
    MISSING = "missing"
    NUMBER = "number"
    WORD = "word"


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    cell = cell.strip(PADDING)
    if _is_numeral(cell):
        return Kind.NUMBER
    return Kind.MISSING if re.match(MISSING, cell) else Kind.WORD


def count_kinds(cells: pa.Array) -> tuple[int, int]:
    """How many of the cells are numbers, and how many are words."""
    cells = pc.utf8_trim(cells, PADDING)
    n_numbers = _count(cells, NUMERAL)
    return n_numbers, len(cells) - n_numbers - _count(cells, MISSING)


def is_blank(cells: pa.Array) -> np.ndarray:
    return to_numpy(pc.binary_length(pc.utf8_trim(cells, PADDING))) == 0


def to_numpy(array: pa.Array) -> np.ndarray:
    """A view of an array without nulls. Arrow's own `to_numpy` would stop to import pandas."""
    return np.from_dlpack(array)


class NumberReader:
    """Parses the cells of one file, each to the nearest double, under one decimal mark.

    `stated` is the user's mark. Without one, the first cells that show the mark settle it.
    1.234 and 1,234 show nothing, since the mark could be grouping thousands: the first is read
    only where a point is `customary`, the second only once the mark is known to be a comma.
    """

    def __init__(self, stated: str | None, customary: bool) -> None:
        self.mark = self.stated = stated
        self.customary = customary

    def read(self, cells: pa.Array) -> Floats:
        """The values, with NaN for a missing one and infinity for one that cannot be read."""
        if self.mark or self.customary:
            with suppress(pa.ArrowInvalid):
                return _parse(self._with_points(cells))
        cells = pc.replace_substring_regex(pc.utf8_trim(cells, PADDING), MISSING, "nan")
        self.mark = self.mark or _mark_shown_by(cells)
        cells = self._with_points(cells)
        with suppress(pa.ArrowInvalid):
            return _parse(cells)
        cells = self._ungroup(pc.replace_substring(cells, "−", "-"))
        return _parse(pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, "inf"))

    def _with_points(self, cells: pa.Array) -> pa.Array:
        """The decimal mark as a point, and any point that is not known to be the mark as ·."""
        if self.mark == "," or not (self.mark or self.customary):
            cells = pc.replace_substring(cells, ".", "·")
        return pc.replace_substring(cells, ",", ".") if self.mark == "," else cells

    def _ungroup(self, cells: pa.Array) -> pa.Array:
        """Remove the separators of thousands, where they can be nothing else."""
        separator = f"[{_GAP}·,]"
        grouped = pc.match_substring_regex(
            cells, rf"^[-+]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+(\.[0-9]+)?$"
        )
        if not self.stated:
            grouped = pc.and_not(grouped, pc.match_substring_regex(cells, _two_readings("[·,]")))
        return pc.if_else(grouped, pc.replace_substring_regex(cells, separator, ""), cells)

    def explain(self, cell: str) -> Remark:
        """Why the cell could not be read."""
        cell = cell.strip(PADDING)
        if re.match(_two_readings("[.,]"), cell):
            return Remark(f"{cell!r} may have decimals or thousands.", Cause.UNCLEAR_MARK)
        if self.mark and re.match(_with_decimals(_OTHER_MARK[self.mark]), cell):
            return Remark(
                f"{cell!r} does not use the decimal mark {self.mark!r}.", Cause.OTHER_MARK
            )
        plain = "plain, finite " if kind_of(cell) is Kind.NUMBER else ""
        return Remark(f"{cell[:60]!r} is not a {plain}number.", Cause.NOT_A_NUMBER)


def _parse(cells: pa.Array) -> Floats:
    return to_numpy(cells.cast(pa.float64()))


def _two_readings(mark: str) -> str:
    return rf"^[-+−]?[1-9][0-9]{{0,2}}{mark}[0-9]{{3}}$"


def _with_decimals(mark: str) -> str:
    return rf"^[-+−]?[0-9{_GAP}{_OTHER_MARK[mark]}]*[{mark}][0-9]+([eE][-+]?[0-9]+)?$"


def _mark_shown_by(cells: pa.Array) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    votes = {}
    for mark in ".,":
        marked = cells.filter(pc.match_substring(cells, mark))
        votes[mark] = _count(marked, _with_decimals(mark)) - _count(
            marked, _two_readings(f"[{mark}]")
        )
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _count(cells: pa.Array, pattern: str) -> int:
    return int(pc.match_substring_regex(cells, pattern).true_count)
