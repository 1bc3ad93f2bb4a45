"""Step 8 for what a model holds for each column: its mean, its scale and its variance."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from .claims import COLUMN_VARIANCES, MEAN, SCALE
from .columns import Scaled
from .figures import Matched
from .findings import COLUMNS, Check, judged
from .interval import Interval

# Each operation on intervals moves an end by one float, and an error here takes fewer than this.
_SUBNORMALS = 16


def column_checks(matched: Matched, Z: Scaled) -> Iterator[Check]:
    claims, data = matched.claims, Z.data
    if not claims.figures.keys() & {MEAN, SCALE, COLUMN_VARIANCES}:
        return
    slack = claims.half_step + _SUBNORMALS * float(claims.limits.smallest_subnormal)

    def deviations(ddof: int) -> Interval:
        return (Z.squares / data.stored.divisor(ddof)).sqrt().scaled(data.exponents)

    def check(name: str, figures: Floats, differences: Interval, yardstick: Interval) -> Check:
        errors = (abs(differences) - slack).max(0) / yardstick
        errors = errors.where(np.isfinite(figures), Interval.of(np.inf) + 0)
        return judged(name, COLUMNS, errors, matched.tolerance)

    scale_ddof = claims.ddof if claims.scale_ddof is None else claims.scale_ddof
    scale = deviations(scale_ddof).where(~data.is_zero & claims.standardize, 1)
    spreads, offsets = deviations(0), Z.means.scaled(data.exponents)
    # A constant column has no spread to measure by. There, an error must be small beside both the
    # mean itself and the scores of every real component.
    size = abs(offsets + data.shift[1] + data.shift[0])
    yardstick = spreads.max(size.min(scale * matched.units.deviations(matched.least_real)))

    if (mean := claims.figures.get(MEAN)) is not None:
        off = Interval.of(mean) - data.shift[0] - data.shift[1] + claims.mean_remainder - offsets
        last_place = float(claims.limits.eps) * np.abs(mean)
        yield check(MEAN, mean + claims.mean_remainder, (abs(off) - last_place).max(0), yardstick)
    if (claimed := claims.figures.get(SCALE)) is not None:
        yield check(SCALE, claimed, scale - claimed, scale)
    if (claimed := claims.figures.get(COLUMN_VARIANCES)) is not None:
        roots = np.sqrt(claimed)
        yield check(COLUMN_VARIANCES, roots, Interval.rounded(roots, 1) - spreads, yardstick)
