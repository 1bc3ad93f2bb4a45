"""The two square matrices that have the variances for their eigenvalues: AᵀA and AAᵀ.

Either is G = BᵀB, with B = A or Aᵀ. The smaller is the cheaper to solve.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..data import Data
from ..data.operator import partly_doubled
from ..eigen.basis import polish
from ..native.dense import DenseProducts
from .spectrum import Spectrum


class Look(NamedTuple):
    """What one more reading of the data tells of the scores Y = BV."""

    image: Floats  # BᵀY
    dots: Floats  # YᵀY, about the means
    squares: Floats  # its diagonal, before the means were taken off
    means: Floats


class Side(ABC):
    size: int  # of G
    depth: int  # the number of terms in each of its entries
    # The sₗ, such that rounding moves entry (l, m) by some u √(sₗsₘ). They add up to G's trace.
    scales: Floats
    null_axes: Floats  # rows that G is known to send to 0

    def __init__(self, data: Data) -> None:
        self.data = data

    @abstractmethod
    def times(self, V: Floats) -> Floats:
        """GV, from the data."""

    @abstractmethod
    def look(self, V: Floats, n_doubled: int) -> Look:
        """With the last columns of BV in doubled precision."""

    @abstractmethod
    def with_axes(self, spectrum: Spectrum, count: int) -> Spectrum:
        """From eigenpairs of G, at least the first `count` of AᵀA."""


class ColumnSide(Side):
    """G is the scatter AᵀA, whose eigenvectors are the axes."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.size, self.depth = data.A.n_columns, data.A.n_rows
        self.scales, self.null_axes = data.diagonal, np.empty((0, self.size))

    def times(self, V: Floats) -> Floats:
        return self.data.A.scatter_times(V)

    def look(self, V: Floats, n_doubled: int) -> Look:
        """The mean's own error shifts the scores by about the rounding that doubled precision is
        there to remove. So they are centred once more.
        """
        A = self.data.A
        image, dots, totals = A.score_sums(V, n_doubled)
        means = totals * (A.is_centred / A.weights.scaled_total)
        return Look(image, dots - np.outer(totals, means), dots.diagonal(), means)

    def with_axes(self, spectrum: Spectrum, count: int) -> Spectrum:
        return spectrum


class RowSide(Side):
    """G is the Gram matrix AAᵀ. If u is its eigenvector, then Aᵀu is an axis."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.size, self.depth = data.A.n_rows, data.A.n_columns
        # A row near the mean is short, but has the mean's rounding error as all the others do.
        self.scales = np.full(self.size, data.diagonal.sum() / self.size)
        self.null_axes = data.A.mean_direction

    def times(self, V: Floats) -> Floats:
        return self.data.A.times(self.data.A.transposed_times(V))

    def look(self, V: Floats, n_doubled: int) -> Look:
        A = self.data.A
        Y = partly_doubled(A.transposed_times, A.doubled_transposed_times, V, n_doubled)
        dots = DenseProducts(Y).scatter()[0]
        return Look(A.times(Y), dots, dots.diagonal(), np.zeros(len(dots)))

    def with_axes(self, spectrum: Spectrum, count: int) -> Spectrum:
        spectrum = spectrum.truncated(count)
        stretched = spectrum.axes / np.sqrt(spectrum.values)[:, None]
        return spectrum._replace(axes=polish(self.data.A.transposed_times(stretched.T)))
