"""The audit as people use it: verdicts, causes, refusals and reports."""

import hashlib
import json
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from problems import with_spectrum
from sklearn import decomposition
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from jacobi_pca import PCA, audit, examples

# Its variances are 250/19 and 62.5/19, along (0.6, 0.8) and (0.8, −0.6).
B = np.tile([[3, 4], [-3, -4], [-2, 1.5], [2, -1.5]], (5, 1))
B_AXES = np.array([[0.6, 0.8], [0.8, -0.6]])
B_VARIANCES = np.array([250, 62.5]) / 19


def correlated(n, d):
    rng = np.random.default_rng(0)
    mixing = np.eye(d) + rng.standard_normal((d, d)) / np.sqrt(2 * d)
    return rng.standard_normal((n, d)) @ mixing + rng.standard_normal(d)


def arrays(pca):
    return {"components": pca.components_, "variances": pca.explained_variance_}


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", ["wine", "iris"])
def test_our_fits_of_real_tables_pass(name, standardize):
    X = examples.load(name).X
    assert audit(X, PCA(standardize=standardize).fit(X)).verdict == "pass"


def test_our_first_50_components_of_mnist_pass():
    X = examples.load("mnist").X
    result = audit(X, PCA(50).fit(X))
    assert (result.verdict, result.is_leading_only) == ("pass", True)
    assert result.variance_bounds.shape == result.angle_bounds.shape == (50, 2)


def test_scikit_learns_default_is_proved_wrong_at_a_large_offset():
    X = B + 1.7e9
    result = audit(X, decomposition.PCA().fit(X))
    assert result.verdict == "fail"
    assert result.variance_error_bounds[0, 0] > 0.1
    for (low, high), exact in zip(result.variance_bounds, [500, 125], strict=True):
        assert Fraction(low) <= Fraction(exact, 38) <= Fraction(high)
    assert "cancellation" in result.causes[0]
    assert audit(X, PCA().fit(X)).verdict == "pass"


