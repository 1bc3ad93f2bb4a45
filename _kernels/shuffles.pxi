# Moving numbers between lanes, by butterflies: log2(LANES) steps that each swap one index bit.

from simd cimport LANES, blend, exchange, lane, real, splat, vec


cdef inline void transpose_square(vec* rows) noexcept nogil:
    """Transpose LANES vectors in place."""
    cdef int i, step, bit
    cdef vec upper, lower
    for step in range(4):
        bit = 1 << step
        for i in range(LANES):
            if bit < LANES and not i & bit:
                upper = rows[i]
                lower = rows[i + bit]
                rows[i] = blend(upper, exchange(lower, bit), bit)
                rows[i + bit] = blend(exchange(upper, bit), lower, bit)


cdef inline vec sum_each(const vec* vectors) noexcept nogil:
    """Lane i of the result is the sum of the lanes of vectors[i]."""
    cdef vec partial[LANES]
    cdef vec even, odd
    cdef int i, step, bit
    for i in range(LANES):
        partial[i] = vectors[i]
    for step in range(4):
        bit = 1 << step
        for i in range(LANES >> (step + 1)):
            even = partial[2 * i]
            odd = partial[2 * i + 1]
            partial[i] = blend(even, odd, bit) + exchange(blend(odd, even, bit), bit)
    return partial[0]


cdef inline double sum_lanes(vec x) noexcept nogil:
    cdef int step
    for step in range(4):
        if 1 << step < LANES:
            x = x + exchange(x, 1 << step)
    return lane(x, 0)


cdef inline double dot(const real* x, const real* y, Py_ssize_t length) noexcept nogil:
    cdef vec sums[4]  # so that each addition need not wait for the last
    cdef double total
    cdef Py_ssize_t n_steps = length // (4 * LANES), k, i
    for i in range(4):
        sums[i] = splat(0)
    for k in range(n_steps):
        for i in range(4):
            sums[i] += as_vectors(x)[4 * k + i] * as_vectors(y)[4 * k + i]
    total = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]))
    for k in range(n_steps * 4 * LANES, length):
        total += x[k] * y[k]
    return total


cdef inline double largest_lane(vec x) noexcept nogil:
    cdef double largest = lane(x, 0)
    cdef int i
    for i in range(1, LANES):
        largest = max(largest, lane(x, i))
    return largest


cdef inline void transpose(
    const real* matrix, Py_ssize_t width, Py_ssize_t n_rows, Py_ssize_t n_columns,
    real* out, Py_ssize_t out_width,
) noexcept nogil:
    """Both matrices are padded to whole vectors in both directions."""
    cdef vec square[LANES]
    cdef Py_ssize_t i, j, k
    for i in range(count_vectors(n_rows)):
        for j in range(count_vectors(n_columns)):
            for k in range(LANES):
                square[k] = as_vectors(&matrix[(i * LANES + k) * width])[j]
            transpose_square(square)
            for k in range(LANES):
                as_vectors(&out[(j * LANES + k) * out_width])[i] = square[k]
