# What the tiles read: a block of the data, and a packed factor.

from cython cimport floating

from simd cimport LANES, add_to_doubles, real, splat, vec


cdef Py_ssize_t rows_per_block(
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t fewest
) noexcept:
    """As many as fit in cache, but enough to repay each reading of the other factor."""
    cdef Py_ssize_t fitting = BLOCK_BYTES // (max(n_columns, 1) * sizeof(real))
    return max(1, min(n_rows, PANEL_DEPTH, round_up(max(fitting, fewest), TILE_ROWS)))


@cython.final
@cython.internal
cdef class Block:
    """A rectangle of centred data that fits in cache, and the moments of its columns."""

    cdef Arena arena
    cdef real* numbers
    cdef real* staging  # LANES columns of column-major data, on their way to being transposed
    cdef vec* moments  # three rows: Σ a √w, Σ a² and Σ |a|; or NULL if they are not wanted
    cdef bint asks_ahead  # for the next rows while it takes moments, as no product will
    cdef Py_ssize_t width, height, n_rows, n_columns

    def __cinit__(self, Py_ssize_t max_rows, Py_ssize_t max_columns, bint with_moments=False):
        self.arena = Arena()
        self.height = round_up(max_rows, BLOCK_MULTIPLE)
        self.width = padded_width(max_columns)
        self.numbers = <real*>self.arena.zeros(
            (self.height + 3) * self.width + LANES * self.height, sizeof(real)
        )
        if with_moments:
            self.moments = as_vectors(self.numbers + self.height * self.width)
        self.staging = self.numbers + (self.height + 3) * self.width

    cdef inline Strided left(self) noexcept nogil:
        return Strided(self.numbers, self.width, 1)

    cdef inline Strided left_transposed(self) noexcept nogil:
        return Strided(self.numbers, 1, self.width)

    cdef inline Strided right(self) noexcept nogil:
        return Strided(self.numbers, PANEL_WIDTH, self.width)

    cdef void flush_moments(self, double* totals) noexcept nogil:
        """Short sums are added to long ones, so that rounding errors stay few."""
        cdef Py_ssize_t j
        for j in range(3 * self.width // LANES):
            add_to_doubles(&totals[j * LANES], self.moments[j])
            self.moments[j] = splat(0)


@cython.final
cdef class Panels:
    """The right-hand factor of a product, repacked so that each panel is contiguous."""

    cdef Arena arena
    cdef real* numbers
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef Py_ssize_t width, n_panels

    def __cinit__(self, matrix):
        self.n_rows, self.n_columns = matrix.shape
        self.width = min(round_up(self.n_columns, LANES), PANEL_WIDTH)
        self.n_panels = round_up(self.n_columns, PANEL_WIDTH) // PANEL_WIDTH
        self.arena = Arena()
        self.numbers = <real*>self.arena.zeros(
            self.n_panels * self.n_rows * self.width, sizeof(real)
        )
        if matrix.itemsize == sizeof(float):
            fill_panels[float](self, matrix)
        else:
            fill_panels[double](self, matrix)

    cdef inline Strided from_row(self, Py_ssize_t row) noexcept nogil:
        return Strided(&self.numbers[row * self.width], self.n_rows * self.width, self.width)


cdef int fill_panels(Panels panels, const floating[:, :] matrix) except -1:
    cdef Py_ssize_t panel, i, j
    cdef real* out
    for panel in range(panels.n_panels):
        for i in range(panels.n_rows):
            out = &panels.numbers[(panel * panels.n_rows + i) * panels.width]
            for j in range(min(PANEL_WIDTH, panels.n_columns - panel * PANEL_WIDTH)):
                out[j] = matrix[i, panel * PANEL_WIDTH + j]
    return 0
