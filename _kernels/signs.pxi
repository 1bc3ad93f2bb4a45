# The rule that fixes an eigenvector's sign.

from libc.math cimport fabs


cdef double TIED = 1 - 2.0 ** -30  # entries closer to the largest than this differ only by rounding


def find_peaks(const double[:, :] rows, double[::1] peaks):
    """Write the entry of each row that is largest in size; among ties, the first."""
    cdef Py_ssize_t i, j
    cdef double largest
    require(peaks.shape[0] == rows.shape[0] and rows.shape[1] > 0)
    with nogil:
        for i in range(rows.shape[0]):
            largest = 0
            for j in range(rows.shape[1]):
                if fabs(rows[i, j]) > largest:
                    largest = fabs(rows[i, j])
            j = 0
            while fabs(rows[i, j]) < TIED * largest:
                j += 1
            peaks[i] = rows[i, j]
