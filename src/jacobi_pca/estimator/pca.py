"""The estimator's parameters, and the ways it comes by a `Fit`: fit, partial_fit and load.

Pickles name `PCA` here, so it keeps this path.
"""

import os
from typing import Any, Self

from ..arrays import is_lazy
from ..fit import Fit, Options, add_rows, fit_rows, model_file
from ..native import limit_threads, lock_of
from .inputs import feature_names, read_input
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

    Examples
    --------
    >>> pca = PCA(1).fit([[3, 4], [-3, -4], [-2, 1.5], [2, -1.5]])
    >>> pca.components_.round(6), pca.explained_variance_ratio_.round(6)
    (array([[0.6, 0.8]]), array([0.8]))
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
        """Find the principal components of X, and forget any earlier rows.

        Parameters
        ----------
        X : array, frame, sparse matrix or Dask collection of shape (n_samples, n_features)
            A row for each sample. It is never changed.
        y : ignored
        sample_weight : array of shape (n_samples,), optional
            An integer weight equals that many copies of the row. For weights that are only
            relative, use ddof=0.

        Returns
        -------
        PCA
            This estimator, fitted.

        Raises
        ------
        ValueError
            If X has NaN, infinity, text, fewer than two rows or no column that varies. The
            estimator is then as it was.

        Examples
        --------
        >>> PCA().fit([[-3, -4], [0, 0], [3, 4]]).explained_variance_.round(6)
        array([25.,  0.])
        """
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, and then `transform` of the same rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The scores. They are lazy if X is a Dask collection.

        Examples
        --------
        >>> PCA(1).fit_transform([[0, 0], [6, 8]]).round(6)
        array([[-5.],
               [ 5.]])
        """
        rows, fit = self._fit(X, sample_weight)
        if is_lazy(rows):
            return self.transform(rows)
        with limit_threads(self.n_threads):
            return self._projector().project_training_rows(rows, self.whiten, fit.dtype)

    def _fit(self, X: Any, sample_weight: Any) -> tuple[Any, Fit]:
        options, (rows, _), names = self._options(), read_input(X), feature_names(X)
        with limit_threads(self.n_threads):
            fit = fit_rows(rows, options, sample_weight, names)
        self._install(fit)
        return rows, fit

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, of any size. Any split of the rows gives the result of one `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. Every batch must have the same columns.

        Returns
        -------
        PCA
            This estimator. The components are solved for when they are first used.

        Examples
        --------
        >>> pca = PCA(1).partial_fit([[-3, -4]]).partial_fit([[0, 0], [3, 4]])
        >>> pca.explained_variance_.round(6)
        array([25.])
        """
        options = self._options()
        if options.sign == "scores":
            raise ValueError(
                "sign='scores' needs the training rows again, and partial_fit sees each only once. "
                "Use sign='loadings', or fit."
            )
        with lock_of(self), limit_threads(self.n_threads):
            earlier = vars(self).get("_record")
            rows, _ = self._with_fitted_columns(X) if earlier else read_input(X)
            names = self._names() if earlier else feature_names(X)
            self._install(add_rows(earlier, rows, options, sample_weight, names))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to one .npz file, atomically and with no pickle.

        Parameters
        ----------
        path : str or path
            Exactly this file is written. `PCA.load` reads it.
        """
        with lock_of(self):
            is_too_short = self.__sklearn_is_fitted__() and not hasattr(self, "components_")
            fit = self._record if is_too_short else self._current_fit()
        options = self._options()._replace(given=self.get_params())
        model_file.save(path, fit._replace(names=self._names(), options=options))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` or the command line wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        PCA
            With the parameters and the results of the one that was saved.
        """
        fit = model_file.load(path)
        try:
            pca = cls(**fit.options.parameters())
            options = pca._options()
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error
        pca._install(fit._replace(options=options))
        return pca

    def _options(self) -> Options:
        return Options(
            self.n_components,
            self.standardize,
            self.center,
            self.whiten,
            self.ddof,
            self.sign,
            self.random_state,
        ).checked()
