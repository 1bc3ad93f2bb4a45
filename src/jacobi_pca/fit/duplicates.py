"""Columns that are exact copies of one another, taken as one.

Their difference has no variance, but rounding lends it a little. In large units, that little can
swamp a true variance in small units. m copies of a column have the scatter of one column √m times
as long, so merging them removes the difference and changes nothing else.
"""

import numpy as np

from ..arrays import Floats, Indices
from ..data.base import Matrix


class Merged(Matrix):
    """AE, where E has an orthonormal column for each set of equal columns of A."""

    def __init__(self, A: Matrix, G: Floats, originals: Indices) -> None:
        self.A, self.G = A, G
        self.kept, self.groups, copies = np.unique(originals, False, True, True)
        self.lengths = np.sqrt(copies)

    @classmethod
    def if_any(cls, A: Matrix, G: Floats) -> "Merged | None":
        """The scatter G shows which columns may be equal, and the data which are."""
        if len(set(G.diagonal().tolist())) == len(G):
            return None
        matches = G.diagonal() == G
        originals = (matches & matches.T).argmax(axis=1)
        suspects = np.flatnonzero(originals != np.arange(len(G)))
        if len(suspects) == 0:
            return None
        differences = np.zeros((len(G), len(suspects)))
        differences[[suspects, originals[suspects]], np.arange(len(suspects))] = [[1], [-1]]
        cleared = suspects[A.scatter_times(differences, with_gram=True)[1].diagonal() > 0]
        originals[cleared] = cleared
        return cls(A, G, originals) if len(cleared) < len(suspects) else None

    def expand(self, V: Floats) -> Floats:
        """EV."""
        return (V / self.lengths[:, None])[self.groups]

    @property
    def size(self) -> int:
        return len(self.kept)

    @property
    def diagonal(self) -> Floats:
        return self.A.diagonal[self.kept] * self.lengths**2

    def scatter(self) -> Floats:
        return self.G[np.ix_(self.kept, self.kept)] * np.outer(self.lengths, self.lengths)

    def times(self, V: Floats) -> Floats:
        return self.A.times(self.expand(V))

    def transposed_times(self, Y: Floats) -> Floats:
        return self.A.transposed_times(Y)[self.kept] * self.lengths[:, None]

    def scatter_times(self, V: Floats, with_gram: bool = False) -> tuple[Floats, Floats]:
        image, gram = self.A.scatter_times(self.expand(V), with_gram)
        return image[self.kept] * self.lengths[:, None], gram
