"""Every kind of input, behind one interface: `Samples`, which are measured to give `Data`."""

from typing import Any

import numpy as np

from ..arrays import as_matrix, check_matrix_shape, is_lazy, is_sparse
from ..weights import as_weights
from .dense import DenseSamples
from .operator import Data
from .samples import Conventions, Samples

__all__ = ["Conventions", "Data", "Samples", "as_table", "open_samples", "without_lazy_rows"]


def as_table(X: Any) -> Any:
    """X as a 2-D NumPy array or, if it is sparse, as compressed sparse rows."""
    if not is_sparse(X):
        return as_matrix(X)
    check_matrix_shape(X.shape)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    return X.tocsr()


def without_lazy_rows(X: Any) -> Any:
    """X itself; or, for a Dask collection, an empty frame or array with its columns and type."""
    if not is_lazy(X):
        return X
    if hasattr(X, "map_partitions"):
        return X._meta
    check_matrix_shape(X.shape)
    if np.isnan(X.shape[1]):
        raise ValueError("The number of columns of X is unknown; call X.compute_chunk_sizes().")
    return np.empty((0, X.shape[1]), X.dtype)


def open_samples(table: Any, sample_weight: Any, conventions: Conventions) -> Samples:
    """The interface to what `as_table` returned."""
    weights = as_weights(sample_weight, table.shape[0])
    if is_sparse(table):
        from .sparse import SparseSamples  # imports SciPy, which dense data does without

        return SparseSamples(table, weights, conventions)
    return DenseSamples(table, weights, conventions)
