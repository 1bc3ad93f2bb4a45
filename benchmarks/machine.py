"""What the benchmark runs on, and the most that this machine can do."""

import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is listed)
from threadpoolctl import threadpool_info

from benchmarks.measure import best_time
from jacobi_pca import native


def n_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    details = Path("/proc/cpuinfo")
    found = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    return found[1] if found else platform.processor() or platform.machine()


def describe() -> str:
    versions = [f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn")]
    blas = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture', 'default')} kernel, "
        f"{pool['num_threads']} threads)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return (
        f"- Hardware: {processor()}, {n_cpus()} CPUs, {platform.system()}\n"
        f"- jacobi-pca {version('jacobi-pca')}, {native.VARIANT} kernels\n"
        f"- Python {platform.python_version()}, {', '.join(versions)}\n"
        f"- BLAS: {', '.join(sorted(blas))}"
    )


@cache
def product_rate(dtype: type) -> float:
    """Floating-point operations a second in the BLAS's matrix product, on all cores."""
    size = 1536
    A: np.ndarray = np.ones((size, size), dtype)
    B, out = A.copy(), A.copy()
    return 2 * size**3 / best_time(lambda: np.matmul(A, B, out=out), seconds=0.5)


@cache
def bandwidth() -> float:
    """Bytes a second read from an array far larger than the caches, on all cores."""
    A = np.ones((16_384, 4_096))
    flat, row = A.ravel(), A[0].copy()
    return A.nbytes / min(best_time(lambda: flat @ flat), best_time(lambda: A @ row))
