"""Orthonormal bases, held as rows: extending, completing and polishing them."""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, Indices
from ..native import kernels
from ..native.dense import DenseProducts, matmul
from ..native.sizes import COMPLETION_BATCH

_MAX_POLISHES = 12  # each squares the error, or gains 16 digits
_INDEPENDENT = 1e-4  # a unit vector with less than this left of it is in the span already


def project_out(basis: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The rows less their parts in the span of the basis, and the coefficients of those parts."""
    if len(basis) == 0 or len(rows) == 0:
        return np.array(rows, order="C"), np.zeros((len(basis), len(rows)))
    products = DenseProducts(basis)
    coefficients = products.times(rows.T)
    return np.subtract(rows, products.transposed_times(coefficients).T, order="C"), coefficients


def outside_span(basis: Floats, rows: Floats, units: Floats | None = None) -> Floats:
    """The rows less their parts in the span of the basis, projected until that gains no more.

    A projection leaves u times what it removed. That can still be too much in a coordinate whose
    unit is huge, so errors are judged in `units`.
    """
    units = np.ones(rows.shape[1]) if units is None else units
    before = np.einsum("ij,j->i", np.abs(rows), units) if len(basis) else 0
    while len(basis):
        rows, _ = project_out(basis, rows)
        after = np.einsum("ij,j->i", np.abs(rows), units)
        if not (after < before / 2).any():
            break
        before = after
    return rows


def unit_vectors(indices: Indices, length: int) -> Floats:
    rows = np.zeros((len(indices), length))
    rows[np.arange(len(indices)), indices] = 1
    return rows


def scaled_to_peak(rows: Floats) -> Floats:
    """Each row over its largest entry, so that its squares are in range."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return np.divide(rows, np.where(largest > 0, largest, 1.0), order="C")


def orthonormalize(basis: Floats, rows: Floats, shortest: float) -> tuple[Floats, list[int]]:
    """Finish block Gram-Schmidt on rows that `project_out` returned (Barlow, Smoktunowicz 2013).

    Returns orthonormal rows, orthogonal to the basis, and which of the given rows they came from.
    """
    kept = kernels.jacobi.gram_schmidt(rows, shortest)
    rows, _ = project_out(basis, rows[: len(kept)])
    still_kept = kernels.jacobi.gram_schmidt(rows, 0.5)
    return rows[: len(still_kept)], [kept[index] for index in still_kept]


def complete_basis(axes: Floats, n_known: int) -> None:
    """Fill axes[n_known:] canonically: orthogonalise e₁, e₂, … in order against the rest."""
    n_missing = len(axes) - n_known
    if n_missing == 0:
        return
    is_touched = axes[:n_known].any(axis=0)
    if is_touched.all():
        axes[n_known:], _ = _complete(axes[:n_known], n_missing)
        return
    # A coordinate that no known axis touches is its own answer, and costs nothing.
    touched, untouched = np.flatnonzero(is_touched), np.flatnonzero(~is_touched)[:n_missing]
    known = axes[:n_known].take(touched, axis=1)
    found, origins = _complete(known, min(n_missing, len(touched) - n_known))

    places = np.argsort(np.argsort(np.concatenate([touched[origins], untouched])))
    of_found, of_untouched = places[: len(found)], places[len(found) :]
    missing = axes[n_known:]
    missing[:] = 0
    missing[np.ix_(of_found[of_found < n_missing], touched)] = found[of_found < n_missing]
    missing[of_untouched[of_untouched < n_missing], untouched[of_untouched < n_missing]] = 1


def _complete(known: Floats, count: int) -> tuple[Floats, Indices]:
    """`count` more orthonormal rows, and the index of the unit vector that each came from."""
    n_known, length = known.shape
    basis = np.concatenate([known, np.empty((count, length))])
    outside = 1 - np.einsum("ij,ij->j", known, known)  # of each unit vector, squared
    origins: list[int] = []
    while len(origins) < count:
        filled = n_known + len(origins)
        n_next = min(COMPLETION_BATCH, count - len(origins))
        candidates = np.flatnonzero(outside > _INDEPENDENT**2)[:n_next]
        if len(candidates) == 0:  # their squares add up to the number of rows still missing
            raise np.linalg.LinAlgError("The known axes are not orthonormal.")
        rows, _ = project_out(basis[:filled], unit_vectors(candidates, length))
        rows, kept = orthonormalize(basis[:filled], rows, _INDEPENDENT)
        basis[filled : filled + len(rows)] = rows
        origins.extend(candidates[kept])
        outside -= np.einsum("ij,ij->j", rows, rows)
        outside[candidates] = 0
    return basis[n_known:], np.array(origins, dtype=np.intp)


def polish(columns: Floats, deviations: Floats | None = None) -> Floats:
    """Orthonormal rows from nearly orthogonal columns, each corrected against those before it.

    If WᵀW = I + E + Eᵀ with E strictly upper triangular, then W(I - E) is orthonormal to O(E²).
    On axes with these `deviations` σ, a cosine between i and j correlates the scores σᵢ/σⱼ times as
    much, so then that product has to be small too.
    """
    for _ in range(_MAX_POLISHES):
        dots = DenseProducts(columns).scatter()[0]
        inverse_lengths = 1 / np.sqrt(dots.diagonal())
        cosines = np.triu(dots * inverse_lengths * inverse_lengths[:, None], 1)
        correction = (np.eye(len(dots)) - cosines) * inverse_lengths[:, None]
        columns = matmul(columns, correction)
        magnitudes = np.abs(cosines)
        left = magnitudes.sum(axis=0).max() ** 2
        if deviations is not None:
            squared = np.triu(
                matmul(magnitudes + magnitudes.T, magnitudes) + UNIT_ROUNDOFF * magnitudes, 1
            )
            left = max(left, (squared * deviations[:, None] / deviations).max())
        if not left > UNIT_ROUNDOFF:
            break
    return columns.T
