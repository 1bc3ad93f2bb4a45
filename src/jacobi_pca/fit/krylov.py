"""The leading eigenpairs of a semidefinite operator G, by block Lanczos iteration.

An orthonormal basis Q grows by a block of vectors at each step: the part of G times the last block
that is new. Jacobi's method solves the small matrix H = Q G Qᵀ (Rayleigh and Ritz). When the basis
is full it restarts from the best vectors so far (Wu and Simon, 2000), so memory is bounded.
"""

from collections.abc import Callable
from math import inf, log
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..eigen import decompose_semidefinite
from ..eigen.basis import orthonormalize, project_out, scaled_to_peak
from ..native.dense import matmul
from . import costs
from .bounds import TOLERANCE


class TooSlow(Exception):
    """The iteration is not going to converge within its budget of steps."""


class InDoubt(TooSlow):
    """The rounding of these products could hide or move an eigenvalue that is wanted."""


class TooRough(Exception):
    """Products rounded to float32 will not do for this data."""


class Stage(NamedTuple):
    """The pairs that one run of the iteration delivers, and what it saw of the others."""

    values: Floats
    axes: Floats
    next_values: Floats  # the next few pairs, which are only roughly right
    next_axes: Floats
    probes: Floats  # the random start, as rows
    images: Floats  # G times those


class Lanczos:
    """`multiply` takes vectors in columns. If G `is_formed` it is a rounded matrix; otherwise each
    product reads the data. If it `is_rough`, the data's products are rounded to float32.
    """

    def __init__(
        self,
        multiply: Callable[[Floats], Floats],
        plan: costs.Plan,
        is_rough: bool,
        is_formed: bool,
    ) -> None:
        self.multiply = multiply
        self.block, self.step_cost, _, self.budget = plan
        self.steps_taken = 0
        self.is_rough, self.is_formed = is_rough, is_formed
        # A pair has converged when ‖Gv - λv‖ ≤ tolerance λ, which puts an eigenvalue that close.
        # A product errs by several u times the largest λ, and the range keeps that smaller still.
        self.tolerance, self.stage_range = (2e-6, 1e-2) if is_rough else (TOLERANCE, 1e-3)
        # The same start gives the same bits. The seed is not one that made anybody's data.
        self.random = np.random.default_rng(0x4A61636F6269)

    def stage(
        self, apply: Callable[[Floats], Floats], locked: Floats, count: int, floor: float
    ) -> Stage:
        """Up to `count` pairs above the floor, and orthogonal to the locked rows.

        `apply` multiplies rows by G, within the complement of the locked ones.
        """
        block, (n_locked, size) = self.block, locked.shape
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
            images = apply(Q[newest])
            self.steps_taken += 1
            if step == 1:
                start = Q[newest].copy(), images
            images, coefficients = project_out(basis[: n_locked + filled], images)
            # H is block tridiagonal. What lies further out is rounding, and would stall the test.
            H[band:filled, newest] = coefficients[n_locked + band :]
            band, is_full = newest.start, filled + block > capacity
            if step < next_look and not is_full:
                continue

            values, mixtures = self._ritz_pairs(H[:filled, :filled])
            wanted = self._count_trusted(values[:count], floor)
            # G Qᵀs - λ Qᵀs is the new part of the last product, weighted by the end of s.
            residuals = matmul(mixtures[:wanted, newest] / values[:wanted, None], images)
            excess = np.sqrt(np.einsum("ij,ij->i", residuals, residuals).max(initial=0))
            excess /= self.tolerance
            if excess <= 1:
                seen = max(wanted, min(wanted + 8, filled // 3))
                axes = matmul(mixtures[:seen], Q[:filled])
                found = values[:wanted], axes[:wanted], values[wanted:seen], axes[wanted:]
                return Stage(*found, *start)
            history.append((step, excess))
            next_look = step + self._steps_until_next_look(history, filled)
            if is_full:
                kept = count + (capacity - count) // 3 // block * block
                Q[:kept] = matmul(mixtures[:kept], Q[:filled])
                H[:] = 0
                H[np.arange(kept), np.arange(kept)] = values[:kept]
                filled, band = kept, 0
        raise np.linalg.LinAlgError("The iteration for the leading components did not converge.")

    def _next_block(self, basis: Floats, images: Floats) -> Floats:
        """Orthonormalize the images. Where they bring too few new directions, add random ones."""
        rows, _ = orthonormalize(basis, scaled_to_peak(images), 2.0**-46)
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

    def _count_trusted(self, values: Floats, floor: float) -> int:
        """How many of these pairs this stage can deliver.

        A block of b vectors finds only b copies of a repeated eigenvalue. After so many there may
        be more, which the next stage's fresh start will show.
        """
        in_range = int(np.count_nonzero(values > max(self.stage_range * values[0], floor)))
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
