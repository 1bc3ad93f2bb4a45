"""What steps 1 to 5 prove about the data. No claim has any part in it."""

from dataclasses import dataclass

from ..arrays import Floats


@dataclass(frozen=True)
class Subspace:
    """The exact axes with the given indices span a space close to that of `basis`."""

    indices: slice
    basis: Floats  # Û, in columns
    omega: float  # at least the distance from Û to an orthonormal matrix ...
    theta: float  # ... whose span is within this sine of the exact subspace
    complement: bool = False  # if so, Û stands for all the other axes instead


@dataclass(frozen=True)
class Certificate:
    """Bounds on all d eigenvalues of the scaled scatter matrix, and on its leading subspaces."""

    low: Floats
    high: Floats
    noise: Floats  # ν: an eigenvalue up to this size is rounding noise
    subspaces: list[Subspace]
    scores: str  # "plain" or "split"
