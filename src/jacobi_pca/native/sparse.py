"""Products with a sparse matrix: cutting each into tasks, and adding up their results."""

from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import BadEntry, Floats, Indices, describe_non_finite
from .dense import Range, sum_over_tasks, tasks_for
from .sizes import ENTRY_COST
from .threads import run, split
from .variants import kernels


def _aligned_zeros(n_rows: int, n_columns: int) -> Floats:
    """Rows of whole cache lines, so that fetching one at random touches as few as possible."""
    group = kernels.sparse.GROUP_COLUMNS
    width = -(-n_columns // group) * group
    memory = np.zeros(n_rows * width + group)
    start = -(memory.ctypes.data // memory.itemsize) % group
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def _padded(matrix: Floats) -> Floats:
    padded = _aligned_zeros(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    return padded


class SparseProducts:
    """Products with S, a float64 SciPy array in compressed sparse rows with sorted columns."""

    def __init__(self, S: Any) -> None:
        self._arrays = S.data, S.indices, S.indptr
        self.n_rows, self.n_columns = S.shape
        self.n_entries: int = S.nnz

    def _row_ranges(self, count: int) -> list[Range]:
        # A task has far more entries than there are sums for it to clear and merge.
        shortest = 32 * self.n_columns * self.n_rows // max(self.n_entries, 1) + 16
        return split(self.n_rows, 2 * ENTRY_COST * self.n_entries * count, shortest)

    def times(self, V: Floats, doubled: bool = False) -> Floats:
        """SV. In doubled precision each entry is rounded only once."""
        factor, out = _padded(V), _aligned_zeros(self.n_rows, V.shape[1])
        multiply = kernels.sparse.doubled_times if doubled else kernels.sparse.times
        run(
            lambda rows: multiply(*self._arrays, factor, rows[0], out[slice(*rows)]),
            split(self.n_rows, 2 * ENTRY_COST * self.n_entries * factor.shape[1]),
        )
        return out[:, : V.shape[1]]

    def transposed_times(self, Y: Floats) -> Floats:
        """SᵀY."""
        factor = _padded(Y)

        def task(rows: Range, _: Range) -> tuple[Floats]:
            out = _aligned_zeros(self.n_columns, Y.shape[1])
            kernels.sparse.transposed_times(*self._arrays, factor[slice(*rows)], rows[0], out)
            return (out,)

        ranges = self._row_ranges(factor.shape[1])
        (total,) = sum_over_tasks(task, ranges, [(0, self.n_columns)], self.n_columns)
        return total[:, : Y.shape[1]]

    def moments(self, root_weights: Floats) -> Floats:
        """Two rows: Σ s √w and Σ s² down each column."""

        def task(rows: Range, _: Range) -> tuple[Floats]:
            out = np.zeros((self.n_columns, 4))
            kernels.sparse.moments(*self._arrays, root_weights, *rows, out)
            return (out[:, ::2] + out[:, 1::2],)

        (total,) = sum_over_tasks(task, self._row_ranges(2), [(0, self.n_columns)], self.n_columns)
        return total.T

    def scatter_cost(self) -> float:
        per_row = np.diff(self._arrays[2]).astype(np.float64)
        return 4 * ENTRY_COST * float(np.square(per_row).sum())

    def scatter(self) -> Floats:
        """SᵀS."""
        size = self.n_columns

        def task(rows: Range, strip: Range) -> tuple[Floats]:
            out = np.zeros((strip[1] - strip[0], size - strip[0], 2))
            kernels.sparse.scatter(*self._arrays, *rows, strip[0], out)
            return (out[..., 0] + out[..., 1],)

        (matrix,) = sum_over_tasks(task, *tasks_for(self.n_rows, size, self.scatter_cost()), size)
        kernels.products.mirror(matrix)
        return matrix


def as_float_rows(X: Any) -> Any:
    """A float64 copy of a compressed sparse row matrix: finite, sorted, and free of duplicates."""
    S = sparse.csr_array(X, copy=True)
    S.sum_duplicates()
    S.data = S.data.astype(np.float64, copy=False)
    finite = np.isfinite(S.data)
    if not finite.all():
        entry = finite.argmin()
        row = np.searchsorted(S.indptr, entry, side="right") - 1
        raise BadEntry("X", describe_non_finite(S.data[entry]), (row, S.indices[entry]))
    return S


def replace_columns(S: Any, columns: Indices, dense: Floats) -> Any:
    """S with these columns replaced by those of a dense matrix. S itself is used up."""
    is_replaced = np.zeros(S.shape[1], dtype=bool)
    is_replaced[columns] = True
    S.data[is_replaced[S.indices]] = 0
    part = sparse.csr_array(dense)
    indices = columns.astype(S.indices.dtype)[part.indices]
    return S + sparse.csr_array((part.data, indices, part.indptr), shape=S.shape)
