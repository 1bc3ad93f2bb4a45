"""Steps 6 and 8 in order: measure all the claims against one proof."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from . import claims as names
from .axes import AxisErrors
from .certificate import runs
from .claims import Claims
from .column_figures import column_checks
from .columns import Scaled
from .figures import Conversion, Matched, Rounded, Units
from .findings import COMPONENTS, MODEL, WITHIN, Check, judged
from .interval import Interval
from .noise import Proof
from .result import AuditResult
from .routes import Prover
from .score_figures import score_check, score_variance_checks


def judge_pca(claims: Claims, proof: Proof, prover: Prover, tolerance: float) -> AuditResult:
    Z, stored = prover.Z, prover.Z.data.stored
    matched = Matched(claims, proof, _units(claims, Z), tolerance)
    axes = AxisErrors(matched, Z.scaled_norms if names.SCORES in claims.figures else None)
    result = judge_pairs(matched, axes, stored.table.shape)
    checks = [*result.other_checks, *_spectrum_checks(matched, Z), *column_checks(matched, Z)]
    if names.SCORES in claims.figures:
        checks.append(score_check(matched, axes, Z))
    if names.SCORE_VARIANCES in claims.figures:
        checks += score_variance_checks(matched, axes, prover.centred)
    return replace(
        result,
        other_checks=tuple(checks),
        rounding_columns=tuple(np.flatnonzero(Z.data.is_rounding).tolist()),
        variance_bounds=result.variance_bounds.clip(min=0),
        ratio_bounds=(matched.exact / Z.trace).rows().clip(0, 1),
    )


def judge_pairs(matched: Matched, axes: AxisErrors, shape: tuple[int, int]) -> AuditResult:
    """The eigenvalues and the axes, which a PCA shares with any eigendecomposition."""
    claims, proof, units, exact = matched.claims, matched.proof, matched.units, matched.exact
    bounds, limits = units.variances(exact), claims.limits
    variance_verdicts = matched.verdicts(matched.errors(matched.variances))
    errors = abs(units.of_variances(Interval.of(claims.variances)) - exact) / abs(exact)
    is_out_of_range = (abs(bounds).low >= limits.max) | (abs(bounds).high < limits.tiny)
    is_out_of_range &= abs(exact).low > 0
    is_noise = matched.is_noise & (variance_verdicts == WITHIN)

    checks, angle_errors = [], axes.sines
    if claims.has_unit_axes:
        checks.append(judged(names.LENGTHS, COMPONENTS, axes.length_errors, matched.tolerance))
    if claims.digits is not None:
        checks.append(matched.check(names.ROUNDED_AXES, angle_errors := axes.rounded_errors))
    return AuditResult(
        tolerance=matched.tolerance,
        claimed_variances=claims.variances,
        variance_bounds=bounds.rows(),
        ratio_bounds=np.full((len(is_noise), 2), np.nan),
        variance_error_bounds=errors.rows(),
        angle_bounds=axes.sines.rows(),
        cosine_bounds=axes.cosines.rows(),
        subspaces=axes.groups,
        is_noise=is_noise,
        is_beyond_range=is_out_of_range & (variance_verdicts == WITHIN) & ~is_noise,
        variance_verdicts=variance_verdicts,
        angle_verdicts=matched.verdicts(angle_errors),
        cosine_verdicts=matched.verdicts(axes.cosines - axes.rounding * 2),
        scores="split" if proof.certificate.depth else "plain",
        is_leading_only=not proof.certificate.is_whole,
        shape=shape,
        center=claims.center,
        standardize=claims.standardize,
        ddof=claims.ddof,
        other_checks=tuple(checks),
        exact_indices=tuple(matched.places.tolist()),
        noise_levels=tuple(units.variances(Interval.of(matched.levels)).high.tolist()),
        noise_spans=tuple((run.start, run.stop) for run in runs(np.flatnonzero(proof.is_noise))),
        zero_limit=float(units.variances(proof.smallest_real * matched.tolerance).low),
        scale_ddof=claims.scale_ddof if claims.standardize else None,
        digits=claims.digits,
        is_pca=claims.is_pca,
    )


def _units(claims: Claims, Z: Scaled) -> Units:
    divisor = Z.data.stored.divisor
    if not claims.standardize:
        return Units(Z.data.exponent, Interval.of(1) / divisor(claims.ddof))
    if claims.scale_ddof is None:
        return Units(0, Interval.of(1))
    return Units(0, divisor(claims.scale_ddof) / divisor(claims.ddof))


def _spectrum_checks(matched: Matched, Z: Scaled) -> Iterator[Check]:
    claims, units, stored = matched.claims, matched.units, Z.data.stored
    # A singular value is a deviation that was not divided by √(n − ddof).
    undivided = Units(
        units.exponent + stored.root_exponent, units.factor * stored.divisor(claims.ddof)
    )
    conversions: dict[str, Conversion] = {
        names.RATIOS: lambda ratios: ratios * Z.trace,
        names.SINGULAR_VALUES: undivided.of_deviations,
    }
    for name, convert in conversions.items():
        if name in claims.figures:
            figures = Rounded.of(claims.figures[name], convert, claims)
            yield matched.check(name, matched.errors(figures))
    if (mean := claims.figures.get(names.NOISE_VARIANCE)) is not None:
        count = max(claims.n_left_out, 1)
        total = Rounded.of(mean, lambda variance: units.of_variances(variance) * count, claims)
        errors, is_in_doubt = matched.rest_errors(total, Z.trace)
        yield judged(names.NOISE_VARIANCE, MODEL, errors, matched.tolerance, is_in_doubt)
    if (counts := claims.figures.get(names.COUNTS)) is not None:
        # A model may have seen every row, only those with weight, or each as often as its weight.
        n_rows = stored.table.shape[0], stored.n_rows, stored.total_weight
        is_right = [counts[0] in n_rows, counts[1] == len(claims.variances)]
        errors = Interval.of(np.logical_not(is_right))
        yield judged(names.COUNTS, MODEL, errors, matched.tolerance)
