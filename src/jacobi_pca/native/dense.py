"""Products with a dense matrix: cutting each into tasks, and adding up their results."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Numbers, RoundedTable
from .threads import run, run_and_merge, split
from .variants import kernels

READ_COST = 24  # reading a number from memory takes about as long as this many operations
_WIDEST_STRIP = 1024
_NARROW = 16  # up to so many vectors are multiplied along the rows of A
Range = tuple[int, int]


def sum_over_tasks(
    task: Callable[[Range, Range], tuple[Floats, ...]],
    depths: list[Range],
    strips: list[Range],
    size: int,
) -> tuple[Floats, ...]:
    """Add task(depth, strip) over the ranges `depths`, for each strip of the results' rows.

    A strip narrower than the first is part of an upper triangle, and goes to the right.
    """
    if len(depths) == len(strips) == 1:
        return task(depths[0], strips[0])
    totals: list[Floats] = []

    def merge(ranges: tuple[Range, Range], parts: tuple[Floats, ...]) -> None:
        if not totals and len(strips) == 1:
            totals.extend(parts)
            return
        if not totals:
            totals.extend(np.zeros_like(part, shape=(size, part.shape[1])) for part in parts)
        start, _ = ranges[1]
        for total, part in zip(totals, parts, strict=True):
            total[start : start + len(part), total.shape[1] - part.shape[1] :] += part

    run_and_merge(lambda ranges: task(*ranges), list(product(depths, strips)), merge)
    return tuple(totals)


def plan(depth: int, size: int, work: float) -> tuple[list[Range], list[Range]]:
    """Ranges of the summed index, and strips of the result, for a product that takes `work`."""
    if size <= _WIDEST_STRIP:
        return split(depth, work, shortest=max(256, 2 * size)), [(0, size)]
    step = _WIDEST_STRIP // 2 if depth * size > 2**20 else _WIDEST_STRIP * 4
    strips = [(start, min(start + step, size)) for start in range(0, size, step)]
    return split(depth, work / len(strips), shortest=8192), strips


class DenseProducts:
    """A = root_weights * ((X[:, columns] * unit - shift) - remainder) * gain, never formed.

    `constants` holds the rows unit, shift, remainder and gain; without it, A is X.
    """

    def __init__(
        self,
        X: Numbers,
        constants: Floats | None = None,
        columns: Indices | None = None,
        root_weights: Floats | None = None,
        float32_lanes: bool = False,
    ) -> None:
        if isinstance(X, RoundedTable) and X.origins is not None and constants is not None:
            origins = X.origins if columns is None else X.origins[columns]
            X, constants = X.offsets, constants.copy()
            constants[1] -= origins * constants[0]
        self._kernels = kernels.products32 if float32_lanes else kernels.products
        self._source = self._kernels.Source(X, constants, columns, root_weights)
        self.n_rows: int = self._source.n_rows
        self.n_columns: int = self._source.n_columns

    def _work(self, per_element: int) -> float:
        return self.n_rows * max(self.n_columns, 8) * (per_element + READ_COST)

    def rows(self) -> Floats:
        out = np.empty((self.n_rows, self.n_columns))
        self._kernels.rows(self._source, out)
        return out

    def row_squares(self) -> Floats:
        """The squared length of each row."""
        out = np.empty(self.n_rows)
        ranges = split(self.n_rows, self._work(2))
        run(lambda rows: self._kernels.row_squares(self._source, *rows, out), ranges)
        return out

    def moments(self) -> Floats:
        """Three rows: Σ a √w, Σ a² and Σ |a| down each column."""
        (totals,) = sum_over_tasks(
            lambda rows, strip: (self._kernels.moments(self._source, *rows, *strip).T,),
            *plan(self.n_rows, self.n_columns, self._work(0)),
            self.n_columns,
        )
        return totals.T

    def scatter(self) -> tuple[Floats, Floats]:
        """AᵀA, and the moments as well."""

        def task(rows: Range, strip: Range) -> tuple[Floats, Floats]:
            upper, moments = self._kernels.scatter(self._source, *rows, *strip)
            return upper, moments.T[: len(upper)]

        size = self.n_columns
        matrix, moments = sum_over_tasks(task, *plan(self.n_rows, size, self._work(size)), size)
        self._kernels.mirror(matrix)
        return matrix, moments.T

    def gram(self) -> Floats:
        """AAᵀ."""
        (matrix,) = sum_over_tasks(
            lambda columns, strip: (self._kernels.gram(self._source, *columns, *strip),),
            *plan(self.n_columns, self.n_rows, self._work(self.n_rows)),
            self.n_rows,
        )
        self._kernels.mirror(matrix)
        return matrix

    def times(self, V: Floats) -> Floats:
        """AV."""
        out = np.empty((self.n_rows, V.shape[1]))
        self.times_into(V, out)
        return out

    def times_into(self, V: Floats, out: Numbers, offset: Floats | None = None) -> bool:
        """Write AV, plus the two rows of `offset`, to the left of `out`. Say if AV is finite."""
        if offset is None and self._is_narrow(V.shape[1]):
            vectors = self._kernels.Vectors(self._source, V, True)
            task = partial(self._kernels.narrow_times, self._source, vectors, out=out)
        else:
            panels = self._kernels.Panels(V)
            task = partial(self._kernels.times, self._source, panels, out=out, offset=offset)
        ranges = split(self.n_rows, self._work(2 * V.shape[1]), shortest=64)
        return task(*ranges[0]) if len(ranges) == 1 else all(run(lambda rows: task(*rows), ranges))

    def _is_narrow(self, count: int) -> bool:
        return count <= _NARROW and self.n_columns >= 16 * count > 0

    def transposed_times(self, Y: Floats) -> Floats:
        """AᵀY."""
        count, size = Y.shape[1], self.n_columns
        work = self._work(2 * count)
        if self.n_rows > 64 * count or size <= _WIDEST_STRIP:  # whole rows are read in order
            tasks = split(self.n_rows, work, shortest=min(32 * count + 1, 256)), [(0, size)]
        else:  # the sums would be a large part of each such task
            tasks = [(0, self.n_rows)], split(size, work, shortest=max(128, 2**15 // (count + 1)))
        (total,) = sum_over_tasks(
            lambda rows, strip: (self._kernels.transposed_times(self._source, Y, *rows, *strip),),
            *tasks,
            size,
        )
        return total

    def scatter_times(self, V: Floats, with_gram: bool = False) -> tuple[Floats, Floats]:
        """AᵀY for Y = AV, and YᵀY if it is asked for, in one reading of the data.

        YᵀY is wanted where scores cancel, so then A is rounded just as it is for the scatter.
        """
        vectors, count = self._kernels.Vectors(self._source, V, not with_gram), V.shape[1]
        image, gram = sum_over_tasks(
            lambda rows, _: self._kernels.scatter_times(self._source, vectors, *rows, with_gram),
            split(self.n_rows, self._work(4 * count), shortest=min(64 * count + 1, 512)),
            [(0, self.n_columns)],
            self.n_columns,
        )
        self._kernels.mirror(gram)
        return image, gram


def matmul(A: Any, B: Floats) -> Floats:
    """AB by our own kernels, whose bits do not depend on a BLAS or on its threads."""
    return DenseProducts(A).times(B)
