"""Everything that a fitted model claims, read from the attributes that its users see."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..fit import Fit
from ..fit.adoption import n_variances_found, recorded_model, scaler_and_pca
from ..model import Model
from . import claims as names
from .claims import Claims
from .stored import Stored

_ATTRIBUTES = {
    names.RATIOS: "explained_variance_ratio_",
    names.SINGULAR_VALUES: "singular_values_",
    names.NOISE_VARIANCE: "noise_variance_",
    names.MEAN: "mean_",
    names.SCALE: "scale_",
    names.COLUMN_VARIANCES: "var_",
}


def read_model(model: Any, stored: Stored) -> Claims:
    """Our `PCA` or `Fit`, or scikit-learn's, alone or behind a `StandardScaler`."""
    scaler, pca = scaler_and_pca(model)
    own: Model | None
    if isinstance(pca, Fit):
        claims, own, seen = _of_fit(pca, stored), pca.result, pca.names
    else:
        claims, own = _of_estimator(pca, stored), recorded_model(pca)
        seen = getattr(pca if scaler is None else scaler, "feature_names_in_", None)
    if stored.names is not None and seen is not None and stored.names != list(seen):
        raise ValueError("the columns of X differ, in name or order, from those the model saw")
    if own is not None:
        if own.weighted and stored.weights is None:
            raise ValueError("this model was fitted with sample weights; pass sample_weight too")
        claims = _with_record(claims, own)
    claims = claims if scaler is None else _behind_scaler(scaler, claims)
    seen = None if seen is None else list(seen)
    return replace(claims, has_unit_axes=True, source=_described(model), names=seen)


def with_conventions(claims: Claims, stored: Stored, **stated: Any) -> Claims:
    """Stated conventions override a model's.

    A step that is stated, and that the model does not take, was taken before the rows reached it.
    Its mean and its scale are then those of other numbers than X, and are not judged.
    """
    stated = {name: value for name, value in stated.items() if value is not None}
    ddof = operator.index(stated.pop("ddof", claims.ddof))
    if stored.n_rows < 2:
        raise ValueError(f"PCA needs at least 2 rows, but X has {stored.n_rows}")
    if not (ddof >= 0 and stored.divisor(ddof).low > 0):
        total = f"the {stored.n_rows} rows" if stored.weights is None else "the total weight"
        raise ValueError(f"ddof must be at least 0 and less than {total}; got {ddof}")
    steps = {name: bool(value) for name, value in stated.items()}
    figures = claims.figures
    if any(value > getattr(claims, name) for name, value in steps.items()):
        of_columns = names.MEAN, names.SCALE, names.COLUMN_VARIANCES
        figures = {name: value for name, value in figures.items() if name not in of_columns}
    return replace(claims, ddof=ddof, figures=figures, **steps)  # type: ignore[arg-type]


def _of_fit(fit: Fit, stored: Stored) -> Claims:
    model = fit.result
    figures = {
        names.RATIOS: model.ratios,
        names.NOISE_VARIANCE: np.square([model.noise_deviation]),
        names.MEAN: model.mean,
        names.SCALE: model.scale,
        names.COUNTS: np.array([model.n_samples, len(model.components)], np.float64),
    }
    claims = Claims.of(model.components, model.variances, stored.n_columns)
    single = fit.dtype == np.float32
    return replace(claims, figures=figures, single_precision=single, whiten=fit.options.whiten)


