"""Steps 3 to 5: from a nearly diagonal Gram matrix to eigenvalues and invariant subspaces.

Throughout, H = UᵀMU is the exact scatter matrix M in a basis U with ‖UᵀU − I‖ ≤ η.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices
from ..eigen import decompose_semidefinite, eigh
from .certificate import Subspace, runs
from .interval import Interval
from .rounding import Defect, column_norms, down, gamma, lower, nearly_orthogonal, norm, up, upper
from .scatter import mirror

_UNDERFLOW = 2.0**-900


class SpectrumBounds:
    """Enclosures `values` of M's eigenvalues, descending, given |VᵀMV − G| ≤ R for a basis V.

    With a `rank_limit`, M is semidefinite and has no higher rank. The basis U is V times `Q`. In it
    |H − diag(`diagonal`)| ≤ `N`.
    """

    def __init__(self, G: Floats, R: Floats, defect: Defect, rank_limit: int | None = None) -> None:
        Q = eigh(G)[1] if rank_limit is None else decompose_semidefinite(G)[1].T
        self._diagonalize(G, R, defect, Q)
        self._enclose(rank_limit)

    def _diagonalize(self, G: Floats, R: Floats, defect: Defect, Q: Floats) -> None:
        """Step 3. Any nearly orthogonal Q is valid; a good one makes N small."""
        Q, own = nearly_orthogonal(Q)
        # R ← |Q|ᵀ(R + γ_2d |G|)|Q|
        R = np.abs(Q).T @ (R + gamma(2 * len(G)) * np.abs(G)) @ np.abs(Q)
        G = mirror(Q.T @ (G @ Q))
        R = upper(np.maximum(R, R.T)) + _UNDERFLOW
        self.eta, self.eta_Q = float(upper(defect.eta + own.eta + defect.eta * own.eta)), own.eta
        if not self.eta < 0.5:
            raise np.linalg.LinAlgError("cannot certify: the basis is far from orthogonal")

        order = np.argsort(-G.diagonal(), kind="stable")
        self.Q, self.diagonal = Q[:, order], G.diagonal()[order]
        # UᵀU − I = Qᵀ(VᵀV − I)Q + (QᵀQ − I), whose entries are at most F.
        sums = np.abs(self.Q).sum(axis=0)
        self._F = np.minimum(upper(defect.epsilon * np.outer(sums, sums) + own.epsilon), self.eta)
        np.fill_diagonal(G, 0)
        self.N = upper(np.abs(G) + R)[np.ix_(order, order)]
        self._g = upper(np.sqrt(np.abs(self.diagonal) + self.N.diagonal()))

    def _enclose(self, rank_limit: int | None) -> None:
        """Step 4. Column i of each matrix here belongs to the weights hₖ = max(gₖ, gᵢ)."""
        h = np.maximum.outer(self._g, self._g)
        # r_j = h_j Σ_k N_jk / h_k gives diag(Δ − r) ⪯ H ⪯ diag(Δ + r).
        r = upper(h * (self.N @ (1 / h)))
        self._phi0 = upper((r / h / h).max(axis=0))
        # Weyl: λᵢ(H) lies between the i-th largest of Δ − r and the i-th largest of Δ + r.
        below = down(np.sort(self.diagonal[:, None] - r, axis=0)[::-1].diagonal())
        above = up(np.sort(self.diagonal[:, None] + r, axis=0)[::-1].diagonal())
        # Ostrowski: λᵢ(H)/λᵢ lies in [1 − η, 1 + η].
        values = Interval(below, above) / Interval.around(1, self.eta)
        if rank_limit is not None:
            values = values.max(0).where(np.arange(len(below)) < rank_limit, 0)
        low = np.maximum.accumulate(values.low[::-1])[::-1]
        self.values = Interval(low, np.minimum.accumulate(values.high))

    def axes(
        self, V: Floats, xi: float, A_norms: Floats
    ) -> tuple[Floats, Callable[[Indices], Subspace]]:
        """Step 5: Û = fl(VQ) and its subspaces, if the basis of G lies within ξ of V.

        The norms of the scaled columns say what the rounding of Û does to its scores.
        """
        U, sizes = np.asfortranarray(V @ self.Q), np.abs(V) @ np.abs(self.Q)
        errors = gamma(len(V)) * column_norms(sizes)
        score_errors = gamma(len(V) + 1) * (A_norms @ sizes)
        basis_error = self.eta + xi * np.sqrt(1 + self.eta_Q)

        def span(J: Indices) -> Subspace:
            # ω = η + ξ√(1 + η_Q) + γ_d‖ |V||Q_J| ‖_F, and the θ of separate runs add as squares.
            omega = float(upper(basis_error + norm(errors[J])))
            theta, of_scores = column_norms(np.array([*map(self.subspace_errors, runs(J))]))
            leak = float(upper(of_scores * norm(self._g[J]) + norm(score_errors[J])))
            return Subspace(U[:, J], omega, theta, leak)

        return U, span

    def subspace_errors(self, J: slice) -> tuple[float, float]:
        """Step 5: θ, at least the sine of the largest angle from span U_J to the exact subspace.

        Also θ′: the same after both are mapped through the data, to scores or (for ZZᵀ) to axes.
        """
        count, L, L_high = J.stop - J.start, self.values.low[J.stop - 1], self.values.high[J.start]
        distance = np.delete(np.maximum(L - self.diagonal, self.diagonal - L_high), J)
        if not distance.size:
            return 0.0, 0.0
        largest = J.start + int(self._g[J].argmax())
        beside = [i for i in (J.start - 1, J.stop) if 0 <= i < len(self._g)]
        size = max(L_high, -L)
        coupling = np.delete(self.N[:, J] + size * self._F[:, J], J, axis=0)
        theta = mapped = 1.0
        for i in [largest, *(i for i in beside if self._g[i] > self._g[largest])]:
            p, phi0 = self._g[i], self._phi0[i]
            h = np.delete(np.maximum(self._g, p), J)
            phi = upper(phi0 + self.eta * (size / p / p))
            relative_gap = lower((distance / h / h).min())
            if not 2 * phi < relative_gap:
                continue
            t = upper(phi / relative_gap)
            # That sets all of N against the smallest gap. Now set each entry against its own.
            t = min(t, upper(norm(coupling * (h / p / distance)[:, None]) / (1 - t)))
            theta = min(theta, float(upper(t * np.sqrt(count * (1 + self.eta) / (1 - self.eta)))))
            if L > 0:
                stretch = p * p * (1 + phi0) / ((1 - t * t) * L * (1 - self.eta))
                mapped = min(mapped, float(upper(t * np.sqrt(count * stretch))))
        return theta, mapped
