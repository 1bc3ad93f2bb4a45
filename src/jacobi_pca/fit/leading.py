"""The leading route: a few components of a large problem, without solving the rest."""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, slabs
from ..data.base import Matrix
from ..eigen.basis import project_out
from .krylov import Lanczos
from .refinement import TRUSTED, noise_level, refine, uncertainty
from .spectrum import Spectrum


def leading(A: Matrix, lanczos: Lanczos, count: int) -> Spectrum:
    """The first `count` eigenpairs, and what is known of the others."""
    values, axes = lanczos.leading_pairs(count)
    doubtful = np.flatnonzero(uncertainty(axes, A.diagonal) > TRUSTED * values)
    if len(doubtful):
        lanczos.check_doubt()
        values, axes = refine(A, values, axes, A.diagonal, doubtful)
    if np.count_nonzero(values) < count:
        return Spectrum(values[values > 0], axes[values > 0])
    by_column = A.diagonal - np.einsum("ij,i->j", np.square(axes), values)
    rest, images = float(by_column.sum()), lanczos.probes
    next_values, next_axes = lanczos.beyond
    if rest < 2.0**-24 * A.diagonal.sum():  # that subtraction cancelled too much
        rest, images = _measure_rest(A, axes, by_column, lanczos.random)
        next_values, next_axes = next_values[:0], next_axes[:0]
    if rest == 0:
        return Spectrum(values, axes)
    # For random unit vectors z, the mean of ‖Gz‖² is Σλ² / size (Hutchinson, 1990). The largest
    # terms would make that estimate noisy, so they are counted apart.
    known = np.concatenate([axes, next_axes])
    outside, _ = project_out(known, project_out(known, images / rest)[0])
    concentration = np.square(outside).sum() * A.size / len(outside)
    concentration += np.square(next_values / rest).sum()
    fewest, most = max(1.0, rest / values[-1]), float(A.size - count)
    return Spectrum(values, axes, rest, min(max(1 / max(concentration, 1 / most), fewest), most))


def _measure_rest(
    A: Matrix, axes: Floats, by_column: Floats, random: np.random.Generator
) -> tuple[float, Floats]:
    """The variance outside the axes, and G times some random unit vectors that lie outside too."""
    probes = random.standard_normal((8, A.size)) / np.sqrt(A.size)
    probes, _ = project_out(axes, project_out(axes, probes)[0])
    images, gram = A.scatter_times(probes.T, with_gram=True)
    if gram.trace() <= np.square(noise_level(probes, A.diagonal)).sum():
        return 0.0, images.T
    estimate = gram.diagonal().mean() * A.size
    # The diagonal of `Transposed` is an average, so there this takes every column or none.
    cancelled = np.flatnonzero(UNIT_ROUNDOFF * A.diagonal * A.size > 2.0**-32 * estimate)
    for part in slabs(len(cancelled), 8 * A.size):
        columns = cancelled[part]
        units = np.zeros((len(columns), A.size))
        units[np.arange(len(columns)), columns] = 1
        units, _ = project_out(axes, project_out(axes, units)[0])
        by_column[columns] = A.scatter_times(units.T, with_gram=True)[1].diagonal()
    return max(float(by_column.sum()), 0.0), images.T
