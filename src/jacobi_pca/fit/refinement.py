"""A second look at the data, for the variances that forming AᵀA left in doubt.

Where columns nearly cancel, rounding AᵀA hides the small variances. But the axes V are still
nearly right, so the scores AVᵀ are small and nearly orthogonal. Their products H = V AᵀA Vᵀ can be
measured accurately, and Jacobi's method solves such a graded matrix to high relative accuracy
(Demmel and Veselić, 1992). Scores that cancel too far for plain doubles are found in doubled
precision, which leaves no condition number in the error (Higham, Tisseur, Webb and Zhou, 2025).
"""

import numpy as np

from ..arrays import Floats, Indices
from ..eigen.cholesky import is_above
from ..native.dense import DenseProducts, matmul
from . import bounds
from .bounds import TOLERANCE
from .estimates import Estimates, estimate
from .sides import Side

_MAX_LOOKS = 12  # a look gains ten digits or so, and two usually do
_SMALL_ANGLE = 2.0**-27  # its square is below rounding, so first order is exact


def refine(side: Side, pairs: Estimates) -> Estimates:
    """Look until every pair is settled or is noise, and return the settled. It uses up `pairs`."""
    suspects, is_doubled = _suspects(side, pairs)
    if is_doubled.any() and (pairs.values <= pairs.doubts)[suspects[is_doubled]].all():
        # These may all be 0, and plain doubles can show that in half the time. If they do not,
        # their noise has leaked into the other axes, and the trial is thrown away.
        trial = Estimates(*map(np.copy, pairs))
        _look(side, trial, suspects, 0)
        if _are_harmless(trial, side.scales):
            return trial.settled()
    was_near = False
    for n_looks in range(1, _MAX_LOOKS + 1):
        is_near_floor = _look(side, pairs, suspects, int(is_doubled.sum()))
        is_near = (pairs.is_settled | is_near_floor).all()
        # Noise that is clearly not 0 gets one more look, so that it may keep its place.
        may_settle = not was_near and (pairs.values > pairs.doubts)[~pairs.is_settled].any()
        if (is_near and not may_settle) or _are_harmless(pairs, side.scales):
            return pairs.settled()
        was_near = bool(is_near)
        # The trusted axes' own errors can be what holds the others up. Measured, they have none.
        suspects, is_doubled = _suspects(side, pairs, trusts_none=n_looks >= 2)
    raise np.linalg.LinAlgError(f"The smallest variances did not settle in {_MAX_LOOKS} passes.")


def _suspects(
    side: Side, pairs: Estimates, trusts_none: bool = False
) -> tuple[Indices, np.ndarray]:
    """The axes to measure, and which of them need doubled precision. Those come last."""
    values, axes, _ = pairs
    doubts = bounds.scatter_error(side.depth, side.size) * bounds.uncancelled(axes, side.scales)
    # The look adds its own δλ to a trusted axis's doubt, so one that is only just settled is out.
    is_close = doubts >= 0.8 * TOLERANCE * values
    suspects = np.flatnonzero(is_close | ~pairs.is_settled | trusts_none)
    # Plain scores move λ by 2ν√λ, which may take up half the tolerance.
    noise = bounds.noise_level(axes[suspects], side.scales)
    is_doubled = 4 * noise > TOLERANCE * np.sqrt(values[suspects])
    order = np.argsort(is_doubled, kind="stable")
    return suspects[order], is_doubled[order]


def _are_harmless(pairs: Estimates, diagonal: Floats) -> bool:
    """Whether the unsettled pairs lie under all the others, and every mixture of them is noise.

    Mixtures matter because such axes are not told apart: a real one in small units may have taken
    in a little of a null one in large units, and with it that one's noise level.
    """
    is_settled = pairs.is_settled
    unsettled = pairs.pick(~is_settled)
    values, axes, _ = unsettled
    if len(values) == 0:
        return True
    if unsettled.ceilings.max() > pairs.values[is_settled].min(initial=np.inf):
        return False
    if not bounds.is_noise(values, axes, diagonal).all():
        return False
    # An axis whose columns are too small to square beside the largest has nothing to mix.
    lengths = np.sqrt(bounds.uncancelled(axes, diagonal))
    values, axes, lengths = (part[lengths > 0] for part in (values, axes, lengths))
    if len(values) == 0:
        return True
    in_units = axes * np.sqrt(diagonal) / lengths[:, None]
    shares = np.square(np.sqrt(values) / bounds.noise_level(axes, diagonal))
    return is_above(DenseProducts(in_units).gram() - np.diag(shares), 0.0)


