# Working memory, aligned to cache lines and padded so that kernels need no edge cases.

import numpy as np

cimport cython
from libc.stdlib cimport calloc, free

from simd cimport LANES, real, vec


cdef inline Py_ssize_t round_up(Py_ssize_t length, Py_ssize_t multiple) noexcept nogil:
    return (length + multiple - 1) // multiple * multiple


cdef inline Py_ssize_t padded_width(Py_ssize_t length) noexcept nogil:
    """A row length that fills whole cache lines, and an odd number if there are many.

    Rows a large power of two apart would all compete for the same few sets of the cache.
    """
    cdef Py_ssize_t per_line = CACHE_LINE // sizeof(real)
    cdef Py_ssize_t lines = (length + per_line - 1) // per_line
    return per_line * (lines | 1 if lines > 2 else lines)


@cython.final
@cython.internal
cdef class Arena:
    """Hands out zeroed arrays, and frees them all when it is itself collected."""

    cdef void* newest  # each allocation begins with a pointer to the one before
    cdef list large  # NumPy's arrays, since it asks the system for huge pages

    cdef void* zeros(self, Py_ssize_t length, size_t item_size) except NULL:
        cdef size_t address
        if length * item_size >= HUGE_BYTES:
            array = np.zeros(length * item_size + CACHE_LINE, np.uint8)
            self.large = [array, self.large]
            address = array.__array_interface__["data"][0]
            return <char*>address + CACHE_LINE - address % CACHE_LINE
        cdef void** allocation = <void**>calloc(length * item_size + 2 * CACHE_LINE, 1)
        if allocation == NULL:
            raise MemoryError(f"cannot allocate {length * item_size:,} bytes of working memory")
        allocation[0] = self.newest
        self.newest = allocation
        return <char*>allocation + 2 * CACHE_LINE - <size_t>allocation % CACHE_LINE

    def __dealloc__(self):
        cdef void* older
        while self.newest != NULL:
            older = (<void**>self.newest)[0]
            free(self.newest)
            self.newest = older


cdef inline vec* as_vectors(const real* numbers) noexcept nogil:
    return <vec*>numbers


cdef inline real* as_numbers(const vec* vectors) noexcept nogil:
    return <real*>vectors


cdef inline Py_ssize_t count_vectors(Py_ssize_t numbers) noexcept nogil:
    return (numbers + LANES - 1) // LANES


cdef inline int require(bint shapes_agree) except -1:
    """Indices are not checked inside the kernels, so shapes are checked at the door."""
    if not shapes_agree:
        raise ValueError("the shapes of the arrays do not agree")
    return 0
