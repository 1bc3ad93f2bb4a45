# A matrix that the tile can add to, and that Python can see.

import numpy as np

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer


@cython.final
@cython.internal
cdef class Sums:
    """A zeroed matrix of doubles, padded for the tile. `array` is the part without padding."""

    cdef double* numbers
    cdef Py_ssize_t width
    cdef object array

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        cdef Py_ssize_t per_line = CACHE_LINE // sizeof(double), start
        cdef Py_ssize_t height = round_up(n_rows, TILE_ROWS)
        cdef Py_buffer view
        self.width = padded_width(n_columns)
        memory = np.zeros(height * self.width + per_line + 1)
        PyObject_GetBuffer(memory, &view, PyBUF_WRITABLE)
        start = per_line - <size_t>view.buf % CACHE_LINE // sizeof(double)
        self.numbers = <double*>view.buf + start
        PyBuffer_Release(&view)
        self.array = np.ndarray(
            (n_rows, n_columns), np.float64, memory, start * sizeof(double),
            (self.width * sizeof(double), sizeof(double)),
        )
