"""The routes from the data to its spectrum, and the choice among them.

Every route keeps the same promise of accuracy, so the choice is one of cost alone.
"""

from contextlib import suppress

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from ..data import Data
from ..data.base import Matrix, Transposed
from ..eigen.basis import polish
from ..eigen.semidefinite import cholesky_if_above, count_enough, decompose_semidefinite
from ..native.dense import DenseProducts
from . import costs
from .duplicates import Merged
from .krylov import InDoubt, Lanczos, TooRough, TooSlow
from .leading import leading
from .refinement import TRUSTED, refine, uncertainty
from .spectrum import Spectrum

SIZE_LIMIT = 20_000  # of the square matrix: 3.2 GB a copy
_FALLBACK_LIMIT = 6_000  # past this, a slow iteration goes on rather than form that matrix


class NothingVaries(ValueError):
    """There is no variance to analyse."""


def solve(data: Data, count: int, share: float | None = None) -> tuple[Data, Spectrum]:
    """At least the first `count` eigenpairs of AᵀA, and the data as it was measured for them.

    Given a share, fewer will do if they hold more than that share of the variance.
    """
    size = min(data.n_rows, data.n_features)
    _check_size(size, count)
    if data.can_be_rough and not data.is_rough and _suits_iteration(size, count):
        with suppress(TooRough):
            return solve(data.roughly(), count)
    return data, (tall if _is_tall(data) else wide)(data, count, share)


def square_root(data: Data) -> Floats:
    """F with FᵀF = AᵀA, for standardized data: √Λ V, or the cheaper Cholesky factor.

    That will do if no eigenvalue of the correlation matrix is small enough to be in doubt.
    """
    count = min(data.n_rows, data.n_features)
    _check_size(count, count)
    if _is_tall(data):
        G = _scatter(data, data)
        if (R := cholesky_if_above(G, UNIT_ROUNDOFF / TRUSTED)) is not None:
            return R
        values, axes, *_ = full(data, G, data, count)
    else:
        values, axes, *_ = wide(data, count)
    return axes * np.sqrt(values)[:, None]


def _is_tall(data: Data) -> bool:
    # A row of weight w stands for w rows, but only while the scatter stays small.
    n_rows = max(data.counts.n_positive, min(data.counts.n_observations, 1000))
    return n_rows >= data.n_features or n_rows >= _count_varying(data)


def tall(data: Data, count: int, share: float | None = None) -> Spectrum:
    """More rows than columns: the eigenvectors of the scatter AᵀA are the axes."""
    return _checked(_eigenpairs(data, data, count, share, data.n_features), data, data, count)


def wide(data: Data, count: int, share: float | None = None) -> Spectrum:
    """More columns than rows: if u is an eigenvector of the smaller AAᵀ, then Aᵀu is an axis."""
    A = Transposed(data)
    spectrum = _checked(_eigenpairs(A, data, count, share, data.n_rows), A, data, count)
    spectrum = spectrum.truncated(spectrum.count_for(share) if share else max(count, 1))
    stretched = spectrum.axes / np.sqrt(spectrum.values)[:, None]
    return spectrum._replace(axes=polish(data.transposed_times(stretched.T)))


def _eigenpairs(A: Matrix, data: Data, count: int, share: float | None, size: int) -> Spectrum:
    """Iterate on the data, or else on its scatter, for as long as that promises to be cheapest."""
    count = max(count, 1)
    if not _suits_iteration(size, count):
        G = _scatter(A, data)
        if share and _suits_iteration(len(G), 16):
            with suppress(TooSlow):
                return _iterate_on_scatter(A, data, count_enough(G, share), G)
        return full(A, G, data, count)

    on_data = costs.on_data(data, size, count, of_rows=A is not data)
    can_form = size <= _FALLBACK_LIMIT or size * size <= min(SIZE_LIMIT**2, data.n_stored)
    with suppress(TooSlow):
        return _iterate_on_data(A, data, count, on_data if can_form else on_data.unlimited())
    G = _scatter(A, data)
    with suppress(TooSlow):
        try:
            return _iterate_on_scatter(A, data, count, G)
        except InDoubt:
            return _iterate_on_data(A, data, count, on_data.until(costs.jacobi(len(G))))
    return full(A, G, data, count)


