"""Step 9.2: a ceiling over all eigenvalues but the first k, from one Cholesky factorisation.

If σI − M + FFᵀ is positive semidefinite and F has k columns, then λ_{k+1}(M) ≤ σ (Rump, 2006).
"""

import operator
from functools import cached_property, reduce

import numpy as np

from ..arrays import Floats, spans
from .columns import Scaled
from .rounding import column_squares, gamma, norm, up, upper

# SciPy's sparse product takes as long for a term as BLAS does for about 1,000, and a share p of
# entries leaves p² of the terms.
SPARSEST_FOR_BLAS = 1 / 32
_STRIP = 128


class Rest:
    """The smaller of AᵀA and AAᵀ, formed on first use, to bound what some axes leave of it."""

    def __init__(self, Z: Scaled) -> None:
        self._Z, self._is_wide = Z, Z.data.n_rows < Z.data.n_columns
        self._size, self._length = sorted([Z.data.n_rows, Z.data.n_columns])
        self._trace = norm(Z.scaled_norms) ** 2

    def rounding(self, sigma: float) -> float:
        """About how far over σ a ceiling will lie."""
        return 4 * gamma(self._length + 32) * self._trace + gamma(self._size) * self._size * sigma

    def ceiling(self, V: Floats, Y: Floats, sigma: float) -> float:
        """A proved ceiling just over σ, or infinity if σ is too low. Y holds the scores of V."""
        left, right, mean_error = self._deflation(V, Y)
        B = left @ right.T
        B -= self._gram
        B[np.diag_indices_from(B)] += sigma
        sizes = self._trace + norm(left) * norm(right) + sigma
        error = gamma(self._length + left.shape[1] + 32) * sizes + mean_error
        return float(up(sigma + upper(error + _indefiniteness(B))))

    def _deflation(self, V: Floats, Y: Floats) -> tuple[Floats, Floats, float]:
        """Factors of FFᵀ and of what centring removes; and a bound on the error of the latter."""
        Z, stored = self._Z, self._Z.data.stored
        F = Y if self._is_wide else V * np.sqrt(column_squares(Y))
        if not Z.data.center:
            return F, F.copy(), 0.0
        if self._is_wide:
            # P = I − qqᵀ removes qgᵀ + gqᵀ for any g. With this g, it leaves the rest as it is.
            q = stored.all_roots() / np.sqrt(stored.total)
            g = self._gram @ q
            g -= q * (q @ g / 2)
            return np.column_stack([F, q, g]), np.column_stack([F, g, q]), 0.0
        s = Z.means * Z.factors * stored.divisor(0).sqrt()  # ZᵀZ = AᵀA − ssᵀ
        F, width = np.column_stack([F, s.low]), norm(s.high - s.low)
        return F, F.copy(), (2 * norm(s.low) + width) * width

    @cached_property
    def _gram(self) -> Floats:
        data, factors, is_wide = self._Z.data, self._Z.factors, self._is_wide
        if (
            data.stored.is_sparse
            and data.sparse.nnz < SPARSEST_FOR_BLAS * self._size * self._length
        ):
            S = data.sparse.copy()
            S.data *= factors[S.indices]
            return (S @ S.T if is_wide else S.T @ S).toarray(order="C")

        def product(part: slice) -> Floats:
            A = data.read_weighted(columns=part) if is_wide else data.read_weighted(part)
            A *= factors[part] if is_wide else factors
            return A @ A.T if is_wide else A.T @ A

        return reduce(operator.iadd, map(product, spans(self._length, max(2 * self._size, 2048))))


def _indefiniteness(B: Floats) -> float:
    """At least −λ_min of the symmetric matrix with B's lower triangle.

    Nothing is assumed of LAPACK: CCᵀ is semidefinite whatever C is, so B ⪰ −‖B − CCᵀ‖ I.
    """
    try:
        C: Floats = np.linalg.cholesky(B).astype(np.float64, copy=False)
    except np.linalg.LinAlgError:
        return np.inf
    residuals = [
        norm(B[strip.start :, strip] - C[strip.start :, : strip.stop] @ C[strip, : strip.stop].T)
        for strip in spans(len(B), _STRIP)
    ]
    return np.sqrt(2) * norm(np.array(residuals)) + gamma(len(B)) * norm(C) ** 2
