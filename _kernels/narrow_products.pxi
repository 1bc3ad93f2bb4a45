# AV, AᵀY and AᵀAV for a few vectors, a block of rows at a time. The tiles are in narrow.pxi.

from cython cimport floating
from libc.string cimport memset


@cython.final
cdef class Vectors:
    """The columns of V, as padded rows. `in_place` asks that A be read in place, if it can be."""

    cdef Arena arena
    cdef real* numbers
    cdef double* offsets  # remainder · V
    cdef Py_ssize_t count, width
    cdef bint in_place

    def __cinit__(self, Source A, const double[:, :] V, bint in_place):
        cdef Py_ssize_t c, j
        cdef double offset
        require(V.shape[0] == A.n_columns)
        self.in_place = in_place and A.can_stay_in_place()
        self.count = V.shape[1]
        self.width = padded_width(A.n_columns)
        self.arena = Arena()
        self.numbers = <real*>self.arena.zeros(
            round_up(self.count, GROUP) * self.width, sizeof(real)
        )
        self.offsets = <double*>self.arena.zeros(self.count, sizeof(double))
        for c in range(self.count):
            offset = 0
            for j in range(A.n_columns):
                self.numbers[c * self.width + j] = V[j, c] * (A.gain[j] if self.in_place else 1)
            for j in range(A.n_columns if self.in_place and A.has_constants else 0):
                offset += V[j, c] * A.remainder[j]
            self.offsets[c] = offset


