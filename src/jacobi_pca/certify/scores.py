"""Step 1: a product Y = diag(r)·A·W for a block of rows, with bounds e on its columns' errors."""

import numpy as np

from ..arrays import Floats
from .rounding import column_norms, gamma, upper
from .shifted import ENTRY_ROUNDINGS

# How many slices each attempt cuts its factors into. With 0 a product is plain. The last attempt
# differs from the one before it only in its better basis.
DEPTHS = (0, 1, 2, 2)


def plain_errors(A_norms: Floats, W: Floats) -> Floats:
    """e_j = γ_{d+3} Σ_k ‖A_k‖ |W_kj|. It can swamp a score that cancels."""
    return upper(gamma(len(W) + ENTRY_ROUNDINGS) * (A_norms @ np.abs(W)))


def split_scores(
    A: Floats, lost: Floats, W: Floats, r: Floats, depth: int
) -> tuple[Floats, Floats]:
    """diag(r)(A + lost)W, with its largest parts multiplied exactly (Ozaki's splitting).

    Each slice takes the next β bits of a row of A or of a column of W, so the error falls by about
    2^β with each.
    """
    d, r = len(W), r[:, None]
    # A sum of products of slices is then an integer of 2β + log₂(d·depth) ≤ 53 bits at most,
    # times a power of two that is fixed for each entry. So it is exact.
    beta = (53 - (d * depth - 1).bit_length()) // 2
    A_slices, A_rests = _cut(A, np.abs(A).max(axis=1, keepdims=True), beta, depth)
    W_slices, W_rests = _cut(W, np.abs(W).max(axis=0), beta, depth)

    Y, sums = A_slices[0] @ W_slices[0], np.zeros(W.shape[1])
    for level in range(1, depth):
        Y += sum(A_slices[i] @ W_slices[level - i] for i in range(level + 1))
        sums += column_norms(r * Y)
    small = [*zip(A_slices, reversed(W_rests), strict=True), (A_rests[-1] + lost, W)]
    Y += sum(left @ right for left, right in small)
    Y *= r

    # e_j = u Σ ‖partial sums‖ + γ₄‖Y_j‖ + γ_{d+depth+1} Σ ‖left_k‖ |right_kj|
    products = sum(column_norms(r * left) @ np.abs(right) for left, right in small)
    last_steps = gamma(ENTRY_ROUNDINGS + 1) * column_norms(Y)
    return Y, upper(gamma(1) * sums + last_steps + gamma(d + depth + 1) * products)


def _cut(A: Floats, largest: Floats, beta: int, depth: int) -> tuple[list[Floats], list[Floats]]:
    """Slices of β bits, and what is left of A after each. No step rounds."""
    exponents = np.frexp(largest)[1]
    slices, rests = [], [A]
    for level in range(1, depth + 1):
        # Floats near 1.5·2^(52 + x) are 2^x apart, so adding one rounds to a multiple of 2^x.
        far = np.ldexp(1.5, np.maximum(exponents - level * beta + 52, -1022))
        slices.append((rests[-1] + far) - far)
        rests.append(rests[-1] - slices[-1])
    return slices, rests[1:]
