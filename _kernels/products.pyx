"""Products with the centred data A: AᵀA, AAᵀ, AV, AᵀY and AᵀAV.

Each function handles one range of rows or columns with the GIL released. It reads a block of A
into cache once, and hands it to the tile. The caller chooses the ranges and merges the results.
The products with only a few vectors are in narrow_products.pxi, and those in doubled precision in
doubled_products.pxi.
"""

include "sizes.pxi"
include "memory.pxi"
include "shuffles.pxi"
include "tile.pxi"
include "sums.pxi"
include "operands.pxi"
include "convert.pxi"
include "transform.pxi"
include "source.pxi"
include "shift.pxi"
include "narrow.pxi"
include "doubled.pxi"
include "doubled_products.pxi"
include "narrow_products.pxi"

from cython cimport floating
from libc.string cimport memset

TERMS_IN_PANEL = PANEL_DEPTH


def moments(Source A, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column, Py_ssize_t end_column):
    """Σ a √w, Σ a² and Σ |a| down each column of A[row:end, column:end_column]."""
    cdef Py_ssize_t width = end_column - column, height = rows_per_block(end - row, width, 16)
    cdef Block block = Block(height, width, True)
    cdef Sums result = Sums(3, width)
    block.asks_ahead = True
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), column, width)
            block.flush_moments(result.numbers)
            row += height
    return result.array


def rows(Source A, double[:, ::1] out):
    """Write A itself."""
    cdef Py_ssize_t height = rows_per_block(A.n_rows, A.n_columns, 8), row = 0, i, j
    cdef Block block = Block(height, A.n_columns)
    with nogil:
        while row < A.n_rows:
            A.load(block, row, min(height, A.n_rows - row), 0, A.n_columns)
            for i in range(block.n_rows):
                for j in range(A.n_columns):
                    out[row + i, j] = block.numbers[i * block.width + j]
            row += height


def row_squares(Source A, Py_ssize_t row, Py_ssize_t end, double[::1] out):
    """Write the squared length of each row of A[row:end] into out[row:end]."""
    cdef Py_ssize_t width = A.n_columns, height = rows_per_block(end - row, width, 16), i
    cdef Block block = Block(height, width)
    cdef const real* entries
    require(out.shape[0] == A.n_rows)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), 0, width)
            for i in range(block.n_rows):
                entries = &block.numbers[i * block.width]
                out[row + i] = dot(entries, entries, width)
            row += height


def scatter(Source A, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column, Py_ssize_t end_column):
    """With B = A[row:end, column:], the first end_column - column rows of BᵀB, and B's moments.

    Only the upper triangle is meaningful.
    """
    cdef Py_ssize_t width = A.n_columns - column, height = min(end - row, PANEL_DEPTH)
    cdef Block block = Block(height, width, True)
    cdef Sums result = Sums(end_column - column, width), totals = Sums(3, width)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), column, width)
            block.flush_moments(totals.numbers)
            row += height
            multiply_add(
                block.left_transposed(), block.right(), result.numbers, result.width,
                end_column - column, width, block.n_rows,
                True, A.lookahead(row, min(row + height, end)),
            )
    return result.array, totals.array


def gram(Source A, Py_ssize_t column, Py_ssize_t end, Py_ssize_t row, Py_ssize_t end_row):
    """With B = A[row:, column:end], the first end_row - row rows of the upper triangle of BBᵀ."""
    cdef Py_ssize_t height = A.n_rows - row, width = min(end - column, PANEL_DEPTH), first
    cdef Block block = Block(min(height, PANEL_DEPTH), width), flipped = Block(width, height)
    cdef Sums result = Sums(end_row - row, height)
    with nogil:
        while column < end:
            first = 0
            while first < height:
                A.load(block, row + first, min(PANEL_DEPTH, height - first),
                       column, min(width, end - column))
                transpose(block.numbers, block.width, block.n_rows, block.n_columns,
                          &flipped.numbers[first], flipped.width)
                first += PANEL_DEPTH
            multiply_add(
                flipped.left_transposed(), flipped.right(), result.numbers, result.width,
                end_row - row, height, block.n_columns, True, Lookahead(0, 0),
            )
            column += width
    return result.array


