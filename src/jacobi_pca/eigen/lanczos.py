"""Block Lanczos: a small matrix whose eigenpairs approach the leading ones of a large matrix G.

An orthonormal basis Q grows by a block of vectors at each step: the part of G times the last block
that is new. Jacobi's method solves the small matrix H = Q G Qᵀ (Rayleigh and Ritz). When the basis
is full it restarts from the best vectors so far (Wu and Simon, 2000), so memory is bounded.

G never appears here. The caller multiplies: `basis.absorb(G times basis.grow())`.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, row_squares
from ..native.dense import matmul
from .basis import orthonormalize, project_out, scaled_to_peak
from .semidefinite import decompose_semidefinite

# A projection adds up to 128 terms in a row, so what it leaves under 128u may be only rounding.
_SHORTEST_NEW_PART = 128 * UNIT_ROUNDOFF


class RitzPairs(NamedTuple):
    values: Floats  # descending
    mixtures: Floats  # a row s for each: its vector is sQ

    def first(self, count: int) -> "RitzPairs":
        return RitzPairs(self.values[:count], self.mixtures[:count])


class KrylovBasis:
    """Up to `capacity` rows, orthogonal to one another and to the `locked` ones."""

    def __init__(
        self, locked: Floats, block: int, capacity: int, random: np.random.Generator
    ) -> None:
        self._n_locked, length = locked.shape
        self._block, self._random = block, random
        self._rows = np.empty((self._n_locked + capacity, length))
        self._rows[: self._n_locked] = locked
        self._Q, self._H = self._rows[self._n_locked :], np.zeros((capacity, capacity))
        self._new_part = np.empty((0, length))  # of the last product: what lies outside the basis
        self._band = 0  # the first row of H that the newest block is coupled to
        self.size = 0  # of H so far

    @property
    def is_full(self) -> bool:
        return self.size + self._block > len(self._Q)

    @property
    def _newest(self) -> slice:
        return slice(self.size - self._block, self.size)

    def grow(self) -> Floats:
        """Add a block, and return it. Where too few directions are new, random ones fill it."""
        basis = self._rows[: self._n_locked + self.size]
        rows, _ = orthonormalize(basis, scaled_to_peak(self._new_part), _SHORTEST_NEW_PART)
        while len(rows) < self._block:
            known = np.concatenate([basis, rows]) if len(rows) else basis
            fresh = self._random.standard_normal((self._block - len(rows), basis.shape[1]))
            fresh, _ = orthonormalize(known, project_out(known, fresh)[0], 0.0)
            rows = np.concatenate([rows, fresh])
        self.size += self._block
        self._Q[self._newest] = rows
        return rows

    def absorb(self, images: Floats) -> None:
        """Take G times the newest block, as rows."""
        self._new_part, coefficients = project_out(self._rows[: self._n_locked + self.size], images)
        # H is block tridiagonal. What lies further out is rounding, and would stall the test.
        self._H[self._band : self.size, self._newest] = coefficients[self._n_locked + self._band :]
        self._band = self._newest.start

    def ritz_pairs(self, rounding: float) -> RitzPairs:
        """The eigenpairs of H, which errors of this relative size may have made indefinite."""
        upper = self._H[: self.size, : self.size]
        H = np.triu(upper) + np.triu(upper, 1).T
        shift = rounding * np.abs(H).max()
        H[np.diag_indices_from(H)] += shift
        values, mixtures = decompose_semidefinite(H)
        return RitzPairs(values - shift, mixtures)

    def worst_residual(self, pairs: RitzPairs) -> float:
        """The largest ‖Gv - λv‖ / λ. Gv - λv is the last product's new part, times the end of s."""
        residuals = matmul(pairs.mixtures[:, self._newest] / pairs.values[:, None], self._new_part)
        return float(np.sqrt(row_squares(residuals).max(initial=0)))

    def vectors(self, pairs: RitzPairs) -> Floats:
        return matmul(pairs.mixtures, self._Q[: self.size])

    def restart(self, pairs: RitzPairs) -> None:
        """Keep only these pairs' vectors, on which H is diagonal."""
        n_kept = len(pairs.values)
        self._Q[:n_kept] = self.vectors(pairs)
        self._H[:] = 0
        self._H[np.arange(n_kept), np.arange(n_kept)] = pairs.values
        self.size, self._band = n_kept, 0
