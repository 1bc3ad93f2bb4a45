"""`audit_eigh`: any symmetric matrix, with eigenpairs from anywhere."""

import json

import numpy as np
import pytest
from problems import ordinary, orthonormal

from jacobi_pca import audit_eigh, eigh
from jacobi_pca.validation import enclosures


def symmetric(A):
    return np.tril(A) + np.tril(A, -1).T


@pytest.mark.parametrize("d", [6, 40])
def test_numpys_small_eigenvalues_of_a_graded_matrix_are_proved_wrong_and_ours_right(rng, d):
    scales = rng.permutation(np.logspace(0, -12, d))
    A = symmetric(np.corrcoef(ordinary(200, d).T) * np.outer(scales, scales))
    assert audit_eigh(A, *eigh(A)).verdict == "pass"
    w, V = np.linalg.eigh(A)
    result = audit_eigh(A, w, V)
    assert (result.variance_verdicts[0], result.verdicts[-1]) == ("outside", "within")
    assert "the eigenvalue of pair 1" in result.conclusion
    assert d > 6 or enclosures.escapes(A, {"w": w, "V": V}, result) == []


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
@pytest.mark.parametrize(
    "values", [[-3, -1, 2, 5], [-2, 0, 0, 1], [-4, -4, 1, 1], [0, 0, 0, 0], [-1]]
)
def test_right_pairs_pass_in_any_order(rng, values, scale):
    Q, order = orthonormal(rng, len(values), len(values)), rng.permutation(len(values))
    A = symmetric(Q * values @ Q.T) * scale
    w, V = np.linalg.eigh(A)
    result = audit_eigh(A, w[order], V[:, order])
    assert result.verdict == "pass"
    assert result.is_noise.tolist() == [values[i] == 0 for i in order]
    assert json.loads(result.to_json())["shape"] == list(A.shape)


def test_wrong_pairs_fail(rng):
    A = symmetric(rng.standard_normal((5, 5)))
    w, V = np.linalg.eigh(A)
    for claim in [
        (-w, V),
        (w, V.T),
        (w, 2 * V),
        (w[::-1], V),
        (w[[0, 0, 2, 3, 4]], V[:, [0, 0, 2, 3, 4]]),
    ]:
        assert audit_eigh(A, *claim).verdict == "fail"
    assert audit_eigh(A, w.round(3), V.round(3), digits=3).verdict == "pass"
    assert audit_eigh(A, np.float32(w), np.float32(V)).tolerance == 1e-3


def test_eigenvalues_that_round_alike_are_matched_by_their_vectors(rng):
    Q = orthonormal(rng, 5, 5)
    w, V = np.linalg.eigh(A := symmetric(Q * [0.001, 0.002, 0.004, 1, 1.003] @ Q.T))
    for order in ([0, 1, 2, 3, 4], [4, 1, 3, 0, 2]):
        assert audit_eigh(A, w[order].round(2), V[:, order].round(2), digits=2).verdict == "pass"


@pytest.mark.parametrize("sign", [1, -1])
def test_an_eigenvalue_that_overflows_passes_as_infinity(sign):
    A, V = np.full((2, 2), sign * 1.5e308), np.array([[1, 1], [1, -1]]) / 2**0.5
    assert audit_eigh(A, [sign * np.inf, 0], V).verdict == "pass"
    assert audit_eigh(A, [-sign * np.inf, 0], V).verdict == "fail"


def test_a_matrix_that_is_symmetric_but_for_rounding_is_taken_as_numpy_takes_it(rng):
    Q = orthonormal(rng, 6, 6)
    A = Q * np.arange(1, 7) @ Q.T
    result = audit_eigh(A, *np.linalg.eigh(A))
    assert result.verdict == "pass"
    assert "lower triangle" in result.notes[-1]


@pytest.mark.parametrize(
    ("A", "message"),
    [
        ([[1, 2], [3, 4]], "not symmetric"),
        ([[1, np.nan], [np.nan, 1]], "NaN"),
        (np.ones((3, 2, 2)), "one square matrix"),
        (np.eye(3), "all 3 eigenpairs"),
        ([[2**60 + 1, 0], [0, 1]], "change on conversion"),
    ],
)
def test_bad_input_is_refused_by_name(A, message):
    with pytest.raises(ValueError, match=message):
        audit_eigh(A, np.ones(2), np.eye(2))
