"""The result of a fit, and the maps from data to scores and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Floats, Numbers, is_sparse, refuse_non_finite
from .centring import Mean
from .native.dense import DenseProducts


@dataclass(frozen=True, eq=False)
class Model:
    """k principal axes of data with d features. Every array is float64.

    Spreads are held as standard deviations, which stay in the range of floats whenever the data
    does; variances may not.
    """

    components: Floats  # (k, d), orthonormal rows
    deviations: Floats  # (k,), of the scores
    ratios: Floats  # (k,), the share of the total variance
    mean: Floats  # (d,), rounded; zeros if uncentred
    mean_remainder: Floats  # (d,), what the rounding left out
    scale: Floats  # (d,), ones unless standardized
    column_deviations: Floats  # (d,), in the data's units; root mean squares if uncentred
    noise_deviation: float  # the root of the mean variance over the d - k axes left out
    residual_dof: float  # (Σλ)² / Σλ² over the variances λ left out; 0 if there are none
    n_samples: int
    total_weight: float
    ddof: int
    center: bool
    standardize: bool
    weighted: bool
    sample_size: float | None = None  # the n of statistical rules; 0.1.0 did not record it

    @property
    def variances(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.square(self.deviations)

    def project(self, X: Any, whiten: bool = False, dtype: Any = np.float64) -> Numbers:
        """Scores: ((X - mean) / scale) Vᵀ. Whitening gives each variance 1, if it had any."""
        scores = np.empty((X.shape[0], len(self.components)), dtype)
        axes = self._axes(whiten)
        if is_sparse(X):
            self._project_sparse(X, axes, scores)
        elif not (len(axes) and DenseProducts(X, self.constants()).times_into(axes.T, scores)):
            refuse_non_finite(X)
        return scores

    def project_training_rows(self, X: Any, whiten: bool, dtype: Any) -> Numbers:
        """`project` for the rows that were fitted, which skips their constant columns."""
        varying = self.column_deviations.nonzero()[0]
        if len(varying) == len(self.mean) or self.weighted or is_sparse(X):
            return self.project(X, whiten, dtype)
        scores = np.zeros((len(X), len(self.components)), dtype)
        axes = self._axes(whiten)[: np.count_nonzero(self.deviations)].take(varying, axis=1)
        if len(axes):
            DenseProducts(X, self.constants()[:, varying], varying).times_into(axes.T, scores)
        return scores

    def reconstruct(
        self, scores: Numbers, whiten: bool = False, dtype: Any = np.float64
    ) -> Numbers:
        """The inverse of `project`: (scores V) * scale + mean."""
        axes = self.components * self.scale
        if whiten:
            axes *= self.deviations[:, None]
        rows = np.empty((len(scores), len(self.mean)), dtype)
        mean = np.array([self.mean, self.mean_remainder])
        if not DenseProducts(scores).times_into(axes, rows, mean):
            refuse_non_finite(scores)
        return rows

    def centred(self, X: Any) -> Floats:
        """(X - mean) / scale, as a dense array."""
        return Mean(self.mean, self.mean_remainder).subtracted_from(X) / self.scale

    def _axes(self, whiten: bool) -> Floats:
        if not whiten:
            return self.components
        return self.components / np.where(self.deviations > 0, self.deviations, np.inf)[:, None]

    def constants(self) -> Floats:
        """The table with which `DenseProducts` centres and scales rows."""
        constants = np.empty((4, len(self.mean)))
        constants[0], constants[1], constants[2] = 1, self.mean, self.mean_remainder
        np.reciprocal(self.scale, out=constants[3])
        return constants

    def _project_sparse(self, X: Any, axes: Floats, scores: Numbers) -> None:
        """Subtract the mean's own scores, except in columns whose mean dwarfs their spread."""
        from .native.sparse import SparseProducts, as_float_rows, replace_columns

        S, implicit = as_float_rows(X), self.mean.copy()
        filled = np.flatnonzero(np.abs(self.mean) > self.column_deviations)
        if len(filled):
            explicit = Mean(self.mean[filled], self.mean_remainder[filled])
            S = replace_columns(S, filled, explicit.subtracted_from(X[:, filled]))
            implicit[filled] = 0
        if len(axes):
            V = (axes / self.scale).T
            np.subtract(SparseProducts(S).times(V), np.einsum("j,jk->k", implicit, V), out=scores)
