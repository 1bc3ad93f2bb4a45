"""A pass covers the whole claim: every attribute, the scores, and figures that were rounded."""

import copy
from functools import cache

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import ordinary
from sklearn import decomposition
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from jacobi_pca import PCA, audit, examples

WINE = examples.load("wine").X

MODELS = {
    "ours": lambda: PCA(3),
    "ours, all": lambda: PCA(standardize=True, whiten=True),
    "ours, uncentred": lambda: PCA(2, center=False, ddof=0),
    "scikit-learn's": lambda: decomposition.PCA(3, svd_solver="full", whiten=True),
    "incremental": lambda: decomposition.IncrementalPCA(3, batch_size=1000),
    "truncated svd": lambda: decomposition.TruncatedSVD(3, algorithm="arpack", random_state=0),
    "pipeline": lambda: make_pipeline(StandardScaler(), decomposition.PCA(3, svd_solver="full")),
    "pipeline of ours": lambda: make_pipeline(StandardScaler(), PCA(3, ddof=0)),
    "unscaled pipeline": lambda: make_pipeline(StandardScaler(with_std=False), PCA(3)),
    "pipeline of svd": lambda: make_pipeline(StandardScaler(), MODELS["truncated svd"]()),
}
TABLES = {
    "tall": lambda: ordinary(60, 6) * [1, 20, 3, 0.1, 5, 1] + 30,
    "wide": lambda: ordinary(9, 30),
    "large": lambda: ordinary(300, 130),
    "float32": lambda: ordinary(60, 6).astype("f4"),
}
# These say nothing of the PCA, and no result is computed from them.
SETTINGS = {"n_features_in_", "batch_size_", "n_samples_seen_"}


@cache
def fitted(name, table):
    X = TABLES[table]()
    model = MODELS[name]().fit(X)
    return X, model, model.transform(X)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", MODELS)
def test_right_models_pass_with_nothing_left_out(name, table):
    result = audit(*fitted(name, table))
    assert (result.verdict, result.not_judged) == ("pass", ())


def results_in(model):
    steps = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    return [
        (step, name)
        for step in steps
        for name, value in sorted(vars(step).items())
        if name.endswith("_") and name not in SETTINGS and value is not None
    ]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(list(MODELS)),
    table=st.sampled_from(list(TABLES)),
    damage=st.sampled_from(["nudge", "shrink", "stretch", "nan"]),
    choices=st.randoms(use_true_random=True),
)
def test_no_model_passes_with_one_attribute_damaged(name, table, damage, choices):
    X, model, scores = copy.deepcopy(fitted(name, table))
    step, attribute = choices.choice([*results_in(model), (None, "scores")])
    value = np.array(scores if step is None else getattr(step, attribute))
    index = tuple(choices.randrange(length) for length in value.shape)
    # Damage is a share of the entry, or of the whole matrix. A zero needs more to be wrong at all.
    size = np.abs(value).max() if value.ndim == 2 else max(abs(value[index]), 0.1)
    size = 1e3 if value.ndim == 1 and value[index] == 0 else size
    factor = {"nudge": 0.05 if table == "float32" else 1e-4, "shrink": -0.5, "stretch": 1e3}
    if value.dtype.kind == "i":
        value[index] += 1
    else:
        value[index] += size * factor.get(damage, np.nan)
    if step is not None:
        setattr(step, attribute, value)
    try:
        assert audit(X, model, value if step is None else None).verdict == "fail"
    except ValueError:  # these are no claims at all
        assert (damage, attribute[:4]) in [("nan", "comp"), ("nan", "expl")]


@pytest.mark.parametrize(
    ("attribute", "change", "part"),
    [
        ("mean_", lambda mean: 0, "mean"),
        ("mean_", lambda mean: mean * np.nan, "mean"),
        ("scale_", lambda scale: 1, "scale"),
        ("scale_", lambda scale: -scale, "scale"),
        ("components_", lambda axes: 300 * axes, "lengths"),
        ("explained_variance_ratio_", lambda ratios: ratios / ratios.sum(), "ratios"),
    ],
)
def test_a_failure_names_the_part_that_is_wrong(attribute, change, part):
    pca = PCA(3, standardize=True).fit(WINE)
    setattr(pca, attribute, change(getattr(pca, attribute)))
    result = audit(WINE, pca)
    assert not result
    assert [name for name, check in result.checks.items() if "outside" in check.verdicts] == [part]
    assert f"proved in the {part} of" in result.conclusion


def test_a_model_of_the_same_table_in_other_units_fails():
    result = audit(WINE, PCA(standardize=True).fit(WINE * np.where(np.arange(13) == 4, 1e-3, 1)))
    assert result.verdict == "fail"
    assert result.causes == ("the model saw column 4 in other units",)


def test_only_a_pass_is_true():
    pca = PCA(2).fit(WINE)
    results = audit(WINE, pca), audit(WINE[1:], pca), audit(WINE, pca, tolerance=1e-15)
    assert [(r.verdict, bool(r)) for r in results] == [
        ("pass", True),
        ("fail", False),
        ("undecided", False),
    ]


