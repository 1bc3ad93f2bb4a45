"""A model behind scikit-learn's interface: the fitted attributes, and the methods that use them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from .. import likelihood
from ..arrays import Numbers, as_numbers, column_names, is_lazy, result_dtype
from ..data import as_table
from ..fit.summary import Summary
from ..model import Model
from ..native import limit_threads, lock_of
from ..weights import Weights
from .inputs import dask_support, table_of

# After `partial_fit`, the first use of any of these solves for them all.
_RESULTS = frozenset({
    "model_", "components_", "explained_variance_", "explained_variance_ratio_",
    "singular_values_", "mean_", "scale_", "noise_variance_", "n_components_",
})  # fmt: skip
_REPLACED = _RESULTS | {"feature_names_in_"}


class ModelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    whiten: bool
    n_threads: int | None
    _summary: Summary | None  # of the rows so far, if they came in batches
    _counts: Weights
    _dtype: np.dtype[Any]  # of the attributes

    def transform(self, X: Any) -> Any:
        """The scores of the rows of X. They are lazy if X is a Dask collection."""
        model = self._current_model()
        return self._map(_project, model, X, self._with_fitted_columns(X), len(model.components))

    def inverse_transform(self, X: Any) -> Any:
        """The rows that have these scores."""
        model = self._current_model()
        scores = table_of(X) if is_lazy(X) else as_numbers(X)
        if scores.ndim not in (1, 2) or scores.shape[-1] != len(model.components):
            raise ValueError(
                f"X has shape {scores.shape}, but needs a column for each of the "
                f"{len(model.components)} components."
            )
        return self._map(_reconstruct, model, X, scores, len(model.mean))

    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row under probabilistic PCA."""
        model = self._current_model()
        return self._map(_log_density, model, X, self._with_fitted_columns(X), None)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean(dtype=np.float64))

    def get_covariance(self) -> Numbers:
        """The covariance of the data under probabilistic PCA, in the data's units."""
        with limit_threads(self.n_threads):
            return likelihood.covariance(self._current_model()).astype(self._dtype, copy=False)

    def get_precision(self) -> Numbers:
        """The inverse of `get_covariance`, or its pseudo-inverse if it is singular."""
        with limit_threads(self.n_threads):
            return likelihood.precision(self._current_model()).astype(self._dtype, copy=False)

    def _map(
        self, function: Callable[..., Numbers], model: Model, X: Any, table: Any, width: int | None
    ) -> Any:
        """Apply a function of rows: now, or block by block when Dask asks."""
        dtype = np.promote_types(result_dtype(table), self._dtype)
        if is_lazy(X):
            of_block = partial(function, model, self.whiten, dtype)
            return dask_support().map_rows(of_block, X, width, dtype)
        with limit_threads(self.n_threads):
            return function(model, self.whiten, dtype, table)

    def _with_fitted_columns(self, X: Any) -> Any:
        """X as a table, if its columns are those that were fitted."""
        names = vars(self).get("feature_names_in_")
        if (None if names is None else list(names)) != column_names(X):
            columns = dask_support().describe(X) if is_lazy(X) else X
            validate_data(self, columns, reset=False, skip_check_array=True, ensure_2d=False)
        table = table_of(X)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _install(
        self, model: Model | None, summary: Summary | None, counts: Weights, names: Any, dtype: Any
    ) -> None:
        """Replace the whole fitted state in one step, once nothing more can fail."""
        state = vars(self).copy()
        for name in _REPLACED.intersection(state):
            del state[name]
        state.update(_summary=summary, _counts=counts, _dtype=np.dtype(dtype))
        state["n_samples_"] = counts.n_rows
        if model is not None:
            state.update(_attributes(model, state["_dtype"]), n_features_in_=len(model.mean))
        elif summary is not None:
            state["n_features_in_"] = summary.n_features
        if names is not None:
            state["feature_names_in_"] = np.array(names, dtype=object)
        self.__dict__ = state

    def _solve_stream(self) -> Model:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        if name not in _RESULTS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._solved_state()[name]

    def _solved_state(self) -> dict[str, Any]:
        """The attributes, all of one moment: a batch from another thread replaces the dict."""
        if "model_" in (state := self.__dict__):
            return state
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )
        with lock_of(self):
            if "model_" not in (state := self.__dict__):
                state.update(_attributes(self._solve_stream(), self._dtype))
            return state

    def _current_model(self) -> Model:
        """The model, with any change that was made to the attributes, such as a flipped sign."""
        state = self._solved_state()
        model = state["model_"]
        for field in ("components", "mean", "scale"):
            shown, held = state[field + "_"], getattr(model, field)
            if shown is not held and not np.array_equal(shown, held.astype(self._dtype)):
                if np.shape(shown) != held.shape:
                    raise ValueError(f"{field}_ was given another shape than {held.shape}.")
                changed: dict[str, Any] = {field: np.asarray(shown, dtype=np.float64)}
                model = replace(model, **changed)
        return model

    def __getstate__(self) -> dict[str, Any]:
        with lock_of(self):
            if summary := vars(self).get("_summary"):  # its latest rows must not be pickled
                self._summary = summary.reduced()
            return dict(super().__getstate__())

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return "_counts" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@np.errstate(over="ignore")
def _attributes(model: Model, dtype: Any) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        "components_": model.components,
        "explained_variance_": np.square(model.deviations),
        "explained_variance_ratio_": model.ratios,
        "singular_values_": model.deviations * (model.total_weight - model.ddof) ** 0.5,
        "mean_": model.mean,
        "scale_": model.scale,
        "noise_variance_": np.float64(model.noise_deviation * model.noise_deviation),
    }
    if dtype.char != "d":
        attributes = {name: value.astype(dtype) for name, value in attributes.items()}
    attributes["model_"], attributes["n_components_"] = model, len(model.components)
    return attributes


def _project(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    return model.project(as_table(X), whiten, dtype)


def _reconstruct(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    scores = as_numbers(X)
    rows = model.reconstruct(np.atleast_2d(scores), whiten, dtype)
    return rows[0] if scores.ndim == 1 else rows


def _log_density(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    return likelihood.log_density(model, as_table(X)).astype(dtype, copy=False)
