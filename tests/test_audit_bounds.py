"""The audit's bounds against exact arithmetic: they hold, and they are narrow."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from jacobi_pca import PCA, audit, certify
from jacobi_pca.certify import spectrum
from jacobi_pca.certify.scatter import standardizing_factors
from jacobi_pca.certify.scores import split_scores
from jacobi_pca.fit import fit_model
from jacobi_pca.validation import enclosures
from jacobi_pca.validation.exact import exact_variances


def test_no_exact_value_escapes_its_bounds():
    failures, tally = enclosures.check(range(100))
    assert failures == {}
    for kind in ("tall", "wide", "plain scores", "split scores", "pass", "fail", "undecided"):
        assert tally[kind] > 0


def test_values_escape_without_the_rounding_terms():
    failures, _ = enclosures.check(range(30), with_rounding=False)
    escaped = {name.partition("[")[0] for names in failures.values() for name in names}
    assert {"variance_bounds", "variance_error_bounds", "angle_bounds"} <= escaped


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
def test_the_bounds_hold_when_our_fit_is_wrong(fault, monkeypatch):
    rng = np.random.default_rng(0)

    def faulty_fit(*arguments, **options):
        model = fit_model(*arguments, **options)
        return replace(model, **FAULTS[fault](model, rng))

    monkeypatch.setattr(certify, "fit_model", faulty_fit)
    for shape in [(30, 5), (5, 12)]:
        for standardize in (False, True):
            X = rng.standard_normal(shape) * 10 ** rng.uniform(-2, 2, shape[1])
            pca = PCA(standardize=standardize).fit(X)
            result = audit(X, pca)
            assert enclosures.escapes(X, pca.components_, result) == []
            assert result.verdict != "fail"


@pytest.mark.parametrize("size", [1e-9, 1e-5, 1e-2, 1])
def test_the_bounds_hold_when_the_last_diagonalization_is_wrong(size, monkeypatch):
    rng = np.random.default_rng(1)
    monkeypatch.setattr(
        spectrum, "decompose_semidefinite", lambda G: (None, turned(np.eye(len(G)), size, rng))
    )
    assert enclosures.check(range(100, 115))[0] == {}


@pytest.mark.parametrize("shape", [(30, 5), (5, 12)], ids=["tall", "wide"])
@pytest.mark.parametrize("error", [1e-12, 1e-8, 1e-4])
def test_the_bounds_allow_for_the_error_of_the_standardizing_factors(error, shape, monkeypatch):
    """The factors are usually right to a few u, which the other terms would cover by luck."""
    rng = np.random.default_rng(5)

    def rough_factors(data):
        factors, rho = standardizing_factors(data)
        return factors * (1 + error * rng.choice([-1, 1], len(factors))), rho + 1.01 * error

    monkeypatch.setattr(certify, "standardizing_factors", rough_factors)
    X = rng.standard_normal(shape) * 10 ** rng.uniform(-2, 2, shape[1])
    pca = PCA(standardize=True).fit(X)
    assert enclosures.escapes(X, pca.components_, audit(X, pca)) == []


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
    assert enclosures.escapes(exact, pca.components_, result) == []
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


def test_split_scores_keep_the_digits_that_cancel():
    rng = np.random.default_rng(3)
    A, W = rng.standard_normal((20, 3)), np.linalg.qr(rng.standard_normal((3, 3))).Q
    A -= np.outer(A @ W[:, 0], W[:, 0])
    lost = A * 2.0**-54
    Y, e = split_scores(A[None], lost[None], W, np.zeros(3))
    exactly = np.vectorize(Fraction, otypes=[object])
    errors = exactly(Y[0]) - (exactly(A) + exactly(lost)) @ exactly(W)
    assert ((errors**2).sum(axis=0) <= exactly(e) ** 2).all()
    assert e[0] < 1e-21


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
