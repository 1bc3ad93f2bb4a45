"""Tables of features and of rows. They follow FactoMineR, so contributions are percentages."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, row_squares
from ..fit import as_fit
from ..model import Model
from ..model.residuals import split_rows, typical_length

if TYPE_CHECKING:
    from pandas import DataFrame


def variance_table(pca: Any) -> "DataFrame":
    """Each component's variance, its percentage of the total, and their running sum."""
    model = as_fit(pca).result
    percent = 100 * model.ratios
    table = np.column_stack([model.variances, percent, np.cumsum(percent)])
    return _frame(table, _component_names(model), ["variance", "percent", "cumulative percent"])


def loadings(pca: Any) -> "DataFrame":
    """The unit axes, a column each: the weight of every feature in every component."""
    fit = as_fit(pca)
    names = fit.names or [f"x{j}" for j in range(fit.n_features)]
    return _frame(fit.result.components.T, names, _component_names(fit.result))


def coordinates(pca: Any) -> "DataFrame":
    """Loadings times √λ: the arrows of a biplot, which some books call the loadings."""
    fit = as_fit(pca)
    return loadings(fit) * fit.result.deviations


def correlations(pca: Any) -> "DataFrame":
    """The correlation of every feature with every component's scores; NaN for a constant one."""
    fit = as_fit(pca)
    if not fit.knows_spreads:
        raise ValueError(
            "Correlations need each feature's variance, which scikit-learn's PCA loses when it "
            "leaves components out. Keep them all, pass the Pipeline with its StandardScaler, or "
            "fit with jacobi_pca.PCA."
        )
    spread = fit.result.column_deviations / fit.result.scale
    spread = np.where(spread > fit.resolution, spread, np.nan)
    return coordinates(fit).div(spread, axis=0).clip(-1, 1)


def cos2(pca: Any) -> "DataFrame":
    """The share of each feature's variance that each component holds: its squared correlation."""
    return correlations(pca) ** 2


def contributions(pca: Any) -> "DataFrame":
    """The percentage of each component that each feature makes up: 100·vₖⱼ²."""
    return 100 * loadings(pca) ** 2


def row_scores(pca: Any, X: ArrayLike) -> "DataFrame":
    """The scores t of each row, never whitened."""
    fit = as_fit(pca)
    return _row_table(fit.result, X, fit.result.project(fit.checked_rows(X)))


def row_cos2(pca: Any, X: ArrayLike) -> "DataFrame":
    """The share of each row's squared distance from the centre on each axis: tₖ² / ‖z‖²."""
    fit = as_fit(pca)
    model = fit.result
    scores, q = split_rows(model, fit.checked_rows(X), typical_length(model))
    squared_lengths = (row_squares(scores) + q)[:, None]
    return _row_table(model, X, scores**2 / np.where(squared_lengths > 0, squared_lengths, np.nan))


def row_contributions(
    pca: Any, X: ArrayLike, sample_weight: ArrayLike | None = None
) -> "DataFrame":
    """The percentage of each component's variance that each training row supplies.

    That is 100·w·tₖ² / ((n − ddof)·λₖ) for a row of weight w. It is NaN where λₖ = 0.
    """
    fit = as_fit(pca)
    model = fit.result
    if model.weighted != (sample_weight is not None):
        raise ValueError("Pass sample_weight if, and only if, the fit was weighted.")
    standardized = row_scores(fit, X) / np.where(
        model.deviations > fit.resolution, model.deviations, np.nan
    )
    shares = 100 * standardized**2 / (model.total_weight - model.ddof)
    return shares if sample_weight is None else shares.mul(np.asarray(sample_weight), axis=0)


def _component_names(model: Model) -> list[str]:
    return [f"PC{k + 1}" for k in range(len(model.deviations))]


def _row_table(model: Model, X: Any, values: Floats) -> "DataFrame":
    row_names = X.index if hasattr(X, "iloc") else None
    return _frame(values, row_names, _component_names(model))


def _frame(values: Floats, index: Any, columns: list[str]) -> "DataFrame":
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('Tables need pandas: pip install "jacobi-pca[plot]"') from error
    return pd.DataFrame(values, index, columns, copy=True)
