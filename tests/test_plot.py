"""Each plot draws the right numbers, keeps text as text, and stays legible on large inputs."""

import io
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid

from jacobi_pca import PCA, cov, diagnostics, examples, plot
from jacobi_pca.plot import cloud

AWKWARD = ["$x^$", "_a", "<b>", "=1+1"]
WINE = examples.load("wine")


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


@pytest.fixture(scope="module")
def wine():
    return PCA(3, standardize=True).fit(WINE.frame)


def rendered_texts(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in ax.findobj(Text)]


def drawn_points(ax):
    return np.vstack([dots.get_offsets() for dots in ax.collections])


def test_pareto_shows_ratios_and_their_running_sum(wine, ax):
    assert plot.pareto(wine, ax=ax) is ax
    assert_allclose([bar.get_height() for bar in ax.containers[0]], wine.explained_variance_ratio_)
    assert_allclose(ax.patches[-1].get_data().values, wine.explained_variance_ratio_.cumsum())


def test_each_hull_is_made_of_its_class_and_holds_it(wine, ax):
    T = wine.transform(WINE.frame)
    assert plot.scores(T, WINE.labels, components=(2, 0), pca=wine, ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC3 (11.1%)", "PC1 (36.2%)")
    assert len(ax.patches) == 3
    for label in range(3):
        own = T[WINE.labels == label][:, [2, 0]]
        (dots,) = [dots for dots in ax.collections if np.array_equal(dots.get_offsets(), own)]
        (hull,) = [
            p for p in ax.patches if p.get_edgecolor()[:3] == (*dots.get_facecolor()[0, :3],)
        ]
        assert np.isin(hull.get_xy(), own).all()
        assert Path(hull.get_xy()).contains_points(own, radius=1e-9).all()


def test_classes_that_are_a_point_a_line_or_unlabelled_are_drawn(ax):
    points = [[0, 0], [1, 1], [2, 2], [3, 3], [5, 0], [6, 1]]
    plot.scores(points, ["line", "line", "line", "line", 7, None], ax=ax)
    assert {"line", "7", "no label"} <= set(rendered_texts(ax))
    assert len(drawn_points(ax)) == 6


def test_a_crowd_is_thinned_but_keeps_stragglers_and_rare_classes(ax):
    points = np.random.default_rng(0).normal(size=(200_000, 2))
    points[12_345] = 9, 9
    labels = np.arange(len(points)) < 5
    plot.scores(points, labels, ax=ax)
    drawn = {tuple(point) for point in drawn_points(ax)}
    assert len(drawn) < 2 * cloud.MAX_POINTS
    assert {(9, 9), *map(tuple, points[:5])} <= drawn


def test_hundreds_of_classes_leave_a_short_legend_with_the_largest(ax):
    labels = [f"class {i}" for i in range(500)] + ["largest"] * 100
    plot.scores(np.random.default_rng(0).normal(size=(600, 2)), labels, ax=ax)
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names[-2:] == ["largest", "494 other classes"]
    assert len(drawn_points(ax)) == 600


def test_many_numbers_as_labels_get_a_colour_bar(wine, ax):
    plot.scores(wine.transform(WINE.frame), WINE.X[:, 0], ax=ax)
    assert_array_equal(ax.collections[0].get_array(), WINE.X[:, 0])
    assert ax.collections[0].colorbar is not None


def test_biplot_points_times_arrows_rebuild_the_data(ax):
    X = WINE.X[:, :2]
    assert plot.biplot(PCA(whiten=True).fit(X), X, ax=ax) is ax
    dots, arrows = ax.collections
    rebuilt = np.asarray(dots.get_offsets()) @ np.array([arrows.U, arrows.V])
    centred = (X - X.mean(axis=0))[:, ::-1]  # the longer arrow comes first
    assert_allclose(
        rebuilt / np.linalg.norm(rebuilt), centred / np.linalg.norm(centred), atol=1e-12
    )


@pytest.mark.parametrize("bunched", [False, True])
def test_circle_names_point_at_the_correlations_and_do_not_overlap(bunched, ax):
    X = WINE.frame
    if bunched:
        X = (X / X.std()).add(X["proline"] / 30, axis=0)
    pca = PCA(2, standardize=True).fit(X)
    assert plot.correlation_circle(pca, ax=ax) is ax
    ax.figure.draw_without_rendering()
    tips = {text.get_text(): text.xy for text in ax.texts}
    assert len(tips) == 13
    assert_allclose(tips["hue"], np.corrcoef(X["hue"], pca.transform(X).T)[0, 1:])
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_loadings_keeps_each_components_heaviest_feature(wine, ax):
    assert plot.loadings(wine, max_features=3, ax=ax) is ax
    table, names = diagnostics.loadings(wine), [tick.get_text() for tick in ax.get_yticklabels()]
    assert set(names) == set(table.abs().idxmax())
    assert_array_equal(ax.images[0].get_array(), table.loc[names])


def test_images_are_the_components_and_the_rebuilt_rows():
    X = np.random.default_rng(0).normal(size=(20, 6))
    pca, (left, right) = PCA().fit(X), Figure().subplots(1, 2)
    assert plot.component_images(pca, (2, 3), ax=left) is left
    assert_array_equal(
        [image.get_array() for image in left.images], pca.components_.reshape(6, 2, 3)
    )
    assert plot.reconstructions(pca, X, (2, 3), ranks=[0, 2, 6], max_rows=1, ax=right) is right
    two = PCA(2).fit(X)
    expected = [X[0], X.mean(axis=0), two.inverse_transform(two.transform(X))[0], X[0]]
    assert_allclose([image.get_array().ravel() for image in right.images], expected)


def test_outliers_draws_the_limits_and_names_the_worst_row(wine, ax):
    X = WINE.frame.rename(index={3: "$x^$"})
    X.loc["$x^$", "ash"] = 9
    assert plot.outliers(wine, X, ax=ax) is ax
    found = diagnostics.outliers(wine, X)
    assert (ax.lines[0].get_xdata()[0], ax.lines[1].get_ydata()[0]) == (
        found.t2_limit,
        found.q_limit,
    )
    assert_array_equal(ax.collections[1].get_offsets(), np.c_[found.t2, found.q][found.flagged])
    assert "$x^$" in rendered_texts(ax)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_regions_take_the_colour_of_their_class_even_if_one_is_absent(n_classes, ax):
    rows = pd.DataFrame(np.c_[np.arange(2 * n_classes), [0, 1] * n_classes], columns=["a", "b"])
    labels = np.repeat(AWKWARD[:n_classes], 2)
    plot.decision_regions(NearestCentroid().fit(rows, labels), rows[2:], labels[2:], ax=ax)
    mesh, *clouds = ax.collections
    assert len(clouds) == n_classes - 1
    for dots in clouds:
        column = np.searchsorted(mesh.get_coordinates()[0, :, 0], dots.get_offsets()[:, 0].mean())
        tint = mesh.to_rgba(mesh.get_array()[200, column])
        assert_allclose(tint[:3], dots.get_facecolor()[0, :3])


def test_regions_of_hundreds_of_classes(ax):
    rows, labels = np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) % 300
    plot.decision_regions(NearestCentroid().fit(rows, labels), rows, labels, ax=ax)
    assert "293 other classes" in rendered_texts(ax)


