"""All that is known after a fit. It is replaced, never changed, and needs no scikit-learn."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import column_names
from ..data import as_table
from ..model import Model
from ..weights import Weights
from .options import Options
from .summary import Summary


class Fit(NamedTuple):
    model: Model | None  # None for a stream that is not yet solved
    names: list[str] | None  # of the features
    counts: Weights  # the number and the weight of the rows
    stream: Summary | None  # of the rows so far, if they came in batches
    options: Options  # those that the model was, or will be, solved with
    dtype: np.dtype[Any]  # of the results that users see; the model is in float64
    # These two differ only for another library's fit, which records less than ours.
    knows_spreads: bool = True  # if not, the model's `column_deviations` are a guess
    resolution: float = 0.0  # a deviation under this may be only its solver's rounding

    @property
    def result(self) -> Model:
        """The model, for those who cannot do without one."""
        if self.model is None:
            raise ValueError("This is a stream that has too few rows to give a model.")
        return self.model

    @property
    def n_features(self) -> int:
        return self.stream.n_features if self.stream else len(self.result.mean)

    def checked_rows(self, X: Any) -> Any:
        """X as a matrix, dense or CSR, that has some rows, and the columns of the fit."""
        names = column_names(X)
        if names is not None and self.names is not None and names != self.names:
            raise ValueError("X must have the columns of the fit, with the same names and order.")
        rows = as_table(X)
        if rows.shape[1] != self.n_features:
            raise ValueError(f"X has {rows.shape[1]} columns, but the fit had {self.n_features}.")
        if rows.shape[0] == 0:
            raise ValueError("X has no rows.")
        return rows
