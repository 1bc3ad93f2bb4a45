"""Well-known reasons for a failed audit. These are informed guesses; no verdict rests on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..fit import fit_model
from .claims import Claims
from .findings import OUTSIDE, WITHIN
from .result import AuditResult


def likely_causes(
    X: np.ndarray,
    mean: Floats,
    model: Any,
    claims: Claims,
    result: AuditResult,
    judge: Callable[[Claims], AuditResult],
) -> tuple[str, ...]:
    """Explain a failure. `judge` audits altered claims against the same certificate."""
    fitted_rows = getattr(model, "n_samples_", getattr(model, "n_samples_seen_", len(X)))
    if fitted_rows != len(X):
        return (f"the model was fitted to {int(fitted_rows):,} rows, but X has {len(X):,}",)
    causes = list(_slips(claims, result, judge))
    if not causes and (result.variance_verdicts == OUTSIDE).any():
        causes = list(_other_conventions(X, claims, result))
    return tuple(causes or _inaccuracies(mean, model, claims, result))


def _slips(
    claims: Claims, result: AuditResult, judge: Callable[[Claims], AuditResult]
) -> Iterator[str]:
    """Right answers, wrongly handed over: undoing the slip makes them pass."""
    n, d = result.shape
    a, axes = claims.variances, claims.components
    if (result.variance_verdicts == OUTSIDE).any():
        repairs = {
            "these are standard deviations (R's sdev); square them": a * a,
            "these are singular values; square them and divide by n - 1": a * a / (n - claims.ddof),
            "these are sums of squares; divide them by n - 1": a / (n - claims.ddof),
            "the variances are in ascending order, as eigh gives them; reverse them": a[::-1],
        }
        if claims.standardize:
            mixed = "the columns were scaled with divisor {} but the variances divide by {}"
            repairs[mixed.format("n", "n - 1") + ", as after StandardScaler"] = a * (n - 1) / n
            repairs[mixed.format("n - 1", "n")] = a * n / (n - 1)
        else:
            ddof, used = (1, "n - 1") if claims.ddof == 0 else (0, "n")
            advice = f"the variances divide by {used}; if that is meant, pass ddof={ddof}"
            repairs[advice] = a * (n - ddof) / (n - claims.ddof)
        for cause, variances in repairs.items():
            if (judge(replace(claims, variances=variances)).variance_verdicts == WITHIN).all():
                yield cause
                break
    if len(axes) == d and (result.angle_verdicts == OUTSIDE).any() and axes.any(axis=0).all():
        for candidate in (axes.T, axes.T[::-1]):
            if (judge(replace(claims, components=candidate)).angle_verdicts == WITHIN).all():
                yield "the axes are in columns, as R and MATLAB give them; transpose them"
                break


def _other_conventions(X: np.ndarray, claims: Claims, result: AuditResult) -> Iterator[str]:
    """Right answers to another question: the leading variances match another kind of PCA."""
    n, k = len(X), min(len(claims.variances), 3, min(X.shape) - 1) or 1
    if not (result.variance_verdicts[:k] == OUTSIDE).any():
        return
    for name, word in [("center", "centred"), ("standardize", "standardized")]:
        conventions = {"center": claims.center, "standardize": claims.standardize}
        conventions[name] = used = not conventions[name]
        try:
            variances = fit_model(X, k, **conventions).variances
        except ValueError:  # Constant data has an uncentred PCA but no centred one.
            continue
        if any(
            np.allclose(claims.variances[:k], variances * factor, rtol=result.tolerance, atol=0)
            for factor in (1, n / (n - 1), (n - 1) / n)
        ):
            done = word if used else f"not {word}"
            yield f"the data was {done}; if that is meant, pass {name}={used}"


def _inaccuracies(mean: Floats, model: Any, claims: Claims, result: AuditResult) -> Iterator[str]:
    """Wrong answers, with errors no larger than a known weakness of method would give."""
    a, exact = claims.variances, result.variance_bounds
    failed = result.verdicts == OUTSIDE
    # Errors as changes to the covariance matrix; an axis turns by at most change / gap.
    gaps = np.abs(np.diff(exact[:, 0], prepend=np.inf, append=0))
    turned = result.angle_bounds[:, 0] * np.minimum(gaps[:-1], gaps[1:])
    change = np.maximum.reduce([a - exact[:, 1], exact[:, 0] - a, turned])[failed].max()
    rounding = 100 * float(np.finfo(np.float32 if claims.single_precision else np.float64).eps)
    largest, offset = exact[0, 1], 0 if claims.standardize else mean @ mean

    truncated = len(a) < min(result.shape)
    if change <= rounding * largest:
        yield (
            "the errors are at the rounding level of the largest variance, which swamps small "
            "variances when columns are nearly collinear or in very different units"
        )
    elif change <= rounding * offset:
        yield (
            f"the mean is {np.sqrt(offset / largest):.1g} times the spread, and a method that "
            "subtracts it after multiplying loses the variance to cancellation"
        )
    elif getattr(model, "_fit_svd_solver", None) == "randomized":
        yield "scikit-learn's randomized solver stops before it has converged"
    elif hasattr(model, "batch_size") and truncated:
        yield "IncrementalPCA drops the later components after every batch"
    elif change <= 1e-2 * largest and _few_digits(claims.components):
        yield "the numbers were rounded for printing; export all their digits"


def _few_digits(axes: Floats) -> bool:
    return bool((np.round(axes, 6) == axes).all() and (np.round(axes, 1) != axes).any())
