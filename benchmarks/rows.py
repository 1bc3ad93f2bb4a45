"""The rows of the main table: the work, its peers, its check and its target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import scipy.sparse
import sklearn.decomposition

from benchmarks import checks, inputs, peers
from benchmarks.inputs import gaussian
from benchmarks.measure import Job
from jacobi_pca import PCA, cov, eigh


@dataclass
class Work:
    ours: Job
    peers: Callable[[], dict[str, Job]]  # called only if they are to run
    check: Callable[[Any], str | None]  # of what `ours` returns
    operations: float  # the least arithmetic that the job needs
    n_bytes: float  # the least that it reads and writes
    precision: type = np.float64


@dataclass
class Row:
    name: str
    target: float | None  # the fastest peer's time over ours
    prepare: Callable[[], Work]


def fit_cost(X: Any, k: int | None) -> tuple[float, float, type]:
    """One read of X, and the cheaper of its scatter matrix and one product with k axes."""
    n_bytes = X.data.nbytes + X.indices.nbytes if scipy.sparse.issparse(X) else X.nbytes
    per_entry = min(*X.shape, 2 * k) if k else min(X.shape)
    return X.size * per_entry, n_bytes, np.float32 if X.dtype.itemsize <= 4 else np.float64


def fit(make: Callable[[], Any], k: int | None = None) -> Work:
    X = make()
    return Work(
        lambda: PCA(k).fit(X), lambda: peers.fits(X, k), partial(checks.fit, X), *fit_cost(X, k)
    )


def mnist_fit_transform(default_only: bool) -> Work:
    X, pca = inputs.mnist(), PCA()
    default: Job = partial(sklearn.decomposition.PCA().fit_transform, X)
    return Work(
        lambda: pca.fit_transform(X),
        lambda: (
            {"scikit-learn default": default}
            if default_only
            else peers.fits(X, None, "fit_transform")
        ),
        lambda scores: checks.fit(X, pca) or checks.scores(X, pca, scores),
        operations=3 * X.size * X.shape[1],
        n_bytes=2 * X.nbytes,
    )


def mnist_fit_against_default() -> Work:
    default: Job = partial(sklearn.decomposition.PCA().fit, inputs.mnist())
    return replace(fit(inputs.mnist), peers=lambda: {"scikit-learn default": default})


def _fitted_peers(training: np.ndarray, k: int) -> dict[str, Any]:
    return {
        name.split()[0]: peer.fit(training)
        for name, peer in peers.estimators(training, k).items()
        if name.endswith("covariance_eigh")  # the solver has no say in `transform`
    }


def transform(make: Callable[[], np.ndarray], n_rows: int, k: int) -> Work:
    table = make()
    X, training = table[:n_rows], table[:100_000]
    pca = PCA(k).fit(training)
    return Work(
        lambda: pca.transform(X),
        lambda: {
            name: partial(peer.transform, X) for name, peer in _fitted_peers(training, k).items()
        },
        partial(checks.scores, X, pca),
        operations=2 * X.size * k,
        n_bytes=X.nbytes + X.itemsize * n_rows * k,
        precision=X.dtype.type,
    )


def inverse_transform(make: Callable[[], np.ndarray], k: int) -> Work:
    X = make()
    pca = PCA(k).fit(X)
    scores = pca.transform(X)
    return Work(
        lambda: pca.inverse_transform(scores),
        lambda: {
            name: partial(peer.inverse_transform, scores)
            for name, peer in _fitted_peers(X, k).items()
        },
        partial(checks.rows, scores, pca),
        operations=2 * X.size * k,
        n_bytes=X.nbytes + scores.nbytes,
        precision=X.dtype.type,
    )


def parallel_analysis() -> Work:
    X = inputs.rank_three(3_000, 1_500)
    return Work(
        lambda: PCA("parallel").fit(X),
        dict,
        lambda pca: checks.fit(X, pca) if pca.n_components_ == 3 else "not 3 components",
        *fit_cost(X, None),
    )


def covariance(n: int, d: int) -> Work:
    X = gaussian(n, d)
    return Work(
        lambda: cov(X),
        lambda: {"numpy.cov": lambda: np.cov(X, rowvar=False)},
        partial(checks.covariance, X),
        *fit_cost(X, None),
    )


def eigensystem(make: Callable[[], np.ndarray], against_jacobi: bool = False) -> Work:
    A = make()
    jacobi: dict[str, Job] = {"Cholesky and dgejsv": partial(peers.lapack_jacobi, A)}
    return Work(
        lambda: eigh(A),
        lambda: jacobi if against_jacobi else peers.eigensolvers(A),
        lambda result: checks.eigensystem(A, *result),
        operations=4 * A.size * A.shape[-1],  # about what tridiagonal divide and conquer needs
        n_bytes=2 * A.nbytes,
    )


def stream(k: int = 10) -> Work:
    X = gaussian(1_000_000, 64)

    def feed(pca: Any) -> Any:
        for batch in np.split(X, 100):
            pca.partial_fit(batch)
        _ = pca.components_  # ours solves only when asked
        return pca

    return Work(
        lambda: feed(PCA(k)),
        lambda: {"IncrementalPCA": lambda: feed(sklearn.decomposition.IncrementalPCA(k))},
        partial(checks.fit, X),
        *fit_cost(X, None),
    )


def dask_fit(k: int = 10) -> Work:
    import dask.array

    X = gaussian(1_000_000, 64)
    chunked = dask.array.from_array(X, chunks=(100_000, 64), name=False).persist()
    return Work(
        lambda: PCA(k).fit(chunked),
        lambda: peers.dask_fits(chunked, k),
        partial(checks.fit, X),
        *fit_cost(X, None),
    )


def fit_row(
    n: int, d: int, k: int | None, target: float | None, kind: str = "", make: Any = gaussian
) -> Row:
    name = f"`fit` {n:,} × {d:,} {kind}".strip() + (f", k = {k}" if k else "")
    return Row(name, target, partial(fit, partial(make, n, d), k))


def stack_row(count: int, d: int, target: float) -> Row:
    make = partial(inputs.symmetric_stack, count, d)
    return Row(f"`eigh` stack, {count:,} of {d} × {d}", target, partial(eigensystem, make))


def spectrum_row(
    n: int, d: int, k: int | None, target: float, dtype: type = np.float32, decay: float = 0.5
) -> Row:
    kind = f"{np.dtype(dtype)}, falling as k^−{decay}"
    return fit_row(n, d, k, target, kind, partial(gaussian, dtype=dtype, decay=decay))


def eigh_row(d: int, target: float, against_jacobi: bool = False) -> Row:
    prepare = partial(eigensystem, partial(inputs.covariance, d), against_jacobi)
    name = f"`eigh` covariance, d = {d}" + ", against LAPACK's Jacobi" * against_jacobi
    return Row(name, target, prepare)


TALL = {(124, 13): 3, (1_000_000, 16): 6, (1_000_000, 64): 5, (200_000, 256): 2}
single = partial(gaussian, dtype=np.float32)
flat = partial(gaussian, decay=0)
narrow = partial(gaussian, 1_000_000, 64)
embedded = partial(inputs.embeddings, 100_000, 768)

DASK_ROWS = [Row("Dask `fit` 1,000,000 × 64 in 10 chunks, k = 10", 3, dask_fit)]
ROWS = [
    *(fit_row(n, d, None, target) for (n, d), target in TALL.items()),
    Row("MNIST table, `fit_transform`", 1.5, partial(mnist_fit_transform, False)),
    Row("MNIST table, `fit_transform`, against the default", 4, partial(mnist_fit_transform, True)),
    Row("MNIST table, `fit`, against the default", 2, mnist_fit_against_default),
    Row("MNIST table, `fit`, k = 2", 4, partial(fit, inputs.mnist, 2)),
    fit_row(1_000_000, 64, None, None, "with a totals column", inputs.with_total),
    fit_row(70_000, 784, 50, 4, "uint8 images", lambda n, d: inputs.images(n)),
    fit_row(100_000, 768, 10, 2, "float32", single),
    fit_row(200, 20_000, 10, 5),
    fit_row(5_000, 3_000, 10, 4),
    fit_row(100_000, 20_000, 50, 2, "sparse word counts", inputs.word_counts),
    fit_row(20_000, 768, 10, None, "flat noise", flat),
    fit_row(3_000, 2_000, 10, None, "flat noise", flat),
    fit_row(20_000, 5_000, 50, None, "sparse flat noise", inputs.sparse_noise),
    spectrum_row(10_000, 768, 256, 2),
    spectrum_row(100_000, 768, 256, 1.5),
    spectrum_row(50_000, 768, None, 1.5),
    spectrum_row(30_000, 1_536, 512, 1.75),
    spectrum_row(30_000, 1_536, 64, 2),
    spectrum_row(1_288, 1_850, 150, 2, decay=0.7),
    spectrum_row(20_000, 2_000, 50, 2, decay=0.25),
    spectrum_row(2_500, 500, None, 1.25, np.float64),
    spectrum_row(5_000, 1_000, None, 1.25, np.float64),
    spectrum_row(5_000, 1_000, 100, 2, np.float64, decay=0.7),
    Row('`fit` 3,000 × 1,500 of rank 3 plus noise, "parallel"', None, parallel_analysis),
    Row("`transform` 1,000,000 × 64 to 10", 3, partial(transform, narrow, 1_000_000, 10)),
    Row("`transform` one row, 64 to 10", 3, partial(transform, narrow, 1, 10)),
    Row("`transform` float32 100,000 × 768 to 256", 1.5, partial(transform, embedded, 10**5, 256)),
    Row("`transform` float32 32 × 768 to 256", 1.5, partial(transform, embedded, 32, 256)),
    Row("`transform` float32 one row, 768 to 256", 2, partial(transform, embedded, 1, 256)),
    Row(
        "`inverse_transform` float32 100,000 × 256 to 768",
        1.2,
        partial(inverse_transform, embedded, 256),
    ),
    Row("`partial_fit` 1,000,000 × 64 in 100 batches, k = 10", 30, stream),
    *(DASK_ROWS if find_spec("dask") else []),
    *(Row(f"`cov` {n:,} × {d}", 2, partial(covariance, n, d)) for n, d in TALL),
    stack_row(100_000, 3, 15),
    stack_row(10_000, 8, 8),
    *(eigh_row(d, 10, against_jacobi=True) for d in (128, 256, 512, 1024)),
    *(eigh_row(d, 1) for d in (4, 8, 12, 16, 24, 32, 48)),
    *(eigh_row(d, 1.25) for d in (64, 128, 256, 512)),
    *(eigh_row(d, 1) for d in (1024, 2048)),
    Row("`eigh` indefinite, d = 400", 1, partial(eigensystem, partial(inputs.indefinite, 400))),
]
