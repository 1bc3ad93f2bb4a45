"""Products with a matrix S in compressed sparse rows: SV, SᵀY and SᵀS."""

include "sizes.pxi"
include "memory.pxi"
include "doubled.pxi"

from libc.stdint cimport int32_t, int64_t

from simd cimport LANES, prefetch, splat, vec


ctypedef fused index:
    int32_t
    int64_t

cdef enum:
    GROUP_VECTORS = SPARSE_GROUP // LANES

GROUP_COLUMNS = SPARSE_GROUP


def times(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[:, ::1] V, Py_ssize_t first_row, double[:, ::1] out,
):
    """out = S[first_row:first_row + len(out)] V."""
    cdef Py_ssize_t i, group, entry, j, last = columns.shape[0] - 1, coming
    cdef vec sums[GROUP_VECTORS]
    cdef vec* factor
    with nogil:
        for i in range(out.shape[0]):
            for group in range(V.shape[1] // SPARSE_GROUP):
                for j in range(GROUP_VECTORS):
                    sums[j] = splat(0)
                for entry in range(starts[first_row + i], starts[first_row + i + 1]):
                    coming = columns[min(entry + SPARSE_LEAD, last)]
                    prefetch(<size_t>&V[coming, group * SPARSE_GROUP])
                    factor = as_vectors(&V[columns[entry], group * SPARSE_GROUP])
                    for j in range(GROUP_VECTORS):
                        sums[j] += splat(values[entry]) * factor[j]
                for j in range(GROUP_VECTORS):
                    as_vectors(&out[i, group * SPARSE_GROUP])[j] = sums[j]


def doubled_times(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[:, ::1] V, Py_ssize_t first_row, double[:, ::1] out,
):
    """`times` in doubled precision, rounded once."""
    cdef Py_ssize_t i, j, entry
    cdef Doubled total
    with nogil:
        for i in range(out.shape[0]):
            for j in range(V.shape[1] // LANES):
                total = Doubled(splat(0), splat(0))
                for entry in range(starts[first_row + i], starts[first_row + i + 1]):
                    total = plus_product(total, Doubled(splat(values[entry]), splat(0)),
                                         as_vectors(&V[columns[entry], 0])[j])
                    if entry % 64 == 0:
                        total = normalized(total)
                as_vectors(&out[i, 0])[j] = total.high + total.low


def transposed_times(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[:, ::1] Y, Py_ssize_t first_row, double[:, ::1] out,
):
    """out += S[first_row:first_row + len(Y)]ᵀ Y."""
    cdef Py_ssize_t i, group, entry, j, last = columns.shape[0] - 1, coming
    cdef vec factor[GROUP_VECTORS]
    cdef vec* sums
    with nogil:
        for i in range(Y.shape[0]):
            for group in range(Y.shape[1] // SPARSE_GROUP):
                for j in range(GROUP_VECTORS):
                    factor[j] = as_vectors(&Y[i, group * SPARSE_GROUP])[j]
                for entry in range(starts[first_row + i], starts[first_row + i + 1]):
                    coming = columns[min(entry + SPARSE_LEAD, last)]
                    prefetch(<size_t>&out[coming, group * SPARSE_GROUP])
                    sums = as_vectors(&out[columns[entry], group * SPARSE_GROUP])
                    for j in range(GROUP_VECTORS):
                        sums[j] += splat(values[entry]) * factor[j]


cdef inline void add_compensated(double* total, double x) noexcept nogil:
    """Kahan's summation: total[1] holds what total[0] has lost, so errors do not pile up."""
    cdef double step = x + total[1]
    cdef double rounded = total[0] + step
    total[1] = step - (rounded - total[0])
    total[0] = rounded


def moments(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    const double[::1] root_weights, Py_ssize_t first_row, Py_ssize_t last_row, double[:, ::1] out,
):
    """Add Σ s √w and Σ s² down column j of these rows to out[j, :2] and out[j, 2:]."""
    cdef Py_ssize_t i, entry
    require(out.shape[1] == 4)
    with nogil:
        for i in range(first_row, last_row):
            for entry in range(starts[i], starts[i + 1]):
                add_compensated(&out[columns[entry], 0], values[entry] * root_weights[i])
                add_compensated(&out[columns[entry], 2], values[entry] * values[entry])


def scatter(
    const double[::1] values, const index[::1] columns, const index[::1] starts,
    Py_ssize_t first_row, Py_ssize_t last_row, Py_ssize_t first_column, double[:, :, ::1] out,
):
    """Add the top rows of the upper triangle of BᵀB to out, whose entries are compensated sums.

    B is S[first_row:last_row, first_column:]. The columns of each row of S must be sorted.
    """
    cdef Py_ssize_t i, left, right, end, target
    cdef double* sums
    require(out.shape[2] == 2)
    with nogil:
        for i in range(first_row, last_row):
            end = starts[i + 1]
            for left in range(starts[i], end):
                target = columns[left] - first_column
                if target >= out.shape[0]:
                    break
                if target >= 0:
                    sums = &out[target, 0, 0]
                    for right in range(left, end):
                        add_compensated(&sums[2 * (columns[right] - first_column)],
                                        values[left] * values[right])
