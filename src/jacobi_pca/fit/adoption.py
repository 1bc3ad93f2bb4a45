"""From whatever fitted estimator a user passes, to a `Fit`. Nothing here imports scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..centring import Mean
from ..model import Model
from ..weights import as_weights
from .options import Options
from .record import Fit

_RESULTS = ("components_", "explained_variance_", "mean_", "noise_variance_", "n_samples_")


def as_fit(pca: Any) -> Fit:
    """Our `PCA`, scikit-learn's, or a `Pipeline` of a `StandardScaler` and either.

    Edits to its attributes, such as a flipped sign, are in the result.
    """
    if isinstance(pca, Fit):
        return pca
    if hasattr(pca, "steps"):
        scaler, last = scaler_and_pca(pca)
        return as_fit(last) if scaler is None else _behind_scaler(scaler, as_fit(last))
    if hasattr(pca, "_record"):
        return pca._current_fit()
    if not all(hasattr(pca, name) for name in _RESULTS):
        raise TypeError(
            "Expected a fitted PCA (ours or scikit-learn's), or a Pipeline of a StandardScaler and "
            f"one; this {type(pca).__name__} is not one."
        )
    return _of_scikit_learn(pca)


def recorded_model(pca: Any) -> Model | None:
    """Our own estimator's model, for its conventions. Its attributes are not looked at."""
    return pca._record.model if hasattr(pca, "_record") else None


def n_variances_found(pca: Any, n: int, d: int) -> int:
    """scikit-learn's `noise_variance_` is the mean of those among so many that it did not keep."""
    return d if getattr(pca, "_fit_svd_solver", None) == "covariance_eigh" else min(n, d)


def _of_scikit_learn(pca: Any) -> Fit:
    """It records the sum of the variances left out, but not their sizes or their columns."""
    axes, n = np.array(pca.components_, np.float64), int(pca.n_samples_)
    (k, d), dtype = axes.shape, np.result_type(pca.components_, np.float32)
    variances, mean = np.array(pca.explained_variance_, np.float64), np.array(pca.mean_, np.float64)
    if variances.shape != (k,) or mean.shape != (d,):
        raise ValueError("explained_variance_ and mean_ must fit the shape of components_.")
    solver = getattr(pca, "_fit_svd_solver", "full")
    n_found = n_variances_found(pca, n, d)
    rest = max(float(pca.noise_variance_), 0) * (n_found - k) if k < min(n - 1, d) else 0.0
    resolution = _resolution(solver, variances.sum() + rest, mean, n, dtype)
    noise = rest / max(d - k, 1)
    spreads = np.einsum("k,kj->j", (variances - noise).clip(min=0), np.square(axes)) + noise
    # None left out is over the last one kept, so they count as at least rest / λₖ equal ones.
    # The fewest give the most cautious limit for Q.
    fewest = max(1.0, rest / variances[-1]) if k and variances[-1] else 1.0
    model = Model(
        components=axes,
        deviations=np.sqrt(variances),
        ratios=np.array(pca.explained_variance_ratio_, np.float64),
        mean=mean,
        mean_remainder=np.zeros(d),
        scale=np.ones(d),
        column_deviations=np.sqrt(spreads),
        noise_deviation=noise**0.5,
        residual_dof=min(fewest, d - k) if rest else 0.0,
        n_samples=n,
        total_weight=float(n),
        ddof=1,
        center=True,
        standardize=False,
        weighted=False,
    )
    options = Options(k, whiten=bool(getattr(pca, "whiten", False)))
    counts, knows_spreads = as_weights(None, n), rest <= resolution**2
    return Fit(model, _names(pca), counts, None, options, dtype, knows_spreads, resolution)


def _resolution(solver: str, total: float, mean: Floats, n: int, dtype: np.dtype[Any]) -> float:
    """The standard deviation under which scikit-learn's figures may be only its own rounding.

    A full SVD errs by some ε √total in a deviation. The others take differences of variances, and
    err by some ε total in a variance; `covariance_eigh` squares the mean before it subtracts it.
    """
    error = _roundings(n) * float(np.finfo(dtype).eps)
    if solver == "full":
        return error * total**0.5
    offset = float(np.square(mean).sum()) if solver == "covariance_eigh" else 0.0
    return (error * (total + offset)) ** 0.5


def _roundings(n: int) -> float:
    """The "some": a margin of 16, and more for the errors of long sums, which grow as √n."""
    return 16 + n**0.5 / 8


def scaler_and_pca(model: Any) -> tuple[Any, Any]:
    """The two steps of a `Pipeline`. The scaler is None if there is none, or no pipeline."""
    if not hasattr(model, "steps"):
        return None, model
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    if len(steps) == 1:
        return scaler_and_pca(steps[0])
    if len(steps) != 2 or not all(hasattr(steps[0], name) for name in ("with_mean", "with_std")):
        raise TypeError(
            "A Pipeline must be a StandardScaler and then a PCA, but this one has "
            f"{', '.join(type(step).__name__ for step in steps)}. Pass its PCA, with the rows "
            "as they reach that step."
        )
    return steps[0], steps[1]


def _behind_scaler(scaler: Any, fit: Fit) -> Fit:
    """The PCA saw (x - μ) / s. So for x, its mean is μ + s·mean, and its scale s·scale."""
    model, d = fit.result, fit.n_features
    if getattr(scaler, "n_features_in_", None) != d:
        raise TypeError(f"The StandardScaler is not fitted to the {d} features of the PCA.")
    s = np.array(scaler.scale_, np.float64) if scaler.with_std else np.ones(d)
    shift = np.array(scaler.mean_, np.float64) if scaler.with_mean else np.zeros(d)
    mean = Mean(shift, np.zeros(d)).plus(s * model.mean).plus(s * model.mean_remainder)
    deviations, knows_spreads = s * model.column_deviations, fit.knows_spreads
    total = model.variances.sum() + model.noise_deviation**2 * (d - len(model.components))
    if scaler.var_ is not None and not knows_spreads:
        variances = np.array(scaler.var_, np.float64) * model.n_samples / (model.n_samples - 1)
        # The totals differ if the scaler was fitted to other rows, or with weights.
        slack = float(np.finfo(fit.dtype).eps) ** 0.5
        if knows_spreads := bool(np.isclose((variances / s / s).sum(), total, slack, 0)):
            deviations = np.sqrt(variances)
    resolution = fit.resolution
    if fit.dtype == np.float32:  # the PCA saw μ and the scaled rows rounded, and we do not
        offset = float(np.sqrt(np.square(shift / s / model.scale).sum()))
        rounding = _roundings(0) * total**0.5 + offset
        resolution += float(np.finfo(np.float32).eps) * rounding
    model = replace(
        model,
        mean=mean.rounded,
        mean_remainder=mean.remainder,
        scale=s * model.scale,
        column_deviations=deviations,
        standardize=model.standardize or bool(scaler.with_std),
    )
    return Fit(
        model, _names(scaler), fit.counts, None, fit.options, fit.dtype, knows_spreads, resolution
    )


def _names(estimator: Any) -> list[str] | None:
    return list(estimator.feature_names_in_) if hasattr(estimator, "feature_names_in_") else None
