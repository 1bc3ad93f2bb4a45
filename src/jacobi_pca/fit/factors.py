"""A few rows with the scatter of a batch: what a summary keeps once the batch is gone.

Rounding such rows changes each column by u times its length. That is harmless, except to an exact
relation across units: if total = revenue + count, it changes the count by u times the revenue. And
over many batches, the roundings can add up to a variance where there is none. So where spreads
are far apart, or columns are dependent, the rows and the mean are held in doubled precision, and
are true to the data along every axis on which columns cancel.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Doubled, Floats, slabs
from ..centring import Mean
from ..data import Data
from ..eigen.basis import complete_basis
from ..native import kernels
from ..native.dense import DenseProducts, matmul
from . import bounds
from .routes import NothingVaries, square_root

# Ten roundings of a column this much larger than another are still within the other's tolerance.
_FAR_APART = bounds.TOLERANCE / (10 * UNIT_ROUNDOFF)


class Piece(NamedTuple):
    """Rows fᵢ with weights wᵢ. They stand for the scatter Σ wᵢ fᵢ fᵢᵀ."""

    rows: Floats
    weights: Floats
    tails: Floats | None = None  # the low parts of rows that are in doubled precision


def centred_rows(data: Data, table: Any) -> tuple[tuple[Piece, ...], Mean]:
    """A short batch is its own factor. Returns that, and the mean."""
    if data.size == 0:
        return (), data.mean
    weights, mean = np.square(data.root_weights) * data.weights.scale, data.mean
    is_doubled, pieces = _has_units_far_apart(data), []
    for slab in slabs(*table.shape):
        kept, centred = weights[slab] > 0, mean.centring(table[slab])
        if is_doubled:
            high, low = centred.doubled_rows()
            pieces.append(Piece(high[kept], weights[slab][kept], low[kept]))
        else:
            pieces.append(Piece(centred.rows()[kept], weights[slab][kept]))
    if not data.needs_centring:
        return tuple(pieces), mean

    # The mean of the centred rows is the error of the mean that centred them.
    error = Mean(*np.zeros((2, data.n_features)))
    for rows, row_weights, tails in pieces:
        shares = row_weights[None] / data.counts.total
        high, low = DenseProducts(rows, tails=tails).doubled_combinations(shares)
        error = error.plus(high[0]).plus(low[0])
    for rows, _, tails in pieces:
        (rows if tails is None else tails)[:] -= error.rounded
    return tuple(pieces), mean.plus(error.rounded)


def factor(data: Data) -> tuple[tuple[Piece, ...], Mean]:
    """A square root of the correlation matrix, times the standard deviations; and the mean."""
    try:
        root, values = square_root(data)
    except NothingVaries:
        return (), data.mean
    rows, tails, mean = np.zeros((len(root), data.n_features)), None, data.mean
    deviations = data.column_deviations()[data.varying]
    rows[:, data.varying] = root * deviations
    is_singular = len(root) < data.size <= data.n_rows
    if values is not None and (is_singular or _has_units_far_apart(data)):
        tails, step = np.zeros_like(rows), np.zeros(data.n_features)
        axes = root / np.sqrt(values)[:, None]
        if data.size > data.n_rows:
            exact = _combined_rows(data, axes)
        else:
            exact, step[data.varying] = _corrected(data, rows[:, data.varying], values, axes)
        rows[:, data.varying], tails[:, data.varying] = exact
        mean = mean.plus(step) if data.needs_centring else mean
    return (Piece(rows, np.full(len(rows), data.counts.total), tails),), mean


def _has_units_far_apart(data: Data) -> bool:
    """A column that is constant in this batch may be a small one in the next."""
    deviations = data.column_deviations()
    return bool(deviations.max() / _FAR_APART > deviations.min())


def _combined_rows(data: Data, axes: Floats) -> Doubled:
    """F = QᵀA, with Q an orthonormal basis of the scores: exact mixtures of the data's rows."""
    scores = np.ascontiguousarray(data.times(axes.T).T)
    kernels.jacobi.gram_schmidt(scores, 0.0)
    mixtures = scores * data.root_weights / np.sqrt(data.divisor)
    high, low = data.doubled_columns(slice(None))
    high, low = DenseProducts(high, tails=low).doubled_combinations(mixtures)
    unit = data.moments.unit[data.varying]
    return Doubled(high / unit, low / unit)


def _corrected(data: Data, rows: Floats, values: Floats, axes: Floats) -> tuple[Doubled, Floats]:
    """The same for many rows: make Fv = QᵀAv only on the axes v that cancel, null ones included.

    Also returns the step that brings the mean of the scores on those axes to 0.
    """
    rank, unit = len(values), data.moments.unit[data.varying]
    basis = np.concatenate([axes, np.empty((data.size - rank, data.size))])
    complete_basis(basis, rank)
    error = bounds.scatter_error(data.n_rows, data.size)
    n_trusted = int(np.count_nonzero(error < bounds.TOLERANCE * values))
    cancelling = basis[n_trusted:]
    found = data.score_products(cancelling.T, len(cancelling))
    products = np.concatenate([matmul(axes[:n_trusted], found.image), found.gram])[:rank]
    # This is Cholesky's factor of the scores' products, which are nearly diagonal.
    lengths = np.sqrt(values)[:, None]
    wanted = np.triu(products / lengths, 1 - n_trusted)
    wanted += np.eye(rank, len(cancelling), -n_trusted) * lengths
    wanted /= np.sqrt(data.divisor)
    held = DenseProducts(rows * unit).doubled_times((cancelling * data.gain).T)
    to_columns = cancelling / data.gain / unit
    correction = matmul(wanted - held, to_columns)
    high = rows + correction
    return Doubled(high, (rows - high) + correction), matmul(found.means[None], to_columns)[0]
