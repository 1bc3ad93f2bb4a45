# Products with a few vectors: Y = AV and AᵀY, the steps of the leading route.
#
# With so little arithmetic for each number, copying A into a block would cost as much as the
# product. So where it can, this reads the caller's floats in place, and subtracts the shift in a
# register. The rest of the formula moves to the small factors:
#
#     AV = root_weights * ((X - shift) (gain * V) - remainder · V)
#
# The lanes run along a row of A, so that no lane is wasted however few the vectors are.

from simd cimport (
    LANES, TILE_ROWS, TILE_VECTORS, add_to_doubles, if_greater, prefetch, real, splat, vec
)


cdef struct Rows:
    # Entry (i, j) is start[i * step + j] - shift[j].
    const real* start
    const real* shift
    Py_ssize_t step, height, length


cdef struct Feed:
    # The next rows are asked for bit by bit, so that memory works while the arithmetic does.
    size_t address
    size_t step  # bytes, for each vector of A that a tile loads


cdef inline void advance(Feed* feed, int n_loads) noexcept nogil:
    cdef int i
    for i in range((n_loads + 1) // 2):  # asking at every load gains nothing more
        prefetch(feed.address + i * 2 * feed.step)
    feed.address += n_loads * feed.step


cdef struct Tail:
    # The entries after the last whole vector are read as the vector that ends with the row.
    Py_ssize_t offset
    vec is_new


cdef inline Tail tail_of(Py_ssize_t length) noexcept nogil:
    cdef Tail tail
    cdef int i
    tail.offset = max(length - LANES, 0)
    for i in range(LANES):
        as_numbers(&tail.is_new)[i] = length // LANES * LANES <= tail.offset + i < length
    return tail


cdef inline vec centred(
    const real* row, const real* shift, Py_ssize_t j, const Tail* tail
) noexcept nogil:
    cdef vec value = as_vectors(&row[j])[0] - as_vectors(&shift[j])[0]
    return value if tail == NULL else if_greater(tail.is_new, splat(0), value, splat(0))


cdef inline void dot_tile(
    Rows a, Py_ssize_t first_row, Py_ssize_t start, Py_ssize_t end, const Tail* tail,
    const real* v, Py_ssize_t v_width, int n_vectors, double* y, Py_ssize_t y_width, Feed* feed,
) noexcept nogil:
    """y[i, c] += a[i, start:end] · v[c, start:end], for GROUP_ROWS rows i."""
    cdef vec sums[GROUP_ROWS][GROUP]
    cdef vec values[GROUP_ROWS]
    cdef const real* rows[GROUP_ROWS]
    cdef Py_ssize_t i, c, j = start
    cdef Feed ahead = feed[0]  # a copy can stay in registers
    for i in range(GROUP_ROWS):
        rows[i] = &a.start[min(first_row + i, a.height - 1) * a.step]
        for c in range(n_vectors):
            sums[i][c] = splat(0)
            if end == a.length and end % LANES:
                sums[i][c] = centred(rows[i], a.shift, tail.offset, tail) * as_vectors(
                    &v[c * v_width + tail.offset]
                )[0]
    while j + LANES <= end:
        advance(&ahead, GROUP_ROWS)
        for i in range(GROUP_ROWS):
            values[i] = centred(rows[i], a.shift, j, NULL)
        for c in range(n_vectors):
            for i in range(GROUP_ROWS):
                sums[i][c] += values[i] * as_vectors(&v[c * v_width + j])[0]
        j += LANES
    feed[0] = ahead
    for i in range(GROUP_ROWS):
        for c in range(n_vectors):
            y[(first_row + i) * y_width + c] += sum_lanes(sums[i][c])


cdef void add_dots(
    Rows a, const real* v, Py_ssize_t v_width, Py_ssize_t count, double* y, Py_ssize_t y_width,
    Feed* feed,
) noexcept nogil:
    """Y += AV, with V given as `count` rows. Y is padded to whole groups in both directions."""
    cdef Tail tail = tail_of(a.length)
    cdef Py_ssize_t start = 0, end, group, c, i
    while start < a.length:
        end = min(start + STRETCH, a.length)
        for group in range(round_up(count, GROUP) // GROUP):
            c = group * GROUP
            i = 0
            while i < a.height:
                if count - c > 2:  # as constants, these unroll the tile into registers
                    dot_tile(a, i, start, end, &tail, &v[c * v_width], v_width, 4, y + c, y_width,
                             feed)
                else:
                    dot_tile(a, i, start, end, &tail, &v[c * v_width], v_width, 2, y + c, y_width,
                             feed)
                i += GROUP_ROWS
        start = end


cdef inline void sum_tile(
    Rows a, Py_ssize_t j, int n_across, const Tail* tail, const real* y, Py_ssize_t y_width,
    int n_vectors, double* out, Py_ssize_t out_width, Feed* feed,
) noexcept nogil:
    """out[c] += Σ y[i, c] a[i, j:], over `n_across` vectors of each row."""
    cdef vec sums[GROUP][TILE_VECTORS]
    cdef vec values[TILE_VECTORS]
    cdef Py_ssize_t i, c, k
    cdef Feed ahead = feed[0]
    for c in range(n_vectors):
        for k in range(n_across):
            sums[c][k] = splat(0)
    for i in range(a.height):
        advance(&ahead, n_across)
        for k in range(n_across):
            values[k] = centred(&a.start[i * a.step], a.shift, j + k * LANES, tail)
        for c in range(n_vectors):
            for k in range(n_across):
                sums[c][k] += splat(y[i * y_width + c]) * values[k]
    feed[0] = ahead
    for c in range(n_vectors):
        for k in range(n_across):
            add_to_doubles(&out[c * out_width + k * LANES], sums[c][k])


cdef inline void sum_panel(
    Rows a, Py_ssize_t j, int n_across, const Tail* tail, const real* y, Py_ssize_t y_width,
    Py_ssize_t count, double* out, Py_ssize_t out_width, Feed* feed,
) noexcept nogil:
    cdef Py_ssize_t c = 0
    while count - c > 2:
        sum_tile(a, j, n_across, tail, y + c, y_width, 4, &out[c * out_width + j], out_width,
                 feed)
        c += GROUP
    if c < count:
        sum_tile(a, j, n_across, tail, y + c, y_width, 2, &out[c * out_width + j], out_width,
                 feed)


cdef void add_sums(
    Rows a, const real* y, Py_ssize_t y_width, Py_ssize_t count, double* out,
    Py_ssize_t out_width, Feed* feed,
) noexcept nogil:
    """out += YᵀA. Y and out are padded to whole groups."""
    cdef Tail tail = tail_of(a.length)
    cdef Py_ssize_t j = 0
    while j + PANEL_WIDTH <= a.length:
        sum_panel(a, j, TILE_VECTORS, NULL, y, y_width, count, out, out_width, feed)
        j += PANEL_WIDTH
    while j + LANES <= a.length:
        sum_panel(a, j, 1, NULL, y, y_width, count, out, out_width, feed)
        j += LANES
    if j < a.length:
        sum_panel(a, tail.offset, 1, &tail, y, y_width, count, out, out_width, feed)
