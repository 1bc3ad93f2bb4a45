"""What an audit has proved, and the verdict that follows."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..arrays import Floats
from . import report
from .report import OUTSIDE, UNDECIDED, WITHIN


@dataclass(frozen=True, eq=False, repr=False)
class AuditResult:
    """Proved bounds for k claimed components. Each `*_bounds` has k rows of (low, high).

    Attributes
    ----------
    variance_bounds, ratio_bounds
        Enclose each exact variance, and its share of the total.
    variance_error_bounds
        Enclose |claimed − exact| / exact.
    angle_bounds
        Enclose the sine of the angle from each claimed axis to its exact subspace.
    subspaces
        Rows (start, stop): that subspace is spanned by the exact axes start, …, stop − 1.
        It is the one matching axis unless variances could not be told apart.
    cosine_bounds
        Enclose each axis's largest |cosine| with another claimed axis of the same subspace.
    variance_verdicts, angle_verdicts, cosine_verdicts
        "within", "outside" or "undecided", against `tolerance`.
    is_noise
        Where the claimed and the exact variance are both proved to be rounding noise.
    is_beyond_range
        Where the exact variance overflows or underflows, and the claim is as near as floats get.
    scores
        "plain", or "split" if sharper arithmetic was needed.
    causes
        Likely reasons for a failure. Unlike everything else here, they are not proved.
    """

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

    @property
    def conclusion(self) -> str:
        """The verdict in one sentence."""
        return report.conclusion(self)

    @property
    def notes(self) -> list[str]:
        """What qualifies the verdict: likely causes, subspaces and noise."""
        return report.notes(self)

    def to_json(self) -> str:
        """Every field, with the verdicts, as strict JSON. Infinity becomes null."""
        names = ["verdict", "conclusion", "notes", "verdicts", *(f.name for f in fields(self))]
        return json.dumps({name: _plain(getattr(self, name)) for name in names}, allow_nan=False)

    def __repr__(self) -> str:
        return report.as_text(self)

    def _repr_html_(self) -> str:
        return report.as_html(self)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind == "f":
        value = np.where(np.isfinite(value), value.astype(object), np.array(None))
    return value.tolist()
