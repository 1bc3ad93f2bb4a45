"""Check the audit's bounds against exact arithmetic, on random problems of every hard kind.

    python -m jacobi_pca.validation.enclosures                      # no value may escape
    python -m jacobi_pca.validation.enclosures --without-rounding   # some must

The second form sets the unit roundoff in the bounds to zero. It shows that the check can fail.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np

from jacobi_pca.arrays import Floats
from jacobi_pca.certify import AuditResult, audit, rounding
from jacobi_pca.fit import fit_model
from jacobi_pca.validation.exact import ExactPCA, arb, ctx

_BITS = 2048


def random_data(rng: np.random.Generator) -> np.ndarray:
    """A small table, tall or wide, with any mix of the things that make PCA hard."""

    def chance(p: float) -> bool:
        return rng.random() < p

    n, d = rng.integers(2, 13, size=2)
    if chance(0.15):
        n, d = rng.permutation([rng.integers(130, 400), rng.integers(2, 7)])
        d = min(d, 140)
    X = rng.standard_normal((n, d))
    match rng.choice(["mixed", "collinear", "low rank", "integers", "near ties", "ties"]):
        case "mixed":
            X = X @ rng.standard_normal((d, d))
        case "collinear":
            rank = rng.integers(1, d)
            X = X[:, :rank] @ rng.standard_normal((rank, d)) + 10 ** rng.uniform(-18, -3) * X
        case "low rank":
            rank = rng.integers(1, d)
            X = np.rint(4 * X[:, :rank]) @ rng.integers(-3, 4, (rank, d))
        case "integers":
            X = np.rint(X * 10 ** rng.uniform(0, 17)).astype(np.int64)
            return X + rng.integers(-(2**62), 2**62, d) * chance(0.6)
        case "near ties":
            Q = np.linalg.qr(X - X.mean(axis=0) if n > d else X.T).Q
            X = (Q if n > d else Q.T) + 10 ** rng.uniform(-17, -6) * X
        case "ties":
            X = np.eye(n, d) * rng.integers(1, 3, d)

    if chance(0.4):
        X = X + rng.standard_normal(d) * 10 ** rng.uniform(0, 14)
    if chance(0.4):
        X = X * 10 ** (rng.uniform(-1, 1, d) * rng.choice([2, 6, 14]))
    if chance(0.15):
        X[:, rng.integers(d)] = rng.choice([0, 0.1, 1e30])
    if chance(0.15):
        return X.astype(np.float32)
    return X * 10 ** rng.uniform(-290, 270) if chance(0.2) else X


def random_problem(seed: int) -> tuple[np.ndarray, dict[str, Any]]:
    """Data, and the arguments for an audit of a right, slightly wrong or arbitrary claim."""
    rng = np.random.default_rng(seed)
    X = random_data(rng)
    while (X[0] == X).all():
        X = random_data(rng)
    conventions: dict[str, Any] = {
        "center": rng.random() < 0.8,
        "standardize": rng.random() < 0.3,
        "ddof": int(rng.random() < 0.7),
    }
    model = fit_model(X, **conventions)
    k = rng.choice([len(model.components), int(rng.integers(len(model.components))) + 1])
    size = rng.choice([0, 0, 10 ** rng.uniform(-16, -3), 1])
    with np.errstate(over="ignore"):
        variances = model.variances[:k] * (1 + size * rng.standard_normal(k))
    components = model.components[:k] + size * rng.standard_normal((k, X.shape[1]))
    # A tolerance that cannot be met drives the audit through its later stages.
    tolerance = rng.choice([1e-2, 1e-6, 1e-12, 1e-15])
    return X, {
        "components": components,
        "variances": variances,
        "tolerance": tolerance,
    } | conventions


def escapes(X: np.ndarray, components: Floats, result: AuditResult) -> list[str]:
    """The exact values that lie outside the bounds in `result`, by name."""
    escaped = []
    with ctx.workprec(_BITS):
        for name, i, value in _exact_values(X, components, result):
            if not value.rad() <= 1e-100 * (1 + abs(value.mid())):
                raise ArithmeticError(f"the reference for {name}[{i}] is too coarse: {value}")
            low, high = getattr(result, name)[i].tolist()
            if not low <= high or value < low or value > high:
                escaped.append(f"{name}[{i}]")
    return escaped


def _exact_values(
    X: np.ndarray, components: Floats, result: AuditResult
) -> Iterator[tuple[str, int, arb]]:
    exact = ExactPCA(X, center=result.center, standardize=result.standardize, ddof=result.ddof)
    variances = exact.variances(_BITS)
    groups = [range(start, stop) for start, stop in result.subspaces]
    sines = exact.sines(components, groups, _BITS)
    axes = [[arb(x) for x in row] for row in components.tolist()]

    def dot(i: int, j: int) -> arb:
        return sum((a * b for a, b in zip(axes[i], axes[j], strict=True)), arb(0))

    for i, claimed in enumerate(result.claimed_variances.tolist()):
        yield "variance_bounds", i, variances[i]
        yield "ratio_bounds", i, variances[i] / sum(variances)
        yield "angle_bounds", i, sines[i]
        if variances[i] > 0 and np.isfinite(claimed):
            yield "variance_error_bounds", i, abs(claimed - variances[i]) / variances[i]
        others = [j for j in groups[i] if j != i and j < len(axes)]
        cosines = [abs(dot(i, j)) / (dot(i, i) * dot(j, j)).sqrt() for j in others]
        yield "cosine_bounds", i, max(cosines, key=arb.mid, default=arb(0))


def check(seeds: range, *, with_rounding: bool = True) -> tuple[dict[int, list[str]], Counter[str]]:
    """The escapes for each seed that has any, and a tally of what the problems exercised."""
    failures, tally = {}, Counter[str]()
    unit_roundoff = rounding.UNIT_ROUNDOFF if with_rounding else 0.0
    for seed in seeds:
        X, arguments = random_problem(seed)
        with mock.patch.object(rounding, "UNIT_ROUNDOFF", unit_roundoff):
            result = audit(X, **arguments)
        if escaped := escapes(X, arguments["components"], result):
            failures[seed] = escaped
        shape = "wide" if X.shape[0] < X.shape[1] else "tall"
        tally.update([result.verdict, shape, f"{result.scores} scores"])
        tally["components"] += len(result.verdicts)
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
