"""A `Fit` as plain data: a header and some arrays. Model files and pickles both hold this.

docs/model-file.md has the format. A change to it needs a new version, a migration and a fixture.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np

from ..centring import Mean
from ..model import Model
from ..weights import Weights
from .factors import Piece
from .options import Options
from .record import Fit
from .summary import Summary

Header: TypeAlias = dict[str, Any]

FORMAT, VERSION = "jacobi-pca", 2
PER_FEATURE = ("mean", "mean_remainder", "scale", "column_deviations")
PER_COMPONENT = ("deviations", "ratios")
_ARRAYS = ("components", *PER_COMPONENT, *PER_FEATURE)
_SCALARS = [field.name for field in fields(Model) if field.name not in _ARRAYS]
_COUNTS = ("n_rows", "total", "n_positive", "whole", "is_weighted", "effective")


def pack(fit: Fit) -> tuple[Header, dict[str, Any]]:
    """A stream is reduced first, so that none of the rows themselves is stored."""
    header: Header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": fit.options.parameters(),
        "feature_names": fit.names,
        "dtype": fit.dtype.name,
        "counts": {name: getattr(fit.counts, name) for name in _COUNTS},
        "model": None,
        "stream": None,
    }
    arrays: dict[str, Any] = {}
    if fit.model is not None:
        header["model"] = {name: getattr(fit.model, name) for name in _SCALARS}
        arrays.update({name: getattr(fit.model, name) for name in _ARRAYS})
    if fit.stream is not None:
        header["stream"] = {"center": fit.stream.center}
        rows, weights, tails = fit.stream.reduced().stack()
        arrays.update(stream_rows=rows, stream_weights=weights)
        arrays["stream_tails"] = np.empty((0, rows.shape[1])) if tails is None else tails
        arrays["stream_mean"] = np.array(fit.stream.mean)
        arrays["stream_roundoffs"] = np.full(rows.shape[1], fit.stream.roundoffs)
    return header, arrays


def unpack(header: Header, arrays: Mapping[str, Any]) -> Fit:
    """Of this version or an earlier one. What version 1 lacks takes its default."""
    counts, model, stream = Weights(**header["counts"]), None, None
    if header["model"] is not None:
        model = Model(**{name: arrays[name] for name in _ARRAYS}, **header["model"])
    if header["stream"] is not None or model is None:
        piece, roundoffs = Piece(arrays["stream_rows"], arrays["stream_weights"]), np.zeros(())
        if header["version"] >= 2:
            roundoffs = arrays["stream_roundoffs"]
            if len(arrays["stream_tails"]):
                piece = piece._replace(tails=arrays["stream_tails"])
        mean, center = Mean(*arrays["stream_mean"]), header["stream"]["center"]
        stream = Summary(counts, mean, (piece,), len(piece.rows), center, True, roundoffs)
    options = Options.of(header["parameters"])
    return Fit(model, header["feature_names"], counts, stream, options, np.dtype(header["dtype"]))


def too_new(what: object, header: Header) -> ValueError:
    return ValueError(
        f"{what} has format version {header['version']}, which is newer than this release reads "
        f"({VERSION}). Upgrade jacobi-pca to open it."
    )
