"""Step 2: the scores' scatter matrix, with a bound on each entry's error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .blocks import Block, Blocks, Scratch, Sums
from .rounding import gamma, root, upper
from .stored import Stored


@dataclass(frozen=True)
class Scatter:
    """The exact scatter matrix H of the exact scores satisfies |H − G| ≤ R."""

    G: Floats
    R: Floats
    means: Floats  # of the computed scores; zero when they are not centred


def scatter_of_scores(
    score: Callable[[Block], tuple[Floats, Floats]], blocks: Blocks, centred_as: Stored | None
) -> Scatter:
    """Sum over the blocks, for each of which `score` gives the weighted Y and its errors e."""
    scratch = Scratch()

    def sums(block: Block) -> Sums:
        Y, e = score(block)
        s = block.weighted_sums(Y, centred_as.roots) if centred_as else np.zeros(len(e))
        products = scratch.array("YtY", (len(Y), len(e), len(e)))
        if blocks.narrow:
            # Two oblong products cover the upper triangle. On small matrices they are faster
            # than the symmetric routine, which NumPy would call for any square one.
            half = (len(e) + 1) // 2
            np.matmul(Y[..., :half].mT, Y, out=products[:, :half])
            np.matmul(Y[..., half - 1 :].mT, Y[..., half:], out=products[:, half - 1 :, half:])
        else:
            np.matmul(Y.mT, Y, out=products)
        return products.sum(axis=0), s, e**2  # errors in different rows add as squares

    YtY, s, e_squares = blocks.sum(sums)
    total = centred_as.total if centred_as else 1.0
    y, e, m = root(YtY.diagonal()), root(e_squares), np.abs(s) / np.sqrt(total)
    R = entry_radius(np.outer, y, m, e, blocks.kappa)
    if not np.isfinite(R).all():
        raise np.linalg.LinAlgError("cannot certify: the scores overflow")
    return Scatter(mirror(YtY - np.outer(s, s) / total), R, s / total)


def mirror(G: Floats) -> Floats:
    """The symmetric matrix with G's upper triangle."""
    return np.triu(G) + np.triu(G, 1).T


def entry_radius(
    times: Callable[..., Floats], y: Floats, m: Floats, e: Floats, kappa: int
) -> Floats:
    """R = γ_κ(yyᵀ + myᵀ + ymᵀ) + γ_κ² yyᵀ + yeᵀ + eyᵀ + eeᵀ, or its diagonal."""
    g = gamma(kappa)
    return upper(times((g + g * g) * y + g * m + e, y) + times(y, g * m + e) + times(e, e))
