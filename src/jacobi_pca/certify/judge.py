"""Step 6: measure the claims against a certificate."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .certificate import Certificate, Subspace
from .claims import Claims
from .findings import OUTSIDE, UNDECIDED, WITHIN
from .result import AuditResult
from .rounding import down, gamma, norm, up, upper


@dataclass(frozen=True)
class Units:
    """A variance is an eigenvalue of the scaled scatter matrix times 2^`exponent` / `divisor`."""

    exponent: int
    divisor: int

    def variances(self, low: Floats, high: Floats) -> Floats:
        """Rows (low, high) that enclose the variances, given enclosures of the eigenvalues."""
        least = down(np.ldexp(down(low / self.divisor), self.exponent))
        most = up(np.ldexp(up(high / self.divisor), self.exponent))
        return np.column_stack([np.maximum(least, 0), np.where(high == 0, 0, most)])

    def eigenvalues(self, variances: Floats) -> tuple[Floats, Floats]:
        """Enclosures of the eigenvalues that would give these variances."""
        scaled = np.ldexp(variances, -self.exponent)
        least, most = down(down(scaled) * self.divisor), up(up(scaled) * self.divisor)
        return np.where(variances == 0, 0, least), np.where(variances == 0, 0, most)


def judge(
    claims: Claims, certificate: Certificate, exponent: int, n: int, tol: float
) -> AuditResult:
    """Bound each claim's error. The n rows of data were in units of 2^`exponent`."""
    k = len(claims.variances)
    units = Units(0, 1) if claims.standardize else Units(2 * exponent, n - claims.ddof)
    low, high, noise = certificate.low[:k], certificate.high[:k], certificate.noise[:k]
    bounds = units.variances(low, high)
    least, most = units.eigenvalues(claims.variances)

    errors = _relative_errors(least, most, low, high)
    variance_verdicts = _verdicts(errors, tol)
    # No relative error can be proved at zero, so noise passes by convention.
    small = np.maximum(-least, most) <= noise
    is_noise = small & (high <= noise)
    variance_verdicts[small & (low <= noise) & (variance_verdicts == OUTSIDE)] = UNDECIDED
    variance_verdicts[is_noise] = WITHIN
    beyond_range = _beyond_range(claims, bounds) & (variance_verdicts != WITHIN)
    variance_verdicts[beyond_range] = WITHIN

    # Scaled by a power of two to a largest entry near 1, the axes are safe from overflow.
    sizes = np.frexp(np.abs(claims.components).max(axis=1))[1]
    axes = np.ldexp(claims.components, -sizes[:, None])
    sines, cosines, groups = np.empty((k, 2)), np.empty((k, 2)), np.empty((k, 2), dtype=int)
    for subspace in certificate.subspaces:
        J = subspace.indices
        sines[J], cosines[J] = _sines(axes[J], subspace), _largest_cosines(axes[J])
        groups[J] = J.start, J.stop

    return AuditResult(
        tolerance=tol,
        claimed_variances=claims.variances,
        variance_bounds=bounds,
        ratio_bounds=_ratios(certificate.low, certificate.high)[:k],
        variance_error_bounds=errors,
        angle_bounds=sines,
        cosine_bounds=cosines,
        subspaces=groups,
        is_noise=is_noise,
        is_beyond_range=beyond_range,
        variance_verdicts=variance_verdicts,
        angle_verdicts=_verdicts(sines, tol),
        cosine_verdicts=_verdicts(cosines, tol),
        scores=certificate.scores,
        shape=(n, claims.components.shape[1]),
        center=claims.center,
        standardize=claims.standardize,
        ddof=claims.ddof,
    )


def _verdicts(bounds: Floats, tolerance: float) -> np.ndarray:
    low, high = bounds.T
    return np.select([high <= tolerance, low > tolerance], [WITHIN, OUTSIDE], UNDECIDED)


def _relative_errors(least: Floats, most: Floats, low: Floats, high: Floats) -> Floats:
    """Bounds on |a − λ|/λ for a in [least, most] and λ in [low, high], with 0/0 taken as 0."""
    nearest = down(np.maximum(least - high, low - most))
    farthest = up(np.maximum(most - low, high - least))
    both_zero = (high == 0) & (least == 0) & (most == 0)
    return np.column_stack(
        [
            np.where(nearest > 0, np.maximum(down(nearest / high), 0), 0),
            np.where(both_zero, 0, up(farthest / low)),
        ]
    )


def _beyond_range(claims: Claims, bounds: Floats) -> np.ndarray:
    """Claims that are as near as their type allows to a variance that overflows or underflows."""
    limits = np.finfo(np.float32 if claims.single_precision else np.float64)
    overflowed = (claims.variances == np.inf) & (bounds[:, 0] >= limits.max)
    distance = np.abs(bounds - claims.variances[:, None]).max(axis=1)
    underflowed = (bounds[:, 1] < limits.tiny) & (distance <= 2 * limits.smallest_subnormal)
    return overflowed | underflowed


def _ratios(low: Floats, high: Floats) -> Floats:
    """Each share of the total variance lies in [loᵢ/Σhi, hiᵢ/Σlo]."""
    slack = gamma(2 * len(low))
    most, least = up(high.sum() * up(1 + slack)), down(low.sum() * down(1 - slack))
    largest = up(high / least) if least > 0 else np.ones(len(high))
    return np.clip(np.column_stack([down(low / most), largest]), 0, 1)


def _sines(axes: Floats, subspace: Subspace) -> Floats:
    """Bounds S ± w on the sine of the angle from each row v of `axes` to the exact subspace."""
    U, omega = subspace.basis, subspace.omega
    d, count = U.shape
    inside = (axes @ U) @ U.T
    S = _lengths(inside if subspace.complement else axes - inside) / _lengths(axes)
    # A sine changes by at most the distance between projectors: θ, then 2ω + ω², then rounding.
    projector_error = subspace.theta + 2 * omega + omega * omega
    w = upper(projector_error + gamma(d + count + 1) * (1 + norm(U) ** 2) + gamma(2 * d + 6) * S)
    return _around(S, w if omega < 0.5 else np.inf)


def _largest_cosines(axes: Floats) -> Floats:
    """Bounds on each row's largest |cosine| with another row. Only orthogonal rows fill a space."""
    if len(axes) == 1:
        return np.zeros((1, 2))
    lengths = _lengths(axes)
    cosines = np.abs(axes @ axes.T) / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, 0)
    largest, d = cosines.max(axis=1), axes.shape[1]
    return _around(largest, upper(gamma(d + 1) + gamma(2 * d + 6) * largest))


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _around(middle: Floats, radius: Floats | float) -> Floats:
    return np.clip(np.column_stack([down(middle - radius), up(middle + radius)]), 0, 1)
