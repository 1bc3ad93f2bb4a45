# One step of the one-sided Jacobi method, on one or two blocks of LANES columns.
#
# Rotating columns x_p and x_q until they are orthogonal is Jacobi's rotation of XᵀX. So a step
# forms that small Gram matrix, finds all its rotations there, and only then applies them to the
# long columns, in one pass. In round r, column i is paired with column i ^ r: the pairs of a
# round are disjoint, and fill a vector.
#
# A block stores its columns interleaved: block[k * LANES + i] is the k-th vector of column i.

from simd cimport (
    APPLY_DEPTH, DOT_COLUMNS, DOT_ROWS, LANES, blend, exchange, if_greater, lane, reload_memory,
    splat, vabs, vec, vmax, vmin, vsqrt,
)


cdef enum:
    APPLY_GROUP = 4  # columns of each block that are rotated in registers at once
    DOT_LENGTH = 128 // LANES  # vectors of each column that stay in the first-level cache meanwhile

# Columns count as orthogonal when their `slant` is below this.
cdef double ORTHOGONAL = 16 * UNIT_ROUNDOFF
cdef double GRADING = 2.0 ** 12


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
    vec* gram, int n_blocks, Rotations* rotations, Progress* progress
) noexcept nogil:
    """Run the rounds on the Gram matrix: pairs within one block, or pairs across two.

    gram[(a * n_blocks + b) * LANES + i] holds the products of column i of block a with block b.
    """
    cdef int other = n_blocks - 1, r, a, b, i
    cdef vec squares[2]
    cdef vec t[2]
    cdef vec c[2]
    cdef vec s[2]
    cdef vec scales[2]
    cdef vec inverses[2]
    cdef vec turned[4 * LANES]
    cdef vec dots, tangents, secant_squared, leads
    for a in range(n_blocks):
        squares[a] = diagonal(&gram[a * 3 * LANES], 0)
        scales[a] = inverses[a] = splat(1)
    for r in range(1 - other, LANES):
        dots = diagonal(&gram[other * LANES], r)
        tangents = tangent(squares[0], exchange(squares[other], r), dots, ORTHOGONAL / 2)
        progress.tangent = vmax(progress.tangent, vabs(tangents))
        # Each column becomes c (x - t partner). The partner's t has the opposite sign.
        t[other] = -exchange(tangents, r)
        t[0] = tangents if other else blend(tangents, t[0], highest_bit(r))
        c[0] = cosine(t[0])
        c[other] = exchange(c[0], r)
        squares[0] -= t[0] * dots
        if other:
            squares[1] -= t[1] * exchange(dots, r)

        # The long columns are rotated in place, by two multiply-adds (Anda and Park, 1994):
        #     x ← x - t y, to be scaled by c;    y ← y + t c² x, to be scaled by 1 / c.
        # The scales are gathered here, and the multipliers allow for those still owed.
        for a in range(n_blocks):
            s[a] = t[a] * c[a]
            rotations.multipliers[r][a] = -t[a] * exchange(scales[other - a], r) * inverses[a]
        for a in range(n_blocks):
            secant_squared = splat(1) + t[a] * t[a]
            leads = splat(1 - a) if other else blend(splat(1), splat(0), highest_bit(r))
            rotations.multipliers[r][a] *= if_greater(leads, splat(0), splat(1), c[a] * c[a])
            scales[a] *= if_greater(leads, splat(0), c[a], c[a] * secant_squared)
            inverses[a] *= if_greater(leads, splat(0), c[a] * secant_squared, c[a])

        # gram ← Jᵀ gram J: first its rows, then its columns.
        for a in range(n_blocks):
            for b in range(n_blocks):
                for i in range(LANES):
                    turned[(a * n_blocks + b) * LANES + i] = (
                        splat(lane(c[a], i)) * gram[(a * n_blocks + b) * LANES + i]
                        - splat(lane(s[a], i))
                        * gram[((other - a) * n_blocks + b) * LANES + (i ^ r)]
                    )
        for a in range(n_blocks):
            for b in range(n_blocks):
                for i in range(LANES):
                    gram[(a * n_blocks + b) * LANES + i] = (
                        c[b] * turned[(a * n_blocks + b) * LANES + i]
                        - s[b] * exchange(turned[(a * n_blocks + other - b) * LANES + i], r)
                    )
    for a in range(n_blocks):
        rotations.scales[a] = scales[a]


cdef inline int highest_bit(int r) noexcept nogil:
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


cdef void rotate_within(vec* p, Py_ssize_t length, vec* gram, Progress* progress) noexcept nogil:
    """Rotate each pair of columns in a block, and leave the block's Gram matrix in `gram`."""
    cdef Rotations rotations
    dot_products(p, p, length, gram)
    cdef vec squares = diagonal(gram, 0)
    cdef vec worst = slant(gram, squares, squares, True)
    if largest_lane(worst) > ORTHOGONAL:
        progress.slant = vmax(progress.slant, worst)
        find_rotations(gram, 1, &rotations, progress)
        apply_rotations(p, p, 1, length, &rotations)


cdef void rotate_across(
    vec* p, vec* q, Py_ssize_t length, vec* p_gram, vec* q_gram, Progress* progress
) noexcept nogil:
    """Rotate each column of p with each column of q, and keep their Gram matrices current."""
    cdef Rotations rotations
    cdef vec gram[4 * LANES]
    cdef int i
    dot_products(p, q, length, &gram[LANES])
    cdef vec worst = slant(&gram[LANES], diagonal(p_gram, 0), diagonal(q_gram, 0), False)
    if largest_lane(worst) <= ORTHOGONAL:
        return
    progress.slant = vmax(progress.slant, worst)
    for i in range(LANES):
        gram[i] = p_gram[i]
        gram[2 * LANES + i] = gram[LANES + i]
        gram[3 * LANES + i] = q_gram[i]
    transpose_square(&gram[2 * LANES])
    find_rotations(gram, 2, &rotations, progress)
    for i in range(LANES):
        p_gram[i] = gram[i]
        q_gram[i] = gram[3 * LANES + i]
    apply_rotations(p, q, 2, length, &rotations)
