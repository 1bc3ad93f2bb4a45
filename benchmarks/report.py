"""Markdown tables, printed a line at a time so that a long run shows its progress."""

import re
from collections.abc import Sequence


def is_selected(name: str, filters: Sequence[str]) -> bool:
    """Whether the name contains one of the filters; "1000x64" finds "1,000 × 64"."""

    def plain(text: str) -> str:
        return re.sub(r"[\s,`]", "", text).replace("×", "x").lower()

    return not filters or any(plain(text) in plain(name) for text in filters)


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(*titles: str) -> None:
    line(*titles)
    print("|---" * len(titles) + "|")


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{figure(seconds * 1e6)} µs"
    return f"{figure(seconds * 1e3)} ms" if seconds < 1 else f"{figure(seconds)} s"


def size(n_bytes: float) -> str:
    return f"{figure(n_bytes / 1e3)} kB" if n_bytes < 1e6 else f"{figure(n_bytes / 1e6)} MB"


def marked(text: str, met: bool) -> str:
    return text if met else f"**{text} missed**"


def verdict(fault: str | None) -> str:
    return "right" if fault is None else f"**WRONG: {fault}**"