def times(
    Source A, Panels V, Py_ssize_t row, Py_ssize_t end, floating[:, ::1] out,
    const double[:, ::1] offset=None,
):
    """Write (A[row:end] V + offset[1]) + offset[0] into the first columns of out[row:end].

    Returns False if NaN or infinity turned up.
    """
    cdef Py_ssize_t width = min(A.n_columns, BLOCK_COLUMNS), column, i, j
    cdef Py_ssize_t height = rows_per_block(end - row, width, min(16 + V.n_columns, 64)), n_rows
    cdef Py_ssize_t scores_width = padded_width(V.n_columns)
    cdef Block block = Block(height, width)
    cdef double* scores = <double*>block.arena.zeros(block.height * scores_width, sizeof(double))
    cdef double* score
    cdef bint has_offset = offset is not None, finite = True
    require(V.n_rows == A.n_columns and out.shape[0] == A.n_rows and out.shape[1] >= V.n_columns)
    require(not has_offset or offset.shape[1] == V.n_columns)
    with nogil:
        while row < end:
            n_rows = min(height, end - row)
            column = 0
            while column < A.n_columns:
                A.load(block, row, n_rows, column, min(width, A.n_columns - column))
                multiply_add(
                    block.left(), V.from_row(column), scores, scores_width,
                    n_rows, V.n_columns, block.n_columns, False,
                    A.lookahead(row + height, min(row + 2 * height, end))
                    if width == A.n_columns else Lookahead(0, 0),
                )
                column += width
            for i in range(n_rows):
                score = &scores[i * scores_width]
                finite &= score[0] - score[0] == 0
            for i in range(n_rows if has_offset else 0):
                score = &scores[i * scores_width]
                for j in range(V.n_columns):
                    score[j] = (score[j] + offset[1, j]) + offset[0, j]
            if V.n_columns < LANES:  # a loop along so short a row would be all overhead
                for j in range(V.n_columns):
                    for i in range(n_rows):
                        out[row + i, j] = <floating>scores[i * scores_width + j]
            else:
                for i in range(n_rows):
                    for j in range(V.n_columns):
                        out[row + i, j] = <floating>scores[i * scores_width + j]
            memset(scores, 0, block.height * scores_width * sizeof(double))
            row += height
    return finite


def transposed_times(
    Source A, const double[:, :] Y, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column,
    Py_ssize_t end_column,
):
    """A[row:end, column:end_column]ᵀ Y[row:end]."""
    cdef Py_ssize_t count = Y.shape[1], height = min(end - row, PANEL_DEPTH), i, c
    cdef Block block = Block(height, end_column - column), factor = Block(height, count)
    cdef Sums result = Sums(count, end_column - column)
    require(Y.shape[0] == A.n_rows)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), column, end_column - column)
            for i in range(block.n_rows):
                for c in range(count):
                    factor.numbers[i * factor.width + c] = Y[row + i, c]
            multiply_add(
                factor.left_transposed(), block.right(), result.numbers, result.width,
                count, block.n_columns, block.n_rows, False, Lookahead(0, 0),
            )
            row += height
    return result.array.T


def score_products(Source A, Panels V, Py_ssize_t row, Py_ssize_t end):
    """With B = A[row:end] and Y = BV: BᵀY, the upper triangle of YᵀY, and Σ y √w."""
    cdef Py_ssize_t count = V.n_columns, height = min(end - row, PANEL_DEPTH), i, c
    cdef Block block = Block(height, A.n_columns), factor = Block(height, count)
    cdef Sums scores = Sums(block.height, count), image = Sums(count, A.n_columns)
    cdef Sums products = Sums(count, count), totals = Sums(1, count)
    require(V.n_rows == A.n_columns)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), 0, A.n_columns)
            memset(scores.numbers, 0, block.height * scores.width * sizeof(double))
            multiply_add(block.left(), V.from_row(0), scores.numbers, scores.width,
                         block.n_rows, count, A.n_columns, False, Lookahead(0, 0))
            for i in range(block.n_rows):
                for c in range(count):
                    factor.numbers[i * factor.width + c] = scores.numbers[i * scores.width + c]
                    totals.numbers[c] += A.weigh(row + i, scores.numbers[i * scores.width + c])
            multiply_add(factor.left_transposed(), block.right(), image.numbers, image.width,
                         count, A.n_columns, block.n_rows, False, Lookahead(0, 0))
            multiply_add(factor.left_transposed(), factor.right(), products.numbers,
                         products.width, count, count, block.n_rows, True, Lookahead(0, 0))
            row += height
    return image.array.T, products.array, totals.array


def mirror(double[:, :] matrix):
    """Copy the upper triangle into the lower one, in squares that fit in cache."""
    cdef Py_ssize_t size = matrix.shape[0], band, i, j
    with nogil:
        for band in range(0, size, 16):
            for i in range(band, size):
                for j in range(band, min(i, band + 16)):
                    matrix[i, j] = matrix[j, i]
