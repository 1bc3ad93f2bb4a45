# The shift and unit of each column: a first guess, and the check after a pass. See centring.py.
#
# `constants` is the table that a Source takes.

from libc.math cimport fabs, frexp, isfinite, ldexp, rint


cdef enum:
    UNIT = 0
    SHIFT = 1
    REMAINDER = 2
    GAIN = 3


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


cdef void move_shift(double[:, ::1] constants, Py_ssize_t j, double step, bint whole) noexcept:
    if isfinite(step):  # a whole shift keeps integers whole, and their products exact
        two_sum(&constants[SHIFT, j], &constants[REMAINDER, j], rint(step) if whole else step)


def guess_shift(sample, double[:, ::1] constants, bint center):
    """Fill the table, shifting by the sample's mean. Return how many columns are constant in it."""
    cdef Source A = Source(sample)
    cdef Py_ssize_t width = A.n_columns, i, j, n_constant = 0
    cdef Block block = Block(1, width)
    cdef double* first = <double*>block.arena.zeros(3 * width, sizeof(double))
    cdef double* sums = first + width
    cdef double* sizes = sums + width
    require(constants.shape[0] == 4 and constants.shape[1] == width)
    with nogil:
        for i in range(A.n_rows if center else 0):
            A.read_row(i, 0, width, block.numbers)
            for j in range(width if i == 0 else 0):
                first[j] = block.numbers[j]
            for j in range(width):  # of differences, so that a constant's mean is itself exactly
                sums[j] += block.numbers[j] - first[j]
                sizes[j] += fabs(block.numbers[j] - first[j])
    for j in range(width):
        constants[UNIT, j] = constants[GAIN, j] = 1
        constants[SHIFT, j] = first[j]
        constants[REMAINDER, j] = 0
        move_shift(constants, j, sums[j] / A.n_rows, not A.kind.is_float)
        n_constant += center and sizes[j] == 0
    return n_constant


def review(
    const double[:, :] sums, double[:, ::1] constants, double inverse_weight, bint whole,
    double limit, double[:, ::1] moments,
):
    """Judge a pass by its sums: Σ a √w, Σ a² and Σ |a|. `inverse_weight` is 0 if not centring.

    Returns "settled", having filled `moments` with the rows unit, mean, remainder and centred
    squares. Or else it corrects the constants, and returns why: "out of range" or "off centre".
    """
    cdef Py_ssize_t width = sums.shape[1], j
    cdef int exponent
    cdef double factor, step
    cdef bint out_of_range = False, off_centre = False
    require(constants.shape[1] == moments.shape[1] == width)
    for j in range(width):
        if not (1 / limit < sums[1, j] < limit or sums[2, j] == 0):
            out_of_range = True
            frexp(sums[2, j], &exponent)
            factor = ldexp(1, -max(exponent, -1000) if isfinite(sums[2, j]) else -600)
            factor = min(max(factor, 2.0 ** -1010 / constants[UNIT, j]),
                         2.0 ** 1010 / constants[UNIT, j])
            constants[UNIT, j] *= factor
            constants[SHIFT, j] *= factor
            constants[REMAINDER, j] *= factor
    if out_of_range:
        return "out of range"

    for j in range(width):
        step = sums[0, j] * inverse_weight
        moments[0, j] = constants[UNIT, j]
        moments[1, j] = constants[SHIFT, j]
        moments[2, j] = constants[REMAINDER, j]
        two_sum(&moments[1, j], &moments[2, j], step)
        moments[3, j] = sums[1, j] - sums[0, j] * step
        if moments[3, j] < 0.2 * sums[1, j]:  # the shift is over two deviations from the mean
            off_centre = True
            move_shift(constants, j, step, whole)
    return "off centre" if off_centre else "settled"


def centre_scatter(
    double[:, :] matrix, const double[:, :] sums, double inverse_weight, double[:, ::1] moments
):
    """matrix -= ssᵀ / weight. Its diagonal replaces the centred squares, so that the two agree."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(matrix.shape[0]):
            for j in range(matrix.shape[0]):
                matrix[i, j] -= (sums[0, i] * sums[0, j]) * inverse_weight
            moments[3, i] = matrix[i, i]
