"""The start: it saves sweeps, and a useless one changes no answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import orthonormal
from test_eigh import check_decomposition

from jacobi_pca import eigh
from jacobi_pca.eigen import one_sided, start
from jacobi_pca.eigen.cholesky import factorize
from jacobi_pca.native import kernels, limit_threads
from jacobi_pca.native.sizes import ASSISTED_SIZE, STARTED_RANK
from jacobi_pca.validation.exact import exact_variances

SPECTRA = {
    "slow": lambda k: 1 / k,
    "flat": lambda k: 1 + k / len(k),
    "geometric": lambda k: 10 ** (-12 * k / len(k)),
    "pairs": lambda k: np.ceil(k / 2),
    "two ties": lambda k: 1.0 + (2 * k > len(k)),
    "tie under spikes": lambda k: np.maximum(6 - k, 1),
    "clusters a bracket wide": lambda k: 1 + (2 * k > len(k)) + 2.0**-26 * k / len(k),
    "singular": lambda k: (4 * k < 3 * len(k)) / k,
    "indefinite": lambda k: np.cos(k),
}


def with_values(rng, name, size):
    Q = orthonormal(rng, size, size)
    A = Q * SPECTRA[name](np.arange(1.0, size + 1)) @ Q.T
    return (A + A.T) / 2


def graded(rng, size, bits):
    """XᵀX is exact."""
    X = rng.integers(-9, 10, (3 * size, size)) * 2.0 ** rng.integers(-bits, bits, size)
    return X, exact_variances(X, center=False, ddof=len(X) - 1)


@pytest.mark.parametrize("name", SPECTRA)
def test_spectra_around_the_edges_of_strips(rng, name):
    for size in (STARTED_RANK - 1, STARTED_RANK, 49, 71, 73, 150):
        A = with_values(rng, name, size)
        check_decomposition(A, *eigh(A))


@pytest.mark.parametrize("name", ["slow", "flat", "geometric", "pairs", "singular"])
def test_two_sweeps_finish_a_start_but_not_the_cold_method(rng, monkeypatch, name):
    A = with_values(rng, name, 90)
    monkeypatch.setattr(one_sided, "MAX_SWEEPS", 2)
    check_decomposition(A, *eigh(A))
    monkeypatch.setattr(one_sided, "turn_to_start", lambda factor: False)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        eigh(A)


USELESS = {
    "identity": lambda rng, n: np.eye(n),
    "random": lambda rng, n: rng.standard_normal((n, n)),
    "one direction": lambda rng, n: np.ones((n, n)) + 1e-12 * rng.standard_normal((n, n)),
    "zeros": lambda rng, n: np.zeros((n, n)),
    "nan": lambda rng, n: np.full((n, n), np.nan),
    "one inf": lambda rng, n: np.diag(np.append(np.ones(n - 1), np.inf)),
}


def as_strips(matrix):
    strips = kernels.jacobi.Strips(*matrix.shape)
    for j, column in enumerate(matrix.T):
        strips.array[:, *divmod(j, kernels.jacobi.STRIP_COLUMNS)] = column
    return strips


@pytest.mark.parametrize("name", USELESS)
def test_a_useless_start_changes_no_answer(rng, monkeypatch, name):
    given_sizes = []

    def guess(T, values, count):
        given_sizes.append(count)
        return as_strips(USELESS[name](rng, count))

    monkeypatch.setattr(start, "_guess_vectors", guess)
    X, exact = graded(rng, 50, 4)
    assert_allclose(eigh(X.T @ X)[0][::-1], exact, rtol=1e-13)
    A = with_values(rng, "slow", 60)
    check_decomposition(A, *eigh(A))
    assert given_sizes == [50, 60]


@pytest.mark.parametrize("bits", [5, 30, 90])
def test_graded_matrices_keep_their_small_eigenvalues(rng, monkeypatch, bits):
    monkeypatch.setattr(kernels.jacobi, "needs_start", lambda factor: True)
    X, exact = graded(rng, 50, bits)
    assert start.turn_to_start(factorize(X.T @ X))
    assert_allclose(eigh(X.T @ X)[0][::-1], exact, rtol=1e-13)


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**-90, 2.0**950, 2.0**1015])
def test_the_ends_of_the_range_of_floats(rng, factor):
    A = with_values(rng, "flat", 50) * factor
    assert start.turn_to_start(factorize(A))
    check_decomposition(A, *eigh(A))


def test_what_the_cold_method_solves_at_once_gets_no_start(rng):
    noise = with_values(rng, "flat", 64)
    for A in np.eye(64), np.eye(64) + 1, np.diag(np.arange(1.0, 65)) + 1e-9 * noise:
        assert not start.turn_to_start(factorize(A))


def test_a_basis_that_is_slightly_off_is_not_taken_for_orthonormal(rng):
    Q = orthonormal(rng, 70, 50)
    assert kernels.jacobi.is_orthonormal(as_strips(Q))
    Q[:, 49] += 1e-12 * Q[:, 2]
    assert not kernels.jacobi.is_orthonormal(as_strips(Q))


def test_a_shared_reduction_has_the_same_bits_on_any_number_of_threads(rng):
    A = with_values(rng, "slow", ASSISTED_SIZE + 45)
    w, V = eigh(A, n_threads=1)
    check_decomposition(A, w, V)
    for n_threads in 2, 5:
        assert_array_equal(eigh(A, n_threads=n_threads)[1], V)


def test_a_reduction_in_several_tasks_has_the_same_bits(rng, monkeypatch):
    A = with_values(rng, "slow", ASSISTED_SIZE + 45)
    whole = start.Guesses(A).values(len(A))
    monkeypatch.setattr(start, "MOST_WORK", 1)
    with limit_threads(2):
        assert_array_equal(start.Guesses(A).values(len(A)), whole)


@given(st.integers(2, 80), st.sampled_from(["slow", "flat", "pairs", "two ties"]), st.randoms())
def guesses_agree_with_lapack(size, name, random):
    A = with_values(np.random.default_rng(random.getrandbits(32)), name, size)
    count, guesses = random.randint(1, size), start.Guesses(A)
    values, V = guesses.values(count), guesses.vectors(count)
    assert_allclose(values, np.linalg.eigvalsh(A)[::-1][:count], rtol=start.GUESS_ERROR)
    assert_allclose(V.T @ V, np.eye(count), atol=1e-13)
    assert_allclose(A @ V, V * values, atol=start.GUESS_ERROR * values[0])


def test_guesses_agree_with_lapack():
    guesses_agree_with_lapack()
