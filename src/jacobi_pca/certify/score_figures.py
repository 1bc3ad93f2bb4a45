"""Step 8 for the scores that were given, and for the variances of scores that a model reports."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, slabs
from .axes import AxisErrors
from .claims import SCORE_RATIOS, SCORE_VARIANCES, SCORES
from .columns import Scaled
from .figures import Matched, Rounded
from .findings import COMPONENTS, Check, judged
from .interval import Interval
from .projection import project
from .rounding import column_norms, column_squares, gamma, norm, root, upper

_FAR = 2.0**480  # a score is cut down to this, so that its square cannot overflow


def score_check(matched: Matched, axes: AxisErrors, Z: Scaled) -> Check:
    """Against the scores of the exact axes that lie nearest the claimed ones. Those of noise are 0.

    A small sine does not make scores right: an axis that leans by 1e-7 towards one with 1e6 times
    its deviation has scores that are a tenth off.
    """
    proof, is_noise, deviations = matched.proof, matched.is_noise, matched.exact.sqrt().high
    V, V_errors = axes.nearest()
    Y, e = project(Z, V.T * Z.factors[:, None], proof.certificate.depth)
    e = upper(e + axes.leaks + (V_errors + 2 * Z.rho) * proof.sizes.sqrt().high[axes.groups[:, 0]])
    Y[:, is_noise] = e[is_noise] = 0
    # In a subspace, rounding for print hides which axis was meant.
    hidden = np.where(axes.is_alone, 0, 2 * axes.rounding.high * deviations)
    allowed = np.where(is_noise, np.sqrt(matched.levels) + _unscaled(matched, axes, Z), hidden)
    lengths = proof.smallest_real.where(is_noise, matched.exact).sqrt()
    return matched.check(SCORES, (_distances(matched, Z, Y, e) - allowed).max(0) / lengths)


def _unscaled(matched: Matched, axes: AxisErrors, Z: Scaled) -> Floats:
    """A column that varies only by its rounding has scale 1, and passes that on to the scores."""
    norms = np.ldexp(Z.norms, Z.data.exponents)[Z.data.is_rounding]
    return np.abs(axes.directions[:, Z.data.is_rounding]) @ norms / _root_divisor(matched, Z).high


def _root_divisor(matched: Matched, Z: Scaled) -> Interval:
    """A standardized column of Z has length 1, not deviation 1. This is the factor between them."""
    return (matched.units.factor * Z.data.stored.divisor(matched.claims.ddof)).sqrt()


def _distances(matched: Matched, Z: Scaled, Y: Floats, e: Floats) -> Interval:
    """The weighted norms of what rounding for print cannot explain of S − Y, in the units of Y."""
    claims, stored, units = matched.claims, Z.data.stored, matched.units
    S, exponent, gain = claims.figures[SCORES], -units.exponent, Interval.of(np.ones(len(e)))
    if claims.whiten:  # a zero that stands for noise is whitened to 0
        errors = matched.variances.errors(matched.exact, matched.exact)
        is_right = (errors.high <= matched.tolerance) & (matched.exact.low > 0)
        is_zeroed = matched.is_noise & ~is_right
        divided_by = matched.proof.smallest_real.where(is_zeroed, matched.exact)
        exponent, gain = 0, (divided_by * units.factor).sqrt()
    if claims.standardize:
        gain = gain / _root_divisor(matched, Z)

    roots, step = stored.all_roots(), np.ldexp(claims.half_step, exponent)
    (S_squares, excess_squares), is_far = np.zeros((2, len(e))), np.zeros(len(e), dtype=bool)
    for rows in slabs(*Y.shape):
        r = roots[rows, None]
        part = np.ldexp(S[rows if stored.kept is None else stored.kept[rows]], exponent) * r
        is_far |= ~(np.abs(part) < _FAR).all(axis=0)
        part = np.nan_to_num(part, nan=_FAR).clip(-_FAR, _FAR)
        excess = np.abs(part * gain.low - Y[rows]) - step * r * gain.low
        S_squares += column_squares(part)
        excess_squares += column_squares(excess.clip(min=0))
    sizes = root(S_squares) + step * norm(roots)
    radii = e + (gain.high - gain.low + gamma(6) * gain.low) * sizes + gamma(2) * column_norms(Y)
    norms = Interval.rounded(np.sqrt(excess_squares), len(Y))
    return norms + Interval(-upper(radii), np.where(is_far, np.inf, upper(radii)))


def score_variance_checks(matched: Matched, axes: AxisErrors, centred: Scaled) -> Iterator[Check]:
    """`TruncatedSVD` reports the variance of its scores about their mean, and its share of all."""
    claims, total = matched.claims, centred.trace
    W = axes.directions.T * centred.factors[:, None]
    Y, e = project(centred, W, matched.proof.certificate.depth)
    # Each entry of W was rounded twice, and the length of each direction d times.
    e = upper(e + (gamma(2) + 2 * centred.rho) * (centred.norms @ np.abs(W)))
    lengths = Interval.rounded(np.sqrt(column_squares(Y)), len(Y)) + Interval(-e, e)
    lengths = lengths * Interval.rounded(1, len(W))
    exact = lengths.max(0) * lengths.max(0)
    # A variance under ε of the total may be only the rounding of the others.
    yardstick = exact.max(total * float(claims.limits.eps))
    units = matched.units._replace(exponent=0 if claims.standardize else centred.data.exponent)
    factor = units.factor * (centred.data.stored.divisor(claims.ddof) / centred.data.stored.total)
    for name, convert in [
        (SCORE_VARIANCES, units._replace(factor=factor).of_variances),
        (SCORE_RATIOS, lambda ratios: ratios * total),
    ]:
        least, most = Rounded.of(claims.figures[name], convert, claims)
        errors = (least - exact).max(exact - most).max(0) / yardstick
        yield judged(name, COMPONENTS, errors, matched.tolerance)
