"""Under `standardize`, a column that varies only by the rounding of its own values is constant."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from problems import ordinary

from jacobi_pca import PCA, audit


def total_of_shares(n, dtype=np.float64):
    parts = np.random.default_rng(1).random((n, 7)).astype(dtype)
    total = (parts / parts.sum(axis=1, keepdims=True)).sum(axis=1)
    assert len(set(total)) > 1
    return total


def in_batches(size):
    def fit(pca, X):
        for start in range(0, len(X), size):
            pca.partial_fit(X[start : start + size])
        return pca

    return fit


FITS = {
    "dense": PCA.fit,
    "sparse": lambda pca, X: pca.fit(scipy.sparse.csr_array(X)),
    "weighted": lambda pca, X: pca.fit(X, sample_weight=np.full(len(X), 3)),
    "rows": in_batches(1),
    "batches": in_batches(400),
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@every_fit
@pytest.mark.parametrize("shape", [(800, 4), (15, 30)], ids=["tall", "wide"])
@pytest.mark.parametrize(("dtype", "unit"), [("f8", 1), ("f8", 100), ("f8", 1e30), ("f4", 1)])
def test_a_total_of_shares_is_constant(dtype, unit, shape, fit):
    X = ordinary(*shape).astype(dtype)
    pca = fit(PCA(3, standardize=True), np.c_[total_of_shares(len(X), dtype) * unit, X])
    expected = PCA(3, standardize=True).fit(X).model_
    assert pca.scale_[0] == 1
    assert not pca.components_[:, 0].any()
    assert_allclose(pca.model_.variances, expected.variances, rtol=1e-10)


@every_fit
@pytest.mark.parametrize(
    ("dtype", "offset", "step"),
    [("i8", 2**62, 1), ("f8", 2**52, 1), ("f4", 2**23, 1), ("f8", 1, 1e-14)],
)
def test_integers_and_small_steps_are_not_constant(rng, dtype, offset, step, fit):
    steps = rng.integers(0, 2, (800, 2))
    X = (steps * [step, 1] + [offset, 0]).astype(dtype)
    assert_allclose(
        fit(PCA(standardize=True), X).explained_variance_,
        np.linalg.eigvalsh(np.corrcoef(steps.T))[::-1],
        rtol=1e-6 if dtype == "f4" else 1e-10,
    )


def test_each_column_of_a_frame_has_the_rounding_of_its_own_type(rng):
    frame = pd.DataFrame(ordinary(50, 2), columns=["a", "b"])
    frame["total"] = total_of_shares(50, np.float32)
    frame["time"] = 2**62 + rng.integers(0, 2, 50)
    pca = PCA(standardize=True).fit(frame)
    assert list(pca.model_.column_deviations == 0) == [False, False, True, False]


def test_without_standardizing_its_variance_is_kept():
    total = total_of_shares(50)
    assert_allclose(PCA().fit(total[:, None]).explained_variance_, (total - 1).var(ddof=1))


def test_a_saved_stream_remembers_the_rounding(tmp_path):
    X = np.c_[total_of_shares(50), ordinary(50, 2)]
    PCA(standardize=True).partial_fit(X).save(tmp_path / "model.npz")
    assert PCA.load(tmp_path / "model.npz").partial_fit([[1, 0, 0]]).scale_[0] == 1


@pytest.mark.parametrize("shape", [(60, 4), (15, 30)], ids=["tall", "wide"])
def test_the_audit_follows_the_same_rule(shape):
    total, others = total_of_shares(shape[0]), ordinary(*shape)
    X = np.c_[total, others]
    assert audit(X, PCA(3, standardize=True).fit(X)).verdict == "pass"
    blown_up = PCA(3, standardize=True).fit(np.c_[total - 1, others])
    assert audit(X, blown_up).verdict == "fail"
