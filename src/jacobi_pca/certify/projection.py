"""The exact scores ZV along any axes V, to within a bound."""

import math

import numpy as np

from ..arrays import Floats, spans
from .columns import Scaled
from .rounding import column_norms, gamma, root, upper
from .scores import plain_errors, split_scores

_ENTRIES_IN_BLOCK = 2**19


def split_rows(
    Z: Scaled, rows: slice, W: Floats, offset: Floats, depth: int
) -> tuple[Floats, Floats]:
    """Split scores diag(r)(AW − 1·offsetᵀ) of some rows, and their errors.

    Centring removes `offset` again, whatever it is. Taking the scores' means for it spares them a
    cancellation.
    """
    data = Z.data
    # Slices follow a row's largest entry, so powers of two first bring every column near 1.
    exponents = np.frexp(Z.norms / np.sqrt(data.stored.total))[1]
    gains = np.where(data.is_zero, 0.0, np.ldexp(1.0, -exponents))
    A, lost = data.read_exactly(rows)
    # The offset is one more term of the product: a column of ones, times a row of W.
    A = np.column_stack([A * gains, np.ones(len(A))])
    lost = np.column_stack([lost * gains, np.zeros(len(A))])
    W = np.vstack([np.ldexp(W, exponents[:, None]), -offset])
    r = np.ones(len(A)) if data.roots is None else data.roots[rows]
    return split_scores(A, lost, W, r, depth)


def row_spans(Z: Scaled) -> tuple[list[slice], int]:
    """Ranges of rows, and the most roundings in a sum that runs over each and then over all."""
    n, d = Z.data.n_rows, Z.data.n_columns
    step = (
        max(64, 4 * math.isqrt(n)) if Z.data.stored.is_sparse else max(64, _ENTRIES_IN_BLOCK // d)
    )
    return spans(n, step), min(step, n) + n // step + 1


def project(Z: Scaled, W: Floats, depth: int) -> tuple[Floats, Floats]:
    """Y, the weighted and centred AW, and e with ‖Y_j − its exact value‖ ≤ e_j."""
    data, (ranges, kappa) = Z.data, row_spans(Z)
    Y, squares = np.empty((data.n_rows, W.shape[1])), np.zeros(W.shape[1])
    if depth:
        offset = Z.means.low @ W
        for rows in spans(data.n_rows, max(1, _ENTRIES_IN_BLOCK // data.n_columns)):
            Y[rows], errors = split_rows(Z, rows, W, offset, depth)
            squares += errors**2
    else:
        for rows, A in data.weighted_blocks(ranges):
            Y[rows] = A @ W
    e = root(squares) + (0 if depth else plain_errors(Z.norms, W))
    if data.center:
        # Each mean errs by γ_κ‖Y_j‖/√T, and twelve more roundings cover r, T and the subtraction.
        e = e + gamma(kappa + 12) * column_norms(Y)
        r = data.stored.all_roots()
        means = sum(r[rows] @ Y[rows] for rows in ranges) / data.stored.total
        for rows in ranges:
            Y[rows] -= np.outer(r[rows], means)
    return Y, upper(e)
