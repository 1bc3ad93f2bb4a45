"""Step 1: scores Y of a block of rows, with bounds ‖Y_j − (X − 1cᵀ)W_j‖ ≤ e_j."""

import numpy as np

from ..arrays import Floats
from .rounding import column_norms, gamma, upper


def plain_scores(A: Floats, A_norms: Floats, W: Floats, out: Floats) -> tuple[Floats, Floats]:
    """One product. Its error is relative to the columns, so it can swamp a score that cancels."""
    # e_j = γ_{d+1} Σ_k ‖A_k‖ |W_kj|: d roundings in a dot product, and one in A.
    return np.matmul(A, W, out=out), upper(gamma(len(W) + 1) * (A_norms @ np.abs(W)))


def split_scores(A: Floats, lost: Floats, W: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Three products, the largest of them exact, for (A + lost)W − offset (Ozaki's splitting).

    Centring removes `offset` again, whatever it is. Taking the scores' means for it spares
    step 2 a cancellation.
    """
    d = len(W)
    largest = np.abs(A).max(axis=(0, 1))
    exponents = np.frexp(largest)[1]
    A, lost = np.ldexp(A, -exponents), np.ldexp(lost, -exponents)
    W = np.ldexp(W * (largest > 0)[:, None], exponents[:, None])

    # With β bits in each factor, every partial sum of B W′ is an integer of at most 2β + log₂d
    # ≤ 53 bits times a fixed power of two, so that product is exact.
    beta = (53 - (d - 1).bit_length()) // 2
    B = _round_to_multiple(A, -beta)
    C = (A - B) + lost
    W_high = _round_to_multiple(W, np.frexp(np.abs(W).max(axis=0))[1] - beta)
    W_low = W - W_high
    Y = B @ W_high + (B @ W_low + C @ W)
    centred = Y - offset

    # e_j = u‖Y_j‖ + u‖Y_j − offset_j‖ + γ_{d+2} Σ_k (‖B_k‖ |W″_kj| + ‖C_k‖ |W_kj|)
    small_products = column_norms(B) @ np.abs(W_low) + column_norms(C) @ np.abs(W)
    last_sums = column_norms(Y) + column_norms(centred)
    return centred, upper(gamma(1) * last_sums + gamma(d + 2) * small_products)


def _round_to_multiple(A: Floats, exponent: int | np.ndarray) -> Floats:
    return np.ldexp(np.rint(np.ldexp(A, -exponent)), exponent)
