"""An estimator's state as a pickle holds it: its parameters, and the model file's plain record."""

from dataclasses import replace
from typing import Any

from ..fit import Fit, Options, plain
from ..fit.factors import Piece
from .attributes import attributes_of, is_same

State = dict[str, Any]


def packed(state: State) -> State:
    """Attributes that follow from the record are left out. Edited ones stay as they are."""
    if (fit := state.get("_record")) is None:
        return state
    derived = attributes_of(fit)
    kept = {
        name: value
        for name, value in state.items()
        if name != "_record" and not (name in derived and is_same(value, derived[name]))
    }
    if "feature_names_in_" not in state:
        fit = fit._replace(names=None)
    return kept | {"_plain": plain.pack(fit)}


def unpacked(state: State) -> State:
    state = dict(state)
    if "_plain" in state:
        header, arrays = state.pop("_plain")
        if header["version"] > plain.VERSION:
            raise plain.too_new("This pickle", header)
        fit = plain.unpack(header, arrays)
    elif "_counts" in state:
        fit = _take_from_release_0_1(state)
    else:
        return state
    return attributes_of(fit) | state | {"_record": fit}


def _take_from_release_0_1(state: State) -> Fit:
    """It pickled a `Model`, `Weights` and a `Summary`, whose pieces were plain pairs."""
    if stream := state.pop("_summary"):
        stream = replace(stream, pieces=tuple(Piece(*piece) for piece in stream.pieces))
    names = list(state["feature_names_in_"]) if "feature_names_in_" in state else None
    options = Options(*(state[name] for name in Options._fields[:-1]))
    model, counts, dtype = state.pop("model_", None), state.pop("_counts"), state.pop("_dtype")
    for name in ("explained_variance_ratio_", "mean_", "scale_") if model else ():
        state[name] = state[name].copy()  # they shared memory with the model
    return Fit(model, names, counts, stream, options, dtype)
