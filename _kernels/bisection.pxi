# The eigenpairs of a tridiagonal matrix T, one to a lane: values by bisection, and vectors by
# inverse iteration. Golub and Van Loan, sections 8.4.1 and 8.2.2.
#
# Both rest on T - μI = LDLᵀ, whose pivots are  dᵢ = tᵢᵢ - μ - tᵢ₋₁,ᵢ² / dᵢ₋₁.  By Sylvester's law
# of inertia, as many pivots are positive as eigenvalues are above μ.

from libc.math cimport ceil, fabs, log, log2

from simd cimport LANES, if_greater, splat, vabs, vec, vmax, vsqrt


# Each eigenvalue is found to this relative error, and no better: a shift that is many roundings
# away from a repeated eigenvalue magnifies all of its vectors alike, so they stay independent.
cdef double BRACKET = 2.0 ** -26
# A solve divides the part of a neighbour, a relative gap g away, by g / BRACKET. What is left shows
# as a cosine of g (BRACKET / g)⁴, which is under u for any g over 1e-5. Jacobi parts closer pairs.
cdef int N_SOLVES = 4


def bisect(Tridiagonal T, double[::1] values, Py_ssize_t index):
    """Write that strip of T's eigenvalues, counting from the largest.

    The geometric mean halves the logarithm's range, so small values are found as well as large.
    """
    cdef vec places[STRIP_VECTORS]
    cdef vec signs[STRIP_VECTORS]
    cdef vec low[STRIP_VECTORS]
    cdef vec high[STRIP_VECTORS]
    cdef vec middle[STRIP_VECTORS]
    cdef vec counts[STRIP_VECTORS]
    cdef vec beyond
    cdef double largest = 0, least = 1
    cdef Py_ssize_t i, k, _
    require(0 <= index * STRIP < values.shape[0] <= T.n_coupled)
    with nogil:
        for i in range(T.n_coupled):  # no eigenvalue is over 2 × largest (Gershgorin)
            largest = max(largest, fabs(T.diagonal[i]) + 2 * fabs(T.beside[i]))
            least = min(least, fabs(T.diagonal[i]))
        least = max(least * UNIT_ROUNDOFF, LEAST_SQUARE)  # under this, all is rounding
        for i in range(STRIP):
            as_numbers(places)[i] = index * STRIP + i
            as_numbers(middle)[i] = 0
        count_above(T, middle, counts)
        for k in range(STRIP_VECTORS):
            signs[k] = if_greater(counts[k], places[k], splat(1), splat(-1))
            low[k], high[k] = splat(least), splat(2 * largest)
        for _ in range(count_halvings(least, 2 * largest)):
            for k in range(STRIP_VECTORS):
                middle[k] = signs[k] * vsqrt(low[k]) * vsqrt(high[k])
            count_above(T, middle, counts)
            for k in range(STRIP_VECTORS):
                beyond = signs[k] * (counts[k] - places[k] - splat(0.5))
                low[k] = if_greater(beyond, splat(0), vabs(middle[k]), low[k])
                high[k] = if_greater(beyond, splat(0), high[k], vabs(middle[k]))
        for k in range(STRIP_VECTORS):
            middle[k] = signs[k] * (low[k] + high[k]) * splat(0.5)
        for i in range(min(STRIP, values.shape[0] - index * STRIP)):
            values[index * STRIP + i] = as_numbers(middle)[i]


cdef inline int count_halvings(double low, double high) noexcept nogil:
    return <int>ceil(log2(log(high / low) / BRACKET)) if 0 < low < high < 2.0 ** 100 else 0


cdef inline void count_above(Tridiagonal T, const vec* shifts, vec* counts) noexcept nogil:
    """A pivot of 0 makes the next one infinite, and the count is still right (Kahan, 1966)."""
    cdef vec pivots[STRIP_VECTORS]
    cdef double square = 0
    cdef Py_ssize_t i, k
    for k in range(STRIP_VECTORS):
        pivots[k], counts[k] = splat(1), splat(0)
    for i in range(T.n_coupled):
        for k in range(STRIP_VECTORS):
            pivots[k] = (splat(T.diagonal[i]) - shifts[k]) - splat(square) / pivots[k]
            counts[k] += if_greater(splat(0), pivots[k], splat(0), splat(1))
        square = T.beside[i] * T.beside[i] + SMALLEST_NORMAL


