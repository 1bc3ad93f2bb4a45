"""The tables against their definitions, and the outlier limits against simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from jacobi_pca import PCA, diagnostics, examples


def correlated(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)) @ rng.normal(size=(n_columns, n_columns)) + 3


def test_iris_tables_match_those_of_r():
    """The figures are PC1 of R's prcomp(iris[1:4], scale.=TRUE), as factoextra prints it."""
    iris = examples.load("iris")
    pca = PCA(standardize=True).fit(iris.frame)
    published = {
        diagnostics.loadings: ([0.5210659, -0.2693474, 0.5804131, 0.5648565], 7),
        diagnostics.coordinates: ([0.8901688, -0.4601427, 0.9915552, 0.9649790], 7),
        diagnostics.correlations: ([0.8901688, -0.4601427, 0.9915552, 0.9649790], 7),
        diagnostics.cos2: ([0.7924004, 0.2117313, 0.9831817, 0.9311844], 7),
        diagnostics.contributions: ([27.150969, 7.254804, 33.687936, 31.906291], 6),
    }
    for table, (figures, decimals) in published.items():
        assert list(table(pca).index) == iris.feature_names
        assert_array_equal(table(pca)["PC1"].round(decimals), figures)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 6), st.booleans(), st.booleans(), st.integers(0, 1), st.integers(0, 10**6))
def test_tables_follow_their_definitions(k, standardize, whiten, ddof, seed):
    X = correlated(40, 6, seed)
    pca = PCA(k, standardize=standardize, whiten=whiten, ddof=ddof).fit(X)
    Z = (X - X.mean(axis=0)) / (X.std(axis=0, ddof=ddof) if standardize else 1)
    T = Z @ pca.components_.T
    percent = 100 * (T**2).sum(axis=0) / (Z**2).sum()
    expected = np.column_stack([T.var(axis=0, ddof=ddof), percent, percent.cumsum()])
    assert_allclose(diagnostics.variance_table(pca), expected, rtol=1e-9)
    assert_allclose(diagnostics.correlations(pca), np.corrcoef(X.T, T.T)[:6, 6:], atol=1e-10)
    assert_allclose(diagnostics.row_scores(pca, X), T, atol=1e-12)
    assert_allclose(diagnostics.row_cos2(pca, X), T**2 / (Z**2).sum(axis=1)[:, None], atol=1e-12)
    assert_allclose(diagnostics.row_contributions(pca, X), 100 * T**2 / (T**2).sum(0), atol=1e-8)
    found = diagnostics.outliers(pca, X)
    assert_allclose(found.t2, (T**2 / T.var(axis=0, ddof=ddof)).sum(axis=1), rtol=1e-8)
    assert_allclose(found.q, (Z**2).sum(axis=1) - (T**2).sum(axis=1), atol=1e-11)


def test_weights_count_as_copies_of_rows():
    X, weights = correlated(30, 5), np.arange(30) % 4
    weighted, copied = PCA(2).fit(X, sample_weight=weights), PCA(2).fit(X.repeat(weights, axis=0))
    assert_allclose(diagnostics.row_contributions(weighted, X, weights).sum(), 100)
    ours, theirs = diagnostics.outliers(weighted, X), diagnostics.outliers(copied, X)
    assert_allclose([ours.t2_limit, ours.q_limit], [theirs.t2_limit, theirs.q_limit])
    with pytest.raises(ValueError, match="sample_weight"):
        diagnostics.row_contributions(weighted, X)


def test_the_total_of_survey_weights_does_not_move_the_limits():
    X, weights = correlated(30, 5), np.linspace(1, 2, 30)
    small, large = (
        diagnostics.outliers(PCA(2, ddof=0).fit(X, sample_weight=weights * factor), X)
        for factor in (1e-3, 1e6)
    )
    assert_allclose([small.t2_limit, small.q_limit], [large.t2_limit, large.q_limit])


def test_what_is_undefined_is_nan():
    X = np.array([[-1, 5], [0, 5], [1, 5]])
    pca = PCA(standardize=True).fit(X)
    assert_allclose(diagnostics.correlations(pca), [[1, 0], [np.nan, np.nan]])
    assert_allclose(diagnostics.row_cos2(pca, X), [[1, 0], [np.nan, np.nan], [1, 0]])
    assert_allclose(
        diagnostics.row_contributions(pca, X), [[50, np.nan], [0, np.nan], [50, np.nan]]
    )


def test_t2_limit_is_the_classical_formula_whatever_rows_are_judged():
    n, k, X = 50, 2, correlated(50, 6)
    found = diagnostics.outliers(PCA(k).fit(X), X[:1] * 100, level=0.99)
    assert found.t2_limit == pytest.approx(
        k * (n * n - 1) / n / (n - k) * stats.f.ppf(0.99, k, n - k)
    )


def test_q_limit_tends_to_boxs_formula():
    k, X = 2, correlated(50, 6)
    pca = PCA(k).fit(X, sample_weight=np.full(50, 10**7))
    left_out = np.linalg.eigvalsh(np.cov(X.T, ddof=0))[:-k]
    theta1, theta2 = left_out.sum(), (left_out**2).sum()
    assert diagnostics.outliers(pca, X[:1] * 100, level=0.99).q_limit == pytest.approx(
        theta2 / theta1 * stats.chi2.ppf(0.99, theta1**2 / theta2)
    )


