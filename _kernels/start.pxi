# The two products that tie a start to Cholesky's factor X = Rᵀ: B = XᵀX before it, and XV after.
# Strip j of X is zero above row j × STRIP. eigen/start.py has the steps in order.

from libc.math cimport fabs

from simd cimport splat


cdef enum:
    N_SAMPLES = 16  # pairs of columns, of which two must be far from orthogonal


cdef inline double column_dot(Cholesky factor, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Of columns i ≤ j of X."""
    return dot(&factor.a[i * factor.width + j], &factor.a[j * factor.width + j], factor.size - j)


def needs_start(Cholesky factor):
    """Whether the cold method would be slow, judged by some pairs an eighth of the way apart.

    It converges quadratically, so from angles under 2⁻¹² it takes three sweeps, which a start
    costs too. And a start cannot part eigenvalues that lie within a BRACKET of one another.
    """
    cdef Py_ssize_t apart = factor.rank // 8, n_far = 0, sample, i
    cdef double xx, xy, yy
    for sample in range(N_SAMPLES):
        i = (factor.rank - apart) * sample // N_SAMPLES
        xx, yy = column_dot(factor, i, i), column_dot(factor, i + apart, i + apart)
        xy = fabs(column_dot(factor, i, i + apart))
        n_far += xy > 2.0 ** -12 * fabs(xx - yy) and xy > BRACKET * xx
    return n_far >= 2


def strips_of(Cholesky factor):
    """X, and the squared lengths of its longest and shortest columns."""
    cdef Strips X = Strips(factor.size, factor.rank)
    cdef Py_ssize_t index, top, i, j
    cdef double square, longest = 0, shortest = 2.0 ** 1023
    with nogil:
        for index in range(X.n_strips):
            top = index * STRIP
            transpose(&factor.a[top * factor.width + top], factor.width, X.width_of(index),
                      factor.size - top, X.strip(index, top), STRIP)
            for j in range(X.width_of(index), STRIP):  # what is past the rank was not factored
                for i in range(top, X.height):
                    X.strip(index, i)[j] = 0
        for i in range(factor.rank):
            square = column_dot(factor, i, i)
            longest, shortest = max(longest, square), min(shortest, square)
    return X, longest, shortest


def fill_with_dots(Tridiagonal T, Strips X, Py_ssize_t index):
    """Write that strip of B = XᵀX, down to the diagonal."""
    cdef Square dots
    cdef Py_ssize_t top = index * STRIP, earlier, i, k
    require(T.matrix is not None and T.size == X.n_columns and 0 <= index < X.n_strips)
    with nogil:
        for earlier in range(index + 1):
            find_overlaps(X.strip(earlier, top), X.strip(index, top), X.n_rows - top,
                          X.width_of(index), &dots)
            for i in range(STRIP):
                for k in range(STRIP_VECTORS):
                    as_vectors(T.row(earlier * STRIP + i) + top)[k] = (
                        splat(T.scale) * as_vectors(dots.at[i])[k]
                    )


def turn_factor(Cholesky factor, Strips X, Strips V, Py_ssize_t index):
    """Write that strip of XV over the rows of R, which is then no longer triangular."""
    cdef Strips turned = Strips(X.n_rows, STRIP)
    cdef Py_ssize_t width = V.width_of(index), block, top
    require(X.n_rows == factor.size and X.n_columns == V.n_rows == V.n_columns == factor.rank)
    require(0 <= index < V.n_strips)
    with nogil:
        for block in range(X.n_strips):
            top = block * STRIP
            add_product(X.strip(block, top), V.strip(index, top), turned.strip(0, top),
                        X.n_rows - top, width, X.strip(min(block + 1, X.n_strips - 1), top))
        transpose(turned.strip(0, 0), STRIP, X.n_rows, width,
                  &factor.a[index * STRIP * factor.width], factor.width)
