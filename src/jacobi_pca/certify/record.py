"""What ties a verdict to its inputs: their SHA-256, and the versions of the programs."""

import hashlib
import platform
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from ..arrays import LONG_INTEGER, slabs, tails_of
from .claims import Claims
from .stored import Stored


def record_of(stored: Stored, claims: Claims) -> dict[str, Any]:
    """Fields of the result."""
    package = claims.source.partition(".")[0]
    versions = _versions()
    if package == "sklearn":
        versions = versions | {"scikit-learn": sys.modules[package].__version__}
    return {
        "column_names": tuple(stored.names or claims.names or ()) or None,
        "source": claims.source,
        "data_sha256": _of_table(stored),
        "weights_sha256": None if stored.weights is None else _sha256([stored.weights]),
        "claim_sha256": _of_claims(claims),
        "versions": dict(versions),
    }


def _of_table(stored: Stored) -> str:
    """Of the numbers alone, whatever their type, order in memory or file."""
    X = stored.table
    if stored.is_sparse:
        if not X.data.all():
            X = X.copy()
            X.eliminate_zeros()
        return _sha256([X.indptr, X.indices, X.data, *_tails(X.data)])
    tails = _tails(X) if stored.tails is None else [stored.tails] * bool(stored.tails.any())
    return _sha256([X, *tails])


def _tails(values: np.ndarray) -> list[np.ndarray]:
    """What doubles leave out of 64-bit integers, if they leave anything."""
    is_long = values.dtype.kind in "iu" and values.dtype.itemsize == 8
    if not is_long or max(-int(values.min(initial=0)), int(values.max(initial=0))) <= LONG_INTEGER:
        return []
    tails = tails_of(values)
    return [tails] if tails.any() else []


def _of_claims(claims: Claims) -> str:
    others = [claims.figures[name] for name in sorted(claims.figures)]
    remainder = [np.asarray(claims.mean_remainder)] * bool(np.any(claims.mean_remainder))
    return _sha256([claims.components, claims.variances, *others, *remainder])


def _sha256(arrays: Iterable[np.ndarray]) -> str:
    """Of one array after another, each row by row, as little-endian doubles."""
    digest = hashlib.sha256()
    for array in map(np.asarray, arrays):
        for rows in slabs(len(array), array[:1].size):
            digest.update(np.ascontiguousarray(array[rows], "<f8").data)
    return digest.hexdigest()


@cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version  # slow to import

    return {
        "jacobi-pca": version("jacobi-pca"),
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
