# Products with the centred data in doubled precision, for sums that cancel.
#
# Here C = X * unit - shift - remainder. The gains and the weights are left to the caller: rounding
# a small factor changes which product is taken, but not how accurately it is taken.

from simd cimport LANES, lane, real, splat, vec


@cython.final
@cython.internal
cdef class DoubledBlock:
    """A rectangle of C, as the sum of two blocks."""

    cdef Block high, low

    def __cinit__(self, Py_ssize_t max_rows, Py_ssize_t max_columns):
        self.high = Block(max_rows, max_columns)
        self.low = Block(max_rows, max_columns)

    cdef void load(
        self, Source A, Py_ssize_t row, Py_ssize_t n_rows, Py_ssize_t column, Py_ssize_t n_columns
    ) noexcept nogil:
        cdef const vec* unit = as_vectors(&A.unit[column])
        cdef const vec* mean = as_vectors(&A.mean[column])
        cdef const vec* mean_remainder = as_vectors(&A.mean_remainder[column])
        cdef const vec* raw
        cdef vec* high
        cdef vec* low
        cdef Doubled entry
        cdef Py_ssize_t i, j
        cdef bint has_tails = A.has_tails
        self.high.n_rows = n_rows
        self.high.n_columns = n_columns
        for i in range(n_rows):
            high = as_vectors(&self.high.numbers[i * self.high.width])
            low = as_vectors(&self.low.numbers[i * self.low.width])
            raw = high
            if A.has_plain_rows and (n_columns % LANES == 0 or row + i + LANES < A.n_rows):
                raw = as_vectors(<const real*>A.address(row + i, column))
            else:
                A.read_row_exactly(row + i, column, n_columns, as_numbers(high), as_numbers(low))
            for j in range(count_vectors(n_columns)):
                entry = plus(Doubled(raw[j] * unit[j], splat(0)), -mean[j])
                if has_tails:
                    entry = plus(entry, low[j] * unit[j])
                entry = plus(entry, -mean_remainder[j])
                high[j] = entry.high
                low[j] = entry.low

    cdef void take_transpose(self, DoubledBlock other) noexcept nogil:
        cdef Py_ssize_t n_rows = other.high.n_rows, n_columns = other.high.n_columns
        transpose(other.high.numbers, other.high.width, n_rows, n_columns,
                  self.high.numbers, self.high.width)
        transpose(other.low.numbers, other.low.width, n_rows, n_columns,
                  self.low.numbers, self.low.width)
        self.high.n_rows = n_columns
        self.high.n_columns = n_rows

    cdef inline void combine_tile(
        self, const real* factors, Py_ssize_t first, int n_vectors, Doubled* totals, Feed* feed
    ) noexcept nogil:
        cdef Doubled sums[4]
        cdef Py_ssize_t step = self.high.width // LANES, i, j
        cdef const vec* high = as_vectors(self.high.numbers) + first
        cdef const vec* low = as_vectors(self.low.numbers) + first
        cdef Feed ahead = feed[0]
        for j in range(n_vectors):
            sums[j] = totals[first + j]
        for i in range(self.high.n_rows):
            advance(&ahead, n_vectors)
            for j in range(n_vectors):
                sums[j] = plus_product(
                    sums[j], Doubled(high[i * step + j], low[i * step + j]), splat(factors[i])
                )
        for j in range(n_vectors):
            totals[first + j] = normalized(sums[j])
        feed[0] = ahead

    cdef void combine_rows(self, const real* factors, Doubled* totals, Feed* feed) noexcept nogil:
        """totals += Σ factors[i] × row i. The lanes run along the rows."""
        cdef Py_ssize_t j = 0, n_vectors = count_vectors(self.high.n_columns)
        while j + 4 <= n_vectors:  # so that each addition need not wait for the last
            self.combine_tile(factors, j, 4, totals, feed)
            j += 4
        while j < n_vectors:
            self.combine_tile(factors, j, 1, totals, feed)
            j += 1


