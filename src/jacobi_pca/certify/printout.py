"""An audit in words and as a table. Bounds are rounded outward, so what is printed is proved."""

import html
import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from .claims import COUNTS, ROUNDED_AXES
from .findings import COLUMNS, COMPONENTS, OUTSIDE, UNDECIDED, WITHIN, Check, Findings, worst

_WORDS = {WITHIN: "proved within", OUTSIDE: "proved outside", UNDECIDED: "undecided"}
_MOST_ROWS = 15


class _Terms(NamedTuple):
    whole: str
    part: str
    label: str
    value: str
    axis: str
    axes: str


def _terms(result: Findings) -> _Terms:
    if result.is_pca:
        return _Terms("PCA of the data", "component", "PC", "variance", "axis", "axes")
    return _Terms("ones", "eigenpair", "pair", "eigenvalue", "vector", "vectors")


def conclusion(result: Findings) -> str:
    k, tolerance, terms = len(result.claimed_variances), f"{result.tolerance:g}", _terms(result)
    rounded = "" if result.digits is None else f", beyond rounding to {result.digits} decimals,"
    if result.verdict == "pass":
        subject = {1: f"the {terms.part} is", 2: f"both {terms.part}s are"}.get(
            k, f"all {k} {terms.part}s are"
        )
        starts, stops = result.subspaces.T
        joint = ", some as part of a subspace" if (stops - starts > 1).any() else ""
        return (
            f"Pass: {subject} proved{rounded} within {tolerance} of the exact {terms.whole}{joint}."
        )
    if result.verdict == "undecided":
        return (
            f"Undecided: nothing is proved wrong, but the bounds are too wide to judge at "
            f"{tolerance} in {_parts(result, UNDECIDED)}."
        )
    return f"Fail: errors above {tolerance}{rounded} are proved in {_parts(result, OUTSIDE)}."


def _parts(result: Findings, verdict: str) -> str:
    """In words, the parts of the claim that have this verdict."""
    terms = _terms(result)
    parts = [
        (terms.value, COMPONENTS, result.variance_verdicts),
        (terms.axis, COMPONENTS, result.angle_verdicts),
        ("orthogonality", COMPONENTS, result.cosine_verdicts),
        *((check.name, check.of, check.verdicts) for check in _shown_checks(result)),
    ]
    phrases = []
    for name, of, verdicts in parts:
        if (chosen := verdicts == verdict).any():
            lists = {COMPONENTS: _names, COLUMNS: column_list}
            phrases.append(
                f"the {name} of {lists[of](result, chosen)}" if of in lists else f"the {name}"
            )
    *first, last = phrases
    return f"{', in '.join(first)}, and in {last}" if first else last


def _shown_checks(result: Findings) -> list[Check]:
    return [check for check in result.other_checks if check.name != ROUNDED_AXES]


def notes(result: Findings) -> list[str]:
    *_, value, axis, axes = _terms(result)
    lines = [f"Likely cause: {cause}." for cause in result.causes]
    if result.not_judged:
        lines.append(f"Not judged: {', '.join(result.not_judged)}.")
    if checks := _shown_checks(result):
        lines.append(f"Also judged, with the largest error: {', '.join(map(_summary, checks))}.")
    is_joint = (np.diff(result.subspaces)[:, 0] > 1) & ~result.is_noise
    if is_joint.any():
        lines.append(
            f"For {_names(result, is_joint)} the {value} cannot be told from a neighbour's, so "
            f"the {axes} are judged as a subspace: each sine is to that subspace, not to one "
            f"{axis}, and the claimed {axes} in it are checked for orthogonality."
        )
    if result.is_noise.any():
        levels = np.array(result.noise_levels or result.variance_bounds[:, 1])[result.is_noise]
        lines.append(
            f"For {_names(result, result.is_noise)} the exact {value} is proved to be zero or "
            f"rounding noise: the noise level is {_round(levels.max(), 2, ROUND_CEILING)}. A claim "
            f"passes there if it is right, or under {_round(result.zero_limit, 2, ROUND_FLOOR)}, "
            f"which is the tolerance times the smallest real {value}. The {axes} of all noise are "
            "judged as one subspace."
        )
    if result.rounding_columns:
        chosen = np.isin(np.arange(result.shape[1]), result.rounding_columns)
        lines.append(
            f"Taken as constant: {column_list(result, chosen)}, where the values differ only by "
            "the rounding of their type. If those differences are meant, subtract the mean first."
        )
    if result.is_beyond_range.any():
        lines.append(
            f"For {_names(result, result.is_beyond_range)} the exact {value} is proved to lie "
            "beyond the normal range of floats, so the nearest float, even inf or 0, counts as "
            "within."
        )
    return [*lines, *result.remarks]


def _summary(check: Check) -> str:
    bounds, verdict = check.error_bounds.max(axis=0), str(worst(check.verdicts))
    if check.name == COUNTS or (verdict == WITHIN and bounds[1] < np.finfo(float).tiny):
        return f"{check.name} {'right' if verdict == WITHIN else 'wrong'}"
    return f"{check.name} {_bound(bounds, verdict)}"


def _headings(result: Findings) -> list[str]:
    _, _, label, value, _, _ = _terms(result)
    return [label, f"claimed {value}", f"exact {value} in", "relative error", "sine", "verdict"]


def as_text(result: Findings) -> str:
    rows, footnotes = _table(result)
    rows = [_headings(result), *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    prose = [textwrap.fill(line, 100) for line in [conclusion(result), *footnotes]]
    return "\n".join([*table, "", *prose])


def as_html(result: Findings) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows, footnotes = _table(result)
    body = "".join(row("td", cells) for cells in rows)
    return (
        f"<div><table><thead>{row('th', _headings(result))}</thead><tbody>{body}</tbody></table>"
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
        return "inf" if bounds[0] >= np.finfo(float).max / 2 else f">= {low}"
    return f"<= {high}" if verdict == WITHIN else f"{low} to {high}"


def _round(x: float, digits: int, direction: str) -> str:
    return f"{float(Context(digits, direction).create_decimal_from_float(x)):.{digits}g}"


def _names(result: Findings, chosen: np.ndarray) -> str:
    """A mask in words: PC 1-3, PC 7."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    spans = [f"{stop}" if stop == start + 1 else f"{start + 1}-{stop}" for start, stop in edges]
    return _shorten([f"{_terms(result).label} {span}" for span in spans])


def column_list(result: Findings, chosen: np.ndarray) -> str:
    """A mask in words: columns 'ash', 'hue'. Columns without names are counted from 0."""
    indices, known = np.flatnonzero(chosen)[:5].tolist(), result.column_names
    names = [repr(known[index]) if known else str(index) for index in indices]
    return f"column{'s' * (len(names) > 1)} {_shorten(names)}"


def _shorten(names: list[str]) -> str:
    return ", ".join(names[:4]) + (" and others" if len(names) > 4 else "")
