# The rule that fixes an eigenvector's sign.

from libc.math cimport fabs


cdef double TIED = 1 - 2.0 ** -30  # entries closer to the largest than this differ only by rounding


cdef double peak(const double[:, :] rows, Py_ssize_t i) noexcept nogil:
    """The entry of a row that is largest in magnitude; among ties, the first."""
    cdef Py_ssize_t j
    cdef double largest = 0
    for j in range(rows.shape[1]):
        if fabs(rows[i, j]) > largest:
            largest = fabs(rows[i, j])
    j = 0
    while fabs(rows[i, j]) < TIED * largest:
        j += 1
    return rows[i, j]


def find_peaks(const double[:, :] rows, double[::1] peaks):
    cdef Py_ssize_t i
    require(peaks.shape[0] == rows.shape[0] and rows.shape[1] > 0)
    with nogil:
        for i in range(rows.shape[0]):
            peaks[i] = peak(rows, i)


def make_peaks_positive(double[:, :] rows):
    cdef Py_ssize_t i, j
    cdef double sign
    require(rows.shape[1] > 0)
    with nogil:
        for i in range(rows.shape[0]):
            sign = -1 if peak(rows, i) < 0 else 1
            for j in range(rows.shape[1]):
                rows[i, j] = sign * rows[i, j] + 0.0  # -0.0 + 0.0 is 0.0
