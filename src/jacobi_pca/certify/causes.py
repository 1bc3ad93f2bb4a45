"""Well-known reasons for a failed audit. These are informed guesses; no verdict rests on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from .claims import COUNTS, MEAN, RATIOS, SCALE, Claims
from .findings import OUTSIDE, WITHIN
from .printout import column_list
from .result import AuditResult
from .routes import Prover, guess

Judge = Callable[[Claims], AuditResult]


def likely_causes(
    prover: Prover, model: Any, claims: Claims, result: AuditResult, judge: Judge
) -> tuple[str, ...]:
    """Explain a failure. `judge` audits altered claims against the same proof."""
    if COUNTS in result.checks and result.checks[COUNTS].verdicts[0] == OUTSIDE:
        n_fitted = claims.figures[COUNTS][0]
        return (f"the model was fitted to {n_fitted:,.0f} rows, but X has {result.shape[0]:,}",)
    n = np.float64(prover.Z.data.stored.total_weight)  # NumPy's float, since n − 1 may be 0
    pairs = replace(claims, figures={})
    causes = list(_slips(pairs, result, judge, n))
    if not causes and (result.variance_verdicts == OUTSIDE).any():
        causes = list(_other_conventions(prover, claims, result, n))
    causes = causes or list(_other_figures(prover, claims, result))
    return tuple(causes or _inaccuracies(prover.guess.mean, model, pairs, result, judge))


def _slips(claims: Claims, result: AuditResult, judge: Judge, n: float) -> Iterator[str]:
    """Right answers, wrongly handed over: undoing the slip makes them pass."""
    a, axes = claims.variances, claims.components
    if (result.variance_verdicts == OUTSIDE).any():
        repairs = {
            "these are standard deviations (R's sdev); square them": a * a,
            "these are singular values; square them and divide by n - 1": a * a / (n - claims.ddof),
            "the variances are in ascending order, as eigh gives them; reverse them": a[::-1],
        }
        repairs |= {cause: a / factor for cause, factor in _factors(claims, result, n).items()}
        for cause, variances in repairs.items():
            if (judge(replace(claims, variances=variances)).variance_verdicts == WITHIN).all():
                yield cause
                break
    is_square = len(axes) == axes.shape[1] and axes.any(axis=0).all()
    if is_square and (result.angle_verdicts == OUTSIDE).any():
        for candidate in (axes.T, axes.T[::-1]):
            if (judge(replace(claims, components=candidate)).angle_verdicts == WITHIN).all():
                yield "the axes are in columns, as R and MATLAB give them; transpose them"
                break


def _factors(claims: Claims, result: AuditResult, n: float) -> dict[str, float]:
    """What all the variances may have been multiplied by: the usual factors, and then any."""
    exact = result.variance_bounds[0, 0]
    total = exact / result.ratio_bounds[0, 0]
    usual = {
        "n - 1, so they are sums of squares; divide them by it": n - 1,
        "n, so they are sums of squares, as statsmodels' eigenvals are; divide them by it": n,
        "1 over their total, so they are shares": 1 / total,
        "100 over their total, so they are percentages": 100 / total,
    }
    every = "every variance is {:.7g} times the exact one".format
    factors = {f"{every(factor)}: that is {name}": factor for name, factor in usual.items()}
    if claims.standardize:
        mixed = "the columns were scaled with divisor {} but the variances divide by {}"
        factors[mixed.format("n", "n - 1") + ", as after StandardScaler"] = n / (n - 1)
        factors[mixed.format("n - 1", "n")] = (n - 1) / n
    else:
        ddof, used = (1, "n - 1") if claims.ddof == 0 else (0, "n")
        advice = f"the variances divide by {used}; if that is meant, pass ddof={ddof}"
        factors[advice] = (n - claims.ddof) / (n - ddof)
    if np.count_nonzero(~result.is_noise) > 1:  # one variance is always some factor off
        factors[every(claims.variances[0] / exact)] = claims.variances[0] / exact
    return factors


def _other_conventions(
    prover: Prover, claims: Claims, result: AuditResult, n: float
) -> Iterator[str]:
    """Right answers to another question: the leading variances match another kind of PCA."""
    stored = prover.Z.data.stored
    k = min(len(claims.variances), 3, stored.n_rows - 1, stored.n_columns - 1) or 1
    if not (result.variance_verdicts[:k] == OUTSIDE).any():
        return
    for name, word in [("center", "centred"), ("standardize", "standardized")]:
        conventions = {"center": claims.center, "standardize": claims.standardize}
        conventions[name] = used = not conventions[name]
        try:
            variances = guess(stored, k, **conventions).variances
        except ValueError:  # Constant data has an uncentred PCA but no centred one.
            continue
        if any(
            np.allclose(
                claims.variances[:k], variances * factor, result.tolerance, claims.half_step
            )
            for factor in (1, n / (n - 1), (n - 1) / n, n - 1, n)
        ):
            done = word if used else f"not {word}"
            yield f"the data was {done}; if that is meant, pass {name}={used}"


def _other_figures(prover: Prover, claims: Claims, result: AuditResult) -> Iterator[str]:
    """Slips in the rest of a model."""
    failed = {name: check.verdicts == OUTSIDE for name, check in result.checks.items()}
    is_rescaled = np.any(failed.get(RATIOS, False)) and np.isclose(claims.figures[RATIOS].sum(), 1)
    if is_rescaled and (result.variance_verdicts == WITHIN).all():
        yield "the ratios are shares of the variance that was kept, not of all of it"
    if SCALE in failed and (columns := failed[SCALE] & failed[MEAN]).any():
        factors = claims.figures[MEAN][columns] / prover.guess.mean[columns]
        scales = claims.figures[SCALE][columns] / prover.guess.scale[columns]
        if np.allclose(factors, scales, 1 / (prover.Z.data.n_rows - 1), 0):
            yield f"the model saw {column_list(result, columns)} in other units"


def _inaccuracies(
    mean: Floats, model: Any, claims: Claims, result: AuditResult, judge: Judge
) -> Iterator[str]:
    """Wrong answers, with errors no larger than a known weakness of method would give."""
    a, exact = claims.variances, result.variance_bounds
    failed = (result.variance_verdicts == OUTSIDE) | (result.angle_verdicts == OUTSIDE)
    if not failed.any():
        return
    axes = claims.components
    digits = next((n for n in range(2, 10) if (axes.round(n) == axes).all()), None)
    if digits and claims.digits is None and judge(claims.with_digits(digits)).verdict == "pass":
        yield f"the figures were rounded for printing; if that is meant, pass digits={digits}"
        return
    # Errors as changes to the covariance matrix; an axis turns by at most change / gap.
    gaps = np.abs(np.diff(exact[:, 0], prepend=np.inf, append=0))
    turned = result.angle_bounds[:, 0] * np.minimum(gaps[:-1], gaps[1:])
    change = np.maximum.reduce([a - exact[:, 1], exact[:, 0] - a, turned])[failed].max()
    rounding = 100 * float(claims.limits.eps)
    largest, offset = exact[0, 1], 0 if claims.standardize else mean @ mean

    pca = model.steps[-1][1] if hasattr(model, "steps") else model
    solver = getattr(pca, "_fit_svd_solver", getattr(pca, "algorithm", None))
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
    elif solver == "randomized":
        yield "scikit-learn's randomized solver stops before it has converged"
    elif hasattr(pca, "batch_size") and len(a) < min(result.shape):
        yield "IncrementalPCA drops the later components after every batch"
