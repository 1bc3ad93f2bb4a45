"""The routes from the data to its spectrum, and the choice among them.

Every route keeps the same promise of accuracy, so the choice is one of cost alone.
"""

from collections.abc import Callable
from contextlib import suppress
from math import inf

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from ..data import Data
from ..data.base import Matrix, Transposed
from ..eigen import decompose_semidefinite
from ..eigen.basis import polish
from .krylov import Lanczos, TooSlow, basis_capacity, operator_of, step_overhead
from .leading import leading
from .refinement import TRUSTED, refine, uncertainty
from .spectrum import Spectrum

SIZE_LIMIT = 20_000  # of the square matrix: 3.2 GB a copy
_FALLBACK_LIMIT = 6_000  # past this, a slow iteration goes on rather than form that matrix
_SMALL_BLOCK, _LARGE_BLOCK = 8, 16


def solve(data: Data, count: int) -> tuple[Data, Spectrum]:
    """At least the first `count` eigenpairs of AᵀA, and the data as it was measured for them."""
    if data.can_be_rough and _suits_iteration(min(data.n_rows, data.n_features), count):
        rough = data.with_roughness(True)
        with suppress(TooSlow):
            spectrum = _solve(rough, count)
            if _survives_float32(spectrum, rough.diagonal):
                return rough, spectrum
    return data, _solve(data, count)


def _solve(data: Data, count: int) -> Spectrum:
    counts = data.counts
    _check_size(min(data.n_rows, data.n_features), count)
    # A row of weight w stands for w rows, but only while the scatter stays small.
    n_rows = max(counts.n_positive, min(counts.n_observations, 1000))
    if n_rows >= data.n_features or n_rows >= _count_varying(data):
        return tall(data, count)
    return wide(data, count)


def tall(data: Data, count: int) -> Spectrum:
    """More rows than columns: the eigenvectors of the scatter AᵀA are the axes."""
    return _eigenpairs(data, data, count, data.n_features)


def wide(data: Data, count: int) -> Spectrum:
    """More columns than rows: if u is an eigenvector of the smaller AAᵀ, then Aᵀu is an axis."""
    spectrum = _eigenpairs(Transposed(data), data, count, data.n_rows).truncated(count)
    if len(spectrum.values) == 0:
        return spectrum._replace(axes=np.empty((0, data.size)))
    stretched = spectrum.axes / np.sqrt(spectrum.values)[:, None]
    exact = data.with_roughness(False) if data.is_rough else data
    return spectrum._replace(axes=polish(exact.transposed_times(stretched.T)))


def _eigenpairs(A: Matrix, data: Data, count: int, size: int) -> Spectrum:
    """Iterate on the data, or else on its scatter, for as long as that promises to be cheapest."""
    count = max(count, 1)
    if not _suits_iteration(size, count):
        return full(A, _scatter(A, data), data, count)

    block = _SMALL_BLOCK if count <= _SMALL_BLOCK // 2 or _is_cheap(data) else _LARGE_BLOCK
    step_cost = data.product_cost(block) + step_overhead(size, count, block)
    budget = data.square_cost(of_rows=A is not data) / step_cost
    budget += _expected_steps(count, block) * _step_on_scatter(size, count) / step_cost
    if size > _FALLBACK_LIMIT and (size > SIZE_LIMIT or size * size > data.product_cost(1) / 50):
        budget = inf
    if budget > _expected_steps(count, block) and _suits_iteration(_size(A, data), count):
        with suppress(TooSlow):
            lanczos = _lanczos(lambda V: A.scatter_times(V)[0], A, data, block, step_cost, budget)
            return leading(A, lanczos, count)

    G = _scatter(A, data)
    if _suits_iteration(len(G), count):
        step_cost = _step_on_scatter(len(G), count)
        budget = _jacobi_cost(len(G)) / step_cost
        with suppress(TooSlow):
            lanczos = _lanczos(operator_of(G), A, data, _SMALL_BLOCK, step_cost, budget)
            spectrum = leading(A, lanczos, count)
            doubt = uncertainty(spectrum.axes, G.diagonal())
            if len(doubt) == count and (doubt <= TRUSTED * spectrum.values).all():
                return spectrum
    return full(A, G, data, count)


def full(A: Matrix, G: Floats, data: Data, count: int) -> Spectrum:
    """Jacobi's method on all of G = AᵀA, and a second look at the data if that leaves a doubt."""
    values, axes = decompose_semidefinite(G)
    diagonal = G.diagonal()
    max_rank = min(data.counts.n_positive - data.options.center, data.n_rows)
    if data.is_rough:  # whether that will do is judged later
        return Spectrum(*_positive(values, axes, max_rank)).truncated(count)
    if UNIT_ROUNDOFF * diagonal.max() > TRUSTED * values[-1]:
        doubts = uncertainty(axes, diagonal)
        doubtful = np.flatnonzero(doubts > TRUSTED * values)
        if len(doubtful) and doubtful[0] < max_rank:
            smallest_reported = min(values[:count][-1], values[count:].sum())
            if doubtful[0] < count or doubts[doubtful].sum() > 100 * TRUSTED * smallest_reported:
                values, axes = refine(A, values, axes, diagonal, doubtful)
    return Spectrum(*_positive(values, axes, max_rank))


def _positive(values: Floats, axes: Floats, max_rank: int) -> tuple[Floats, Floats]:
    rank = min(int(np.count_nonzero(values)), max_rank)
    return values[:rank], axes[:rank]


def _lanczos(
    multiply: Callable[[Floats], Floats],
    A: Matrix,
    data: Data,
    block: int,
    cost: float,
    budget: float,
) -> Lanczos:
    tolerance, stage_range = (2e-6, 1e-2) if data.is_rough else (5e-11, 1e-3)
    return Lanczos(multiply, A.diagonal, block, tolerance, stage_range, cost, budget)


def _survives_float32(spectrum: Spectrum, diagonal: Floats) -> bool:
    """Whether sums rounded to float32 are good to 1e-5: no variance comes of a cancellation."""
    values, axes, rest, _ = spectrum
    sizes = uncertainty(axes, diagonal) / UNIT_ROUNDOFF
    return bool((sizes <= 2 * values).all() and rest >= 0.01 * diagonal.sum())


def _scatter(A: Matrix, data: Data) -> Floats:
    G = A.scatter()
    _count_varying(data)
    return G


def _size(A: Matrix, data: Data) -> int:
    _count_varying(data)
    return A.size


def _count_varying(data: Data) -> int:
    if data.size == 0:
        kind = "constant" if data.options.center else "zero"
        raise ValueError(f"Every column of X is {kind}, so there is no variance to analyse.")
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
