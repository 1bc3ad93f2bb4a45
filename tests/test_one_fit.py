"""Everything that reads a fit sees the same one, whoever made it and however it was edited."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import sklearn.decomposition
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from problems import ordinary
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from jacobi_pca import PCA, diagnostics, examples, plot

WINE = examples.load("wine")
Theirs = sklearn.decomposition.PCA


def in_place(pca, name, factors):
    getattr(pca, name)[...] *= factors


def by_assignment(pca, name, factors):
    setattr(pca, name, (getattr(pca, name) * factors).astype(pca.mean_.dtype))


def as_a_list(pca, name, factors):
    setattr(pca, name, (getattr(pca, name) * factors).tolist())


EDITS = {"components_": np.array([[-1], [1], [-1]]), "mean_": 0.5, "scale_": 2.0}
every_edit = pytest.mark.parametrize("edit", [in_place, by_assignment, as_a_list])
every_type = pytest.mark.parametrize("dtype", [np.float64, np.float32])


@pytest.fixture
def ax():
    return Figure().subplots()


@every_edit
@every_type
@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_an_edit_is_seen_by_all(tmp_path, ax, method, name, dtype, edit):
    X = WINE.X.astype(dtype)
    pca = getattr(PCA(3, standardize=True), method)(X)
    before = pca.transform(X)
    edit(pca, name, EDITS[name])
    expected = (X.astype(float) - pca.mean_) / pca.scale_ @ np.transpose(pca.components_)
    assert np.abs(expected - before).max() > 1

    pca.save(tmp_path / "model.npz")
    points = plot.biplot(pca, X, ax=ax).collections[0].get_offsets()
    seen = {
        "transform": pca.transform(X),
        "sparse": pca.transform(scipy.sparse.csr_array(X)),
        "model_": pca.model_.project(X),
        "diagnostics": diagnostics.row_scores(pca, X),
        "plot": points * pca.model_.deviations[:2],
        "file": PCA.load(tmp_path / "model.npz").transform(X),
        "pickle": pickle.loads(pickle.dumps(pca)).transform(X),
    }
    for reader, scores in seen.items():
        assert_allclose(scores, expected[:, : scores.shape[1]], atol=1e-5, err_msg=reader)
    assert_allclose(diagnostics.loadings(pca).T, pca.components_, atol=1e-7)


@every_edit
@every_type
def test_a_flipped_sign_changes_nothing_else(dtype, edit):
    """Not even the digits that float32 attributes do not show."""
    X = WINE.X.astype(dtype)
    pca, signs = PCA(3).fit(X), EDITS["components_"]
    scores, found = diagnostics.row_scores(pca, X), diagnostics.outliers(pca, X)
    edit(pca, "components_", signs)
    assert_array_equal(diagnostics.row_scores(pca, X), scores * signs.T)
    assert_array_equal(diagnostics.outliers(pca, X).q, found.q)


@every_edit
def test_a_new_mean_leaves_nothing_of_the_old(edit):
    pca = PCA().fit(1_700_000_000_000_000_001 + np.array([[0], [10], [20]]))
    edit(pca, "mean_", 0)
    assert_array_equal(pca.transform([[5]]), [[5]])


@every_edit
@every_type
@pytest.mark.parametrize("name", ["explained_variance_", "explained_variance_ratio_"])
def test_the_other_attributes_are_only_for_reading(name, dtype, edit):
    pca = PCA(3).fit(WINE.X.astype(dtype))
    table = diagnostics.variance_table(pca)
    edit(pca, name, 2)
    assert_frame_equal(diagnostics.variance_table(pca), table)


def test_an_edit_to_another_shape_is_refused_by_all(tmp_path):
    pca = PCA(3).fit(WINE.X)
    pca.components_ = pca.components_[:2]
    theirs = Theirs(3).fit(WINE.X)
    theirs.components_ = theirs.components_[:2]
    with pytest.raises(ValueError, match="shape of components_"):
        diagnostics.loadings(theirs)
    for read in (
        lambda: pca.transform(WINE.X),
        lambda: diagnostics.loadings(pca),
        lambda: pca.save(tmp_path / "m"),
    ):
        with pytest.raises(ValueError, match="components_ was given another shape"):
            read()


FEATURE_TABLES = ["variance_table", "loadings", "coordinates", "contributions"]
CORRELATIONS = ["correlations", "cos2"]
ROW_TABLES = ["row_scores", "row_cos2", "row_contributions"]


def assert_same_tables(found, X, expected, Z, names, tolerance=1e-8):
    """`found` is a fit of X, and `expected` our own fit of the rows Z that reach its PCA."""
    for name in names:
        table = getattr(diagnostics, name)
        pair = (
            (table(found, X), table(expected, Z))
            if name in ROW_TABLES
            else map(table, (found, expected))
        )
        assert_frame_equal(*pair, rtol=tolerance, atol=tolerance, obj=name)
    found, expected = diagnostics.outliers(found, X), diagnostics.outliers(expected, Z)
    assert_allclose([found.t2, found.q], [expected.t2, expected.q], tolerance, tolerance)
    assert found.t2_limit == pytest.approx(expected.t2_limit)
    assert found.q_limit >= expected.q_limit * (1 - tolerance)


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("whiten", [False, True])
def test_scikit_learns_pca(k, whiten):
    X, names = WINE.frame, FEATURE_TABLES + ROW_TABLES + (CORRELATIONS if k is None else [])
    theirs = Theirs(k, whiten=whiten, svd_solver="full").fit(X)
    assert_same_tables(theirs, X, PCA(k).fit(X), X, names)


@pytest.mark.parametrize("kind", [PCA, Theirs])
@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("options", [{}, {"with_mean": False}, {"with_std": False}], ids=str)
def test_a_pipeline_with_a_scaler(options, k, kind):
    X = WINE.frame
    pipeline = make_pipeline(StandardScaler(**options), kind(k, svd_solver="full")).fit(X)
    Z = X.copy()
    Z[:] = pipeline[0].transform(X)
    knows_spreads = kind is PCA or k is None or "with_std" not in options
    names = FEATURE_TABLES + ROW_TABLES + (CORRELATIONS if knows_spreads else [])
    assert_same_tables(pipeline, X, PCA(k).fit(Z), Z, names)
    assert_allclose(diagnostics.row_scores(pipeline, X), pipeline.transform(X), atol=1e-10)


def test_an_edit_inside_a_pipeline_is_seen():
    steps = [("scale", StandardScaler()), ("nothing", "passthrough"), ("pca", Theirs(2))]
    pipeline = Pipeline(steps).fit(WINE.X)
    pipeline[-1].components_ *= -1
    assert_allclose(
        diagnostics.row_scores(pipeline, WINE.X), pipeline.transform(WINE.X), atol=1e-12
    )


@every_type
def test_scikit_learns_rounding_noise_is_no_variance(dtype):
    X = ordinary(8, 20).astype(dtype)
    X[:, 3] = 2.5
    theirs = Theirs().fit(X)
    found = diagnostics.outliers(theirs, X)
    assert_allclose(found.t2, 49 / 8, rtol=1e-4)  # (n - 1)² / n for each of n rows that span n - 1
    assert not found.q.any()
    assert diagnostics.correlations(theirs).iloc[3].isna().all()
    assert_allclose(diagnostics.variance_table(theirs)["variance"], theirs.explained_variance_)


def with_totals(rng):
    parts = rng.standard_normal((2000, 4)) + 100
    return np.column_stack([parts, parts[:, :2].sum(axis=1), parts[:, 2:].sum(axis=1)])


AWKWARD = {
    "totals": (with_totals, None),
    "totals, to their rank": (with_totals, 4),
    "one large unit": (lambda rng: rng.standard_normal((500, 100)) * [1e5, *[1] * 99], 5),
    "wide": (lambda rng: rng.standard_normal((30, 200)), 3),
    "wide, whole": (lambda rng: rng.standard_normal((30, 200)), None),
    "low rank": (lambda rng: rng.standard_normal((600, 3)) @ rng.standard_normal((3, 12)), 3),
}


@every_type
@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "randomized", "ours"])
@pytest.mark.parametrize("table", AWKWARD)
def test_another_librarys_rounding_flags_no_rows(rng, table, solver, dtype):
    make, k = AWKWARD[table]
    X = make(rng).astype(dtype)
    pca = PCA(k) if solver == "ours" else Theirs(k, svd_solver=solver, random_state=0)
    for fitted in (pca, make_pipeline(StandardScaler(), pca)):
        assert diagnostics.outliers(fitted.fit(X), X).flagged.mean() < 0.15  # two limits of 5% each


@every_type
@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "randomized"])
def test_but_a_row_that_breaks_a_total_is_still_flagged(rng, solver, dtype):
    X = (with_totals(rng) - [100, 100, 100, 100, 200, 200]).astype(dtype)
    theirs = Theirs(4, svd_solver=solver, random_state=0).fit(X)
    assert diagnostics.outliers(theirs, [[0, 0, 0, 0, 0.1, 0]]).flagged.all()


def test_a_fit_that_is_all_rounding_judges_no_rows(rng):
    X = (rng.standard_normal((2000, 5)) + 1e4).astype(np.float32)
    with pytest.raises(ValueError, match="only rounding"):
        diagnostics.outliers(Theirs(2, svd_solver="covariance_eigh").fit(X), X)


def test_an_edited_scale_leaves_the_correlations_true():
    pca = PCA(2).fit(WINE.X)
    pca.scale_ = 2 * pca.scale_
    expected = np.corrcoef(WINE.X.T, pca.transform(WINE.X).T)[:13, 13:]
    assert_allclose(diagnostics.correlations(pca), expected, atol=1e-12)


def test_correlations_that_were_not_recorded_are_not_guessed():
    truncated = Theirs(2).fit(WINE.X)
    other_rows = make_pipeline(StandardScaler().fit(WINE.X[:50]), Theirs(2))
    other_rows[-1].fit(other_rows[0].transform(WINE.X))
    for pca in (truncated, other_rows):
        with pytest.raises(ValueError, match="each feature's variance"):
            diagnostics.correlations(pca)


@pytest.mark.parametrize(
    ("draw", "takes_rows"),
    [
        (plot.pareto, False),
        (plot.loadings, False),
        (plot.correlation_circle, False),
        (plot.component_images, False),
        (plot.biplot, True),
        (plot.outliers, True),
        (plot.reconstructions, True),
    ],
)
def test_plots_of_a_pipeline_are_the_same_with_either_pca(draw, takes_rows):
    X, pictures = ordinary(60, 9) * np.arange(1, 10) + 50, []
    for kind in (PCA, Theirs):
        pipeline, figure = make_pipeline(StandardScaler(), kind()).fit(X), Figure((4, 3), 50)
        draw(pipeline, *[X] * takes_rows, ax=figure.subplots())
        FigureCanvasAgg(figure).draw()
        pictures.append(np.array(figure.canvas.buffer_rgba()))
    assert pictures[0].std() > 10
    assert_allclose(*pictures, atol=2)


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (Theirs(), "this PCA is not one"),
        (sklearn.decomposition.TruncatedSVD().fit(WINE.X), "TruncatedSVD is not one"),
        (make_pipeline(MinMaxScaler(), PCA()).fit(WINE.X), "has MinMaxScaler, PCA"),
        (make_pipeline(StandardScaler(), PCA().fit(WINE.X)), "StandardScaler is not fitted"),
    ],
    ids=["unfitted", "another kind", "another scaler", "unfitted scaler"],
)
def test_anything_else_is_refused_by_name(thing, cause):
    with pytest.raises(TypeError, match=cause):
        diagnostics.loadings(thing)
