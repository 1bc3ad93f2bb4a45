# Taking in a matrix that should be symmetric.

from libc.math cimport fabs


cdef double load_symmetric(
    const double* matrix, Py_ssize_t size, double asymmetry_allowed,
    double* out, Py_ssize_t row_step, Py_ssize_t column_step,
) noexcept nogil:
    """Write the upper triangle of scale (A + Aᵀ) / 2, and return the scale.

    The scale is a power of two that keeps sums of entries from overflow, and their rounding errors
    from underflow. It is 0 if A is not finite, or not symmetric relative to its largest entry.
    """
    cdef Py_ssize_t band, i, j
    cdef double upper, lower, largest = 0, asymmetry = 0, not_finite = 0, scale = 1
    for band in range(0, size, 8):  # a cache line of the lower triangle at a time
        for j in range(band, size):
            for i in range(band, min(band + 8, j + 1)):
                upper = matrix[i * size + j]
                lower = matrix[j * size + i]
                largest = max(largest, fabs(upper))
                asymmetry = max(asymmetry, fabs(upper - lower))
                if upper - upper != lower - lower:
                    not_finite = 1
                out[i * row_step + j * column_step] = upper + 0.5 * (lower - upper)
    if not_finite or asymmetry > asymmetry_allowed * largest:
        return 0
    if largest > 2.0 ** 960:
        scale = 2.0 ** -64
    elif largest < 2.0 ** -100:
        scale = 2.0 ** 600
    if scale != 1:
        for i in range(size):
            for j in range(i, size):
                out[i * row_step + j * column_step] *= scale
    return scale
