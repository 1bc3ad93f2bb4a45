"""The data that is timed. All of it is seeded."""

from functools import cache, lru_cache

import numpy as np
import scipy.fft
import scipy.sparse

from jacobi_pca import examples

DECAY = 0.7


@lru_cache(maxsize=1)
def gaussian(n: int, d: int, dtype: type = np.float64, decay: float = DECAY) -> np.ndarray:
    """Normal rows with a non-zero mean, and standard deviation k^−decay along the k-th axis.

    The axes are random. `decay=0` gives flat noise, the worst case for an iterative solver.
    """
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    if decay:
        X *= np.arange(1, d + 1) ** -decay
        if d <= 1024:
            X = X @ np.linalg.qr(rng.standard_normal((d, d)))[0]
        else:  # A random rotation that needs no d × d matrix: shuffles and cosine transforms.
            for _ in range(2):
                X = scipy.fft.dct(X.take(rng.permutation(d), axis=1), norm="ortho")
    X += rng.uniform(-1, 1, d)
    return np.ascontiguousarray(X, dtype)


def with_total(n: int, d: int) -> np.ndarray:
    """Whole numbers, the last of each row being the sum of the others."""
    X = np.rint(1000 * gaussian(n, d))
    X[:, -1] = X[:, :-1].sum(axis=1)
    return X


def with_timestamp(n: int, d: int) -> np.ndarray:
    """The first column is a time within one year, in seconds."""
    X = gaussian(n, d)
    X[:, 0] = 1.7e9 + 3e7 * np.random.default_rng(1).random(n)
    return X


def embeddings(n: int, d: int, decay: float = 0.5) -> np.ndarray:
    """float32, with variances that fall as slowly as those of a language model's vectors."""
    return gaussian(n, d, np.float32, decay)


def rank_three(n: int, d: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.standard_normal((n, 3)) @ rng.standard_normal((3, d)) + rng.standard_normal((n, d))


def covariance(d: int) -> np.ndarray:
    return np.cov(gaussian(max(4 * d, 100), d), rowvar=False)


def indefinite(d: int) -> np.ndarray:
    return symmetric_stack(1, d)[0]


def symmetric_stack(count: int, d: int) -> np.ndarray:
    A = np.random.default_rng(0).standard_normal((count, d, d))
    return A + A.swapaxes(1, 2)


@cache
def mnist() -> np.ndarray:
    """The 3,147 × 784 pixels of the MNIST table, as float64."""
    return examples.load("mnist").X.astype(np.float64)


def images(n: int) -> np.ndarray:
    """n × 784 bytes: the MNIST table again and again, moved by up to two pixels each way."""
    digits = mnist().astype(np.uint8).reshape(-1, 28, 28)
    moves = [(down, right) for down in range(-2, 3) for right in range(-2, 3)]
    moved = np.concatenate([np.roll(digits, move, axis=(1, 2)) for move in moves])
    return np.random.default_rng(0).permutation(moved)[:n].reshape(n, 784)


def word_counts(n: int, d: int, n_topics: int = 200) -> scipy.sparse.csr_array:
    """Documents by words, about 1% filled. Topics, and each topic's words, follow power laws."""
    rng = np.random.default_rng(0)

    def power_law(count: int, shape: tuple[int, int]) -> np.ndarray:
        # By the inverse of the distribution function: rank r has density r^−DECAY.
        return (count * rng.random(shape) ** (1 / (1 - DECAY))).astype(np.int32)

    length = round(0.011 * d)  # some words of a document repeat
    vocabularies = np.array([rng.permutation(d) for _ in range(n_topics)], np.int32)
    words = vocabularies[power_law(n_topics, (n, 1)), power_law(d, (n, length))].ravel()
    starts = np.arange(n + 1, dtype=np.int32) * length
    X = scipy.sparse.csr_array((np.ones(words.size), words, starts), shape=(n, d))
    X.sum_duplicates()
    return X


def sparse_noise(n: int, d: int) -> scipy.sparse.csr_array:
    """1% filled with independent uniform numbers, so its spectrum is flat."""
    rng = np.random.default_rng(0)
    return scipy.sparse.csr_array(
        scipy.sparse.random(n, d, density=0.01, format="csr", random_state=rng)
    )
