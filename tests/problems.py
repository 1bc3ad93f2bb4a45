"""Seeded tables for the tests: ordinary ones, and ones with every trait that hurts a PCA."""

import zlib

import numpy as np

# Variances 250/19 and 62.5/19, along (0.6, 0.8) and (0.8, −0.6).
B = np.tile([[3, 4], [-3, -4], [-2, 1.5], [2, -1.5]], (5, 1))
B.flags.writeable = False
B_VARIANCES = np.array([250, 62.5]) / 19
B_AXES = np.array([[0.6, 0.8], [0.8, -0.6]])


def generator(*keys):
    """A random generator of its own for each combination of a test's parameters."""
    return np.random.default_rng(zlib.crc32(repr(keys).encode()))


def orthonormal(rng, n, k):
    return np.linalg.qr(rng.standard_normal((n, k)))[0]


def with_spectrum(rng, n, d, deviations):
    """Centred rows whose standard deviations along random axes are the given ones."""
    scores = rng.standard_normal((n, len(deviations)))
    scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * np.sqrt(n - 1)
    return (scores * deviations) @ orthonormal(rng, d, len(deviations)).T


def ordinary(n, d, seed=0):
    """Correlated columns with a non-zero mean, and well separated variances."""
    rng = np.random.default_rng(seed)
    deviations = 3 * np.arange(1, min(n - 1, d) + 1) ** -0.7
    return with_spectrum(rng, n, d, deviations) + rng.uniform(-2, 2, d)


def collinear(rng, X):
    """Some columns become combinations of the others, to within 1e-3 to 1e-12."""
    d = X.shape[1]
    tied, free = np.split(rng.permutation(d), [rng.integers(1, d // 2 + 1)])
    X[:, tied] *= 10 ** -rng.uniform(3, 12, len(tied))
    X[:, tied] += X[:, free] @ rng.standard_normal((len(free), len(tied)))


def steep(rng, X):
    """Standard deviations that fall by up to 1e12, along random axes."""
    n, d = X.shape
    X[:] = with_spectrum(rng, n, d, np.logspace(0, -rng.uniform(3, 12), min(n - 1, d)))


def drift(rng, X):
    """The mean moves along a diagonal, by far more than the rows scatter about it."""
    X += np.outer(np.linspace(0, 10 ** rng.uniform(1, 8), len(X)), rng.normal(size=X.shape[1]))


def outlier(rng, X):
    X[0] += 10 ** rng.uniform(4, 10) * rng.standard_normal(X.shape[1])


def sorted_rows(rng, X):
    X[:] = X[np.argsort(X[:, rng.integers(X.shape[1])])]


def mixed_units(rng, X):
    X *= 10 ** rng.permutation(np.linspace(-6, 6, X.shape[1]))


def offset(rng, X):
    """Up to 1e12 standard deviations; float32 could not tell such rows apart, so it gets 1e4."""
    largest = 4 if X.dtype == np.float32 else 12
    X += X.std(axis=0) * rng.choice([-1, 1], X.shape[1]) * 10 ** rng.uniform(2, largest, X.shape[1])


def duplicate(rng, X):
    source, *copies = rng.permutation(X.shape[1])[: rng.integers(2, 4)]
    X[:, copies] = X[:, [source]]


def constant(rng, X):
    X[:, rng.integers(X.shape[1])] = rng.choice([0, 0.1, -1.7e9])


# In the order in which they are applied, so that none undoes another.
TRAITS = {
    trait.__name__: trait
    for trait in (
        *(steep, collinear, drift, outlier, sorted_rows),
        *(mixed_units, offset, duplicate, constant),
    )
}


def hard(rng, n, d, traits=None, dtype=np.float64):
    """An n × d table, d ≥ 3, with the named traits, or else with a few drawn at random."""
    if traits is None:
        traits = rng.choice(list(TRAITS), rng.integers(2, 5), replace=False)
    X = ordinary(n, d, rng).astype(dtype)
    for name, trait in TRAITS.items():
        if name in traits:
            trait(rng, X)
    return X


def integers(rng, n, d, dtype):
    """Columns that fill the type's whole range, or huddle at either end of it."""
    if dtype is np.bool_:
        return ordinary(n, d, rng) > ordinary(n, d, rng)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    ranges = [(low, high), (high - 100, high), (low, low + 3)]
    columns = [
        rng.integers(*ranges[kind], n, dtype, endpoint=True) for kind in rng.integers(3, size=d)
    ]
    return np.column_stack(columns)


def with_zeros(rng, X):
    """X with columns from nearly empty to full, for storing as a sparse matrix."""
    return np.where(rng.random(X.shape) < rng.choice([0.1, 0.3, 0.6, 0.95, 1], X.shape[1]), X, 0)
