"""What is to be audited: the stored data, and the variances and axes claimed for it."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, as_matrix, column_names, is_sparse
from ..fit.adoption import recorded_model


@dataclass(frozen=True)
class Claims:
    """The leading variances and axes of a PCA, with the conventions that it says it follows."""

    components: Floats  # (k, d)
    variances: Floats  # (k,)
    center: bool
    standardize: bool
    ddof: int
    single_precision: bool


def read_data(given: Any) -> np.ndarray:
    """The data as an array that holds exactly the numbers given."""
    if is_sparse(given):
        raise TypeError("audit cannot certify sparse data; pass X.toarray()")
    X = as_matrix(given)
    if X.dtype.kind == "f" and _rounded(given, X):
        raise ValueError(
            "audit cannot certify numbers that change on conversion to float64, such as long "
            "doubles, or a list with integers beyond 2**53 among floats; convert X to one type"
        )
    return X


def _rounded(given: Any, X: np.ndarray) -> bool:
    if given is X:
        return False
    if hasattr(given, "columns"):
        # In a frame, each column has a type of its own.
        columns = (c for _, c in given.items()) if hasattr(given, "items") else iter(given)
        pairs = [(np.asarray(column), X[:, k]) for k, column in enumerate(columns)]
    else:
        pairs = [(np.asarray(given, dtype=object if isinstance(given, list | tuple) else None), X)]
    for before, after in pairs:
        if before.dtype.kind in "iu" and getattr(X, "tails", None) is not None:
            continue  # what a frame's integers lost is in the tails
        if before.dtype.kind in "iu":
            # NumPy would compare these as floats. Python compares an int with a float exactly.
            large = np.abs(after) >= 2.0 ** (np.finfo(X.dtype).nmant + 1)
            before, after = before[large].astype(object), after[large]
        # NaN differs from itself, and gets its own message from the fit.
        if before.dtype != after.dtype and ((before != after) & ~np.isnan(after)).any():
            return True
    return False


def read_claims(
    X: Any,
    shape: tuple[int, ...],
    model: Any,
    components: Any,
    variances: Any,
    conventions: dict[str, Any],
) -> Claims:
    """Take the claims from a fitted model or from arrays. Stated conventions override a model's."""
    if model is None and (components is None or variances is None):
        raise TypeError("audit needs a fitted model, or both components= and variances=")
    if model is not None:
        if components is not None or variances is not None:
            raise TypeError("give audit either a model or components= and variances=, not both")
        _refuse_unsupported(model, X)
        components, variances = model.components_, model.explained_variance_

    fitted = recorded_model(model)
    center, standardize, ddof = (
        getattr(fitted, name, default) if conventions[name] is None else conventions[name]
        for name, default in [("center", True), ("standardize", False), ("ddof", 1)]
    )
    if shape[0] < 2:
        raise ValueError(f"PCA needs at least 2 rows, but X has {shape[0]}")
    if not 0 <= operator.index(ddof) < shape[0]:
        raise ValueError(f"ddof must be at least 0 and less than the {shape[0]} rows; got {ddof}")

    axes, values = np.atleast_2d(components), np.atleast_1d(np.squeeze(variances))
    if axes.dtype.kind not in "iuf" or values.dtype.kind not in "iuf":
        raise TypeError("components and variances must hold real numbers")
    _refuse_malformed(axes, values, shape[1])
    single = any(a.dtype.kind == "f" and a.dtype.itemsize < 8 for a in (axes, values))
    axes, values = axes.astype(np.float64), values.astype(np.float64)
    return Claims(axes, values, bool(center), bool(standardize), int(ddof), single)


def _refuse_unsupported(model: Any, X: Any) -> None:
    if hasattr(model, "steps"):
        raise TypeError(
            "audit cannot certify a Pipeline; audit its PCA on the data that reaches it: "
            "audit(pipeline[:-1].transform(X), pipeline[-1])"
        )
    if not all(hasattr(model, name) for name in ("components_", "explained_variance_", "mean_")):
        raise TypeError(
            f"audit cannot certify this {type(model).__name__}: it needs a fitted PCA or "
            "IncrementalPCA, or arrays given as components= and variances="
        )
    if getattr(recorded_model(model), "weighted", False):
        raise ValueError(
            "audit cannot certify a model fitted with sample weights; if they are whole "
            "numbers, repeat the rows and pass the model's arrays as components= and variances="
        )
    names, fitted_names = column_names(X), getattr(model, "feature_names_in_", None)
    if names is not None and fitted_names is not None and names != list(fitted_names):
        raise ValueError("the columns of X differ, in name or order, from those the model saw")


def _refuse_malformed(axes: np.ndarray, values: np.ndarray, d: int) -> None:
    if axes.ndim != 2 or axes.shape[1] != d:
        advice = "; transpose it (R and MATLAB put axes in columns)" if len(axes) == d else ""
        raise ValueError(
            f"components has shape {axes.shape}, but each row must be an axis with one entry "
            f"for each of the {d} columns of X{advice}"
        )
    if not 1 <= len(axes) <= d:
        raise ValueError(f"there must be between 1 and {d} components; got {len(axes)}")
    if values.shape != (len(axes),):
        raise ValueError(f"{len(axes)} components need as many variances; got shape {values.shape}")
    for problem, rows in [
        ("has a variance of NaN", np.isnan(values)),
        ("has NaN or infinity in its axis", ~np.isfinite(axes).all(axis=1)),
        ("has an axis of zeros, which is no direction", ~axes.any(axis=1)),
    ]:
        if rows.any():
            raise ValueError(f"component {rows.argmax() + 1} {problem}")
