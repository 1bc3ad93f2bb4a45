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


def transform(n_rows: int, k: int = 10) -> Work:
    table = gaussian(1_000_000, 64)
    X, training = table[:n_rows], table[:100_000]
    pca = PCA(k).fit(training)
    return Work(
        lambda: pca.transform(X),
        lambda: {
            name.split()[0]: partial(peer.fit(training).transform, X)
            for name, peer in peers.estimators(training, k).items()
            if name.endswith("covariance_eigh")  # the solver has no say in `transform`
        },
        partial(checks.scores, X, pca),
        operations=2 * X.size * k,
        n_bytes=X.nbytes + 8 * n_rows * k,
    )


def covariance(n: int, d: int) -> Work:
    X = gaussian(n, d)
    return Work(
        lambda: cov(X),
        lambda: {"numpy.cov": lambda: np.cov(X, rowvar=False)},
        partial(checks.covariance, X),
        *fit_cost(X, None),
    )


def eigensystem(make: Callable[[], np.ndarray], peer: str = "numpy.linalg.eigh") -> Work:
    A = make()
    solve = np.linalg.eigh if peer == "numpy.linalg.eigh" else peers.lapack_jacobi
    return Work(
        lambda: eigh(A),
        lambda: {peer: lambda: solve(A)},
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


def eigh_row(d: int, peer: str, target: float) -> Row:
    prepare = partial(eigensystem, partial(inputs.covariance, d), peer)
    return Row(f"`eigh` covariance, d = {d}, against {peer}", target, prepare)


TALL = {(124, 13): 3, (1_000_000, 16): 6, (1_000_000, 64): 5, (200_000, 256): 2}
single = partial(gaussian, dtype=np.float32)
flat = partial(gaussian, decay=0)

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
    Row("`transform` 1,000,000 × 64 to 10", 3, partial(transform, 1_000_000)),
    Row("`transform` one row, 64 to 10", 3, partial(transform, 1)),
    Row("`partial_fit` 1,000,000 × 64 in 100 batches, k = 10", 30, stream),
    *(DASK_ROWS if find_spec("dask") else []),
    *(Row(f"`cov` {n:,} × {d}", 2, partial(covariance, n, d)) for n, d in TALL),
    stack_row(100_000, 3, 15),
    stack_row(10_000, 8, 8),
    *(eigh_row(d, "Cholesky and dgejsv", 10) for d in (128, 256, 512, 1024)),
    *(eigh_row(d, "numpy.linalg.eigh", 1) for d in (4, 8, 16, 32, 64, 128, 256, 512)),
    eigh_row(1024, "numpy.linalg.eigh", 0.7),
]
