"""The rows that go into a fit, and what is odd about them: gaps, totals and row numbers."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from ..arrays import Floats
from .remarks import Cause, Remark, TableError, listed
from .table import RowBlock, Table

_TOTAL = r"(?i)^\s*(grand |sub-?)?totals?:?\s*$"
_SUMMARY = rf"{_TOTAL}|^\s*(sum|mean|average):?\s*$"


class CompleteRows:
    """One pass over the rows that have no missing value, which counts the others."""

    def __init__(self, table: Table, blocks: Iterable[RowBlock]) -> None:
        self.table, self._blocks = table, blocks
        self.n_rows = self.n_complete = 0
        self.n_missing = np.zeros(len(table.features), int)
        self.warnings: list[Remark] = []

    def __iter__(self) -> Iterator[Floats]:
        sums, totals, block = np.zeros(len(self.table.features)), [], None
        for block in self._blocks:
            X, gaps = block.X, block.gaps
            with np.errstate(over="ignore", invalid="ignore"):
                sums += np.asarray(X).sum(axis=0, where=~gaps)
                if not self.n_rows:
                    self._warn_of_counters(X[:100])
            totals += _rows_named_total(block)
            self.n_rows += len(X)
            if gaps.any():
                self.n_missing += gaps.sum(axis=0)
                X = X[~gaps.any(axis=1)]
            self.n_complete += len(X)
            if len(X):
                yield X
        self._warn_of_gaps()
        name = self.table.name
        if block is None or self.n_complete < 2:
            n = self.n_complete
            problem = f"{name}: PCA needs at least 2 complete rows, and there are {n}."
            if self.warnings:
                raise TableError(*self.warnings[-1].after(f"{problem} "))
            raise TableError(problem)
        if self.table.is_grid and self._ends_in_summary(block, sums):
            row = int(block.rows[-1])
            if not self.table.reading.last_row:
                problem = f"{name}: row {row} seems to sum up the rows above it."
                raise TableError(problem, Cause.SUMMARY_ROW, row)
            totals.append(row)
        if totals:
            rows = listed([str(row) for row in sorted(set(totals))])
            self.warnings.append(Remark(f"Rows that look like totals are taken as data: {rows}."))

    def missing_by_column(self) -> dict[str, int]:
        order = np.argsort(-self.n_missing, kind="stable")[: np.count_nonzero(self.n_missing)]
        return {self.table.features[j]: int(self.n_missing[j]) for j in order}

    def _warn_of_gaps(self) -> None:
        if self.n_complete < self.n_rows:
            columns = listed([f"{name} ({n:,})" for name, n in self.missing_by_column().items()])
            n_left_out = f"{self.n_rows - self.n_complete:,} of {self.n_rows:,}"
            warning = f"Left out {n_left_out} rows for missing values in: {columns}."
            self.warnings.append(Remark(warning, Cause.GAPS))

    def _warn_of_counters(self, X: Floats) -> None:
        tails = getattr(X, "tails", np.zeros(X.shape))
        counting = np.all(np.diff(np.asarray(X), axis=0) + np.diff(tails, axis=0) == 1, axis=0)
        if len(X) >= 5 and counting.any():
            names = listed([self.table.features[j] for j in np.flatnonzero(counting)])
            self.warnings.append(
                Remark(f"Counting up by one like row numbers: {names}.", Cause.COUNTER)
            )

    def _ends_in_summary(self, last: RowBlock, sums: Floats) -> bool:
        """Whether the last row, by a name that no other has or by its values, sums up the rest."""
        for column in last.carried:
            name = column[-1].as_py()
            if re.match(_SUMMARY, name) and column.to_pylist().count(name) == 1:
                return True
        x = last.X[-1]
        adds_up = np.isclose(sums / 2, x, rtol=1e-3, atol=0)[~np.isnan(x) & (x != 0)]
        return self.n_rows > 4 and adds_up.sum() > max(1, len(adds_up) / 2)


def _rows_named_total(block: RowBlock) -> list[int]:
    matches = (pc.match_substring_regex(column, _TOTAL) for column in block.carried)
    return [int(block.rows[i]) for found in matches for i in pc.indices_nonzero(found).to_pylist()]
