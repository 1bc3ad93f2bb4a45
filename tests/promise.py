"""The accuracy promise as assertions, against exact arithmetic on the stored numbers."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca.validation.exact import ExactPCA, exact_variances

U = 2.0**-53


def promised_error(X):
    return 1e-5 if X.dtype == np.float32 else 1e-10


def exact_spectra(pca, X, weights):
    """The exact variances, and those of the same table with its columns normalised."""
    options = {"weights": weights, "center": pca.center, "ddof": pca.ddof}
    normalised = exact_variances(X, standardize=True, **options)
    return normalised if pca.standardize else exact_variances(X, **options), normalised


def batch_tolerance(X, weights, exact, normalised):
    """For rows that are seen once, the relative error may be 10·u·κ where that is larger.

    It is also never worse than an SVD's, so for the j-th variance κ counts only up to σ₁/σⱼ.
    """
    n_rows = len(X) if weights is None else np.count_nonzero(weights)
    spectrum = normalised if n_rows > X.shape[1] else exact
    kappa = np.sqrt(spectrum[0] / spectrum[spectrum > 0][-1])
    with np.errstate(divide="ignore"):
        kappa = np.minimum(kappa, np.sqrt(exact[0]) / np.sqrt(exact))
    return np.maximum(promised_error(X), 10 * U * kappa)


def noise_levels(pca, axes):
    """ν of each axis, as a standard deviation: what plain doubles can make of scores that are 0."""
    model = pca.model_
    roundings = 2 + min(len(model.mean), 128) ** 0.5
    return roundings * U * np.abs(axes) @ (model.column_deviations / model.scale)


def assert_only_noise_is_zero(pca, X, weights, exact, normalised, zeroed):
    """These exact variances were reported as 0. They may be 2ν, since plain scores err by ν."""
    zeroed = [j for j in zeroed if exact[j] > 0]
    # Scaled columns change no rank, so this many are noise whatever their axes.
    if zeroed and zeroed[0] < np.count_nonzero(normalised > (2 * U) ** 2):
        options = {"center": pca.center, "standardize": pca.standardize, "ddof": pca.ddof}
        reference = ExactPCA(X, weights=weights, scale_bits=96, **options)
        for j in zeroed[:3]:
            noise = noise_levels(pca, reference.axis(j))
            assert exact[j] ** 0.5 <= 2 * noise, (
                f"{exact[j]} is missing from {pca.model_.variances}"
            )


def assert_keeps_promise(pca, X, weights=None, table=None, in_batches=False):
    """`pca` was fitted, by any means, to the rows of the dense array X, which `table` holds too."""
    model, (k, d) = pca.model_, pca.components_.shape
    exact, normalised = exact_spectra(pca, X, weights)
    tolerance = np.full(d, promised_error(X))
    if in_batches:
        tolerance = batch_tolerance(X, weights, exact, normalised)
    kept = model.variances > 0
    assert np.all(np.diff(model.variances) <= 0)

    # Zeros go last. So the others are the exact variances in order, but for any that are noise.
    places, candidates = [], (j for j in range(d) if exact[j] > 0)
    for found in model.variances[kept]:
        matches = (j for j in candidates if abs(found - exact[j]) <= tolerance[j] * exact[j])
        places.append(next(matches, None))
        assert places[-1] is not None, f"{found} is wrong: {model.variances} for {exact}"
    end = places[-1] + 1 if kept.all() and model.noise_deviation > 0 else d
    zeroed = [j for j in range(end) if j not in places]
    assert_only_noise_is_zero(pca, X, weights, exact, normalised, zeroed)
    allowed, shares = tolerance[places], exact[places] / exact.sum()
    assert np.all(np.abs(model.ratios[kept] - shares) <= 2 * allowed * shares)

    if end < d:  # the rest is the sum of all the others, or of all but some noise at their end
        sums, found = np.cumsum(exact[end:]), model.noise_deviation**2 * (d - k)
        slack = tolerance[end:][exact[end:] > 0].max(
            initial=1e-4 if X.dtype == np.float32 else 1e-8
        )
        (fits,) = np.nonzero(np.abs(found - sums) <= slack * sums)
        assert len(fits), f"noise_variance_ is off by {found / sums[-1] - 1}"
        assert_only_noise_is_zero(pca, X, weights, exact, normalised, range(end + fits[-1] + 1, d))

    axes = model.components
    assert_allclose(axes @ axes.T, np.eye(k), rtol=0, atol=tolerance[0], err_msg="axes")
    assert pca.n_features_in_ == d

    # Uncorrelated scores, with the right variances, pin each axis to within tolerance / gap. But
    # an axis held in doubles, and `project`, both blur its scores by up to ν.
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    scores = model.project(X if table is None else table)[:, kept] / model.deviations[kept]
    correlations = (scores.T * weights) @ scores / (weights.sum() - pca.ddof)
    allowed = np.maximum(allowed, noise_levels(pca, axes[kept]) / model.deviations[kept])
    allowed = np.add.outer(allowed, allowed) + np.outer(allowed, allowed)
    excess = np.abs(correlations - np.eye(kept.sum())) / allowed
    assert excess.max() <= 1, f"scores {np.unravel_index(excess.argmax(), excess.shape)}"


assert_keeps_batch_promise = partial(assert_keeps_promise, in_batches=True)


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
