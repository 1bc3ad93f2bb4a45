# The cyclic two-sided Jacobi method, A ← JᵀAJ, as in the textbooks: for small matrices.
# Each lane holds a matrix of its own, so one pass through this code solves LANES of them.
# Only the upper triangle of A is kept.

from simd cimport LANES, if_greater, lane, splat, vabs, vec, vmax


cdef inline vec* entry(vec* a, Py_ssize_t size, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return &a[min(i, j) * size + max(i, j)]


cdef inline void rotate(vec* x, vec* y, vec c, vec s) noexcept nogil:
    cdef vec old_x = x[0]
    x[0] = c * old_x - s * y[0]
    y[0] = s * old_x + c * y[0]


cdef inline void apply_rotation(
    vec* a, vec* v, Py_ssize_t size, Py_ssize_t p, Py_ssize_t q, vec t, vec c
) noexcept nogil:
    """A ← JᵀAJ and V ← VJ, for the rotation J in the plane (p, q) that makes a_pq zero."""
    cdef Py_ssize_t k
    cdef vec s = t * c
    a[p * size + p] -= t * a[p * size + q]
    a[q * size + q] += t * a[p * size + q]
    a[p * size + q] = splat(0)
    for k in range(size):
        if k != p and k != q:
            rotate(entry(a, size, k, p), entry(a, size, k, q), c, s)
        rotate(&v[p * size + k], &v[q * size + k], c, s)


cdef inline void sweep(vec* a, vec* v, Py_ssize_t size, vec* tangents, vec* cosines) noexcept nogil:
    """Rotate every pair p < q once.

    Pairs with the same p + q (mod size) share no index (Luk and Park, 1989). So their angles can
    be found together, and the square roots of one overlap with those of the next.
    """
    cdef Py_ssize_t total, p, q
    for total in range(1, size + 1):
        for p in range(size):
            q = total - p if p <= total else total - p + size
            if p < q < size:
                tangents[p] = tangent(
                    a[p * size + p], a[q * size + q], a[p * size + q], UNIT_ROUNDOFF
                )
                cosines[p] = cosine(tangents[p])
        for p in range(size):
            q = total - p if p <= total else total - p + size
            if p < q < size:
                apply_rotation(a, v, size, p, q, tangents[p], cosines[p])


cdef inline bint is_diagonal(vec* a, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t p, q
    cdef vec excess = splat(0)
    for p in range(size):
        for q in range(p + 1, size):
            excess = vmax(
                excess,
                vabs(a[p * size + q]) - negligible(a[p * size + p], a[q * size + q], UNIT_ROUNDOFF),
            )
    return largest_lane(excess) == 0


cdef bint diagonalize(
    vec* a, vec* v, Py_ssize_t size, vec* work, int max_sweeps
) noexcept nogil:
    """Leave eigenvalues on the diagonal of A, and eigenvectors in the rows of V."""
    cdef Py_ssize_t i, _
    for i in range(size * size):
        v[i] = splat(0)
    for i in range(size):
        v[i * size + i] = splat(1)
    for _ in range(max_sweeps):
        if is_diagonal(a, size):
            return True
        sweep(a, v, size, work, work + size)
    return is_diagonal(a, size)


cdef inline void rank_eigenvalues(vec* a, Py_ssize_t size, vec* ranks) noexcept nogil:
    """Count the eigenvalues that come before each: a sort with no branches."""
    cdef Py_ssize_t p, q
    cdef vec p_is_later
    for p in range(size):
        ranks[p] = splat(0)
    for p in range(size):
        for q in range(p + 1, size):
            p_is_later = if_greater(a[p * size + p], a[q * size + q], splat(1), splat(0))
            ranks[p] += p_is_later
            ranks[q] += splat(1) - p_is_later


def two_sided(
    const double[::1] matrices, double[::1] values, double[::1] vectors, Py_ssize_t size,
    double asymmetry_allowed, int max_sweeps,
):
    """Solve a flattened stack: ascending values, vectors in columns. Return an `Outcome`."""
    cdef Py_ssize_t count = values.shape[0] // size, first = 0
    cdef Py_ssize_t n_lanes, m, p, k, rank, start
    cdef Arena arena = Arena()
    cdef vec* a = <vec*>arena.zeros(2 * size * (size + 1), sizeof(vec))
    cdef vec* v = a + size * size
    cdef vec* work = v + size * size
    cdef double scales[LANES]
    cdef Outcome outcome = SOLVED
    with nogil:
        while first < count and outcome == SOLVED:
            # Spare lanes keep an earlier matrix, which is diagonal by now.
            n_lanes = min(count - first, LANES)
            for m in range(n_lanes):
                scales[m] = load_symmetric(
                    &matrices[(first + m) * size * size], size, asymmetry_allowed,
                    <double*>a + m, size * LANES, LANES,
                )
                if scales[m] == 0:
                    outcome = REFUSED
            if outcome == SOLVED and not diagonalize(a, v, size, work, max_sweeps):
                outcome = NOT_CONVERGED
            if outcome == SOLVED:
                rank_eigenvalues(a, size, work)
                for m in range(n_lanes):
                    for p in range(size):
                        rank = <Py_ssize_t>lane(work[p], m)
                        start = (first + m) * size
                        values[start + rank] = lane(a[p * size + p], m) / scales[m]
                        for k in range(size):
                            vectors[(start + k) * size + rank] = lane(v[p * size + k], m)
            first += LANES
    return <int>outcome
