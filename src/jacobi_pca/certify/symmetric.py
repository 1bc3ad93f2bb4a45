"""Step 10: certificates for any real symmetric matrix, definite or not."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..eigen import eigh
from .certificate import Certificate
from .noise import NOISE, NoiseCount, Proof, with_noise
from .rounding import column_norms, gamma, nearly_orthogonal, norm, upper
from .scatter import mirror
from .scores import DEPTHS, split_scores
from .spectrum import SpectrumBounds


def symmetric_proofs(A: Floats) -> Iterator[Proof]:
    """Ever sharper and dearer proofs about A, whose largest entry is near 1."""
    exponents = _balancing_exponents(A)
    B = np.ldexp(A, -np.add.outer(exponents, exponents))
    least_square = np.ldexp(1.0, 2 * exponents[A.any(axis=0)].min(initial=0))
    # |v|ᵀ|B||v| ≤ ‖B‖_F, so no noise level of B is over that many times NOISE.
    count = NoiseCount(_certificates(B, 0 * exponents, 0), NOISE, max(norm(B), 1), least_square)
    return with_noise(_certificates(B, exponents, count.sure_level), count)


def _balancing_exponents(A: Floats) -> np.ndarray:
    """D = 2^exponents, with A = DBD and the largest entry in each row of B near 1 (Ruiz, 2001)."""
    exponents, B = np.zeros(len(A), dtype=np.intc), np.abs(A)
    for _ in range(12):  # each step halves what is left of an exponent, which is under 2¹¹
        steps = np.frexp(B.max(axis=0))[1] // 2
        if not steps.any():
            break
        exponents, B = exponents + steps, np.ldexp(B, -np.add.outer(steps, steps))
    return exponents


def _certificates(B: Floats, exponents: np.ndarray, least_level: float) -> Iterator[Certificate]:
    """Of DBD."""
    V = eigh(np.ldexp(B, np.add.outer(exponents, exponents)))[1]
    for depth in DEPTHS:
        V, defect = nearly_orthogonal(V)
        spectrum = SpectrumBounds(*_congruence(B, np.ldexp(V, exponents[:, None]), depth), defect)
        V, span = spectrum.axes(V, xi=0.0, A_norms=np.zeros(len(V)))  # it has no scores
        W = np.abs(np.ldexp(V, exponents[:, None]))
        levels = NOISE * np.einsum("kj,kj->j", W, np.abs(B) @ W)
        yield Certificate(spectrum.values, np.maximum(levels, least_level), span, depth)


def _congruence(B: Floats, W: Floats, depth: int) -> tuple[Floats, Floats]:
    """G and R with |WᵀBW − G| ≤ R."""
    d, sizes = len(B), np.abs(W)
    if depth:
        Y, e = split_scores(B, np.zeros_like(B), W, np.ones(d), depth)
        R = gamma(d) * (sizes.T @ np.abs(Y)) + np.outer(column_norms(W), e)
    else:
        Y, R = B @ W, gamma(2 * d) * (sizes.T @ (np.abs(B) @ sizes))
    # Each entry was computed twice. Keep the one with the smaller bound.
    G = W.T @ Y
    return mirror(np.where(R <= R.T, G, G.T)), upper(np.minimum(R, R.T))
