"""The result of a fit. `projection`, `likelihood` and `residuals` hold what follows from it.

Release 0.1.0's pickles name `Model` here, so it keeps this path, and a new field needs a default.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Numbers, ones
from ..centring import Mean
from ..data.transform import ColumnTransform
from . import projection


@dataclass(frozen=True, eq=False)
class Model:
    """k principal axes of data with d features. Every array is float64.

    Spreads are held as standard deviations, which stay in the range of floats whenever the data
    does; variances may not. A copy that is only to project or reconstruct may have its `components`
    in float32, and then multiplies float32 rows in float32.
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

    @property
    def transform(self) -> ColumnTransform:
        """From a row x to z = (x - mean) / scale."""
        unit = ones(len(self.mean))
        return ColumnTransform(unit, self.mean, self.mean_remainder, np.reciprocal(self.scale))

    def project(self, X: Any, whiten: bool = False, dtype: Any = np.float64) -> Numbers:
        """Scores: z Vᵀ. Whitening gives each variance 1, if it had any."""
        scores = np.empty((X.shape[0], len(self.components)), dtype)
        projection.project(
            X,
            self.transform,
            self.components,
            self._divisors(whiten),
            self.column_deviations,
            scores,
        )
        return scores

    def project_training_rows(self, X: Any, whiten: bool, dtype: Any) -> Numbers:
        """`project` for the rows that were fitted, which skips their constant columns."""
        varying = self.column_deviations.nonzero()[0]
        if len(varying) == len(self.mean) or self.weighted or not isinstance(X, np.ndarray):
            return self.project(X, whiten, dtype)
        scores = np.zeros((len(X), len(self.components)), dtype)
        axes = projection.divided(self.components, self._divisors(whiten))
        axes = axes[: np.count_nonzero(self.deviations)]
        projection.project_columns(X, varying, self.transform, axes, scores)
        return scores

    def reconstruct(
        self, scores: Numbers, whiten: bool = False, dtype: Any = np.float64
    ) -> Numbers:
        """The inverse of `project`: (scores V) * scale + mean."""
        lengths, mean = self.deviations if whiten else None, Mean(self.mean, self.mean_remainder)
        return projection.reconstruct(scores, self.components, lengths, self.scale, mean, dtype)

    def centred(self, X: Any, columns: Indices | None = None) -> Floats:
        """The rows z, or these columns of them, as a dense array."""
        scale = self.scale if columns is None else self.scale[columns]
        return self.transform.without_gain().applied_to(X, columns).rows() / scale

    def only(self, kept: list[int] | Indices) -> "Model":
        """The model with only the components at these indices, to project on."""
        return replace(
            self,
            components=self.components[kept],
            deviations=self.deviations[kept],
            ratios=self.ratios[kept],
        )

    def heaviest_features(self, n_axes: int, n_features: int) -> Indices:
        """Each leading axis's heaviest feature, then each one's second, and so on; sorted."""
        ranks = np.argsort(np.argsort(-np.abs(self.components[:n_axes]), kind="stable"))
        return np.sort(np.argsort(ranks.min(axis=0), kind="stable")[:n_features])

    def _divisors(self, whiten: bool) -> Floats | None:
        return np.where(self.deviations > 0, self.deviations, np.inf) if whiten else None
