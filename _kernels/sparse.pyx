"""Products with a matrix S in compressed sparse rows: SV, SᵀY and SᵀS."""

include "memory.pxi"

from libc.stdint cimport int32_t, int64_t

from simd cimport LANES, prefetch, splat, vec


ctypedef fused index:
    int32_t
    int64_t

cdef enum:
    GROUP = 8  # the dense factors come with a multiple of so many columns
    GROUP_VECTORS = GROUP // LANES
    AHEAD = 12  # entries between asking for a row of a dense factor and using it

GROUP_COLUMNS = GROUP


def times(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[:, ::1] V, Py_ssize_t first_row, double[:, ::1] out,
):
    """out = S[first_row:first_row + len(out)] V."""
    cdef Py_ssize_t i, group, entry, j, last = columns.shape[0] - 1
    cdef vec sums[GROUP_VECTORS]
    cdef vec* factor
    with nogil:
        for i in range(out.shape[0]):
            for group in range(V.shape[1] // GROUP):
                for j in range(GROUP_VECTORS):
                    sums[j] = splat(0)
                for entry in range(starts[first_row + i], starts[first_row + i + 1]):
                    prefetch(<size_t>&V[columns[min(entry + AHEAD, last)], group * GROUP])
                    factor = as_vectors(&V[columns[entry], group * GROUP])
                    for j in range(GROUP_VECTORS):
                        sums[j] += splat(values[entry]) * factor[j]
                for j in range(GROUP_VECTORS):
                    as_vectors(&out[i, group * GROUP])[j] = sums[j]


def transposed_times(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[:, ::1] Y, Py_ssize_t first_row, double[:, ::1] out,
):
    """out += S[first_row:first_row + len(Y)]ᵀ Y."""
    cdef Py_ssize_t i, group, entry, j, last = columns.shape[0] - 1
    cdef vec factor[GROUP_VECTORS]
    cdef vec* sums
    with nogil:
        for i in range(Y.shape[0]):
            for group in range(Y.shape[1] // GROUP):
                for j in range(GROUP_VECTORS):
                    factor[j] = as_vectors(&Y[i, group * GROUP])[j]
                for entry in range(starts[first_row + i], starts[first_row + i + 1]):
                    prefetch(<size_t>&out[columns[min(entry + AHEAD, last)], group * GROUP])
                    sums = as_vectors(&out[columns[entry], group * GROUP])
                    for j in range(GROUP_VECTORS):
                        sums[j] += splat(values[entry]) * factor[j]


def scatter(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    Py_ssize_t first_row, Py_ssize_t last_row, Py_ssize_t first_column, double[:, ::1] out,
):
    """Add the top rows of the upper triangle of BᵀB to out.

    B is S[first_row:last_row, first_column:]. The columns of each row of S must be sorted.
    """
    cdef Py_ssize_t i, left, right, end, target
    cdef double* sums
    with nogil:
        for i in range(first_row, last_row):
            end = starts[i + 1]
            for left in range(starts[i], end):
                target = columns[left] - first_column
                if target >= out.shape[0]:
                    break
                if target >= 0:
                    sums = &out[target, 0]
                    for right in range(left, end):
                        sums[columns[right] - first_column] += values[left] * values[right]
