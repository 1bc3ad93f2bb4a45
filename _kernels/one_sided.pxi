# The one-sided Jacobi method on a Cholesky factor (Veselić and Hari, 1989): for large matrices.
#
# If A = XXᵀ and rotations J make the columns of XJ orthogonal, XJ = UΣ, then A = UΣ²Uᵀ. So the
# squared lengths of the columns are the eigenvalues, and their directions are the eigenvectors.

from libc.math cimport sqrt

from simd cimport LANES, splat, vec


@cython.final
cdef class Columns:
    """The columns of X = Rᵀ, in blocks of LANES. Ranges of blocks may be rotated concurrently."""

    cdef Arena arena
    cdef vec* x
    cdef vec* grams  # of each block with itself
    cdef double* squares  # of each column's length, as of the last `sort`
    cdef Py_ssize_t* sources  # working space for `sort`
    cdef Py_ssize_t* order  # order[j] is the index in A of row j
    cdef Py_ssize_t size, length
    cdef readonly Py_ssize_t count, n_blocks

    def __cinit__(self, Cholesky factor):
        cdef Py_ssize_t i, k
        self.size = factor.size
        self.count = factor.rank
        self.length = count_vectors(self.size)
        self.n_blocks = count_vectors(self.count)
        self.arena = Arena()
        self.x = <vec*>self.arena.zeros(
            self.n_blocks * (LANES * (self.length + 1) + 1), sizeof(vec)
        )
        self.grams = self.x + self.n_blocks * LANES * self.length
        self.squares = <double*>(self.grams + self.n_blocks * LANES)
        self.order = <Py_ssize_t*>self.arena.zeros(self.size + self.count, sizeof(Py_ssize_t))
        self.sources = self.order + self.size
        for i in range(self.size):
            self.order[i] = factor.order[i]
        for i in range(self.count):
            for k in range(i // LANES, self.length):
                self.column(i)[k * LANES] = as_vectors(&factor.a[i * factor.width])[k]
            for k in range(i % LANES):  # below the diagonal of R
                as_numbers(&self.column(i)[i // LANES * LANES])[k] = 0

    cdef inline vec* block(self, Py_ssize_t index) noexcept nogil:
        return &self.x[index * LANES * self.length]

    cdef inline vec* column(self, Py_ssize_t index) noexcept nogil:
        return self.block(index // LANES) + index % LANES

    cdef void measure(self) noexcept nogil:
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
            as_vectors(self.squares)[index] = sum_each(sums)

    def sort(self):
        """Put the longest columns first (de Rijk, 1989), which saves a sweep or two."""
        cdef Py_ssize_t i, j, k
        cdef vec* first
        cdef vec* second
        cdef vec held
        cdef double square
        with nogil:
            self.measure()
            for i in range(self.count):  # by insertion, since they are nearly in order
                square = self.squares[i]
                j = i
                while j > 0 and self.squares[j - 1] < square:
                    self.squares[j] = self.squares[j - 1]
                    self.sources[j] = self.sources[j - 1]
                    j -= 1
                self.squares[j] = square
                self.sources[j] = i
            for i in range(self.count):
                j = self.sources[i]
                while j < i:  # that column has since been swapped away
                    j = self.sources[j]
                if j != i:
                    first = self.column(i)
                    second = self.column(j)
                    for k in range(self.length):
                        held = first[k * LANES]
                        first[k * LANES] = second[k * LANES]
                        second[k * LANES] = held

    def rotate(
        self, Py_ssize_t first, Py_ssize_t last, Py_ssize_t other_first, Py_ssize_t other_last,
        Py_ssize_t reach,
    ):
        """Rotate blocks first ≤ i < last against other_first ≤ j < other_last, for i < j ≤ i + reach.

        A range taken against itself must come first in a sweep. It also rotates the pairs within
        each block. Returns the largest slant met, and the largest tangent applied.
        """
        cdef Progress progress
        cdef Py_ssize_t i, j
        progress.slant = progress.tangent = splat(0)
        with nogil:
            if first == other_first:
                for i in range(first, last):
                    rotate_within(self.block(i), self.length, &self.grams[i * LANES], &progress)
            for i in range(first, last):
                for j in range(max(i + 1, other_first), min(other_last, i + reach + 1)):
                    rotate_across(self.block(i), self.block(j), self.length,
                                  &self.grams[i * LANES], &self.grams[j * LANES], &progress)
        return largest_lane(progress.slant), largest_lane(progress.tangent)

    def unpack(self, double[::1] values, double[:, ::1] axes):
        """After `sort`, write the eigenvalues, and the eigenvectors as rows."""
        cdef Py_ssize_t i, j
        cdef double inverse_length
        cdef vec* column
        with nogil:
            for i in range(self.count):
                values[i] = self.squares[i]
                inverse_length = 1 / sqrt(self.squares[i])
                column = self.column(i)
                for j in range(self.size):
                    axes[i, self.order[j]] = (
                        lane(column[j // LANES * LANES], j % LANES) * inverse_length
                    )
