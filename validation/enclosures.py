"""Check the audit's bounds against exact arithmetic, on random problems of every hard kind.

    python -m jacobi_pca.validation.enclosures                      # no value may escape
    python -m jacobi_pca.validation.enclosures --without-rounding   # some must

The second form sets the unit roundoff in the bounds to zero. It shows that the check can fail.
"""

import argparse
from collections import Counter
from typing import Any
from unittest import mock

import numpy as np

from jacobi_pca.arrays import is_sparse
from jacobi_pca.certify import (
    AuditResult,
    audit,
    audit_eigh,
    ceiling,
    claims,
    of_pca,
    rounding,
    routes,
)
from jacobi_pca.certify.stored import Stored
from jacobi_pca.validation.audit_problems import random_audit
from jacobi_pca.validation.audit_truth import BITS, Truth, Values
from jacobi_pca.validation.exact import ExactPCA, ExactSymmetric, ctx


def escapes(
    X: Any, arguments: dict[str, Any], result: AuditResult, tally: Counter[str] | None = None
) -> list[str]:
    """The exact values that lie outside the bounds of this audit, by name."""
    escaped, checks = [], result.checks
    with ctx.workprec(BITS):
        for name, i, value in (_of_pca if result.is_pca else _of_eigh)(X, arguments, result):
            if name not in checks and not name.endswith("_bounds"):
                continue
            # An error in scores depends on the noise level, which is known only as a float.
            if name != claims.SCORES and not value.rad() <= 1e-100 * (1 + abs(value.mid())):
                raise ArithmeticError(f"the reference for {name}[{i}] is too coarse: {value}")
            bounds = checks[name].error_bounds if name in checks else getattr(result, name)
            low, high = bounds[i].tolist()
            if not low <= high or value < low or value > high:
                escaped.append(f"{name}[{i}]")
            if tally is not None:
                tally[f"bounds on {name.removesuffix('_bounds').replace('_', ' ')}"] += 1
    return escaped


def _of_pca(X: Any, arguments: dict[str, Any], result: AuditResult) -> Values:
    weights, others = arguments.get("sample_weight"), {"sample_weight", "tolerance"}
    with np.errstate(all="ignore"):
        given = {name: value for name, value in arguments.items() if name not in others}
        claimed = of_pca.read_claims(Stored(np.zeros(X.shape), weights), **given)
    X = X.toarray() if is_sparse(X) else X
    exact = ExactPCA(
        X,
        center=claimed.center,
        standardize=claimed.standardize,
        ddof=claimed.ddof,
        weights=weights,
        scale_ddof=claimed.scale_ddof,
    )
    truth = Truth(exact, claimed, result)
    yield from truth.of_pairs()
    yield from truth.of_spectrum(exact)
    yield from truth.of_columns(exact)
    if claims.SCORES in claimed.figures:
        yield from truth.of_scores(exact)
    if claims.SCORE_VARIANCES in claimed.figures:
        yield from truth.of_score_variances(ExactPCA(X, ddof=0))


def _of_eigh(A: Any, arguments: dict[str, Any], result: AuditResult) -> Values:
    claimed = claims.Claims.of(arguments["V"].T, arguments["w"], len(A))
    return Truth(ExactSymmetric(A), claimed, result).of_pairs()


def check(seeds: range, *, with_rounding: bool = True) -> tuple[dict[int, list[str]], Counter[str]]:
    """The escapes for each seed that has any, and a tally of what the problems exercised."""
    failures, tally = {}, Counter[str]()
    unit_roundoff = rounding.UNIT_ROUNDOFF if with_rounding else 0.0
    for seed in seeds:
        X, arguments, kinds = random_audit(seed)
        with (
            mock.patch.object(rounding, "UNIT_ROUNDOFF", unit_roundoff),
            # These two are meant for large tables, where exact arithmetic is too slow.
            mock.patch.object(ceiling, "SPARSEST_FOR_BLAS", 2 * (seed % 2)),
            mock.patch.object(routes, "suits_leading", return_value="leading" in kinds),
        ):
            result = (audit_eigh if "eigh" in kinds else audit)(X, **arguments)
        if escaped := escapes(X, arguments, result, tally):
            failures[seed] = escaped
        shape = "wide" if X.shape[0] < X.shape[1] else "tall"
        route = {"leading"} if result.is_leading_only else set()
        tally.update(
            [result.verdict, shape, f"{result.scores} scores", *kinds - {"leading"} | route]
        )
    return failures, tally


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the audit's bounds in exact arithmetic.")
    parser.add_argument("--problems", type=int, default=2000, help="how many (default 2000)")
    parser.add_argument("--without-rounding", action="store_true", help="drop the rounding terms")
    arguments = parser.parse_args()
    failures, tally = check(range(arguments.problems), with_rounding=not arguments.without_rounding)
    print(", ".join(f"{name}: {count}" for name, count in sorted(tally.items())))
    for seed, escaped in list(failures.items())[:5]:
        print(f"seed {seed}: outside {', '.join(escaped)}")
    print(f"An exact value escaped its bounds in {len(failures)} of {arguments.problems} problems.")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