def test_what_was_not_judged_is_listed_and_printed():
    pca = PCA(2, standardize=True).fit(WINE)
    arrays = {"components": 7 * pca.components_, "variances": pca.explained_variance_}
    result = audit(WINE, **arrays, standardize=True)
    assert result.verdict == "pass"
    assert "Not judged: mean, scale, lengths, ratios, scores." in str(result)
    assert audit(WINE, pca).not_judged == ("scores",)

    scaled_by_hand = decomposition.PCA(2).fit((WINE - pca.mean_) / pca.scale_)
    result = audit(WINE, scaled_by_hand, standardize=True)
    assert (result.verdict, result.not_judged) == ("pass", ("mean", "scale", "scores"))


def test_a_mean_is_judged_by_the_spread_and_not_by_its_size():
    X = ordinary(50, 3) + np.array([1e9, 0, 0])
    pca = PCA().fit(X)
    pca.mean_[0] += 1e-4
    assert audit(X, pca).checks["mean"].verdicts.tolist() == ["outside", "within", "within"]


def test_a_constant_columns_mean_may_have_the_rounding_of_a_sum():
    X = np.column_stack([ordinary(3000, 3), np.full(3000, 0.1), np.zeros(3000)])
    pca = decomposition.PCA(2).fit(X)
    assert abs(pca.mean_[3] - 0.1) > 4 * np.spacing(0.1)
    assert audit(X, pca)
    pca.mean_[3] += 1e-6
    assert not audit(X, pca)


def test_scores_must_be_those_of_the_exact_axes():
    X = ordinary(80, 3) * [1e5, 1, 1]
    pca = PCA().fit(X)
    assert audit(X, pca, pca.transform(X))
    assert not audit(X, pca, -pca.transform(X))
    pca.components_[1] += 1e-7 * pca.components_[0]
    assert audit(X, pca)
    assert audit(X, pca, pca.transform(X)).checks["scores"].verdicts[1] == "outside"


def test_the_whitened_scores_of_a_constant_column_must_be_0(rng):
    X = np.column_stack([ordinary(50, 2), np.ones(50)])
    pca = PCA(whiten=True).fit(X)
    scores = pca.transform(X)
    assert audit(X, pca, scores)
    scores[:, 2] = rng.standard_normal(50)
    assert audit(X, pca, scores).verdict == "fail"


def test_a_column_that_varies_only_by_its_rounding_is_named(rng):
    X = np.column_stack([ordinary(200, 2), 1.7e9 + rng.integers(0, 900, 200)]).astype("f4")
    pca = PCA(standardize=True).fit(X)
    result = audit(X, pca, pca.transform(X))
    assert (result.verdict, result.rounding_columns) == ("pass", (2,))
    assert "Taken as constant: column 2" in str(result)
    assert audit(X, pca, 30 * pca.transform(X)).checks["scores"].verdicts[2] == "outside"


def test_a_figure_that_may_be_a_variance_or_a_square_passes_as_either():
    for deviation, verdict in [(2.004, "pass"), (2.0005, "pass"), (2.006, "fail")]:
        X = [[deviation], [-deviation], [0]]
        assert audit(X, components=[[1]], variances=[4.0], digits=2).verdict == verdict


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize("shape", [(40, 5), (8, 20)])
def test_whole_weights_are_copies_of_rows(rng, shape, store):
    X, weights = rng.poisson(0.7, shape), rng.integers(0, 4, shape[0])
    reference = decomposition.PCA(3, svd_solver="full").fit(X.repeat(weights, axis=0))
    result = audit(store(X), reference, reference.transform(X), weights)
    assert (result.verdict, result.not_judged) == ("pass", ("scores of rows without weight",))
    assert result.weights_sha256 is not None
    assert not audit(store(X), reference, sample_weight=weights + 1)


@pytest.mark.parametrize("printed", ["variances", "deviations"])
@pytest.mark.parametrize("digits", [2, 3, 5])
def test_rounded_figures_pass_only_if_they_were_rounded_correctly(digits, printed):
    Z = (WINE - WINE.mean(axis=0)) / WINE.std(axis=0, ddof=1)
    U, singular, axes = np.linalg.svd(Z, full_matrices=False)
    power = 1 if printed == "variances" else 2
    right = {
        "components": axes.round(digits),
        "variances": ((singular**2 / 177) ** (1 / power)).round(digits),
        "scores": (U * singular).round(digits),
    }

    def verdict(figures, **options):
        figures = figures | {"variances": figures["variances"] ** power}
        return audit(WINE, **figures, standardize=True, **options).verdict

    assert verdict(right) == "fail"
    assert verdict(right, digits=digits) == "pass"
    for name, figures in right.items():
        for step in (1, -1):  # one unit in the last place of one figure
            wrong = figures.copy()
            wrong.flat[4] += step * 10.0**-digits
            tolerance = 10.0 ** -(digits + 4)
            assert verdict(right | {name: wrong}, digits=digits, tolerance=tolerance) == "fail"