def _look(side: Side, pairs: Estimates, suspects: Indices, n_doubled: int) -> np.ndarray:
    """Measure the suspects' columns of H, and solve it in place. The rest is the diagonal `values`.

    Returns which doubts are under TOLERANCE × ν², so that such a pair is settled or else is noise.
    """
    values, axes, doubts = pairs
    image, dots, squares, _ = side.look(axes[suspects].T, n_doubled)
    coupling = matmul(axes, image)
    coupling[suspects], values[suspects] = dots, dots.diagonal()

    rounding = bounds.column_rounding(axes, side.scales)
    scales, score_errors = values.copy(), np.zeros(len(values))
    scales[suspects], doubts[suspects] = squares + np.square(rounding[suspects]), 0
    plain = suspects[: len(suspects) - n_doubled]
    score_errors[plain] = bounds.score_roundings(side.size) * rounding[plain]

    involved = _turn_small_angles(coupling, pairs, suspects)
    H, places = np.diag(values[involved]), np.searchsorted(involved, suspects)
    H[:, places], H[places] = coupling[involved], coupling[involved].T
    found = estimate(H, scales[involved], bounds.scatter_error(side.depth, len(H)), True)
    values[involved], axes[involved] = found.values, matmul(found.axes, axes[involved])

    def carried(errors: Floats) -> Floats:
        """Errors in the old axes' scores add up, as squares, in the new ones'."""
        return np.sqrt(bounds.uncancelled(found.axes, np.square(errors[involved])))

    lengths, noise = np.sqrt(found.values), bounds.noise_level(axes[involved], side.scales)
    # An axis that sheds large loadings keeps their rounding, which only another look removes.
    smear = carried(rounding)
    slack = carried(score_errors) + np.where(smear > noise, smear, 0)
    doubts[involved] = found.doubts + carried(np.sqrt(doubts)) ** 2 + slack * (2 * lengths + slack)
    is_near_floor = np.zeros(len(values), dtype=bool)
    is_near_floor[involved] = doubts[involved] <= TOLERANCE * np.square(noise)
    return is_near_floor


def _turn_small_angles(coupling: Floats, pairs: Estimates, suspects: Indices) -> Indices:
    """Apply at once all the tiny rotations, of angle Hₛₜ / (Hₜₜ - Hₛₛ), that free a trusted axis t.

    This works in place, and returns the axes that are still coupled: usually just the suspects.
    """
    values, axes, doubts = pairs
    is_free = np.ones(len(values), dtype=bool)
    is_free[suspects] = False
    trusted, lengths = np.flatnonzero(is_free), np.sqrt(values.clip(min=0))
    gaps, magnitudes = values[trusted, None] - values[suspects], np.abs(coupling[trusted])
    is_small = magnitudes <= _SMALL_ANGLE * np.minimum(abs(gaps), values[trusted, None])
    # Axis t takes in some of the suspect's scores, which may yet be tied to other suspects'.
    is_small &= magnitudes * lengths[suspects] <= TOLERANCE / 4 * abs(gaps) * lengths[trusted, None]
    is_free[trusted] = np.logical_and.reduce(is_small, axis=1)
    if len(free := np.flatnonzero(is_free)):
        gaps, links, turned = gaps[is_free[trusted]], coupling[free], axes[free]
        angles = np.divide(links, gaps, out=np.zeros_like(gaps), where=gaps != 0)
        axes[free] += matmul(angles, axes[suspects])
        axes[suspects] -= DenseProducts(turned).transposed_times(angles).T
        correction = matmul(angles.T, links)
        coupling[suspects] -= (correction + correction.T) / 2
        doubts[suspects] += bounds.uncancelled(angles.T, doubts[free])
    return np.flatnonzero(~is_free)
