"""The estimator's parameters, and the ways it comes by a model: fit, partial_fit and load."""

import os
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from .. import storage
from ..arrays import is_lazy, result_dtype
from ..data import Options, open_data
from ..fit import fit_data
from ..fit.selection import check_form
from ..fit.signs import orient_by_scores, score_peaks
from ..fit.summary import Summary
from ..model import Model
from ..native import limit_threads, lock_of
from .inputs import dask_support, feature_names, table_of
from .transformer import ModelTransformer


class PCA(ModelTransformer):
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

    def _fit(self, X: Any, sample_weight: Any) -> Any:
        options, table, names, summary = self._options(), table_of(X), feature_names(X), None
        with limit_threads(self.n_threads):
            if is_lazy(X):
                summary = dask_support().summarize(X, sample_weight, options.center)
                data = summary.as_data(options)
            else:
                data = open_data(table, sample_weight, options)
            model = fit_data(data, self.n_components, self.random_state)
            if self.sign == "scores":
                if is_lazy(X):
                    peaks = dask_support().all_score_peaks(model, X, sample_weight)
                else:
                    peaks = score_peaks(model, table, data.weights.roots)
                model = orient_by_scores(model, peaks)
        self._install(model, summary, data.counts.without_roots(), names, result_dtype(table))
        return table

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, of any size. Any split of the rows gives the result of one `fit`."""
        center = self._options().center
        if self.sign == "scores":
            raise ValueError(
                "sign='scores' needs the training rows again, and partial_fit sees each only once. "
                "Use sign='loadings', or fit."
            )
        with lock_of(self), limit_threads(self.n_threads):
            self._add_batch(X, sample_weight, center)
        return self

    def _add_batch(self, X: Any, sample_weight: Any, center: bool) -> None:
        earlier = self._summary_so_far() if self.__sklearn_is_fitted__() else None
        table = self._with_fitted_columns(X) if earlier else table_of(X)
        names = vars(self).get("feature_names_in_") if earlier else feature_names(X)
        if isinstance(self.n_components, Integral) and self.n_components > table.shape[1]:
            raise ValueError(
                f"n_components={self.n_components} is more than the {table.shape[1]} features of X."
            )
        if is_lazy(X):
            summary = dask_support().summarize(X, sample_weight, center)
        else:
            summary = Summary.of(table, sample_weight, center)
        summary = earlier.merge(summary) if earlier else summary
        dtype = np.promote_types(result_dtype(table), self._dtype if earlier else np.float32)
        self._request = self._current_request()
        self._install(None, summary, summary.counts, names, dtype)

    def _summary_so_far(self) -> Summary:
        was_centred = self._summary.center if self._summary else self.model_.center
        if was_centred != self.center:
            raise ValueError("center was changed after the earlier rows were fitted. Start again.")
        if self._summary:
            return self._summary
        if self.model_.residual_dof > 0:
            raise ValueError(
                "partial_fit cannot continue this fit, which kept only its leading components. "
                "Give every batch to partial_fit, or fit with n_components=None first."
            )
        return Summary.of_model(self.model_, self._counts)

    def _current_request(self) -> tuple[Any, ...]:
        return self.n_components, self.standardize, self.ddof, self.random_state

    def _solve_stream(self) -> Model:
        """With the parameters of the latest batch, as if it had been solved there and then."""
        assert self._summary is not None
        k, standardize, ddof, random_state = vars(self).get("_request") or self._current_request()
        options = Options(self._summary.center, bool(standardize), int(ddof))
        try:
            with limit_threads(self.n_threads):
                return fit_data(self._summary.as_data(options), k, random_state)
        except ValueError as error:
            raise NotFittedError(f"The batches so far give no result. {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to one .npz file, atomically and with no pickle."""
        with lock_of(self):
            is_too_short = self.__sklearn_is_fitted__() and not hasattr(self, "model_")
            model = None if is_too_short else self._current_model()
            state = self._dtype.name, self._counts, model, self._summary
        parameters = self.get_params()
        if not isinstance(self.random_state, Integral):
            parameters["random_state"] = None  # a generator's state is no part of the model
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        storage.save(path, storage.Saved(parameters, names, *state))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        saved = storage.load(path)
        try:
            pca = cls(**saved.parameters)
            pca._options()
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error
        pca._install(saved.model, saved.summary, saved.counts, saved.feature_names, saved.dtype)
        pca._request = pca._current_request()
        return pca

    def _options(self) -> Options:
        """Check the parameters, and return those that define the data."""
        check_form(self.n_components)
        flags = {"center": self.center, "standardize": self.standardize, "whiten": self.whiten}
        for name, value in flags.items():
            if not isinstance(value, (bool, np.bool_)):
                raise ValueError(f"{name} must be True or False, not {value!r}.")
        if not isinstance(self.ddof, (int, np.integer)) or self.ddof < 0:
            raise ValueError(f"ddof must be an integer of 0 or more, not {self.ddof!r}.")
        if self.sign not in ("loadings", "scores"):
            raise ValueError(f"sign must be 'loadings' or 'scores', not {self.sign!r}.")
        return Options(bool(self.center), bool(self.standardize), int(self.ddof))
