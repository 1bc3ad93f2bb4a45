"""From rows to scores, and back."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Indices, Numbers, is_sparse, refuse_non_finite
from ..centring import Mean
from ..data.transform import ColumnTransform
from ..native.dense import DenseProducts

if TYPE_CHECKING:
    from ..data.sparse_centring import CentredSparse


def project(
    X: Any, transform: ColumnTransform, axes: Floats, column_deviations: Floats, scores: Numbers
) -> None:
    """Write the transformed rows times the axes into `scores`."""
    if is_sparse(X):
        centred = centre_sparse(X, transform, column_deviations)
        if len(axes):
            centred.times((axes * transform.gain).T, out=scores)
    elif not (len(axes) and DenseProducts(X, transform).times_into(axes.T, scores)):
        refuse_non_finite(X)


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


def reconstruct(scores: Numbers, axes: Floats, mean: Mean, dtype: Any) -> Numbers:
    """scores × axes + mean."""
    rows = np.empty((len(scores), axes.shape[1]), dtype)
    if not DenseProducts(scores).times_into(axes, rows, np.array(mean)):
        refuse_non_finite(scores)
    return rows
