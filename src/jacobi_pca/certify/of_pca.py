"""`audit`: from a table and a claimed PCA to a verdict."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .causes import likely_causes
from .claims import SCORES, Claims
from .judge import judge_pca
from .models import read_model, with_conventions
from .record import record_of
from .result import AuditResult
from .routes import Prover
from .stored import Stored
from .verdict import decide, tolerance_for


def audit(
    X: Any,
    model: Any = None,
    scores: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int | None = None,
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
    X : array-like or sparse matrix of shape (n, d)
        The data that was analysed. A memory map is read in blocks.
    model : fitted estimator, optional
        Our `PCA`; scikit-learn's `PCA`, `IncrementalPCA` or `TruncatedSVD`; or a `Pipeline` of a
        `StandardScaler` and one of those. Every result that it holds is judged.
    scores : array-like of shape (n, k), optional
        The scores of X, to be judged too.
    sample_weight : array-like of shape (n,), optional
        The weights of the fit.
    digits : int, optional
        The decimals that the claims were rounded to. A claim then passes if the exact value could
        round to it.
    components, variances : array-like of shapes (k, d) and (k,), optional
        In place of a model: the leading axes, in rows, and their variances.
    center, standardize, ddof : optional
        The PCA that is meant. By default the model's own, or else True, False and 1.
    tolerance : float, optional
        The largest acceptable relative error of a figure, and sine of an axis's angle.
        By default 1e-6, or 1e-3 for claims in float32.

    Returns
    -------
    AuditResult
        Its `verdict` is "pass", "fail" or "undecided", and it is true only if it passed.
        `not_judged` lists what the claim did not show. Print it for a table.

    Raises
    ------
    TypeError, ValueError
        If the data or the claims are malformed, or are of a kind that cannot be certified.
    """
    stored = Stored(X, sample_weight)
    # Overflow to inf and division by zero are meant: they give true, if useless, bounds.
    with np.errstate(all="ignore"), ThreadPoolExecutor(1) as beside:
        claims = read_claims(
            stored, model, scores, digits, components, variances,
            center=center, standardize=standardize, ddof=ddof,
        )  # fmt: skip
        tolerance = tolerance_for(claims, tolerance)

        prover = Prover(stored, claims.components, claims.center, claims.standardize)
        # Hashing takes as long as a few fits, so it starts only once the data cannot be refused.
        record = beside.submit(record_of, stored, claims)
        judge = partial(judge_pca, prover=prover, tolerance=tolerance)
        result, proof = decide(prover.proofs(tolerance), partial(judge, claims))
        result = replace(result, **_qualifications(stored, claims), **record.result())
        if result.verdict != "fail":
            return result
        causes = likely_causes(prover, model, claims, result, partial(judge, proof=proof))
        return replace(result, causes=causes)


def read_claims(
    stored: Stored,
    model: Any = None,
    scores: ArrayLike | None = None,
    digits: int | None = None,
    components: ArrayLike | None = None,
    variances: ArrayLike | None = None,
    **conventions: Any,
) -> Claims:
    if model is None:
        if components is None or variances is None:
            raise TypeError("audit needs a fitted model, or both components= and variances=")
        claims = Claims.of(components, variances, stored.n_columns)
    elif components is not None or variances is not None:
        raise TypeError("give audit either a model or components= and variances=, not both")
    else:
        claims = read_model(model, stored)
    claims = with_conventions(claims, stored, **conventions)
    claims = claims if scores is None else claims.with_scores(scores, stored.table.shape[0])
    return claims if digits is None else claims.with_digits(digits)


def _qualifications(stored: Stored, claims: Claims) -> dict[str, Any]:
    not_judged, remarks = claims.not_judged, []
    if SCORES in claims.figures and stored.kept is not None:
        not_judged += ("scores of rows without weight",)
    if claims.may_be_squares:
        remarks.append(
            "The variances may be the squares of rounded standard deviations, and pass as such."
        )
    return {"not_judged": not_judged, "remarks": tuple(remarks)}
