# Reading a line of numbers of any type into the type of the lanes.

from libc.math cimport INFINITY, NAN, ldexp
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)

from simd cimport real


cdef struct Kind:
    Py_ssize_t n_bytes
    bint is_float
    bint is_signed
    bint is_boolean
    bint is_swapped  # in the other byte order than this machine's
    bint is_native  # a C type, and aligned


ctypedef fused number:
    double
    float
    int64_t
    uint64_t
    int32_t
    uint32_t
    int16_t
    uint16_t
    int8_t
    uint8_t


cdef struct Line:
    # Part of a row or of a column: element i is start[offsets[i]], or start[i] without offsets.
    const void* start
    const Py_ssize_t* offsets
    Py_ssize_t length
    # What to subtract from 64-bit integers: one number per element, or one for them all.
    const double* origins
    bint one_origin
    bint wants_tails  # of 64-bit integers: x - (double)x, in place of x - origin


cdef inline real convert(number x, double origin) noexcept nogil:
    cdef number low_bits
    if number is int64_t or number is uint64_t:
        # A double holds 53 bits. Each part converts exactly, and nothing rounds until the
        # origin has cancelled the leading digits.
        low_bits = x & 2047
        return <real>((<double>(x - low_bits) - origin) + <double>low_bits)
    else:
        return <real>x


cdef inline real tail(number x) noexcept nogil:
    """What a double cannot hold of x."""
    cdef number low_bits
    if number is int64_t or number is uint64_t:
        low_bits = x & 2047
        return <real>((<double>(x - low_bits) - <double>x) + <double>low_bits)
    else:
        return 0


cdef void convert_line(const number* x, const Line* line, real* out) noexcept nogil:
    cdef Py_ssize_t i, length = line.length
    cdef const Py_ssize_t* offsets = line.offsets
    cdef const double* origins = line.origins
    if line.wants_tails:
        for i in range(length):
            out[i] = tail(x[offsets[i] if offsets else i])
    elif offsets != NULL:
        for i in range(length):
            out[i] = convert(x[offsets[i]], origins[0 if line.one_origin else i])
    elif line.one_origin:
        for i in range(length):
            out[i] = convert(x[i], origins[0])
    else:
        for i in range(length):
            out[i] = convert(x[i], origins[i])


cdef void read_native(Kind kind, const Line* line, real* out) noexcept nogil:
    cdef Py_ssize_t i
    if kind.is_float and kind.n_bytes == 8:
        convert_line(<const double*>line.start, line, out)
    elif kind.is_float:
        convert_line(<const float*>line.start, line, out)
    elif kind.is_signed and kind.n_bytes == 8:
        convert_line(<const int64_t*>line.start, line, out)
    elif kind.is_signed and kind.n_bytes == 4:
        convert_line(<const int32_t*>line.start, line, out)
    elif kind.is_signed and kind.n_bytes == 2:
        convert_line(<const int16_t*>line.start, line, out)
    elif kind.is_signed:
        convert_line(<const int8_t*>line.start, line, out)
    elif kind.n_bytes == 8:
        convert_line(<const uint64_t*>line.start, line, out)
    elif kind.n_bytes == 4:
        convert_line(<const uint32_t*>line.start, line, out)
    elif kind.n_bytes == 2:
        convert_line(<const uint16_t*>line.start, line, out)
    else:
        convert_line(<const uint8_t*>line.start, line, out)
        for i in range(line.length if kind.is_boolean else 0):  # any byte but 0 is True
            out[i] = out[i] != 0


cdef double from_half(uint16_t bits) noexcept nogil:
    """IEEE binary16: a sign, 5 bits of exponent and 10 of fraction."""
    cdef int exponent = bits >> 10 & 31, fraction = bits & 1023
    cdef double magnitude = ldexp(fraction + 1024 if exponent else 2 * fraction, exponent - 25)
    if exponent == 31:
        magnitude = NAN if fraction else INFINITY
    return -magnitude if bits >> 15 else magnitude


cdef void read_line(Kind kind, const Line* line, real* out) noexcept nogil:
    """Files that are mapped into memory may hold what C cannot: that goes a number at a time."""
    if kind.is_native:
        read_native(kind, line, out)
        return
    cdef uint64_t held = 0
    cdef Line one = Line(&held, NULL, 1, NULL, True, line.wants_tails)
    cdef const char* stored
    cdef Py_ssize_t i, byte
    for i in range(line.length):
        stored = <const char*>line.start + kind.n_bytes * (line.offsets[i] if line.offsets else i)
        for byte in range(min(kind.n_bytes, 8)):
            (<char*>&held)[byte] = stored[kind.n_bytes - 1 - byte if kind.is_swapped else byte]
        if kind.is_float and kind.n_bytes == 2:
            out[i] = from_half((<uint16_t*>&held)[0])
        else:
            one.origins = &line.origins[0 if line.one_origin else i]
            read_native(kind, &one, &out[i])
