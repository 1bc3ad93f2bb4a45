"""What the estimator needs to know of X before it reads a number."""

from typing import Any

from ..arrays import column_names, is_lazy
from ..data import as_table


def dask_support() -> Any:
    """The module that imports Dask, which only a Dask input should pay for."""
    from ..fit import distributed

    return distributed


def table_of(X: Any) -> Any:
    """X checked and converted. For a Dask collection, a table of its columns with no rows."""
    return as_table(dask_support().describe(X) if is_lazy(X) else X)


def feature_names(X: Any) -> list[str] | None:
    if not hasattr(X, "columns"):
        return None
    names = column_names(X)
    if names is None and any(isinstance(name, str) for name in X.columns):
        raise TypeError(
            "Feature names are only supported if all of them are strings, but those of X are "
            "mixed. Convert them with X.columns = X.columns.astype(str)."
        )
    return names
