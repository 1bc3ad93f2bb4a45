"""Pickles: those of release 0.1.0 open, and new ones hold only the model file's plain record."""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import B_AXES, B_VARIANCES, B, ordinary
from promise import assert_same_bits
from sklearn.exceptions import NotFittedError

from jacobi_pca import PCA, Covariance, audit, diagnostics

# Written by release 0.1.0, and never to be written again. The first is a dict of what `made_now`
# returns, and the second is make_pipeline(PCA(1), LinearRegression()).fit(B, B @ [0.6, 0.8]).
ESTIMATORS = Path(__file__).parent / "data" / "estimators_0.1.0.pickle"
PIPELINE = ESTIMATORS.with_name("pipeline_0.1.0.joblib")
FRAME = pd.DataFrame(B + 1.7e9, columns=["x", "größe"])


def made_now():
    flipped, solved = PCA().fit(B.astype("f4")), PCA(1).partial_fit(B[:8])
    flipped.components_ = -flipped.components_
    assert solved.n_components_ == 1
    return {
        "unfitted": PCA(1, whiten=True),
        "fitted": PCA(1, whiten=True).fit(FRAME),
        "weighted": PCA().fit(B[:4], sample_weight=[5] * 4),
        "flipped": flipped,
        "stream": PCA(1).partial_fit(B[:3]).partial_fit(B[3:8]),
        "solved stream": solved,
        "short stream": PCA().partial_fit(B[:1]),
        "model": PCA().fit(B).model_,
        "covariance": Covariance().update(B[:8]),
    }


def round_trip(thing):
    return pickle.loads(pickle.dumps(thing))


SOURCES = {
    "0.1.0": lambda: pickle.loads(ESTIMATORS.read_bytes()),
    "0.1.0, pickled again": lambda: round_trip(pickle.loads(ESTIMATORS.read_bytes())),
    "now": lambda: round_trip(made_now()),
}


@pytest.fixture(params=SOURCES)
def stored(request):
    return SOURCES[request.param]()


def test_a_fit_opens_whole(stored, tmp_path):
    pca = stored["fitted"]
    assert pca.get_params() == stored["unfitted"].get_params() == PCA(1, whiten=True).get_params()
    assert (pca.n_samples_, list(pca.feature_names_in_)) == (20, ["x", "größe"])
    assert_allclose([*pca.explained_variance_, pca.noise_variance_], B_VARIANCES, rtol=1e-12)
    assert_allclose(pca.transform(FRAME), B @ B_AXES[:1].T / B_VARIANCES[0] ** 0.5, atol=1e-12)
    assert audit(FRAME, pca).verdict == "pass"
    assert np.isfinite(diagnostics.outliers(pca, FRAME).q_limit)
    pca.save(tmp_path / "model.npz")
    assert_same_bits(PCA.load(tmp_path / "model.npz"), pca)
    assert_allclose(stored["model"].variances, B_VARIANCES, rtol=1e-12)
    with pytest.raises(NotFittedError):
        stored["unfitted"].transform(B)


def test_an_edit_survives(stored):
    scores = stored["flipped"].transform(B.astype("f4"))
    assert scores.dtype == np.float32
    assert_allclose(scores, -B @ B_AXES.T, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "n_seen"), [("stream", 8), ("solved stream", 8), ("short stream", 1)]
)
def test_a_stream_goes_on(stored, name, n_seen):
    pca = stored[name].partial_fit(B[n_seen:])
    assert pca.n_samples_ == 20
    assert_allclose(pca.explained_variance_, B_VARIANCES[: pca.n_components_], rtol=1e-12)


def test_a_weighted_fit_and_a_covariance_go_on(stored):
    assert_allclose(stored["stream"].explained_variance_, [100 / 7], rtol=1e-12)
    assert_allclose(stored["weighted"].partial_fit(B).explained_variance_, [500 / 39, 125 / 39])
    assert_allclose(stored["covariance"].update(B[8:]).matrix, np.cov(B.T), rtol=1e-12)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("mmap_mode", [None, "r"])
def test_a_joblib_pipeline_opens(tmp_path, mmap_mode):
    pipeline = joblib.load(PIPELINE, mmap_mode)
    joblib.dump(pipeline, tmp_path / "again.joblib")
    for each in (pipeline, joblib.load(tmp_path / "again.joblib", mmap_mode)):
        assert_allclose(each.predict(B), B @ [0.6, 0.8], atol=1e-12)


def classes_named(thing):
    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    named = set()
    Spy(io.BytesIO(pickle.dumps(thing))).load()
    return {name for name in named if name.startswith("jacobi_pca")}


def test_a_pickle_names_no_class_of_ours_but_the_one_pickled(stored):
    del stored["model"]
    assert classes_named(stored.pop("covariance")) == {"jacobi_pca.covariance.Covariance"}
    assert classes_named(stored) == {"jacobi_pca.estimator.pca.PCA"}


def test_a_pickle_holds_the_record_of_the_model_file(tmp_path):
    pca = PCA(2).partial_fit(ordinary(30, 4))
    pca.save(tmp_path / "model.npz")
    header, arrays = pca.__getstate__()["_plain"]
    with np.load(tmp_path / "model.npz") as archive:
        assert set(archive) == {"header", *arrays}
        assert f'"version": {header["version"]}' in str(archive["header"])
        for name, array in arrays.items():
            assert_array_equal(archive[name], array, strict=True)


def test_a_newer_pickle_is_refused_by_name():
    state = PCA().fit(B).__getstate__()
    state["_plain"][0]["version"] = 999
    with pytest.raises(ValueError, match=r"999.*newer"):
        PCA().__setstate__(state)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, round_trip])
def test_every_attribute_comes_back_as_it_was_left(duplicate):
    pca = PCA().fit(FRAME).set_params(n_components="no longer valid")
    pca.components_, pca.note = pca.components_[:1], "mine"
    pca.explained_variance_[0] = np.nan
    del pca.feature_names_in_
    twin = duplicate(pca)
    assert set(vars(twin)) == set(vars(pca))
    for name in set(vars(pca)) - {"_record"}:
        assert_array_equal(getattr(twin, name), getattr(pca, name), name, strict=True)


def test_an_unsolved_stream_keeps_the_options_of_its_last_batch():
    pca = PCA(2).partial_fit(B).set_params(n_components=1)
    assert (round_trip(pca).n_components, round_trip(pca).n_components_) == (1, 2)
