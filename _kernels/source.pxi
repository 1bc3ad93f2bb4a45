# Reading the caller's array, of any type and layout, one centred block at a time.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

from simd cimport LANES, prefetch, real, splat, vabs, vec


@cython.final
cdef class Source:
    """The matrix A[i, j] = root_weights[i] * ((X[i, columns[j]] * unit - shift) - remainder) * gain

    It is never formed. `transform` is a ColumnTransform with an entry for each of the columns.
    `tails`, if given, holds the low parts of X, which are added once the shift is off.
    """

    cdef Arena arena
    cdef Py_buffer view
    cdef Kind kind
    cdef const double[::1] root_weights
    cdef const double[:, :] tails
    cdef bint has_tails, is_long  # the second: X holds 64-bit integers
    cdef bint weighted, column_major, all_columns, has_transform, is_rescaled
    cdef bint has_lane_type, has_plain_rows  # the second: a row of X can be loaded as it is
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef Py_ssize_t row_step, column_step  # in elements
    cdef Py_ssize_t* column_offsets
    cdef double* origins
    cdef real* unit
    cdef real* shift
    cdef real* remainder  # already multiplied by the gain
    cdef real* gain
    cdef real* mean  # the shift and the remainder as they were given
    cdef real* mean_remainder
    cdef const Py_ssize_t[::1] columns

    def __cinit__(
        self, X, transform=None, const Py_ssize_t[::1] columns=None,
        const double[::1] root_weights=None, const double[:, :] tails=None,
    ):
        cdef Py_ssize_t j, width
        cdef Transform given
        PyObject_GetBuffer(X, &self.view, PyBUF_STRIDES)
        dtype = X.dtype
        code = dtype.kind
        self.kind = Kind(
            self.view.itemsize, code == "f", code == "i", code == "b", not dtype.isnative, False
        )
        if self.view.ndim != 2 or code not in "fiub" or self.kind.n_bytes > 8:
            raise TypeError("X must be a 2-D array of real numbers")
        self.kind.is_native = not (
            self.kind.is_swapped or <size_t>self.view.buf % self.kind.n_bytes
            or (self.kind.is_float and self.kind.n_bytes == 2)
        )
        self.row_step = self.view.strides[0] // self.view.itemsize
        self.column_step = self.view.strides[1] // self.view.itemsize
        self.column_major = self.row_step == 1 and self.view.shape[0] > 1
        self.all_columns = columns is None
        self.has_transform = transform is not None
        self.has_lane_type = (
            self.kind.is_native and self.kind.is_float and self.kind.n_bytes == sizeof(real)
            and tails is None
        )
        self.has_plain_rows = (
            self.has_lane_type and self.all_columns and self.column_step == 1
            and not self.column_major and self.row_step >= self.view.shape[1]
        )
        self.is_long = self.kind.n_bytes == 8 and not self.kind.is_float
        self.has_tails = self.is_long or tails is not None
        self.tails = tails
        self.columns = columns
        self.weighted = root_weights is not None
        self.root_weights = root_weights
        self.n_rows = self.view.shape[0]
        self.n_columns = self.view.shape[1] if columns is None else columns.shape[0]
        if self.has_transform:
            given = open_transform(transform, self.n_columns, False)
        require(root_weights is None or root_weights.shape[0] == self.n_rows)
        if tails is not None:
            require(tails.shape[0] == self.n_rows and tails.shape[1] == self.view.shape[1])

        # A block may begin at any column, and its last vector may reach past the last one.
        width = self.n_columns + LANES
        self.arena = Arena()
        self.column_offsets = <Py_ssize_t*>self.arena.zeros(width, sizeof(Py_ssize_t))
        self.origins = <double*>self.arena.zeros(width, sizeof(double))
        width = padded_width(width)
        self.unit = <real*>self.arena.zeros(6 * width, sizeof(real))
        self.shift = self.unit + width
        self.remainder = self.shift + width
        self.gain = self.remainder + width
        self.mean = self.gain + width
        self.mean_remainder = self.mean + width
        for j in range(self.n_columns):
            self.column_offsets[j] = (j if columns is None else columns[j]) * self.column_step
            if not self.has_transform:
                self.unit[j] = self.gain[j] = 1
                continue
            self.unit[j] = given.unit[j]
            self.is_rescaled |= given.unit[j] != 1
            self.gain[j] = given.gain[j]
            self.mean[j] = given.shift[j]
            self.mean_remainder[j] = given.remainder[j]
            if self.has_tails:
                self.origins[j] = given.shift[j] / given.unit[j]
                self.remainder[j] = given.remainder[j] * given.gain[j]
            else:
                self.shift[j] = given.shift[j]
                # What float32 lanes cannot hold of the shift joins the remainder.
                self.remainder[j] = (
                    ((given.shift[j] - self.shift[j]) + given.remainder[j]) * given.gain[j]
                )

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef bint can_stay_in_place(self) noexcept:
        """Whether X - shift can be taken straight from the rows of X, or a converted copy."""
        return not (self.column_major or self.is_rescaled) and self.n_columns >= LANES

    cdef inline const char* address(self, Py_ssize_t row, Py_ssize_t offset) noexcept nogil:
        return <const char*>self.view.buf + (row * self.row_step + offset) * self.view.itemsize

    cdef inline double weigh(self, Py_ssize_t row, double x) noexcept nogil:
        """x times the row's root weight. A row of no weight may have overflowed, and is still 0."""
        if not self.weighted:
            return x
        return self.root_weights[row] * x if self.root_weights[row] else 0

    cdef Lookahead lookahead(self, Py_ssize_t first_row, Py_ssize_t last_row) noexcept nogil:
        """The memory of these rows, if it is in one piece."""
        if first_row >= last_row or self.column_step != 1 or not (
            0 < self.row_step <= 2 * self.n_columns
        ):
            return Lookahead(0, 0)
        return Lookahead(
            <size_t>self.address(first_row, 0), (last_row - first_row) * self.view.strides[0]
        )

    cdef void read_columns(self, Block block, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        """Fill the block from column-major data, LANES columns at a time."""
        cdef Line line = Line(NULL, NULL, block.n_rows, NULL, True, False)
        cdef Py_ssize_t group, first, n_columns, i, j
        cdef real* staged
        cdef bint is_ready = self.has_lane_type and self.all_columns and block.n_rows % LANES == 0
        for group in range(count_vectors(block.n_columns)):
            first = column + group * LANES
            n_columns = min(LANES, block.n_columns - group * LANES)
            for j in range(first + n_columns, min(first + 2 * LANES, column + block.n_columns)):
                self.ask_for(row, block.n_rows, j)
            if is_ready and n_columns == LANES:
                transpose(<const real*>self.address(row, self.column_offsets[first]),
                          self.column_step, LANES, block.n_rows,
                          &block.numbers[group * LANES], block.width)
                continue
            for j in range(n_columns):
                line.start = self.address(row, self.column_offsets[first + j])
                line.origins = &self.origins[first + j]
                staged = &block.staging[j * block.height]
                read_line(self.kind, &line, staged)
                for i in range(block.n_rows if self.has_tails and not self.is_long else 0):
                    staged[i] = (staged[i] - line.origins[0]) + self.tail_at(row + i, first + j)
            transpose(block.staging, block.height, LANES, block.n_rows,
                      &block.numbers[group * LANES], block.width)

    cdef inline void ask_for(
        self, Py_ssize_t row, Py_ssize_t n_rows, Py_ssize_t column
    ) noexcept nogil:
        """Columns are too far apart for the processor to foresee the next."""
        cdef size_t start = <size_t>self.address(row, self.column_offsets[column])
        cdef Py_ssize_t k
        for k in range(n_rows * self.kind.n_bytes // CACHE_LINE + 1):
            prefetch(start + k * CACHE_LINE)

    cdef inline Line row_line(
        self, Py_ssize_t row, Py_ssize_t column, Py_ssize_t length
    ) noexcept nogil:
        cdef Line line = Line(NULL, NULL, length, &self.origins[column], False, False)
        if self.all_columns and self.column_step == 1:
            line.start = self.address(row, column)
        else:
            line.start = self.address(row, 0)
            line.offsets = &self.column_offsets[column]
        return line

    cdef void read_row(
        self, Py_ssize_t row, Py_ssize_t column, Py_ssize_t length, real* out
    ) noexcept nogil:
        cdef Line line = self.row_line(row, column, length)
        cdef Py_ssize_t j
        read_line(self.kind, &line, out)
        for j in range(length if self.has_tails and not self.is_long else 0):
            out[j] = (out[j] - line.origins[j]) + self.tail_at(row, column + j)

    cdef inline double tail_at(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return self.tails[row, column if self.all_columns else self.columns[column]]

    cdef void read_row_exactly(
        self, Py_ssize_t row, Py_ssize_t column, Py_ssize_t length, real* rounded, real* tails
    ) noexcept nogil:
        """Part of a row of X itself, and, if it `has_tails`, what rounding left out."""
        cdef Line line = self.row_line(row, column, length)
        cdef double no_origin = 0
        cdef Py_ssize_t j
        line.origins = &no_origin
        line.one_origin = True
        read_line(self.kind, &line, rounded)
        if self.is_long:
            line.wants_tails = True
            read_line(self.kind, &line, tails)
        elif self.has_tails:
            for j in range(length):
                tails[j] = self.tail_at(row, column + j)

    cdef inline void centre_patch(
        self, const real* raw, Py_ssize_t raw_width, Block block, Py_ssize_t first, int n_rows,
        Py_ssize_t row, Py_ssize_t column, bint weighted, bint with_moments, bint asks_ahead,
    ) noexcept nogil:
        """Apply the formula to a few rows, and add them to the block's moments."""
        cdef real* out = &block.numbers[first * block.width]
        cdef vec* moments = block.moments
        cdef Py_ssize_t width = block.width, i, j
        cdef size_t ahead = <size_t>raw + PATCH_ROWS * raw_width * sizeof(real)
        cdef vec unit, shift, remainder, gain, root_weight, value, total, square, magnitude
        for j in range(count_vectors(block.n_columns)):
            unit = as_vectors(&self.unit[column])[j]
            shift = as_vectors(&self.shift[column])[j]
            remainder = as_vectors(&self.remainder[column])[j]
            gain = as_vectors(&self.gain[column])[j]
            total = square = magnitude = splat(0)
            for i in range(n_rows):
                root_weight = splat(self.root_weights[row + first + i] if weighted else 1)
                if asks_ahead:
                    prefetch(ahead + (i * raw_width + j * LANES) * sizeof(real))
                value = as_vectors(&raw[i * raw_width])[j] * unit - shift
                value = (value * gain - remainder) * root_weight
                as_vectors(&out[i * width])[j] = value
                total += value * root_weight
                square += value * value
                magnitude += vabs(value)
            if with_moments:
                moments[j] += total
                moments[j + width // LANES] += square
                moments[j + 2 * width // LANES] += magnitude

    cdef void load(
        self, Block block, Py_ssize_t row, Py_ssize_t n_rows, Py_ssize_t column,
        Py_ssize_t n_columns,
    ) noexcept nogil:
        """Fill the block from A[row:, column:]. What pads it is arbitrary, and never used."""
        cdef Py_ssize_t first = 0, i, raw_width
        cdef int patch_rows
        cdef const real* raw
        # The last vector of a row reads on into the rows below, which the final rows lack.
        cdef bint overhangs = n_columns % LANES != 0
        cdef Py_ssize_t safe_rows = self.n_rows - (LANES if overhangs else 0)
        block.n_rows = n_rows
        block.n_columns = n_columns
        if self.column_major:
            self.read_columns(block, row, column)
        while first < n_rows:
            patch_rows = <int>min(n_rows - first, PATCH_ROWS)
            raw = &block.numbers[first * block.width]
            raw_width = block.width
            if self.has_plain_rows and row + first + patch_rows <= safe_rows:
                raw = <const real*>self.address(row + first, column)
                raw_width = self.row_step
            elif not self.column_major:
                for i in range(first, first + patch_rows):
                    self.read_row(row + i, column, n_columns, &block.numbers[i * block.width])
            # The usual cases are spelled out in constants, and compile to shorter loops.
            if patch_rows < PATCH_ROWS or self.weighted:
                self.centre_patch(raw, raw_width, block, first, patch_rows, row, column,
                                  self.weighted, block.moments != NULL, 0)
            elif block.asks_ahead:
                self.centre_patch(raw, raw_width, block, first, PATCH_ROWS, row, column, 0, 1, 1)
            elif block.moments != NULL:
                self.centre_patch(raw, raw_width, block, first, PATCH_ROWS, row, column, 0, 1, 0)
            else:
                self.centre_patch(raw, raw_width, block, first, PATCH_ROWS, row, column, 0, 0, 0)
            first += patch_rows
