"""Step 7: certificates from the n × n matrix ZZᵀ, where Z is the centred and scaled data.

The blocks here are blocks of rows of Zᵀ, that is, of features.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..arrays import Floats
from ..eigen import decompose_semidefinite
from .blocks import Block, Blocks, Sums
from .certificate import Certificate, Subspace
from .rounding import column_norms, gamma, nearly_orthogonal, norm, upper
from .scatter import Scatter, mirror, scatter_of_scores
from .shifted import Shifted
from .spectrum import SpectrumBounds


def wide_certificates(
    data: Shifted, factors: Floats, rho: float, n_axes: int
) -> Iterator[Certificate]:
    """Two certificates for the first `n_axes` axes, the second from the first one's basis."""
    n, d = data.n_samples, data.n_features
    blocks = Blocks(d, n)
    features = _Features(data, factors, rho)
    V = decompose_semidefinite(mirror(blocks.sum(features.gram)[0]))[1].T
    for _ in range(2):
        V, defect = nearly_orthogonal(np.ascontiguousarray(V))
        scatter = scatter_of_scores(partial(features.scores, V=V), blocks, center=False)
        spectrum = SpectrumBounds(scatter, defect, data.rank_limit)
        level = 4 * n * n * scatter.e.max() ** 2
        clusters, _ = spectrum.clusters(np.full(n, level))

        # The noise, if any, joins the d − n variances that are zero. Its axes are all the rest.
        genuine = [J for J in clusters if spectrum.low[J.stop - 1] > level]
        rank = genuine[-1].stop if genuine else 0
        wanted = [J for J in genuine if J.start < n_axes]
        count = wanted[-1].stop if wanted else 0

        # Step 7.5: Û_j = fl(Y Q_j / √Δ_j).
        U = np.empty((d, count))
        for block in blocks.blocks:
            Y = features.scores(block, V)[0].reshape(-1, n)
            U[block.rows] = Y @ spectrum.Q[:, :count] / np.sqrt(spectrum.diagonal[:count])
        omega = partial(_distance_from_orthonormal, scatter, spectrum)
        subspaces = [
            Subspace(J, U[:, J], omega(J), spectrum.subspace_error(J, through_data=True))
            for J in wanted
        ]
        if n_axes > rank:
            theta = norm(np.array([0.0, *(subspace.theta for subspace in subspaces)]))
            subspaces.append(Subspace(slice(rank, d), U, omega(slice(rank)), theta, True))
        low, high = np.pad([spectrum.low, spectrum.high], [(0, 0), (0, d - n)])
        yield Certificate(low, high, np.full(d, level), subspaces, "plain")
        V = V @ spectrum.Q


class _Features:
    """Blocks of Zᵀ, and their products with an n × n basis."""

    def __init__(self, data: Shifted, factors: Floats, rho: float) -> None:
        self._data, self._factors, self._rho = data, factors, rho

    def gram(self, block: Block) -> Sums:
        A = self._read(block)[0]
        return ((A.mT @ A).sum(axis=0),)

    def scores(self, block: Block, V: Floats) -> tuple[Floats, Floats, Floats]:
        """Step 7.2: Y = fl(AᵀV) and e_j = (γ_n‖A‖_F + ‖E‖)‖V_j‖."""
        A, error = self._read(block)
        norms = column_norms(A)
        return A @ V, upper((gamma(len(V)) * norm(norms) + error) * column_norms(V)), norms

    def _read(self, block: Block) -> tuple[Floats, float]:
        """Step 7.1: a block of Aᵀ, and ‖E‖, which bounds its distance from that block of Zᵀ."""
        A, factors = self._data.read(columns=block.rows), self._factors[block.rows]
        E = gamma(len(A) + 3) * column_norms(A)
        if self._data.center:
            A -= A.mean(axis=0)
        A *= factors
        # E_k ← (1 + 2ρ) f_k E_k + (2ρ + 4u)‖A_k‖, which takes in the rounding of both lines above.
        E = (1 + 2 * self._rho) * factors * E + (2 * self._rho + gamma(4)) * column_norms(A)
        return block.stack(np.ascontiguousarray(A.T)), norm(E)


def _distance_from_orthonormal(scatter: Scatter, spectrum: SpectrumBounds, J: slice) -> float:
    """Step 7.5: ω = ‖f‖ + max_j Σ_k N_jk/√(Δ_j Δ_k) + 4u, with j and k in J."""
    lengths = np.sqrt(spectrum.diagonal[J])
    if not lengths.size:
        return 0.0
    # Û comes from scores computed afresh. They too are within e of the exact ones, so their
    # norms are at most y + 2e.
    errors = scatter.e + gamma(len(scatter.e) + 1) * (scatter.y + 2 * scatter.e)
    f = errors @ np.abs(spectrum.Q[:, J]) / lengths
    coupling = (spectrum.N[J, J] @ (1 / lengths) / lengths).max()
    return float(upper(norm(f) + coupling + gamma(4)))
