"""Step 6 for the axes: their angles to the exact ones and to each other, and their lengths."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, row_squares
from .certificate import Subspace
from .figures import Matched
from .interval import Interval
from .rounding import gamma, norm, upper


class AxisErrors:
    """Each array or interval here has an entry for each claimed axis."""

    def __init__(self, matched: Matched, A_norms: Floats | None = None) -> None:
        """The norms of the scaled columns are needed only to judge scores."""
        components, proof = matched.claims.components, matched.proof
        (k, d), self._half_step = components.shape, matched.claims.half_step
        # Scaled by a power of two to a largest entry near 1, the axes are safe from overflow.
        sizes = np.frexp(np.abs(components).max(axis=1))[1]
        scaled = np.ldexp(components, -sizes[:, None])
        lengths = np.sqrt(row_squares(scaled))
        self.lengths = Interval.rounded(lengths, d + 1).scaled(sizes)
        self.directions = np.divide(scaled, lengths[:, None], out=scaled)
        # Rounding each entry by h moves an axis by at most h√d.
        self.rounding = Interval.rounded(self._half_step * np.sqrt(d), 3)

        self.groups = np.zeros((k, 2), dtype=np.intp)
        self._A_norms, self._keeps_inside = A_norms, A_norms is not None or self._half_step > 0
        self._inside = np.empty((k, d * self._keeps_inside))
        self._sines, self._cosines, self.basis_errors, self.leaks = np.zeros((4, k))
        for i in range(k):
            if not self.groups[i, 1]:
                group = proof.group(matched.places[i])
                is_member = np.isin(matched.places, group) if len(group) > 1 else [i]
                self.groups[is_member] = group[0], group[-1] + 1
                self._measure(is_member, proof.certificate.span(group))
        self._components, self.is_alone = components, np.diff(self.groups)[:, 0] == 1

    def _measure(self, members: np.ndarray | list[int], subspace: Subspace) -> None:
        axes, U, omega = self.directions[members], subspace.basis, subspace.omega
        inside = (axes @ U) @ U.T
        inside, outside = (
            (axes - inside, inside) if subspace.complement else (inside, axes - inside)
        )
        self._sines[members] = np.sqrt(row_squares(outside))
        # A sine changes by at most the distance between projectors: θ, then 2ω + ω², then rounding.
        w = (
            subspace.theta
            + 2 * omega
            + omega * omega
            + gamma(sum(U.shape) + 2) * (1 + norm(U) ** 2)
        )
        self.basis_errors[members] = w if omega < 0.5 else np.inf
        if self._keeps_inside:
            self._inside[members] = inside
        if self._A_norms is not None:
            # A unit mixture of Û has coefficients of length under 2, and is rounded once formed.
            rounding = gamma(U.shape[1] + 2) * norm(self._A_norms @ np.abs(U))
            self.leaks[members] = upper(2 * (subspace.leak + rounding))
        if len(axes) > 1:  # only orthogonal axes fill a space
            self._cosines[members] = np.abs(axes @ axes.T - np.diag(row_squares(axes))).max(axis=1)

    @cached_property
    def sines(self) -> Interval:
        """From each axis to its exact axis or subspace."""
        d = self.directions.shape[1]
        radii = upper(self.basis_errors + gamma(2 * d + 6) * self._sines)
        return Interval.around(self._sines, radii).max(0).min(1)

    @cached_property
    def cosines(self) -> Interval:
        """The largest with another claimed axis of the same subspace."""
        d = self.directions.shape[1]
        radii = upper(gamma(2 * d + 4) + gamma(2 * d + 6) * self._cosines)
        return Interval.around(self._cosines, np.where(self.is_alone, 0, radii)).max(0).min(1)

    @property
    def length_errors(self) -> Interval:
        return (abs(self.lengths - 1) - self.rounding).max(0)

    def nearest(self) -> tuple[Floats, Floats]:
        """Unit axes that lie in the exact subspaces, nearest the claims, and bounds on their error.

        Moving a vector of length c by w moves its direction by at most 2w/c.
        """
        lengths = np.sqrt(row_squares(self._inside))
        errors = upper(2 * self.basis_errors / lengths + gamma(self._inside.shape[1] + 4))
        return np.nan_to_num(self._inside / lengths[:, None]), np.nan_to_num(errors, nan=np.inf)

    @property
    def rounded_errors(self) -> Interval:
        """What rounding for print cannot explain: in any one entry, or in the way to a subspace."""
        exact, errors = self.nearest()
        distances = np.abs(self._components - exact).max(axis=1)
        entries = Interval.rounded(distances, 1) + Interval(-errors, errors)
        whole = self.sines * self.lengths - self.rounding
        # Rounding that has moved no entry by over h has moved the axis by h√d at most.
        alone = (entries - self._half_step).max(whole / np.sqrt(exact.shape[1] + 1))
        return alone.where(self.is_alone, whole).max(0)
