"""What any account of a fit says first, and which features it has room for."""

import numpy as np

from ..arrays import Floats, Indices
from ..model import Model


def one_line(model: Model) -> str:
    d, k = len(model.mean), len(model.ratios)
    scaling = "standardized" if model.standardize else "centred, not standardized"
    return (
        f"{model.n_samples:,} rows, {d:,} feature{'s' * (d > 1)} ({scaling}), "
        f"{k:,} component{'s' * (k > 1)}"
    )


def leading_features(axes: Floats, n_features: int) -> Indices:
    """Each axis's heaviest feature, then each one's second, and so on; in the table's order."""
    ranks = np.argsort(np.argsort(-np.abs(axes), kind="stable"))
    return np.sort(np.argsort(ranks.min(axis=0), kind="stable")[:n_features])
