"""The accuracy promise as assertions, against exact arithmetic on the stored numbers."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca.validation.exact import exact_variances

U = 2.0**-53


def exact_and_tolerance(X, weights=None, *, center=True, standardize=False, ddof=1):
    """The exact variances, and the relative error that the promise allows in each.

    That is 1e-10 (1e-5 for float32), or 10·u·κ if larger. The promise is also never worse than
    an SVD's, so for the j-th variance κ counts only up to σ₁/σⱼ.
    """
    options = {"weights": weights, "center": center, "ddof": ddof}
    exact = exact_variances(X, standardize=standardize, **options)
    n_rows = len(X) if weights is None else np.count_nonzero(weights)
    normalised = exact
    if n_rows > X.shape[1] and not standardize:
        normalised = exact_variances(X, standardize=True, **options)
    kappa = np.sqrt(normalised[0] / normalised[normalised > 0][-1])
    with np.errstate(divide="ignore"):
        kappa = np.minimum(kappa, np.sqrt(exact[0]) / np.sqrt(exact))
    return exact, np.maximum(1e-5 if X.dtype == np.float32 else 1e-10, 10 * U * kappa)


def assert_keeps_promise(pca, X, weights=None, table=None):
    """`pca` was fitted, by any means, to the rows of the dense array X, which `table` holds too."""
    k, d = pca.components_.shape
    exact, tolerance = exact_and_tolerance(
        X, weights, center=pca.center, standardize=pca.standardize, ddof=pca.ddof
    )
    total, exact, tolerance = exact.sum(), exact[:k], tolerance[:k]
    variances, positive = pca.model_.variances, exact > 0

    assert_array_equal(variances[~positive], 0, "a null component must have variance 0")
    assert np.all(np.diff(variances) <= 0)
    error = np.abs(variances - exact)[positive] / exact[positive]
    assert np.max(error / tolerance[positive]) <= 1, f"{error=}\n{tolerance=}"
    assert np.all(np.abs(pca.model_.ratios - exact / total) <= 2 * tolerance * exact / total)

    axes = pca.model_.components
    assert_allclose(axes @ axes.T, np.eye(k), rtol=0, atol=tolerance[0], err_msg="axes")
    assert pca.n_features_in_ == d

    # Uncorrelated scores, with the right variances, pin each axis to within tolerance / gap.
    kept = variances > 0
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    scores = pca.model_.project(X if table is None else table)[:, kept] / np.sqrt(variances[kept])
    correlations = (scores.T * weights) @ scores / (weights.sum() - pca.ddof)
    allowed = np.add.outer(tolerance[kept], tolerance[kept])
    excess = np.abs(correlations - np.eye(kept.sum())) / allowed
    assert excess.max() <= 1, f"scores {np.unravel_index(excess.argmax(), excess.shape)}"


def assert_same_fit(found, expected, tolerance=1e-10):
    """Two estimators, ours or scikit-learn's, agree on data with well separated variances."""
    assert found.n_components_ == expected.n_components_
    largest = expected.explained_variance_.max(initial=0)
    for name, floor in [
        ("explained_variance_", 1e-25 * largest),
        ("explained_variance_ratio_", 1e-25),
        ("mean_", tolerance * np.sqrt(largest)),
    ]:
        assert_allclose(getattr(found, name), getattr(expected, name), tolerance, floor, True, name)
    assert_allclose(found.components_, expected.components_, rtol=0, atol=100 * tolerance)


def assert_same_bits(found, expected):
    for name, value in vars(expected.model_).items():
        assert_array_equal(getattr(found.model_, name), value, name, strict=True)
