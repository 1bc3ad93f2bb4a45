"""`PCA`, the scikit-learn estimator. It holds parameters and a model; the work is done below it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from . import likelihood, storage
from .arrays import Numbers, as_numbers, column_names, is_lazy, result_dtype
from .data import Options, as_table, open_data
from .fit import fit_data
from .fit.selection import check_form
from .fit.signs import orient_by_scores, score_peaks
from .fit.summary import Summary
from .model import Model
from .native import limit_threads
from .weights import Weights

# After `partial_fit`, the first use of any of these solves for them all.
_RESULTS = (
    "model_", "components_", "explained_variance_", "explained_variance_ratio_",
    "singular_values_", "mean_", "scale_", "noise_variance_", "n_components_",
)  # fmt: skip


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Principal component analysis, right to 1e-10 whatever the offset, units or shape of the data.

    Parameters
    ----------
    n_components : int, float, "mle", "parallel" or None
        How many components to keep: that number; the fewest that explain more than that fraction
        of the variance; Minka's or Horn's choice; or min(n_samples, n_features).
    standardize : bool
        Divide each column by its standard deviation: PCA of the correlation matrix.
    center : bool
        Subtract each column's mean.
    whiten : bool
        Give the scores variance 1. A component with no variance scores 0.
    ddof : int
        Variances have the divisor n - ddof, n being the total weight of the rows.
    sign : "loadings" or "scores"
        Make each component's largest loading positive, or its largest training score.
    n_threads : int or None
        None is the CPUs this process may use, capped by OMP_NUM_THREADS. It never changes a result.
    random_state : int, RandomState, Generator or None
        Seeds n_components="parallel", and nothing else.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer
        Accepted for scikit-learn's sake, and ignored.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, mean_, \
noise_variance_, n_components_, n_samples_, n_features_in_, feature_names_in_
        As in scikit-learn.
    scale_ : ndarray of shape (n_features,)
        What each column is divided by: ones, unless standardized.
    model_ : Model
        The result in float64, whatever the type of the data.
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        standardize: bool = False,
        center: bool = True,
        whiten: bool = False,
        ddof: int = 1,
        sign: str = "loadings",
        n_threads: int | None = None,
        random_state: Any = None,
        copy: bool = True,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.standardize = standardize
        self.center = center
        self.whiten = whiten
        self.ddof = ddof
        self.sign = sign
        self.n_threads = n_threads
        self.random_state = random_state
        self.copy = copy
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit an array, frame, sparse matrix or Dask collection whose rows are samples."""
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit X, and return its scores."""
        table = self._fit(X, sample_weight)
        if is_lazy(X):
            return self.transform(X)
        with limit_threads(self.n_threads):
            return self.model_.project_training_rows(table, self.whiten, self._dtype)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, of any size. Any split of the rows gives the result of one `fit`."""
        options = self._options()
        check_form(self.n_components)
        if self.sign == "scores":
            raise ValueError(
                "sign='scores' needs the training rows again, and partial_fit sees each only once. "
                "Use sign='loadings', or fit."
            )
        earlier = self._summary_so_far() if self.__sklearn_is_fitted__() else None
        table = self._checked(X) if earlier else _table_of(X)
        names = getattr(self, "feature_names_in_", None) if earlier else _names_of(X)
        if isinstance(self.n_components, Integral) and self.n_components > table.shape[1]:
            raise ValueError(
                f"n_components={self.n_components} is more than the {table.shape[1]} features of X."
            )
        with limit_threads(self.n_threads):
            summary = _summarize(X, table, sample_weight, options.center)
            summary = earlier.merge(summary) if earlier else summary
        dtype = np.promote_types(result_dtype(table), self._dtype if earlier else np.float32)
        self._install(None, summary, summary.counts, names, dtype)
        return self

    def transform(self, X: Any) -> Any:
        """The scores of the rows of X. They are lazy if X is a Dask collection."""
        model = self._current_model()
        table = self._checked(X)
        dtype = np.promote_types(result_dtype(table), self._dtype)
        project = partial(_project, model, self.whiten, dtype)
        return self._map(project, X, table, len(model.components), dtype)

    def inverse_transform(self, X: Any) -> Any:
        """The rows that have these scores."""
        model = self._current_model()
        scores = _table_of(X) if is_lazy(X) else as_numbers(X)
        if scores.ndim not in (1, 2) or scores.shape[-1] != len(model.components):
            raise ValueError(
                f"X has shape {scores.shape}, but needs a column for each of the "
                f"{len(model.components)} components."
            )
        dtype = np.promote_types(result_dtype(scores), self._dtype)
        reconstruct = partial(_reconstruct, model, self.whiten, dtype)
        return self._map(reconstruct, X, scores, len(model.mean), dtype)

    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row under probabilistic PCA."""
        model = self._current_model()
        table = self._checked(X)
        dtype = np.promote_types(result_dtype(table), self._dtype)
        return self._map(partial(_log_density, model, dtype), X, table, None, dtype)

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to one .npz file, atomically and with no pickle."""
        model = (
            self._current_model()
            if not self.__sklearn_is_fitted__() or hasattr(self, "model_")
            else None
        )
        parameters = self.get_params()
        if not isinstance(self.random_state, Integral):
            parameters["random_state"] = None  # a generator's state is no part of the model
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        saved = storage.Saved(
            parameters, names, self._dtype.name, self._counts, model, self._summary
        )
        storage.save(path, saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        saved = storage.load(path)
        pca = cls(**saved.parameters)
        pca._install(saved.model, saved.summary, saved.counts, saved.feature_names, saved.dtype)
        return pca

    def _fit(self, X: Any, sample_weight: Any) -> Any:
        options, table, summary = self._options(), _table_of(X), None
        names = _names_of(X)
        with limit_threads(self.n_threads):
            if is_lazy(X):
                check_form(self.n_components)
                summary = _summarize(X, table, sample_weight, options.center)
                data = summary.as_data(options)
            else:
                data = open_data(table, sample_weight, options)
            model = fit_data(data, self.n_components, self.random_state)
            if self.sign == "scores" and is_lazy(X):
                model = orient_by_scores(model, _dask().all_score_peaks(model, X, sample_weight))
            elif self.sign == "scores":
                model = orient_by_scores(model, score_peaks(model, table, data.weights.roots))
        self._install(model, summary, data.counts.without_roots(), names, result_dtype(table))
        return table

    def _options(self) -> Options:
        for name in ("center", "standardize", "whiten"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if not isinstance(self.ddof, int | np.integer) or self.ddof < 0:
            raise ValueError(f"ddof must be an integer of 0 or more, not {self.ddof!r}.")
        if self.sign not in ("loadings", "scores"):
            raise ValueError(f"sign must be 'loadings' or 'scores', not {self.sign!r}.")
        return Options(bool(self.center), bool(self.standardize), int(self.ddof))

    def _install(
        self, model: Model | None, summary: Summary | None, counts: Weights, names: Any, dtype: Any
    ) -> None:
        """Replace the whole fitted state in one step, once nothing more can fail."""
        state = {key: value for key, value in vars(self).items() if key not in _REPLACED}
        state.update(_summary=summary, _counts=counts, _dtype=np.dtype(dtype))
        state["n_samples_"] = counts.n_rows
        if model is not None:
            state.update(_attributes(model, state["_dtype"]), n_features_in_=len(model.mean))
        elif summary is not None:
            state["n_features_in_"] = summary.n_features
        if names is not None:
            state["feature_names_in_"] = np.array(names, dtype=object)
        self.__dict__ = state

    def __getattr__(self, name: str) -> Any:
        if name not in _RESULTS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )
        try:
            with limit_threads(self.n_threads):
                data = self._summary.as_data(self._options()._replace(center=self._summary.center))
                model = fit_data(data, self.n_components, self.random_state)
        except ValueError as error:
            raise NotFittedError(f"The batches so far give no result. {error}") from None
        vars(self).update(_attributes(model, self._dtype))
        return vars(self)[name]

    def _summary_so_far(self) -> Summary:
        was_centred = self._summary.center if self._summary else self.model_.center
        if was_centred != self.center:
            raise ValueError("center was changed after the earlier rows were fitted. Start again.")
        if self._summary:
            return self._summary
        if self.model_.noise_deviation > 0:
            raise ValueError(
                "partial_fit cannot continue this fit, which kept only its leading components. "
                "Give every batch to partial_fit, or fit with n_components=None first."
            )
        return Summary.of_model(self.model_, self._counts)

    def _current_model(self) -> Model:
        """The model, with any change that was made to the attributes, such as a flipped sign."""
        model = self.model_
        for name, field in (("components_", "components"), ("mean_", "mean"), ("scale_", "scale")):
            shown, held = vars(self)[name], getattr(model, field)
            if shown is not held and not np.array_equal(shown, held.astype(self._dtype)):
                model = replace(model, **{field: np.asarray(shown, dtype=np.float64)})
        return model

    def _checked(self, X: Any) -> Any:
        """X as a table with the columns that were fitted."""
        if type(X) is not np.ndarray or "feature_names_in_" in vars(self):
            named = _dask().describe(X) if is_lazy(X) else X
            if hasattr(named, "columns") or "feature_names_in_" in vars(self):
                validate_data(self, named, reset=False, skip_check_array=True, ensure_2d=False)
        table = _table_of(X)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _map(
        self, function: Callable[[Any], Any], X: Any, table: Any, width: int | None, dtype: Any
    ) -> Any:
        if is_lazy(X):
            return _dask().map_rows(function, X, width, dtype)
        with limit_threads(self.n_threads):
            return function(table)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        return "_counts" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


_REPLACED = frozenset({*_RESULTS, "feature_names_in_"})


def _attributes(model: Model, dtype: Any) -> dict[str, Any]:
    with np.errstate(over="ignore"):
        attributes = {
            "components_": model.components,
            "explained_variance_": np.square(model.deviations),
            "explained_variance_ratio_": model.ratios,
            "singular_values_": model.deviations * (model.total_weight - model.ddof) ** 0.5,
            "mean_": model.mean,
            "scale_": model.scale,
            "noise_variance_": np.square(model.noise_deviation),
        }
        if dtype != np.float64:
            attributes = {name: value.astype(dtype) for name, value in attributes.items()}
    return {**attributes, "model_": model, "n_components_": len(model.components)}


def _dask() -> Any:
    from .fit import distributed

    return distributed


def _table_of(X: Any) -> Any:
    """X checked and converted. For a Dask collection, a table of its columns with no rows."""
    return as_table(_dask().describe(X) if is_lazy(X) else X)


def _names_of(X: Any) -> list[str] | None:
    names = column_names(X)
    if names is None and any(isinstance(name, str) for name in getattr(X, "columns", ())):
        raise TypeError(
            "Feature names are only supported if all of them are strings, but those of X are "
            "mixed. Convert them with X.columns = X.columns.astype(str)."
        )
    return names


def _summarize(X: Any, table: Any, sample_weight: Any, center: bool) -> Summary:
    if is_lazy(X):
        return _dask().summarize(X, sample_weight, center)
    return Summary.of(table, sample_weight, center)


def _project(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    return model.project(as_table(X), whiten, dtype)


def _reconstruct(model: Model, whiten: bool, dtype: Any, X: Any) -> Numbers:
    scores = as_numbers(X)
    rows = model.reconstruct(np.atleast_2d(scores), whiten, dtype)
    return rows[0] if scores.ndim == 1 else rows


def _log_density(model: Model, dtype: Any, X: Any) -> Numbers:
    return likelihood.log_density(model, as_table(X)).astype(dtype, copy=False)
