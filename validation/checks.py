"""What a section of the validation returns: its checks, tables and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Check:
    """One computed figure beside what it has to be."""

    name: str
    expected: str  # as printed: "4.84274532", or "<= 50"
    computed: float
    passed: bool


@dataclass(frozen=True)
class Listing:
    """Figures to read, which neither pass nor fail, such as the errors of other libraries."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Section:
    """One topic of the validation. It passes when all its checks do."""

    title: str
    checks: Sequence[Check]
    tables: Sequence[Listing] = field(default_factory=list)
    pictures: Sequence[Path] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def as_printed(name: str, published: str, computed: float) -> Check:
    """Check that `computed`, rounded to as many decimals as `published` has, is that number."""
    decimals = len(published.partition(".")[2])
    return Check(
        name, published, float(computed), round(float(computed), decimals) == float(published)
    )


def at_most(name: str, computed: float, limit: float) -> Check:
    """Check that `computed` does not exceed `limit`. NaN fails."""
    return Check(name, f"<= {limit:g}", float(computed), bool(computed <= limit))