@cython.final
@cython.internal
cdef class DoubledScores:
    """Works out CV for a block of rows at a time, with a row of C in each lane."""

    cdef DoubledBlock block, flipped
    cdef Doubled* totals
    cdef Py_ssize_t count, stride

    def __cinit__(self, Py_ssize_t max_rows, Py_ssize_t count):
        self.block = DoubledBlock(max_rows, DOUBLED_SIDE)
        self.flipped = DoubledBlock(DOUBLED_SIDE, max_rows)
        self.count = count
        self.stride = count_vectors(max_rows)
        self.totals = <Doubled*>self.block.high.arena.zeros(count * self.stride, sizeof(Doubled))

    cdef void find(
        self, Source A, Py_ssize_t row, Py_ssize_t n_rows, const real* v, Py_ssize_t v_width,
        double* y, Py_ssize_t y_width, Feed* feed,
    ) noexcept nogil:
        """y[i, c] = C[row + i] · v[c], rounded once."""
        cdef Py_ssize_t column = 0, i, c
        cdef Doubled* total
        memset(self.totals, 0, self.count * self.stride * sizeof(Doubled))
        while column < A.n_columns:
            self.block.load(A, row, n_rows, column, min(DOUBLED_SIDE, A.n_columns - column))
            self.flipped.take_transpose(self.block)
            for c in range(self.count):
                self.flipped.combine_rows(
                    &v[c * v_width + column], &self.totals[c * self.stride], feed
                )
            column += DOUBLED_SIDE
        for c in range(self.count):
            for i in range(n_rows):
                total = &self.totals[c * self.stride + i // LANES]
                y[i * y_width + c] = as_numbers(&total.high)[i % LANES]


def doubled_rows(Source A, double[:, ::1] high, double[:, ::1] low):
    """Write C itself."""
    cdef DoubledBlock block = DoubledBlock(1, A.n_columns)
    cdef Py_ssize_t i, j
    require(high.shape[0] == low.shape[0] == A.n_rows)
    require(high.shape[1] == low.shape[1] == A.n_columns)
    with nogil:
        for i in range(A.n_rows):
            block.load(A, i, 1, 0, A.n_columns)
            for j in range(A.n_columns):
                high[i, j] = block.high.numbers[j]
                low[i, j] = block.low.numbers[j]


def doubled_combinations(
    Source A, const double[:, :] W, Py_ssize_t column, Py_ssize_t end, double[:, ::1] high,
    double[:, ::1] low,
):
    """Write the columns column:end of WC, which combines the rows of C, as high + low."""
    cdef Py_ssize_t count = W.shape[0], stride = DOUBLED_SIDE // LANES, first, width, i, j, c
    cdef DoubledBlock block = DoubledBlock(DOUBLED_SIDE, DOUBLED_SIDE)
    cdef Doubled* totals = <Doubled*>block.high.arena.zeros(count * stride, sizeof(Doubled))
    cdef real factors[DOUBLED_SIDE]
    cdef Feed feed = Feed(<size_t>totals, 0)
    require(W.shape[1] == A.n_rows and high.shape[0] == low.shape[0] == count)
    require(high.shape[1] == low.shape[1] == A.n_columns)
    with nogil:
        while column < end:
            width = min(DOUBLED_SIDE, end - column)
            memset(totals, 0, count * stride * sizeof(Doubled))
            first = 0
            while first < A.n_rows:
                block.load(A, first, min(DOUBLED_SIDE, A.n_rows - first), column, width)
                for c in range(count):
                    for i in range(block.high.n_rows):
                        factors[i] = W[c, first + i]
                    block.combine_rows(factors, &totals[c * stride], &feed)
                first += DOUBLED_SIDE
            for c in range(count):
                for j in range(width):
                    i = c * stride + j // LANES
                    high[c, column + j] = as_numbers(&totals[i].high)[j % LANES]
                    low[c, column + j] = as_numbers(&totals[i].low)[j % LANES]
            column += width


def move_toward(double[:, ::1] mean, const double[:, ::1] other, double share, double[:, ::1] step):
    """step = other - mean, and then mean += share × step. Each is the sum of its two rows."""
    cdef Doubled apart, moved
    cdef Py_ssize_t j
    require(mean.shape[0] == other.shape[0] == step.shape[0] == 2)
    require(mean.shape[1] == other.shape[1] == step.shape[1])
    for j in range(mean.shape[1]):
        apart = plus(Doubled(splat(other[0, j]), splat(0)), splat(-mean[0, j]))
        apart = normalized(plus(plus(apart, splat(other[1, j])), splat(-mean[1, j])))
        moved = plus_product(Doubled(splat(mean[0, j]), splat(mean[1, j])), apart, splat(share))
        moved = normalized(moved)
        step[0, j], step[1, j] = lane(apart.high, 0), lane(apart.low, 0)
        mean[0, j], mean[1, j] = lane(moved.high, 0), lane(moved.low, 0)
