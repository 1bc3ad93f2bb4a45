"""What the reader has to say about a table. The caller knows how its user can act on a cause."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Cause(Enum):
    ENCODING = auto()
    SEVERAL_SHEETS = auto()
    NO_NUMBERS = auto()
    TWO_HEADERS = auto()
    UNCLEAR_HEADER = auto()
    NUMBERS_AS_HEADER = auto()
    SHORT_FIRST_ROW = auto()
    RAGGED_HEADER = auto()
    RAGGED_ROW = auto()
    UNKNOWN_LABEL = auto()
    UNKNOWN_DROP = auto()
    UNCLEAR_MARK = auto()
    OTHER_MARK = auto()
    NOT_A_NUMBER = auto()
    SUMMARY_ROW = auto()
    GAPS = auto()
    COUNTER = auto()


class Remark(NamedTuple):
    text: str  # whole sentences
    cause: Cause | None = None  # if there is something to be done about it
    row: int = 0  # the one in question, counted from 1

    def after(self, words: str) -> "Remark":
        return self._replace(text=words + self.text)


class TableError(ValueError):
    """TableError(*remark): a remark that stops the reading."""

    @property
    def remark(self) -> Remark:
        return Remark(*self.args)

    def __str__(self) -> str:
        return self.remark.text


def listed(items: Sequence[str], at_most: int = 12) -> str:
    more = f" and {len(items) - at_most:,} more" if len(items) > at_most else ""
    return ", ".join(items[:at_most]) + more
