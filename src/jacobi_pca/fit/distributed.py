"""Dask arrays and frames: a summary of each block of rows, merged in a tree.

Dask does all the scheduling and recovery. Its tasks are the parallelism, so each runs the kernels
on one thread.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from ..arrays import BadEntry, Floats
from ..data import as_table
from ..model import Model
from ..native import limit_threads
from ..weights import as_weights
from .signs import score_peaks
from .summary import Summary

_FAN_IN = 8


def summarize(X: Any, sample_weight: Any, center: bool) -> Summary:
    tasks = [
        dask.delayed(_summarize_block)(block, weights, center)
        for block, weights in _row_blocks(X, sample_weight)
    ]
    while len(tasks) > 1:
        groups = range(0, len(tasks), _FAN_IN)
        tasks = [dask.delayed(_merge)(tasks[start : start + _FAN_IN]) for start in groups]
    result = tasks[0].compute()
    if isinstance(result, BadEntry):
        raise result
    return result


def all_score_peaks(model: Model, X: Any, sample_weight: Any) -> list[Floats]:
    shared = dask.delayed(model, traverse=False)
    blocks = _row_blocks(X, sample_weight)
    found = dask.compute(*(dask.delayed(_block_peaks)(shared, *each) for each in blocks))
    return [peaks for block in found for peaks in block]


def map_rows(function: Callable[[Any], Any], X: Any, width: int | None, dtype: Any) -> Any:
    """A lazy Dask array of function(block). With no width, it has one number for each row."""
    if hasattr(X, "map_partitions"):
        meta = np.empty((0,) if width is None else (0, width), dtype)
        return X.map_partitions(partial(_on_one_thread, function), meta=meta)
    X = X.rechunk({1: -1})
    shape = {"drop_axis": 1} if width is None else {"chunks": (X.chunks[0], (width,))}
    meta = np.empty((0,) if width is None else (0, 0), dtype)
    return X.map_blocks(partial(_on_one_thread, function), meta=meta, **shape)


def _row_blocks(X: Any, sample_weight: Any) -> list[tuple[Any, Any]]:
    """Delayed blocks of whole rows, each with its weights."""
    is_frame = hasattr(X, "map_partitions")
    blocks = list(X.to_delayed() if is_frame else X.rechunk({1: -1}).to_delayed().ravel())
    if sample_weight is None or np.isscalar(sample_weight):
        return [(block, sample_weight) for block in blocks]

    import dask.array

    lengths = X.map_partitions(len).compute() if is_frame else X.chunks[0]
    if np.isnan(sum(lengths)):
        lengths = dask.compute(*(block.shape[0] for block in blocks))
    if hasattr(sample_weight, "to_dask_array"):
        sample_weight = sample_weight.to_dask_array()
    weights = dask.array.asanyarray(sample_weight)
    if np.isnan(weights.size):
        weights = weights.copy().compute_chunk_sizes()
    if weights.shape != (sum(lengths),):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {sum(lengths)} rows.")
    ends = np.cumsum(lengths)
    return [
        (block, weights[end - length : end])
        for block, length, end in zip(blocks, lengths, ends, strict=True)
    ]


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with limit_threads(1):
        return function(*arguments)


def _summarize_block(block: Any, weights: Any, center: bool) -> Summary | BadEntry:
    """A bad entry is passed up the tree, which alone knows how many rows come before it."""
    try:
        with limit_threads(1):
            return Summary.of(as_table(block), weights, center)
    except BadEntry as error:
        return error


def _merge(parts: list[Summary | BadEntry]) -> Summary | BadEntry:
    summaries: list[Summary] = []
    for part in parts:
        if isinstance(part, BadEntry):
            return part.after_rows(sum(each.counts.n_rows for each in summaries))
        summaries.append(part)
    with limit_threads(1):
        return reduce(Summary.merge, summaries)


def _block_peaks(model: Model, block: Any, weights: Any) -> list[Floats]:
    table = as_table(block)
    with limit_threads(1):
        return score_peaks(model, table, as_weights(weights, table.shape[0]).roots)
