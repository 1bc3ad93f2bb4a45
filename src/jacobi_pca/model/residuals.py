"""Splitting each row z, centred and scaled, into its scores t and its squared residual Q."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats, is_sparse, row_squares, slabs
from ..eigen.basis import project_out
from ..native.dense import DenseProducts
from . import Model
from .projection import centre_sparse


def split_rows(model: Model, X: Any, unit: float) -> tuple[Floats, Floats]:
    """t and Q = ‖z − Σ tₖvₖ‖², with lengths in a unit that keeps their squares in range."""
    scores = model.project(X)
    scores /= unit
    n_rows, n_features = X.shape
    if len(model.components) == n_features:
        return scores, np.zeros(n_rows)

    # By Pythagoras, Q = ‖z‖² − ‖t‖².
    in_units = replace(model, scale=model.scale * unit)
    with np.errstate(over="ignore", invalid="ignore"):
        transform = in_units.transform
        if is_sparse(X):
            centred = centre_sparse(X, transform, model.column_deviations)
            squares, uncancelled = centred.scaled(
                np.arange(n_features), transform.gain
            ).row_squares()
        else:
            squares = uncancelled = DenseProducts(X, transform).row_squares()
        q = squares - row_squares(scores)

    # Where that lost more than four digits, form the residual itself.
    V, cancelled = model.components, np.flatnonzero(~(q >= 1e-4 * uncancelled) | np.isinf(q))
    for slab in slabs(len(cancelled), n_features):
        rows = cancelled[slab]
        residuals, _ = project_out(V, in_units.centred(X[rows]))
        # Again, since what rounding left along the axes could swamp a small Q.
        q[rows] = row_squares(project_out(V, residuals)[0])
    return scores, q


def typical_length(model: Model) -> float:
    """A unit for z in which squares neither overflow nor underflow."""
    return float((model.column_deviations / model.scale).max())