def _of_estimator(pca: Any, stored: Stored) -> Claims:
    n, d = stored.table.shape
    is_svd = hasattr(pca, "singular_values_") and not hasattr(pca, "mean_")
    if not (hasattr(pca, "components_") and hasattr(pca, "explained_variance_")) or not (
        is_svd or hasattr(pca, "mean_")
    ):
        raise TypeError(
            f"audit cannot certify this {type(pca).__name__}: it needs a fitted PCA, "
            "IncrementalPCA or TruncatedSVD, or arrays given as components= and variances="
        )
    claims = Claims.of(pca.components_, pca.explained_variance_, d)
    k = len(claims.variances)
    lengths = dict.fromkeys([names.RATIOS, names.SINGULAR_VALUES], k) | {names.NOISE_VARIANCE: 1}
    figures = {
        name: _attribute(pca, attribute, lengths.get(name, d))
        for name, attribute in _ATTRIBUTES.items()
        if getattr(pca, attribute, None) is not None
    }
    n_seen = getattr(pca, "n_samples_", getattr(pca, "n_samples_seen_", n))
    figures[names.COUNTS] = np.array([n_seen, getattr(pca, "n_components_", k)], np.float64)
    if not is_svd:
        n_left_out = n_variances_found(pca, int(n_seen), d) - k
        whiten = bool(getattr(pca, "whiten", False))
        return replace(claims, figures=figures, n_left_out=n_left_out, whiten=whiten)
    # TruncatedSVD does not centre, yet reports the variances of its scores about their means.
    figures[names.SCORE_VARIANCES] = claims.variances
    figures[names.SCORE_RATIOS] = figures.pop(names.RATIOS)
    singular = figures.pop(names.SINGULAR_VALUES)
    claims = replace(claims, variances=singular * np.abs(singular) / n)
    return replace(claims, figures=figures, center=False, ddof=0)


def _attribute(estimator: Any, name: str, length: int) -> Floats:
    value = np.asarray(getattr(estimator, name), np.float64)
    if value.shape not in [(), (length,)]:
        raise ValueError(f"{name} has shape {value.shape}, but must hold {length} numbers")
    return np.broadcast_to(value, length)


def _with_record(claims: Claims, own: Model) -> Claims:
    """Our own model knows its conventions, and more digits of a mean that has not been edited."""
    shown = claims.figures[names.MEAN]
    is_intact = (shown == own.mean) | (shown == own.mean.astype(claims.limits.dtype))
    return replace(
        claims,
        center=own.center,
        standardize=own.standardize,
        ddof=own.ddof,
        mean_remainder=np.where(is_intact, (own.mean - shown) + own.mean_remainder, 0),
        n_left_out=len(own.mean) - len(claims.variances),
    )


def _behind_scaler(scaler: Any, claims: Claims) -> Claims:
    """The PCA saw (x − μ)/s. So for x, its mean is μ + s·mean, and its scale s·scale."""
    d, center = claims.components.shape[1], claims.center or bool(scaler.with_mean)
    if scaler.with_std and not center:
        raise TypeError(
            "audit cannot certify a Pipeline that scales by standard deviations and never "
            "centres; audit its last step: audit(pipeline[:-1].transform(X), pipeline[-1])"
        )
    s = _attribute(scaler, "scale_", d) if scaler.with_std else np.ones(d)
    shift = _attribute(scaler, "mean_", d) if scaler.with_mean else np.zeros(d)
    inner = claims.figures.get(names.MEAN, 0.0) + claims.mean_remainder
    figures = claims.figures | {names.SCALE: s * claims.figures.get(names.SCALE, 1.0)}
    figures[names.MEAN], remainder = (shift, s * inner) if scaler.with_mean else (s * inner, 0.0)
    figures.pop(names.COLUMN_VARIANCES, None)  # an IncrementalPCA's, of the scaled rows
    if scaler.with_std:
        figures[names.COLUMN_VARIANCES] = _attribute(scaler, "var_", d)
    return replace(
        claims,
        center=center,
        standardize=claims.standardize or bool(scaler.with_std),
        scale_ddof=None if claims.standardize else 0,
        figures=figures,
        mean_remainder=remainder,
    )


def _described(model: Any) -> str:
    package = type(model).__module__.partition(".")[0]
    return f"{package}.{'PCA' if isinstance(model, Fit) else type(model).__name__}"
