"""Recovering the variances that forming AᵀA rounded away.

The scatter G = AᵀA has errors of about u √(Gₗₗ Gₘₘ), so an eigenvalue with axis v is uncertain by
u Σ Gₗₗ vₗ². Where columns are nearly collinear that can exceed the eigenvalue itself. But the axes
are still nearly right, so the scores Av are small, and their products can be formed accurately by
reading the data again. That gives the scatter in the basis of the axes, nearly diagonal and graded,
which Jacobi's method solves to high relative accuracy (Demmel and Veselić, 1992).
"""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, Indices
from ..data.base import Matrix
from ..eigen import decompose_semidefinite
from ..native.dense import DenseProducts, matmul

TRUSTED = 1e-13  # a relative uncertainty, a thousandth of what is promised
_MAX_PASSES = 6
_SMALL_ANGLE = 2.0**-30  # its square is below rounding, so first order is exact


def uncertainty(axes: Floats, diagonal: Floats) -> Floats:
    """Of each eigenvalue, from rounding the entries of a matrix with this diagonal."""
    return UNIT_ROUNDOFF * np.einsum("ij,j->i", np.square(axes), diagonal)


def noise_level(axes: Floats, diagonal: Floats) -> Floats:
    """How long the vector of scores Av can come out, by rounding alone, when it should be zero.

    Each of the d terms of a score is rounded, and so is each of the d partial sums.
    """
    of_terms = 4 * np.einsum("ij,j->i", np.abs(axes), np.sqrt(diagonal))
    of_sums = np.sqrt(np.einsum("ij,j->i", np.square(axes), diagonal)) * (len(diagonal) ** 0.5 / 2)
    return UNIT_ROUNDOFF * (of_terms + of_sums)


def refine(
    A: Matrix, values: Floats, axes: Floats, diagonal: Floats, doubtful: Indices
) -> tuple[Floats, Floats]:
    """Correct a complete set of eigenpairs of AᵀA. Variances that are only noise become 0."""
    for _ in range(_MAX_PASSES):
        # The doubtful columns of H = V AᵀA Vᵀ. The rest of H is the diagonal `values`.
        image, gram = A.scatter_times(axes[doubtful].T, with_gram=True)
        coupling = matmul(axes, image)
        coupling[doubtful] = gram
        values[doubtful] = gram.diagonal()
        noise, as_measured = noise_level(axes, diagonal), values.copy()

        _drop_noise(coupling, values, doubtful, noise)
        involved = _turn_small_angles(coupling, values, axes, doubtful)
        H = np.diag(values[involved])
        places = np.searchsorted(involved, doubtful)
        H[:, places], H[places] = coupling[involved], coupling[involved].T
        unknown = np.maximum(np.square(noise), 64 * UNIT_ROUNDOFF * as_measured)[involved]
        is_empty = H.diagonal() <= unknown
        H[is_empty], H[:, is_empty] = 0, 0

        values[involved], rotation = decompose_semidefinite(H)
        axes[involved] = matmul(rotation, axes[involved])
        # H may hide small variances in its turn, as G did.
        hidden = uncertainty(rotation, as_measured[involved])
        is_noise = values[involved] + 64 * hidden <= noise_level(axes[involved], diagonal) ** 2
        values[involved[is_noise]] = 0
        doubtful = involved[(hidden > TRUSTED * values[involved]) & ~is_noise]
        if len(doubtful) == 0:
            order = np.argsort(-values, kind="stable")
            return values[order], axes[order]
    raise np.linalg.LinAlgError(f"The smallest variances did not settle in {_MAX_PASSES} passes.")


def _drop_noise(coupling: Floats, values: Floats, doubtful: Indices, noise: Floats) -> None:
    """Noise in the scores of an axis in large units would pass for a tie to one in small units."""
    lengths = np.sqrt(values)
    sizes = np.abs(coupling)
    sizes[doubtful, np.arange(len(doubtful))] = 0
    clear_lengths = np.where(lengths > 8 * noise, lengths, np.inf)
    if (sizes > 0.3 * np.outer(clear_lengths, clear_lengths[doubtful])).any():
        return  # H is far from diagonal, and changing single entries could make it indefinite
    explained = (np.outer(noise, lengths[doubtful]) + np.outer(lengths, noise[doubtful])) / 4
    harmless = _SMALL_ANGLE * np.repeat(values[:, None], len(doubtful), axis=1)
    harmless[doubtful] = np.maximum(harmless[doubtful], harmless[doubtful].T)
    coupling[(sizes <= explained) & (sizes > harmless)] = 0


def _turn_small_angles(
    coupling: Floats, values: Floats, axes: Floats, doubtful: Indices
) -> Indices:
    """Apply at once all the tiny rotations, of angle Hₛₜ / (Hₛₛ - Hₜₜ), that free a trusted axis s.

    Returns the axes that are still coupled, which are usually just the doubtful ones.
    """
    gaps = values[:, None] - values[doubtful]
    is_small = np.abs(coupling) <= _SMALL_ANGLE * np.minimum(abs(gaps), values[:, None])
    is_free = np.logical_and.reduce(is_small, axis=1)
    is_free[doubtful] = False
    angles = np.divide(
        coupling, gaps, out=np.zeros_like(gaps), where=is_free[:, None] & (gaps != 0)
    )
    before = axes[doubtful]
    axes[doubtful] -= DenseProducts(axes).transposed_times(angles).T
    axes += matmul(angles, before)
    correction = matmul(angles.T, coupling)
    coupling[doubtful] -= (correction + correction.T) / 2
    return np.flatnonzero(~is_free)
