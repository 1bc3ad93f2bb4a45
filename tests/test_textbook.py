"""The textbook against hand-worked answers and LAPACK, then the kernels against the textbook."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca import PCA, cov, eigh, examples, textbook

ULP = np.finfo(float).eps
TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
seeded = settings(max_examples=25, derandomize=True, deadline=None)


def symmetric(size, seed):
    A = np.random.default_rng(seed).normal(size=(size, size))
    return A + A.T


def test_one_rotation_solves_a_2_by_2():
    (step,) = textbook.steps([[5, 2], [2, 2]])
    assert (step.sweep, step.p, step.q) == (1, 0, 1)
    assert step.degrees == pytest.approx(math.degrees(math.atan(1 / 2)))
    assert_allclose(step.A, np.diag([6, 1]), rtol=4 * ULP)
    assert_allclose(step.V, np.array([[2, -1], [1, 2]]) / math.sqrt(5), rtol=4 * ULP)


@pytest.mark.parametrize("correlation", [0.5, -0.5])
def test_equal_diagonal_entries_turn_by_45_degrees(correlation):
    (step,) = textbook.steps([[1, correlation], [correlation, 1]])
    assert abs(step.degrees) == pytest.approx(45)


@seeded
@given(st.integers(2, 6), st.integers(0, 10**6))
def test_every_step_is_a_similarity_that_removes_its_entry(size, seed):
    original = symmetric(size, seed)
    before, rounding = original, 20 * size * ULP * np.linalg.norm(original)
    for step in list(textbook.steps(original)):  # a list: later steps must not alter earlier ones
        assert step.A[step.p, step.q] == 0
        assert abs(step.degrees) <= 45 + 1e-12
        assert_allclose(step.V.T @ original @ step.V, step.A, rtol=0, atol=rounding)
        drop = textbook.off_diagonal_norm(before) ** 2 - textbook.off_diagonal_norm(step.A) ** 2
        assert drop == pytest.approx(2 * before[step.p, step.q] ** 2, abs=10 * rounding)
        before = step.A
    assert_array_equal(original, symmetric(size, seed))


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
@pytest.mark.parametrize(
    "A", [symmetric(7, 0), np.ones((6, 6)), np.zeros((3, 3)), np.eye(4)[::-1], np.array([[-3.0]])]
)
def test_eigh_agrees_with_lapack(A, scale):
    values, vectors = textbook.eigh(A * scale)
    rounding = 10 * len(A) * ULP * np.linalg.norm(A)
    assert_allclose(values / scale, np.linalg.eigvalsh(A), rtol=0, atol=rounding)
    assert_allclose(vectors * (values / scale) @ vectors.T, A, rtol=0, atol=rounding)


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 9, 16, 17, 33, 65])
def test_kernel_eigh_matches_the_textbook(size):
    A = symmetric(size, seed=size)
    (values, vectors), (plain_values, plain_vectors) = eigh(A), textbook.eigh(A)
    rounding = 10 * size * ULP * abs(plain_values).max()
    gap = np.diff(plain_values).min(initial=1)
    signs = np.sign((vectors * plain_vectors).sum(axis=0))
    assert_allclose(values, plain_values, rtol=0, atol=rounding)
    assert_allclose(vectors * signs, plain_vectors, rtol=0, atol=rounding / gap)


@seeded
@given(st.integers(2, 700), st.integers(1, 50), st.integers(0, 10**6))
def test_kernel_cov_matches_the_textbook(n_rows, n_columns, seed):
    X = np.random.default_rng(seed).normal(100, 1, (n_rows, n_columns))
    assert_allclose(cov(X), textbook.covariance(X), rtol=0, atol=1e-13)
    assert_allclose(textbook.covariance(X), np.cov(X, rowvar=False), rtol=0, atol=1e-13)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", ["wine", "iris"])
def test_estimator_matches_the_textbook_signs_included(name, standardize):
    X = examples.load(name).X
    X = np.column_stack([X, np.full(len(X), 0.1)])  # a constant column
    k = X.shape[1] - 1
    plain, pca = textbook.pca(X, k, standardize=standardize), PCA(k, standardize=standardize)
    assert_allclose(pca.fit_transform(X), plain.scores, rtol=0, atol=1e-10)
    assert_allclose(pca.explained_variance_, plain.variances, rtol=1e-12)
    assert_allclose(pca.components_, plain.components, rtol=0, atol=1e-12)


def test_tied_loadings_get_the_estimators_sign():
    X = examples.load("iris").X[:, :2]
    expected = PCA(standardize=True).fit(X).components_
    assert_allclose(textbook.pca(X, standardize=True).components, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: textbook.eigh([[1, 2], [3, 4]]), "symmetric"),
        (lambda: textbook.eigh(np.ones((2, 3))), "square"),
        (lambda: textbook.one_sided([[1, 2], [2, 1]]), "negative eigenvalue"),
        (lambda: textbook.one_sided([[0, 1], [1, 0]]), "negative eigenvalue"),
        (lambda: textbook.pca([[1, np.nan], [3, 4]]), "row"),
        (lambda: textbook.pca([[1, 2]]), "two rows"),
        (lambda: textbook.pca(np.eye(3), -1), "n_components"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("solve", [textbook.eigh, textbook.one_sided])
def test_failure_to_converge_is_an_error(solve, monkeypatch):
    monkeypatch.setattr(textbook, "MAX_SWEEPS", 2)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        solve(symmetric(6, 0) + 20 * np.eye(6))


def test_tutorial_links_name_functions_that_exist():
    """A link such as [`tangent` in rotation.pxi](../_kernels/rotation.pxi) has to stay true."""
    text = TUTORIAL.read_text(encoding="utf-8")
    links = re.findall(r"\[`(\w+)`\s+in\s+(\S+)\]\((\S+?)\)", text)
    assert len(links) == text.count("](../") >= 8
    for function, file_name, target in links:
        path = TUTORIAL.parent / target
        assert path.name == file_name
        definition = rf"^\s*(def|cdef|cpdef|class) [^(=\n]*\b{function}\s*[(:]"
        assert re.search(definition, path.read_text(encoding="utf-8"), re.M), (function, target)
