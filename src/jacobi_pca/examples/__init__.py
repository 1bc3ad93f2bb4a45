"""Three classic tables that are at hand offline: wine, iris and MNIST's digits 0, 1 and 2."""

from importlib.resources import as_file, files
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from pandas import DataFrame

NAMES = ("wine", "iris", "mnist")


class Example(NamedTuple):
    """A table with one row per sample, its column names, and the class of each row."""

    X: np.ndarray
    feature_names: list[str]
    labels: np.ndarray

    @property
    def frame(self) -> "DataFrame":
        """X as a pandas frame, so that a fit of it knows the column names."""
        import pandas as pd

        return pd.DataFrame(self.X, columns=self.feature_names)


def load(name: str) -> Example:
    """Load "wine" (178 × 13), "iris" (150 × 4) or "mnist" (3,147 × 784 bytes).

    The labels are the cultivar (0, 1, 2), the species' name and the digit.

    >>> wine = load("wine")
    >>> wine.X.shape, wine.feature_names[0], wine.frame.shape
    ((178, 13), 'alcohol', (178, 13))
    """
    if name not in NAMES:
        raise ValueError(f"There is no example {name!r}. Choose from {', '.join(NAMES)}.")
    if name == "mnist":
        return _mnist()

    from sklearn.datasets import load_iris, load_wine

    table = load_wine() if name == "wine" else load_iris()
    labels = table.target if name == "wine" else table.target_names[table.target]
    return Example(table.data, list(table.feature_names), labels)


def _mnist() -> Example:
    """The file's first column is the digit, and the others are a 28 × 28 image, row by row."""
    with as_file(files(__name__) / "mnist_012.csv.gz") as path:
        table = np.loadtxt(path, dtype=np.uint8, delimiter=",", skiprows=1)
    pixel_names = [str(column) for column in range(1, table.shape[1])]
    return Example(table[:, 1:].copy(), pixel_names, table[:, 0].astype(int))
