"""The routes from the data to its spectrum, and the choice among them.

Every route keeps the same promise of accuracy, so the choice is one of cost alone.
"""

from contextlib import suppress
from math import inf

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from ..data import Data
from ..data.base import Matrix, Transposed
from ..eigen import decompose_semidefinite
from ..eigen.basis import polish
from ..native.dense import DenseProducts
from .duplicates import Merged
from .krylov import InDoubt, Lanczos, TooSlow, basis_capacity, step_overhead
from .leading import leading
from .refinement import TRUSTED, refine, uncertainty
from .spectrum import Spectrum

SIZE_LIMIT = 20_000  # of the square matrix: 3.2 GB a copy
_FALLBACK_LIMIT = 6_000  # past this, a slow iteration goes on rather than form that matrix
_SMALL_BLOCK, _LARGE_BLOCK = 8, 16
_TOLERANCE, _STAGE_RANGE = 5e-11, 1e-3


class NothingVaries(ValueError):
    """There is no variance to analyse."""


class _TooRough(Exception):
    """Products rounded to float32 will not do for this data."""


def solve(data: Data, count: int) -> tuple[Data, Spectrum]:
    """At least the first `count` eigenpairs of AᵀA, and the data as it was measured for them."""
    size = min(data.n_rows, data.n_features)
    _check_size(size, count)
    if data.can_be_rough and not data.is_rough and _suits_iteration(size, count):
        with suppress(_TooRough):
            return solve(data.roughly(), count)
    # A row of weight w stands for w rows, but only while the scatter stays small.
    n_rows = max(data.counts.n_positive, min(data.counts.n_observations, 1000))
    is_tall = n_rows >= data.n_features or n_rows >= _count_varying(data)
    return data, tall(data, count) if is_tall else wide(data, count)


def tall(data: Data, count: int) -> Spectrum:
    """More rows than columns: the eigenvectors of the scatter AᵀA are the axes."""
    return _checked(_eigenpairs(data, data, count, data.n_features), data, data, count)


def wide(data: Data, count: int) -> Spectrum:
    """More columns than rows: if u is an eigenvector of the smaller AAᵀ, then Aᵀu is an axis."""
    A = Transposed(data)
    spectrum = _checked(_eigenpairs(A, data, count, data.n_rows), A, data, count)
    spectrum = spectrum.truncated(max(count, 1))
    stretched = spectrum.axes / np.sqrt(spectrum.values)[:, None]
    return spectrum._replace(axes=polish(data.transposed_times(stretched.T)))


def _eigenpairs(A: Matrix, data: Data, count: int, size: int) -> Spectrum:
    """Iterate on the data, or else on its scatter, for as long as that promises to be cheapest."""
    count = max(count, 1)
    if not _suits_iteration(size, count):
        return full(A, _scatter(A, data), data, count)

    can_form = size <= _FALLBACK_LIMIT or size * size <= min(SIZE_LIMIT**2, data.n_stored)
    by_scatter = data.square_cost(of_rows=A is not data)
    by_scatter += _expected_steps(count, _SMALL_BLOCK) * _step_on_scatter(size, count)
    with suppress(TooSlow):
        return _iterate_on_data(A, data, count, size, by_scatter if can_form else inf)
    G = _scatter(A, data)
    with suppress(TooSlow):
        try:
            return _iterate_on_scatter(A, data, count, G)
        except InDoubt:
            return _iterate_on_data(A, data, count, size, _jacobi_cost(len(G)))
    return full(A, G, data, count)


def _iterate_on_data(A: Matrix, data: Data, count: int, size: int, budget: float) -> Spectrum:
    block = _SMALL_BLOCK if count <= _SMALL_BLOCK // 2 or _is_cheap(data) else _LARGE_BLOCK
    step_cost = data.product_cost(block) + step_overhead(size, count, block)
    if budget < step_cost * _expected_steps(count, block):
        raise TooSlow
    _count_varying(data)
    if not _suits_iteration(A.size, count):  # without its constant columns it is small
        raise TooSlow
    tolerance, stage_range = (2e-6, 1e-2) if data.is_rough else (_TOLERANCE, _STAGE_RANGE)
    lanczos = Lanczos(
        lambda V: A.scatter_times(V)[0], A.diagonal, block, tolerance, stage_range, step_cost,
        budget / step_cost, is_formed=False,
    )  # fmt: skip
    return leading(A, lanczos, count)


def _iterate_on_scatter(A: Matrix, data: Data, count: int, G: Floats) -> Spectrum:
    if not _suits_iteration(len(G), count):
        raise TooSlow
    tolerance, step_cost = 2e-6 if data.is_rough else _TOLERANCE, _step_on_scatter(len(G), count)
    lanczos = Lanczos(
        DenseProducts(G).times, G.diagonal(), _SMALL_BLOCK, tolerance, _STAGE_RANGE, step_cost,
        _jacobi_cost(len(G)) / step_cost, is_formed=True,
    )  # fmt: skip
    return leading(A, lanczos, count)


def full(A: Matrix, G: Floats, data: Data, count: int) -> Spectrum:
    """Jacobi's method on all of G = AᵀA, and a second look at the data if that leaves a doubt."""
    if merged := Merged.if_any(A, G):
        spectrum = full(merged, merged.scatter(), data, count)
        return spectrum._replace(axes=merged.expand(spectrum.axes.T).T)
    values, axes = decompose_semidefinite(G)
    diagonal = G.diagonal()
    max_rank = min(data.counts.n_positive - data.options.center, data.n_rows)
    if UNIT_ROUNDOFF * diagonal.max() > TRUSTED * values[-1] and not data.is_rough:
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
            raise _TooRough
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
    if size > SIZE_LIMIT and basis_capacity(count, _LARGE_BLOCK) > SIZE_LIMIT // 2:
        raise ValueError(
            f"This fit needs a {size:,} x {size:,} matrix, and the limit is {SIZE_LIMIT:,}. "
            "Ask for fewer components, as an integer: n_components=50, for example."
        )


def _is_cheap(data: Data) -> bool:
    """Whether a product's cost is in its arithmetic, so that a wider block would save nothing."""
    return data.product_cost(_LARGE_BLOCK) > 1.9 * data.product_cost(_SMALL_BLOCK)


def _suits_iteration(size: int, count: int) -> bool:
    if size < count + basis_capacity(count, _LARGE_BLOCK) + 2 * _LARGE_BLOCK:
        return False
    iteration = _expected_steps(count, _SMALL_BLOCK) * _step_on_scatter(size, count)
    looks = 3 * _jacobi_cost(basis_capacity(count, _SMALL_BLOCK))
    return size > SIZE_LIMIT or iteration + looks < _jacobi_cost(size)


def _expected_steps(count: int, block: int) -> float:
    return 7 + 3 * count / block


def _step_on_scatter(size: int, count: int) -> float:
    return size * size * (2 * _SMALL_BLOCK + 24) + step_overhead(size, count, _SMALL_BLOCK)


def _jacobi_cost(size: int) -> float:
    return 30 * size**3 + 2000 * size**2
