"""Prove how far a claimed PCA is from the exact PCA of the stored numbers.

The audit certifies a basis of its own and then measures the claims against it. Our fit only
supplies a first guess, and every product that a bound rests on is NumPy's, so the bounds hold
even if our kernels are wrong. "Step n" in this package is that step of docs/audit-mathematics.md.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..fit import fit_model
from ..model import Model
from .causes import likely_causes
from .certificate import Certificate
from .claims import Claims, read_claims, read_data
from .findings import UNDECIDED
from .judge import judge
from .result import AuditResult
from .scatter import standardizing_factors
from .shifted import Shifted
from .tall import tall_certificates
from .wide import wide_certificates

__all__ = ["AuditResult", "audit"]

# Wide data that stays undecided gets the sharper d × d treatment, if d is at most this.
_MOST_FEATURES_FOR_SPLIT = 1024


def audit(
    X: Any,
    model: Any = None,
    *,
    components: ArrayLike | None = None,
    variances: ArrayLike | None = None,
    center: bool | None = None,
    standardize: bool | None = None,
    ddof: int | None = None,
    tolerance: float | None = None,
) -> AuditResult:
    """Bound the errors of a PCA of X, with all rounding in the check itself accounted for.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The data that was analysed. A memory map is read in blocks.
    model : fitted estimator, optional
        Our `PCA`, or scikit-learn's `PCA` or `IncrementalPCA`. It may be truncated or wrong.
    components, variances : array-like of shapes (k, d) and (k,), optional
        In place of a model: the leading axes, in rows, and their variances.
    center, standardize, ddof : optional
        The PCA that is meant. By default the model's own, or else True, False and 1.
    tolerance : float, optional
        The largest acceptable relative error of a variance, and sine of an axis's angle.
        By default 1e-6, or 1e-3 for claims in float32.

    Returns
    -------
    AuditResult
        Its `verdict` is "pass", "fail" or "undecided". Print it for a table.
    """
    array = read_data(X)
    conventions = {"center": center, "standardize": standardize, "ddof": ddof}
    claims = read_claims(X, array.shape, model, components, variances, conventions)
    if tolerance is None:
        tolerance = 1e-3 if claims.single_precision else 1e-6
    if not 0 < tolerance < 1:
        raise ValueError(f"tolerance must lie between 0 and 1; got {tolerance}")

    n, d = array.shape
    guess = _fit(array, claims, d if n >= d else 1)
    # Overflow to inf and division by zero are meant: they give true, if useless, bounds.
    with np.errstate(all="ignore"):
        data = Shifted(array, guess, claims.center, claims.standardize)
        best = None
        for certificate in _certificates(data, guess, claims):
            against = partial(
                judge, certificate=certificate, exponent=data.exponent, n=n, tol=float(tolerance)
            )
            result = against(claims)
            if best is None or _doubt(result) <= _doubt(best[0]):
                best = result, against
            if UNDECIDED not in result.verdicts:
                break
        assert best is not None
        result, against = best
        if result.verdict != "fail":
            return result
        return replace(
            result, causes=likely_causes(array, guess.mean, model, claims, result, against)
        )


def _fit(X: np.ndarray, claims: Claims, k: int) -> Model:
    return fit_model(X, k, center=claims.center, standardize=claims.standardize, ddof=claims.ddof)


def _certificates(data: Shifted, guess: Model, claims: Claims) -> Iterator[Certificate]:
    """Certificates in order of cost. Each is made only when the last left something undecided."""
    n, d, k = data.n_samples, data.n_features, len(claims.variances)
    factors, rho = standardizing_factors(data) if claims.standardize else (data.factors, 0.0)
    if n >= d:
        yield from tall_certificates(data, factors, rho, guess.components.T, k)
        return
    for certificate in wide_certificates(data, factors, rho, k):
        yield certificate
    if d <= _MOST_FEATURES_FOR_SPLIT:
        V = np.linalg.qr(_fit(data.X, claims, n).components.T, mode="complete").Q
        yield from tall_certificates(data, factors, rho, V, k, least_noise=certificate.noise[0])


def _doubt(result: AuditResult) -> tuple[bool, int]:
    return result.verdict == "undecided", int((result.verdicts == UNDECIDED).sum())
