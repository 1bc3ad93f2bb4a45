# Householder's reduction of a symmetric matrix to a tridiagonal one, B = Q T Qᵀ.
# Golub and Van Loan, "Matrix Computations", 4th edition, section 8.3.1.
#
# Step k reflects by H = I - τuuᵀ, with u chosen to clear row k beyond its first off-diagonal entry:
#
#     HBH = B - uwᵀ - wuᵀ,  where  w = τBu - (τ²/2)(uᵀBu) u.
#
# Reading B is most of the cost. So each step puts its update off, and the next one makes it in the
# same pass that forms its own Bu.

from libc.math cimport copysign, sqrt

from simd cimport LANES, lane, normalizer, splat, vec


# In a matrix scaled to about 1. The squares in a shorter row may underflow.
cdef double LEAST_SQUARE = 2.0 ** -900


cdef struct Reflection:
    double* u
    double* w  # Bu, until the pass is over


@cython.final
cdef class Tridiagonal:
    """T = scale QᵀBQ, and the reflections whose product is Q. Fill in B, and then `reduce` it."""

    cdef Arena arena
    cdef Sums matrix  # B's upper triangle, and all of each LANES x LANES square on the diagonal
    cdef Strips reflectors  # column k is the u of step k
    cdef Square* overlaps  # of each strip of those with itself
    cdef double* taus
    cdef double* diagonal
    cdef double* beside  # entry k is between rows k and k + 1
    cdef Reflection last, current
    cdef double* other_half  # of Bu
    cdef double clear_square
    cdef readonly Py_ssize_t step  # the next
    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t n_coupled  # T is diagonal after so many rows, as it is for ties
    cdef readonly double scale

    def __cinit__(self, Py_ssize_t size, double largest, double negligible):
        """No entry of B is over `largest`. A row no longer than `negligible` counts as clear."""
        cdef Py_ssize_t length = round_up(size, STRIP)
        self.size = size
        self.scale = lane(normalizer(splat(largest)), 0)
        self.clear_square = max((self.scale * negligible) ** 2, LEAST_SQUARE)
        self.n_coupled = 0 if negligible > 0 else size
        self.matrix = Sums(length, length)
        self.reflectors = Strips(size, size)
        self.arena = Arena()
        self.overlaps = <Square*>self.arena.zeros(count_strips(size), sizeof(Square))
        self.taus = <double*>self.arena.zeros(8 * length, sizeof(double))
        self.diagonal = self.taus + length
        self.beside = self.taus + 2 * length
        self.last = Reflection(self.taus + 3 * length, self.taus + 4 * length)
        self.current = Reflection(self.taus + 5 * length, self.taus + 6 * length)
        self.other_half = self.taus + 7 * length

    cdef inline double* row(self, Py_ssize_t i) noexcept nogil:
        return &self.matrix.numbers[i * self.matrix.width]

    def fill(self, const double[:, :] matrix):
        cdef Py_ssize_t i, j
        require(self.matrix is not None and matrix.shape[0] == matrix.shape[1] == self.size)
        with nogil:
            for i in range(self.size):
                for j in range(i - i % LANES, self.size):
                    self.row(i)[j] = self.scale * matrix[i, j]

    def reduce(self, Py_ssize_t n_strips, Handover handover):
        """Take the steps of so many more strips of reflections."""
        cdef Py_ssize_t end = min(self.size, self.step + n_strips * STRIP), k, top
        cdef double* strip
        with nogil:
            for k in range(self.step, end):
                self.choose_reflection(k)
                if self.taus[k] != 0 or (k > 0 and self.taus[k - 1] != 0):
                    self.read_matrix(handover)
                self.finish_reflection(k)
                self.step += 1
                if self.step % STRIP == 0 or self.step == self.size:
                    top = k - k % STRIP
                    strip = self.reflectors.strip(k // STRIP, top)
                    find_overlaps(strip, strip, self.size - top, STRIP, &self.overlaps[k // STRIP])
        if self.step == self.size:
            self.matrix = None

    def assist(self, Handover handover):
        """On another thread, during `reduce`."""
        with nogil:
            while handover.accept():
                self.read_other_half()
                handover.finish()

    cdef void choose_reflection(self, Py_ssize_t k) noexcept nogil:
        """With x the rest of row k, u = x - βe₁ and |β| = ‖x‖ give Hx = βe₁."""
        cdef Py_ssize_t first = k // LANES, end = count_vectors(self.size), j
        cdef double* u = self.current.u
        cdef double* kept = self.reflectors.strip(k // STRIP, 0) + k % STRIP
        cdef vec u_k = splat(self.last.u[k]), w_k = splat(self.last.w[k])
        cdef double square
        for j in range(first, end):
            as_vectors(u)[j] = (
                as_vectors(self.row(k))[j]
                - u_k * as_vectors(self.last.w)[j] - w_k * as_vectors(self.last.u)[j]
            )
            as_vectors(self.current.w)[j] = splat(0)
        self.diagonal[k] = u[k]
        for j in range(first * LANES, k + 1):
            u[j] = 0
        square = dot(&u[first * LANES], &u[first * LANES], (end - first) * LANES)
        if not square <= self.clear_square and k + 1 < self.size:
            self.n_coupled = max(self.n_coupled, k + 2)
            self.beside[k] = -copysign(sqrt(square), u[k + 1])
            self.taus[k] = 1 / (square - self.beside[k] * u[k + 1])  # 2 / uᵀu
            u[k + 1] -= self.beside[k]
            for j in range(k + 1, self.size):
                kept[j * STRIP] = u[j]

    cdef void read_matrix(self, Handover handover) noexcept nogil:
        """A large triangle is read as two halves, each of every other block of LANES rows."""
        cdef Py_ssize_t j
        if self.size - self.step < SHARED_SIZE:
            self.read_blocks(1, 0, self.current)
            return
        handover.offer()
        self.read_blocks(2, 0, self.current)
        if handover.take_back():
            self.read_other_half()
        for j in range(self.step // LANES, count_vectors(self.size)):
            as_vectors(self.current.w)[j] += as_vectors(self.other_half)[j]

    cdef void read_other_half(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.step // LANES, count_vectors(self.size)):
            as_vectors(self.other_half)[j] = splat(0)
        self.read_blocks(2, 1, Reflection(self.current.u, self.other_half))

    cdef void read_blocks(self, int period, int phase, Reflection current) noexcept nogil:
        """Down and up by turns, so that each pass begins with the rows that are still in cache."""
        cdef Py_ssize_t first = (self.step + 1) // LANES, end = count_vectors(self.size), i, block
        for i in range(end - first):
            block = end - 1 - i if self.step % 2 else first + i
            if block % period == phase:
                update_and_multiply(self.row(block * LANES), self.matrix.width, block, end,
                                    self.last, current)

    cdef void finish_reflection(self, Py_ssize_t k) noexcept nogil:
        """Turn Bu into w."""
        cdef Py_ssize_t first = k // LANES, end = count_vectors(self.size), j
        cdef double* u = self.current.u
        cdef double* w = self.current.w
        cdef double tau = self.taus[k]
        cdef vec along = splat(
            tau / 2 * dot(&u[first * LANES], &w[first * LANES], (end - first) * LANES)
        )
        for j in range(first, end):
            as_vectors(w)[j] = splat(tau) * (as_vectors(w)[j] - along * as_vectors(u)[j])
        for j in range(first * LANES, k + 1):
            w[j] = 0
        self.last, self.current = self.current, self.last

    def reflect(self, Strips Z, Py_ssize_t index):
        """Multiply a strip of Z by Q = H₀H₁…, a strip U of reflections at a time.

        Those add UM to Z, where mᵢ = -τᵢ (uᵢᵀZ + Σ uᵢᵀuⱼ mⱼ), summed over the later j.
        """
        cdef Square m
        cdef Py_ssize_t width = Z.width_of(index), block, top, i, j, k
        cdef const double* u
        cdef vec sums[STRIP_VECTORS]
        require(Z.n_rows == self.size and 0 <= index < Z.n_strips)
        with nogil:
            for block in range(count_strips(self.n_coupled) - 1, -1, -1):
                top = block * STRIP
                u = self.reflectors.strip(block, top)
                find_overlaps(u, Z.strip(index, top), self.size - top, width, &m)
                for i in range(self.reflectors.width_of(block) - 1, -1, -1):
                    for k in range(STRIP_VECTORS):
                        sums[k] = as_vectors(m.at[i])[k]
                    for j in range(self.reflectors.width_of(block) - 1, i, -1):
                        for k in range(STRIP_VECTORS):
                            sums[k] += splat(self.overlaps[block].at[i][j]) * as_vectors(m.at[j])[k]
                    for k in range(STRIP_VECTORS):
                        as_vectors(m.at[i])[k] = splat(-self.taus[top + i]) * sums[k]
                add_product(u, &m.at[0][0], Z.strip(index, top), self.size - top, width,
                            self.reflectors.strip(max(block - 1, 0), top))


cdef inline void update_and_multiply(
    double* rows, Py_ssize_t width, Py_ssize_t block, Py_ssize_t end,
    Reflection last, Reflection current,
) noexcept nogil:
    """On LANES rows of the triangle: make the last update, and add their part of the current Bu.

    An entry bᵢⱼ to the right of the diagonal square stands for bⱼᵢ too.
    """
    cdef int n_rows = min(LANES, REFLECTED_ROWS), group, r
    cdef vec across[LANES]
    cdef vec last_u[REFLECTED_ROWS]
    cdef vec last_w[REFLECTED_ROWS]
    cdef vec u[REFLECTED_ROWS]
    cdef vec sums[REFLECTED_ROWS]
    cdef vec entry, down, last_u_j, last_w_j, u_j
    cdef Py_ssize_t i, j
    for group in range(LANES // n_rows):
        for r in range(n_rows):
            i = block * LANES + group * n_rows + r
            last_u[r], last_w[r], u[r] = splat(last.u[i]), splat(last.w[i]), splat(current.u[i])
            sums[r] = splat(0)
        for j in range(block, end):
            last_u_j, last_w_j = as_vectors(last.u)[j], as_vectors(last.w)[j]
            u_j, down = as_vectors(current.u)[j], as_vectors(current.w)[j]
            for r in range(n_rows):
                entry = as_vectors(&rows[r * width])[j]
                entry = entry - last_u[r] * last_w_j - last_w[r] * last_u_j
                as_vectors(&rows[r * width])[j] = entry
                sums[r] += entry * u_j
                down += entry * u[r]
            if j > block:
                as_vectors(current.w)[j] = down
        for r in range(n_rows):
            across[group * n_rows + r] = sums[r]
        rows += n_rows * width
    as_vectors(current.w)[block] += sum_each(across)
