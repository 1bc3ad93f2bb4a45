"""Centring sparse rows without filling them in, for the fit and the model alike.

The centred rows are S - r mᵀ, with r the root weights and m the mean, and each product takes the
second term off afterwards. That cancels digits if m is large beside the spread, which takes a
column with over half its weight on stored entries. Those columns alone are `filled`: S holds them
centred, and their m is 0.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Numbers, slabs
from ..native.dense import DenseProducts, matmul
from ..native.sparse import SparseProducts, replace_columns
from .transform import ColumnTransform


def columns_to_fill(mean: Floats, deviations: Floats) -> Indices:
    return np.flatnonzero(np.abs(mean) > deviations)


class CentredSparse(NamedTuple):
    S: Any
    m: Floats
    r: Floats | None  # None if all are 1

    @classmethod
    def of(
        cls, S: Any, X: Any, centring: ColumnTransform, filled: Indices, r: Floats | None = None
    ) -> "CentredSparse":
        """S is a float copy of X, in the transform's units and times r. It is used up."""
        m = centring.shift.copy()
        if len(filled):
            centred = centring.applied_to(X, filled, r).rows()
            S, m[filled] = replace_columns(S, filled, centred), 0
        return cls(S, m, r)

    def scaled(self, columns: Indices, gain: Floats) -> "CentredSparse":
        """Only these columns, each times its gain. This one is used up."""
        S = self.S
        if len(columns) < len(self.m):
            S = S[:, columns]
            S.sort_indices()
        scale_columns(S, gain)
        return CentredSparse(S, self.m[columns] * gain, self.r)

    def times(self, V: Floats, out: Numbers | None = None) -> Floats:
        """SV - r (mᵀV)."""
        product, of_mean = SparseProducts(self.S).times(V), matmul(V.T, self.m[:, None]).T
        of_mean = of_mean if self.r is None else self.r[:, None] * of_mean
        return np.subtract(product, of_mean, out=product if out is None else out)

    def transposed_times(self, Y: Floats) -> Floats:
        """SᵀY - m (rᵀY)."""
        product = SparseProducts(self.S).transposed_times(Y)
        product -= self.m[:, None] * DenseProducts(Y).transposed_times(self._roots[:, None]).T
        return product

    def scatter(self, total_weight: float) -> Floats:
        """SᵀS - mmᵀ rᵀr, if m is the mean of these very rows, since then Sᵀr = m rᵀr."""
        matrix = SparseProducts(self.S).scatter()
        matrix -= np.outer(self.m, self.m * total_weight)
        return matrix

    def gram(self) -> Floats:
        """SSᵀ - hrᵀ - rhᵀ, with h = Sm - r mᵀm / 2."""
        S, m, r = self.S, self.m, self._roots
        matrix = SparseProducts(S.T.tocsr()).scatter()
        h = SparseProducts(S).times(m[:, None])[:, 0] - r * (np.square(m).sum() / 2)
        matrix -= np.outer(h, r)
        matrix -= np.outer(r, h)
        return matrix

    def columns(self, chosen: Indices) -> Floats:
        return self.S[:, chosen].toarray() - np.outer(self._roots, self.m[chosen])

    def row_squares(self) -> tuple[Floats, Floats]:
        """‖s - rm‖² for each row; and ‖s‖² + ‖rm‖², to which its rounding error is proportional."""
        S, m, r = self.S, self.m, self._roots
        uncancelled = S.power(2).sum(axis=1) + r * r * np.square(m).sum()
        return uncancelled - 2 * r * (S @ m), uncancelled

    @property
    def _roots(self) -> Floats:
        return np.ones(self.S.shape[0]) if self.r is None else self.r


def scale_columns(S: Any, factors: Floats) -> None:
    if (factors != 1).any():
        for part in slabs(S.nnz, 1):
            S.data[part] *= factors[S.indices[part]]
