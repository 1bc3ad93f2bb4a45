"""The flags for reading a table: checking them, and saying which one answers each cause."""

import re

from ..tables.reading import Reading
from ..tables.remarks import Cause, Remark

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}

_ADVICE = {
    Cause.ENCODING: "Name its --encoding (Excel often writes cp1252 or utf-16).",
    Cause.SEVERAL_SHEETS: "Choose one with --sheet.",
    Cause.NO_NUMBERS: "If one should, see --delimiter.",
    Cause.TWO_HEADERS: "Give the number of the one with the column names as --header-row.",
    Cause.UNCLEAR_HEADER: "Say which with --header or --no-header.",
    Cause.NUMBERS_AS_HEADER: "Pass --no-header if it is data.",
    Cause.SHORT_FIRST_ROW: (
        "Correct it or --delimiter if it is the header; pass --no-header if it is a title."
    ),
    Cause.RAGGED_HEADER: "Correct it, or see --delimiter.",
    Cause.RAGGED_ROW: "Correct it, or see --delimiter and --last-row.",
    Cause.UNKNOWN_LABEL: "Correct --label.",
    Cause.UNKNOWN_DROP: "Correct --drop.",
    Cause.UNCLEAR_MARK: "Name the decimal mark with --decimal . or --decimal ,",
    Cause.OTHER_MARK: "Correct it or --decimal.",
    Cause.NOT_A_NUMBER: "Correct or empty it, or --drop the column.",
    Cause.SUMMARY_ROW: "Leave it out with --last-row {above}, or keep it with --last-row {row}.",
    Cause.GAPS: "To keep those rows, --drop the columns.",
    Cause.COUNTER: "Consider --drop.",
}


def with_advice(remark: Remark) -> str:
    if remark.cause is None:
        return remark.text
    return f"{remark.text} {_ADVICE[remark.cause].format(row=remark.row, above=remark.row - 1)}"


def in_flags(cause: str) -> str:
    """An audit's advice, with flags in place of Python's arguments."""
    cause = re.sub(r"pass (\w+)=True$", r"pass --\1", cause)
    cause = re.sub(r"pass (\w+)=False$", r"pass --no-\1", cause)
    cause = re.sub(r"pass (\w+)=(\d+)$", r"pass --\1 \2", cause)
    return re.sub("^the axes are in columns.*", "the axes lie the other way; see --axes-in", cause)


def checked(flags: Reading) -> Reading:
    """With words such as "tab" turned into the characters that they name."""
    delimiter = _NAMED.get(flags.delimiter or "", flags.delimiter)
    decimal = _NAMED.get(flags.decimal or "", flags.decimal)
    if delimiter and not (len(delimiter) == 1 and delimiter.isascii()):
        raise ValueError("--delimiter takes one ASCII character, or the word tab or space.")
    if decimal not in (None, ".", ","):
        raise ValueError("--decimal takes a point or a comma.")
    if flags.header is False and flags.header_row:
        raise ValueError("--no-header contradicts --header-row.")
    try:
        "".encode(flags.encoding)
    except LookupError:
        raise ValueError(f"--encoding {flags.encoding} is not known.") from None
    return flags._replace(delimiter=delimiter, decimal=decimal)
