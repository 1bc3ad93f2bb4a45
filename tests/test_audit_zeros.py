"""Zeros pass where the exact variance is noise, and nowhere else."""

import numpy as np
import pytest
import scipy.sparse
from problems import generator, ordinary
from sklearn import datasets, decomposition
from structured import KINDS, amounts, with_empty_rows

from jacobi_pca import PCA, audit


def claim_of(pca, variances=None):
    variances = pca.explained_variance_ if variances is None else variances
    return {"components": pca.components_, "variances": variances}


def events(rng, n, n_counts):
    """Start, end and duration in nanoseconds, beside small counts."""
    start = 1_600_000_000 * 10**9 + rng.integers(0, 10**16, n)
    duration = rng.integers(0, 10**13, n)
    return np.column_stack([start, start + duration, duration, rng.poisson(1, (n, n_counts))])


@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize("shape", [(80, 8), (8, 80), (8, 1500)])
def test_zeros_pass_where_the_exact_variance_is_noise(rng, shape, offset):
    factors = ordinary(shape[0], 3)
    if offset:  # The offset would round anything but whole numbers into real variance.
        factors = np.rint(9 * factors)
    X = factors @ rng.integers(-5, 6, (3, shape[1])) + offset
    result = audit(X, PCA().fit(X))
    assert result.verdict == "pass"
    assert result.is_noise.tolist() == [False] * 3 + [True] * 5


def test_a_zero_fails_where_a_tiny_variance_is_real():
    X = (ordinary(60, 2) * [1e6, 1e-11])[:, [0, 0, 1]]
    variances = [2 * X[:, 0].var(ddof=1), 0, 0]
    result = audit(X, components=[[1, 1, 0], [0, 0, 1], [1, -1, 0]], variances=variances)
    assert result.variance_verdicts.tolist() == ["within", "outside", "within"]


@pytest.mark.parametrize(("n", "n_counts"), [(300, 3), (15, 40), (15, 1500)])
def test_the_noise_of_timestamps_does_not_excuse_the_counts(rng, n, n_counts):
    X = events(rng, n, n_counts)
    pca = PCA().fit(X)
    assert audit(X, pca).verdict == "pass"
    for wrong in (0, -7, 1e3):
        variances = pca.explained_variance_.copy()
        variances[2:5] = wrong
        verdicts = audit(X, **claim_of(pca, variances)).variance_verdicts
        assert verdicts[:5].tolist() == ["within"] * 2 + ["outside"] * 3


def test_a_real_variance_that_cannot_be_resolved_never_passes_as_0():
    X = (ordinary(40, 2) * [1e20, 1e-14])[:, [0, 0, 1]]
    mixed = [[1, 1, 0], [1, -1, 2**0.5], [1, -1, -(2**0.5)]]
    assert not audit(X, components=mixed, variances=[2 * X[:, 0].var(ddof=1), 0, 0])


def test_a_real_variance_near_its_noise_level_does_not_count_for_another(rng):
    a, b, small, z, faint = rng.standard_normal((5, 100))
    near = 1e12 * np.column_stack([z, z + 1e-14 * faint])
    others = 1e3 * rng.standard_normal((100, 12))
    X = np.column_stack([1e9 * a, 1e9 * b, 1e9 * a + 1e9 * b, 4e-8 * small, near, others])
    pca = PCA().fit(X)
    assert audit(X, pca)
    assert not audit(X, **claim_of(pca, pca.explained_variance_ * (np.arange(18) < 16)))


def test_a_claim_for_noise_must_be_under_the_tolerance_times_the_smallest_real_variance():
    X = datasets.load_digits().data
    pca = decomposition.PCA(svd_solver="full").fit(X)
    result = audit(X, pca)
    assert result.verdict == "pass"
    assert np.flatnonzero(result.is_noise).tolist() == [61, 62, 63]
    assert "the noise level is" in result.notes[-1]
    assert result.zero_limit == pytest.approx(1e-6 * pca.explained_variance_[60])
    for share, verdict in [(0.9, "pass"), (1.1, "fail"), (-1.1, "fail")]:
        variances = np.append(pca.explained_variance_[:63], share * result.zero_limit)
        assert audit(X, **claim_of(pca, variances)).verdict == verdict


def test_noise_above_a_real_variance_may_keep_its_place_or_go_last_as_0(rng):
    parts = np.rint(rng.random((200, 2)) * 2.0**52)
    total, small = parts.sum(axis=1), np.tile([1e-6, -1e-6], 100)
    total[:2] += 1
    X = np.column_stack([parts, total, small])
    pca = PCA().fit(X)
    assert pca.explained_variance_[2] > 1e6 * pca.explained_variance_[3] > 0
    assert audit(X, pca).exact_indices == (0, 1, 2, 3)

    variances = pca.explained_variance_[[0, 1, 3, 2]] * [1, 1, 1, 0]
    result = audit(X, components=pca.components_[[0, 1, 3, 2]], variances=variances)
    assert (result.verdict, result.exact_indices) == ("pass", (0, 1, 3, 2))
    assert not audit(X, components=pca.components_, variances=variances * [1, 1, 0, 0])


@pytest.mark.parametrize("shape", [(120, 6), (10, 30)])
@pytest.mark.parametrize("kind", KINDS)
def test_our_fits_of_dependent_columns_pass(kind, shape):
    rng = generator(kind, shape)
    X, weights = KINDS[kind](rng, *shape), rng.lognormal(0, 1, shape[0])
    X = X[:, :6] if kind == "powers" else X  # a year to the ninth is past the stated limit
    S = scipy.sparse.csr_array(with_empty_rows(rng, X))
    assert audit(X, PCA().fit(X)).verdict == "pass"
    assert audit(S, PCA(whiten=True).fit(S)).verdict == "pass"
    pca = PCA(standardize=True, ddof=0).fit(X, sample_weight=weights)
    assert audit(X, pca, sample_weight=weights).verdict == "pass"


def test_our_fits_of_other_hard_tables_pass(rng):
    parts, revenue = amounts(rng, 100, 4) + 1, 1e12 * rng.lognormal(0, 1, 100)
    count, bits = rng.poisson(3, 100), np.float32(rng.random((130, 2000)) < 0.5)
    bits[:, :1000] = bits[:, :4].repeat(250, axis=1)
    shares = parts / parts.sum(axis=1, keepdims=True)
    for X, pca in [
        (np.column_stack([revenue, count, revenue + count]), PCA()),
        (np.column_stack([shares[:, :3], shares.sum(axis=1)]), PCA(standardize=True)),
        (bits, PCA(8)),
        ((255 * rng.integers(0, 2, (40, 9), np.uint8)).view(bool), PCA()),
    ]:
        assert audit(X, pca.fit(X)).verdict == "pass"
