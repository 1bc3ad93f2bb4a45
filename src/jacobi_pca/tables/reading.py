"""What the user has said about how to read a file."""

from typing import NamedTuple


class Reading(NamedTuple):
    """None leaves the choice to the file's own evidence."""

    label: str | None = None
    drop: list[str] | None = None
    header: bool | None = None
    header_row: int | None = None
    last_row: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
