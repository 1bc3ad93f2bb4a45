"""Splitting each row z, centred and scaled, into its scores t and its squared residual Q."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Floats, is_sparse, slabs
from .eigen.basis import project_out
from .model import Model
from .native.dense import DenseProducts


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
        if is_sparse(X):  # ‖z‖² = ‖x‖² + ‖m‖² − 2x·m touches no zeros
            from scipy import sparse

            x = sparse.csr_array(X) @ sparse.diags_array(1 / in_units.scale)
            m = model.mean / in_units.scale
            squares = x.power(2).sum(axis=1) + m @ m
            q = squares - 2 * (x @ m) - row_squares(scores)
        else:
            squares = DenseProducts(X, in_units.constants()).row_squares()
            q = squares - row_squares(scores)

    # Where that lost more than four digits, form the residual itself.
    V, cancelled = model.components, np.flatnonzero(~(q >= 1e-4 * squares) | np.isinf(q))
    for slab in slabs(len(cancelled), n_features):
        rows = cancelled[slab]
        residuals, _ = project_out(V, in_units.centred(X[rows]))
        # Again, since what rounding left along the axes could swamp a small Q.
        q[rows] = row_squares(project_out(V, residuals)[0])
    return scores, q


def row_squares(matrix: Floats) -> Floats:
    return np.einsum("ij,ij->i", matrix, matrix)
