"""An eigenvector's sign is arbitrary. These rules fix it, the same way on every machine."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats, slabs
from ..model import Model
from ..native import kernels


def peaks(rows: Floats) -> Floats:
    """Each row's entry of largest magnitude; among ties to within rounding, the first."""
    found = np.empty(len(rows))
    kernels.jacobi.find_peaks(rows, found)
    return found


def orient_by_loadings(components: Floats) -> None:
    """Make each component's largest loading positive, in place."""
    kernels.jacobi.make_peaks_positive(components)


def score_peaks(model: Model, table: Any, root_weights: Floats | None = None) -> list[Floats]:
    """Each component's largest score in each slab of rows. Rows of no weight don't count."""
    found = []
    for rows in slabs(table.shape[0], len(model.components)):
        scores = model.project(table[rows])
        if root_weights is not None:
            scores[root_weights[rows] == 0] = 0
        found.append(peaks(scores.T))
    return found


def orient_by_scores(model: Model, slab_peaks: Iterable[Floats]) -> Model:
    """Make each component's largest training score positive. One with no variance is left."""
    is_flipped = (peaks(np.array(list(slab_peaks)).T) < 0) & (model.deviations > 0)
    signs = np.where(is_flipped, -1.0, 1.0)
    return replace(model, components=model.components * signs[:, None] + 0.0)
