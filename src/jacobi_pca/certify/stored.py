"""The numbers that are audited, exactly as they are stored, and the weight of each row."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Numbers, as_numbers, column_names, is_sparse
from ..data import as_table
from ..weights import as_weights
from .interval import Interval

ALL = slice(None)

# Then no weighted column is short enough to meet the floor that `rounding` adds to every norm.
_WIDEST_WEIGHTS = 1e100


class Stored:
    """A dense or sparse table. Rows of weight 0 are passed over, and not counted in `n_rows`.

    The weight of row i is (`roots[i]` · 2^`root_exponent`)², but for the rounding of the root.
    """

    def __init__(self, given: Any, sample_weight: Any) -> None:
        self.table, self.names = _exact_table(given), column_names(given)
        self.is_sparse = is_sparse(self.table)
        self.tails: Floats | None = getattr(self.table, "tails", None)
        self.n_rows, self.n_columns = self.table.shape
        self.weights: Floats | None = None
        self.roots: Floats | None = None
        self.kept: Indices | None = None
        self.root_exponent, self._sum = 0, (float(self.n_rows), 0.0)
        if as_weights(sample_weight, self.n_rows).is_weighted:
            self._weigh(np.broadcast_to(np.asarray(sample_weight, np.float64), self.n_rows))

    def _weigh(self, weights: Floats) -> None:
        self.weights, self.n_rows = weights, int(np.count_nonzero(weights))
        if self.n_rows < len(weights):
            self.kept = np.flatnonzero(weights)
            weights = weights[self.kept]
        if weights.max(initial=0) / _WIDEST_WEIGHTS > weights.min(initial=np.inf):
            raise ValueError(
                f"audit cannot certify weights that are over {_WIDEST_WEIGHTS:g} times apart; "
                "set the smallest to 0"
            )
        self.root_exponent = math.frexp(weights.max(initial=0))[1] // 2
        self.roots = np.sqrt(np.ldexp(weights, -2 * self.root_exponent))
        rounded = math.fsum(terms := weights.tolist())
        self._sum = rounded, math.fsum([*terms, -rounded])

    def all_roots(self) -> Floats:
        return np.ones(self.n_rows) if self.roots is None else self.roots

    def divisor(self, ddof: int) -> Interval:
        """Σw − ddof, in the units of the squared roots."""
        if self.weights is None:
            return Interval.of(self.n_rows - ddof)
        rounded, remainder = self._sum
        exact = Interval.of(rounded) - ddof + Interval.rounded(remainder, 1)
        return exact.scaled(-2 * self.root_exponent)

    @property
    def total_weight(self) -> float:
        return self._sum[0]

    @property
    def total(self) -> float:
        """T, the sum of the weights in those units, rounded once."""
        return math.ldexp(self.total_weight, -2 * self.root_exponent)

    def block(self, rows: slice, columns: slice | Indices = ALL) -> tuple[Numbers, Floats | None]:
        """These entries as a dense array, and what floats left out of any long integers."""
        chosen = rows if self.kept is None else self.kept[rows]
        if self.is_sparse:
            is_strip = rows == ALL and self.n_rows < self.n_columns
            part = self._by_columns[:, columns][chosen] if is_strip else self.table[chosen]
            return (part if is_strip else part[:, columns]).toarray(), None
        values = _entries(np.asarray(self.table), chosen, columns)
        return values, None if self.tails is None else _entries(self.tails, chosen, columns)

    @cached_property
    def _by_columns(self) -> Any:
        return self.table.tocsc()


def _entries(array: Numbers, rows: slice | Indices, columns: slice | Indices) -> Numbers:
    are_lists = not isinstance(rows, slice) and not isinstance(columns, slice)
    return array[np.ix_(rows, columns)] if are_lists else array[rows, columns]  # type: ignore[arg-type]


def _exact_table(given: Any) -> Any:
    """An array or CSR matrix that holds exactly the numbers given, each in one place."""
    table = as_table(given)
    if is_sparse(table):
        if not table.has_canonical_format:
            table = table.copy()
            table.sum_duplicates()
        refuse_rounded(table.data, as_numbers(table.data))
    else:
        refuse_rounded(given, table)
    return table


def refuse_rounded(given: Any, X: Numbers) -> None:
    if X.dtype.kind == "f" and _is_rounded(given, X):
        raise ValueError(
            "audit cannot certify numbers that change on conversion to float64, such as long "
            "doubles, or a list with integers beyond 2**53 among floats; convert X to one type"
        )


def _is_rounded(given: Any, X: np.ndarray) -> bool:
    if given is X:
        return False
    if hasattr(given, "columns"):
        # In a frame, each column has a type of its own.
        columns = (c for _, c in given.items()) if hasattr(given, "items") else iter(given)
        pairs = [(np.asarray(column), X[:, k]) for k, column in enumerate(columns)]
    else:
        pairs = [(np.asarray(given, dtype=object if isinstance(given, list | tuple) else None), X)]
    for before, after in pairs:
        if before.dtype.kind in "iu" and getattr(X, "tails", None) is not None:
            continue  # what a frame's integers lost is in the tails
        if before.dtype.kind in "iu":
            # NumPy would compare these as floats. Python compares an int with a float exactly.
            large = np.abs(after) >= 2.0 ** (np.finfo(X.dtype).nmant + 1)
            before, after = before[large].astype(object), after[large]
        # NaN differs from itself, and gets its own message from the fit.
        if before.dtype != after.dtype and ((before != after) & ~np.isnan(after)).any():
            return True
    return False
