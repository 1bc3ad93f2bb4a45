# The one matrix product, C += AB, behind scatter, projection and the Cholesky update.
#
# It follows Goto and van de Geijn (2008). A tile of C stays in registers while a panel of B, which
# stays in the first-level cache, and a few rows of A stream past:
#
#        TILE_VECTORS vectors          depth           TILE_VECTORS vectors
#              +-------+        +---------------+          +-------+
#   TILE_ROWS  |   C   |   +=   |       A       |    x     |   B   |  depth
#              +-------+        +---------------+          |       |
#                                                          +-------+
#
# Tiles are always whole: all three matrices are padded to TILE_ROWS rows and LANES columns.
# C is double even when the lanes are float32, so rounding builds up over one panel at most.

from simd cimport (
    LANES, TILE_ROWS, TILE_VECTORS, add_to_doubles, prefetch, prefetch_now, real, splat, vec
)


cdef struct Strided:
    # A[i, k] is start[i * across + k * deeper].
    # Row k of the j-th panel of B begins at start[j * across + k * deeper].
    const real* start
    Py_ssize_t across
    Py_ssize_t deeper


cdef struct Lookahead:
    # Memory that will be read next. Asking for it between multiplications hides its latency.
    size_t address
    size_t n_bytes


cdef inline void update_tile(
    Strided a, Strided b, double* c, Py_ssize_t c_width,
    Py_ssize_t depth, int n_vectors, bint strided_a, size_t ahead, size_t ahead_step,
) noexcept nogil:
    cdef vec sums[TILE_ROWS][TILE_VECTORS]
    cdef Py_ssize_t i, j, _
    for i in range(TILE_ROWS):
        for j in range(n_vectors):
            sums[i][j] = splat(0)
            prefetch(<size_t>&c[i * c_width + j * LANES])
            if LANES * sizeof(double) > CACHE_LINE:
                prefetch(<size_t>&c[i * c_width + j * LANES] + CACHE_LINE)
    for _ in range(depth):
        prefetch(ahead)
        ahead += ahead_step
        if strided_a:  # too far apart for the processor to foresee
            prefetch_now(<size_t>a.start + LEAD * a.deeper * sizeof(real))
        for i in range(TILE_ROWS):
            for j in range(n_vectors):
                sums[i][j] += splat(a.start[i * a.across]) * as_vectors(b.start)[j]
        a.start += a.deeper
        b.start += b.deeper
    for i in range(TILE_ROWS):
        for j in range(n_vectors):
            add_to_doubles(&c[i * c_width + j * LANES], sums[i][j])


cdef inline void update_slab(
    Strided a, Strided b, double* c, Py_ssize_t c_width,
    Py_ssize_t first_row, Py_ssize_t last_row, Py_ssize_t n_columns, Py_ssize_t depth,
    bint upper, bint strided_a, size_t* ahead, size_t step,
) noexcept nogil:
    """Update every tile in some rows of C, one panel of B at a time."""
    cdef Py_ssize_t index, i, j, last_column
    cdef Strided rows = a, panel = b
    cdef double* corner
    cdef Py_ssize_t padded = round_up(n_columns, PANEL_WIDTH)
    # Narrow tiles are slow, so in a triangle the narrow panel goes first, where it is short.
    cdef Py_ssize_t spare = padded - round_up(n_columns, LANES) if upper else 0
    for index in range(padded // PANEL_WIDTH):
        last_column = min(n_columns, (index + 1) * PANEL_WIDTH - spare)
        i = first_row
        while i < (min(last_row, last_column) if upper else last_row):
            j = max(index * PANEL_WIDTH - spare, i // LANES * LANES if upper else 0)
            rows.start = a.start + i * a.across
            panel.start = b.start + index * b.across + (j - index * PANEL_WIDTH)
            corner = c + i * c_width + j
            # Each width is a constant, so that the tile's loops unroll into registers.
            if last_column - j > 2 * LANES:
                update_tile(rows, panel, corner, c_width, depth, 3, strided_a, ahead[0], step)
            elif last_column - j > LANES:
                update_tile(rows, panel, corner, c_width, depth, 2, strided_a, ahead[0], step)
            else:
                update_tile(rows, panel, corner, c_width, depth, 1, strided_a, ahead[0], step)
            ahead[0] += depth * step
            i += TILE_ROWS


cdef void multiply_add(
    Strided a, Strided b, double* c, Py_ssize_t c_width,
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t depth,
    bint upper, Lookahead ahead,
) noexcept nogil:
    """C += AB. With `upper`, B is a plain matrix, and tiles below the diagonal are left alone."""
    cdef Py_ssize_t first_row, last_row, panel_depth
    cdef Py_ssize_t n_tiles = (
        round_up(n_rows, TILE_ROWS) // TILE_ROWS * (round_up(n_columns, PANEL_WIDTH) // PANEL_WIDTH)
    )
    cdef Py_ssize_t n_steps = depth * ((n_tiles + 1) * 5 // 8 if upper else n_tiles)
    cdef size_t ahead_step = min(<size_t>CACHE_LINE, ahead.n_bytes // max(n_steps, 1) + 1)
    if ahead.n_bytes == 0:
        ahead.address = <size_t>c
        ahead_step = 0
    while depth > 0:
        panel_depth = min(depth, PANEL_DEPTH)
        first_row = 0
        while first_row < n_rows:
            last_row = min(n_rows, first_row + SLAB_ROWS)
            if a.across == 1:  # as a constant, it frees the registers that would hold row offsets
                update_slab(Strided(a.start, 1, a.deeper), b, c, c_width, first_row, last_row,
                            n_columns, panel_depth, upper, True, &ahead.address, ahead_step)
            else:
                update_slab(a, b, c, c_width, first_row, last_row,
                            n_columns, panel_depth, upper, False, &ahead.address, ahead_step)
            first_row = last_row
        a.start += panel_depth * a.deeper
        b.start += panel_depth * b.deeper
        depth -= panel_depth
