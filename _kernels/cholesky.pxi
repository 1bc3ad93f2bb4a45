# Cholesky's factorisation with diagonal pivoting, PᵀAP = RᵀR, for semidefinite A of any rank.
# Blocked as in Hammarling, Higham and Lucas (2007).

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt

from simd cimport LANES, splat, vec


cdef inline void swap(double* x, double* y) noexcept nogil:
    x[0], y[0] = y[0], x[0]


@cython.final
cdef class Cholesky:
    """The factor of scale (A + diag(shifts)). Rows 0 to rank - 1 of the upper triangle become R."""

    cdef Arena arena
    cdef double* a
    cdef double* negated  # the panel's rows of R, times -1
    cdef double* remaining  # the diagonal of the Schur complement
    cdef double* original  # the diagonal before any elimination
    cdef Py_ssize_t* order  # order[j] is the index in A of column j
    cdef Py_ssize_t width
    cdef double tolerance
    cdef readonly Py_ssize_t size, rank
    cdef readonly double scale  # 0 if the matrix is refused

    def __cinit__(
        self, const double[:, ::1] matrix, const double[:] shifts, double asymmetry_allowed
    ):
        require(matrix.shape[1] == matrix.shape[0])
        require(shifts is None or shifts.shape[0] == matrix.shape[0])
        self.size = matrix.shape[0]
        self.width = padded_width(self.size)
        self.tolerance = (8 + sqrt(self.size)) * DBL_EPSILON
        self.arena = Arena()
        cdef Py_ssize_t height = round_up(self.size, CORNER_STEP)
        self.a = <double*>self.arena.zeros(
            (height + min(height, CHOLESKY_PANEL) + 2) * self.width, sizeof(double)
        )
        self.remaining = self.a + height * self.width
        self.original = self.remaining + self.width
        self.negated = self.original + self.width
        self.order = <Py_ssize_t*>self.arena.zeros(self.size, sizeof(Py_ssize_t))
        with nogil:
            self.scale = load_symmetric(
                &matrix[0, 0], self.size, asymmetry_allowed, self.a, self.width, 1
            )
        if self.scale != 0:
            self.factor(shifts)

    cdef factor(self, const double[:] shifts):
        cdef Py_ssize_t j
        cdef bint more = True
        for j in range(self.size):
            self.order[j] = j
            if shifts is not None:
                self.a[j * self.width + j] += self.scale * shifts[j]
            self.original[j] = self.remaining[j] = self.a[j * self.width + j]
        while more:
            with nogil:
                more = self.factor_panel()
            PyErr_CheckSignals()

    def unpack(self, double[:, ::1] rows):
        """Write R, with its columns back in the order of A."""
        cdef Py_ssize_t i, j
        require(rows.shape[0] == self.rank and rows.shape[1] == self.size)
        for i in range(self.rank):
            for j in range(self.size):
                rows[i, self.order[j]] = self.a[i * self.width + j] if j >= i else 0

    def trailing_norm(self):
        """The 1-norm of the part not factored."""
        cdef Py_ssize_t i, j
        cdef double norm = 0, total
        for j in range(self.rank, self.size):
            total = 0
            for i in range(self.rank, self.size):
                total += fabs(self.a[min(i, j) * self.width + max(i, j)])
            if total > norm or total != total:
                norm = total
        return norm

    cdef inline bint is_spent(self, Py_ssize_t j) noexcept nogil:
        # Judged against its own original size: a column in small units is not thereby noise.
        return not self.remaining[j] > self.tolerance * fabs(self.original[j])

    cdef Py_ssize_t find_pivot(self) noexcept nogil:
        cdef Py_ssize_t j, pivot = -1
        cdef double largest = 0
        for j in range(self.rank, self.size):
            if self.remaining[j] > largest and not self.is_spent(j):
                largest = self.remaining[j]
                pivot = j
        return pivot

    cdef void bring_forward(self, Py_ssize_t q, Py_ssize_t panel_start) noexcept nogil:
        """Exchange index q with the next one to be eliminated, p."""
        cdef Py_ssize_t p = self.rank, width = self.width, k
        cdef double* a = self.a
        for k in range(p):
            swap(&a[k * width + p], &a[k * width + q])
        for k in range(p + 1, q):
            swap(&a[p * width + k], &a[k * width + q])
        for k in range(q + 1, self.size):
            swap(&a[p * width + k], &a[q * width + k])
        for k in range(p - panel_start):
            swap(&self.negated[k * width + p], &self.negated[k * width + q])
        swap(&a[p * width + p], &a[q * width + q])
        swap(&self.remaining[p], &self.remaining[q])
        swap(&self.original[p], &self.original[q])
        self.order[p], self.order[q] = self.order[q], self.order[p]

    cdef void eliminate(self, Py_ssize_t panel_start) noexcept nogil:
        """r_pj = (a_pj - Σ r_kp r_kj) / r_pp, summed over the rows k of this panel."""
        cdef Py_ssize_t p = self.rank, width = self.width, j, k
        cdef double* row = &self.a[p * width]
        cdef double* negated = &self.negated[(p - panel_start) * width]
        cdef double root = sqrt(self.remaining[p])
        cdef double noise = self.tolerance * sqrt(self.original[p])
        cdef vec total
        for j in range(p // LANES, count_vectors(self.size)):
            total = splat(0)
            for k in range(p - panel_start):
                total += splat(self.negated[k * width + p]) * as_vectors(
                    &self.a[(panel_start + k) * width]
                )[j]
            as_vectors(row)[j] += total
        for j in range(p + 1, self.size):
            # Rounding error in a dependent column of large units would swamp a small pivot.
            if self.is_spent(j) and fabs(row[j]) <= noise * sqrt(fabs(self.original[j])):
                row[j] = 0
        for j in range(p + 1, self.size):
            row[j] /= root
            negated[j] = -row[j]
            self.remaining[j] -= row[j] * row[j]
        row[p] = root
        for j in range(p - p % CORNER_STEP, p):  # whole vectors spill over the diagonal
            row[j] = 0

    cdef bint factor_panel(self) noexcept nogil:
        """Find the next rows of R, subtract their product from the rest, and say if more remain."""
        cdef Py_ssize_t start = self.rank, pivot, corner, k, j
        while self.rank < start + CHOLESKY_PANEL:
            pivot = self.find_pivot()
            if pivot < 0:
                break
            self.bring_forward(pivot, start)
            self.eliminate(start)
            self.rank += 1
        # Tiles begin at a whole vector. Zeros there leave the finished rows as they are.
        corner = self.rank // CORNER_STEP * CORNER_STEP
        for k in range(self.rank - start):
            for j in range(corner, self.rank):
                self.negated[k * self.width + j] = 0
        if self.rank < self.size:
            multiply_add(
                Strided(&self.negated[corner], 1, self.width),
                Strided(&self.a[start * self.width + corner], PANEL_WIDTH, self.width),
                &self.a[corner * self.width + corner], self.width,
                self.size - corner, self.size - corner, self.rank - start, True, Lookahead(0, 0),
            )
        return self.rank == start + CHOLESKY_PANEL