def test_convergence_falls_from_the_matrix_to_rounding(ax):
    C = np.corrcoef(WINE.X.T)
    assert plot.convergence(C, ax=ax) is ax
    left = ax.lines[0].get_ydata()
    assert left[0] == pytest.approx(np.linalg.norm(C - np.eye(13)) / np.linalg.norm(C))
    assert (np.diff(left) < 0).all()
    assert left[-1] < 2.0**-53


@pytest.mark.parametrize("name", ["scores", "biplot", "correlation_circle", "loadings", "regions"])
def test_awkward_names_stay_text(name, ax):
    X = pd.DataFrame(WINE.X[:40, :4], columns=AWKWARD)
    labels, pca = AWKWARD * 10, PCA(2).fit(X)
    T = pca.transform(X)
    if name == "regions":
        plot.decision_regions(LogisticRegression().fit(T, labels), T, labels, ax=ax)
    else:
        getattr(plot, name)(*{"scores": (T, labels), "biplot": (pca, X)}.get(name, (pca,)), ax=ax)
    assert set(AWKWARD) <= set(rendered_texts(ax))


def test_784_features_are_cut_down_and_the_plot_says_so():
    X = examples.load("mnist").X[:100]
    pca = PCA().fit(X)
    for draw, arguments, notice in [
        (plot.pareto, [pca], "50 of 100"),
        (plot.loadings, [pca], "20 of 784"),
        (plot.correlation_circle, [pca], "16 of 784"),
        (plot.biplot, [pca, X], "16 of 784"),
        (plot.convergence, [cov(X)], "40 largest of 784"),
    ]:
        ax = draw(*arguments, ax=Figure().subplots())
        assert any(notice in text.get_text() for text in ax.texts)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda pca, ax: plot.scores(np.ones((5, 1)), ax=ax), "two components"),
        (lambda pca, ax: plot.scores(np.ones((0, 2)), ax=ax), "no rows"),
        (lambda pca, ax: plot.scores(np.eye(3), [1, 2], ax=ax), "3 labels"),
        (lambda pca, ax: plot.scores([[1, 2], [np.nan, 3]], ax=ax), "row"),
        (lambda pca, ax: plot.correlation_circle(pca, components=(1, 3), ax=ax), "from 0 to 2"),
        (lambda pca, ax: plot.pareto(pca, max_components=0, ax=ax), "max_components"),
        (lambda pca, ax: plot.component_images(pca, ax=ax), "shape="),
        (lambda pca, ax: plot.reconstructions(pca, WINE.X, (1, 13), ranks=[4], ax=ax), "ranks"),
        (lambda pca, ax: plot.convergence(WINE.X, ax=ax), "symmetric"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(call, cause, wine, ax):
    with pytest.raises(ValueError, match=cause):
        call(wine, ax)
    assert not ax.has_data()


def test_pyplot_is_used_only_without_ax():
    script = """
import sys
import numpy as np
from matplotlib.figure import Figure
from jacobi_pca import PCA, cov, plot

X = np.random.default_rng(0).normal(size=(30, 4))
pca = PCA(2).fit(X)
for draw, *arguments in [
    (plot.pareto, pca), (plot.scores, X, X[:, 0]), (plot.biplot, pca, X, X[:, 0] > 0),
    (plot.correlation_circle, pca), (plot.loadings, pca), (plot.component_images, pca),
    (plot.reconstructions, pca, X), (plot.outliers, pca, X), (plot.convergence, cov(X)),
]:
    draw(*arguments, ax=Figure().subplots())
assert "matplotlib.pyplot" not in sys.modules

from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

pyplot.switch_backend("agg")
rows = X[:, :2], X[:, 0] > 0
plot.decision_regions(LogisticRegression().fit(*rows), *rows, ax=Figure().subplots())
assert not pyplot.get_fignums()
assert plot.pareto(pca) is pyplot.gca()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "jacobi_pca.plot")
    with pytest.raises(ModuleNotFoundError, match=r"jacobi-pca\[plot\]"):
        __import__("jacobi_pca.plot")
