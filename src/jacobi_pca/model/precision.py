"""Whether float32 arithmetic is enough to apply a model, within what float32 data is promised."""

from weakref import WeakKeyDictionary

import numpy as np

from ..native.dense import DenseProducts, matmul
from . import Model

# The root mean square of a score's error, over its deviation. Five times this is the promise.
_TOLERANCE = 2e-6
_N_PROBES = 32  # rows, which give that mean to within an eighth
_RANGE = 2.0**40  # a product of three numbers within it is still a normal float32
_FEWEST_ENTRIES = 2**11  # smaller axes are applied in float64 as fast as the rows can be read

_verdicts: "WeakKeyDictionary[Model, bool]" = WeakKeyDictionary()


def suits_float32_axes(model: Model) -> bool:
    """Worked out once for each model, as it reads all the axes."""
    if model.components.size < _FEWEST_ENTRIES:
        return False
    if (verdict := _verdicts.get(model)) is None:
        verdict = _verdicts[model] = _is_in_range(model) and _cancels_little(model)
    return verdict


def _is_in_range(model: Model) -> bool:
    spreads = model.column_deviations
    sizes = np.concatenate([spreads[spreads > 0], model.deviations])
    return bool(sizes.min() > 1 / _RANGE and max(sizes.max(), np.abs(model.mean).max()) < _RANGE)


def _cancels_little(model: Model) -> bool:
    """Measure the error, on rows that are drawn from the model and so have known scores.

    It comes of large components that cancel within a small one's sum. Those that the model left
    out are smaller than any that it kept, so they can add only a few roundings.
    """
    axes, deviations = model.components, model.deviations[:, None]
    scores = np.random.default_rng(0).standard_normal((len(axes), _N_PROBES)) * deviations
    rows = matmul(axes.T, scores)
    found = DenseProducts(axes, float32_lanes=True).times(rows)
    return bool(np.square((found - scores) / deviations).mean(axis=1).max() < _TOLERANCE**2)
