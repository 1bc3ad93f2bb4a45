"""Certificates from the d × d scatter matrix: steps 1 to 5 in order."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from .blocks import Block, Blocks, Scratch, aligned
from .certificate import Certificate, Subspace
from .rounding import Defect, column_norms, gamma, nearly_orthogonal, norm, upper
from .scatter import Scatter, scatter_of_scores
from .scores import plain_scores, split_scores
from .shifted import Shifted
from .spectrum import SpectrumBounds


def tall_certificates(
    data: Shifted, factors: Floats, rho: float, V: Floats, n_axes: int, least_noise: float = 0.0
) -> Iterator[Certificate]:
    """Ever sharper and dearer certificates for the first `n_axes` axes, from a guess V at all.

    The columns of `data` are to be multiplied by `factors`, whose relative error is at most `rho`.
    """
    d = data.n_features
    means = np.zeros(d)
    for scores in ("plain", "split", "split"):
        V, (eta, epsilon) = nearly_orthogonal(V)
        scatter = _scatter(data, V * factors[:, None], scores, means)

        # Step 2: with inexact factors, the scores' basis DW lies within ξ of V.
        xi = upper(rho * np.sqrt(1 + eta) + gamma(2) * norm(V)) if rho else 0.0
        growth = 2 * xi * np.sqrt(1 + eta) + xi * xi
        spectrum = SpectrumBounds(
            scatter, Defect(*upper([eta + growth, epsilon + growth])), data.rank_limit
        )

        # Step 6: Û = fl(VQ), its noise levels ν, and ω = η + ξ√(1 + η_Q) + γ_d‖ |V||Q_J| ‖_F.
        U = V @ spectrum.Q
        noise = (gamma(d) * ((scatter.A_norms * factors) @ np.abs(U))) ** 2
        clusters, noise = spectrum.clusters(np.maximum(noise, least_noise))
        product_error = gamma(d) * column_norms(np.abs(V) @ np.abs(spectrum.Q))
        basis_error = spectrum.eta + xi * np.sqrt(1 + spectrum.eta_Q)
        subspaces = [
            Subspace(
                J,
                U[:, J],
                omega=float(upper(basis_error + norm(product_error[J]))),
                theta=spectrum.subspace_error(J),
            )
            for J in clusters
            if J.start < n_axes
        ]
        yield Certificate(spectrum.low, spectrum.high, noise, subspaces, scores)
        V, means = U, (means + scatter.means) @ spectrum.Q


def _scatter(data: Shifted, W: Floats, scores: str, means: Floats) -> Scatter:
    W = np.positive(W, out=aligned(W.size).reshape(W.shape))
    scratch = Scratch()

    def plain(block: Block) -> tuple[Floats, Floats, Floats]:
        A = block.stack(data.read(block.rows))
        A_norms = column_norms(A)
        return *plain_scores(A, A_norms, W, scratch.array("Y", A.shape)), A_norms

    def split(block: Block) -> tuple[Floats, Floats, Floats]:
        A, lost = map(block.stack, data.read_exactly(block.rows))
        return *split_scores(A, lost, W, means), column_norms(A)

    blocks = Blocks(data.n_samples, data.n_features)
    return scatter_of_scores(plain if scores == "plain" else split, blocks, data.center)
