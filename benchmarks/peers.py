"""The other programs that are timed. Those in `OPTIONAL` are left out if they are not installed."""

import os
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from unittest import mock

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_info

from benchmarks.measure import Job

OPTIONAL = {
    "sklearnex": "scikit-learn-intelex",
    "faiss": "faiss-cpu",
    "dask_ml": "dask-ml",
    "torch": "torch",
}


def is_available(module: str) -> bool:
    if module in ("sklearnex", "torch") and "OPENBLAS_CORETYPE" in os.environ:
        return False  # Intel's libraries cannot be held to AVX2 with the others
    return find_spec(module) is not None


def solvers(X: Any, k: int | None) -> list[str]:
    """scikit-learn's solvers that accept this job, less those that are sure to come last."""
    n, d = X.shape
    sparse = scipy.sparse.issparse(X)
    in_the_running = {
        "covariance_eigh": d <= 4_000,  # d³ work
        "full": not sparse and n * d * min(n, d) < 3e9,  # a whole SVD
        "randomized": not sparse and k is not None,
        "arpack": k is not None,
    }
    return [solver for solver, runs in in_the_running.items() if runs]


def estimators(X: Any, k: int | None) -> dict[str, Any]:
    found = {
        f"scikit-learn {solver}": PCA(k, svd_solver=solver, random_state=0)
        for solver in solvers(X, k)
    }
    if is_available("sklearnex") and not scipy.sparse.issparse(X):
        accelerated = import_module("sklearnex.decomposition").PCA
        for solver in {"covariance_eigh", "full"}.intersection(solvers(X, k)):
            found[f"intelex {solver}"] = accelerated(k, svd_solver=solver)
    return found


@cache
def faiss() -> Any:
    """faiss, on the kernel that NumPy's BLAS chose: its own, older BLAS misjudges new CPUs."""
    kernels = [pool["architecture"] for pool in threadpool_info() if "architecture" in pool]
    with mock.patch.dict(os.environ, {"OPENBLAS_CORETYPE": kernels[0]} if kernels else {}):
        return import_module("faiss")


def fits(X: Any, k: int | None, method: str = "fit") -> dict[str, Job]:
    jobs: dict[str, Job] = {
        name: partial(getattr(pca, method), X) for name, pca in estimators(X, k).items()
    }
    if X.dtype == np.float32 and is_available("faiss"):
        matrix = faiss().PCAMatrix
        jobs["faiss"] = lambda: matrix(X.shape[1], k or X.shape[1]).train(X)
    return jobs


def dask_fits(X: Any, k: int) -> dict[str, Job]:
    if not is_available("dask_ml"):
        svd = import_module("dask.array.linalg").svd
        return {"dask.array.linalg.svd": lambda: svd(X - X.mean(axis=0))[2].compute()}
    pca = import_module("dask_ml.decomposition").PCA
    return {
        f"dask-ml {solver}": partial(pca(k, svd_solver=solver, random_state=0).fit, X)
        for solver in ("full", "randomized")
    }


def eigensolvers(A: np.ndarray) -> dict[str, Job]:
    """LAPACK's divide and conquer: in NumPy's OpenBLAS, and in the MKL of PyTorch's CPU build."""
    jobs: dict[str, Job] = {"numpy.linalg.eigh": partial(np.linalg.eigh, A)}
    if is_available("torch") and (torch := import_module("torch")).backends.mkl.is_available():
        jobs["MKL, in PyTorch"] = partial(torch.linalg.eigh, torch.from_numpy(A))
    return jobs


def lapack_jacobi(C: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With C = LLᵀ, the left singular vectors of L are the eigenvectors of C."""
    L = scipy.linalg.cholesky(C, lower=True, check_finite=False)
    singular_values, U, *_ = scipy.linalg.lapack.dgejsv(L, joba=0, jobu=0, jobv=3)
    return singular_values**2, U
