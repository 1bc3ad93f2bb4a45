"""The audit's bounds against exact arithmetic: they hold, and they are narrow."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from problems import with_spectrum

from jacobi_pca import PCA, audit
from jacobi_pca.certify import routes, spectrum
from jacobi_pca.certify.columns import Scaled
from jacobi_pca.certify.interval import Interval
from jacobi_pca.certify.scores import split_scores
from jacobi_pca.validation import enclosures
from jacobi_pca.validation.exact import exact_variances


def test_no_exact_value_escapes_its_bounds():
    failures, tally = enclosures.check(range(100))
    assert failures == {}
    kinds = (
        "tall, wide, leading, plain scores, split scores, pass, fail, undecided, weights, sparse"
    )
    kinds += ", arrays, model, pipeline, truncated svd, scores, digits, eigh"
    assert [kind for kind in kinds.split(", ") if not tally[kind]] == []


def test_values_escape_without_the_rounding_terms():
    failures, _ = enclosures.check(range(60), with_rounding=False)
    escaped = {name.partition("[")[0] for names in failures.values() for name in names}
    assert {"variance_bounds", "variance_error_bounds", "angle_bounds", "mean", "scores"} <= escaped


def test_intervals_hold_the_exact_results(rng):
    exactly = np.vectorize(Fraction, otypes=[object])
    a, b = rng.standard_normal((2, 500)) * 10.0 ** rng.integers(-170, 150, (2, 500))
    a[::7], b = 0, np.abs(b)
    A, B, x, y = Interval.of(a), Interval.of(b), exactly(a), exactly(b)
    with np.errstate(all="ignore"):
        pairs = [(A + B, x + y), (A - B, x - y), (A * B, x * y), ((A - B) * B / B, x - y)]
        pairs += [(A.scaled(-700), x / 2**700), (B.sqrt() * B.sqrt(), y), (abs(A - B), abs(x - y))]
    for found, exact in pairs:
        assert ((found.low.astype(object) <= exact) & (exact <= found.high.astype(object))).all()
    assert (A * B).high[::7].tolist() == [0] * 72


def turned(V, size, rng):
    return np.linalg.qr(V.T + size * rng.standard_normal(V.T.shape)).Q.T


FAULTS = {
    "wrong axes": lambda m, rng: {"components": turned(m.components, 1, rng)},
    "skewed axes": lambda m, rng: {"components": m.components + 1e-7 * rng.random(m.mean.shape)},
    "no axes": lambda m, rng: {"components": m.components * np.nan},
    "wrong mean": lambda m, rng: {"mean": m.mean + 100 * m.column_deviations},
    "no spread": lambda m, rng: {"column_deviations": m.column_deviations * (m.mean > 0)},
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("k", [None, 2])
def test_the_bounds_hold_when_our_fit_is_wrong(k, fault, monkeypatch):
    rng, right_fit = np.random.default_rng(0), routes.guess

    def faulty_fit(*arguments, **options):
        model = right_fit(*arguments, **options)
        return replace(model, **FAULTS[fault](model, rng))

    monkeypatch.setattr(routes, "guess", faulty_fit)
    monkeypatch.setattr(routes, "suits_leading", lambda size, count: count == 2)
    for shape in [(30, 5), (5, 12)]:
        for standardize in (False, True):
            X = rng.standard_normal(shape) * 10 ** rng.uniform(-2, 2, shape[1])
            pca = PCA(k, standardize=standardize).fit(X)
            pca.components_ += 1e-7 * rng.standard_normal(shape[1])  # too rough to be the guess
            result = audit(X, pca)
            assert enclosures.escapes(X, {"model": pca}, result) == []
            assert result.verdict != "fail"


@pytest.mark.parametrize("size", [1e-9, 1e-5, 1e-2, 1])
def test_the_bounds_hold_when_the_last_diagonalization_is_wrong(size, monkeypatch):
    rng = np.random.default_rng(1)
    monkeypatch.setattr(
        spectrum, "decompose_semidefinite", lambda G: (None, turned(np.eye(len(G)), size, rng))
    )
    assert enclosures.check(range(100, 108))[0] == {}


@pytest.mark.parametrize("shape", [(30, 5), (5, 12)], ids=["tall", "wide"])
@pytest.mark.parametrize("error", [1e-12, 1e-8, 1e-4])
def test_the_bounds_allow_for_the_error_of_the_standardizing_factors(error, shape, monkeypatch):
    """The factors are usually right to a few u, which the other terms would cover by luck."""
    rng = np.random.default_rng(5)

    standardized = Scaled.standardized

    def rough(Z):
        Z = standardized(Z)
        factors = Z.factors * (1 + error * rng.choice([-1, 1], len(Z.factors)))
        return replace(Z, factors=factors, rho=Z.rho + 1.01 * error)

    monkeypatch.setattr(Scaled, "standardized", rough)
    monkeypatch.setattr(routes, "suits_leading", lambda size, count: count == 2)
    X = rng.standard_normal(shape) * 10 ** rng.uniform(-2, 2, shape[1])
    for pca in (PCA(k, standardize=True).fit(X) for k in (None, 2)):
        claim = {"model": pca, "scores": pca.transform(X), "tolerance": 0.1}
        assert enclosures.escapes(X, claim, audit(X, **claim)) == []


@pytest.mark.parametrize("seed", range(24))
def test_the_bounds_hold_for_long_integers_beside_floats(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([4, 25])
    start = rng.integers(-(2**62), 2**62) + rng.integers(10 ** rng.choice([1, 5, 18]), size=n)
    start[0] = start[0] if seed % 3 else 7
    columns = [start, start + rng.integers(100, size=n), np.full(n, 2**60 + 1), *rng.random((2, n))]
    frame = (pl if seed % 2 else pd).DataFrame(dict(zip("abcde", columns, strict=True)))
    exact = np.array([column.tolist() for column in columns], dtype=object).T
    pca = PCA(center=seed % 4 > 0, standardize=seed % 5 == 0).fit(frame)
    result = audit(frame, pca)
    assert enclosures.escapes(exact, {"model": pca}, result) == []
    assert result.verdict != "fail"


def test_the_bounds_hold_across_blocks_and_threads():
    X = np.random.default_rng(2).integers(-1000, 1000, (140_001, 2)) @ [[1, 1, 2], [0, 1, 1]]
    sums = X.sum(axis=0).astype(object)
    scatter = (X.T @ X).astype(object) - np.outer(sums, sums) * Fraction(1, len(X))
    result = audit(X + 1e9, PCA().fit(X))
    assert result.is_noise[2]
    # The characteristic polynomial λ(λ² − bλ + c) changes sign across each interval.
    b = scatter.trace()
    c = (b * b - (scatter @ scatter).trace()) / 2
    for bounds in [*result.variance_bounds[:2], *audit(X, PCA(2).fit(X)).variance_bounds]:
        low, high = (Fraction(x) * (len(X) - 1) for x in bounds)
        assert (low * low - b * low + c) * (high * high - b * high + c) < 0


@pytest.mark.parametrize(("depth", "most"), [(1, 1e-21), (2, 1e-28)])
def test_split_scores_keep_the_digits_that_cancel(depth, most):
    rng = np.random.default_rng(3)
    A, W = rng.standard_normal((20, 3)), np.linalg.qr(rng.standard_normal((3, 3))).Q
    A -= np.outer(A @ W[:, 0], W[:, 0])
    lost = A * 2.0**-54
    Y, e = split_scores(A, lost, W, np.ones(20), depth)
    exactly = np.vectorize(Fraction, otypes=[object])
    errors = exactly(Y) - (exactly(A) + exactly(lost)) @ exactly(W)
    assert ((errors**2).sum(axis=0) <= exactly(e) ** 2).all()
    assert e[0] < most


@pytest.mark.parametrize("is_wide", [False, True])
def test_a_ceiling_is_refused_under_the_next_variance(rng, is_wide, monkeypatch):
    """Even if the factorisation is wrong, and even if the claim skips the largest component."""
    X = with_spectrum(rng, *([130, 400] if is_wide else [400, 130]), np.linspace(9, 1, 100)) + 50
    pca = PCA(4).fit(X)
    skipping = {"components": pca.components_[1:], "variances": pca.explained_variance_[1:]}
    assert audit(X, **skipping).verdicts.tolist() == ["outside"] * 3
    monkeypatch.setattr(np.linalg, "cholesky", lambda B: np.diag(np.sqrt(np.abs(B.diagonal()))))
    result = audit(X, **skipping)
    assert (result.verdict, result.is_leading_only) == ("fail", False)


@pytest.mark.parametrize("kind", ["plain", "offset", "graded", "rank-deficient"])
def test_half_widths_are_at_most_1e_10(kind):
    rng = np.random.default_rng(4)
    axes = np.linalg.qr(rng.standard_normal((30, 30))).Q
    scores = rng.standard_normal((2000, 30)) * np.arange(1, 31) ** -0.7
    rank = 20 if kind == "rank-deficient" else 30
    X = scores[:, :rank] @ axes[:rank] + (1e8 if kind == "offset" else 0)
    if kind == "graded":
        X *= rng.permutation(np.geomspace(1, 1e12, 30))
    result = audit(X, PCA().fit(X))
    low, high = result.variance_bounds.T
    exact = exact_variances(X)
    assert result.verdict == "pass"
    assert result.is_noise.sum() == 30 - rank
    assert ((low <= exact) & (exact <= high)).all()
    assert ((high - low)[:rank] / 2 <= 1e-10 * low[:rank]).all()
