"""What `PCA` accepts as a table, and how it refuses the rest."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from problems import ordinary
from promise import assert_same_fit

from jacobi_pca import PCA

X = ordinary(40, 4)
X.flags.writeable = False
NAMES = ["a", "b", "c", "d"]
FRAMES = {
    "pandas": lambda X, names=NAMES: pd.DataFrame(X, columns=names),
    "polars": lambda X, names=NAMES: pl.DataFrame(X, schema=names, orient="row"),
}


def unaligned(X):
    moved = np.empty(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[:] = X
    return moved


LAYOUTS = {
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "swapped bytes": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "objects": lambda X: X.astype(object),
    "long double": lambda X: X.astype(np.longdouble),
    "nothing masked": lambda X: np.ma.masked_array(X, mask=False),
    "pandas": pd.DataFrame,
    "pandas nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("shape", [(70, 9), (9, 70)])
def test_layout_changes_nothing(shape, dtype, layout):
    plain = (100 * ordinary(*shape)).astype(dtype)
    table, expected = LAYOUTS[layout](plain.copy()), PCA().fit(plain)
    pca = PCA().fit(table)
    assert_same_fit(pca, expected)
    assert_allclose(pca.transform(table), expected.transform(plain), atol=1e-9)
    assert_array_equal(np.asarray(table, float), plain)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array, *FRAMES.values()])
@pytest.mark.parametrize(
    ("given", "returned"),
    [(np.float32, np.float32), (np.float64, np.float64), (np.int16, np.float64)],
)
def test_float32_in_float32_out(given, returned, store):
    table = store((100 * X).astype(given))
    pca = PCA(2, whiten=True)
    scores = pca.fit_transform(table)
    results = [scores, pca.transform(table), pca.inverse_transform(scores), pca.get_covariance()]
    attributes = [pca.components_, pca.explained_variance_, pca.mean_, pca.singular_values_]
    assert [each.dtype for each in results + attributes] == [returned] * 8


@pytest.mark.parametrize("library", FRAMES)
def test_feature_names(library):
    frame = FRAMES[library]
    pca = PCA(2).fit(frame(X))
    assert pca.feature_names_in_.tolist() == NAMES
    for names in (NAMES[::-1], ["a", "b", "c", "z"]):
        with pytest.raises(ValueError, match="feature names"):
            pca.transform(frame(X, names))
    with pytest.warns(UserWarning, match="feature names"):
        pca.transform(X)
    assert not hasattr(pca.fit(X), "feature_names_in_")


@pytest.mark.parametrize(("library", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output(library, kind):
    pca = PCA(2).set_output(transform=library)
    with sklearn.config_context(transform_output=library):
        configured = PCA(2).fit_transform(X)
    for scores in (pca.fit_transform(X), pca.transform(X), configured):
        assert isinstance(scores, kind)
        assert list(scores.columns) == ["pca0", "pca1"]
        assert_allclose(scores.to_numpy(), PCA(2).fit_transform(X), atol=1e-12)
    assert_allclose(pca.score(X), PCA(2).fit(X).score(X))


def test_pandas_output_keeps_the_index():
    frame = pd.DataFrame(X, columns=NAMES, index=np.arange(40)[::-1])
    assert PCA(2).set_output(transform="pandas").fit_transform(frame).index.equals(frame.index)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_timestamps_beside_floats_keep_their_low_digits(kind):
    ticks, values = np.arange(40), X[:, 0]
    frame = kind({"time": 17 * 10**17 + ticks, "value": values})
    pca, expected = PCA().fit(frame), PCA().fit(np.column_stack([ticks, values]))
    assert_allclose(pca.explained_variance_, expected.explained_variance_, rtol=1e-10)
    assert_allclose(pca.transform(frame), expected.transform(np.c_[ticks, values]), atol=1e-9)


def with_cell(value, dtype=object):
    table = np.round(10 * X).astype(dtype)
    table[5, 2] = value
    return table


def with_missing_column(dtype):
    column = pd.Series(np.arange(40) % 2).astype(dtype)
    column[5] = None
    return pd.DataFrame(X, columns=NAMES).assign(c=column)


MISSING = {
    "NaN": with_cell(np.nan, float),
    "float32 NaN": with_cell(np.nan, np.float32),
    "None": with_cell(None),
    "None in lists": with_cell(None).tolist(),
    "pandas.NA": with_cell(pd.NA),
    "pandas.NaT": with_cell(pd.NaT),
    "numpy NaT": with_cell(np.datetime64("NaT")),
    "numpy timedelta NaT": with_cell(np.timedelta64("NaT")),
    "numpy.ma.masked": with_cell(np.ma.masked),
    "masked array": np.ma.masked_equal(with_cell(-999, int), -999),
    "list of masked rows": list(np.ma.masked_equal(with_cell(-999, int), -999)),
    **{dtype: with_missing_column(dtype) for dtype in ("Int64", "Float64", "boolean")},
    "polars null": pl.DataFrame(with_cell(None).tolist(), schema=NAMES, orient="row"),
    "sparse NaN": scipy.sparse.csc_array(with_cell(np.nan, float)),
}


@pytest.mark.filterwarnings("ignore:.*feature names")
@pytest.mark.parametrize("method", ["fit", "partial_fit", "transform", "score_samples"])
@pytest.mark.parametrize("marker", MISSING)
def test_missing_value_is_refused_by_name(marker, method):
    pca = PCA() if "fit" in method else PCA().fit(X)
    with pytest.raises(ValueError, match=r"(?i)NaN|NaT|missing|masked"):
        getattr(pca, method)(MISSING[marker])


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[s]"])
def test_missing_time_is_never_read_as_a_number(dtype):
    times = with_cell(np.iinfo(np.int64).min, np.int64).view(dtype)
    for table in (times, pd.DataFrame(times), pd.DataFrame(X).assign(when=times[:, 2])):
        with pytest.raises((ValueError, TypeError), match=r"(?i)NaT|missing|time"):
            PCA().fit(table)


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, scipy.sparse.csc_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("shape", "k"), [((3000, 12), None), ((30, 500), None), ((600, 500), 1)])
def test_first_bad_cell_is_named(rng, shape, k, value, store):
    table = rng.standard_normal(shape)
    pca = PCA(k).fit(table[:20])
    table[17, 9] = table[17, 11] = table[25, 3] = value
    for method in (pca.transform, pca.fit):
        with pytest.raises(ValueError, match=r"row 17\b.*column 9\b"):
            method(store(table))


def test_bad_value_in_a_column_that_was_constant_is_still_refused():
    table = np.column_stack([X, np.ones(40)])
    pca = PCA(2).fit(table)
    table[3, 4] = np.inf
    with pytest.raises(ValueError, match=r"row 3\b.*column 4\b"):
        pca.transform(table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X[:, 0], "2.?[dD]|two.dim"),
        (X[None], "2.?[dD]|two.dim"),
        (X[:0], "0 sample|no rows"),
        (X[:, :0], "0 feature|no columns"),
        (X + 1j, "[Cc]omplex"),
        (scipy.sparse.csr_array(X + 1j), "[Cc]omplex"),
        (with_cell("many"), "text|string|number"),
        (pd.DataFrame(X, columns=NAMES).assign(species="cat"), "species"),
        (pd.DataFrame(X, columns=NAMES).assign(postcode="01234"), "postcode"),
    ],
)
def test_what_is_not_a_table_of_real_numbers(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        PCA().fit(table)


def test_wrong_width():
    pca = PCA(2).fit(X)
    with pytest.raises(ValueError, match=r"3 .*4 "):
        pca.transform(X[:, :3])
    with pytest.raises(ValueError, match=r"3.*2|2.*3"):
        pca.inverse_transform(X[:, :3])


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_sparse_formats(form, kind):
    dense = np.where(X > 0.5, X, 0)
    table = getattr(scipy.sparse, f"{form}_{kind}")(dense)
    scores = PCA().fit_transform(table)
    assert type(scores) is np.ndarray
    assert_allclose(scores, PCA().fit_transform(dense), atol=1e-10)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_sparse_with_repeated_unsorted_and_zero_entries_is_read_but_not_changed(rng, index_type):
    values, columns = rng.integers(0, 4, 240).astype(float), rng.integers(0, 8, 240)
    table = scipy.sparse.csr_array((values.copy(), columns.copy(), 6 * np.arange(41)), (40, 8))
    table.indices, table.indptr = table.indices.astype(index_type), table.indptr.astype(index_type)
    assert_allclose(PCA().fit_transform(table), PCA().fit_transform(table.toarray()), atol=1e-10)
    assert_array_equal(table.data, values)
    assert_array_equal(table.indices, columns)


@pytest.mark.parametrize(("shape", "k"), [((400_000, 100), None), ((100, 400_000), 3)])
def test_sparse_is_never_densified_whole(rng, shape, k):
    table = scipy.sparse.random(*shape, density=0.002, format="csr", random_state=rng)
    tracemalloc.start()
    PCA(k).fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * 8 * np.prod(shape)
