"""The routes from the data to its spectrum, and the choice among them.

Every route keeps the same promise of accuracy, so the choice is one of cost alone.
"""

from contextlib import suppress

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF, Floats
from ..data import Data
from ..data.base import Matrix, Transposed
from ..eigen.basis import polish
from ..eigen.semidefinite import cholesky_if_above, count_enough, decompose_semidefinite
from ..native.dense import DenseProducts
from . import costs
from .bounds import TOLERANCE, scatter_error
from .estimates import Estimates, estimate
from .krylov import InDoubt, Lanczos, TooRough, TooSlow
from .leading import leading
from .refinement import refine
from .rough import holds_up
from .spectrum import Spectrum
from .wide_refinement import refine_wide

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
    if data.can_be_rough and _suits_iteration(size, count):
        with suppress(TooRough):
            rough = data.roughly()
            spectrum = _eigenpairs(_smaller_side(rough), rough, count, None)
            if holds_up(rough, spectrum.truncated(max(count, 1))):
                return rough, spectrum
    return data, _eigenpairs(_smaller_side(data), data, count, share)


def square_root(data: Data) -> tuple[Floats, Floats | None]:
    """F with FᵀF = AᵀA, for standardized data: √Λ V and Λ, or the cheaper Cholesky factor alone.

    That will do if no eigenvalue of the correlation matrix is small enough to be in doubt.
    """
    count = min(data.n_rows, data.n_features)
    _check_size(count, count)
    G = _scatter(A := _smaller_side(data), data)
    floor = scatter_error(A.depth, A.size) / TOLERANCE
    if A is data and (R := cholesky_if_above(G, floor)) is not None:
        return R, None
    values, axes, *_ = full(A, G, data, count)
    return axes * np.sqrt(values)[:, None], values


def _smaller_side(data: Data) -> Matrix:
    """Tall data is solved through AᵀA, and wide data through the smaller AAᵀ."""
    # A row of weight w stands for w rows, but only while the scatter stays small.
    n_rows = max(data.counts.n_positive, min(data.counts.n_observations, 1000))
    is_tall = n_rows >= data.n_features or n_rows >= _count_varying(data)
    return data if is_tall else Transposed(data)


def _eigenpairs(A: Matrix, data: Data, count: int, share: float | None) -> Spectrum:
    """Iterate on the data, or else on its scatter, for as long as that promises to be cheapest."""
    count, size = max(count, 1), data.n_features if A is data else data.n_rows
    if not _suits_iteration(size, count):
        G = _scatter(A, data)
        if share and _suits_iteration(len(G), 16):
            with suppress(TooSlow):
                return _iterate_on_scatter(A, data, count_enough(G, share), G, share)
        return full(A, G, data, count, share)

    on_data = costs.on_data(data, size, count, of_rows=A is not data)
    can_form = size <= _FALLBACK_LIMIT or size * size <= min(SIZE_LIMIT**2, data.n_stored)
    with suppress(TooSlow):
        return _iterate_on_data(A, data, count, on_data if can_form else on_data.unlimited())
    if size > SIZE_LIMIT and A.size > SIZE_LIMIT:
        raise _beyond_doubled_precision()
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
    try:
        spectrum = leading(A, Lanczos(A.scatter_times, plan, data.is_rough, False), count)
    except InDoubt:
        if A is data:
            raise
        # Rounding belongs to the columns, and only AᵀA keeps them apart.
        return _iterate_on_data(data, data, count, plan)
    return _with_axes(A, data, spectrum, count)


def _iterate_on_scatter(
    A: Matrix, data: Data, count: int, G: Floats, share: float | None = None
) -> Spectrum:
    if not _suits_iteration(len(G), count):
        raise TooSlow
    lanczos = Lanczos(DenseProducts(G).times, costs.on_scatter(len(G), count), data.is_rough, True)
    return _with_axes(A, data, leading(A, lanczos, count), count, share)


def full(A: Matrix, G: Floats, data: Data, count: int, share: float | None = None) -> Spectrum:
    """Jacobi's method on all of G = AᵀA, and a second look at the data if that leaves a doubt."""
    if data.is_rough:
        return _with_axes(A, data, _rough_spectrum(A, G, count), count)
    # Centred rows add up to 0. Lifted to the top, that null axis comes out first, and cleanly.
    is_lifted = A is not data and data.needs_centring
    if is_lifted:
        G += np.outer(A.null_axes, A.null_axes * (2 * G.trace()))
    scales = G.diagonal() if A is data else np.maximum(G.diagonal(), A.diagonal)
    pairs = estimate(G, scales, scatter_error(A.depth, len(G)))
    pairs = pairs.pick(slice(1, None)) if is_lifted else pairs
    max_rank = min(data.counts.n_positive - data.options.center, data.n_rows, len(pairs.values))
    spectrum = _first(pairs, max_rank)
    if pairs.suffice(min(spectrum.count_for(share) if share else count, max_rank), max_rank):
        return _with_axes(A, data, spectrum, count, share)
    if A is data:
        return _first(refine(data, pairs), max_rank).without_noise(data.diagonal)

    if pairs.suit_plain_scores(scales):
        return _with_axes(A, data, _first(refine(A, pairs), max_rank), count, share)
    if not share and 8 * count <= A.size:
        with suppress(TooSlow):  # that holds a few rows, where `refine_wide` holds them all
            plan = costs.on_data(data, data.size, count, of_rows=False)
            return _iterate_on_data(data, data, count, plan.until(costs.wide_look(data)))
    if (refined := refine_wide(data, pairs, scales)) is not None:
        return _first(refined, max_rank).without_noise(data.diagonal)
    if data.size > _FALLBACK_LIMIT:
        raise _beyond_doubled_precision()
    return full(data, data.scatter(), data, count, share)


def _rough_spectrum(A: Matrix, G: Floats, count: int) -> Spectrum:
    """The check afterwards sees only the pairs that are kept, so none may be hidden from it."""
    values, axes = decompose_semidefinite(G)
    hidden = scatter_error(A.depth, len(G), FLOAT32_ROUNDOFF) * G.diagonal().max()
    if count > len(G) or values[count - 1] <= 2 * hidden:
        raise TooRough
    return Spectrum(values[values > 0], axes[values > 0])


def _first(pairs: Estimates, count: int) -> Spectrum:
    values, axes, _ = pairs if count >= len(pairs.values) else pairs.pick(slice(count))
    return Spectrum(values, axes)


def _beyond_doubled_precision() -> ValueError:
    return ValueError(
        "Some columns of X depend exactly on one another, and are over 1e20 times as large as its "
        "smallest spreads. In a table of this size, drop one of them or use standardize=True."
    )


def _with_axes(
    A: Matrix, data: Data, spectrum: Spectrum, count: int, share: float | None = None
) -> Spectrum:
    """If u is an eigenvector of AAᵀ, then Aᵀu is an axis."""
    if A is data:
        return spectrum
    spectrum = spectrum.truncated(spectrum.count_for(share) if share else count)
    stretched = spectrum.axes / np.sqrt(spectrum.values)[:, None]
    return spectrum._replace(axes=polish(data.transposed_times(stretched.T)))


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
