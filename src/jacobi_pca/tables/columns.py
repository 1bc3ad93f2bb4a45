"""Which of a table's columns are features, and which only describe its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pyarrow as pa
import pyarrow.compute as pc

from .cells import count_kinds
from .header import Header, tidy
from .reading import Reading
from .remarks import Cause, Remark, TableError, listed

_ASKERS = {
    Cause.UNKNOWN_LABEL: " to take as the label",
    Cause.UNKNOWN_DROP: " to drop",
    None: ", which the model names",
}


@dataclass
class Roles:
    features: list[int]
    label: int | None
    carried: list[int]  # Row names, the label and text: they stand beside the scores.
    notes: list[Remark]


def choose_columns(
    header: Header, batches: Iterable[list[pa.Array]], reading: Reading, wanted: Sequence[str] = ()
) -> Roles:
    """Features are the `wanted` columns, or else those whose first values are mostly numbers."""
    names = header.names
    label = _positions([] if reading.label is None else [reading.label], names, Cause.UNKNOWN_LABEL)
    dropped = _positions(reading.drop or [], names, Cause.UNKNOWN_DROP)
    features = _positions(wanted, names, None)
    empty = set(range(len(names))) - {*label, *dropped, *features}
    numeric, text = [], {}
    for columns in batches:  # One batch is enough, unless a column is empty in it.
        for j in sorted(empty):
            n_numbers, n_words = _count(columns[j])
            if n_numbers or n_words:
                empty.remove(j)
                if n_numbers < n_words or j in header.row_names + header.categories:
                    text[j] = n_numbers
                else:
                    numeric.append(j)
        if not empty:
            break
    set_aside = {
        "Set aside as text": [
            names[j] + (" (with some numbers)" if n_numbers else "")
            for j, n_numbers in sorted(text.items())
            if j not in header.row_names
        ],
        "Set aside as empty": [names[j] for j in sorted(empty - set(header.unnamed))],
        "Not in the model": [names[j] for j in numeric] if wanted else [],
    }
    notes = [f"{why}: {listed(which)}." for why, which in set_aside.items() if which]
    if text.keys() & header.row_names:
        notes.append("The table's index names the rows, and is not a feature.")
    if not (features or numeric):
        raise ValueError("no column of numbers is left to analyse.")
    features, carried = features or sorted(numeric), sorted({*label, *text})
    return Roles(features, label[0] if label else None, carried, list(map(Remark, notes)))


def _positions(chosen: Sequence[str], names: list[str], cause: Cause | None) -> list[int]:
    place = {name: j for j, name in enumerate(names)}
    if absent := [name for name in chosen if tidy(name) not in place]:
        close = get_close_matches(absent[0].lower(), [name.lower() for name in names], n=1)
        offer = [name for name in names if name.lower() in close] or names
        raise TableError(
            f"it has no column {listed(list(map(repr, absent)))}{_ASKERS[cause]}. "
            f"It does have {listed(list(map(repr, offer)))}.",
            cause,
        )
    return [place[tidy(name)] for name in chosen]


def _count(column: pa.Array) -> tuple[int, int]:
    """Numbers and words in a column, by the quickest way that is open."""
    try:
        values = column.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return count_kinds(column)
    return pc.is_nan(values).false_count, 0
