"""`eigh`, against identities, LAPACK and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca import eigh
from jacobi_pca.eigen import decompose_semidefinite, one_sided
from jacobi_pca.eigen.basis import complete_basis
from jacobi_pca.native.sizes import THREADED_RANK
from jacobi_pca.validation.catalogue import CATALOGUE, ULP
from jacobi_pca.validation.exact import exact_variances

# Either side of a block, a pair of blocks, a Cholesky panel, a group, and the switch of solvers.
SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 15, 16, 17, 24, 25, 31, 32, 33, 64, 65, 127, 129, 137, 200]
SIZES += [THREADED_RANK - 1, THREADED_RANK + 1]


def check_decomposition(A, w, V):
    """LAPACK's ratios, with its threshold, and LAPACK's own eigenvalues."""
    n, largest = A.shape[-1], np.abs(A).max() or 1
    A, w = A / largest, w / largest
    allowed = 50 * n * ULP
    assert np.linalg.norm(A - V * w @ V.T, 1) <= allowed * np.linalg.norm(A, 1)
    assert np.linalg.norm(V.T @ V - np.eye(n), 1) <= allowed
    assert np.abs(w - np.linalg.eigvalsh(A)).max() <= allowed * np.linalg.norm(A, 1)
    assert (np.diff(w) >= 0).all()


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_around_every_edge(name):
    for size in SIZES:
        A = CATALOGUE[name](size)
        A.flags.writeable = False
        check_decomposition(A, *eigh(A))


@pytest.mark.parametrize("size", [1, 2, 3, 8, 9, 24, 25])
def test_each_matrix_of_a_stack_is_solved_for_itself(size):
    stack = np.array([recipe(size) for recipe in CATALOGUE.values()])[:21].reshape(3, 7, size, size)
    w, V = eigh(stack)
    for index in np.ndindex(3, 7):
        check_decomposition(stack[index], w[index], V[index])
    assert_array_equal(eigh(stack[::-1])[1], V[::-1])  # whatever is in the other lanes


def test_equal_diagonal_entries_turn_by_45_degrees():
    w, V = eigh([[1, 0.5], [0.5, 1]])
    assert_array_equal(w, [0.5, 1.5])
    assert_allclose(abs(V), 0.5**0.5, rtol=2 * ULP)


@pytest.mark.parametrize("size", [6, 20])
def test_graded_matrices_keep_their_small_eigenvalues_and_entries(size):
    random = np.random.default_rng(size)
    X = random.integers(-9, 10, (3 * size, size)) * 2.0 ** random.integers(-150, 150, size)
    A = X.T @ X  # exactly
    w, V = eigh(A)
    assert_allclose(w[::-1], exact_variances(X, center=False, ddof=len(X) - 1), rtol=1e-13)
    exact = np.vectorize(Fraction, otypes=[object])
    H = (exact(V).T @ exact(A) @ exact(V)).astype(float)
    assert_allclose(H / np.outer(np.sqrt(w), np.sqrt(w)), np.eye(size), atol=1e-11)


@pytest.mark.parametrize("size", [3, 20])
@pytest.mark.parametrize("factor", [2.0**-1060, 2.0**1018])
def test_the_ends_of_the_range_of_floats(size, factor):
    A = np.diag(np.arange(size) - 1.0) + 1
    w, V = eigh(A * factor)
    assert_allclose(w, np.linalg.eigvalsh(A) * factor, atol=max(1e-13 * factor, 5e-324), rtol=1e-13)
    assert_allclose(abs(V), abs(np.linalg.eigh(A)[1]), atol=1e-12)


@pytest.mark.parametrize("exponent", range(-900, 901, 300))
def test_singular_matrices_at_every_scale(exponent):
    for size in (13, 16, 45):
        A = (np.eye(size) - 1 / size) * 2.0**exponent
        check_decomposition(A, *eigh(A))


@pytest.mark.parametrize("shape", [(300, 300), (3000, 5, 5), (40, 30, 30)])
def test_bits_do_not_depend_on_the_thread_count(shape):
    A = np.random.default_rng(0).standard_normal(shape)
    A = A + A.swapaxes(-1, -2)
    one, two, five = ([each.tobytes() for each in eigh(A, n_threads=n)] for n in (1, 2, 5))
    assert one == two == five


def test_types_and_empty_shapes():
    assert [each.dtype for each in eigh(np.eye(3, dtype="f4"))] == [np.float32] * 2
    assert [each.dtype for each in eigh(np.eye(3, dtype=int))] == [np.float64] * 2
    assert [each.shape for each in eigh(np.empty((0, 0)))] == [(0,), (0, 0)]
    assert [each.shape for each in eigh(np.empty((0, 3, 3)))] == [(0, 3), (0, 3, 3)]


@pytest.mark.parametrize("size", [3, 30])
def test_bad_matrices_are_refused_by_name(size):
    def changed(value):
        A = np.eye(size)
        A[2, 1] = value
        return A

    check_decomposition(np.eye(size), *eigh(changed(1e-16)))
    for A, message in [
        (changed(1e-9), r"not symmetric: A\[1, 2\] is 0.0, but A\[2, 1\] is 1e-09"),
        (changed(np.nan), "NaN.* row 2, column 1"),
        (changed(-np.inf), "infinity at row 2, column 1"),
        ([np.eye(size)] * 9 + [changed(np.nan)], r"NaN.* \(9, 2, 1\)"),
        (np.ones((size, 2)), "must be square"),
        (np.ones(size), "must be square"),
        (np.eye(size) * 1j, "Complex"),
    ]:
        with pytest.raises(ValueError, match=message):
            eigh(A)


@pytest.mark.parametrize("size", [6, 40])
def test_failure_to_converge_is_an_error(size, monkeypatch):
    monkeypatch.setattr(one_sided, "MAX_SWEEPS", 1)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        eigh(CATALOGUE["random"](size))


def test_null_vectors_are_canonical():
    known = np.array([[1, 0, 1, 0, 0], [0, 0, 0, 1, 1]]) / 2**0.5
    values, axes = decompose_semidefinite(known.T * [2, 1] @ known)
    assert_allclose(values, [2, 1, 0, 0, 0], rtol=1e-15)
    expected = np.array([[1, 0, -1, 0, 0], [0, 2**0.5, 0, 0, 0], [0, 0, 0, 1, -1]]) / 2**0.5
    assert_allclose(axes[2:], expected, atol=1e-15)


def test_completion_is_gram_schmidt_on_the_unit_vectors():
    known = np.linalg.qr(np.random.default_rng(0).standard_normal((90, 10))).Q
    axes = np.vstack([known.T, np.empty((70, 90))])
    complete_basis(axes, 10)
    Q, R = np.linalg.qr(np.hstack([known, np.eye(90)[:, :70]]))
    assert_allclose(axes[10:], (Q * np.sign(R.diagonal())).T[10:], atol=1e-13)
