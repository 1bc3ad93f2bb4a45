"""Data that is seen once, in batches, held as a few rows that have the same scatter.

Adding up the batches' covariances would lose what rounding hides from a covariance, with no chance
of a second look. So each batch is reduced to a factor F with FᵀF equal to its scatter, with a fit's
accuracy, while its rows are at hand. By Chan, Golub and LeVeque's formula the scatter of two
batches together is that of their factors stacked over one more row: the step between their means,
with the weight w₁w₂ / (w₁ + w₂). A stack that has grown too tall is reduced in its turn.

Release 0.1.0's pickles name `Summary` here, so it keeps this path, and a new field needs a default.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, RoundedTable, is_sparse, join_tails
from ..centring import Mean
from ..data import Conventions, Samples, open_samples
from ..data.stacked import StackedSamples
from ..model import Model
from ..weights import Weights
from .costs import SIZE_LIMIT
from .factors import Piece, centred_rows, square_root


@dataclass(frozen=True, eq=False)
class Summary:
    """Immutable, so that a batch which is refused leaves nothing half done."""

    counts: Weights
    mean: Mean
    pieces: tuple[Piece, ...]
    height: int  # the rows in all the pieces
    center: bool
    is_reduced: bool = False
    roundoffs: Floats | float = 0.0  # of each column: the coarsest in any batch

    @classmethod
    def of(cls, table: Any, sample_weight: Any = None, center: bool = True) -> "Summary":
        """The summary of one batch, which `data.as_table` has checked."""
        n_rows, n_features = table.shape
        if n_features > SIZE_LIMIT and n_rows * n_features > SIZE_LIMIT**2:
            raise _too_large(n_rows, n_features)
        samples = open_samples(table, sample_weight, _unit_columns(center))
        counts = samples.weights.without_roots()
        if counts.total == 0:
            if n_rows:
                open_samples(table, None, samples.conventions).measure()  # refuses NaN
            return cls(counts, Mean.zeros(n_features), (), 0, center)
        is_short = n_rows <= (n_features if is_sparse(table) else _tallest_stack(n_features))
        pieces, mean, roundoffs = centred_rows(samples) if is_short else square_root(samples)
        return cls(counts, mean, pieces, _height(pieces), center, not is_short, roundoffs)

    @classmethod
    def of_model(cls, model: Model, counts: Weights) -> "Summary":
        """The summary behind a model that has left out no variance."""
        rank = np.count_nonzero(model.deviations)
        rows = model.components[:rank] * model.deviations[:rank, None] * model.scale
        piece = Piece(rows, np.full(rank, model.total_weight - model.ddof))
        return cls(
            counts, Mean(model.mean, model.mean_remainder), (piece,), len(rows), model.center
        )

    @property
    def n_features(self) -> int:
        return len(self.mean.rounded)

    def merge(self, other: "Summary") -> "Summary":
        counts = self.counts.plus(other.counts)
        heavy, light = (self, other) if self.counts.total >= other.counts.total else (other, self)
        if light.counts.total == 0:
            return replace(heavy, counts=counts)
        pieces, height, mean = self.pieces + other.pieces, self.height + other.height, heavy.mean
        if self.center:
            share = light.counts.total / counts.total
            mean, step = heavy.mean.toward(light.mean, share)
            pieces += (Piece(step[:1], np.array([heavy.counts.total * share]), step[1:]),)
            height += 1
        if self.n_features > SIZE_LIMIT and height * self.n_features > SIZE_LIMIT**2:
            raise _too_large(height, self.n_features)
        roundoffs = np.maximum(self.roundoffs, other.roundoffs)
        merged = Summary(counts, mean, pieces, height, self.center, False, roundoffs)
        return merged.reduced() if height > _tallest_stack(self.n_features) else merged

    def reduced(self) -> "Summary":
        """The same summary, in no more rows than there are features, none of them the data's."""
        if self.is_reduced:
            return self
        pieces = square_root(self.as_samples(_unit_columns(self.center))).pieces
        return replace(self, pieces=pieces, height=_height(pieces), is_reduced=True)

    def stack(self) -> Piece:
        """All the pieces as one."""
        pieces = [Piece(np.empty((0, self.n_features)), np.empty(0)), *self.pieces]
        rows, weights, tails = zip(*pieces, strict=True)
        return Piece(np.concatenate(rows), np.concatenate(weights), join_tails(rows, tails))

    def as_samples(self, conventions: Conventions) -> Samples:
        rows, weights, tails = self.stack()
        if len(rows) == 0:
            rows, weights = np.zeros((1, self.n_features)), np.ones(1)
        elif tails is not None:
            rows = RoundedTable.of(rows, tails)
        return StackedSamples(rows, weights, conventions, self.counts, self.mean, self.roundoffs)


def _unit_columns(center: bool) -> Conventions:
    """Factors are of columns of length 1. Only all the rows together tell what is constant."""
    return Conventions(center, standardize=True, ddof=0, keep_rounding=True)


def _height(pieces: tuple[Piece, ...]) -> int:
    return sum(len(piece.rows) for piece in pieces)


def _tallest_stack(n_features: int) -> int:
    """Reducing costs about as much as the scatter of 30 d rows; a taller stack costs memory."""
    return max(2 * n_features, min(16 * n_features + 256, 2**23 // n_features))


def _too_large(n_rows: int, n_features: int) -> ValueError:
    return ValueError(
        f"Batches are held as a {n_rows:,} x {n_features:,} matrix here, and the limit is "
        f"{SIZE_LIMIT:,} x {SIZE_LIMIT:,}. Call fit on all the rows, and ask for fewer components."
    )
