"""What is left of the data once some axes are taken out, however small it is beside them."""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, Indices, row_squares, slabs
from ..data import Data
from ..eigen.basis import outside_span, unit_vectors
from ..native import kernels
from ..native.dense import matmul, roundings_in_sum
from .bounds import REST_TOLERANCE

# Projecting a column errs by about so much of its length: u each for the column and the scores'
# basis, and u for each of two projections.
_PROJECTION_ERROR = 4 * UNIT_ROUNDOFF


class Remainder:
    """B = (I - UᵀU) A (I - VᵀV), for axes V and an orthonormal basis U of their scores.

    BᵀB is the Schur complement of V in AᵀA. If V is off by an angle θ, its eigenvalues are the
    other ones of AᵀA to a relative θ², however small they are. Products are in doubled precision.
    """

    def __init__(self, data: Data, axes: Floats) -> None:
        self.A, self.axes, self.diagonal = data.A, axes, data.diagonal
        self.lengths = np.sqrt(self.diagonal)
        scores = np.concatenate([self.A.mean_direction, self.A.doubled_times(axes.T).T])
        scores = np.ascontiguousarray(scores)
        self.scores = scores[: len(kernels.jacobi.gram_schmidt(scores, 0.0))]

    def times(self, rows: Floats) -> Floats:
        """Bv for each row v."""
        rows = outside_span(self.axes, rows, self.lengths)
        return outside_span(self.scores, self.A.doubled_times(rows.T).T)

    def transposed_times(self, rows: Floats) -> Floats:
        """Bᵀy for each row y."""
        images = self.A.doubled_transposed_times(outside_span(self.scores, rows).T)
        return outside_span(self.axes, images.T, self.lengths)

    def is_noise(self, random: np.random.Generator) -> bool:
        """Whether each column of B is just rounding of that of A.

        Random probes give the root mean square of their relative lengths. A column that stands out
        from the others then dominates the probes' scores, and so shows in their products with it.
        """
        probes = random.standard_normal((len(self.lengths), 4))
        scores = self.A.doubled_times(probes / self.lengths[:, None])
        left = outside_span(self.scores, scores.T)
        if row_squares(left).sum() > _PROJECTION_ERROR**2 * np.square(probes).sum():
            return False
        left = outside_span(self.scores, left)  # so that even u of it along the scores is gone
        parts = self.A.doubled_transposed_times(left.T) / self.lengths[:, None]
        return bool((np.square(parts) <= _PROJECTION_ERROR**2 * row_squares(left)).all())

    def total(self) -> float:
        """‖B‖², each column by the cheapest of three ways that is accurate enough for it."""
        A, diagonal = self.A, self.diagonal
        # By Pythagoras, from the parts of each column that lie along the scores.
        along = A.transposed_times(self.scores.T)
        squares = diagonal - row_squares(along)
        summing = roundings_in_sum(A.n_rows, A.n_columns) * UNIT_ROUNDOFF
        errors = 3 * summing * diagonal
        columns = _too_rough(squares, errors)

        # By taking those parts off. Their error is orthogonal to what is left, so it adds squared.
        for strip in slabs(len(columns), A.n_rows):
            left = A.columns(columns[strip])
            left -= matmul(self.scores.T, along[columns[strip]].T)
            squares[columns[strip]] = np.einsum("ij,ij->j", left, left)
        slack = _PROJECTION_ERROR * self.lengths[columns]
        errors[columns] = 2 * slack * np.sqrt(squares[columns]) + summing**2 * diagonal[columns]
        columns = _too_rough(squares, errors)

        # In doubled precision.
        longest = max(A.n_rows, A.n_columns)
        if len(columns) > A.n_rows:  # the rows have the same total, and are fewer
            units = (unit_vectors(np.r_[each], A.n_rows) for each in slabs(A.n_rows, longest))
            return float(sum(row_squares(self.transposed_times(rows)).sum() for rows in units))
        for strip in slabs(len(columns), longest):
            some = columns[strip]
            squares[some] = row_squares(self.times(unit_vectors(some, A.n_columns)))
        return float(squares.sum())


def _too_rough(terms: Floats, errors: Floats) -> Indices:
    """The fewest terms without whose errors the sum would be within its tolerance."""
    allowed = REST_TOLERANCE * (terms - errors).clip(min=0).sum()
    order = np.argsort(errors, kind="stable")
    return np.sort(order[np.cumsum(errors[order]) > allowed])
