"""A second look at wide data, for the variances that forming AAᵀ left in doubt.

If W holds the eigenvectors of AAᵀ, the rows of Z = WA are the axes times their singular values.
With W in plain doubles, each row keeps u times the largest column, which can dwarf its own length.
So Z is held in doubled precision, and it is Z that is turned, again and again, until its rows are
orthogonal. Each turn changes a column by about u² of its own length, whatever the others' units.
"""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Doubled, Floats, slabs
from ..data import Data
from ..eigen.basis import polish, project_out
from ..native.dense import DenseProducts, matmul
from . import bounds
from .bounds import TOLERANCE
from .estimates import Estimates, estimate

_MAX_TURNS = 64  # a turn settles some six more digits of the deviations, and floats span 350


def refine_wide(data: Data, pairs: Estimates) -> Estimates | None:
    """The settled eigenpairs of AᵀA, from estimates of those of AAᵀ that need doubling.

    None if even doubled precision is too coarse; see `_is_above_floor`.
    """
    A = data.A
    gain, strips = A.gain, slabs(A.n_columns, A.n_rows)
    # Under the rounding of the shortest column, a variance is noise whatever its axis.
    least_noise = 4 * UNIT_ROUNDOFF**2 * data.diagonal.min()
    turn = project_out(A.mean_direction, pairs.axes)[0] * A.weights.all_roots()
    is_doubled = _is_short(pairs)
    Z: list[Doubled] = []  # a strip at a time, and without the gains
    for _ in range(_MAX_TURNS):
        H = np.zeros((len(turn), len(turn)))
        for index, strip in enumerate(strips):
            part = Z[index] if index < len(Z) else A.doubled_columns(strip)
            Z[index : index + 1] = [part := _turned(part, turn, is_doubled)]
            H += DenseProducts(part.high * gain[strip]).gram()
        pairs = estimate(H, H.diagonal(), bounds.scatter_error(A.n_columns, len(H)))
        turn = pairs.axes
        is_doubled = _is_short(pairs) & (not pairs.suit_plain_scores(H.diagonal()))
        is_found = pairs.is_settled & (pairs.values > least_noise)
        if (pairs.ceilings[~is_found] <= least_noise).all():
            values, turn, doubts = pairs.pick(is_found)
            turn /= np.sqrt(values)[:, None]
            columns = np.concatenate([matmul(Z.pop(0).high.T, turn.T) for _ in strips])
            columns *= gain[:, None]
            found = Estimates(values, polish(columns, np.sqrt(values)), doubts)
            return found if _is_above_floor(found, data.diagonal) else None
    raise np.linalg.LinAlgError(f"The smallest variances did not settle in {_MAX_TURNS} turns.")


def _is_above_floor(pairs: Estimates, diagonal: Floats) -> bool:
    """Errors of u² in a large column vanish with its own axis, unless others depend on it exactly.

    So each variance must clear the floor of the columns that the larger ones leave in play, unless
    its part in every column is only that column's rounding.
    """
    n_clear = 0
    while n_clear < len(pairs.values):
        floor = bounds.floor_of(UNIT_ROUNDOFF**2, bounds.reach(pairs.axes[:n_clear], diagonal))
        if pairs.values[n_clear] <= floor:
            parts = np.square(pairs.axes[n_clear:]) * pairs.values[n_clear:, None]
            return bool((parts <= 4 * UNIT_ROUNDOFF**2 * diagonal).all())
        n_clear = int(np.count_nonzero(pairs.values > floor))
    return True


def _is_short(pairs: Estimates) -> np.ndarray:
    """A row's plain rounding passes to any row that it is later taken from, so it has to be small
    beside them all. That is so if no row cancels far, or if this one is among the longest.
    """
    return TOLERANCE * pairs.values < pairs.doubts.max()


def _turned(Z: Doubled, turn: Floats, is_doubled: np.ndarray) -> Doubled:
    high, low = np.zeros((2, len(turn), Z.high.shape[1]))
    if not is_doubled.all():
        high[~is_doubled] = matmul(turn[~is_doubled], Z.high)
    if is_doubled.any():
        rows = DenseProducts(Z.high, tails=Z.low)
        high[is_doubled], low[is_doubled] = rows.doubled_combinations(turn[is_doubled])
    return Doubled(high, low)
