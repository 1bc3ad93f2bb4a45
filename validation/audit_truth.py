"""The exact value of everything that an audit encloses, from the definitions in its manual."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from jacobi_pca.certify import AuditResult
from jacobi_pca.certify import claims as names
from jacobi_pca.validation.exact import ExactPCA, ExactSpectrum, arb

BITS = 2048
Values = Iterator[tuple[str, int, arb]]  # the name of some bounds, their row, and the exact value


class Truth:
    """Use it at a working precision of `BITS`."""

    def __init__(self, exact: ExactSpectrum, claims: names.Claims, result: AuditResult) -> None:
        self.exact, self.claims, self.result = exact, claims, result
        self.spectrum = exact.values(BITS)
        self.noise = {i for span in result.noise_spans for i in range(*span)}
        self.is_noise = [i in self.noise for i in result.exact_indices]
        self.variances = [self.spectrum[i] for i in result.exact_indices]
        real = [abs(value) for i, value in enumerate(self.spectrum) if i not in self.noise]
        self.smallest_real = reduce(arb.min, real) if real else arb(0)
        self.groups = [
            self.noise if is_noise else set(range(*span))
            for is_noise, span in zip(self.is_noise, result.subspaces, strict=True)
        ]
        self.axes = [[arb(x) for x in row] for row in claims.components.tolist()]
        self.inside = exact.projections(claims.components, self.groups, BITS)
        self.step = arb(0) if claims.digits is None else arb(10) ** -claims.digits / 2
        self.tiny = arb(float(claims.limits.smallest_subnormal))

    def of_pairs(self) -> Values:
        axes, rounding = self.axes, self.step * arb(len(self.axes[0])).sqrt()
        for i, (claimed, exact) in enumerate(
            zip(self.claims.variances, self.variances, strict=True)
        ):
            yield "variance_bounds", i, exact
            if exact != 0 and np.isfinite(claimed):
                yield "variance_error_bounds", i, abs(claimed - exact) / abs(exact)
            distance = _norm(a - b for a, b in zip(axes[i], self.inside[i], strict=True))
            yield "angle_bounds", i, distance / _norm(axes[i])
            others = [
                j for j, group in enumerate(self.groups) if j != i and group == self.groups[i]
            ]
            cosines = [
                abs(_dot(axes[i], axes[j])) / _norm(axes[i]) / _norm(axes[j]) for j in others
            ]
            yield "cosine_bounds", i, reduce(arb.max, cosines, arb(0))
            yield names.LENGTHS, i, _over(abs(_norm(axes[i]) - 1), rounding)
            if len(self.groups[i]) > 1:
                yield names.ROUNDED_AXES, i, _over(distance, rounding)
            elif _norm(self.inside[i]) > 0.01:
                entries = [abs(a - b) for a, b in zip(axes[i], _unit(self.inside[i]), strict=True)]
                yield names.ROUNDED_AXES, i, _over(reduce(arb.max, entries), self.step)

    def of_spectrum(self, exact: ExactPCA) -> Values:
        figures, total = self.claims.figures, sum(self.spectrum)
        divisor = arb(exact.total_weight - self.claims.ddof)
        conversions: dict[str, Callable[[arb], arb]] = {
            names.RATIOS: lambda ratio: ratio * total,
            names.SINGULAR_VALUES: lambda root: root * abs(root) / divisor,
        }
        for i, variance in enumerate(self.variances):
            yield "ratio_bounds", i, variance / total
            for name, convert in conversions.items():
                if name in figures and np.isfinite(figures[name][i]):
                    least, most = map(convert, self._range(figures[name][i]))
                    yield name, i, self._error(least, most, variance, variance, self.is_noise[i])
        if np.isfinite(figures.get(names.NOISE_VARIANCE, np.inf)):
            left = set(range(len(self.spectrum))) - set(self.result.exact_indices)
            real, rest = (
                sum((self.spectrum[i] for i in s), arb(0)) for s in (left - self.noise, left)
            )
            count = max(self.claims.n_left_out, 1)
            least, most = (end * count for end in self._range(figures[names.NOISE_VARIANCE][0]))
            yield names.NOISE_VARIANCE, 0, self._error(least, most, real, rest, left <= self.noise)

    def of_columns(self, exact: ExactPCA) -> Values:
        claims, slack = self.claims, self.step + 16 * self.tiny
        real = [
            v for v, is_noise in zip(self.variances, self.is_noise, strict=True) if not is_noise
        ]
        last = reduce(arb.min, real).sqrt()
        shrink = (exact.total_weight - claims.ddof) / exact.total_weight
        remainders = np.broadcast_to(claims.mean_remainder, len(exact.means)).tolist()
        for k, mean in enumerate(map(arb, exact.means)):
            spread, scale = (
                arb(exact.column_variances[k] * shrink).sqrt(),
                arb(exact.gains_squared[k]).rsqrt(),
            )
            yardstick = spread.max(abs(mean).min(scale * last))
            shown = {
                name: each[k]
                for name, each in claims.figures.items()
                if each.shape == (len(remainders),)
            }
            if np.isfinite(m := shown.get(names.MEAN, np.inf) + 0 * remainders[k]):
                off = _over(
                    abs(arb(m) + remainders[k] - mean), abs(m) * arb(float(claims.limits.eps))
                )
                yield names.MEAN, k, _ratio(_over(off, slack), yardstick)
            if np.isfinite(s := shown.get(names.SCALE, np.inf)):
                yield names.SCALE, k, _over(abs(s - scale), slack) / scale
            if 0 <= (v := shown.get(names.COLUMN_VARIANCES, np.inf)) < np.inf:
                off = _over(abs(arb(v).sqrt() - spread), slack)
                yield names.COLUMN_VARIANCES, k, _ratio(off, yardstick)

    def of_scores(self, exact: ExactPCA) -> Values:
        claims, result = self.claims, self.result
        roots = [arb(w / (exact.total_weight - claims.ddof)).sqrt() for w in exact.weights]
        for i, (is_noise, given) in enumerate(
            zip(self.is_noise, claims.figures[names.SCORES].T, strict=True)
        ):
            is_blurred = claims.digits is not None and len(self.groups[i]) > 1
            if is_blurred or not np.isfinite(given).all() or not _norm(self.inside[i]) > 0.01:
                continue
            y = [arb(0)] * len(roots) if is_noise else exact.scores(_unit(self.inside[i]))
            deviation = (self.smallest_real if is_noise else self.variances[i]).sqrt()
            is_right = result.variance_error_bounds[i, 1] <= result.tolerance
            is_zeroed = is_noise and not (is_right and self.variances[i] > 0)
            gain = (
                (deviation if is_zeroed else self.variances[i].sqrt()) if claims.whiten else arb(1)
            )
            errors = [
                root * _over(abs(s * gain - a), self.step)
                for root, s, a in zip(roots, given.tolist(), y, strict=True)
            ]
            # A result shows the noise level rounded up, and it may have left the range of floats.
            if (level := result.noise_levels[i] if is_noise else 0.0) < np.inf:
                allowed = (
                    arb(level).sqrt().union(arb(level * (1 - 1e-12) * (level > 1e-290)).sqrt())
                )
                yield names.SCORES, i, _over(_norm(errors), allowed) / deviation

    def of_score_variances(self, centred: ExactPCA) -> Values:
        total = arb(sum(centred.column_variances))
        for i, axis in enumerate(self.axes):
            y = centred.scores(_unit(axis))
            variance = _dot(y, y) / len(y)
            yardstick = variance.max(total * float(self.claims.limits.eps))
            for name, unit in [(names.SCORE_VARIANCES, arb(1)), (names.SCORE_RATIOS, total)]:
                if abs(claimed := self.claims.figures[name][i]) < self.claims.limits.max:
                    least, most = (end * unit for end in self._range(claimed))
                    yield name, i, _over(least, variance).max(_over(variance, most)) / yardstick

    def _range(self, figure: float) -> tuple[arb, arb]:
        slack = self.step + 2 * self.tiny
        return arb(figure) - slack, arb(figure) + slack

    def _error(self, least: arb, most: arb, low: arb, high: arb, is_noise: bool) -> arb:
        size = _over(least.max(-most), 0)
        error = _ratio(_over(low, most), low).max(_ratio(_over(least, high), high))
        return error.min(_ratio(size, self.smallest_real)) if is_noise else error


def _over(value: arb, allowed: Any) -> arb:
    return (value - allowed).max(0)


def _ratio(value: arb, divisor: arb) -> arb:
    """Over 0, anything but 0 gives a number beyond all floats."""
    return value / divisor if divisor != 0 else arb(2) ** 1100 * (value > 0)


def _dot(a: list[arb], b: list[arb]) -> arb:
    return sum((x * y for x, y in zip(a, b, strict=True)), arb(0))


def _norm(entries: Iterable[arb]) -> arb:
    return sum((x * x for x in entries), arb(0)).nonnegative_part().sqrt()


def _unit(vector: list[arb]) -> list[arb]:
    length = _norm(vector)
    return [x / length for x in vector]
