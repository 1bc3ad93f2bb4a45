"""Step 2 for each column alone: its mean and its length, and the factors that scale it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats, spans
from .blocks import Block, Blocks, Sums
from .interval import Interval
from .rounding import gamma, root, upper
from .scatter import entry_radius
from .shifted import ENTRY_ROUNDINGS, Shifted

_STRIP = 2048  # columns that are read at a time, so that a block of wide data stays small


@dataclass(frozen=True)
class Scaled:
    """Z is the weighted and centred A of `data`, with column k times `factors[k]`, or nearly."""

    data: Shifted
    norms: Floats  # at least those of the columns of the weighted A
    means: Interval  # μ, of the columns of A: what the shift left. Zeros without centring
    squares: Interval  # D², the squared lengths of the weighted and centred columns
    factors: Floats
    rho: float = 0.0  # at least each factor's relative error
    is_standardized: bool = False

    @classmethod
    def of(cls, data: Shifted) -> "Scaled":
        """In one unit for all columns, as a PCA that is not standardized has them."""
        squares, s, kappa = _sparse_sums(data) if data.stored.is_sparse else _dense_sums(data)
        s, total = s * data.center, data.stored.total
        # The diagonal of step 2, for Y = A.
        y, m = root(squares), np.abs(s) / np.sqrt(total)
        e = upper(gamma(ENTRY_ROUNDINGS) * y)
        R = entry_radius(np.multiply, y, m, e, kappa)
        if not np.isfinite(R).all():
            raise np.linalg.LinAlgError("cannot certify: the columns overflow")
        is_exact = (data.is_zero & (squares == 0)) | (not data.center)
        mean_error = np.where(is_exact, 0, upper((gamma(kappa) * y + e) / np.sqrt(total)))
        centred = Interval.around(squares - s * s / total, R).max(0).where(~data.is_zero, 0)
        means = Interval.around(s / total, mean_error)
        return cls(data, y + e, means, centred, data.factors)

    def standardized(self) -> "Scaled":
        """Columns of length 1 have the correlation matrix for their scatter."""
        varying = ~self.data.is_zero
        squares, factors = self.squares[varying], np.zeros(len(varying))
        factors[varying] = 1 / np.sqrt(squares.high)
        # fD lies between √(low/high) and 1, but for the rounding of f.
        rho = float(upper(((squares.high - squares.low) / squares.high).max() + gamma(4)))
        if not rho < 0.25:
            raise np.linalg.LinAlgError("cannot certify: a column's spread is lost in rounding")
        return replace(self, factors=factors, rho=rho, is_standardized=True)

    @cached_property
    def scaled_norms(self) -> Floats:
        """`norms` after the factors."""
        return self.norms * self.factors

    @cached_property
    def lengths(self) -> Floats:
        """About those of the columns of Z."""
        return np.sqrt(self.squares.high) * self.factors

    @cached_property
    def trace(self) -> Interval:
        """The sum of all the eigenvalues."""
        if self.is_standardized:
            return Interval.of(np.count_nonzero(self.factors))
        return (self.squares * self.factors * self.factors).sum()


def _dense_sums(data: Shifted) -> tuple[Floats, Floats, int]:
    """Each weighted column's sum of squares, its product s with the roots, and their κ."""
    blocks = Blocks(data.n_rows, data.n_columns)

    def sums(columns: slice, block: Block) -> Sums:
        A = block.stack(data.read_weighted(block.rows, columns))
        return np.einsum("sij,sij->sj", A, A).sum(axis=0), block.weighted_sums(A, data.roots)

    strips = [blocks.sum(partial(sums, columns)) for columns in spans(data.n_columns, _STRIP)]
    squares, s = np.hstack(strips)
    return squares, s, blocks.kappa


def _sparse_sums(data: Shifted) -> tuple[Floats, Floats, int]:
    """A sum over a sparse column has only as many terms as the column has entries."""
    A = data.sparse
    squares = np.bincount(A.indices, np.square(A.data), data.n_columns).astype(np.float64)
    most_entries = int(np.bincount(A.indices).max(initial=0))
    return squares, A.T @ data.stored.all_roots(), most_entries + Blocks.CENTRING_ROUNDINGS
