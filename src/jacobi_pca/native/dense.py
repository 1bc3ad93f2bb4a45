"""Products with a dense matrix: cutting each into tasks, and adding up their results."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from math import ceil, log
from typing import Any

import numpy as np

from ..arrays import Doubled, Floats, Indices, Numbers, RoundedTable
from .sizes import (
    DOUBLED_COST,
    FAN_IN,
    LONGEST_TASK,
    NARROW,
    READ_COST,
    ROW_COST,
    STRIP_OF_WIDE,
    WIDEST_STRIP,
)
from .threads import run, run_and_merge, split
from .variants import kernels

Range = tuple[int, int]


def sum_over_tasks(
    task: Callable[[Range, Range], tuple[Floats, ...]],
    depths: list[Range],
    strips: list[Range],
    width: int,
) -> tuple[Floats, ...]:
    """Add task(depth, strip) over the ranges `depths`, for each strip of the results' rows.

    A strip narrower than the first is part of an upper triangle, and goes to the right.
    """
    if len(depths) == len(strips) == 1:
        return task(depths[0], strips[0])
    if len(depths) > FAN_IN:
        step = ceil(len(depths) / ceil(min(len(depths) / FAN_IN, FAN_IN)))
        sums = sum_over_tasks(task, depths[:step], strips, width)
        for start in range(step, len(depths), step):
            more = sum_over_tasks(task, depths[start : start + step], strips, width)
            sums = tuple(np.add(a, b, out=a) for a, b in zip(sums, more, strict=True))
        return sums
    totals: list[Floats] = []

    def merge(ranges: tuple[Range, Range], parts: tuple[Floats, ...]) -> None:
        if not totals and len(strips) == 1:
            totals.extend(parts)
            return
        if not totals:
            totals.extend(np.zeros_like(part, shape=(width, part.shape[1])) for part in parts)
        start, _ = ranges[1]
        for total, part in zip(totals, parts, strict=True):
            total[start : start + len(part), total.shape[1] - part.shape[1] :] += part

    run_and_merge(lambda ranges: task(*ranges), list(product(depths, strips)), merge)
    return tuple(totals)


def tasks_for(depth: int, width: int, work: float) -> tuple[list[Range], list[Range]]:
    """Ranges of the summed index, and strips of the result, for a product that takes `work`."""
    if width <= WIDEST_STRIP:
        return split(depth, work, max(256, 2 * width), LONGEST_TASK), [(0, width)]
    step = STRIP_OF_WIDE if depth * width > 2**20 else WIDEST_STRIP * 4
    strips = [(start, min(start + step, width)) for start in range(0, width, step)]
    return split(depth, work / len(strips), 8192, LONGEST_TASK), strips


@lru_cache(maxsize=256)
def roundings_in_sum(depth: int, width: int) -> float:
    """How often a term of AᵀA is rounded, for a depth × width A: once an addition, by level."""
    tasks, _ = tasks_for(depth, width, _work(depth, width, width))
    among_tasks = min(len(tasks), FAN_IN * ceil(log(len(tasks) + 1, FAN_IN)))
    in_panel = kernels.products.TERMS_IN_PANEL
    return in_panel + ceil(tasks[0][1] / in_panel) + among_tasks


def _work(n_rows: int, n_columns: int, per_element: int) -> float:
    return n_rows * max(n_columns, 8) * (per_element + READ_COST)


class DenseProducts:
    """A = root_weights * ((X[:, columns] * unit - shift) - remainder) * gain, never formed.

    Those four are the fields of a `ColumnTransform`; without one, A is X. `tails`
    holds the low parts of an X that is in doubled precision. C below is A before gains and weights.
    """

    def __init__(
        self,
        X: Numbers,
        transform: tuple[Floats, ...] | None = None,
        columns: Indices | None = None,
        root_weights: Floats | None = None,
        float32_lanes: bool = False,
        tails: Floats | None = None,
    ) -> None:
        tails = X.tails if isinstance(X, RoundedTable) else tails
        self._kernels = kernels.products32 if float32_lanes else kernels.products
        self._source = self._kernels.Source(X, transform, columns, root_weights, tails)
        self._is_weighted = root_weights is not None
        self.n_rows: int = self._source.n_rows
        self.n_columns: int = self._source.n_columns

    def _work(self, per_element: int) -> float:
        return _work(self.n_rows, self.n_columns, per_element)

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
            *tasks_for(self.n_rows, self.n_columns, self._work(0)),
            self.n_columns,
        )
        return totals.T

    def scatter(self) -> tuple[Floats, Floats]:
        """AᵀA, and the moments as well."""

        def task(rows: Range, strip: Range) -> tuple[Floats, Floats]:
            upper, moments = self._kernels.scatter(self._source, *rows, *strip)
            return upper, moments.T[: len(upper)]

        width = self.n_columns
        depths, strips = tasks_for(self.n_rows, width, _work(self.n_rows, width, width))
        matrix, moments = sum_over_tasks(task, depths, strips, width)
        self._kernels.mirror(matrix)
        return matrix, moments.T

    def gram(self) -> Floats:
        """AAᵀ."""
        (matrix,) = sum_over_tasks(
            lambda columns, strip: (self._kernels.gram(self._source, *columns, *strip),),
            *tasks_for(self.n_columns, self.n_rows, self._work(self.n_rows)),
            self.n_rows,
        )
        self._kernels.mirror(matrix)
        return matrix

    def times(self, V: Floats) -> Floats:
        """AV."""
        out = np.empty((self.n_rows, V.shape[1]))
        self.times_into(V, out)
        return out

    def times_into(self, V: Numbers, out: Numbers, offset: Floats | None = None) -> bool:
        """Write AV, plus the two rows of `offset`, to the left of `out`. Say if AV is finite."""
        count, source, own = V.shape[1], self._source, self._kernels
        is_narrow = offset is None and count <= NARROW and self.n_columns >= 16 * count > 0
        factor: Any = (
            own.Vectors(source, np.asarray(V, float), True) if is_narrow else own.Panels(V)
        )

        def task(rows: Range) -> bool:
            if is_narrow:
                return own.narrow_times(source, factor, rows[0], rows[1], out)
            return own.times(source, factor, rows[0], rows[1], out, offset)

        ranges = split(self.n_rows, self._work(2 * count) + ROW_COST * self.n_rows, shortest=64)
        return task(ranges[0]) if len(ranges) == 1 else all(run(task, ranges))

    def transposed_times(self, Y: Floats) -> Floats:
        """AᵀY."""
        count, width = Y.shape[1], self.n_columns
        work = self._work(2 * count)
        if self.n_rows > 64 * count or width <= WIDEST_STRIP:  # whole rows are read in order
            tasks = split(self.n_rows, work, shortest=min(32 * count + 1, 256)), [(0, width)]
        else:  # the sums would be a large part of each such task
            tasks = [(0, self.n_rows)], split(width, work, shortest=max(128, 2**15 // (count + 1)))
        own = self._kernels
        multiply = own.narrow_transposed_times if count <= NARROW else own.transposed_times
        (total,) = sum_over_tasks(
            lambda rows, strip: (multiply(self._source, Y, *rows, *strip),), *tasks, width
        )
        return total

    def scatter_times(self, V: Floats) -> Floats:
        """AᵀAV, in one reading of the data."""
        source, own = self._source, self._kernels
        vectors = own.Vectors(source, V, True)
        return self._read_scores(
            lambda rows: own.scatter_times(source, vectors, rows[0], rows[1], False), V.shape[1], 0
        )[0]

    def score_products(self, V: Floats, n_doubled: int) -> tuple[Floats, Floats, Floats]:
        """AᵀY, YᵀY and Σ y √w for Y = AV, whose last columns are found in doubled precision."""
        count, source, own = V.shape[1], self._source, self._kernels
        is_narrow = count <= NARROW or n_doubled > 0
        factor: Any = (
            own.Vectors(source, V, not self._is_weighted, n_doubled) if is_narrow else own.Panels(V)
        )

        def task(rows: Range) -> tuple[Floats, ...]:
            if is_narrow:
                return own.scatter_times(source, factor, rows[0], rows[1], True)
            return own.score_products(source, factor, rows[0], rows[1])

        image, dots, totals = self._read_scores(task, count, n_doubled)
        own.mirror(dots)
        return image, dots, totals[0]

    def _read_scores(
        self, task: Callable[[Range], tuple[Floats, ...]], count: int, n_doubled: int
    ) -> tuple[Floats, ...]:
        work = self._work(4 * count + DOUBLED_COST * n_doubled)
        # With a few vectors the memory sets the pace, and 16 threads use all that it gives.
        shortest = max(min(64 * count + 1, 512), self.n_rows // 16 if count <= 4 else 0)
        return sum_over_tasks(
            lambda rows, _: task(rows),
            split(self.n_rows, work, shortest, LONGEST_TASK),
            [(0, self.n_columns)],
            self.n_columns,
        )

    def doubled_times(self, V: Floats) -> Floats:
        """AV, with each entry rounded only once."""
        count = V.shape[1]
        vectors = self._kernels.Vectors(self._source, V, False, count)
        out = np.empty((self.n_rows, count))
        ranges = split(self.n_rows, self._work(DOUBLED_COST * count), shortest=64)
        run(lambda rows: self._kernels.narrow_times(self._source, vectors, *rows, out), ranges)
        return out

    def doubled_rows(self) -> Doubled:
        """C."""
        out = Doubled(*np.empty((2, self.n_rows, self.n_columns)))
        self._kernels.doubled_rows(self._source, *out)
        return out

    def doubled_combinations(self, W: Floats) -> Doubled:
        """WC."""
        out = Doubled(*np.empty((2, len(W), self.n_columns)))
        strips = split(self.n_columns, self._work(DOUBLED_COST * len(W)), shortest=64)
        run(lambda strip: self._kernels.doubled_combinations(self._source, W, *strip, *out), strips)
        return out


def matmul(A: Any, B: Floats) -> Floats:
    """AB by our own kernels, whose bits do not depend on a BLAS or on its threads."""
    return DenseProducts(A).times(B)
