"""The exact references, the catalogue, and the two numerical sections of the validation."""

import numpy as np
import pytest

from jacobi_pca.validation import accuracy, lapack_ratios
from jacobi_pca.validation.catalogue import CATALOGUE
from jacobi_pca.validation.exact import ExactPCA, exact_variances

B = np.tile([[3, 4], [-3, -4], [-2, 1.5], [2, -1.5]], (5, 1))


def test_exact_variances_are_right_to_the_last_bit():
    assert exact_variances(B + 1.7e9).tolist() == [250 / 19, 62.5 / 19]
    assert exact_variances(np.float32(B + 1e4), ddof=0).tolist() == [12.5, 3.125]
    assert exact_variances(17 * 10**17 + np.arange(1000)[:, None]).tolist() == [1000 * 1001 / 12]
    assert exact_variances(np.eye(5)).tolist() == [0.25] * 4 + [0]
    assert exact_variances(B * 1e160).tolist() == [np.inf, np.inf]


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_exact_references_agree_with_lapack_on_easy_data(shape, center, standardize):
    rng = np.random.default_rng(0)
    X, weights = rng.standard_normal(shape), rng.integers(1, 4, shape[0])
    Z = np.repeat(X, weights, axis=0)
    Z = (Z - center * Z.mean(axis=0)) / np.sqrt(len(Z) - 1)
    if standardize:
        Z /= np.linalg.norm(Z, axis=0)
    w, V = np.linalg.eigh(Z.T @ Z)
    options = {"center": center, "standardize": standardize, "weights": weights}
    np.testing.assert_allclose(exact_variances(X, **options), w[::-1], atol=1e-13)
    np.testing.assert_allclose(np.abs(ExactPCA(X, **options).axis(1) @ V[:, -2]), 1, rtol=1e-13)
    axis = 0.8 * V[:, -1] + 0.6 * V[:, -2]
    sines = ExactPCA(X, **options).sines([axis] * 3, [range(1), range(1, 2), range(2)])
    np.testing.assert_allclose([float(sine) for sine in sines], [0.6, 0.8, 0], atol=1e-13)


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_matrices_are_symmetric_repeatable_and_fair_to_lapack(name):
    assert CATALOGUE[name](0).shape == (0, 0)
    A = CATALOGUE[name](23)
    np.testing.assert_array_equal(A, CATALOGUE[name](23).T)
    assert max(lapack_ratios.ratios(A, *np.linalg.eigh(A))) < lapack_ratios.THRESHOLD


def test_eigh_passes_lapacks_ratios(tmp_path):
    section = lapack_ratios.run(tmp_path)
    assert [check for check in section.checks if not check.passed] == []


@pytest.mark.parametrize(
    ("spoil", "failing"),
    [
        (lambda w, V: (w * (1 + 1e-12), V), "residual"),
        (lambda w, V: (w * np.nan, V), "residual"),
        (lambda w, V: (w / 4, V * 2), "orthogonality"),
        (lambda w, V: (w[::-1], V[:, ::-1]), "ascending"),
    ],
)
def test_the_ratios_catch_a_faulty_solver(spoil, failing, tmp_path, monkeypatch):
    monkeypatch.setattr(lapack_ratios, "SIZES", (1, 5))
    monkeypatch.setattr(lapack_ratios, "eigh", lambda A: spoil(*np.linalg.eigh(A)))
    checks = lapack_ratios.run(tmp_path).checks
    assert any(failing in check.name for check in checks if not check.passed)


def test_our_fit_keeps_its_promise(tmp_path):
    section = accuracy.run(tmp_path)
    assert [check for check in section.checks if not check.passed] == []
    assert section.pictures[0].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("sweep", accuracy.SWEEPS, ids=lambda sweep: sweep.name)
def test_each_sweep_is_hard_enough_to_break_a_plain_covariance(sweep):
    assert accuracy.measure(sweep)[:, -1].max() > accuracy.PROMISED_ERROR
