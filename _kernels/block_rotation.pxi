# One step of the one-sided Jacobi method, on one or two blocks of LANES columns.
#
# Rotating columns x_p and x_q until they are orthogonal is Jacobi's rotation of XᵀX. So a step
# forms that small matrix of dot products, finds all its rotations there, and only then applies
# them to the long columns, in one pass. In round r, column i is paired with column i ^ r: the pairs
# of a round are disjoint, and fill a vector. With four lanes, the partners are:
#
#     round 0:  0 1 2 3    (only across two blocks)        round 2:  2 3 0 1
#     round 1:  1 0 3 2                                    round 3:  3 2 1 0
#
# A block stores its columns interleaved: block[k * LANES + i] is the k-th vector of column i.
# Lane j of dots[(a * n_blocks + b) * LANES + i] is column i of block a times column j of block b.
# The partners of block a's columns are in block `other - a`, where other = n_blocks - 1.

from simd cimport (
    APPLY_DEPTH, DOT_COLUMNS, DOT_ROWS, LANES, blend, exchange, if_greater, lane, reload_memory,
    splat, vabs, vec, vmax, vmin, vsqrt,
)


# Columns count as orthogonal when their `slant` is at most this. A cosine is itself measured with
# an error of a few u, so a much lower limit would never be met. Cosines of at most ε between d
# columns move an eigenvalue by a relative (d - 1) ε at most (Demmel and Veselić, 1992): that is
# 3.6e-11 at the largest size, 20,000, and the fit allows 5e-11.
cdef double ORTHOGONAL = 16 * UNIT_ROUNDOFF
# By the definition of `slant`, no two scores then have a correlation over GRADING × ORTHOGONAL,
# which is 7.3e-12. A lower GRADING would only cost more sweeps.
cdef double GRADING = 2.0 ** 12


cdef struct Round:
    # Column x of each block becomes c (x - t y), where y is its partner.
    vec t[2]
    vec c[2]


cdef struct Owed:
    # What each long column has yet to be multiplied by, and 1 over that.
    vec scales[2]
    vec inverses[2]


cdef struct Rotations:
    # In round r column i gains multipliers[r][i] times its partner. At the end it is scaled.
    vec multipliers[LANES][2]
    vec scales[2]


cdef struct Progress:
    vec slant  # the largest met
    vec tangent  # the largest applied


