"""Products with the centred data A: AᵀA, AAᵀ, AV, AᵀY and AᵀAV.

Each function handles one range of rows or columns with the GIL released. It reads a block of A
into cache once, and hands it to the tile. The caller chooses the ranges and merges the results.
"""

include "memory.pxi"
include "shuffles.pxi"
include "tile.pxi"
include "convert.pxi"
include "source.pxi"
include "shift.pxi"

import numpy as np

from cython cimport floating
from libc.string cimport memset

from simd cimport LANES, real


cdef enum:
    BLOCK_BYTES = 384 * 1024  # of A at a time: under half of a second-level cache
    BLOCK_COLUMNS = 1024  # where a product may split the rows of A


cdef Py_ssize_t rows_per_block(Py_ssize_t n_rows, Py_ssize_t n_columns) noexcept:
    cdef Py_ssize_t fitting = BLOCK_BYTES // (max(n_columns, 1) * sizeof(real))
    return max(1, min(n_rows, PANEL_DEPTH, round_up(fitting + 1, BLOCK_MULTIPLE)))


@cython.final
@cython.internal
cdef class Sums:
    """A zeroed matrix of doubles, padded for the tile. `array` is the part without padding."""

    cdef double* numbers
    cdef Py_ssize_t width
    cdef object array

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        cdef Py_ssize_t per_line = CACHE_LINE // sizeof(double), start
        cdef Py_ssize_t height = round_up(n_rows, TILE_ROWS)
        self.width = padded_width(n_columns)
        memory = np.zeros(height * self.width + per_line + 1)
        cdef double[::1] flat = memory
        start = per_line - <size_t>&flat[0] % CACHE_LINE // sizeof(double)
        self.numbers = &flat[start]
        self.array = np.ndarray(
            (n_rows, n_columns), np.float64, memory, start * sizeof(double),
            (self.width * sizeof(double), sizeof(double)),
        )


@cython.final
cdef class Panels:
    """The right-hand factor of a product, repacked so that each panel is contiguous."""

    cdef Arena arena
    cdef real* numbers
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef Py_ssize_t width

    def __cinit__(self, const double[:, :] matrix):
        cdef Py_ssize_t panel, i, j, n_panels
        cdef real* out
        self.n_rows = matrix.shape[0]
        self.n_columns = matrix.shape[1]
        self.width = min(round_up(self.n_columns, LANES), PANEL_WIDTH)
        n_panels = round_up(self.n_columns, PANEL_WIDTH) // PANEL_WIDTH
        self.arena = Arena()
        self.numbers = <real*>self.arena.zeros(n_panels * self.n_rows * self.width, sizeof(real))
        for panel in range(n_panels):
            for i in range(self.n_rows):
                out = &self.numbers[(panel * self.n_rows + i) * self.width]
                for j in range(min(PANEL_WIDTH, self.n_columns - panel * PANEL_WIDTH)):
                    out[j] = matrix[i, panel * PANEL_WIDTH + j]

    cdef inline Strided from_row(self, Py_ssize_t row) noexcept nogil:
        return Strided(&self.numbers[row * self.width], self.n_rows * self.width, self.width)


def moments(Source A, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column, Py_ssize_t end_column):
    """Σ a √w, Σ a² and Σ |a| down each column of A[row:end, column:end_column]."""
    cdef Py_ssize_t width = end_column - column, height = rows_per_block(end - row, width)
    cdef Block block = Block(height, width, True)
    cdef Sums result = Sums(3, width)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), column, width)
            block.flush_moments(result.numbers)
            row += height
    return result.array


def rows(Source A, double[:, ::1] out):
    """Write A itself."""
    cdef Py_ssize_t height = rows_per_block(A.n_rows, A.n_columns), row = 0, i, j
    cdef Block block = Block(height, A.n_columns)
    with nogil:
        while row < A.n_rows:
            A.load(block, row, min(height, A.n_rows - row), 0, A.n_columns)
            for i in range(block.n_rows):
                for j in range(A.n_columns):
                    out[row + i, j] = block.numbers[i * block.width + j]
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
    cdef Py_ssize_t height = rows_per_block(end - row, width), n_rows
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
                if has_offset:
                    for j in range(V.n_columns):
                        score[j] = (score[j] + offset[1, j]) + offset[0, j]
                for j in range(V.n_columns):
                    out[row + i, j] = <floating>score[j]
            memset(scores, 0, block.height * scores_width * sizeof(double))
            row += height
    return finite


def transposed_times(
    Source A, const double[:, :] Y, Py_ssize_t row, Py_ssize_t end, Py_ssize_t column,
    Py_ssize_t end_column,
):
    """A[row:end, column:end_column]ᵀ Y[row:end]. It is summed as YᵀA, whose tiles are wider."""
    cdef Py_ssize_t width = end_column - column, height = rows_per_block(end - row, width)
    cdef Py_ssize_t count = Y.shape[1], i, j
    cdef Block block = Block(height, width), factor = Block(height, count)
    cdef Sums result = Sums(count, width)
    require(Y.shape[0] == A.n_rows)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), column, width)
            for i in range(block.n_rows):
                for j in range(count):
                    factor.numbers[i * factor.width + j] = Y[row + i, j]
            row += height
            multiply_add(
                factor.left_transposed(), block.right(), result.numbers, result.width,
                count, width, block.n_rows, False,
                A.lookahead(row, min(row + height, end))
                if width == A.n_columns else Lookahead(0, 0),
            )
    return result.array.T


def scatter_times(Source A, Panels V, Py_ssize_t row, Py_ssize_t end, bint with_gram):
    """With B = A[row:end] and Y = BV: BᵀY, and the upper triangle of YᵀY if it is asked for."""
    cdef Py_ssize_t width = A.n_columns, count = V.n_columns, i
    cdef Py_ssize_t height = rows_per_block(end - row, width)
    cdef Block block = Block(height, width), Y = Block(height, count)
    cdef double* scores = <double*>Y.arena.zeros(Y.height * Y.width, sizeof(double))
    cdef Sums result = Sums(count, width), products = Sums(count if with_gram else 0, count)
    cdef Lookahead ahead
    require(V.n_rows == A.n_columns)
    with nogil:
        while row < end:
            A.load(block, row, min(height, end - row), 0, width)
            row += height
            ahead = A.lookahead(row, min(row + height, end))
            ahead.size //= 2
            multiply_add(block.left(), V.from_row(0), scores, Y.width,
                         block.n_rows, count, width, False, ahead)
            for i in range(Y.height * Y.width):
                Y.numbers[i] = scores[i]
                scores[i] = 0
            ahead.address += ahead.size
            multiply_add(Y.left_transposed(), block.right(), result.numbers, result.width,
                         count, width, block.n_rows, False, ahead)
            if with_gram:
                multiply_add(Y.left_transposed(), Y.right(), products.numbers, products.width,
                             count, count, block.n_rows, True, Lookahead(0, 0))
    return result.array.T, products.array


def mirror(double[:, :] matrix):
    """Copy the upper triangle into the lower one, in squares that fit in cache."""
    cdef Py_ssize_t size = matrix.shape[0], band, i, j
    with nogil:
        for band in range(0, size, 16):
            for i in range(band, size):
                for j in range(band, min(i, band + 16)):
                    matrix[i, j] = matrix[j, i]
