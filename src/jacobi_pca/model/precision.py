"""Whether float32 arithmetic is enough to apply a model, within what float32 data is promised."""

from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import FLOAT32_ROUNDOFF
from . import Model

_TOLERANCE = 5e-6  # of a score's deviation: half of the promise
_RANGE = 2.0**40  # a product of three numbers within it is still a normal float32
# The rounding of a row, of an axis, and √h for the h = 128 additions that are made in float32
_ROUNDINGS = 2 + 128**0.5

_verdicts: "WeakKeyDictionary[Model, bool]" = WeakKeyDictionary()


def suits_float32_axes(model: Model) -> bool:
    """Worked out once for each model, as it reads all the axes."""
    if (verdict := _verdicts.get(model)) is None:
        verdict = _verdicts[model] = _is_in_range(model) and _cancels_little(model)
    return verdict


def _is_in_range(model: Model) -> bool:
    sizes = np.concatenate([model.column_deviations, model.deviations])
    return bool(
        max(sizes.max(), np.abs(model.mean).max()) < _RANGE
        and (sizes[sizes > 0] > 1 / _RANGE).all()
    )


def _cancels_little(model: Model) -> bool:
    """The score z·v is a sum of terms zₗvₗ, and errs by some roundings of √Σ(zₗvₗ)²."""
    axes, variances = model.components, np.square(model.column_deviations / model.scale)
    uncancelled = np.sqrt(np.einsum("ij,ij,j->i", axes, axes, variances))
    errors = _ROUNDINGS * FLOAT32_ROUNDOFF * uncancelled
    return bool((errors < _TOLERANCE * model.deviations).all())
