"""The rows that the report draws: all of them, or a random share of a streamed table."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Floats
from .analysis import Analysis
from .table import Block

MOST_CELLS = 1 << 21
MOST_ROWS = 100_000


class Sample:
    def __init__(self, result: Analysis) -> None:
        self.table = result.table
        most = min(MOST_ROWS, max(100, MOST_CELLS // len(self.table.features)))
        self.share = 1.0 if result.X is not None else most / result.rows.n_complete
        self.rows: list[np.ndarray] = []
        self.blocks: list[Floats] = []
        self.labels: list[pa.Array] = []

    def taken_from(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Pass the blocks on, and keep the chosen ones of their complete rows."""
        random, label = np.random.default_rng(0), self.table.label
        for block in blocks:
            chosen = (random.random(len(block.X)) < self.share) & ~np.isnan(block.X).any(axis=1)
            self.rows.append(block.rows[chosen])
            self.blocks.append(block.X[chosen])
            if label:
                self.labels.append(block.carried[self.table.carried.index(label)].filter(chosen))
            yield block

    def frame(self) -> tuple[pd.DataFrame, pd.Series | None]:
        """The rows under their numbers in the file, and their labels: numbers, if they all are."""
        self.blocks = [np.vstack(self.blocks)]
        X = pd.DataFrame(self.blocks[0], np.concatenate(self.rows), self.table.features, copy=False)
        labels = pa.chunked_array(self.labels, pa.string()).to_pandas().astype("string").str.strip()
        labels = labels.replace("", pd.NA)
        if not labels.count():
            return X, None
        with suppress(ValueError):
            numbers = pd.to_numeric(labels.replace("NA", pd.NA))
            if numbers.nunique() >= labels.nunique() - labels.eq("NA").any():  # 1.1 is not 1.10.
                labels = numbers
        return X, labels
