# The layout of every matrix in the start: strips of STRIP columns, each contiguous in memory.
#
#     columns 0-23    24-47     48-71
#       +------+    +------+  +------+        A strip stays in cache while the others stream past
#       |      |    |      |  |      |        it, and strips are what threads share out. All the
#       |      |    |      |  |      |        work is two products: PᵀQ, which is a small square,
#       +------+    +------+  +------+        and Q += PM for such a square M.

from libc.stdint cimport uint64_t
from libc.string cimport memset

STRIP_COLUMNS = STRIP


cdef struct Square:
    double at[STRIP][STRIP]


@cython.final
cdef class Strips:
    """A zeroed matrix, padded with zeros to whole strips in both directions."""

    cdef Sums memory
    cdef readonly Py_ssize_t n_rows, n_columns, n_strips, height

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        self.n_rows = n_rows
        self.n_columns = n_columns
        self.n_strips = count_strips(n_columns)
        self.height = round_up(n_rows, STRIP)
        self.memory = Sums(self.n_strips * self.height, STRIP)

    @property
    def array(self):
        """A view, indexed by row, strip, and column within the strip."""
        strips = self.memory.array.reshape(self.n_strips, self.height, STRIP)
        return strips[:, :self.n_rows].swapaxes(0, 1)

    cdef inline double* strip(self, Py_ssize_t index, Py_ssize_t row) noexcept nogil:
        return &self.memory.numbers[(index * self.height + row) * STRIP]

    cdef inline Py_ssize_t width_of(self, Py_ssize_t index) noexcept nogil:
        return min(STRIP, self.n_columns - index * STRIP)


cdef inline Py_ssize_t count_strips(Py_ssize_t n_columns) noexcept nogil:
    return round_up(n_columns, STRIP) // STRIP


cdef inline void find_overlaps(
    const double* p, const double* q, Py_ssize_t n_rows, Py_ssize_t q_width, Square* out
) noexcept nogil:
    """out = PᵀQ."""
    memset(out, 0, sizeof(Square))
    multiply_add(Strided(p, 1, STRIP), Strided(q, PANEL_WIDTH, STRIP), &out.at[0][0], STRIP,
                 STRIP, q_width, n_rows, False, Lookahead(0, 0))


cdef inline void add_product(
    const double* p, const double* m, double* q, Py_ssize_t n_rows, Py_ssize_t q_width,
    const double* following=NULL,
) noexcept nogil:
    """Q += PM. Meanwhile the `following` strip, of as many rows, is asked for."""
    cdef size_t n_bytes = 0 if following == NULL else n_rows * STRIP * sizeof(double)
    multiply_add(Strided(p, STRIP, 1), Strided(m, PANEL_WIDTH, STRIP), q, STRIP,
                 n_rows, q_width, STRIP, False, Lookahead(<size_t>following, n_bytes))


cdef void fill_with_noise(double* numbers, Py_ssize_t count) noexcept nogil:
    """The same numbers in [-1, 1) every time, from Knuth's linear congruential generator."""
    cdef uint64_t state = 1
    cdef Py_ssize_t i
    for i in range(count):
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        numbers[i] = <double><Py_ssize_t>(state >> 40) * 2.0 ** -23 - 1
