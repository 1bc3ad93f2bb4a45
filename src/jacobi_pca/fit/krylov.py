"""The leading eigenpairs of a semidefinite operator G, by block Lanczos iteration.

An orthonormal basis Q grows by a block of vectors at each step: the part of G times the last block
that is new. Jacobi's method solves the small matrix H = Q G Qᵀ (Rayleigh and Ritz). When the basis
is full it restarts from the best vectors so far (Wu and Simon, 2000), so memory is bounded.

Errors are relative to the largest eigenvalue. So the pairs are found in stages: each takes those
within a fixed range of its largest, and the next works in their orthogonal complement.
"""

from collections.abc import Callable
from math import inf, log

import numpy as np

from ..arrays import Floats
from ..eigen import decompose_semidefinite
from ..eigen.basis import orthonormalize, project_out
from ..native.dense import matmul
from . import costs
from .refinement import TRUSTED, noise_level, uncertainty


class TooSlow(Exception):
    """The iteration is not going to converge within its budget of steps."""


class InDoubt(TooSlow):
    """Forming G rounded away an eigenvalue that is wanted."""


class TooRough(Exception):
    """Products rounded to float32 will not do for this data."""


class Lanczos:
    """`multiply` takes vectors in columns. If G `is_formed` it is a rounded matrix; otherwise each
    product reads the data. If it `is_rough`, the data's products are rounded to float32.
    """

    def __init__(
        self,
        multiply: Callable[[Floats], Floats],
        diagonal: Floats,
        plan: costs.Plan,
        is_rough: bool,
        is_formed: bool,
    ) -> None:
        self.multiply, self.diagonal = multiply, diagonal
        self.block, self.step_cost, _, self.budget = plan
        self.steps_taken = 0.0
        self.is_rough, self.is_formed = is_rough, is_formed
        # A pair has converged when ‖Gv - λv‖ ≤ tolerance λ.
        self.tolerance, self.stage_range = (2e-6, 1e-2) if is_rough else (5e-11, 1e-3)
        # The same start gives the same bits. The seed is not one that made anybody's data.
        self.random = np.random.default_rng(0x4A61636F6269)
        # What the latest stage saw of the other eigenvalues: G times its random start, as rows,
        # and the next few pairs, which are only roughly right.
        self.probes = np.empty((0, 0))
        self.beyond = np.empty(0), np.empty((0, 0))

    def leading_pairs(self, count: int) -> tuple[Floats, Floats]:
        """At most `count` eigenvalues, descending, and their vectors. Zeros are left out."""
        values, axes = np.empty(0), np.empty((0, len(self.diagonal)))
        while len(values) < count:
            new_values, new_axes = self._stage(axes, count - len(values))
            if 0 < len(new_values) < count - len(values):
                # What is left of these in their complement would swamp far smaller variances.
                # One more product scales each such error down by the ratio of the two.
                images, _ = project_out(axes, self._apply(new_axes))
                new_axes, kept = orthonormalize(axes, _normalized(images), 0.0)
                new_values = new_values[kept]  # a pair that has no image of its own was noise
            if len(new_values) == 0:
                break
            values, axes = np.concatenate([values, new_values]), np.concatenate([axes, new_axes])
        order = np.argsort(-values, kind="stable")
        return values[order], axes[order]

    def check_doubt(self) -> None:
        """An eigenvalue comes of a cancellation. Only exact products with the data can find it."""
        if self.is_rough:
            raise TooRough
        if self.is_formed:
            raise InDoubt

    def _apply(self, rows: Floats) -> Floats:
        self.steps_taken += len(rows) / self.block
        return self.multiply(rows.T).T

    def _stage(self, locked: Floats, count: int) -> tuple[Floats, Floats]:
        """Up to `count` pairs that are orthogonal to the locked rows."""
        block, n_locked, size = self.block, len(locked), len(self.diagonal)
        # Restarts stall unless the basis can hold a whole cluster of eigenvalues.
        roomy = min(count + 96, size - n_locked - 2 * block)
        capacity = max(costs.basis_capacity(count, block), roomy)
        basis = np.empty((n_locked + capacity, size))
        basis[:n_locked] = locked
        Q, H = basis[n_locked:], np.zeros((capacity, capacity))
        images, filled, band, next_look = np.empty((0, size)), 0, 0, count // block + 3
        history: list[tuple[int, float]] = []
        for step in range(1, 500 + 20 * size // block):
            newest = slice(filled, filled + block)
            Q[newest] = self._next_block(basis[: n_locked + filled], images)
            filled += block
            images = self._apply(Q[newest])
            if step == 1:
                self.probes = images
            images, coefficients = project_out(basis[: n_locked + filled], images)
            # H is block tridiagonal. What lies further out is rounding, and would stall the test.
            H[band:filled, newest] = coefficients[n_locked + band :]
            band, is_full = newest.start, filled + block > capacity
            if step < next_look and not is_full:
                continue

            values, mixtures = self._ritz_pairs(H[:filled, :filled])
            tolerance = self._attainable(values[0], matmul(mixtures[:1], Q[:filled]))
            wanted = self._count_trusted(values[:count]) if tolerance < 1 else 0
            # G Qᵀs - λ Qᵀs is the new part of the last product, weighted by the end of s.
            residuals = matmul(mixtures[:wanted, newest] / values[:wanted, None], images)
            excess = np.sqrt(np.einsum("ij,ij->i", residuals, residuals).max(initial=0)) / tolerance
            if excess <= 1:
                seen = max(wanted, min(wanted + 8, filled // 3))
                axes = matmul(mixtures[:seen], Q[:filled])
                self.beyond = values[wanted:seen], axes[wanted:]
                return values[:wanted], axes[:wanted]
            history.append((step, excess))
            next_look = step + self._steps_until_next_look(history, filled)
            if is_full:
                kept = count + (capacity - count) // 3 // block * block
                Q[:kept] = matmul(mixtures[:kept], Q[:filled])
                H[:] = 0
                H[np.arange(kept), np.arange(kept)] = values[:kept]
                filled, band = kept, 0
        raise np.linalg.LinAlgError("The iteration for the leading components did not converge.")

    def _attainable(self, value: float, axis: Floats) -> float:
        """The tolerance, or the rounding noise in this pair if that is more. 1 means all noise."""
        if uncertainty(axis, self.diagonal)[0] > TRUSTED * value:
            self.check_doubt()
        noise = noise_level(axis, self.diagonal)[0]
        return max(self.tolerance, noise / value**0.5) if value > 0 else 1.0

    def _next_block(self, basis: Floats, images: Floats) -> Floats:
        """Orthonormalize the images. Where they bring too few new directions, add random ones."""
        rows, _ = orthonormalize(basis, _normalized(images), 2.0**-46)
        while len(rows) < self.block:
            known = np.concatenate([basis, rows]) if len(rows) else basis
            fresh = self.random.standard_normal((self.block - len(rows), basis.shape[1]))
            fresh, _ = orthonormalize(known, project_out(known, fresh)[0], 0.0)
            rows = np.concatenate([rows, fresh])
        return rows

    def _ritz_pairs(self, upper: Floats) -> tuple[Floats, Floats]:
        H = np.triu(upper) + np.triu(upper, 1).T
        shift = self.tolerance * np.abs(H).max()  # rounding must not make it indefinite
        H[np.diag_indices_from(H)] += shift
        values, mixtures = decompose_semidefinite(H)
        return values - shift, mixtures

    def _count_trusted(self, values: Floats) -> int:
        """How many of these pairs this stage can deliver.

        A block of b vectors finds only b copies of a repeated eigenvalue. After so many there may
        be more, which the next stage's fresh start will show.
        """
        in_range = int(np.count_nonzero(values >= self.stage_range * values[0]))
        for last in range(self.block - 1, in_range):
            if values[last + 1 - self.block] - values[last] <= 100 * self.tolerance * values[last]:
                return last + 1
        return in_range

    def _steps_until_next_look(self, history: list[tuple[int, float]], order: int) -> int:
        """Extrapolate the convergence. A look costs a small eigenproblem, so it is not free."""
        look_cost = costs.jacobi(order) + 1.5e7
        steps_left = inf
        if len(history) > 1:
            (earlier, was), (now, error) = history[-2:]
            if error < was:
                steps_left = log(error) / log(was / error) * (now - earlier)
            # Lanczos speeds up as it goes, so this is about twice too many. And another route
            # would have to begin again.
            is_hopeless = min(steps_left, 12 * now) > 2 * (self.budget + now)
            if self.steps_taken > 2 * self.budget or (len(history) > 2 and is_hopeless):
                raise TooSlow
        if 4 * look_cost < self.step_cost:
            return 1
        return max(1, int(0.8 * min(steps_left, history[-1][0]) + 0.5))


def _normalized(rows: Floats) -> Floats:
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return np.divide(rows, np.where(largest > 0, largest, 1.0), order="C")
