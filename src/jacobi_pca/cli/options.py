"""What the user has said about how to read a file."""

import codecs
from dataclasses import dataclass

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


@dataclass
class Reading:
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

    def __post_init__(self) -> None:
        self.delimiter = _NAMED.get(self.delimiter or "", self.delimiter)
        self.decimal = _NAMED.get(self.decimal or "", self.decimal)
        if self.delimiter and not (len(self.delimiter) == 1 and self.delimiter.isascii()):
            raise ValueError("--delimiter takes one ASCII character, or the word tab or space.")
        if self.decimal not in (None, ".", ","):
            raise ValueError("--decimal takes a point or a comma.")
        if self.header is False and self.header_row:
            raise ValueError("--no-header contradicts --header-row.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"--encoding {self.encoding} is not known.") from None
        if codecs.lookup(self.encoding).name == "utf-8":
            self.encoding = "utf-8-sig"  # The same, but it passes over a byte-order mark.
