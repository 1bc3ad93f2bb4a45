# Every block size that the kernels choose, by the level of memory that it is meant to fill.
# Those that follow from the number of registers are in simd.h, and tasks are in native/sizes.py.

from simd cimport LANES, TILE_ROWS, TILE_VECTORS


cdef enum:
    # Registers
    PANEL_WIDTH = TILE_VECTORS * LANES  # columns of a tile
    PATCH_ROWS = 8  # rows centred together, while a column's transform is at hand
    GROUP = 4  # vectors of a narrow product that are multiplied at once ...
    GROUP_ROWS = TILE_ROWS * TILE_VECTORS // GROUP  # ... by so many rows: a tile's worth of sums
    APPLY_GROUP = 4  # columns of each block that are rotated at once
    REFLECTED_ROWS = 4  # of a symmetric matrix, that take a reflection at once

    # A cache line, and how far ahead one is asked for
    CACHE_LINE = 64  # in bytes
    SPARSE_GROUP = CACHE_LINE // 8  # columns of a dense factor that a sparse entry meets at once
    LEAD = 8  # steps of a tile
    SPARSE_LEAD = 12  # entries of a sparse row

    # The first-level cache, taken as 32 KiB
    PANEL_DEPTH = 128  # a panel of B fills 24 KiB at most
    STRETCH = 128 * LANES  # of each vector of a GROUP: 32 KiB at most
    DOT_LENGTH = 128 // LANES  # vectors of each column of two blocks: 16 KiB at most
    CHOLESKY_PANEL = 32  # rows of R between updates of the rest; a multiple of CORNER_STEP

    # The second-level cache, taken as 512 KiB
    BLOCK_BYTES = 128 * 1024  # of A at a time, beside the next block
    BLOCK_COLUMNS = 1024  # so that BLOCK_MULTIPLE rows of doubles are within BLOCK_BYTES
    SLAB_ROWS = 384  # of A, one panel deep: 384 KiB
    SHARED_SIZE = 256  # of a triangle, from which two threads share each pass over it
    DOUBLED_SIDE = 64  # of a square of C, whose two parts then fill 64 KiB

    # Memory
    HUGE_BYTES = 4 << 20  # from which NumPy asks for huge pages

    # Common multiples on every CPU, to which arrays are padded
    CORNER_STEP = 8  # of LANES and TILE_ROWS, with float64 lanes
    BLOCK_MULTIPLE = 16  # of LANES, TILE_ROWS and PATCH_ROWS
    STRIP = 24  # of PANEL_WIDTH and TILE_ROWS, with float64 lanes
    STRIP_VECTORS = STRIP // LANES
