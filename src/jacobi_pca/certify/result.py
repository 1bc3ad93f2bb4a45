"""What `audit` returns: its findings, and the ways to show them."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import printout
from .findings import Check, Findings


@dataclass(frozen=True, eq=False, repr=False)
class AuditResult(Findings):
    """Proved bounds for k claimed components. It is true only if it passed.

    Each `*_bounds` has k rows of (low, high).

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
    checks
        All else that was judged, by name: "mean", "scale", "lengths", "ratios", "scores" and so
        on. Each has `error_bounds` and `verdicts`.
    not_judged
        The parts of a PCA that the claim did not show.
    is_noise, noise_levels, zero_limit
        Where the exact variance is proved to be rounding noise and the claim passes; each axis's
        noise level; and the size under which any claim for noise passes.
    exact_indices, noise_spans
        The exact component that each claim stands for, and ranges (start, stop) of those that are
        noise. A claim for noise is measured against all of those axes.
    rounding_columns
        The columns that standardizing takes as constant, since they vary only by their rounding.
    is_beyond_range
        Where the exact variance overflows or underflows, and the claim is as near as floats get.
    scores, is_leading_only
        "plain", or "split" if sharper arithmetic was needed; and whether one ceiling over the
        variances left out was enough.
    causes
        Likely reasons for a failure. Unlike everything else here, they are not proved.
    data_sha256, weights_sha256, claim_sha256, column_names, source, versions
        What was audited, and with which programs.
    """

    @property
    def conclusion(self) -> str:
        """The verdict in one sentence."""
        return printout.conclusion(self)

    @property
    def notes(self) -> list[str]:
        """What qualifies the verdict: likely causes, what was judged, subspaces and noise."""
        return printout.notes(self)

    def to_json(self) -> str:
        """Every field, with the verdicts, as strict JSON. Infinity becomes null."""
        names = ["verdict", "conclusion", "notes", "verdicts", "checks"]
        names += [each.name for each in fields(self) if each.name != "other_checks"]
        return json.dumps({name: _plain(getattr(self, name)) for name in names}, allow_nan=False)

    def __repr__(self) -> str:
        return printout.as_text(self)

    def _repr_html_(self) -> str:
        return printout.as_html(self)


def _plain(value: Any) -> Any:
    if isinstance(value, Check):
        value = {name: getattr(value, name) for name in ("of", "error_bounds", "verdicts")}
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, float | np.ndarray) and (array := np.asarray(value)).dtype.kind == "f":
        value = np.where(np.isfinite(array), array.astype(object), np.array(None))
    return value.tolist() if isinstance(value, np.ndarray) else value
