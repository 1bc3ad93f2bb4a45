"""What the estimator needs to know of X before it reads a number."""

from typing import Any

from ..arrays import column_names, is_lazy
from ..data import as_table, without_lazy_rows


def read_input(X: Any) -> tuple[Any, Any]:
    """The rows to work on, and a table with their columns and type.

    Both are X, checked and converted; but a Dask collection stays one, and its table has no rows.
    """
    if is_lazy(X):
        return X, as_table(without_lazy_rows(X))
    table = as_table(X)
    return table, table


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
