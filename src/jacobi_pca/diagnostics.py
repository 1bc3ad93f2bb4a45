"""Reading a fitted PCA: labelled tables, and how unusual each row is.

The tables follow FactoMineR's definitions, so contributions are percentages. Throughout, z is a
row centred and scaled as in the fit, t its scores, and vₖ the k-th axis, of variance λₖ.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .arrays import Floats, Indices, column_names
from .data import as_table
from .model import Model
from .residuals import row_squares, split_rows

if TYPE_CHECKING:
    from pandas import DataFrame

Fitted = Any  # a fitted PCA: anything with `model_`, and perhaps `feature_names_in_`


def variance_table(pca: Fitted) -> "DataFrame":
    """Each component's variance, its percentage of the total, and their running sum."""
    model = model_of(pca)
    percent = 100 * model.ratios
    table = np.column_stack([model.variances, percent, np.cumsum(percent)])
    return _frame(table, _component_names(model), ["variance", "percent", "cumulative percent"])


def loadings(pca: Fitted) -> "DataFrame":
    """The unit axes, a column each: the weight of every feature in every component."""
    return _feature_table(pca, model_of(pca).components.T)


def coordinates(pca: Fitted) -> "DataFrame":
    """Loadings times √λ: the arrows of a biplot, which some books call the loadings."""
    return loadings(pca) * model_of(pca).deviations


def correlations(pca: Fitted) -> "DataFrame":
    """The correlation of every feature with every component's scores; NaN for a constant one."""
    model = model_of(pca)
    spread = model.column_deviations / model.scale
    return coordinates(pca).div(np.where(spread > 0, spread, np.nan), axis=0).clip(-1, 1)


def cos2(pca: Fitted) -> "DataFrame":
    """The share of each feature's variance that each component holds: its squared correlation."""
    return correlations(pca) ** 2


def contributions(pca: Fitted) -> "DataFrame":
    """The percentage of each component that each feature makes up: 100·vₖⱼ²."""
    return 100 * loadings(pca) ** 2


def row_scores(pca: Fitted, X: ArrayLike) -> "DataFrame":
    """The scores t of each row, never whitened."""
    model = model_of(pca)
    return _row_table(model, X, model.project(checked_rows(pca, X)))


def row_cos2(pca: Fitted, X: ArrayLike) -> "DataFrame":
    """The share of each row's squared distance from the centre on each axis: tₖ² / ‖z‖²."""
    model = model_of(pca)
    scores, q = split_rows(model, checked_rows(pca, X), _typical_length(model))
    squared_lengths = (row_squares(scores) + q)[:, None]
    return _row_table(model, X, scores**2 / np.where(squared_lengths > 0, squared_lengths, np.nan))


def row_contributions(
    pca: Fitted, X: ArrayLike, sample_weight: ArrayLike | None = None
) -> "DataFrame":
    """The percentage of each component's variance that each training row supplies.

    That is 100·w·tₖ² / ((n − ddof)·λₖ) for a row of weight w. It is NaN where λₖ = 0.
    """
    model = model_of(pca)
    if model.weighted != (sample_weight is not None):
        raise ValueError("Pass sample_weight if, and only if, the fit was weighted.")
    standardized = row_scores(pca, X) / np.where(model.deviations > 0, model.deviations, np.nan)
    shares = 100 * standardized**2 / (model.total_weight - model.ddof)
    return shares if sample_weight is None else shares.mul(np.asarray(sample_weight), axis=0)


@dataclass(frozen=True, eq=False)
class Outliers:
    """Two distances for each row, and the limits that ordinary rows stay under."""

    t2: Floats  # Hotelling's T² = Σ tₖ²/λₖ: how far out the row lies along the kept axes
    q: Floats  # Q = ‖z − Σ tₖvₖ‖²: how far it lies off them
    t2_limit: float
    q_limit: float
    flagged: np.ndarray  # True for the rows past either limit


def outliers(pca: Fitted, X: ArrayLike, level: float = 0.95) -> Outliers:
    """T² and Q of each row of X, with limits that come from the fit alone.

    If the data are Gaussian, a new row stays under each limit with probability about `level`.
    An axis of zero variance has no place in T², so a move along it counts in Q.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    model = model_of(pca)
    n_left_out = len(model.mean) - len(model.deviations)
    model = only(model, np.flatnonzero(model.deviations))
    unit = _typical_length(model)
    scores, q = split_rows(model, checked_rows(pca, X), unit)
    t2 = row_squares(scores / (model.deviations / unit))
    t2_limit = _t2_limit(model, level)

    if model.residual_dof > 0:
        q_limit = _q_limit(model, n_left_out, unit, level)
    else:
        # The training rows lie in the kept subspace, so any Q beyond rounding is news.
        q_limit = 0.0
        q[q < 1e-20 * (1 + row_squares(scores))] = 0

    flagged = (t2 > t2_limit) | (q > q_limit)
    with np.errstate(over="ignore"):
        return Outliers(t2, q * unit * unit, t2_limit, float(q_limit * unit * unit), flagged)


def model_of(pca: Fitted) -> Model:
    """The result of the fit, or an error that says there is none."""
    if not hasattr(pca, "model_"):
        raise TypeError(f"Expected a fitted jacobi_pca.PCA; this {type(pca).__name__} is not one.")
    return pca.model_


def only(model: Model, kept: list[int] | Indices) -> Model:
    """The model with only the components at these indices, to project on."""
    return replace(
        model,
        components=model.components[kept],
        deviations=model.deviations[kept],
        ratios=model.ratios[kept],
    )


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


def _typical_length(model: Model) -> float:
    """A unit for z in which squares neither overflow nor underflow."""
    return float((model.column_deviations / model.scale).max())


def checked_rows(pca: Fitted, X: Any) -> Any:
    """X as a matrix, dense or CSR, that has the columns of the fit."""
    names, fitted_names = column_names(X), getattr(pca, "feature_names_in_", None)
    if names is not None and fitted_names is not None and names != list(fitted_names):
        raise ValueError("X must have the columns of the fit, with the same names and order.")
    rows = as_table(X)
    if rows.shape[1] != len(pca.model_.mean):
        raise ValueError(f"X has {rows.shape[1]} columns, but the fit had {len(pca.model_.mean)}.")
    if rows.shape[0] == 0:
        raise ValueError("X has no rows.")
    return rows


def _component_names(model: Model) -> list[str]:
    return [f"PC{k + 1}" for k in range(len(model.deviations))]


def _feature_table(pca: Fitted, values: Floats) -> "DataFrame":
    names = getattr(pca, "feature_names_in_", [f"x{j}" for j in range(len(values))])
    return _frame(values, list(names), _component_names(pca.model_))


def _row_table(model: Model, X: Any, values: Floats) -> "DataFrame":
    row_names = X.index if hasattr(X, "iloc") else None
    return _frame(values, row_names, _component_names(model))


def _frame(values: Floats, index: Any, columns: list[str]) -> "DataFrame":
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('Tables need pandas: pip install "jacobi-pca[plot]"') from error
    return pd.DataFrame(values, index, columns, copy=True)
