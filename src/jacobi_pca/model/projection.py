"""From rows to scores, and back."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Indices, Numbers, is_sparse, refuse_non_finite
from ..centring import Mean
from ..data.transform import ColumnTransform
from ..native.dense import DenseProducts
from ..native.sizes import LARGE_FACTOR

if TYPE_CHECKING:
    from ..data.sparse_centring import CentredSparse


def project(
    X: Any,
    transform: ColumnTransform,
    axes: Numbers,
    divisors: Floats | None,
    column_deviations: Floats,
    scores: Numbers,
) -> None:
    """Write the transformed rows times the axes, each over its divisor, into `scores`."""
    if is_sparse(X):
        centred = centre_sparse(X, transform, column_deviations)
        if len(axes):
            centred.times((divided(axes, divisors) * transform.gain).T, out=scores)
        return
    in_float32 = axes.dtype == X.dtype == np.float32
    rows = DenseProducts(X, transform, float32_lanes=in_float32)
    if _are_few(len(scores), axes):
        flipped = np.empty(scores.shape[::-1])
        DenseProducts(axes, float32_lanes=in_float32).times_into(rows.rows().T, flipped)
        if np.isfinite(flipped).all():
            with np.errstate(over="ignore"):
                scores[:] = divided(flipped, divisors).T
            return
    if not (len(axes) and rows.times_into(divided(axes, divisors).T, scores)):
        refuse_non_finite(X)
        if in_float32:  # a row so far out that its sums overflowed
            project(X, transform, axes.astype(float), divisors, column_deviations, scores)


def divided(rows: Numbers, divisors: Floats | None) -> Numbers:
    return rows if divisors is None else rows / divisors[:, None]


def _are_few(n_rows: int, axes: Numbers) -> bool:
    """A product repacks one factor and reads the other as it lies. Repack the smaller."""
    return axes.size >= LARGE_FACTOR and 0 < 2 * n_rows <= len(axes)


def project_columns(
    X: Numbers, columns: Indices, transform: ColumnTransform, axes: Floats, scores: Numbers
) -> None:
    """The same for dense, finite rows that are at the mean in all but these columns."""
    if len(axes):
        transform.applied_to(X, columns).times_into(axes.take(columns, axis=1).T, scores)


def centre_sparse(X: Any, transform: ColumnTransform, column_deviations: Floats) -> "CentredSparse":
    """The rows before their gains."""
    from ..data.sparse_centring import CentredSparse, columns_to_fill  # these import SciPy
    from ..native.sparse import as_float_rows

    filled = columns_to_fill(transform.shift, column_deviations)
    return CentredSparse.of(as_float_rows(X), X, transform.without_gain(), filled)


def reconstruct(
    scores: Numbers, axes: Numbers, lengths: Floats | None, scale: Floats, mean: Mean, dtype: Any
) -> Numbers:
    """(scores × lengths) axes × scale + mean."""
    rows = np.empty((len(scores), axes.shape[1]), dtype)
    in_float32 = axes.dtype == scores.dtype == np.float32
    if _are_few(len(scores), axes):
        with np.errstate(over="ignore", invalid="ignore"):
            factor = np.multiply(scores, 1.0 if lengths is None else lengths, dtype=np.float64)
            found = DenseProducts(axes, float32_lanes=in_float32).transposed_times(factor.T).T
            rows[:] = (found * scale + mean.remainder) + mean.rounded
        if np.isfinite(found).all():
            return rows
    factor = axes * scale
    if lengths is not None:
        factor *= lengths[:, None]
    if not DenseProducts(scores, float32_lanes=in_float32).times_into(factor, rows, np.array(mean)):
        refuse_non_finite(scores)
        if in_float32:
            return reconstruct(scores, axes.astype(float), lengths, scale, mean, dtype)
    return rows
