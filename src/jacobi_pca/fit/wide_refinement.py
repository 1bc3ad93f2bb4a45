"""A second look at wide data, for the variances that forming AAᵀ left in doubt.

If U holds the eigenvectors of AAᵀ, the rows of Z = UA are the axes times their singular values.
With U in plain doubles, each row keeps u times the largest column, which can dwarf its own length.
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

_MAX_TURNS = 64  # a turn settles seven more digits of the spectrum, and floats span 350
# An entry of Z under this share of its column's length is set to 0. That moves no variance above
# the noise level by TOLERANCE, and it removes the errors of about u² that the turns leave.
_NEGLIGIBLE = UNIT_ROUNDOFF * TOLERANCE / 8


def refine_wide(data: Data, pairs: Estimates, scales: Floats) -> Estimates:
    """The settled eigenpairs of AᵀA, from estimates of those of AAᵀ, whose diagonal is `scales`."""
    gain, diagonal = data.gain, data.diagonal
    negligible = _NEGLIGIBLE * np.sqrt(diagonal) / gain
    strips = slabs(data.size, data.n_rows)
    pairs = _without_mean(pairs, data.mean_direction)
    turn, is_doubled = pairs.axes * data.root_weights, _needs_doubling(pairs, scales)
    Z: list[Doubled] = []  # a strip at a time, and without the gains
    for _ in range(_MAX_TURNS):
        H = np.zeros((len(turn), len(turn)))
        for index, strip in enumerate(strips):
            part = Z[index] if index < len(Z) else data.doubled_columns(strip)
            Z[index : index + 1] = [part := _turned(part, turn, is_doubled, negligible[strip])]
            H += DenseProducts(part.high * gain[strip]).gram()
        is_live = H.diagonal() > 0
        H = H[np.ix_(is_live, is_live)]
        pairs = estimate(H, H.diagonal(), bounds.scatter_error(data.size, len(H)))
        turn, is_doubled = np.zeros((len(H), len(turn))), _needs_doubling(pairs, H.diagonal())
        turn[:, is_live] = pairs.axes

        # Under the rounding of the shortest column, a variance is noise whatever its axis.
        is_settled = pairs.is_settled
        lowest = pairs.values[is_settled].min(initial=4 * UNIT_ROUNDOFF**2 * diagonal.min())
        if (pairs.ceilings[~is_settled] <= lowest).all():
            values, _, doubts = pairs.pick(is_settled)
            turn = turn[is_settled] / np.sqrt(values)[:, None]
            columns = np.concatenate([matmul(Z.pop(0).high.T, turn.T) for _ in strips])
            columns *= gain[:, None]
            return Estimates(values, polish(columns), doubts)
    raise np.linalg.LinAlgError(f"The smallest variances did not settle in {_MAX_TURNS} turns.")


def _without_mean(pairs: Estimates, direction: Floats) -> Estimates:
    """Centred rows add up to 0. Reflect that combination onto the nearest axis, and drop it."""
    if len(direction) == 0:
        return pairs
    normal = matmul(pairs.axes, direction.T)
    nearest = int(np.abs(normal).argmax())
    normal[nearest] += np.sign(normal[nearest])
    normal /= np.sqrt(np.square(normal).sum())
    reflected = pairs.axes - 2 * normal * matmul(normal.T, pairs.axes)
    pairs = pairs._replace(axes=project_out(direction, reflected)[0])
    return pairs.pick(np.arange(len(normal)) != nearest)


def _needs_doubling(pairs: Estimates, scales: Floats) -> np.ndarray:
    """A row's plain rounding passes to any row that it is later taken from, so it has to be small
    beside them all. That is so if no row cancels far, or if this one is among the longest.
    """
    least = np.sqrt((pairs.values - pairs.doubts).clip(min=0))
    if (4 * bounds.noise_level(pairs.axes, scales) <= TOLERANCE * least).all():
        return np.zeros(len(least), dtype=bool)
    return TOLERANCE * pairs.values < pairs.doubts.max()


def _turned(Z: Doubled, turn: Floats, is_doubled: np.ndarray, negligible: Floats) -> Doubled:
    high, low = np.zeros((2, len(turn), len(negligible)))
    if not is_doubled.all():
        high[~is_doubled] = matmul(turn[~is_doubled], Z.high)
    if is_doubled.any():
        rows = DenseProducts(Z.high, tails=Z.low)
        high[is_doubled], low[is_doubled] = rows.doubled_combinations(turn[is_doubled])
    is_negligible = np.abs(high) <= negligible
    high[is_negligible] = low[is_negligible] = 0
    return Doubled(high, low)
