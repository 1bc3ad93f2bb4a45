"""The model file: a `plain` record in a NumPy .npz archive, with no pickle in it."""

import json
import os
from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import Floats
from ..files import atomic_write
from . import plain
from .record import Fit


def save(path: str | os.PathLike[str], fit: Fit) -> None:
    header, arrays = plain.pack(fit)
    if not isinstance(header["parameters"].get("random_state", 0), Integral):
        header["parameters"]["random_state"] = None  # a generator's state is no part of the model
    text = json.dumps(header, default=_plain_number)
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def _plain_number(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A model file cannot hold {value!r}; set that parameter to a plain value.")


def load(path: str | os.PathLike[str]) -> Fit:
    foreign = ValueError(f"{path} is not a jacobi-pca model file.")
    with open(path, "rb") as file:
        if not b"PK\x03\x04".startswith(file.read(4)):
            raise foreign
        file.seek(0)
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = _read_header(archive)
                is_ours = header.get("format") == plain.FORMAT
                if is_ours and header["version"] in range(1, plain.VERSION + 1):
                    return _checked(header, plain.unpack(header, _read_arrays(header, archive)))
        except MemoryError:
            raise
        except Exception as error:  # the zip and npy readers fail in many ways
            raise ValueError(f"{path} is truncated or damaged: {error}") from error
    raise plain.too_new(path, header) if is_ours else foreign


def _read_header(archive: Any) -> plain.Header:
    try:
        header = json.loads(str(archive["header"]))
    except (KeyError, ValueError):
        return {}
    return header if isinstance(header, dict) else {}


def _read_arrays(header: plain.Header, archive: Any) -> dict[str, Floats]:
    """Those that the header calls for, each of a shape that fits the others."""
    arrays: dict[str, Floats] = {}

    def read(name: str, *shape: int | None) -> tuple[int, ...]:
        value = archive[name]
        if value.dtype.str[1:] != "f8" or len(value.shape) != len(shape):
            raise ValueError(f"{name} is not a {len(shape)}-D float64 array")
        if any(
            wanted not in (None, found) for wanted, found in zip(shape, value.shape, strict=True)
        ):
            raise ValueError(f"{name} has shape {value.shape}, which does not fit the rest")
        if np.isnan(value).any():
            raise ValueError(f"{name} contains NaN")
        arrays[name] = np.ascontiguousarray(value, np.float64)
        return value.shape

    d = None
    if header["model"] is not None:
        k, d = read("components", None, None)
        for name in (*plain.PER_COMPONENT, *plain.PER_FEATURE):
            read(name, k if name in plain.PER_COMPONENT else d)
    if header["stream"] is not None or header["model"] is None:
        height, d = read("stream_rows", None, d)
        read("stream_weights", height)
        read("stream_mean", 2, d)
        if header["version"] >= 2:
            read("stream_roundoffs", d)
            read("stream_tails", height if len(archive["stream_tails"]) else 0, d)
    return arrays


def _checked(header: plain.Header, fit: Fit) -> Fit:
    if fit.names is not None and len(fit.names) != fit.n_features:
        raise ValueError(f"it names {len(fit.names)} features, and has {fit.n_features}")
    if header["dtype"] not in ("float64", "float32"):
        raise ValueError(f"its dtype is {header['dtype']!r}")
    return fit
