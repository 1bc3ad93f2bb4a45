"""Step 7: certificates from the n × n matrix ZZᵀ, where Z is the centred and scaled data.

The blocks here are blocks of rows of Zᵀ, that is, of features.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ..arrays import Floats, Indices, row_squares
from ..eigen import decompose_semidefinite
from .blocks import Block, Blocks, Sums
from .certificate import Certificate, Subspace, cluster_starts
from .columns import Scaled
from .interval import Interval
from .noise import NOISE
from .rounding import Defect, column_norms, defect_of, gamma, nearly_orthogonal, norm, root, upper
from .scatter import mirror, scatter_of_scores
from .scores import DEPTHS, plain_errors, split_scores
from .spectrum import SpectrumBounds

# 1 − Σ Û_kj² is computed to about ω, so a share of a column under this may be only rounding.
_LEAST_SHARE = 2.0**-20


def wide_certificates(Z: Scaled, n_axes: int) -> Iterator[Certificate]:
    """Ever sharper and dearer certificates, with subspaces for at least the first `n_axes` axes."""
    V = _first_basis(Z)
    for depth in DEPTHS:
        scores = _FeatureScores(Z, V, depth)
        scatter = scatter_of_scores(scores.of, scores.blocks, centred_as=None)
        spectrum = SpectrumBounds(scatter.G, scatter.R, scores.defect, Z.data.rank_limit)
        yield _certificate(Z, scores, spectrum, n_axes)
        V = V @ spectrum.Q


def _first_basis(Z: Scaled) -> Floats:
    """Approximate eigenvectors of ZZᵀ. With centring there are n − 1, all orthogonal to r."""
    data, basis = Z.data, np.eye(Z.data.n_rows)
    if data.center:  # Householder's reflection takes the first coordinate to r, and the rest off it
        h = data.stored.all_roots() / np.sqrt(data.stored.total) + basis[0]
        basis = (basis - np.outer(h, h) / h[0])[:, 1:]

    def gram(block: Block) -> Sums:
        A = data.read_weighted(columns=block.rows)
        A *= Z.factors[block.rows]
        return (A @ A.T,)

    G = basis.T @ Blocks(data.n_columns, data.n_rows).sum(gram)[0] @ basis
    return basis @ nearly_orthogonal(decompose_semidefinite(mirror(G))[1].T)[0]


class _FeatureScores:
    """Step 7.1: blocks of Y = ZᵀV = diag(f)(AᵀW − μtᵀ), where W = diag(r)V and t = Wᵀ1."""

    def __init__(self, Z: Scaled, V: Floats, depth: int) -> None:
        self._Z, self.depth, stored = Z, depth, Z.data.stored
        self.blocks = Blocks(stored.n_columns, stored.n_rows)
        W, ones = V * stored.all_roots()[:, None], np.ones((1, len(V)))
        (self._t,), self._t_error = split_scores(ones, 0 * ones, W, np.ones(1), depth=2)
        self._W = np.vstack([W, -self._t])  # so that the mean is one more term of the product
        # Step 7.2: the basis is W/r, less its part along r, which has the length ‖t‖/√T.
        moved = defect_of(V).moved(0.0 if stored.roots is None else gamma(4) * norm(V))
        along_r = Z.data.center * (norm(self._t) + norm(self._t_error)) ** 2 / stored.total
        self.defect = Defect(*upper(np.add(moved, along_r)).tolist())

    def of(self, block: Block) -> tuple[Floats, Floats]:
        Z, f, means = self._Z, self._Z.factors[block.rows], self._Z.means[block.rows]
        if self.depth:
            A, lost = Z.data.read_exactly(columns=block.rows)
            A, lost = np.vstack([A, means.low]), np.vstack([lost, np.zeros(len(f))])
            Y, e = split_scores(A.T, lost.T, self._W, f, self.depth)
        else:
            A = np.vstack([Z.data.read(columns=block.rows), means.low])
            A *= f
            Y, e = A.T @ self._W, plain_errors(root(row_squares(A)), self._W)
        # The errors of μ and t, and then of f.
        e = e + norm(f * (means.high - means.low)) * np.abs(self._t)
        e = e + norm(f * abs(means).high) * self._t_error
        return block.stack(Y), upper(e + 2 * Z.rho * (column_norms(Y) + e))


def _certificate(
    Z: Scaled, scores: _FeatureScores, spectrum: SpectrumBounds, n_axes: int
) -> Certificate:
    d, lengths = Z.data.n_columns, Z.lengths
    low, high = spectrum.values.low, spectrum.values.high
    values = Interval(*np.pad([low, high], [(0, 0), (0, d - len(low))]))
    # The last cluster reaches down to 0. Its axes are all that the others leave.
    starts = cluster_starts(values)
    # No level is higher than this. Above it, only the axes that are asked for need be formed.
    levels = np.full(d, (NOISE * norm(lengths)) ** 2)
    is_all_real = (low[: starts[-1]] > levels[0]).all()
    count = starts[starts.searchsorted(min(n_axes, starts[-1])) if is_all_real else -1]

    U, b = _axes(scores, spectrum, count, d)
    levels[:count] = (NOISE * lengths @ np.abs(U)) ** 2
    if count == starts[-1]:
        shares = 1 - row_squares(U)
        levels[count:] = NOISE**2 * (lengths**2 @ np.where(shares > _LEAST_SHARE, shares, 0))

    @cache
    def theta(cluster: int) -> float:
        return spectrum.subspace_errors(slice(*starts[cluster : cluster + 2]))[1]

    def span(indices: Indices) -> Subspace:
        complement = indices[-1] >= count
        J = np.setdiff1d(np.arange(count), indices) if complement else indices
        # Step 7.4: ω = ‖b‖ + max_j Σ_k N_jk/√(Δ_j Δ_k) + 4u, with j and k in J.
        inverses = 1 / np.sqrt(spectrum.diagonal[J])
        coupling = (spectrum.N[np.ix_(J, J)] @ inverses * inverses).max(initial=0)
        omega = float(upper(norm(b[J]) + coupling + gamma(4)))
        sine = norm(np.array([0.0, *map(theta, set(starts.searchsorted(J, "right") - 1))]))
        leak = float(upper(np.sqrt(high[0]) * (sine + omega + 2 * Z.rho)))
        return Subspace(U[:, J], omega, sine, leak, complement)

    return Certificate(values, levels, span, scores.depth)


def _axes(
    scores: _FeatureScores, spectrum: SpectrumBounds, count: int, d: int
) -> tuple[Floats, Floats]:
    """Step 7.4: the first axes Û_j = fl(YQ_j/√Δ_j), and b. Y is computed afresh, to save memory."""
    Q, lengths = spectrum.Q[:, :count], np.sqrt(spectrum.diagonal[:count])
    U, squares = np.empty((d, count), order="F"), np.zeros(len(Q))
    for block in scores.blocks.blocks:
        Y, e = scores.of(block)
        U[block.rows] = Y.reshape(-1, len(Q)) @ Q / lengths
        squares += (e + gamma(len(Q) + 1) * column_norms(Y)) ** 2
    return U, upper(root(squares) @ np.abs(Q) / lengths)
