# The one-sided Jacobi method on a Cholesky factor (Veselić and Hari, 1989): for large matrices.
#
# If A = XXᵀ and rotations J make the columns of XJ orthogonal, XJ = UΣ, then A = UΣ²Uᵀ. So the
# squared lengths of the columns are the eigenvalues, and their directions are the eigenvectors.
# `textbook.one_sided` is the plain twin, and eigen/one_sided.py runs the sweeps.

from libc.math cimport sqrt

from simd cimport LANES, lane, splat, vec, vsqrt


@cython.final
cdef class Columns:
    """The columns of X = Rᵀ, in blocks of LANES. Ranges of blocks may be rotated concurrently."""

    cdef Arena arena
    cdef vec* x
    cdef vec* unsorted  # where the columns were before the last `sort`
    cdef vec* dots  # the dot products of each block's columns with one another
    cdef double* squares  # of the columns' lengths, in descending order after `sort`
    cdef Py_ssize_t* sources  # which unsorted column has each of those
    cdef Py_ssize_t* places  # the row of X for each index of A, undoing the pivoting
    cdef Py_ssize_t size, length, rank
    cdef readonly Py_ssize_t n_blocks

    def __cinit__(self, Cholesky factor):
        """Take over the factor, whose memory is reused."""
        cdef Py_ssize_t i, k
        cdef vec* column
        self.size = factor.size
        self.rank = factor.rank
        self.length = count_vectors(self.size)
        self.n_blocks = count_vectors(self.rank)
        self.arena = factor.arena
        self.x = <vec*>self.arena.zeros(
            self.n_blocks * (LANES * (self.length + 1) + 1), sizeof(vec)
        )
        self.unsorted = as_vectors(factor.a)
        self.dots = self.x + self.n_blocks * LANES * self.length
        self.squares = <double*>(self.dots + self.n_blocks * LANES)
        self.places = <Py_ssize_t*>self.arena.zeros(self.size + self.rank, sizeof(Py_ssize_t))
        self.sources = self.places + self.size
        for i in range(self.size):
            self.places[factor.order[i]] = i
        for i in range(self.rank):
            column = self.column(self.x, i)
            for k in range(self.length):
                column[k * LANES] = as_vectors(&factor.a[i * factor.width])[k]
        self.measure()

    cdef inline vec* block(self, Py_ssize_t index) noexcept nogil:
        return &self.x[index * LANES * self.length]

    cdef inline vec* column(self, vec* blocks, Py_ssize_t index) noexcept nogil:
        return &blocks[index // LANES * LANES * self.length + index % LANES]

    def sweep(self, Py_ssize_t reach):
        """Sort the columns, then rotate each pair whose blocks are at most `reach` apart."""
        self.sort()
        return self.rotate_ranges(0, self.n_blocks, 0, self.n_blocks, reach)

    def rotate(self, Py_ssize_t reach, ranges):
        """The part of a sweep that pairs two ranges of blocks. Each meets itself first."""
        (first, last), (other_first, other_last) = ranges
        return self.rotate_ranges(first, last, other_first, other_last, reach)

    def is_finished(self, double slant, double tangent):
        """After a sweep that met no larger slant, and applied no larger tangent.

        What is left between two columns is a sum of `rank` products of a slant and a tangent,
        whose signs vary.
        """
        return slant * tangent * sqrt(self.rank) <= ORTHOGONAL

    cdef tuple rotate_ranges(
        self, Py_ssize_t first, Py_ssize_t last, Py_ssize_t other_first, Py_ssize_t other_last,
        Py_ssize_t reach,
    ):
        """Returns the largest slant met, and the largest tangent applied."""
        cdef Progress progress
        cdef Py_ssize_t i, j
        progress.slant = progress.tangent = splat(0)
        with nogil:
            if first == other_first:
                for i in range(first, last):
                    self.fetch_sorted(i)
                    rotate_within(self.block(i), self.length, &self.dots[i * LANES], &progress)
            for i in range(first, last):
                for j in range(max(i + 1, other_first), min(other_last, i + reach + 1)):
                    rotate_across(self.block(i), self.block(j), self.length,
                                  &self.dots[i * LANES], &self.dots[j * LANES], &progress)
        return largest_lane(progress.slant), largest_lane(progress.tangent)

    cdef void measure(self) noexcept nogil:
        """Put each column's squared length on the diagonal of its block's dot products."""
        cdef vec sums[LANES]
        cdef vec* block
        cdef Py_ssize_t index, i, k
        for index in range(self.n_blocks):
            block = self.block(index)
            for i in range(LANES):
                sums[i] = splat(0)
            for k in range(self.length):
                for i in range(LANES):
                    sums[i] += block[k * LANES + i] * block[k * LANES + i]
            for i in range(LANES):
                self.dots[index * LANES + i] = splat(sum_lanes(sums[i]))

    cpdef sort(self):
        """Rank the columns, longest first (de Rijk, 1989). They move when they are next needed."""
        cdef Py_ssize_t i, j
        cdef double square
        for i in range(self.rank):  # by insertion, since they are nearly in order
            square = lane(self.dots[i], i % LANES)
            j = i
            while j > 0 and self.squares[j - 1] < square:
                self.squares[j] = self.squares[j - 1]
                self.sources[j] = self.sources[j - 1]
                j -= 1
            self.squares[j] = square
            self.sources[j] = i
        self.x, self.unsorted = self.unsorted, self.x

    cdef bint has_lengths(self) noexcept nogil:
        """NaN compares as neither large nor small, so it would otherwise pass for orthogonal."""
        cdef Py_ssize_t i
        for i in range(self.rank):
            if not self.squares[i] > 0:
                return False
        return True

    cdef void fetch_sorted(self, Py_ssize_t index) noexcept nogil:
        cdef vec* block = self.block(index)
        cdef const vec* sources[LANES]
        cdef Py_ssize_t n_columns = min(LANES, self.rank - index * LANES), i, k
        for i in range(n_columns):
            sources[i] = self.column(self.unsorted, self.sources[index * LANES + i])
        for k in range(self.length):
            for i in range(LANES):
                if i < n_columns:
                    block[k * LANES + i] = sources[i][k * LANES]
                else:
                    block[k * LANES + i] = splat(0)

    def unpack(self, double[:] values, double[:, :] axes):
        """Write descending eigenvalues, and eigenvectors as rows. Returns False if any is NaN."""
        cdef Py_ssize_t index, i, j, n_columns
        cdef vec inverse_lengths
        cdef const double* entries
        self.measure()
        self.sort()
        with nogil:
            for i in range(self.rank):
                values[i] = self.squares[i]
            for index in range(self.n_blocks):
                self.fetch_sorted(index)
                inverse_lengths = splat(1) / vsqrt(as_vectors(self.squares)[index])
                n_columns = min(LANES, self.rank - index * LANES)
                for j in range(self.size):
                    entries = as_numbers(&self.block(index)[self.places[j] // LANES * LANES])
                    entries += self.places[j] % LANES
                    for i in range(n_columns):
                        axes[index * LANES + i, j] = entries[i * LANES] * lane(inverse_lengths, i)
        return self.has_lengths()
