"""The whole of PCA in plain NumPy, to read and to step through.

Centre the columns, form their covariance, rotate it until it is diagonal, sort, project. `steps`
rotates as Golub and Van Loan do (Matrix Computations, section 8.5). `one_sided` reaches the same
answer with less work, and is what `PCA` runs. The tests hold the kernels to this file.

Each rotation is a few lines of Python, so keep to a hundred columns or so.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import UNIT_ROUNDOFF, Floats, as_matrix, refuse_non_finite

MAX_SWEEPS = 60


class Step(NamedTuple):
    """One rotation, and the matrices after it."""

    sweep: int  # counted from 1
    p: int  # the rotation turns axes p and q ...
    q: int
    degrees: float  # ... by this angle, from p toward q
    A: Floats  # Vᵀ (the original) V, with A[p, q] now 0
    V: Floats  # the product of the rotations so far


class Result(NamedTuple):
    """What `PCA` calls `explained_variance_`, `components_` and `fit_transform(X)`."""

    variances: Floats
    components: Floats
    scores: Floats


def centre(X: ArrayLike) -> Floats:
    """Subtract each column's mean. Rows are samples."""
    X = _finite_matrix(X)
    X = X - X[0]  # so that a constant column becomes exactly 0
    return X - X.mean(axis=0)


def covariance(X: ArrayLike) -> Floats:
    """C = ZᵀZ / (n − 1), where Z is X centred."""
    Z = centre(X)
    if len(Z) < 2:
        raise ValueError("A covariance needs at least two rows.")
    return Z.T @ Z / (len(Z) - 1)


def rotation(app: float, aqq: float, apq: float) -> Floats:
    """The 2 × 2 rotation R, by at most 45°, that makes Rᵀ [[app, apq], [apq, aqq]] R diagonal."""
    if apq == 0:
        return np.eye(2)
    theta = (aqq - app) / (2 * apq)
    sign = 1 if theta >= 0 else -1  # never 0: equal diagonal entries call for 45°
    t = sign / (abs(theta) + math.hypot(1, theta))  # the smaller root of t² + 2θt − 1 = 0
    c = 1 / math.hypot(1, t)
    s = t * c
    return np.array([[c, s], [-s, c]])


def steps(A: ArrayLike) -> Iterator[Step]:
    """Jacobi's method: sweep the pairs p < q, zeroing each A[p, q], until all are negligible."""
    A = _symmetric_matrix(A)
    V = np.eye(len(A))
    for sweep in range(1, MAX_SWEEPS + 1):
        rotated = False
        for p, q in combinations(range(len(A)), 2):
            app, aqq, apq = A.item(p, p), A.item(q, q), A.item(p, q)
            # Judging A[p, q] by its own two diagonal entries keeps small eigenvalues accurate.
            if abs(apq) <= UNIT_ROUNDOFF * math.sqrt(abs(app)) * math.sqrt(abs(aqq)):
                continue
            R = rotation(app, aqq, apq)
            A, V = A.copy(), V.copy()  # earlier steps keep their own matrices
            A[:, [p, q]] = A[:, [p, q]] @ R
            A[[p, q], :] = R.T @ A[[p, q], :]
            A[p, q] = A[q, p] = 0  # true but for rounding
            V[:, [p, q]] = V[:, [p, q]] @ R
            rotated = True
            yield Step(sweep, p, q, math.degrees(math.asin(R[1, 0])), A, V)
        if not rotated:
            return
    raise _not_converged()


def off_diagonal_norm(A: Floats) -> float:
    """The size of what lies off the diagonal. A rotation lowers its square by 2·A[p, q]²."""
    return math.hypot(*A[~np.eye(len(A), dtype=bool)])


def eigh(A: ArrayLike) -> tuple[Floats, Floats]:
    """Eigenvalues in ascending order, and eigenvectors in columns: what the last step leaves."""
    A = _symmetric_matrix(A)
    V = np.eye(len(A))
    for step in steps(A):
        A, V = step.A, step.V
    order = np.argsort(np.diag(A), kind="stable")
    return np.diag(A)[order], V[:, order]