def iterate(Tridiagonal T, const double[::1] values, Strips Z, Py_ssize_t index):
    """Write that strip of T's unit eigenvectors: z ← μ (T - μI)⁻¹ z, from a random z."""
    cdef Arena arena = Arena()
    cdef Py_ssize_t size = T.n_coupled, n_noise = size + Z.n_strips * STRIP, i, k, _
    cdef vec* inverses = <vec*>arena.zeros(size * STRIP + n_noise, sizeof(double))  # of the pivots
    cdef double* noise = as_numbers(inverses) + size * STRIP
    cdef Py_ssize_t width = min(STRIP, min(size, Z.n_columns) - index * STRIP)
    cdef vec* z = as_vectors(Z.strip(index, 0))
    cdef vec shifts[STRIP_VECTORS]
    cdef vec factors[STRIP_VECTORS]
    require(Z.n_rows >= size and index >= 0 and 0 < width <= values.shape[0] - index * STRIP)
    with nogil:
        for i in range(STRIP):
            as_numbers(shifts)[i] = values[index * STRIP + min(i, width - 1)]
        invert_pivots(T, shifts, inverses)
        fill_with_noise(noise, n_noise)
        for i in range(size):
            for k in range(STRIP_VECTORS):
                z[i * STRIP_VECTORS + k] = as_vectors(&noise[index * STRIP + i])[k]
        for _ in range(N_SOLVES):
            solve_shifted(T, shifts, inverses, z)
        for k in range(STRIP_VECTORS):
            factors[k] = splat(0)
        for i in range(size):
            for k in range(STRIP_VECTORS):
                factors[k] += z[i * STRIP_VECTORS + k] * z[i * STRIP_VECTORS + k]
        for i in range(STRIP):
            as_numbers(factors)[i] = (i < width) / sqrt(as_numbers(factors)[i])
        for i in range(size):
            for k in range(STRIP_VECTORS):
                z[i * STRIP_VECTORS + k] *= factors[k]


def add_uncoupled(Tridiagonal T, Strips Z):
    """Where T is diagonal, its eigenvectors are columns of I."""
    cdef Py_ssize_t i
    require(Z.n_rows >= Z.n_columns)
    for i in range(T.n_coupled, Z.n_columns):
        Z.strip(i // STRIP, i)[i % STRIP] = 1


cdef inline void invert_pivots(Tridiagonal T, const vec* shifts, vec* inverses) noexcept nogil:
    cdef vec pivot, least, above
    cdef Py_ssize_t i, k
    for i in range(T.n_coupled):
        for k in range(STRIP_VECTORS):
            pivot = splat(T.diagonal[i]) - shifts[k]
            if i > 0:
                above = splat(T.beside[i - 1])
                pivot -= above * above * inverses[(i - 1) * STRIP_VECTORS + k]
            least = splat(UNIT_ROUNDOFF) * vabs(shifts[k])
            pivot = if_greater(vabs(pivot), least, pivot, least)
            inverses[i * STRIP_VECTORS + k] = splat(1) / pivot


cdef inline void solve_shifted(
    Tridiagonal T, const vec* shifts, const vec* inverses, vec* z
) noexcept nogil:
    """Down through LD, and back up through Lᵀ, whose entries are tᵢ,ᵢ₊₁ / dᵢ."""
    cdef vec carried[STRIP_VECTORS]
    cdef vec beside = splat(0), inverse
    cdef Py_ssize_t i, k, place
    for k in range(STRIP_VECTORS):
        carried[k] = splat(0)
    for i in range(T.n_coupled):
        for k in range(STRIP_VECTORS):
            place = i * STRIP_VECTORS + k
            inverse = inverses[place]
            carried[k] = shifts[k] * inverse * z[place] - beside * inverse * carried[k]
            z[place] = carried[k]
        beside = splat(T.beside[i])
    for i in range(T.n_coupled - 2, -1, -1):
        for k in range(STRIP_VECTORS):
            place = i * STRIP_VECTORS + k
            carried[k] = z[place] - splat(T.beside[i]) * inverses[place] * carried[k]
            z[place] = carried[k]