def _iterate_on_data(A: Matrix, data: Data, count: int, plan: costs.Plan) -> Spectrum:
    if plan.budget < plan.expected_steps:
        raise TooSlow
    _count_varying(data)
    if not _suits_iteration(A.size, count):  # without its constant columns it is small
        raise TooSlow
    lanczos = Lanczos(lambda V: A.scatter_times(V)[0], A.diagonal, plan, data.is_rough, False)
    return leading(A, lanczos, count)


def _iterate_on_scatter(A: Matrix, data: Data, count: int, G: Floats) -> Spectrum:
    if not _suits_iteration(len(G), count):
        raise TooSlow
    plan = costs.on_scatter(len(G), count)
    lanczos = Lanczos(DenseProducts(G).times, G.diagonal(), plan, data.is_rough, True)
    return leading(A, lanczos, count)


def full(A: Matrix, G: Floats, data: Data, count: int) -> Spectrum:
    """Jacobi's method on all of G = AᵀA, and a second look at the data if that leaves a doubt."""
    if merged := Merged.if_any(A, G):
        spectrum = full(merged, merged.scatter(), data, count)
        return spectrum._replace(axes=merged.expand(spectrum.axes.T).T)
    values, axes = decompose_semidefinite(G)
    max_rank = min(data.counts.n_positive - data.options.center, data.n_rows)
    if UNIT_ROUNDOFF * values[0] > TRUSTED * values[-1] and not data.is_rough:
        diagonal = np.maximum(G.diagonal(), A.diagonal)  # they differ only for `Transposed`
        doubts = uncertainty(axes, diagonal)
        doubtful = np.flatnonzero(doubts > TRUSTED * values)
        if len(doubtful) and doubtful[0] < max_rank:
            smallest_reported = min(values[:count][-1], values[count:].sum())
            if doubtful[0] < count or doubts[doubtful].sum() > 100 * TRUSTED * smallest_reported:
                values, axes = refine(A, values, axes, diagonal, doubtful)
    rank = min(int(np.count_nonzero(values)), max_rank)
    return Spectrum(values[:rank], axes[:rank])


def _checked(spectrum: Spectrum, A: Matrix, data: Data, count: int) -> Spectrum:
    """Sums rounded to float32 are good to 1e-5 only if no variance comes of a cancellation."""
    if data.is_rough:
        values, axes, rest, _ = spectrum.truncated(count)
        uncancelled = uncertainty(axes, A.diagonal) / UNIT_ROUNDOFF
        if (uncancelled > 2 * values).any() or rest < 0.01 * A.diagonal.sum():
            raise TooRough
    return spectrum


def _scatter(A: Matrix, data: Data) -> Floats:
    G = A.scatter()
    _count_varying(data)
    return G


def _count_varying(data: Data) -> int:
    if data.size == 0:
        kind = "constant" if data.options.center else "zero"
        raise NothingVaries(f"Every column of X is {kind}, so there is no variance to analyse.")
    return data.size


def _check_size(size: int, count: int) -> None:
    if size > SIZE_LIMIT and costs.basis_capacity(count, max(costs.BLOCKS)) > SIZE_LIMIT // 2:
        raise ValueError(
            f"This fit needs a {size:,} x {size:,} matrix, and the limit is {SIZE_LIMIT:,}. "
            "Ask for fewer components, as an integer: n_components=50, for example."
        )


def _suits_iteration(size: int, count: int) -> bool:
    return costs.has_room(size, count) and (size > SIZE_LIMIT or costs.beats_jacobi(size, count))
