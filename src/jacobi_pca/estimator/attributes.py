"""scikit-learn's fitted attributes: made from a `Fit`, and read back in case users edit them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..fit import Fit
from ..model import Model
from ..model.precision import suits_float32_axes

# After `partial_fit`, the first use of any of these solves for them all.
RESULTS = frozenset({
    "components_", "explained_variance_", "explained_variance_ratio_", "singular_values_",
    "mean_", "scale_", "noise_variance_", "n_components_",
})  # fmt: skip
FITTED = RESULTS | {"model_", "n_samples_", "n_features_in_", "feature_names_in_"}
_EDITABLE = [(field, field + "_") for field in ("components", "mean", "scale")]


def attributes_of(fit: Fit) -> dict[str, Any]:
    attributes = {} if fit.model is None else results_of(fit.model, fit.dtype)
    attributes["n_samples_"], attributes["n_features_in_"] = fit.counts.n_rows, fit.n_features
    if fit.names is not None:
        attributes["feature_names_in_"] = np.array(fit.names, dtype=object)
    return attributes


@np.errstate(over="ignore")
def results_of(model: Model, dtype: np.dtype[Any]) -> dict[str, Any]:
    """Only `components_` in float64 shares memory with the model, since it may be large."""
    results: dict[str, Any] = {
        "components_": model.components,
        "explained_variance_": np.square(model.deviations),
        "explained_variance_ratio_": model.ratios.copy(),
        "singular_values_": model.deviations * (model.total_weight - model.ddof) ** 0.5,
        "mean_": model.mean.copy(),
        "scale_": model.scale.copy(),
        "noise_variance_": np.float64(model.noise_deviation * model.noise_deviation),
    }
    if dtype.char != "d":
        results = {name: value.astype(dtype) for name, value in results.items()}
    results["n_components_"] = len(model.components)
    return results


def with_edits(model: Model, dtype: np.dtype[Any], attributes: dict[str, Any]) -> Model:
    """The model as `components_`, `mean_` and `scale_` now have it."""
    changes: dict[str, Any] = {}
    for field, name in _EDITABLE:
        if (shown := attributes[name]) is not (held := getattr(model, field)):
            rounded = held if dtype is held.dtype else held.astype(dtype)
            if not is_same(shown, rounded):
                changes[field] = _edited(field, np.asarray(shown, np.float64), held, rounded)
    if not changes:
        return model
    if "mean" in changes:
        changes["mean_remainder"] = np.where(changes["mean"] == model.mean, model.mean_remainder, 0)
    if "scale" in changes:  # the axes and the variances describe (x - mean) / scale, as before
        changes["column_deviations"] = model.column_deviations * abs(changes["scale"] / model.scale)
    return replace(model, **changes)


def for_projection(model: Model, dtype: np.dtype[Any], attributes: dict[str, Any]) -> Model:
    """`with_edits`; but where float32 axes are enough, `components_` itself, edited or not."""
    shown = attributes["components_"]
    if (
        dtype.char == "f"
        and type(shown) is np.ndarray
        and (shown.dtype, shown.shape) == (dtype, model.components.shape)
        and suits_float32_axes(model)
        and is_same(attributes["mean_"], model.mean.astype(dtype))
        and is_same(attributes["scale_"], model.scale.astype(dtype))
    ):
        return replace(model, components=shown)
    return with_edits(model, dtype, attributes)


def is_same(shown: Any, original: Any) -> bool:
    """Whether an attribute still has its type and its value."""
    if not (isinstance(shown, np.ndarray) and isinstance(original, np.ndarray)):
        return type(shown) is type(original) and bool(shown == original)
    if shown.shape != original.shape or shown.dtype != original.dtype:
        return False
    is_short = original.size < 2**13  # then its bytes are far quicker to compare
    return (is_short and shown.tobytes() == original.tobytes()) or np.array_equal(shown, original)


def _edited(field: str, shown: Floats, held: Floats, rounded: Floats) -> Floats:
    """An entry that is as it was, or has only changed sign, keeps the digits that float32 hid."""
    if shown.shape != held.shape:
        raise ValueError(f"{field}_ was given another shape than {held.shape}.")
    return np.where(shown == rounded, held, np.where(shown == -rounded, -held, shown))
