"""`audit_eigh`: from a symmetric matrix and its claimed eigenpairs to a verdict."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices, as_numbers, refuse_non_finite
from ..eigen.symmetric import eigh, refuse_asymmetry
from .axes import AxisErrors
from .claims import Claims
from .figures import Matched, Units
from .interval import Interval
from .judge import judge_pairs
from .noise import Proof
from .record import record_of
from .result import AuditResult
from .scatter import mirror
from .stored import Stored, refuse_rounded
from .symmetric import symmetric_proofs
from .verdict import decide, tolerance_for


def audit_eigh(
    A: ArrayLike,
    w: ArrayLike,
    V: ArrayLike,
    *,
    digits: int | None = None,
    tolerance: float | None = None,
) -> AuditResult:
    """Bound the errors of an eigendecomposition of a real symmetric matrix, definite or not.

    Parameters
    ----------
    A : array-like of shape (d, d)
        The matrix. If it is symmetric only to within rounding, its lower triangle is used.
    w, V : array-like of shapes (d,) and (d, d)
        All its eigenvalues, in any order, and their unit eigenvectors in the columns of V.
    digits, tolerance : optional
        As for `audit`.

    Returns
    -------
    AuditResult
        As from `audit`, in the order of w. What it calls variances are the eigenvalues.

    Raises
    ------
    TypeError, ValueError
        If A is not square, finite and symmetric, or w and V do not fit it.
    """
    matrix = _read_matrix(A)
    d, symmetric = len(matrix), mirror(matrix.T)
    if np.shape(w) != (d,) or np.shape(V) != (d, d):
        raise ValueError(
            f"w and V must hold all {d} eigenpairs, with shapes {(d,)} and {(d, d)}; "
            f"got {np.shape(w)} and {np.shape(V)}"
        )
    claims = replace(
        Claims.of(np.transpose(V), w, d), has_unit_axes=True, center=False, ddof=0, is_pca=False
    )
    claims = claims if digits is None else claims.with_digits(digits)
    tolerance = tolerance_for(claims, tolerance)
    exponent = int(np.frexp(np.abs(symmetric).max())[1]) // 2
    ranks = _ranks(symmetric, claims)

    def judge(proof: Proof) -> AuditResult:
        matched = Matched(claims, proof, Units(exponent, Interval.of(1)), tolerance, ranks)
        return judge_pairs(matched, AxisErrors(matched), (d, d))

    with np.errstate(all="ignore"):
        result, _ = decide(symmetric_proofs(np.ldexp(symmetric, -2 * exponent)), judge)
    remark = "A is symmetric only to within rounding, so its lower triangle was audited."
    remarks = () if np.array_equal(matrix, symmetric) else (remark,)
    return replace(result, remarks=remarks, **record_of(Stored(A, None), claims))


def _ranks(A: Floats, claims: Claims) -> Indices:
    """From the largest claim down. Equal claims, as rounding makes them, go by their vectors."""
    places = np.zeros(len(A))
    if len(np.unique(claims.variances)) < len(A):
        places = np.abs(claims.components @ eigh(A)[1]).argmax(axis=1)
    return np.argsort(np.lexsort([-places, -claims.variances]))


def _read_matrix(given: Any) -> Floats:
    A = as_numbers(given, "A")
    if A.ndim != 2 or A.shape[0] != A.shape[1] or not A.size:
        raise ValueError(f"A must be one square matrix, but has shape {A.shape}.")
    refuse_non_finite(A, "A")
    refuse_asymmetry(A)
    refuse_rounded(given, matrix := np.array(A, np.float64))
    return matrix
