"""Independent checks of the answers that are timed, by NumPy, LAPACK and ARPACK.

Each returns None for a right answer, and otherwise a few words on what is wrong.
"""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, eigsh

# The references below square the data, so they are only good to this share of the top variance.
REFERENCE_ERROR = 1e-14


def promised_error(X: Any) -> float:
    return 1e-5 if X.dtype == np.float32 else 1e-10


def exceeds(what: str, error: Any, allowed: Any) -> str | None:
    excess = np.max(np.abs(error) / allowed)
    return None if excess <= 1 else f"{what} {excess:.1e} times the tolerance"


def centred(X: np.ndarray, weights: np.ndarray | None, standardize: bool) -> np.ndarray:
    """The float64 matrix A whose AᵀA is the covariance, or correlation, matrix."""
    A = X.astype(np.float64)
    for _ in range(2):  # the second pass removes the rounding error of the first mean
        A -= np.average(A, axis=0, weights=weights)
    if weights is None:
        A /= np.sqrt(len(A) - 1)
    else:
        A *= np.sqrt(weights / (weights.sum() - 1))[:, None]
    if standardize:
        lengths = np.linalg.norm(A, axis=0)
        A /= np.where(lengths > 0, lengths, 1)
    return A


def eigenpairs(V: np.ndarray, CV: np.ndarray, variances: np.ndarray, tol: float) -> str | None:
    """The columns of V are orthonormal, and C v = λ v as nearly as a right variance needs."""
    floor = REFERENCE_ERROR * variances[0]
    residuals = np.linalg.norm(CV - V * variances, axis=0)
    return (
        exceeds("orthogonality", V.T @ V - np.eye(V.shape[1]), tol)
        or exceeds("variance along an axis", (V * CV).sum(0) - variances, tol * variances + floor)
        # A variance's error is second order in the residual.
        or exceeds("residual", residuals, np.sqrt(tol) * variances + floor)
    )


def dense_fit(
    X: np.ndarray, pca: Any, weights: np.ndarray | None = None, standardize: bool = False
) -> str | None:
    A, tol = centred(X, weights, standardize), promised_error(X)
    # Rounding an axis to float32 leaves a residual that a variance of 0 has no room for.
    axes = pca.model_.components if hasattr(pca, "model_") else pca.components_
    V, variances = axes.T.astype(float), pca.explained_variance_.astype(float)
    tall = A.shape[0] >= A.shape[1]
    gram = A.T @ A if tall else A @ A.T
    expected = scipy.linalg.eigvalsh(gram)[::-1][: len(variances)]
    allowed = tol * np.abs(expected) + REFERENCE_ERROR * expected[0]
    return exceeds("variance", variances - expected, allowed) or eigenpairs(
        V, gram @ V if tall else A.T @ (A @ V), variances, tol
    )


def sparse_fit(X: scipy.sparse.csr_array, pca: Any) -> str | None:
    """The axes are eigenvectors, and Lanczos finds no larger variance outside their span."""
    (n, d), mean = X.shape, X.mean(axis=0)
    V, variances = pca.components_.T, pca.explained_variance_

    def covariance_times(B: np.ndarray) -> np.ndarray:
        return X.T @ (X @ B - mean @ B) / (n - 1)  # the scores sum to 0, so Xᵀ needs no centring

    def left_out_times(b: np.ndarray) -> np.ndarray:
        return covariance_times(b) - V @ (variances * (b @ V))

    left_out = LinearOperator((d, d), matvec=left_out_times, dtype=float)
    start = np.random.default_rng(0).standard_normal(d)
    largest_left = eigsh(left_out, k=1, which="LA", v0=start, tol=1e-2)[0][0]
    if largest_left > variances[-1] * (1 + 1e-6):
        return "a larger variance was left out"
    return eigenpairs(V, covariance_times(V), variances, promised_error(X))


def fit(X: Any, pca: Any) -> str | None:
    return sparse_fit(X, pca) if scipy.sparse.issparse(X) else dense_fit(X, pca)


def scores(X: np.ndarray, pca: Any, found: np.ndarray) -> str | None:
    model = pca.model_
    return _agrees("scores", found, (X - model.mean) @ model.components.T)


def float32_scores(X: np.ndarray, axes: np.ndarray, pca: Any, found: np.ndarray) -> str | None:
    """Each is within the promise of its component's deviation, if that has any."""
    deviations = np.sqrt(pca.explained_variance_.astype(float))
    real = deviations > np.sqrt(REFERENCE_ERROR) * deviations[0]
    errors = found - X @ axes.T.astype(float)
    return exceeds("score", errors[:, real], promised_error(found) * deviations[real])


def rows(scores: np.ndarray, pca: Any, found: np.ndarray) -> str | None:
    return _agrees("rows", found, scores @ pca.model_.components + pca.model_.mean)


def _agrees(what: str, found: np.ndarray, expected: np.ndarray) -> str | None:
    tol = 1e-5 if found.dtype == np.float32 else 1e-12
    return exceeds(what, found - expected, tol * np.abs(expected).max())


def covariance(X: np.ndarray, found: np.ndarray) -> str | None:
    expected = np.cov(X, rowvar=False)
    return exceeds("covariance", found - expected, 1e-12 * expected.max())


def eigensystem(A: np.ndarray, values: np.ndarray, V: np.ndarray) -> str | None:
    """LAPACK's acceptance test, 50·d·ulp, and agreement with its eigenvalues."""
    expected = np.linalg.eigvalsh(A)
    tol = 50 * A.shape[-1] * np.finfo(float).eps
    norm = np.abs(expected).max(axis=-1, keepdims=True)
    return (
        exceeds("eigenvalue", values - expected, tol * norm)
        or exceeds("residual", A @ V - V * values[..., None, :], tol * norm[..., None])
        or exceeds("orthogonality", V.swapaxes(-1, -2) @ V - np.eye(A.shape[-1]), tol)
    )
