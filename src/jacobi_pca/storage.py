"""The model file: a NumPy .npz archive with no pickle in it. docs/model-file.md has the format."""

import json
import os
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from .centring import Mean
from .files import atomic_write
from .fit.factors import Piece
from .fit.summary import Summary
from .model import Model
from .weights import Weights

FORMAT, VERSION = "jacobi-pca", 2
_PER_FEATURE = ("mean", "mean_remainder", "scale", "column_deviations")
_PER_COMPONENT = ("deviations", "ratios")
_ARRAYS = ("components", *_PER_COMPONENT, *_PER_FEATURE)
_SCALARS = [field.name for field in fields(Model) if field.name not in _ARRAYS]
_COUNTS = ("n_rows", "total", "n_positive", "whole", "is_weighted", "effective")


class Saved(NamedTuple):
    """All that a fitted estimator knows. A stream too short to solve has no model yet."""

    parameters: dict[str, Any]
    feature_names: list[str] | None
    dtype: str  # of the results: "float64" or "float32"
    counts: Weights
    model: Model | None
    summary: Summary | None = None


def save(path: str | os.PathLike[str], saved: Saved) -> None:
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": saved.parameters,
        "feature_names": saved.feature_names,
        "dtype": saved.dtype,
        "counts": {name: getattr(saved.counts, name) for name in _COUNTS},
        "model": None,
        "stream": None,
    }
    arrays: dict[str, Any] = {}
    if saved.model is not None:
        header["model"] = {name: getattr(saved.model, name) for name in _SCALARS}
        arrays.update({name: getattr(saved.model, name) for name in _ARRAYS})
    if saved.summary is not None:
        header["stream"] = {"center": saved.summary.center}
        rows, weights, tails = saved.summary.reduced().stack()
        arrays.update(stream_rows=rows, stream_weights=weights)
        arrays["stream_tails"] = np.empty((0, rows.shape[1])) if tails is None else tails
        arrays["stream_mean"] = np.array(saved.summary.mean)
        arrays["stream_roundoffs"] = np.full(rows.shape[1], saved.summary.roundoffs)
    text = json.dumps(header, default=_plain_number)
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def _plain_number(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A model file cannot hold {value!r}; set that parameter to a plain value.")


def load(path: str | os.PathLike[str]) -> Saved:
    foreign = ValueError(f"{path} is not a jacobi-pca model file.")
    with open(path, "rb") as file:
        if not b"PK\x03\x04".startswith(file.read(4)):
            raise foreign
        file.seek(0)
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = _read_header(archive)
                if header.get("format") == FORMAT and header["version"] in range(1, VERSION + 1):
                    return _unpack(header, archive)
        except MemoryError:
            raise
        except Exception as error:  # the zip and npy readers fail in many ways
            raise ValueError(f"{path} is truncated or damaged: {error}") from error
    if header.get("format") != FORMAT:
        raise foreign
    raise ValueError(
        f"{path} has format version {header['version']}, which is newer than this release reads "
        f"({VERSION}). Upgrade jacobi-pca to open it."
    )


def _read_header(archive: Any) -> dict[str, Any]:
    try:
        header = json.loads(str(archive["header"]))
    except (KeyError, ValueError):
        return {}
    return header if isinstance(header, dict) else {}


def _unpack(header: dict[str, Any], archive: Any) -> Saved:
    def array(name: str, *shape: int | None) -> Any:
        value = archive[name]
        if value.dtype.str[1:] != "f8" or len(value.shape) != len(shape):
            raise ValueError(f"{name} is not a {len(shape)}-D float64 array")
        if any(size not in (None, found) for size, found in zip(shape, value.shape, strict=True)):
            raise ValueError(f"{name} has shape {value.shape}, which does not fit the rest")
        if np.isnan(value).any():
            raise ValueError(f"{name} contains NaN")
        return value.astype(np.float64, copy=False)

    counts, model, summary, d = Weights(**header["counts"]), None, None, None
    if header["model"] is not None:
        arrays = {"components": array("components", None, None)}
        k, d = arrays["components"].shape
        arrays.update({name: array(name, k) for name in _PER_COMPONENT})
        arrays.update({name: array(name, d) for name in _PER_FEATURE})
        model = Model(**arrays, **header["model"])
    if header["stream"] is not None or model is None:
        rows = array("stream_rows", None, d)
        (height, d), center = rows.shape, header["stream"]["center"]
        piece, roundoffs = Piece(rows, array("stream_weights", height)), 0.0
        if header["version"] >= 2:
            roundoffs = array("stream_roundoffs", d)
            if len(archive["stream_tails"]):
                piece = piece._replace(tails=array("stream_tails", height, d))
        mean = Mean(*array("stream_mean", 2, d))
        summary = Summary(counts, mean, (piece,), height, center, True, roundoffs)
    names = header["feature_names"]
    if names is not None and len(names) != d:
        raise ValueError(f"it names {len(names)} features, and has {d}")
    if header["dtype"] not in ("float64", "float32"):
        raise ValueError(f"its dtype is {header['dtype']!r}")
    return Saved(header["parameters"], names, header["dtype"], counts, model, summary)
