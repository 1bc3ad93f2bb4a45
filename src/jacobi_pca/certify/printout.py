"""An audit in words and as a table. Bounds are rounded outward, so what is printed is proved."""

import html
import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from .findings import OUTSIDE, UNDECIDED, WITHIN, Findings

_HEADINGS = ["PC", "claimed variance", "exact variance in", "relative error", "sine", "verdict"]
_WORDS = {WITHIN: "proved within", OUTSIDE: "proved outside", UNDECIDED: "undecided"}
_MOST_ROWS = 15


def conclusion(result: Findings) -> str:
    k, tolerance = len(result.claimed_variances), f"{result.tolerance:g}"
    if result.verdict == "pass":
        subject = {1: "the component is", 2: "both components are"}.get(
            k, f"all {k} components are"
        )
        starts, stops = result.subspaces.T
        joint = ", some as part of a subspace" if (stops - starts > 1).any() else ""
        return f"Pass: {subject} proved within {tolerance} of the exact PCA of the data{joint}."
    if result.verdict == "undecided":
        return (
            f"Undecided: nothing is proved wrong, but the bounds for "
            f"{_names(result.verdicts == UNDECIDED)} are too wide to judge at {tolerance}."
        )
    faults = [
        f"{what} of {_names(verdicts == OUTSIDE)}"
        for what, verdicts in [
            ("the variance", result.variance_verdicts),
            ("the axis", result.angle_verdicts),
            ("the orthogonality", result.cosine_verdicts),
        ]
        if (verdicts == OUTSIDE).any()
    ]
    return f"Fail: errors above {tolerance} are proved in {', and in '.join(faults)}."


def notes(result: Findings) -> list[str]:
    lines = [f"Likely cause: {cause}." for cause in result.causes]
    joint = [
        _span(start, stop)
        for start, stop in np.unique(result.subspaces, axis=0)
        if stop > start + 1
    ]
    if joint:
        lines.append(
            f"The variances of {_shorten(joint)} cannot be told apart, so their axes are judged "
            "as a subspace: each sine is to that subspace, not to one axis, and the claimed "
            "axes in it are checked for orthogonality."
        )
    if result.is_noise.any():
        lines.append(
            f"For {_names(result.is_noise)} the claimed and the exact variance are both proved "
            "to be zero or rounding noise, which counts as within."
        )
    if result.is_beyond_range.any():
        lines.append(
            f"For {_names(result.is_beyond_range)} the exact variance is proved to lie beyond "
            "the normal range of floats, so the nearest float, even inf or 0, counts as within."
        )
    return lines


def as_text(result: Findings) -> str:
    rows, footnotes = _table(result)
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    table = ["  ".join(map(str.rjust, row, widths)) for row in [_HEADINGS, *rows]]
    prose = [textwrap.fill(line, 100) for line in [conclusion(result), *footnotes]]
    return "\n".join([*table, "", *prose])


def as_html(result: Findings) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows, footnotes = _table(result)
    body = "".join(row("td", cells) for cells in rows)
    return (
        f"<div><table><thead>{row('th', _HEADINGS)}</thead><tbody>{body}</tbody></table>"
        f"<p><strong>{html.escape(conclusion(result))}</strong></p>"
        + "".join(f"<p>{html.escape(line)}</p>" for line in footnotes)
        + "</div>"
    )


def _table(result: Findings) -> tuple[list[list[str]], list[str]]:
    """The rows to show, the worst first if not all fit, and the notes to go below them."""
    verdicts = result.verdicts
    urgency = 2 * (verdicts == OUTSIDE) + (verdicts == UNDECIDED)
    rows = []
    for i in np.sort(np.argsort(-urgency, kind="stable")[:_MOST_ROWS]):
        low, high = result.variance_bounds[i]
        error = _bound(result.variance_error_bounds[i], result.variance_verdicts[i])
        if result.is_noise[i] or result.is_beyond_range[i]:
            error = "noise" if result.is_noise[i] else "beyond range"
        rows.append(
            [
                str(i + 1),
                f"{result.claimed_variances[i]:.10g}",
                f"[{_round(low, 10, ROUND_FLOOR)}, {_round(high, 10, ROUND_CEILING)}]",
                error,
                _bound(result.angle_bounds[i], result.angle_verdicts[i]),
                _WORDS[verdicts[i]],
            ]
        )
    hidden = len(verdicts) - len(rows)
    more = [f"Not shown: {hidden} more, none with a worse verdict."] if hidden else []
    return rows, [*notes(result), *more]


def _bound(bounds: np.ndarray, verdict: str) -> str:
    """The side of the enclosure that decides the verdict, or both."""
    low, high = _round(bounds[0], 2, ROUND_FLOOR), _round(bounds[1], 2, ROUND_CEILING)
    if verdict == OUTSIDE:
        return "inf" if bounds[0] == np.finfo(float).max else f">= {low}"
    return f"<= {high}" if verdict == WITHIN else f"{low} to {high}"


def _round(x: float, digits: int, direction: str) -> str:
    return f"{float(Context(digits, direction).create_decimal_from_float(x)):.{digits}g}"


def _names(chosen: np.ndarray) -> str:
    """A mask in words: PC 1-3, PC 7."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return _shorten([_span(start, stop) for start, stop in edges.reshape(-1, 2)])


def _span(start: int, stop: int) -> str:
    return f"PC {stop}" if stop == start + 1 else f"PC {start + 1}-{stop}"


def _shorten(names: list[str]) -> str:
    return ", ".join(names[:4]) + (" and others" if len(names) > 4 else "")
