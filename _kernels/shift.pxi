# The shift and unit of each column: a first guess, and the check after a pass.
# data/moments.py explains the method.

from libc.math cimport fabs, frexp, isfinite, ldexp, rint


cdef inline double sum_error(double a, double b, double total) noexcept nogil:
    """a + b - total exactly, if total is a + b rounded: `plus`, for doubles in any build."""
    cdef double added = total - a
    return (a - (total - added)) + (b - added)


cdef inline void two_sum(double* rounded, double* remainder, double step) noexcept nogil:
    """Add to a number held as two, and leave its first part the nearest float to the whole."""
    cdef double high = rounded[0] + step
    cdef double low = remainder[0] + sum_error(rounded[0], step, high)
    rounded[0] = high + low
    remainder[0] = sum_error(high, low, rounded[0])


def move_mean(double[:, ::1] mean, const double[:] step):
    """Add the step to a mean whose two rows are its rounded value and its remainder."""
    cdef Py_ssize_t j
    require(mean.shape[0] == 2 and mean.shape[1] == step.shape[0])
    for j in range(step.shape[0]):
        two_sum(&mean[0, j], &mean[1, j], step[j])


cdef void move_shift(Transform transform, Py_ssize_t j, double step, bint whole) noexcept:
    # A whole shift keeps integers whole, and their products exact. Past 2⁵³, all floats are whole.
    whole = whole or fabs(transform.shift[j]) >= 2.0 ** 53
    if isfinite(step):
        two_sum(&transform.shift[j], &transform.remainder[j], rint(step) if whole else step)


def guess_shift(sample, blank, bint center):
    """Fill a transform that shifts by the sample's mean. Return how many columns are flat in it."""
    cdef Source A = Source(sample)
    cdef Py_ssize_t width = A.n_columns, i, j, n_constant = 0
    cdef Block block = Block(1, width)
    cdef double* first = <double*>block.arena.zeros(3 * width, sizeof(double))
    cdef double* sums = first + width
    cdef double* distances = sums + width
    cdef Transform transform = open_transform(blank, width, True)
    with nogil:
        for i in range(A.n_rows if center else 0):
            A.read_row(i, 0, width, block.numbers)
            for j in range(width if i == 0 else 0):
                first[j] = block.numbers[j]
            for j in range(width):  # of differences, so that a constant's mean is itself exactly
                sums[j] += block.numbers[j] - first[j]
                distances[j] += fabs(block.numbers[j] - first[j])
    for j in range(width):
        transform.unit[j] = transform.gain[j] = 1
        transform.shift[j] = first[j]
        transform.remainder[j] = 0
        move_shift(transform, j, sums[j] / A.n_rows, not A.kind.is_float)
        n_constant += center and distances[j] == 0
    return n_constant


def review(
    const double[:, :] sums, used, double inverse_weight, bint whole, double limit,
    mean, centred_squares,
):
    """Judge a pass by its sums: Σ a √w, Σ a² and Σ |a|. `inverse_weight` is 0 if not centring.

    Returns "settled", having filled the Mean and the centred squares. Or else it corrects the
    transform that the pass used, and returns why: "out of range" or "off centre".
    """
    cdef Py_ssize_t width = sums.shape[1], j
    cdef int exponent
    cdef double factor, step
    cdef bint out_of_range = False, off_centre = False
    cdef Transform transform = open_transform(used, width, True)
    cdef double* rounded = doubles_of(mean[0], width, True)
    cdef double* remainder = doubles_of(mean[1], width, True)
    cdef double* squares = doubles_of(centred_squares, width, True)
    for j in range(width):
        if not (1 / limit < sums[1, j] < limit or sums[2, j] == 0):
            out_of_range = True
            frexp(sums[2, j], &exponent)
            factor = ldexp(1, -max(exponent, -1000) if isfinite(sums[2, j]) else -600)
            factor = min(max(factor, 2.0 ** -1010 / transform.unit[j]),
                         2.0 ** 1010 / transform.unit[j])
            transform.unit[j] *= factor
            transform.shift[j] *= factor
            transform.remainder[j] *= factor
    if out_of_range:
        return "out of range"

    for j in range(width):
        step = sums[0, j] * inverse_weight
        rounded[j] = transform.shift[j]
        remainder[j] = transform.remainder[j]
        two_sum(&rounded[j], &remainder[j], step)
        squares[j] = sums[1, j] - sums[0, j] * step
        if squares[j] < 0.2 * sums[1, j]:  # the shift is over two deviations from the mean
            off_centre = True
            move_shift(transform, j, step, whole)
    return "off centre" if off_centre else "settled"


def centre_scatter(double[:, :] matrix, const double[:, :] sums, double inverse_weight, squares):
    """matrix -= ssᵀ / weight. Its diagonal replaces the centred squares, so that the two agree."""
    cdef double* diagonal = doubles_of(squares, matrix.shape[0], True)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(matrix.shape[0]):
            for j in range(matrix.shape[0]):
                matrix[i, j] -= (sums[0, i] * sums[0, j]) * inverse_weight
            diagonal[i] = matrix[i, i]