def cholesky(A: ArrayLike) -> Floats:
    """L with A = L Lᵀ, for a covariance A. It has a column for each direction that varies.

    Each column is what the feature with the most variance left explains of all the features.
    """
    A = _symmetric_matrix(A)
    # Each feature is judged by its own variance, so that one in small units is not taken for noise.
    rounding = 2 * (8 + math.sqrt(len(A))) * UNIT_ROUNDOFF * abs(np.diag(A))
    left, L = A, np.empty((len(A), 0))
    while (is_alive := np.diag(left) > rounding).any():
        pivot = np.argmax(np.diag(left) * is_alive)
        noise = np.sqrt(rounding) * math.sqrt(rounding[pivot])
        column = np.where(is_alive | (abs(left[pivot]) > noise), left[pivot], 0)
        column /= math.sqrt(left[pivot, pivot])
        left, L = left - np.outer(column, column), np.column_stack([L, column])
    if abs(left).max() > 8 * len(A) ** 2 * UNIT_ROUNDOFF * abs(A).max():
        raise ValueError("A has a negative eigenvalue, so it has no Cholesky factor. Use eigh.")
    return L


def one_sided(A: ArrayLike) -> tuple[Floats, Floats]:
    """What `eigh` returns, for a covariance A, by the method that `PCA` runs.

    Write A = L Lᵀ. Rotating two columns of L changes L Lᵀ not at all, and Jacobi's rotation for
    their dot products makes them orthogonal. Once all are, A = Σ ‖l‖² (l/‖l‖)(l/‖l‖)ᵀ over the
    columns l: their squared lengths are the eigenvalues, and their directions the eigenvectors.
    """
    L = cholesky(A)
    for _ in range(MAX_SWEEPS):
        L, rotated = _longest_first(L), False
        for p, q in combinations(range(L.shape[1]), 2):
            x, y = L[:, p], L[:, q]
            xx, yy, xy = float(x @ x), float(y @ y), float(x @ y)
            # A cosine is measured to within a few u, so one under 16u counts as 0.
            if abs(xy) > 16 * UNIT_ROUNDOFF * math.sqrt(xx) * math.sqrt(yy):
                L[:, [p, q]] = L[:, [p, q]] @ rotation(xx, yy, xy)
                rotated = True
        if not rotated:
            values = np.square(L).sum(axis=0)
            vectors = _completed(L / np.sqrt(values))
            return np.pad(values, (0, len(L) - len(values)))[::-1], vectors[:, ::-1]
    raise _not_converged()


def pca(X: ArrayLike, n_components: int | None = None, *, standardize: bool = False) -> Result:
    """Principal components of the rows of X, the largest variance first."""
    Z = centre(X)
    if standardize:
        deviations = np.sqrt(np.diag(covariance(Z)))
        Z = Z / np.where(deviations > 0, deviations, 1)
    k = min(Z.shape) if n_components is None else n_components
    if k not in range(min(Z.shape) + 1):
        raise ValueError(f"n_components must be an integer from 0 to {min(Z.shape)}, not {k!r}.")

    values, vectors = eigh(covariance(Z))
    variances, components = values[::-1][:k], vectors.T[::-1][:k]
    for axis in components:  # −v is as good as v, so make the first of the largest entries positive
        largest = axis[np.argmax(abs(axis) >= abs(axis).max() * (1 - 1e-12))]
        axis *= np.sign(largest)
    return Result(variances, components, Z @ components.T)


def _longest_first(L: Floats) -> Floats:
    return L[:, np.argsort(-np.square(L).sum(axis=0), kind="stable")]


def _completed(V: Floats) -> Floats:
    """Add the eigenvectors for 0: what is left of e₁, e₂, … once the others are taken out."""
    for left in np.eye(len(V)):
        for _ in range(2):  # the second time removes the rounding of the first
            left = left - V @ (V.T @ left)
        if (length := math.hypot(*left)) > 1e-4:
            V = np.column_stack([V, left / length])
    return V


def _not_converged() -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(f"Jacobi's method did not converge in {MAX_SWEEPS} sweeps.")


def _finite_matrix(X: ArrayLike) -> Floats:
    matrix = as_matrix(X).astype(np.float64)
    refuse_non_finite(matrix)
    return matrix


def _symmetric_matrix(A: ArrayLike) -> Floats:
    A = _finite_matrix(A)
    if A.shape != A.T.shape or abs(A - A.T).max() > 1e-12 * abs(A).max():
        raise ValueError("Jacobi's method needs a square, symmetric matrix.")
    return A
