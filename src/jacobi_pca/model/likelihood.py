"""The Gaussian that a model implies: probabilistic PCA (Tipping and Bishop, 1999).

It has the model's variance along each axis, and the noise variance in every other direction. With
no noise it may be singular, and then lives on the span of the axes that have some variance.
"""

from typing import Any

import numpy as np

from ..arrays import Floats, row_squares, slabs
from ..eigen.basis import project_out
from ..native import kernels
from ..native.dense import DenseProducts, matmul
from . import Model
from .residuals import split_rows


def covariance(model: Model) -> Floats:
    """Vᵀ diag(λ - σ²) V + σ² I, in the data's units."""
    noise, deviations = model.noise_deviation, model.deviations
    excess = np.sqrt((deviations - noise).clip(min=0)) * np.sqrt(deviations + noise)
    matrix = _scatter(model.components * excess[:, None] * model.scale)
    matrix[np.diag_indices_from(matrix)] += np.square(noise * model.scale)
    return matrix


def precision(model: Model) -> Floats:
    """The inverse of `covariance`, or its pseudo-inverse."""
    axes, deviations = _spanning_axes(model)
    whitening = axes / deviations[:, None] / model.scale
    if model.noise_deviation > 0:
        inverse_noise = 1 / (model.noise_deviation * model.scale)
        return _scatter(whitening) + _complement(axes) * inverse_noise * inverse_noise[:, None]
    if model.standardize and len(axes) < len(model.mean):
        support, _ = _support(axes, model.scale)
        whitening = matmul(matmul(whitening, support.T), support)
    return _scatter(whitening)


def log_density(model: Model, X: Any) -> Floats:
    """At each row of X. Off the support of a singular Gaussian it is -inf, as in SciPy."""
    axes, deviations = _spanning_axes(model)
    n_outside = len(model.mean) - len(axes)
    noise = model.noise_deviation
    if noise > 0 or n_outside == 0:
        dimension = len(model.mean)
        log_volume = np.log(model.scale).sum() + (n_outside * np.log(noise) if n_outside else 0)
    else:
        dimension, log_volume = len(axes), _support(axes, model.scale)[1]
    constant = dimension * np.log(2 * np.pi) / 2 + np.log(deviations).sum() + log_volume

    if noise > 0:
        scores, q = split_rows(model, X, noise)
        squares = row_squares(scores / (deviations / noise)) + q  # of the Mahalanobis distance
    else:
        squares = row_squares(model.project(X, whiten=True))
        for rows in slabs(*X.shape) if n_outside else []:
            squares[rows][_is_off_support(model, axes, X[rows])] = np.inf
    return -squares / 2 - constant


def _complement(axes: Floats) -> Floats:
    """P = I - VᵀV. Rows that this cancels, of features in large units, come from P = PP."""
    P = np.eye(axes.shape[1]) - _scatter(axes)
    cancelled = np.flatnonzero(P.diagonal() < 0.5)
    if len(cancelled):
        rows, _ = project_out(axes, P[cancelled])
        P[cancelled], P[:, cancelled] = rows, rows.T
        P[np.ix_(cancelled, cancelled)] = _scatter(rows.T)
    return P


def _is_off_support(model: Model, axes: Floats, X: Any) -> Any:
    """Whether each row's residual is more than rounding, in the row or in the axes, explains."""
    centred = model.centred(X)
    residuals, _ = project_out(axes, centred)
    stored = np.finfo(X.dtype if X.dtype.kind == "f" else np.float64).eps
    extent = np.maximum(np.abs(centred).max(axis=1, keepdims=True), model.deviations[0])
    allowed = max(1e-9, 64 * stored) * extent + 4 * stored * np.abs(model.mean / model.scale)
    return (np.abs(residuals) > allowed).any(axis=1)


def _spanning_axes(model: Model) -> tuple[Floats, Floats]:
    rank = np.count_nonzero(model.deviations)
    return model.components[:rank], model.deviations[:rank]


def _support(axes: Floats, scale: Floats) -> tuple[Floats, float]:
    """An orthonormal basis of the scaled axes, and the log of the volume that they span."""
    if (scale == 1).all():
        return axes, 0.0
    scaled = axes * (scale / scale.max())
    basis = scaled.copy()
    kernels.jacobi.gram_schmidt(basis, 0.0)
    heights = np.abs(np.einsum("ij,ij->i", basis, scaled)) * scale.max()
    return basis, float(np.log(heights).sum())


def _scatter(rows: Floats) -> Floats:
    return DenseProducts(rows).scatter()[0].copy()
