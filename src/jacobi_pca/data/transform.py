"""How each column is centred and scaled. The kernels apply it as they read the data."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices, is_sparse, ones
from ..centring import Mean
from ..native.dense import DenseProducts


class ColumnTransform(NamedTuple):
    """x becomes ((x * unit - shift) - remainder) * gain. A field has a number for each column."""

    unit: Floats  # a power of two that keeps squares in range, and rounds nothing: nearly always 1
    shift: Floats  # the mean, rounded, or a guess at it
    remainder: Floats  # what the rounding left out
    gain: Floats  # 1 over the scale

    @classmethod
    def blank(cls, n: int) -> "ColumnTransform":
        """One of n columns, for a kernel to fill in."""
        return cls(np.empty(n), np.empty(n), np.empty(n), np.empty(n))

    @classmethod
    def centring(cls, mean: Mean) -> "ColumnTransform":
        """x - mean."""
        unchanged = ones(len(mean.rounded))
        return cls(unchanged, *mean, unchanged)

    def without_gain(self) -> "ColumnTransform":
        return ColumnTransform(*self[:3], ones(len(self.gain)))

    def take(self, columns: Indices) -> "ColumnTransform":
        return ColumnTransform(*(field[columns] for field in self))

    def applied_to(
        self, X: Any, columns: Indices | None = None, root_weights: Floats | None = None
    ) -> DenseProducts:
        """These columns of X transformed, or all of them. If X is sparse, they are made dense."""
        chosen = self if columns is None else self.take(columns)
        if is_sparse(X):
            X, columns = (X if columns is None else X[:, columns]).toarray(), None
        return DenseProducts(X, chosen, columns, root_weights)
