"""Step 2: the scores' scatter matrix with a bound on each entry's error, and standardisation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .blocks import Block, Blocks, Scratch, Sums
from .rounding import gamma, root, upper
from .shifted import Shifted


@dataclass(frozen=True)
class Scatter:
    """The exact scatter matrix H of the exact scores satisfies |H − G| ≤ R."""

    G: Floats
    R: Floats
    y: Floats  # at least the norms of the computed scores
    e: Floats  # at least the norms of their errors
    means: Floats  # of the computed scores; zero when they are not centred
    A_norms: Floats  # at least the norms of the columns that were scored


def scatter_of_scores(
    score: Callable[[Block], tuple[Floats, Floats, Floats]], blocks: Blocks, center: bool
) -> Scatter:
    """Sum over the blocks, for each of which `score` gives Y, e and the norms of A's columns."""
    scratch = Scratch()

    def sums(block: Block) -> Sums:
        Y, e, A_norms = score(block)
        s = (np.ones(Y.shape[1]) @ Y).sum(axis=0) if center else np.zeros(len(e))
        products = scratch.array("YtY", (len(Y), len(e), len(e)))
        if blocks.narrow:
            # Two oblong products cover the upper triangle. On small matrices they are faster
            # than the symmetric routine, which NumPy would call for any square one.
            half = (len(e) + 1) // 2
            np.matmul(Y[..., :half].mT, Y, out=products[:, :half])
            np.matmul(Y[..., half - 1 :].mT, Y[..., half:], out=products[:, half - 1 :, half:])
        else:
            np.matmul(Y.mT, Y, out=products)
        # Errors in different rows add as squares.
        return products.sum(axis=0), s, e**2, A_norms**2

    YtY, s, e_squares, A_squares = blocks.sum(sums)
    n = blocks.blocks[-1].rows.stop
    y, e, m = root(YtY.diagonal()), root(e_squares), np.abs(s) / np.sqrt(n)
    R = _radius(np.outer, y, m, e, blocks.kappa)
    if not np.isfinite(R).all():
        raise np.linalg.LinAlgError("cannot certify: the scores overflow")
    return Scatter(mirror(YtY - np.outer(s, s) / n), R, y, e, s / n, root(A_squares))


def standardizing_factors(data: Shifted) -> tuple[Floats, float]:
    """Factors f, and ρ ≥ |fₖDₖ − 1|, where Dₖ is the exact norm of the k-th centred column.

    Columns of unit norm have the correlation matrix for their scatter, whatever the divisor.
    """
    blocks = Blocks(data.n_samples, data.n_features)
    totals = []
    # Wide data is read a strip of columns at a time, so that a block stays small.
    for start in range(0, data.n_features, 2048):

        def sums(block: Block, columns: slice = slice(start, start + 2048)) -> Sums:
            A = block.stack(data.read(block.rows, columns))
            squares = np.einsum("sij,sij->sj", A, A).sum(axis=0)
            return squares, (np.ones(A.shape[1]) @ A).sum(axis=0) * data.center

        totals.append(blocks.sum(sums))
    varying = ~data.is_zero
    squares, s = np.hstack(totals)[:, varying]

    # The diagonal of step 2, for Y = A and e = u‖A‖.
    G = squares - s * s / data.n_samples
    y, m = root(squares), np.abs(s) / np.sqrt(data.n_samples)
    R = _radius(np.multiply, y, m, upper(gamma(1) * y), blocks.kappa)
    if not (8 * R < G).all():
        raise np.linalg.LinAlgError("cannot certify: a column's spread is lost in rounding")
    factors = np.zeros(data.n_features)
    factors[varying] = 1 / np.sqrt(G)
    return factors, float(upper((R / G).max() + gamma(4)))


def mirror(G: Floats) -> Floats:
    """The symmetric matrix with G's upper triangle."""
    return np.triu(G) + np.triu(G, 1).T


def _radius(times: Callable[..., Floats], y: Floats, m: Floats, e: Floats, kappa: int) -> Floats:
    """R = γ_κ(yyᵀ + myᵀ + ymᵀ) + γ_κ² yyᵀ + yeᵀ + eyᵀ + eeᵀ, or its diagonal."""
    g = gamma(kappa)
    return upper(times((g + g * g) * y + g * m + e, y) + times(y, g * m + e) + times(e, e))
