"""`cov` and `Covariance`, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca import Covariance, cov


def exact_cov(X):
    rationals = np.array([[Fraction(x) for x in row] for row in X.tolist()])
    centred = rationals - rationals.sum(axis=0) / len(X)
    return (centred.T @ centred / (len(X) - 1)).astype(float)


def check_close(found, exact):
    spreads = np.sqrt(exact.diagonal())
    assert (np.abs(found - exact) <= 1e-14 * np.outer(spreads, spreads)).all()


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, d = draw(st.integers(2, 150)), draw(st.integers(1, 4))
    X = random.standard_normal((n, d))
    trouble = draw(st.sampled_from(["none", "sorted", "outlier", "constant", "periodic"]))
    if trouble == "sorted":
        X = np.sort(X, axis=0) ** 3
    elif trouble == "outlier":
        X[draw(st.integers(0, n - 1))] *= 1e8
    elif trouble == "constant":
        X[:, 0] = draw(st.sampled_from([0, 0.1]))
    elif trouble == "periodic":  # the rows that are sampled for a first guess all mislead
        step = n // 16 or 1
        X[step // 2 :: step] += 1e6
    offset, scales = draw(st.sampled_from([0, 1.7e9, 1e12])), 10.0 ** random.integers(-140, 140, d)
    return (X + offset) * (scales if draw(st.booleans()) else 1)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(tables(), st.lists(st.integers(0, 150), max_size=5))
def check_any_split(X, cuts):
    exact, before = exact_cov(X), X.copy()
    check_close(cov(X), exact)
    updated, merged = Covariance(), Covariance()
    for batch in np.split(X, sorted(cuts)):
        updated.update(batch)
        merged = Covariance().update(batch).merge(merged)
    for accumulator in (updated, merged):
        assert accumulator.n_samples == len(X)
        check_close(accumulator.matrix, exact)
        assert_allclose(
            accumulator.mean / abs(X).max(initial=1), X.mean(0) / abs(X).max(initial=1), atol=1e-13
        )
    assert_array_equal(X, before)


def test_any_split_of_hard_data():
    check_any_split()


@pytest.mark.parametrize("dtype", ["i8", "u8", "i4", "u2", "i1", "u1"])
def test_integers_at_the_ends_of_their_range(dtype):
    limits, random = np.iinfo(dtype), np.random.default_rng(0)
    steps = random.integers(0, 100, (300, 2)).astype(dtype)
    anywhere = random.choice(np.array([limits.min, limits.max], dtype), 300)
    X = np.column_stack([limits.max - steps[:, 0], limits.min + steps[:, 1], anywhere])
    check_close(cov(X), exact_cov(X))
    check_close(Covariance().update(X[:7]).update(X[7:]).matrix, exact_cov(X))


def test_float32_is_summed_in_float64():
    X = (np.random.default_rng(0).standard_normal((500_000, 2)) * [2, 1] + 1000).astype("f4")
    assert cov(X).dtype == np.float32
    assert_allclose(cov(X), np.cov(X.astype(float), rowvar=False), rtol=2.0**-24)


def test_many_constant_columns():
    X = np.random.default_rng(0).standard_normal((400, 200))
    X[:, ::2] = 7
    X[5, 0] = 8  # in no sample of the rows
    assert_allclose(cov(X), np.cov(X, rowvar=False), atol=1e-14)


def test_out_of_range_entries_leave_the_others_right():
    B = np.random.default_rng(0).standard_normal((50, 3))
    scales = np.array([2.0**600, 2.0**-600, 1])
    with np.errstate(over="ignore"):
        expected = np.cov(B, rowvar=False) * np.outer(scales, scales)
    assert_allclose(cov(B * scales), expected, rtol=1e-13)
    halves = Covariance().update(B[:20] * scales).update(B[20:] * scales)
    assert_allclose(halves.matrix, expected, rtol=1e-13)


def test_bits_do_not_depend_on_the_thread_count():
    X = np.random.default_rng(0).standard_normal((100_000, 19))
    assert len({cov(X, n_threads=n).tobytes() for n in (1, 2, 5)}) == 1


def test_a_refused_batch_changes_nothing():
    X = np.random.default_rng(0).standard_normal((300, 3))
    accumulator = Covariance().update(X)
    spoiled = X.copy()
    spoiled[250, 0], spoiled[200, 2] = np.nan, np.inf
    for batch, message in [
        (spoiled, "infinity at row 200, column 2"),
        (X[:, :2], "2 columns"),
        (X[0], "must be 2-D"),
        (X * 1j, "Complex"),
    ]:
        with pytest.raises(ValueError, match=message):
            accumulator.update(batch)
    assert_array_equal(accumulator.matrix, cov(X))
    with pytest.raises(ValueError, match="at least 2 rows"):
        cov(X[:1])