cdef void dot_products(const vec* p, const vec* q, Py_ssize_t length, vec* out) noexcept nogil:
    """Lane j of out[i] is the dot product of column i of p with column j of q."""
    cdef vec sums[LANES][LANES]
    cdef vec tile[DOT_ROWS][DOT_COLUMNS]
    cdef Py_ssize_t first = 0, last, k
    cdef int top, left, i, j
    while first < length:
        last = min(length, first + DOT_LENGTH)
        for top in range(LANES // DOT_ROWS):
            for left in range(LANES // DOT_COLUMNS):
                for i in range(DOT_ROWS):
                    for j in range(DOT_COLUMNS):
                        tile[i][j] = splat(0)
                        if first > 0:
                            tile[i][j] = sums[top * DOT_ROWS + i][left * DOT_COLUMNS + j]
                for k in range(first, last):
                    for i in range(DOT_ROWS):
                        for j in range(DOT_COLUMNS):
                            tile[i][j] += (
                                p[k * LANES + top * DOT_ROWS + i]
                                * q[k * LANES + left * DOT_COLUMNS + j]
                            )
                for i in range(DOT_ROWS):
                    for j in range(DOT_COLUMNS):
                        sums[top * DOT_ROWS + i][left * DOT_COLUMNS + j] = tile[i][j]
        first = last
    for i in range(LANES):
        out[i] = sum_each(sums[i])


cdef inline vec diagonal(const vec* square, int distance) noexcept nogil:
    """Lane i of the result is entry (i, i ^ distance)."""
    cdef vec partial[LANES]
    cdef int i, step
    for i in range(LANES):
        partial[i] = exchange(square[i], distance)
    for step in range(4):
        for i in range(LANES >> (step + 1)):
            partial[i] = blend(partial[2 * i], partial[2 * i + 1], 1 << step)
    return partial[0]


cdef inline vec slant(const vec* dots, vec p_squares, vec q_squares, bint same) noexcept nogil:
    """How far pairs of columns are from orthogonal: the cosine |x·y| / (‖x‖ ‖y‖), as a rule.

    Where ‖x‖ > GRADING ‖y‖ it is |x·y| / (GRADING ‖y‖²), since scores on those two axes would
    have the correlation |x·y| / ‖y‖².
    """
    cdef vec p_inverse = splat(1) / vsqrt(vmax(p_squares, splat(SMALLEST_NORMAL)))
    cdef vec q_inverse = splat(1) / vsqrt(vmax(q_squares, splat(SMALLEST_NORMAL)))
    cdef vec worst = splat(0), dot, of_shorter, of_longer
    cdef int i
    for i in range(LANES):
        dot = vabs(dots[i])
        if same:
            as_numbers(&dot)[i] = 0
        of_shorter = vmax(splat(lane(p_inverse, i)), q_inverse)
        of_longer = vmin(splat(lane(p_inverse, i)), q_inverse)
        worst = vmax(worst, dot * of_shorter * vmax(of_longer, of_shorter * splat(1 / GRADING)))
    return worst


cdef inline void find_rotations(
    vec* dots, int n_blocks, Rotations* rotations, Progress* progress
) noexcept nogil:
    """Run the rounds on the dot products: pairs within one block, or pairs across two."""
    cdef vec squares[2]
    cdef Round turn
    cdef Owed owed
    cdef int r, a
    for a in range(n_blocks):
        squares[a] = diagonal(&dots[a * 3 * LANES], 0)
        owed.scales[a] = owed.inverses[a] = splat(1)
    for r in range(1 if n_blocks == 1 else 0, LANES):
        choose_angles(dots, squares, n_blocks, r, &turn, progress)
        record_multipliers(&turn, n_blocks, r, &owed, rotations.multipliers[r])
        rotate_dots(&turn, n_blocks, r, dots)
    for a in range(n_blocks):
        rotations.scales[a] = owed.scales[a]


cdef inline void choose_angles(
    const vec* dots, vec* squares, int n_blocks, int r, Round* turn, Progress* progress
) noexcept nogil:
    """Step 1: the rotation that makes each column x orthogonal to its partner y.

    It is Jacobi's rotation for [[x·x, x·y], [x·y, y·y]], and leaves x·x - t x·y as the new x·x.
    """
    cdef int other = n_blocks - 1
    cdef vec xy = diagonal(&dots[other * LANES], r)
    cdef vec t = tangent(squares[0], exchange(squares[other], r), xy, ORTHOGONAL / 2)
    progress.tangent = vmax(progress.tangent, vabs(t))
    turn.t[other] = -exchange(t, r)  # the partner turns the opposite way
    turn.t[0] = t if other else blend(t, turn.t[0], highest_bit(r))
    turn.c[0] = cosine(turn.t[0])
    turn.c[other] = exchange(turn.c[0], r)
    squares[0] -= turn.t[0] * xy
    if other:
        squares[1] -= turn.t[1] * exchange(xy, r)


cdef inline void record_multipliers(
    const Round* turn, int n_blocks, int r, Owed* owed, vec* multipliers
) noexcept nogil:
    """Step 2: the same rotations in the form that the long columns take (Anda and Park, 1994).

    That is two multiply-adds in place, for the column x that goes first and its partner y:

        x ← x - t y, to be scaled by c;    y ← y + t c² x, to be scaled by 1 / c.

    The scaling waits until the last round, so each multiplier allows for the scales still owed.
    """
    cdef int other = n_blocks - 1, a
    cdef vec c, secant, goes_first
    for a in range(n_blocks):
        multipliers[a] = -turn.t[a] * exchange(owed.scales[other - a], r) * owed.inverses[a]
    for a in range(n_blocks):
        c = turn.c[a]
        secant = c * (splat(1) + turn.t[a] * turn.t[a])  # 1 / c, with no division
        goes_first = splat(1 - a) if other else blend(splat(1), splat(0), highest_bit(r))
        multipliers[a] *= if_greater(goes_first, splat(0), splat(1), c * c)
        owed.scales[a] *= if_greater(goes_first, splat(0), c, secant)
        owed.inverses[a] *= if_greater(goes_first, splat(0), secant, c)


cdef inline void rotate_dots(const Round* turn, int n_blocks, int r, vec* dots) noexcept nogil:
    """Step 3: dots ← Jᵀ dots J, which the turned columns will have: first rows, then columns."""
    cdef int other = n_blocks - 1, a, b, i
    cdef vec s[2]
    cdef vec turned[4 * LANES]
    for a in range(n_blocks):
        s[a] = turn.t[a] * turn.c[a]
    for a in range(n_blocks):
        for b in range(n_blocks):
            for i in range(LANES):
                turned[(a * n_blocks + b) * LANES + i] = (
                    splat(lane(turn.c[a], i)) * dots[(a * n_blocks + b) * LANES + i]
                    - splat(lane(s[a], i)) * dots[((other - a) * n_blocks + b) * LANES + (i ^ r)]
                )
    for a in range(n_blocks):
        for b in range(n_blocks):
            for i in range(LANES):
                dots[(a * n_blocks + b) * LANES + i] = (
                    turn.c[b] * turned[(a * n_blocks + b) * LANES + i]
                    - s[b] * exchange(turned[(a * n_blocks + other - b) * LANES + i], r)
                )


cdef inline int highest_bit(int r) noexcept nogil:
    """The bit that is set in the higher of i and i ^ r, and clear in the lower."""
    return 4 if r >= 4 else (2 if r >= 2 else 1)


cdef inline void apply_to_groups(
    vec* p, vec* q, int n_blocks, int p_first, int q_first, int group, int depth,
    const Rotations* rotations,
) noexcept nogil:
    """Run the rounds that pair two groups of columns, on `depth` vectors of each, in registers."""
    cdef vec x[2][LANES][APPLY_DEPTH]
    cdef int other = n_blocks - 1, r, i, k, round_number
    cdef vec factor
    for i in range(group):
        for k in range(depth):
            x[0][i][k] = p[k * LANES + p_first + i]
            x[other][i][k] = q[k * LANES + q_first + i]
    for r in range(1 - other, group):
        round_number = (p_first ^ q_first) + r
        for i in range(group):
            factor = splat(lane(rotations.multipliers[round_number][0], p_first + i))
            for k in range(depth):
                if other or i < (i ^ r):
                    x[0][i][k] += factor * x[other][i ^ r][k]
        for i in range(group):
            factor = splat(lane(rotations.multipliers[round_number][other], q_first + i))
            for k in range(depth):
                if other or i > (i ^ r):
                    x[other][i][k] += factor * x[0][i ^ r][k]
    for i in range(group):
        for k in range(depth):
            if round_number == LANES - 1:
                x[0][i][k] *= splat(lane(rotations.scales[0], p_first + i))
                if other:
                    x[1][i][k] *= splat(lane(rotations.scales[1], q_first + i))
            p[k * LANES + p_first + i] = x[0][i][k]
            if other:
                q[k * LANES + q_first + i] = x[1][i][k]


cdef inline void apply_to_vectors(
    vec* p, vec* q, int n_blocks, int depth, const Rotations* rotations
) noexcept nogil:
    cdef int group = LANES if n_blocks == 1 else min(LANES, APPLY_GROUP), distance, half
    for distance in range(LANES // group):
        for half in range(LANES // group):
            apply_to_groups(p, q, n_blocks, half * group, (half ^ distance) * group, group, depth,
                            rotations)
            reload_memory()


cdef inline void apply_rotations(
    vec* p, vec* q, int n_blocks, Py_ssize_t length, const Rotations* rotations
) noexcept nogil:
    """Backward, since `dot_products` has just left the ends of the columns in cache."""
    cdef Py_ssize_t k = length
    while k >= APPLY_DEPTH:
        k -= APPLY_DEPTH
        apply_to_vectors(&p[k * LANES], &q[k * LANES], n_blocks, APPLY_DEPTH, rotations)
    while k > 0:
        k -= 1
        apply_to_vectors(&p[k * LANES], &q[k * LANES], n_blocks, 1, rotations)


cdef void rotate_within(vec* p, Py_ssize_t length, vec* dots, Progress* progress) noexcept nogil:
    """Rotate each pair of columns in a block, and leave their dot products in `dots`."""
    cdef Rotations rotations
    dot_products(p, p, length, dots)
    cdef vec squares = diagonal(dots, 0)
    cdef vec worst = slant(dots, squares, squares, True)
    if largest_lane(worst) > ORTHOGONAL:
        progress.slant = vmax(progress.slant, worst)
        find_rotations(dots, 1, &rotations, progress)
        apply_rotations(p, p, 1, length, &rotations)


cdef void rotate_across(
    vec* p, vec* q, Py_ssize_t length, vec* p_dots, vec* q_dots, Progress* progress
) noexcept nogil:
    """Rotate each column of p with each column of q, and keep their own dot products current."""
    cdef Rotations rotations
    cdef vec dots[4 * LANES]
    cdef int i
    dot_products(p, q, length, &dots[LANES])
    cdef vec worst = slant(&dots[LANES], diagonal(p_dots, 0), diagonal(q_dots, 0), False)
    if largest_lane(worst) <= ORTHOGONAL:
        return
    progress.slant = vmax(progress.slant, worst)
    for i in range(LANES):
        dots[i] = p_dots[i]
        dots[2 * LANES + i] = dots[LANES + i]
        dots[3 * LANES + i] = q_dots[i]
    transpose_square(&dots[2 * LANES])
    find_rotations(dots, 2, &rotations, progress)
    for i in range(LANES):
        p_dots[i] = dots[i]
        q_dots[i] = dots[3 * LANES + i]
    apply_rotations(p, q, 2, length, &rotations)
