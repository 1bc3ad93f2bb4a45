# AV, AᵀY and AᵀAV for a few vectors, a block of rows at a time. The tiles are in narrow.pxi.

from cython cimport floating
from libc.string cimport memset


@cython.final
cdef class Vectors:
    """The columns of V, as padded rows. `in_place` asks that A be read in place, if it can be.

    Products with the last `n_doubled` of them are taken in doubled precision.
    """

    cdef Arena arena
    cdef real* numbers
    cdef double* offsets  # remainder · V
    cdef Py_ssize_t count, n_plain, width
    cdef bint in_place

    def __cinit__(self, Source A, const double[:, :] V, bint in_place, Py_ssize_t n_doubled=0):
        cdef Py_ssize_t c, j
        cdef bint takes_gain
        cdef double offset
        require(V.shape[0] == A.n_columns and 0 <= n_doubled <= V.shape[1])
        self.in_place = in_place and A.can_stay_in_place() and n_doubled == 0
        self.count = V.shape[1]
        self.n_plain = self.count - n_doubled
        self.width = padded_width(A.n_columns)
        self.arena = Arena()
        self.numbers = <real*>self.arena.zeros(
            round_up(self.count, GROUP) * self.width, sizeof(real)
        )
        self.offsets = <double*>self.arena.zeros(self.count, sizeof(double))
        for c in range(self.count):
            offset = 0
            takes_gain = self.in_place or c >= self.n_plain
            for j in range(A.n_columns):
                self.numbers[c * self.width + j] = V[j, c] * (A.gain[j] if takes_gain else 1)
            for j in range(A.n_columns if self.in_place and A.has_transform else 0):
                offset += V[j, c] * A.remainder[j]
            self.offsets[c] = offset


