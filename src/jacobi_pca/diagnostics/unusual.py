"""Hotelling's T² and Q: how far each row lies along the components, and off them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..arrays import Floats, row_squares
from ..fit import as_fit
from ..model import Model
from ..model.residuals import split_rows, typical_length


@dataclass(frozen=True, eq=False)
class Outliers:
    """Two distances for each row, and the limits that ordinary rows stay under."""

    t2: Floats  # Hotelling's T² = Σ tₖ²/λₖ: how far out the row lies along the kept axes
    q: Floats  # Q = ‖z − Σ tₖvₖ‖²: how far it lies off them
    t2_limit: float
    q_limit: float
    flagged: np.ndarray  # True for the rows past either limit


def outliers(pca: Any, X: ArrayLike, level: float = 0.95) -> Outliers:
    """T² and Q of each row of X, with limits that come from the fit alone.

    If the data are Gaussian, a new row stays under each limit with probability about `level`.
    An axis of zero variance has no place in T², so a move along it counts in Q.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    fit = as_fit(pca)
    model = fit.result
    n_left_out = len(model.mean) - len(model.deviations)
    model = model.only(np.flatnonzero(model.deviations > fit.resolution))
    if fit.resolution and len(fit.result.deviations) and not len(model.deviations):
        raise ValueError(
            "Even the largest variance of this fit may be only rounding, as when scikit-learn "
            "squares a large mean in float32. Fit the rows with jacobi_pca.PCA."
        )
    unit = typical_length(model)
    scores, q = split_rows(model, fit.checked_rows(X), unit)
    t2 = row_squares(scores / (model.deviations / unit))
    t2_limit = _t2_limit(model, level)

    # Another library's rounding may hide a variance on each other axis. Allow three deviations.
    n_hidden = max(min(model.n_samples, fit.n_features) - len(model.deviations), 1)
    hidden = n_hidden * (3 * fit.resolution / unit) ** 2
    if model.residual_dof > 0:
        q_limit = _q_limit(model, n_left_out, unit, level) + hidden
    else:
        # The training rows lie in the kept subspace, so any Q beyond rounding is news.
        q_limit = 0.0
        q[q < hidden + 1e-20 * (1 + row_squares(scores))] = 0

    flagged = (t2 > t2_limit) | (q > q_limit)
    with np.errstate(over="ignore"):
        return Outliers(t2, q * unit * unit, t2_limit, float(q_limit * unit * unit), flagged)


def _t2_limit(model: Model, level: float) -> float:
    """For a new row, T² is distributed as k(n² − 1) / (n(n − k)) · F(k, n − k).

    Below is that law for any ddof, with or without a mean that was estimated.
    """
    n, k = _sample_size(model), len(model.deviations)
    dof = n - model.center - k + 1
    if k == 0 or dof <= 0:
        return np.inf
    return float(k * _divisor(model) * (1 + model.center / n) / dof * special.fdtri(k, dof, level))


def _q_limit(model: Model, n_left_out: int, unit: float, level: float) -> float:
    """Box: Q is about θ₁·χ²(h)/h, where θ₁ and θ₂ = θ₁²/h sum the variances that a new row has off
    the axes, and their squares. Those of the training rows differ, as docs/reading-results.md says.
    """
    n, k = _sample_size(model), len(model.deviations)
    dof = n - model.center - k  # of the training rows' residuals
    if dof <= 1:
        return np.inf
    kept = np.square(model.deviations / unit) * _divisor(model)
    per_row = n_left_out * (model.noise_deviation / unit) ** 2 * _divisor(model) / dof
    # An axis is a regression on noisy rows, so it misses a new row by its leverage times that.
    missed = per_row / (dof - 1) * (1 - per_row / kept).clip(min=0)
    theta1 = per_row + missed.sum()
    # A sample's squared variances add up to θ₁²/dof too much. No θ₂ is under that of equal ones.
    excess = dof * (dof / model.residual_dof - 1) / ((dof - 1) * (dof + 2))
    theta2 = theta1**2 * max(excess, 1 / n_left_out)
    theta2 += np.square(missed).sum() * (dof + k - 1) / max(dof - 3, 1)  # leverage varies as F does
    # θ₁ is itself an estimate, which turns χ² into F.
    h = theta1**2 / theta2
    return float(theta1 * (1 + model.center / n) * special.fdtri(h, dof * h, level))


def _sample_size(model: Model) -> float:
    return model.sample_size or (model.total_weight if model.ddof else model.n_samples)


def _divisor(model: Model) -> float:
    """n - ddof, with the weights scaled to add up to the sample size."""
    return _sample_size(model) * (1 - model.ddof / model.total_weight)
