"""Steps 3 to 5: from a nearly diagonal Gram matrix to eigenvalues and invariant subspaces.

Throughout, H = UᵀMU is the exact scatter matrix M in a basis U with ‖UᵀU − I‖ ≤ η.
"""

from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..eigen import decompose_semidefinite
from .rounding import Defect, down, gamma, lower, nearly_orthogonal, norm, up, upper
from .scatter import Scatter, mirror

_UNDERFLOW = 2.0**-900


class SpectrumBounds:
    """Enclosures `low` ≤ λ ≤ `high` of M's eigenvalues, descending.

    The basis U is the scores' basis times `Q`. In it |H − diag(`diagonal`)| ≤ `N`.
    """

    def __init__(self, scatter: Scatter, defect: Defect, rank_limit: int) -> None:
        self._diagonalize(scatter, defect)
        self._enclose(rank_limit)

    def _diagonalize(self, scatter: Scatter, defect: Defect) -> None:
        """Step 3. Any nearly orthogonal Q is valid; a good one makes N small."""
        Q, own = nearly_orthogonal(decompose_semidefinite(scatter.G)[1].T)
        G = mirror(Q.T @ (scatter.G @ Q))
        # R ← |Q|ᵀ(R + γ_2d |G|)|Q|
        R = np.abs(Q).T @ (scatter.R + gamma(2 * len(G)) * np.abs(scatter.G)) @ np.abs(Q)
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
        self._g = upper(np.sqrt(np.maximum(self.diagonal, 0) + self.N.diagonal()))

    def _enclose(self, rank_limit: int) -> None:
        """Step 4. Column i of each matrix here belongs to the weights hₖ = max(gₖ, gᵢ)."""
        h = np.maximum.outer(self._g, self._g)
        # r_j = h_j Σ_k N_jk / h_k gives diag(Δ − r) ⪯ H ⪯ diag(Δ + r).
        r = upper(h * (self.N @ (1 / h)))
        self._phi0 = upper((r / h / h).max(axis=0))
        # Weyl: λᵢ(H) lies between the i-th largest of Δ − r and the i-th largest of Δ + r.
        below = down(np.sort(self.diagonal[:, None] - r, axis=0)[::-1].diagonal())
        above = up(np.sort(self.diagonal[:, None] + r, axis=0)[::-1].diagonal())
        # Ostrowski: λᵢ(H)/λᵢ lies in [1 − η, 1 + η].
        low = np.maximum(down(below / up(1 + self.eta)), 0)
        high = up(above / down(1 - self.eta))
        low[rank_limit:] = high[rank_limit:] = 0
        self.low = np.maximum.accumulate(low[::-1])[::-1]
        self.high = np.minimum.accumulate(high)

    def clusters(self, noise: Floats) -> tuple[list[slice], Floats]:
        """Cut the indices where the intervals part; give each the noise level ν of its cluster.

        `noise` holds ν for each basis vector. From the first cluster that reaches down to its
        noise level, the rest stay together: their order means nothing.
        """
        cuts = [0, *(np.flatnonzero(self.low[:-1] > self.high[1:]) + 1).tolist(), len(noise)]
        clusters, levels = [], np.empty_like(noise)
        for start, stop in pairwise(cuts):
            if self.low[stop - 1] <= noise[start:stop].max():
                stop = len(noise)
            clusters.append(slice(start, stop))
            levels[start:stop] = noise[start:stop].max()
            if stop == len(noise):
                break
        return clusters, levels

    def subspace_error(self, J: slice, *, through_data: bool = False) -> float:
        """Step 5: θ, at least the sine of the largest angle from span U_J to the exact subspace.

        With `through_data`, M is ZZᵀ and both spaces are first mapped through Zᵀ (step 7.4).
        """
        count, L, L_high = J.stop - J.start, self.low[J.stop - 1], self.high[J.start]
        distance = np.delete(np.maximum(L - self.diagonal, self.diagonal - L_high), J)
        if not distance.size:
            return 0.0
        largest = J.start + int(self._g[J].argmax())
        above = [J.start - 1] if J.start and self._g[J.start - 1] > self._g[largest] else []
        coupling = np.delete(self.N[:, J] + L_high * self._F[:, J], J, axis=0)
        theta = 1.0
        for i in [largest, *above]:
            p, phi0 = self._g[i], self._phi0[i]
            h = np.delete(np.maximum(self._g, p), J)
            phi = upper(phi0 + self.eta * (L_high / p / p))
            relative_gap = lower((distance / h / h).min())
            if not 2 * phi < relative_gap:
                continue
            t = upper(phi / relative_gap)
            # That sets all of N against the smallest gap. Now set each entry against its own.
            t = min(t, upper(norm(coupling * (h / p / distance)[:, None]) / (1 - t)))
            if through_data:
                stretch = p * p * (1 + phi0) / ((1 - t * t) * L * (1 - self.eta))
            else:
                stretch = (1 + self.eta) / (1 - self.eta)
            theta = min(theta, float(upper(t * np.sqrt(count * stretch))))
        return theta
