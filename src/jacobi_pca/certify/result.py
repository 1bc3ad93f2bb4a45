"""What `audit` returns: its findings, and the ways to show them."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import printout
from .findings import Findings


@dataclass(frozen=True, eq=False, repr=False)
class AuditResult(Findings):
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

    @property
    def conclusion(self) -> str:
        """The verdict in one sentence."""
        return printout.conclusion(self)

    @property
    def notes(self) -> list[str]:
        """What qualifies the verdict: likely causes, subspaces and noise."""
        return printout.notes(self)

    def to_json(self) -> str:
        """Every field, with the verdicts, as strict JSON. Infinity becomes null."""
        names = ["verdict", "conclusion", "notes", "verdicts", *(f.name for f in fields(self))]
        return json.dumps({name: _plain(getattr(self, name)) for name in names}, allow_nan=False)

    def __repr__(self) -> str:
        return printout.as_text(self)

    def _repr_html_(self) -> str:
        return printout.as_html(self)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind == "f":
        value = np.where(np.isfinite(value), value.astype(object), np.array(None))
    return value.tolist()
