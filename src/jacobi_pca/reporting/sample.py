"""The rows that the report draws: all of them, or a random share of a streamed table."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Floats
from ..tables.long_integers import stacked
from ..tables.table import RowBlock, Table

MOST_CELLS = 1 << 21
MOST_ROWS = 100_000


class Rows(NamedTuple):
    X: Floats
    names: np.ndarray
    labels: pd.Series | None
    are_all: bool  # the rows of the fit


class Sample:
    def __init__(self, table: Table, n_complete: int, takes_all: bool) -> None:
        self.table, self.takes_all = table, takes_all
        most = min(MOST_ROWS, max(100, MOST_CELLS // len(table.features)))
        self.share = 1.0 if takes_all else most / n_complete
        self.rows: list[np.ndarray] = []
        self.blocks: list[Floats] = []
        self.labels: list[pa.Array] = []

    def taken_from(self, blocks: Iterator[RowBlock]) -> Iterator[RowBlock]:
        """Pass the blocks on, and keep the chosen ones of their complete rows."""
        random, label = np.random.default_rng(0), self.table.label
        for block in blocks:
            chosen = (random.random(len(block.X)) < self.share) & ~block.gaps.any(axis=1)
            self.rows.append(block.rows[chosen])
            self.blocks.append(block.X[chosen])
            if label:
                self.labels.append(block.carried[self.table.carried.index(label)].filter(chosen))
            yield block

    def taken(self) -> Rows:
        """The rows under their numbers in the file."""
        self.blocks = [stacked(self.blocks)]
        return Rows(self.blocks[0], np.concatenate(self.rows), self._labels(), self.takes_all)

    def _labels(self) -> pd.Series | None:
        """As numbers, if they all are."""
        labels = pa.chunked_array(self.labels, pa.string()).to_pandas().astype("string").str.strip()
        labels = labels.replace("", pd.NA)
        if not labels.count():
            return None
        with suppress(ValueError):
            numbers = pd.to_numeric(labels.replace("NA", pd.NA))
            if numbers.nunique() >= labels.nunique() - labels.eq("NA").any():  # 1.1 is not 1.10.
                labels = numbers
        return labels
