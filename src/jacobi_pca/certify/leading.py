"""Step 9: a certificate for the first k components alone, from residuals and a ceiling."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Indices
from .ceiling import Rest
from .certificate import Certificate, Subspace
from .columns import Scaled
from .interval import Interval
from .noise import NOISE
from .projection import project, row_spans
from .rounding import column_norms, column_squares, defect_of, gamma, lower, norm, up, upper

# The gap that is asked of the rest makes the last axis's bound this share of the tolerance.
_SHARE_OF_TOLERANCE = 1 / 8

# Axes whose intervals overlap are judged only as a subspace, so a poor guess must not make a tie.
# This is some twenty times the residual at which our own fit stops.
_WIDEST_TIE = 2.0**-30


def leading_certificates(
    Z: Scaled, rest: Rest, V: Floats, tolerance: float, known_gap: float | None = None
) -> Iterator[Certificate]:
    """One certificate from a guess V at the k axes, or none if the guess or the gap is too poor.

    `known_gap` is a guess at 1 − λ_{k+1}/λ_k. Without one, the tolerance says what gap is needed.
    """
    if not (eta := defect_of(V).eta) < 2.0**-10:
        return
    Y, e = project(Z, V * Z.factors[:, None], depth=0)
    order = np.argsort(-column_squares(Y), kind="stable")  # a tie may be in either order
    V, Y, e = V[:, order], Y[:, order], e[order]
    thetas = column_squares(Y)
    # Once the ceiling is proved to be under θ_k, ‖M‖ ≤ θ_k + (1 + η)‖Y‖².
    Y_square = np.abs(Y.T @ Y).sum(axis=0).max() + gamma(len(Y)) * thetas.sum()
    top = float(upper(thetas[-1] + (1 + eta) * Y_square))
    residuals = _residuals(Z, V, Y, e, thetas, top)

    if known_gap is None:
        gap = residuals[-1] / (_SHARE_OF_TOLERANCE * tolerance)
        gap = max(gap, 16 * (rest.rounding(thetas[-1]) + Z.rho * top))
    else:
        gap = 7 / 8 * known_gap * thetas[-1]
    if not (0 < gap < thetas[-1] and residuals[-1] < tolerance * thetas[-1]):
        return
    ceiling = float((Interval.of(rest.ceiling(V, Y, thetas[-1] - gap)) * up(1 + 4 * Z.rho)).high)

    # Step 9.3: a cluster J has |J| eigenvalues, in order, each within √2‖R_J‖/√(1 − η) of its θ.
    is_first = np.append(True, -np.diff(thetas) > 4 * (residuals[:-1] + residuals[1:]))
    clusters = np.cumsum(is_first) - 1
    squares = np.bincount(clusters, residuals**2)[clusters]
    values = Interval.around(thetas, upper(np.sqrt(2 * squares / (1 - eta))))
    below = np.append(values.high[1:], ceiling)
    overlaps = (values.low <= below)[:-1]
    if (values.high[:-1] > values.low[1:] * (1 + _WIDEST_TIE))[overlaps].any():
        return
    if not (values.low > below)[np.append(is_first[1:], True)].all():
        return

    def span(J: Indices) -> Subspace:
        """Davis and Kahan: a sine is at most the residual over the gap to the other values."""
        above = values.low[J[0] - 1] if J[0] else np.inf
        gaps = lower(np.minimum(above - thetas[J], thetas[J] - below[J[-1]]))
        theta = float(upper(norm(residuals[J] / gaps) / np.sqrt(1 - eta)))
        leak = float(upper(2 * theta * np.sqrt(thetas[J[0]]) + 2 * Z.rho * np.sqrt(top)))
        return Subspace(V[:, J], eta, theta, leak)

    levels = (NOISE * Z.lengths @ np.abs(V)) ** 2
    yield Certificate(values, levels, span, depth=0, is_whole=False)


def _residuals(Z: Scaled, V: Floats, Y: Floats, e: Floats, thetas: Floats, top: float) -> Floats:
    """Step 9.1: at least each ‖MV_j − θ_jV_j‖, given ‖M‖ ≤ `top`. MV is the scaled A's AᵀY."""
    ranges, kappa = row_spans(Z)
    images = np.zeros(V.shape)
    for rows, A in Z.data.weighted_blocks(ranges):
        images += A.T @ Y[rows]
    computed = column_norms(images * Z.factors[:, None] - V * thetas)
    lengths = column_norms(V)
    # ‖A‖² ≤ ‖M‖ + ‖s‖², and rounding W = diag(f)V moves the scores by u Σ ‖A_k‖ |W_kj|.
    A_norm = np.sqrt(top + norm(abs(Z.means).high * Z.factors) ** 2 * Z.data.stored.total)
    e = e + gamma(1) * Z.scaled_norms @ np.abs(V)
    products = A_norm * e + gamma(kappa + 6) * norm(Z.scaled_norms) * column_norms(Y)
    return upper(computed + products + (gamma(1) * thetas + 4 * Z.rho * top) * lengths)
