"""How much each row counts. An integer weight is that many copies of the row.

Release 0.1.0's pickles name `Weights` here, so it keeps this path and the order of its fields.
"""

from math import frexp, ldexp
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, Indices, as_numbers, refuse_non_finite


class Weights(NamedTuple):
    n_rows: int
    total: float
    n_positive: int  # rows that count at all
    whole: bool = True  # every weight is an integer
    is_weighted: bool = False  # some weight is not 1
    # The weights are scale * roots², with the roots near 1 so that their size can't overflow.
    roots: Floats | None = None
    scale: float = 1.0
    effective: float | None = None  # (Σw)² / Σw²; None if it is `n_positive`, or was not recorded

    @property
    def scaled_total(self) -> float:
        return self.total / self.scale

    @property
    def n_observations(self) -> int:
        """The rows that there would be if each were repeated by its weight, where it can be."""
        return int(self.total) if self.whole else self.n_positive

    @property
    def n_effective(self) -> float:
        """Kish's: so many rows of equal weight would give a mean as precise as these do."""
        return self.n_positive if self.effective is None else self.effective

    def sample_size(self, ddof: int) -> float:
        """The n of statistical rules. Weights are relative, not copies, if ddof is 0 or any is a
        fraction, and their total then says nothing.
        """
        return self.total if self.whole and ddof else self.n_effective

    def all_roots(self) -> Floats:
        return np.ones(self.n_rows) if self.roots is None else self.roots

    def without_roots(self) -> "Weights":
        """The totals alone."""
        return self if self.roots is None else self._replace(roots=None, scale=1.0)

    def plus(self, other: "Weights") -> "Weights":
        """The totals of two batches together."""
        total, is_weighted = self.total + other.total, self.is_weighted or other.is_weighted
        squares = [(w.total / total) ** 2 / w.n_effective for w in (self, other) if w.total]
        return Weights(
            self.n_rows + other.n_rows,
            total,
            self.n_positive + other.n_positive,
            self.whole and other.whole,
            is_weighted,
            effective=1 / sum(squares) if is_weighted and total else None,
        )

    def spread_rows(self, n_chosen: int) -> slice | Indices:
        """About `n_chosen` rows, evenly spaced by weight."""
        if self.roots is None:
            step = self.n_rows // n_chosen or 1
            return slice(step // 2, None, step)
        step = self.n_rows // (16 * n_chosen) or 1
        if not self.roots[::step].any():
            step = 1
        running = np.square(self.roots[::step]).cumsum()
        return step * running.searchsorted((np.arange(n_chosen) + 0.5) * (running[-1] / n_chosen))


def as_weights(sample_weight: Any, n_rows: int) -> Weights:
    """Check the weights. Their total may be 0 here, since this may be one batch of many."""
    if sample_weight is None:
        return Weights(n_rows, float(n_rows), n_rows)
    weights = as_numbers(sample_weight, "sample_weight").astype(np.float64, copy=False)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but must have one number for each of the "
            f"{n_rows} rows of X."
        )
    refuse_non_finite(weights, "sample_weight")
    if weights.min(initial=0) < 0:
        row = int((weights < 0).argmax())
        raise ValueError(
            f"sample_weight is negative at row {row} ({weights[row]}). Use a weight of 0 to leave "
            "a row out."
        )
    if (weights == 1).all():
        return as_weights(None, n_rows)
    with np.errstate(over="ignore"):
        total = float(weights.sum())
    if total == np.inf:
        raise ValueError("The total of sample_weight overflows. Divide the weights by a constant.")
    scale = ldexp(1.0, (frexp(weights.max(initial=0))[1] - 1) // 2 * 2)
    whole = bool((weights == np.rint(weights)).all())
    n_positive = int(np.count_nonzero(weights))
    scaled = weights / scale
    effective = (total / scale) ** 2 / float(np.einsum("i,i", scaled, scaled)) if total else None
    roots = np.sqrt(scaled, out=scaled)
    return Weights(n_rows, total, n_positive, whole, True, roots, scale, effective)