@pytest.mark.parametrize("decay", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("n", "d", "k", "n_fits"), [(40, 700, 2, 60), (60, 900, 6, 40), (250, 900, 2, 12)]
)
def test_q_limit_holds_its_level_for_new_rows_of_wide_data(n, d, k, n_fits, decay):
    rng, shares = np.random.default_rng(0), []
    for _ in range(n_fits):
        X = rng.normal(size=(n + 200, k)) @ rng.normal(size=(k, d))
        X += rng.normal(size=X.shape) / np.arange(1, d + 1) ** decay
        found = diagnostics.outliers(PCA(k).fit(X[:n]), X[n:])
        shares.append(np.mean(found.q > found.q_limit))
    assert 0.03 < np.mean(shares) < 0.08


def test_limits_count_relative_weights_by_their_effective_number():
    """Rows of nearly no weight add nothing, however many there are."""
    X, weights = correlated(500, 6), np.r_[np.full(20, 0.3), np.full(480, 1e-12)]
    weighted = diagnostics.outliers(PCA(2, ddof=0).fit(X, sample_weight=weights), X)
    few = diagnostics.outliers(PCA(2).fit(X[:20]), X)
    assert_allclose(weighted.t2 / weighted.t2_limit, few.t2 / few.t2_limit, rtol=1e-6)
    assert_allclose(weighted.q_limit, few.q_limit, rtol=1e-6)


@pytest.mark.parametrize(("center", "ddof"), [(True, 1), (True, 0), (False, 1)])
def test_t2_limit_holds_its_level_even_for_tiny_fits(center, ddof):
    def share_past_limit(X):
        found = diagnostics.outliers(PCA(center=center, ddof=ddof).fit(X[:6]), X[6:], level=0.7)
        return np.mean(found.t2 > found.t2_limit)

    samples = np.random.default_rng(0).normal(size=(600, 56, 2))
    assert np.mean([share_past_limit(X) for X in samples]) == pytest.approx(0.3, abs=0.025)


def test_q_limit_holds_its_level():
    X = correlated(40_000, 10)
    found = diagnostics.outliers(PCA(3).fit(X[:20_000]), X[20_000:])
    assert np.mean(found.q > found.q_limit) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("k", [3, None])
def test_q_flags_only_the_row_that_breaks_an_exact_relation(k):
    X = np.random.default_rng(0).integers(-99, 99, (60, 4)).astype(float)
    X[:, 3] = X[:, 0] + X[:, 1]
    pca = PCA(k).fit(X)
    X[7, 3] += 1e-5
    found = diagnostics.outliers(pca, X)
    assert list(np.flatnonzero(found.q > found.q_limit)) == [7]
    assert found.q[7] == pytest.approx(1e-10 / 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e160,
        lambda X: X * 1e-170,
        lambda X: X + 1e12,
        lambda X: X + 1_700_000_000_000_000_000,
        lambda X: (X + 100).astype(np.uint8),
        lambda X: X.astype(np.float32),
    ],
)
def test_offset_units_and_type_change_no_verdict(change):
    X = np.round(5 * correlated(200, 4)).astype(np.int64)
    plain, changed = PCA(2).fit(X), PCA(2).fit(change(X))
    expected = diagnostics.outliers(plain, X).flagged
    assert 0 < expected.sum() < 40
    assert_array_equal(diagnostics.outliers(changed, change(X)).flagged, expected)
    assert_allclose(
        diagnostics.row_cos2(changed, change(X)), diagnostics.row_cos2(plain, X), atol=1e-5
    )


def test_a_huge_column_does_not_swamp_q():
    X = np.random.default_rng(0).normal(size=(500, 3))
    mild, extreme = (X * [scale, 2, 1] for scale in (1e6, 1e18))
    q = [diagnostics.outliers(PCA(2).fit(data), data).q for data in (mild, extreme)]
    assert_allclose(q[1], q[0], atol=1e-8)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_rows_match_dense_ones(offset):
    X = sparse.random_array((80, 12), density=0.2, random_state=0).toarray()
    X[:, 0] += offset
    pca = PCA(3, standardize=True).fit(X)
    dense, thin = diagnostics.outliers(pca, X), diagnostics.outliers(pca, sparse.coo_matrix(X))
    assert_allclose([thin.t2, thin.q], [dense.t2, dense.q], rtol=1e-9)


def test_a_row_too_large_to_square_is_flagged():
    X = correlated(20, 3)
    found = diagnostics.outliers(PCA(1).fit(X), [[1e200, 0, 0]])
    assert (found.t2[0], found.q[0], found.flagged[0]) == (np.inf, np.inf, True)


def test_no_components_leaves_everything_to_q():
    X = correlated(20, 3)
    found = diagnostics.outliers(PCA(0).fit(X), X)
    assert_allclose(found.q, ((X - X.mean(axis=0)) ** 2).sum(axis=1))
    assert not (found.t2 > found.t2_limit).any()


def test_tables_keep_row_names_and_are_the_callers_own():
    frame = pd.DataFrame(correlated(3, 2), index=["x", "y", "z"], columns=["a", "b"])
    pca = PCA().fit(frame)
    assert list(diagnostics.row_cos2(pca, frame).index) == ["x", "y", "z"]
    table = diagnostics.loadings(pca)
    table.iloc[:] = 0
    assert pca.components_.all()


def test_bad_input_is_refused():
    frame = pd.DataFrame(correlated(9, 3), columns=["a", "b", "c"])
    pca = PCA(2).fit(frame)
    for X, cause in [
        (frame[["b", "a", "c"]], "names and order"),
        (np.ones((4, 2)), "2 columns"),
        (frame[:0], "no rows"),
        (frame.mask(frame > 3), "row"),
        (sparse.csr_array([[0, np.inf, 0]]), "row"),
    ]:
        with pytest.raises(ValueError, match=cause):
            diagnostics.outliers(pca, X)
    with pytest.raises(ValueError, match="level"):
        diagnostics.outliers(pca, frame, level=95)
    with pytest.raises(TypeError, match="fitted"):
        diagnostics.loadings(PCA())
