"""Every kind of input, behind one interface: see `base.Data`."""

from typing import Any

from ..arrays import as_matrix, check_matrix_shape, is_sparse
from ..weights import as_weights
from .base import Data, Options
from .dense import DenseData

__all__ = ["Data", "Options", "as_table", "open_data"]


def as_table(X: Any) -> Any:
    """X as a 2-D NumPy array or, if it is sparse, as compressed sparse rows."""
    if not is_sparse(X):
        return as_matrix(X)
    check_matrix_shape(X.shape)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    return X.tocsr()


def open_data(table: Any, sample_weight: Any, options: Options) -> Data:
    """The interface to what `as_table` returned."""
    weights = as_weights(sample_weight, table.shape[0])
    if is_sparse(table):
        from .sparse import SparseData  # imports SciPy, which dense data does without

        return SparseData(table, weights, options)
    return DenseData(table, weights, options)