@cython.final
@cython.internal
cdef class Pass:
    """One reading of some columns of A, and the rows of Y that go with the block in hand."""

    cdef Source A
    cdef Block block  # None while A stays in place
    cdef Block factor  # Y, in the type of the lanes
    cdef Sums image  # YᵀA
    cdef Rows rows
    cdef Feed feed
    cdef double* scores  # Y
    cdef double* totals  # of the factor's columns
    cdef Py_ssize_t row, column, height, count

    def __cinit__(
        self, Source A, Py_ssize_t n_rows, Py_ssize_t column, Py_ssize_t end_column,
        Py_ssize_t count, bint in_place, bint with_image,
    ):
        cdef Py_ssize_t length = end_column - column
        self.A, self.column, self.count = A, column, count
        cdef Py_ssize_t fewest = 48 if A.column_major else min(12 + count, 48)
        self.height = round_up(rows_per_block(n_rows, length, fewest), GROUP_ROWS)
        self.factor = Block(self.height, round_up(count, GROUP))
        self.image = Sums(round_up(count, GROUP) if with_image else 0, length)
        cdef Arena arena = self.factor.arena
        self.scores = <double*>arena.zeros((self.height + 1) * self.factor.width, sizeof(double))
        self.totals = self.scores + self.height * self.factor.width
        if in_place and length >= LANES:
            self.rows = Rows(NULL, &A.shift[column], A.row_step, 0, length)
        else:
            self.block = Block(self.height, length)
            self.rows = Rows(self.block.numbers, <real*>arena.zeros(self.block.width, sizeof(real)),
                             self.block.width, 0, length)

    cdef void move_to(self, Py_ssize_t row, Py_ssize_t end, int n_products) noexcept nogil:
        """Take up a block, and spread the asking for the next over all the loads from this one."""
        cdef Py_ssize_t following = row + self.height, length = self.rows.length
        cdef Lookahead ahead = self.A.lookahead(following, min(following + self.height, end))
        cdef Py_ssize_t n_groups = n_products * round_up(self.count, GROUP) // GROUP
        cdef size_t n_loads = n_groups * self.height * count_vectors(length)
        self.feed = Feed(<size_t>self.scores, 0)
        if ahead.size and n_loads and length == self.A.n_columns:
            self.feed = Feed(ahead.address, (ahead.size - 1) // n_loads + 1)
        self.row = row
        self.rows.count = min(self.height, end - row)
        if self.block is None:
            self.rows.start = <const real*>self.A.address(row, self.column)
        else:
            self.A.load(self.block, row, self.rows.count, self.column, self.rows.length)

    cdef inline double weighted(self, Py_ssize_t i, double score) noexcept nogil:
        if not (self.A.weighted and self.block is None):
            return score
        cdef double root_weight = self.A.root_weights[self.row + i]
        return root_weight * score if root_weight else 0

    cdef void find_scores(self, Vectors V) noexcept nogil:
        cdef Py_ssize_t width = self.factor.width, i, c
        cdef double* scores = self.scores
        memset(scores, 0, self.height * width * sizeof(double))
        add_dots(self.rows, V.numbers, V.width, V.count, scores, width, &self.feed)
        for i in range(self.rows.count if V.in_place else 0):
            for c in range(V.count):
                scores[i * width + c] = self.weighted(i, scores[i * width + c] - V.offsets[c])

    cdef void add_to_image(self) noexcept nogil:
        cdef Py_ssize_t width = self.factor.width, i, c
        for i in range(self.rows.count):
            for c in range(self.count):
                self.factor.numbers[i * width + c] = self.weighted(i, self.scores[i * width + c])
                self.totals[c] += self.factor.numbers[i * width + c]
        add_sums(self.rows, self.factor.numbers, width, self.count,
                 self.image.numbers, self.image.width, &self.feed)

    cdef object finished_image(self):
        """AᵀY. In place, that is gain * (X - shift)ᵀY less the remainder times the total of Y."""
        cdef const real* gain = &self.A.gain[self.column]
        cdef const real* remainder = &self.A.remainder[self.column]
        cdef double* sums
        cdef Py_ssize_t c, j
        for c in range(self.count if self.block is None and self.A.has_constants else 0):
            sums = &self.image.numbers[c * self.image.width]
            for j in range(self.rows.length):
                sums[j] = sums[j] * gain[j] - remainder[j] * self.totals[c]
        return self.image.array[:self.count].T


def narrow_times(Source A, Vectors V, Py_ssize_t row, Py_ssize_t end, floating[:, ::1] out):
    """Write A[row:end] V into the first columns of out[row:end], and say if it is finite."""
    cdef Pass reading = Pass(A, end - row, 0, A.n_columns, V.count, V.in_place, False)
    cdef double* score
    cdef bint finite = True
    cdef Py_ssize_t i, c
    require(out.shape[0] == A.n_rows and out.shape[1] >= V.count)
    with nogil:
        while row < end:
            reading.move_to(row, end, 1)
            reading.find_scores(V)
            for i in range(reading.rows.count):
                score = &reading.scores[i * reading.factor.width]
                finite &= score[0] - score[0] == 0
                for c in range(V.count):
                    out[row + i, c] = <floating>score[c]
            row += reading.height
    return finite


def transposed_times(
    Source A, const double[:, :] Y, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column,
    Py_ssize_t end_column,
):
    """A[row:end, column:end_column]ᵀ Y[row:end]."""
    cdef Py_ssize_t count = Y.shape[1], i, c
    cdef Pass reading = Pass(A, end - row, column, end_column, count, A.can_stay_in_place(), True)
    require(Y.shape[0] == A.n_rows)
    with nogil:
        while row < end and count:
            reading.move_to(row, end, 1)
            for i in range(reading.rows.count):
                for c in range(count):
                    reading.scores[i * reading.factor.width + c] = Y[row + i, c]
            reading.add_to_image()
            row += reading.height
    return reading.finished_image()


def scatter_times(Source A, Vectors V, Py_ssize_t row, Py_ssize_t end, bint with_gram):
    """With B = A[row:end] and Y = BV: BᵀY, and the upper triangle of YᵀY if it is asked for."""
    cdef Pass reading = Pass(A, end - row, 0, A.n_columns, V.count, V.in_place, True)
    cdef Sums products = Sums(V.count if with_gram else 0, V.count)
    require(not (with_gram and V.in_place))
    with nogil:
        while row < end and V.count:
            reading.move_to(row, end, 2)
            reading.find_scores(V)
            reading.add_to_image()
            if with_gram:
                multiply_add(
                    reading.factor.left_transposed(), reading.factor.right(), products.numbers,
                    products.width, V.count, V.count, reading.rows.count, True, Lookahead(0, 0),
                )
            row += reading.height
    return reading.finished_image(), products.array
