"""Sums over the data in blocks, in an order whose rounding error is known."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import native
from ..arrays import Floats

Sums = tuple[Floats, ...]

_ENTRIES_IN_CACHE = 2**17
_TASKS = 16

# OpenBLAS does up to 2¹⁸ multiplications on the calling thread, so there we can bring our own.
_SERIAL_PRODUCT, _NARROW = 2**18, 88
_NARROW_SLAB, _BROAD_SLAB = 128, 512


@dataclass(frozen=True)
class Block:
    """Consecutive rows, as a stack of equal slabs. Each dot product runs over one slab."""

    rows: slice
    slabs: int

    def stack(self, A: Floats) -> Floats:
        return A.reshape(self.slabs, -1, A.shape[1])

    def weighted_sums(self, Y: Floats, roots: Floats | None) -> Floats:
        """Yᵀr, for the stacked rows Y of this block."""
        if roots is None:
            return (np.ones(Y.shape[1]) @ Y).sum(axis=0)
        return (roots[self.rows].reshape(self.slabs, 1, -1) @ Y).sum(axis=(0, 1))


class Blocks:
    """A division of a `length` × `width` matrix into blocks of rows."""

    # In taking off ssᵀ/T: four for the formula, one for T, and one for the roots in s.
    CENTRING_ROUNDINGS = 6

    def __init__(self, length: int, width: int) -> None:
        self.narrow = width <= _NARROW
        serial_slab = min(_NARROW_SLAB, _SERIAL_PRODUCT // width**2 // 8 * 8)
        slab = min(length, serial_slab if self.narrow else _BROAD_SLAB)
        slabs = min(max(_ENTRIES_IN_CACHE // (slab * width), 1), 64)
        whole = length - length % slab
        self.blocks = []
        for start in range(0, whole, slab * slabs):
            stop = min(start + slab * slabs, whole)
            self.blocks.append(Block(slice(start, stop), (stop - start) // slab))
        if whole < length:
            self.blocks.append(Block(slice(whole, length), 1))
        # κ of step 2: a term is rounded within its slab, then its block, then in two levels of
        # pairwise sums (one more than a single tree), and in taking off the mean.
        levels = len(self.blocks).bit_length() + 1
        self.kappa = slab + self.blocks[0].slabs + levels + self.CENTRING_ROUNDINGS

    def sum(self, function: Callable[[Block], Sums]) -> Sums:
        """Add up function(block) pairwise. The order does not depend on the thread count."""
        if not self.narrow or len(self.blocks) < _TASKS:
            return _pairwise(function, self.blocks)
        step = -(-len(self.blocks) // _TASKS)
        shares = [self.blocks[i : i + step] for i in range(0, len(self.blocks), step)]
        partial_sums = native.run(lambda share: _pairwise(function, share), shares)
        return _pairwise(lambda sums: sums, partial_sums)


class Scratch(threading.local):
    """Arrays that each thread reuses from block to block. New ones would cost page faults."""

    def array(self, name: str, shape: tuple[int, ...]) -> Floats:
        length = math.prod(shape)
        if len(vars(self).get(name, ())) < length:
            vars(self)[name] = aligned(length)
        return vars(self)[name][:length].reshape(shape)


def aligned(length: int) -> Floats:
    """Zeros that start on a cache line, where BLAS's small products run fastest."""
    memory = np.zeros(length + 7)
    return memory[-memory.ctypes.data % 64 // 8 :][:length]


def _pairwise(function: Callable[..., Sums], items: Sequence[object]) -> Sums:
    if len(items) == 1:
        return function(items[0])
    half = len(items) // 2
    left, right = _pairwise(function, items[:half]), _pairwise(function, items[half:])
    return tuple(a + b for a, b in zip(left, right, strict=True))