@pytest.mark.parametrize(
    "model",
    [
        decomposition.PCA(3, whiten=True),
        decomposition.IncrementalPCA(batch_size=20),
        PCA(2, ddof=0),
        PCA(center=False),
        PCA(center=False, standardize=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize("shape", [(60, 5), (6, 40)])
def test_right_models_pass_under_their_own_conventions(model, shape):
    X = correlated(*shape)
    assert audit(X, model.fit(X)).verdict == "pass"


@pytest.mark.parametrize(("error", "verdict"), [(0.9e-6, "pass"), (1.1e-6, "fail")])
def test_the_default_tolerance_is_1e_6(error, verdict):
    stretched = audit(B, components=B_AXES, variances=B_VARIANCES * [1, 1 + error])
    turned = audit(B, components=-7 * (B_AXES[0] + error * B_AXES[1]), variances=B_VARIANCES[0])
    assert stretched.verdict == turned.verdict == verdict
    np.testing.assert_allclose(stretched.variance_error_bounds[1], error, rtol=1e-6)
    np.testing.assert_allclose(turned.angle_bounds[0], error, rtol=1e-6)


def test_float32_claims_get_1e_3_and_an_argument_changes_it():
    claims = {"components": np.float32(B_AXES), "variances": np.float32(B_VARIANCES * 1.0005)}
    assert audit(B, **claims).verdict == "pass"
    assert audit(B, **claims, tolerance=1e-4).verdict == "fail"


def test_a_tolerance_below_the_bounds_is_undecided():
    result = audit(B, components=B_AXES, variances=B_VARIANCES, tolerance=1e-17)
    assert result.verdict == "undecided"
    assert result.conclusion.startswith("Undecided")


@pytest.mark.parametrize("shape", [(1500, 300), (150, 8000)])
def test_plain_scores_decide_the_crowded_spectrum_of_noise(shape):
    X = np.random.default_rng(0).standard_normal(shape)
    result = audit(X, PCA().fit(X), tolerance=1e-7)
    assert (result.verdict, result.scores) == ("pass", "plain")


def test_a_skipped_component_fails():
    X = correlated(50, 4)
    pca = PCA().fit(X)
    result = audit(X, components=pca.components_[[0, 2]], variances=pca.explained_variance_[[0, 2]])
    assert result.verdicts.tolist() == ["within", "outside"]


def test_tied_variances_are_judged_as_a_subspace_of_orthogonal_axes():
    X = np.vstack([np.diag([2, 2, 1]), -np.diag([2, 2, 1])])
    turned = audit(X, components=[[0.6, 0.8, 0], [-0.8, 0.6, 0]], variances=[1.6, 1.6])
    assert turned.verdict == "pass"
    assert turned.subspaces.tolist() == [[0, 2], [0, 2]]
    assert "subspace" in turned.conclusion
    repeated = audit(X, components=[[1, 0, 0], [1, 0, 0]], variances=[1.6, 1.6])
    assert repeated.verdict == "fail"
    assert "orthogonality" in repeated.conclusion
    assert audit(X, components=[[1, 0, 0.01]], variances=[1.6]).verdict == "fail"


def test_near_collinearity_moves_to_split_scores():
    X = correlated(60, 3)
    X[:, 2] = X[:, 0] + X[:, 1] + 1e-12 * X[:, 2]
    result = audit(X, PCA().fit(X))
    low, high = result.variance_bounds[2]
    assert result.scores == "split"
    assert result.verdict != "undecided"
    assert high - low < 1e-8 * low


def test_undecided_wide_data_moves_to_split_scores():
    X = np.tile(correlated(5, 9), 150)
    X[4] = X[3] + 1e-10 * X[4]
    result = audit(X, PCA().fit(X))
    assert result.scores == "split"
    assert "undecided" not in result.verdicts


@pytest.mark.parametrize("scale", [1e160, 1e-160, 1e-170])
def test_variances_beyond_the_range_of_floats(scale):
    result = audit(B * scale, PCA().fit(B * scale))
    assert result.verdict == "pass"
    assert result.is_beyond_range.all()
    np.testing.assert_allclose(result.ratio_bounds, [[0.8, 0.8], [0.2, 0.2]], rtol=1e-12)
    assert audit(B * scale, components=B_AXES, variances=B_VARIANCES).verdict == "fail"
    assert json.loads(result.to_json())["verdict"] == "pass"


def test_an_infinite_claim_for_a_finite_variance_fails():
    assert audit(B, components=B_AXES[0], variances=np.inf).verdict == "fail"


def test_long_integers_are_not_rounded():
    X = (1_700_000_000_000_000_000 + np.arange(1000))[:, None]
    result = audit(X, components=[[1]], variances=[1000 * 1001 / 12], tolerance=1e-12)
    assert result.verdict == "pass"


def test_a_memory_map_is_read_in_blocks(tmp_path):
    np.save(tmp_path / "X.npy", np.tile(np.float32(correlated(1000, 16)), (2000, 1)))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    pca = PCA(standardize=True).fit(X)
    tracemalloc.start()
    result = audit(X, pca)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.verdict == "pass"
    assert peak < X.nbytes / 2


def slips():
    X = correlated(40, 4)
    right = arrays(decomposition.PCA().fit(X))
    axes, variances = right.values()
    scaled = arrays(decomposition.PCA().fit(StandardScaler().fit_transform(X)))
    _, singular_values, uncentred = np.linalg.svd(X)
    for cause, claims in {
        "ddof=0": right | {"variances": variances * 39 / 40},
        "ddof=1": right | {"ddof": 0},
        "center=False": {"components": uncentred, "variances": singular_values**2 / 39},
        "standardize=True": scaled,
        "standardize=False": right | {"standardize": True},
        "StandardScaler": scaled | {"standardize": True},
        "standard deviations": right | {"variances": variances**0.5},
        "singular values": right | {"variances": (39 * variances) ** 0.5},
        "ascending": {"components": axes[::-1], "variances": variances[::-1]},
        "transpose": right | {"components": axes.T},
        "40 times the exact one: that is n,": right | {"variances": variances * 40},
        "39 times the exact one: that is n - 1": right | {"variances": variances * 39},
        "percentages": right | {"variances": 100 * variances / variances.sum()},
        "every variance is 2.54 times": right | {"variances": variances * 2.54},
        "digits=4": {"components": axes.round(4), "variances": variances.round(4)},
        "fitted to 30 rows": {"model": PCA().fit(X[:30])},
        "every batch": {"model": decomposition.IncrementalPCA(2, batch_size=5).fit(X)},
    }.items():
        yield pytest.param(X, claims, cause, id=cause)


@pytest.mark.parametrize(("X", "claims", "cause"), list(slips()))
def test_well_known_causes_are_named(X, claims, cause):
    result = audit(X, **claims)
    assert result.verdict == "fail"
    assert len(result.causes) == 1
    assert cause in result.causes[0]
    assert "Likely cause" in str(result)


@pytest.mark.parametrize("weights", [None, np.repeat([1 / 8, 1 / 32], [4, 16])])
def test_no_cause_is_invented(weights):
    result = audit(B, components=np.eye(2), variances=[7, 2], sample_weight=weights, ddof=0)
    assert (result.verdict, result.causes) == ("fail", ())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"components": B_AXES[:, :1]}, "transpose"),
        ({"components": [[0, 0], [1, 0]]}, "component 1 has an axis of zeros"),
        ({"components": [[1, 0], [np.nan, 0]]}, "component 2 has NaN"),
        ({"components": B_AXES * 1j}, "real numbers"),
        ({"components": np.ones((3, 2))}, "between 1 and 2"),
        ({"variances": [1, np.nan]}, "component 2 has a variance of NaN"),
        ({"variances": [1]}, "as many variances"),
        ({"variances": None}, "both components= and variances="),
        ({"model": decomposition.PCA().fit(B)}, "not both"),
        ({"ddof": 20}, "ddof"),
        ({"X": B[:1]}, "at least 2 rows"),
        ({"tolerance": 0}, "tolerance"),
        ({"X": np.where(B == 1.5, np.nan, B)}, "row 2"),
        ({"scores": np.ones((19, 2))}, "each of the 20 rows"),
        ({"digits": -1}, "decimals"),
        ({"sample_weight": [1, 2]}, "one number for each"),
        ({"sample_weight": np.full(20, 0.01)}, "less than the total weight"),
        ({"sample_weight": np.logspace(-60, 60, 20)}, "times apart"),
        (
            {"X": scipy.sparse.eye_array(30_000), "components": np.ones((2, 30_000))},
            "limit is 20,000",
        ),
        ({"X": [[2**53 + 1, 0.5], [0, 1.5]]}, "change on conversion"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        audit(**{"X": B, "components": B_AXES, "variances": B_VARIANCES} | change)


def test_models_that_cannot_be_certified_are_refused_by_name():
    for model, message in [
        (PCA().fit(B, sample_weight=np.arange(20) % 3), "pass sample_weight"),
        (PCA(), "needs a fitted"),
        (decomposition.KernelPCA(1).fit(B), "KernelPCA"),
        (make_pipeline(MinMaxScaler(), PCA()).fit(B), "MinMaxScaler"),
        (make_pipeline(StandardScaler(with_mean=False), PCA(center=False)).fit(B), "never centres"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            audit(B, model)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_must_have_the_models_columns(library):
    frame = library.DataFrame({"a": B[:, 0].astype(int), "b": B[:, 1]})
    pca = PCA().fit(frame)
    assert audit(frame, pca).verdict == "pass"
    with pytest.raises(ValueError, match="name or order"):
        audit(frame[["b", "a"]], pca)


def test_reports_are_short_show_the_worst_and_round_outward():
    X = correlated(100, 40)
    pca = PCA().fit(X)
    variances = pca.explained_variance_ * np.where(np.arange(40) == 33, 2, 1)
    result = audit(X, components=pca.components_, variances=variances)
    assert result.conclusion == "Fail: errors above 1e-06 are proved in the variance of PC 34."

    lines = str(result).splitlines()
    assert len(lines) < 22
    (row,) = (line for line in lines if "proved outside" in line)
    low, high = map(float, row[row.index("[") + 1 : row.index("]")].split(","))
    assert low < result.variance_bounds[33, 0] < result.variance_bounds[33, 1] < high

    page = result._repr_html_()
    assert result.conclusion in page
    assert page.count("<tr>") == 16
    assert "&lt;=" in page

    record = json.loads(result.to_json())
    assert record["verdict"] == "fail"
    assert record["variance_bounds"] == result.variance_bounds.tolist()


@pytest.mark.parametrize("shape", [(700, 150), (150, 700)])
@pytest.mark.parametrize("store", [np.asarray, np.float32, scipy.sparse.csr_array])
@pytest.mark.parametrize("density", [0.02, 1])
def test_a_few_components_need_no_full_decomposition(rng, density, store, shape):
    X = rng.poisson(2, shape) * (rng.random(shape) < density) * np.arange(1, shape[1] + 1) ** -0.3
    X[:, 5] += 40  # a column that is far from sparse
    weights = rng.lognormal(0, 0.5, len(X))
    for options, w in [({}, None), ({"standardize": True}, weights), ({"center": False}, weights)]:
        pca = PCA(4, **options).fit(store(X), sample_weight=w)
        result = audit(store(X), pca, pca.transform(store(X)), w)
        assert (result.verdict, result.is_leading_only) == ("pass", True)
        pca.components_[3] += 0.01 * pca.components_[2]
        result = audit(store(X), pca, sample_weight=w)
        assert (result.angle_verdicts[3], result.is_leading_only) == ("outside", True)


def test_a_few_components_may_end_within_a_tie(rng):
    X = with_spectrum(rng, 400, 130, [5, 3, 3, 3, *np.linspace(2, 1, 90)])
    result = audit(X, PCA(2).fit(X))
    assert (result.verdict, result.is_leading_only) == ("pass", True)
    assert result.subspaces.tolist() == [[0, 1], [1, 4]]


def test_poor_axes_do_not_make_a_tie_of_their_own(rng):
    X = with_spectrum(rng, 400, 130, [10 * (1 + 2e-7), 10, *np.linspace(3, 1, 90)])
    pca = PCA(3).fit(X)
    pca.components_[:2] = np.array([[1, 1], [1, -1]]) @ pca.components_[:2] / 2**0.5
    assert audit(X, pca).angle_verdicts.tolist() == ["outside", "outside", "within"]


def test_the_record_ties_a_verdict_to_its_inputs():
    frame = pd.DataFrame({"height": B[:, 0].astype(int), "<b>": B[:, 1].astype("f4")})
    pca = decomposition.PCA().fit(frame)
    record = json.loads(audit(frame, pca, tolerance=1e-5).to_json())
    assert record["data_sha256"] == hashlib.sha256(B.astype("<f8").tobytes()).hexdigest()
    assert record["column_names"] == ["height", "<b>"]
    settings = [record[name] for name in ("shape", "center", "standardize", "ddof", "tolerance")]
    assert settings == [[20, 2], True, False, 1, 1e-5]
    assert record["versions"]["numpy"] == np.__version__
    assert set(record["versions"]) == {"jacobi-pca", "numpy", "python", "scikit-learn"}
    assert record["checks"]["mean"]["verdicts"] == ["within"] * 2

    pca.mean_[1] += 1
    edited = audit(np.asfortranarray(B), pca)
    assert edited.data_sha256 == record["data_sha256"]
    assert edited.claim_sha256 != record["claim_sha256"]
    assert "the mean of column '<b>'" in edited.conclusion
    assert "<b>" not in edited._repr_html_()


def test_the_hash_sees_every_digit_and_no_storage():
    def hashed(X):
        return audit(X, components=[[1, 0]], variances=[1]).data_sha256

    X = np.array([[2**60, 0], [2**60 + 2**20, 5], [0, 3]])
    assert hashed(X) != hashed(X + np.eye(3, 2, dtype=int) * [1, 0])
    assert hashed(X + 1) == hashed(pd.DataFrame({"a": X[:, 0] + 1, "b": X[:, 1] + 1.0}))
    repeats = scipy.sparse.coo_array(([2, 2, 0, 3], ([1, 1, 0, 2], [0, 0, 1, 1])))
    assert hashed(repeats) == hashed(scipy.sparse.csc_array([[0, 0], [4.0, 0], [0, 3]]))
