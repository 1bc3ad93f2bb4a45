"""The model file: what it keeps, that writing it is atomic, and what opening it refuses."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import B_AXES, B_VARIANCES, B, ordinary
from promise import assert_keeps_promise, assert_same_bits
from sklearn.exceptions import NotFittedError

from jacobi_pca import PCA

X = ordinary(40, 5) + 1e12
NAMES = ["größe", "", " a,b\n", "=1+1", "温度\0"]

# Written by release 0.1.0, and never to be written again:
#     PCA(1, whiten=True).partial_fit(pd.DataFrame(B + 1.7e9, columns=["x", "größe"])).save(...)
VERSION_1 = Path(__file__).parent / "data" / "model_version_1.npz"
# Likewise, of version 2:
#     PCA(2, ddof=0).partial_fit(SUMS, sample_weight=np.arange(1, 21) / 7).save(...)
VERSION_2 = VERSION_1.with_name("model_version_2.npz")
SUMS = B @ [[1e12, 0, 1e12], [0, 1, 1]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def reopened(pca, path):
    pca.save(path)
    return PCA.load(path)


def rewrite(path, change_header=None, **changed_arrays):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(str(arrays["header"])) | (change_header or {})
    arrays |= {"header": json.dumps(header), **changed_arrays}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_components": 0},
        {"n_components": np.int64(2), "whiten": np.True_, "standardize": True, "n_threads": 1},
        {"n_components": 0.9, "center": False, "ddof": 0, "sign": "scores"},
        {"n_components": "parallel", "random_state": 3, "svd_solver": "full"},
    ],
    ids=str,
)
@pytest.mark.parametrize("table", [X, ordinary(4, 9).astype(np.float32), B * 1e160])
def test_a_loaded_model_is_the_saved_one(path, table, options):
    pca = PCA(**options).fit(table)
    loaded = reopened(pca, path)
    assert loaded.get_params() == pca.get_params()
    assert_same_bits(loaded, pca)
    for name in (name for name in vars(pca) if name.endswith("_") and name != "model_"):
        assert_array_equal(getattr(loaded, name), getattr(pca, name), name, strict=True)
    assert_array_equal(loaded.transform(table), pca.transform(table), strict=True)


class OfCorrelations(PCA):
    def __init__(self, n_components=None):
        super().__init__(n_components, standardize=True)


@pytest.mark.parametrize("first", [1, 30])
def test_a_subclass_with_fewer_parameters_loads(path, first):
    OfCorrelations(2).partial_fit(X[:first]).save(path)
    resumed = OfCorrelations.load(path).partial_fit(X[first:])
    assert_allclose(resumed.transform(X), OfCorrelations(2).fit(X).transform(X), atol=1e-10)


def test_column_names_are_kept_exactly(path):
    frame = pd.DataFrame(X, columns=NAMES)
    loaded = reopened(PCA().fit(frame), path)
    assert loaded.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="feature names"):
        loaded.transform(frame[NAMES[::-1]])


@pytest.mark.parametrize("first", [1, 3, 30])
@pytest.mark.parametrize("k", [None, 2])
def test_a_saved_stream_goes_on(path, rng, k, first):
    weights = rng.integers(1, 4, 40)
    pca = PCA(k, standardize=True).partial_fit(X[:first], sample_weight=weights[:first])
    resumed = reopened(pca, path).partial_fit(X[first:], sample_weight=weights[first:])
    whole = PCA(k, standardize=True).fit(X, sample_weight=weights)
    assert resumed.n_samples_ == whole.n_samples_
    assert_allclose(resumed.transform(X), whole.transform(X), atol=1e-10)


@pytest.mark.parametrize("shape", [(30, 5), (12, 40)])
def test_the_file_of_a_stream_does_not_hold_its_rows(path, shape):
    """People publish models. The rows behind one are often private."""
    table = ordinary(*shape)
    PCA(2).partial_fit(table).save(path)
    with np.load(path) as archive:
        stored = np.concatenate([archive[name].ravel() for name in archive if name != "header"])
    for rows in (table, table - table.mean(axis=0)):
        assert not np.isclose(stored[:, None], rows[:, 0], rtol=1e-9, atol=0).any()


def test_version_1_opens_and_goes_on():
    frame = pd.DataFrame(B + 1.7e9, columns=["x", "größe"])
    pca = PCA.load(VERSION_1)
    assert (pca.n_components, pca.whiten, pca.n_samples_) == (1, True, 20)
    assert pca.feature_names_in_.tolist() == ["x", "größe"]
    assert_allclose(pca.explained_variance_, B_VARIANCES[:1], rtol=1e-12)
    assert_allclose(pca.noise_variance_, B_VARIANCES[1], rtol=1e-12)
    assert_allclose(pca.transform(frame), B @ B_AXES[:1].T / B_VARIANCES[0] ** 0.5, atol=1e-12)
    assert_allclose(pca.partial_fit(frame).explained_variance_, [500 / 39], rtol=1e-12)


def test_version_2_opens_and_goes_on():
    pca, weights = PCA.load(VERSION_2), np.arange(1, 21) / 7
    assert_allclose(pca.model_.sample_size, 210**2 / 2870)
    assert_keeps_promise(pca, SUMS, weights)
    pca.partial_fit(SUMS, sample_weight=weights[::-1])
    assert_keeps_promise(pca, SUMS)
    assert_allclose(pca.model_.sample_size, 420**2 / 5740)


def test_it_is_one_plain_npz_under_the_name_given(tmp_path):
    PCA(random_state=np.random.RandomState(0)).partial_fit(X).save(str(tmp_path / "model.pca"))
    assert [each.name for each in tmp_path.iterdir()] == ["model.pca"]
    with np.load(tmp_path / "model.pca", allow_pickle=False) as archive:
        assert {archive[name].dtype.kind for name in archive} <= set("fU")


def test_an_unfitted_estimator_is_not_saved(path):
    with pytest.raises(NotFittedError):
        PCA().save(path)
    assert not path.exists()


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(path, monkeypatch, failure):
    PCA(2).fit(X).save(path)
    before = path.read_bytes()

    def fail(file, *arguments, **options):
        file.write(b"half")
        raise failure

    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(type(failure)):
        PCA(3).fit(X).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_truncated_file(path):
    whole = VERSION_1.read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            PCA.load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, expected = VERSION_1.read_bytes(), PCA.load(VERSION_1)
    refusals = []
    for position in range(0, len(whole), 7):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x21]) + whole[position + 1 :])
        try:
            assert_same_bits(PCA.load(path), expected)
        except ValueError as error:
            refusals.append(str(error))
    assert refusals
    assert all(path.name in message for message in refusals)


FOREIGN = {
    "text": lambda file: file.write(b"a,b\n1,2\n"),
    "pickle": lambda file: pickle.dump(PCA().fit(X), file),
    "npy": lambda file: np.save(file, X),
    "another npz": lambda file: np.savez(file, components=X),
    "another header": lambda file: np.savez(file, header=np.arange(3)),
    "pickled header": lambda file: np.savez(file, header=np.array({"format": "jacobi-pca"})),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_foreign_file(path, kind):
    with path.open("wb") as file:
        FOREIGN[kind](file)
    with pytest.raises(ValueError, match="not a jacobi-pca model"):
        PCA.load(path)


def test_newer_file(path):
    PCA().fit(X).save(path)
    rewrite(path, {"version": 999})
    with pytest.raises(ValueError, match=r"999.*newer"):
        PCA.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"mean": None},
        {"mean": np.zeros(4)},
        {"mean": np.full(5, np.nan)},
        {"components": np.zeros((5, 5), object)},
        {"change_header": {"feature_names": ["too", "few"]}},
        {"change_header": {"parameters": {"colour": "red"}}},
        {"change_header": {"dtype": "int8"}},
    ],
    ids=["no mean", "short mean", "NaN", "objects", "names", "parameters", "dtype"],
)
def test_file_whose_parts_do_not_fit(path, change):
    PCA().fit(X).save(path)
    rewrite(path, **change)
    with pytest.raises(ValueError, match="damaged"):
        PCA.load(path)


def test_missing_file(path):
    with pytest.raises(FileNotFoundError):
        PCA.load(path)
