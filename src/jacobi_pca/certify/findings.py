"""What an audit has proved, and the verdict that follows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

WITHIN, OUTSIDE, UNDECIDED = "within", "outside", "undecided"


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """`AuditResult` explains each field."""

    tolerance: float
    claimed_variances: Floats
    variance_bounds: Floats
    ratio_bounds: Floats
    variance_error_bounds: Floats
    angle_bounds: Floats
    cosine_bounds: Floats
    subspaces: np.ndarray
    is_noise: np.ndarray
    is_beyond_range: np.ndarray
    variance_verdicts: np.ndarray
    angle_verdicts: np.ndarray
    cosine_verdicts: np.ndarray
    scores: str
    shape: tuple[int, int]
    center: bool
    standardize: bool
    ddof: int
    causes: tuple[str, ...] = ()

    @property
    def verdicts(self) -> np.ndarray:
        """For each component, the worst of its three verdicts."""
        three = np.array([self.variance_verdicts, self.angle_verdicts, self.cosine_verdicts])
        outside, within = (three == OUTSIDE).any(axis=0), (three == WITHIN).all(axis=0)
        return np.select([outside, within], [OUTSIDE, WITHIN], UNDECIDED)

    @property
    def verdict(self) -> str:
        """Either "pass" (all proved within), "fail" (anything proved outside) or "undecided"."""
        if (self.verdicts == OUTSIDE).any():
            return "fail"
        return "pass" if (self.verdicts == WITHIN).all() else "undecided"
