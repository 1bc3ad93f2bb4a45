"""From whatever fitted estimator a user passes, to a `Fit`. Nothing here imports scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np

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
        return _of_pipeline([step for _, step in pca.steps if step not in (None, "passthrough")])
    if not all(hasattr(pca, name) for name in _RESULTS):
        raise TypeError(
            "Expected a fitted PCA (ours or scikit-learn's), or a Pipeline of a StandardScaler and "
            f"one; this {type(pca).__name__} is not one."
        )
    return pca._current_fit() if hasattr(pca, "_current_fit") else _of_scikit_learn(pca)


def recorded_model(pca: Any) -> Model | None:
    """What our own estimator fitted, whatever has become of its attributes since."""
    return pca._record.model if hasattr(pca, "_record") else None


def _of_scikit_learn(pca: Any) -> Fit:
    """It records the sum of the variances left out, but not their sizes or their columns."""
    axes, n = np.array(pca.components_, np.float64), int(pca.n_samples_)
    (k, d), dtype = axes.shape, np.result_type(pca.components_, np.float32)
    variances = np.array(pca.explained_variance_, np.float64)
    # An SVD finds σ only to about d·ε·σ₁, and n centred rows span at most n - 1 axes.
    rounding = (d * float(np.finfo(dtype).eps)) ** 2 * variances.max(initial=0)
    variances[(variances <= rounding) | (np.arange(k) >= n - 1)] = 0
    rest = float(pca.noise_variance_) * (min(n, d) - k)
    if k >= min(n - 1, d) or rest <= rounding * (d - k):
        rest = 0.0
    noise = rest / max(d - k, 1)
    spreads = np.einsum("k,kj->j", (variances - noise).clip(min=0), np.square(axes)) + noise
    # None left out is over the last one kept, so they count as at least rest / λₖ equal ones.
    # The fewest give the most cautious limit for Q.
    fewest = max(1.0, rest / variances[-1]) if k and variances[-1] else 1.0
    model = Model(
        components=axes,
        deviations=np.sqrt(variances),
        ratios=np.array(pca.explained_variance_ratio_, np.float64),
        mean=np.array(pca.mean_, np.float64),
        mean_remainder=np.zeros(d),
        scale=np.ones(d),
        column_deviations=np.sqrt(np.where(spreads > rounding, spreads, 0)),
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
    fit = Fit(model, _names(pca), as_weights(None, n), None, options, dtype)
    return fit._replace(knows_spreads=rest == 0, axis_error=1e-5 if dtype == np.float32 else 1e-10)


def _of_pipeline(steps: list[Any]) -> Fit:
    if len(steps) == 1:
        return as_fit(steps[0])
    if len(steps) != 2 or not all(hasattr(steps[0], name) for name in ("with_mean", "with_std")):
        raise TypeError(
            "A Pipeline must be a StandardScaler and then a PCA, but this one has "
            f"{', '.join(type(step).__name__ for step in steps)}. Pass its PCA, with the rows "
            "as they reach that step."
        )
    return _behind_scaler(steps[0], as_fit(steps[1]))


def _behind_scaler(scaler: Any, fit: Fit) -> Fit:
    """The PCA saw (x - μ) / s. So for x, its mean is μ + s·mean, and its scale s·scale."""
    model, d = fit.result, fit.n_features
    if getattr(scaler, "n_features_in_", None) != d:
        raise TypeError(f"The StandardScaler is not fitted to the {d} features of the PCA.")
    s = np.array(scaler.scale_, np.float64) if scaler.with_std else np.ones(d)
    shift = np.array(scaler.mean_, np.float64) if scaler.with_mean else np.zeros(d)
    mean = Mean(shift, np.zeros(d)).plus(s * model.mean).plus(s * model.mean_remainder)
    deviations, knows_spreads = s * model.column_deviations, fit.knows_spreads
    if scaler.var_ is not None and not knows_spreads:
        variances = np.array(scaler.var_, np.float64) * model.n_samples / (model.n_samples - 1)
        total = model.variances.sum() + model.noise_deviation**2 * (d - len(model.components))
        # The totals differ if the scaler was fitted to other rows, or with weights.
        if knows_spreads := bool(
            np.isclose((variances / s / s).sum(), total, 100 * fit.axis_error)
        ):
            deviations = np.sqrt(variances)
    model = replace(
        model,
        mean=mean.rounded,
        mean_remainder=mean.remainder,
        scale=s * model.scale,
        column_deviations=deviations,
        standardize=model.standardize or bool(scaler.with_std),
    )
    return fit._replace(model=model, names=_names(scaler), stream=None, knows_spreads=knows_spreads)


def _names(estimator: Any) -> list[str] | None:
    return list(estimator.feature_names_in_) if hasattr(estimator, "feature_names_in_") else None
