"""Many components, but not all: a start for only those axes, which Jacobi's method then finishes.

With the guesses as the orthonormal columns of V, the small matrix H = VᵀGV has the best eigenpairs
that their span holds (Rayleigh and Ritz). The residual GV - VH measures what the span lacks.
"""

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats, row_squares
from ..eigen import decompose_semidefinite
from ..eigen.start import GUESS_ERROR, Guesses
from ..native.dense import matmul
from .attempts import IN_DOUBT, TOO_ROUGH, Job, Outcome
from .bounds import TOLERANCE
from .leading import is_settled_in_matrix, plain_floor, rest_of_trace
from .sides import Side
from .spectrum import Spectrum


def some_axes(side: Side, G: Floats, job: Job) -> Outcome:
    """The pairs that the job wants, and what is known of the others."""
    failure = TOO_ROUGH if side.data.A.is_rough else IN_DOUBT
    # A guess errs by about u λ₁, so it cannot meet the test on a λ under u λ₁ / TOLERANCE.
    least_ratio, diagonal = UNIT_ROUNDOFF / TOLERANCE, np.sort(G.diagonal())
    if not job.share and diagonal[-min(job.n_wanted, len(G))] < least_ratio * diagonal[-1]:
        return failure
    guesses, count = Guesses(G), job.n_wanted
    if job.share:  # one more than the guesses ask for, if they leave it open
        count = Spectrum(guesses.values(len(G)), G).count_for(job.share * (1 + 2 * GUESS_ERROR))
    if count >= len(G):
        return failure
    guessed, (next_value,) = np.split(guesses.values(count + 1), [count])
    if not guessed[-1] > max(plain_floor(side, True, np.inf), least_ratio * guessed[0]):
        return failure
    if (V := guesses.vectors(count)) is None:
        return failure

    image = matmul(G, V)
    H = matmul(V.T, image)
    values, turn = decompose_semidefinite(H)
    # A small residual shows an eigenvalue. Bisection, which counts them, shows that it is the one.
    if not (np.abs(values - guessed) <= GUESS_ERROR * values).all():
        return failure
    if not (
        _are_small(image - V * H.diagonal(), values, turn)  # which is cheaper, and no smaller
        or _are_small(image - matmul(V, H), values, turn)
    ):
        return failure
    spectrum = Spectrum(values, matmul(turn, V.T), next_value=next_value)
    rest = rest_of_trace(side, True, spectrum)
    if rest is None or not is_settled_in_matrix(side, spectrum):
        return failure
    return spectrum.with_rest(rest, _concentration(G, guesses, values, rest))


def _are_small(residuals: Floats, values: Floats, turn: Floats) -> bool:
    """Whether ‖Gv - λv‖ ≤ TOLERANCE λ for each turned axis, given the guesses' residuals."""
    residuals /= values[0]  # so that their squares are in range
    lengths = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
    return bool(
        (np.einsum("ij,j->i", np.abs(turn), lengths) <= TOLERANCE * values / values[0]).all()
    )


def _concentration(G: Floats, guesses: Guesses, values: Floats, rest: float) -> float:
    """Σ (λ / rest)² over the other eigenvalues: ‖G‖² less these, unless half the digits cancel."""
    total = float(row_squares(G / rest).sum())
    others = total - float(np.square(values / rest).sum())
    if others > GUESS_ERROR * total:
        return others
    return float(np.square(guesses.values(len(G))[len(values) :] / rest).sum())
