"""What is proved about the data. A guess at the axes can widen these bounds, never falsify them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices
from .interval import Interval


@dataclass(frozen=True)
class Subspace:
    """Some exact axes span a space close to that of `basis`."""

    basis: Floats  # Û, in columns
    omega: float  # at least the distance from Û to an orthonormal matrix ...
    theta: float  # ... whose span is within this sine of the exact subspace
    leak: float = np.inf  # at least the part of Û's scores that belongs to the other exact axes
    complement: bool = False  # if so, Û stands for all the other axes instead


@dataclass(frozen=True)
class Certificate:
    """Bounds on the eigenvalues of the scatter matrix, descending, and on their subspaces."""

    values: Interval
    levels: Floats  # ν: an eigenvalue up to this size is noise, on the axis that it has
    span: Callable[[Indices], Subspace]  # of the exact axes with these indices: whole clusters
    depth: int  # of the split scores behind it; 0 if they were plain
    is_whole: bool = True  # if not, these are only the leading eigenvalues


def cluster_starts(values: Interval) -> Indices:
    """A new cluster starts wherever two intervals part."""
    return np.flatnonzero(np.append(True, values.low[:-1] > values.high[1:]))


def runs(indices: Indices) -> list[slice]:
    """Rising indices as ranges: 1, 2, 5 gives 1:3 and 5:6."""
    is_break = np.diff(indices) > 1
    firsts, lasts = [*indices[:1], *indices[1:][is_break]], [*indices[:-1][is_break], *indices[-1:]]
    return [slice(int(first), int(last) + 1) for first, last in zip(firsts, lasts, strict=True)]
