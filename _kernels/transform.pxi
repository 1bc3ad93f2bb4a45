# A ColumnTransform, as the kernels see it: x becomes ((x * unit - shift) - remainder) * gain.

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)


cdef struct Transform:
    double* unit
    double* shift
    double* remainder
    double* gain


cdef double* doubles_of(array, Py_ssize_t length, bint to_write) except? NULL:
    """The memory of a float64 array, which the caller keeps alive. A memoryview costs far more."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | PyBUF_WRITABLE * to_write)
    cdef double* doubles = <double*>view.buf
    cdef bint is_right = view.format[0] == b"d" and view.len == length * <int>sizeof(double)
    PyBuffer_Release(&view)
    require(is_right)
    return doubles


cdef Transform open_transform(transform, Py_ssize_t width, bint to_write) except *:
    unit, shift, remainder, gain = transform
    return Transform(
        doubles_of(unit, width, to_write),
        doubles_of(shift, width, to_write),
        doubles_of(remainder, width, to_write),
        doubles_of(gain, width, to_write),
    )
