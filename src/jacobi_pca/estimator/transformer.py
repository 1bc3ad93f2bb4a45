"""The methods of scikit-learn's interface that use a fitted model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from ..arrays import Numbers, as_numbers, column_names, is_lazy, result_dtype
from ..data import as_table, without_lazy_rows
from ..model import Model, likelihood
from ..native import limit_threads
from .fitted import FitHolder
from .inputs import read_input


class ModelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FitHolder):
    whiten: bool

    def transform(self, X: Any) -> Any:
        """The scores of some rows: ((X - mean_) / scale_) @ components_.T, whitened if asked.

        Parameters
        ----------
        X : array, frame, sparse matrix or Dask collection of shape (n_samples, n_features)
            With the columns that were fitted, in the same order.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            float32 if both X and the fitted data are. It is lazy if X is a Dask collection.

        Examples
        --------
        >>> pca = PCA(1).fit([[-3, -4], [0, 0], [3, 4]])
        >>> pca.transform([[6, 8]]).round(6)
        array([[10.]])
        """
        model = self._projector()
        return self._map(_project, model, *self._with_fitted_columns(X), len(model.components))

    def inverse_transform(self, X: Any) -> Any:
        """The rows that have these scores, in the data's own units.

        Parameters
        ----------
        X : array or Dask array of shape (n_samples, n_components)
            Scores, as `transform` gives them.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            What lay off the kept components is not restored.

        Examples
        --------
        >>> pca = PCA(1).fit([[-3, -4], [0, 0], [3, 4]])
        >>> pca.inverse_transform([[10]]).round(6)
        array([[6., 8.]])
        """
        model = self._projector()
        rows, scores = read_input(X) if is_lazy(X) else [as_numbers(X)] * 2
        if scores.ndim not in (1, 2) or scores.shape[-1] != len(model.components):
            raise ValueError(
                f"X has shape {scores.shape}, but needs a column for each of the "
                f"{len(model.components)} components."
            )
        return self._map(_reconstruct, model, rows, scores, len(model.mean))

    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row under probabilistic PCA.

        Parameters
        ----------
        X : array, frame, sparse matrix or Dask collection of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            If the model is singular, a row off its support gets -inf.

        Examples
        --------
        >>> PCA().fit([[-1], [0], [1]]).score_samples([[0], [1]]).round(3)
        array([-0.919, -1.419])
        """
        return self._map(_log_density, self._current_model(), *self._with_fitted_columns(X), None)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples(X)`. Higher is better; y is ignored."""
        return float(self.score_samples(X).mean(dtype=np.float64))

    def get_covariance(self) -> Numbers:
        """The covariance of the data under probabilistic PCA, in the data's units."""
        with limit_threads(self.n_threads):
            return likelihood.covariance(self._current_model()).astype(
                self._record.dtype, copy=False
            )

    def get_precision(self) -> Numbers:
        """The inverse of `get_covariance`, or its pseudo-inverse if it is singular."""
        with limit_threads(self.n_threads):
            return likelihood.precision(self._current_model()).astype(
                self._record.dtype, copy=False
            )

    def _map(
        self,
        function: Callable[..., Numbers],
        model: Model,
        rows: Any,
        table: Any,
        width: int | None,
    ) -> Any:
        """Apply a function to what `read_input` gave: now, or block by block when Dask asks."""
        dtype = np.promote_types(result_dtype(table), self._record.dtype)
        if rows is not table:
            from ..fit.distributed import map_rows

            return map_rows(partial(function, model, self.whiten, dtype), rows, width, dtype)
        with limit_threads(self.n_threads):
            return function(model, self.whiten, dtype, table)

    def _with_fitted_columns(self, X: Any) -> tuple[Any, Any]:
        """`read_input(X)`, if its columns are those that were fitted."""
        if self._names() != column_names(X):
            columns = without_lazy_rows(X)
            validate_data(self, columns, reset=False, skip_check_array=True, ensure_2d=False)
        rows, table = read_input(X)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows, table

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _project(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    return model.project(as_table(X), whiten, dtype)


def _reconstruct(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    scores = as_numbers(X)
    rows = model.reconstruct(np.atleast_2d(scores), whiten, dtype)
    return rows[0] if scores.ndim == 1 else rows


def _log_density(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    return likelihood.log_density(model, as_table(X)).astype(dtype, copy=False)
