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

from simd cimport LANES, TILE_ROWS, TILE_VECTORS, add_to_doubles, prefetch, real, splat, vec


cdef enum:
    PANEL_WIDTH = TILE_VECTORS * LANES
    PANEL_DEPTH = 128  # a panel of B fills 24 KiB at most
    SLAB_ROWS = 384  # so many rows of A, one panel deep, stay in the second-level cache


cdef struct Strided:
    # A[i, k] is start[i * across + k * deeper].
    # Row k of the j-th panel of B begins at start[j * across + k * deeper].
    const real* start
    Py_ssize_t across
    Py_ssize_t deeper


cdef struct Lookahead:
    # Memory that will be read next. Asking for it between multiplications hides its latency.
    size_t address
    size_t size


cdef inline void update_tile(
    const real* a, Py_ssize_t a_across, Py_ssize_t a_deeper,
    const real* b, Py_ssize_t b_deeper,
    double* c, Py_ssize_t c_width,
    Py_ssize_t depth, int n_vectors, size_t ahead, size_t ahead_step,
) noexcept nogil:
    cdef vec sums[TILE_ROWS][TILE_VECTORS]
    cdef Py_ssize_t i, j, _
    for i in range(TILE_ROWS):
        for j in range(n_vectors):
            sums[i][j] = splat(0)
            prefetch(<size_t>&c[i * c_width + j * LANES])
    for _ in range(depth):
        prefetch(ahead)
        ahead += ahead_step
        for i in range(TILE_ROWS):
            for j in range(n_vectors):
                sums[i][j] += splat(a[i * a_across]) * as_vectors(b)[j]
        a += a_deeper
        b += b_deeper
    for i in range(TILE_ROWS):
        for j in range(n_vectors):
            add_to_doubles(&c[i * c_width + j * LANES], sums[i][j])


cdef inline void update_slab(
    Strided a, Py_ssize_t a_across, Strided b, double* c, Py_ssize_t c_width,
    Py_ssize_t first_row, Py_ssize_t last_row, Py_ssize_t n_columns, Py_ssize_t depth,
    bint upper, size_t* ahead, size_t ahead_step,
) noexcept nogil:
    """Update every tile in some rows of C, one panel of B at a time."""
    cdef Py_ssize_t panel, i, j, last_column
    cdef int width, n_vectors
    for panel in range(round_up(n_columns, PANEL_WIDTH) // PANEL_WIDTH):
        last_column = min(n_columns, (panel + 1) * PANEL_WIDTH)
        i = first_row
        while i < (min(last_row, last_column) if upper else last_row):
            j = max(panel * PANEL_WIDTH, i // LANES * LANES if upper else 0)
            width = <int>count_vectors(last_column - j)
            # This loop unrolls, so that each width gets a tile with constant bounds.
            for n_vectors in range(1, TILE_VECTORS + 1):
                if n_vectors == width:
                    update_tile(
                        a.start + i * a_across, a_across, a.deeper,
                        b.start + panel * b.across + (j - panel * PANEL_WIDTH), b.deeper,
                        c + i * c_width + j, c_width, depth, n_vectors, ahead[0], ahead_step,
                    )
            ahead[0] += depth * ahead_step
            i += TILE_ROWS


cdef void multiply_add(
    Strided a, Strided b, double* c, Py_ssize_t c_width,
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t depth,
    bint upper, Lookahead ahead,
) noexcept nogil:
    """C += AB. With `upper`, tiles wholly below the diagonal are left alone."""
    cdef Py_ssize_t first_row, last_row, panel_depth
    cdef Py_ssize_t n_tiles = (
        round_up(n_rows, TILE_ROWS) // TILE_ROWS * (round_up(n_columns, PANEL_WIDTH) // PANEL_WIDTH)
    )
    cdef Py_ssize_t n_steps = depth * (n_tiles // 2 if upper else n_tiles)
    cdef size_t ahead_step = min(<size_t>CACHE_LINE, ahead.size // max(n_steps, 1) + 1)
    if ahead.size == 0:
        ahead.address = <size_t>c
        ahead_step = 0
    while depth > 0:
        panel_depth = min(depth, PANEL_DEPTH)
        first_row = 0
        while first_row < n_rows:
            last_row = min(n_rows, first_row + SLAB_ROWS)
            if a.across == 1:  # as a constant, it frees the registers that would hold row offsets
                update_slab(a, 1, b, c, c_width, first_row, last_row, n_columns, panel_depth,
                            upper, &ahead.address, ahead_step)
            else:
                update_slab(a, a.across, b, c, c_width, first_row, last_row, n_columns,
                            panel_depth, upper, &ahead.address, ahead_step)
            first_row = last_row
        a.start += panel_depth * a.deeper
        b.start += panel_depth * b.deeper
        depth -= panel_depth
