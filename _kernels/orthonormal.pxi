# Making the columns of a start orthonormal, by block Gram-Schmidt, and measuring that they are.
#
# This is the one thing that Jacobi's method needs of a start V: (XV)(XV)ᵀ = XXᵀ only if VVᵀ = I.

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from simd cimport splat, vabs, vec, vmax


cdef enum:
    MAX_PASSES = 6  # over a strip: each divides its condition number by up to 2²²
    N_PROBES = 8


def orthonormalize(Strips Z, bint only_near):
    """Take from each strip its part in the earlier ones, then make its own columns orthonormal.

    Computed eigenvectors overlap by about u over their gap. So with `only_near`, a strip goes back
    only as far as the first one that it does not overlap.
    """
    cdef Strips copy = Strips(Z.n_rows, STRIP)
    cdef Py_ssize_t index, earlier, _
    cdef double overlap
    for index in range(Z.n_strips):
        with nogil:
            for _ in range(MAX_PASSES):
                for earlier in range(index - 1, -1, -1):
                    overlap = project_off(Z, earlier, index)
                    if only_near and overlap <= ORTHOGONAL / 4:
                        break
                if not straighten(Z, index, copy.strip(0, 0)) > 0.25:
                    break
        PyErr_CheckSignals()


cdef double project_off(Strips Z, Py_ssize_t earlier, Py_ssize_t index) noexcept nogil:
    """Q ← Q - P PᵀQ for those two strips. Returns the largest overlap."""
    cdef Square overlaps
    cdef vec* entries = as_vectors(&overlaps.at[0][0])
    cdef vec largest = splat(0)
    cdef Py_ssize_t width = Z.width_of(index), i
    find_overlaps(Z.strip(earlier, 0), Z.strip(index, 0), Z.n_rows, width, &overlaps)
    for i in range(STRIP * STRIP_VECTORS):
        largest = vmax(largest, vabs(entries[i]))
        entries[i] = -entries[i]
    add_product(Z.strip(earlier, 0), &overlaps.at[0][0], Z.strip(index, 0), Z.n_rows, width)
    return largest_lane(largest)


cdef double straighten(Strips Z, Py_ssize_t index, double* copy) noexcept nogil:
    """Q ← Q L⁻ᵀ, where QᵀQ = LLᵀ. That leaves an error of u κ(Q)², so it returns ‖QᵀQ - I‖∞."""
    cdef Square dots, inverse, change
    cdef double* strip = Z.strip(index, 0)
    cdef Py_ssize_t width = Z.width_of(index), i, j, k
    cdef double distance = 0, row_sum, pivot
    cdef double least_pivots[STRIP]
    cdef vec multiplier
    find_overlaps(strip, strip, Z.n_rows, width, &dots)
    memset(&inverse, 0, sizeof(Square))
    memset(&change, 0, sizeof(Square))
    for i in range(width):
        row_sum = 0
        for j in range(width):
            row_sum += fabs(dots.at[i][j] - (i == j))
        distance = max(distance, row_sum)
        # Any triangular matrix keeps the span. This much on the diagonal outweighs its rounding.
        least_pivots[i] = 2.0 ** -44 * dots.at[i][i]
        inverse.at[i][i] = 1
    for i in range(width):  # elimination turns [QᵀQ, I] into [Lᵀ, L⁻¹], but for the rows' scales
        pivot = max(dots.at[i][i], least_pivots[i])
        for j in range(i + 1, width):
            multiplier = splat(dots.at[i][j] / pivot)
            for k in range(STRIP_VECTORS):
                as_vectors(dots.at[j])[k] -= multiplier * as_vectors(dots.at[i])[k]
                as_vectors(inverse.at[j])[k] -= multiplier * as_vectors(inverse.at[i])[k]
        pivot = 1 / sqrt(pivot)
        for j in range(i + 1):
            change.at[j][i] = inverse.at[i][j] * pivot
        change.at[i][i] -= 1
    memcpy(copy, strip, Z.n_rows * STRIP * sizeof(double))
    add_product(copy, &change.at[0][0], strip, Z.n_rows, width)
    return distance


def is_orthonormal(Strips Z):
    """Whether ZᵀZx = x for some random x, as in Freivalds' check of a product.

    An entry of (ZᵀZ - I)x has about the length of a row of ZᵀZ - I. If all the cosines were at
    Jacobi's own limit, that would be ORTHOGONAL √n. NaN fails.
    """
    cdef Strips probes = Strips(Z.n_columns, N_PROBES), image = Strips(Z.n_rows, N_PROBES)
    cdef Arena arena = Arena()
    cdef double* noise = <double*>arena.zeros(Z.n_columns * N_PROBES, sizeof(double))
    cdef double allowed = ORTHOGONAL * sqrt(Z.n_rows)
    cdef Square back
    cdef Py_ssize_t index, i, j
    cdef bint holds = True
    with nogil:
        fill_with_noise(noise, Z.n_columns * N_PROBES)
        for i in range(Z.n_columns):
            memcpy(probes.strip(0, i), &noise[i * N_PROBES], N_PROBES * sizeof(double))
        for index in range(Z.n_strips):
            add_product(Z.strip(index, 0), probes.strip(0, index * STRIP), image.strip(0, 0),
                        Z.n_rows, N_PROBES)
        for index in range(Z.n_strips):
            find_overlaps(Z.strip(index, 0), image.strip(0, 0), Z.n_rows, N_PROBES, &back)
            for i in range(Z.width_of(index)):
                for j in range(N_PROBES):
                    holds &= fabs(back.at[i][j] - probes.strip(0, index * STRIP + i)[j]) <= allowed
    return holds
