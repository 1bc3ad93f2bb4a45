"""A few rows with the scatter of a batch: what a summary keeps once the batch is gone.

Rounding such rows changes each column by u times its length. That is harmless, except to an exact
relation across units: if total = revenue + count, it changes the count by u times the revenue. And
over many batches, the roundings can add up to a variance where there is none. So where spreads
are far apart, or columns are dependent, the rows and the mean are held in doubled precision, and
are true to the data along every axis on which columns cancel.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Doubled, Floats, slabs
from ..centring import Mean
from ..data import Data, Samples
from ..data.transform import ColumnTransform
from ..eigen.basis import complete_basis
from ..eigen.cholesky import factorize, is_above, rows_of
from ..native import kernels
from ..native.dense import DenseProducts, matmul
from . import bounds
from .plan import whole_plan
from .sides import ColumnSide
from .solver import follow, pose, prepare

# Ten roundings of a column this much larger than another are still within the other's tolerance.
_FAR_APART = bounds.TOLERANCE / (10 * UNIT_ROUNDOFF)


class Piece(NamedTuple):
    """Rows fᵢ with weights wᵢ. They stand for the scatter Σ wᵢ fᵢ fᵢᵀ."""

    rows: Floats
    weights: Floats
    tails: Floats | None = None  # the low parts of rows that are in doubled precision


class Factor(NamedTuple):
    pieces: tuple[Piece, ...]
    mean: Mean
    roundoffs: Floats | float  # of each column


def centred_rows(samples: Samples) -> Factor:
    """A short batch is its own factor."""
    moments, table = samples.measure().moments, samples.X
    mean, roundoffs = samples.mean(moments), samples.roundoffs(moments)
    if len(moments.varying) == 0:
        return Factor((), mean, roundoffs)
    weights = np.square(samples.weights.all_roots()) * samples.weights.scale
    is_doubled = _are_far_apart(moments.column_deviations(samples.divisor))
    centring, pieces = ColumnTransform.centring(mean), []
    for slab in slabs(*table.shape):
        kept, centred = weights[slab] > 0, centring.applied_to(table[slab])
        if is_doubled:
            high, low = centred.doubled_rows()
            pieces.append(Piece(high[kept], weights[slab][kept], low[kept]))
        else:
            pieces.append(Piece(centred.rows()[kept], weights[slab][kept]))
    if not samples.needs_centring:
        return Factor(tuple(pieces), mean, roundoffs)

    # The mean of the centred rows is the error of the mean that centred them.
    error = Mean.zeros(samples.n_features)
    for rows, row_weights, tails in pieces:
        shares = row_weights[None] / samples.counts.total
        high, low = DenseProducts(rows, tails=tails).doubled_combinations(shares)
        error = error.plus(high[0]).plus(low[0])
    for rows, _, tails in pieces:
        (rows if tails is None else tails)[:] -= error.rounded
    return Factor(tuple(pieces), mean.plus(error.rounded), roundoffs)


def square_root(samples: Samples) -> Factor:
    """F with FᵀF the correlation matrix, times the standard deviations.

    F is √Λ V; or the cheaper Cholesky factor, if no eigenvalue is small enough to be in doubt.
    """
    job, measured = pose(samples, min(samples.n_rows, samples.n_features))
    plan = whole_plan(job)
    problem = prepare(plan[0], job, measured)
    moments, A = data = problem.data
    mean, roundoffs, varying = samples.mean(moments), samples.roundoffs(moments), moments.varying
    if A.n_columns == 0:
        return Factor((), mean, roundoffs)
    G, floor = problem.matrix, bounds.scatter_error(A.n_rows, A.n_columns) / bounds.TOLERANCE
    if G is not None and problem.matrix_side is ColumnSide and is_above(G, floor):
        root, values = rows_of(factorize(G)), None
    else:
        values, axes, *_ = follow(plan, job, problem).spectrum
        root = axes * np.sqrt(values)[:, None]

    rows, tails = np.zeros((len(root), samples.n_features)), None
    deviations = moments.column_deviations(samples.divisor)
    rows[:, varying] = root * deviations[varying]
    is_singular = len(root) < A.n_columns <= A.n_rows
    if values is not None and (is_singular or _are_far_apart(deviations)):
        tails, step = np.zeros_like(rows), np.zeros(samples.n_features)
        if A.n_columns > A.n_rows:
            exact = _combined_rows(data, axes, samples.divisor)
        else:
            exact, step[varying] = _corrected(data, rows[:, varying], values, axes, samples.divisor)
        rows[:, varying], tails[:, varying] = exact
        mean = mean.plus(step) if samples.needs_centring else mean
    return Factor((Piece(rows, np.full(len(rows), samples.counts.total), tails),), mean, roundoffs)


def _are_far_apart(deviations: Floats) -> bool:
    """A column that is constant in this batch may be a small one in the next."""
    return bool(deviations.max() / _FAR_APART > deviations.min())


def _combined_rows(data: Data, axes: Floats, divisor: float) -> Doubled:
    """F = QᵀA, with Q an orthonormal basis of the scores: exact mixtures of the data's rows."""
    moments, A = data
    scores = np.ascontiguousarray(A.times(axes.T).T)
    kernels.jacobi.gram_schmidt(scores, 0.0)
    mixtures = scores * A.weights.all_roots() / np.sqrt(divisor)
    high, low = A.doubled_columns(slice(None))
    high, low = DenseProducts(high, tails=low).doubled_combinations(mixtures)
    unit = moments.unit[moments.varying]
    return Doubled(high / unit, low / unit)


def _corrected(
    data: Data, rows: Floats, values: Floats, axes: Floats, divisor: float
) -> tuple[Doubled, Floats]:
    """The same for many rows: make Fv = QᵀAv only on the axes v that cancel, null ones included.

    Also returns the step that brings the mean of the scores on those axes to 0.
    """
    moments, A = data
    rank, unit = len(values), moments.unit[moments.varying]
    basis = np.concatenate([axes, np.empty((A.n_columns - rank, A.n_columns))])
    complete_basis(basis, rank)
    error = bounds.scatter_error(A.n_rows, A.n_columns)
    n_trusted = int(np.count_nonzero(error < bounds.TOLERANCE * values))
    cancelling = basis[n_trusted:]
    found = ColumnSide(data).look(cancelling.T, len(cancelling))
    products = np.concatenate([matmul(axes[:n_trusted], found.image), found.dots])[:rank]
    # This is Cholesky's factor of the scores' products, which are nearly diagonal.
    lengths = np.sqrt(values)[:, None]
    wanted = np.triu(products / lengths, 1 - n_trusted)
    wanted += np.eye(rank, len(cancelling), -n_trusted) * lengths
    wanted /= np.sqrt(divisor)
    held = DenseProducts(rows * unit).doubled_times((cancelling * A.gain).T)
    to_columns = cancelling / A.gain / unit
    correction = matmul(wanted - held, to_columns)
    high = rows + correction
    return Doubled(high, (rows - high) + correction), matmul(found.means[None], to_columns)[0]