@cython.final
@cython.internal
cdef class Pass:
    """One reading of some columns of A, and the rows of Y that go with the block in hand."""

    cdef Source A
    cdef Block block  # None if the rows are read from the caller's memory
    cdef bint in_place  # the rows are those of X, and the formula is still to be applied
    cdef Block factor  # Y, in the type of the lanes
    cdef Sums image  # YᵀA
    cdef DoubledScores doubled  # None if all the scores are plain
    cdef Rows rows
    cdef Feed feed
    cdef double* scores  # Y
    cdef double* totals  # of the factor's columns
    cdef Py_ssize_t row, column, height, count

    def __cinit__(
        self, Source A, Py_ssize_t n_rows, Py_ssize_t column, Py_ssize_t end_column,
        Py_ssize_t count, bint in_place, bint with_image, Py_ssize_t n_doubled=0,
    ):
        cdef Py_ssize_t length = end_column - column
        self.A, self.column, self.count = A, column, count
        cdef Py_ssize_t fewest = 48 if A.column_major else min(12 + count, 48)
        self.height = round_up(rows_per_block(n_rows, length, fewest), GROUP_ROWS)
        if in_place and not A.has_plain_rows and count <= 2:  # a copy that stays in the first cache
            self.height = round_up(min(max(4096 // length, 1), self.height), GROUP_ROWS)
        if n_doubled:  # their lanes run down the rows
            self.height = DOUBLED_SIDE
            self.doubled = DoubledScores(self.height, n_doubled)
        self.factor = Block(round_up(self.height, GROUP_ROWS), round_up(count, GROUP))
        self.image = Sums(round_up(count, GROUP) if with_image else 0, length)
        cdef Arena arena = self.factor.arena
        self.totals = <double*>arena.zeros(
            (self.factor.height + 1) * self.factor.width, sizeof(double)
        )
        self.scores = self.totals + self.factor.width
        self.in_place = in_place and length >= LANES
        self.rows = Rows(NULL, &A.shift[column], A.row_step, 0, length)
        if not (self.in_place and A.has_plain_rows):
            self.block = Block(self.height, length)
            self.rows.start = self.block.numbers
            self.rows.step = self.block.width
        if not self.in_place:
            self.rows.shift = <real*>arena.zeros(self.block.width, sizeof(real))

    cdef void move_to(self, Py_ssize_t row, Py_ssize_t end, int n_products) noexcept nogil:
        """Take up a block, and spread the asking for the next over all the loads from this one."""
        cdef Py_ssize_t following = row + self.height, length = self.rows.length, i
        cdef Lookahead ahead = self.A.lookahead(following, min(following + self.height, end))
        cdef Py_ssize_t n_groups = n_products * round_up(self.count, GROUP) // GROUP
        cdef bint converts = self.in_place and self.block is not None  # that counts as a group
        cdef size_t n_loads = (n_groups + converts) * self.height * count_vectors(length)
        self.feed = Feed(<size_t>self.scores, 0)
        if ahead.n_bytes and n_loads and length == self.A.n_columns:
            self.feed = Feed(ahead.address, (ahead.n_bytes - 1) // n_loads + 1)
        self.row = row
        self.rows.height = min(self.height, end - row)
        if self.block is None:
            self.rows.start = <const real*>self.A.address(row, self.column)
        elif converts:
            for i in range(self.rows.height):
                advance(&self.feed, count_vectors(length))
                self.A.read_row(
                    row + i, self.column, length, &self.block.numbers[i * self.block.width]
                )
        else:
            self.A.load(self.block, row, self.rows.height, self.column, self.rows.length)

    cdef inline double weighted(self, Py_ssize_t i, double score) noexcept nogil:
        return self.A.weigh(self.row + i, score) if self.in_place else score

    cdef void find_scores(self, Vectors V) noexcept nogil:
        cdef Py_ssize_t width = self.factor.width, i, c
        cdef double* scores = self.scores
        memset(scores, 0, self.height * width * sizeof(double))
        add_dots(self.rows, V.numbers, V.width, V.n_plain, scores, width, &self.feed)
        if self.doubled is not None:
            self.doubled.find(self.A, self.row, self.rows.height, &V.numbers[V.n_plain * V.width],
                              V.width, &scores[V.n_plain], width, &self.feed)
            for i in range(self.rows.height if self.A.weighted else 0):
                for c in range(V.n_plain, V.count):
                    scores[i * width + c] = self.A.weigh(self.row + i, scores[i * width + c])
        for i in range(self.rows.height if V.in_place else 0):
            for c in range(V.count):
                scores[i * width + c] = self.weighted(i, scores[i * width + c] - V.offsets[c])

    cdef void add_to_image(self) noexcept nogil:
        cdef Py_ssize_t width = self.factor.width, i, c
        for i in range(self.rows.height):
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
        for c in range(self.count if self.in_place and self.A.has_transform else 0):
            sums = &self.image.numbers[c * self.image.width]
            for j in range(self.rows.length):
                sums[j] = sums[j] * gain[j] - remainder[j] * self.totals[c]
        return self.image.array[:self.count].T


def narrow_times(Source A, Vectors V, Py_ssize_t row, Py_ssize_t end, floating[:, ::1] out):
    """Write A[row:end] V into the first columns of out[row:end], and say if it is finite."""
    cdef Pass reading = Pass(
        A, end - row, 0, A.n_columns, V.count, V.in_place, False, V.count - V.n_plain
    )
    cdef double* score
    cdef bint finite = True
    cdef Py_ssize_t i, c
    require(out.shape[0] == A.n_rows and out.shape[1] >= V.count)
    with nogil:
        while row < end:
            reading.move_to(row, end, 1)
            reading.find_scores(V)
            for i in range(reading.rows.height):
                score = &reading.scores[i * reading.factor.width]
                finite &= score[0] - score[0] == 0
                for c in range(V.count):
                    out[row + i, c] = <floating>score[c]
            row += reading.height
    return finite


def narrow_transposed_times(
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
            for i in range(reading.rows.height):
                for c in range(count):
                    reading.scores[i * reading.factor.width + c] = Y[row + i, c]
            reading.add_to_image()
            row += reading.height
    return reading.finished_image()


def scatter_times(Source A, Vectors V, Py_ssize_t row, Py_ssize_t end, bint with_scores):
    """With B = A[row:end] and Y = BV: BᵀY; and if asked, the upper triangle of YᵀY, and Σ y √w."""
    cdef Pass reading = Pass(
        A, end - row, 0, A.n_columns, V.count, V.in_place, True, V.count - V.n_plain
    )
    cdef Sums products = Sums(V.count, V.count) if with_scores else None
    cdef Sums totals = Sums(1, V.count) if with_scores else None
    cdef Py_ssize_t i, c
    require(not (with_scores and V.in_place and A.weighted))  # the factor would be weighted twice
    with nogil:
        while row < end and V.count:
            reading.move_to(row, end, 2)
            reading.find_scores(V)
            reading.add_to_image()
            if with_scores:
                multiply_add(
                    reading.factor.left_transposed(), reading.factor.right(), products.numbers,
                    products.width, V.count, V.count, reading.rows.height, True, Lookahead(0, 0),
                )
                for i in range(reading.rows.height):
                    for c in range(V.count):
                        totals.numbers[c] += A.weigh(
                            row + i, reading.scores[i * reading.factor.width + c]
                        )
            row += reading.height
    if with_scores:
        return reading.finished_image(), products.array, totals.array
    return (reading.finished_image(),)
