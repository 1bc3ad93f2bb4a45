"""What an audit has proved, and the verdict that follows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .interval import Interval

WITHIN, OUTSIDE, UNDECIDED = "within", "outside", "undecided"
COMPONENTS, COLUMNS, MODEL = "components", "columns", "model"


@dataclass(frozen=True, eq=False)
class Check:
    """One more part of the claim, with an error and a verdict for each component or column."""

    name: str
    of: str  # "components", "columns", or "model" as a whole
    error_bounds: Floats
    verdicts: np.ndarray


def verdicts_on(
    errors: Interval, tolerance: float, spared: np.ndarray | bool = False
) -> np.ndarray:
    """The `spared` errors may not be errors at all, so they are never proved outside."""
    is_outside = (errors.low > tolerance) & ~np.asarray(spared)
    return np.where(errors.high <= tolerance, WITHIN, np.where(is_outside, OUTSIDE, UNDECIDED))


def judged(
    name: str, of: str, errors: Interval, tolerance: float, spared: np.ndarray | bool = False
) -> Check:
    return Check(name, of, errors.rows(), verdicts_on(errors, tolerance, spared))


def worst(verdicts: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """Of several verdicts on each thing."""
    stacked = np.array(verdicts)
    outside, within = (stacked == OUTSIDE).any(axis=0), (stacked == WITHIN).all(axis=0)
    return np.where(outside, OUTSIDE, np.where(within, WITHIN, UNDECIDED))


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
    other_checks: tuple[Check, ...] = ()
    not_judged: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    exact_indices: tuple[int, ...] = ()
    noise_levels: tuple[float, ...] = ()
    noise_spans: tuple[tuple[int, int], ...] = ()
    rounding_columns: tuple[int, ...] = ()
    zero_limit: float = 0.0
    is_leading_only: bool = False
    is_pca: bool = True
    scale_ddof: int | None = None
    digits: int | None = None
    column_names: tuple[str, ...] | None = None
    source: str | None = None
    data_sha256: str | None = None
    weights_sha256: str | None = None
    claim_sha256: str | None = None
    versions: dict[str, str] | None = None

    @property
    def checks(self) -> dict[str, Check]:
        """All that was judged besides variances and axes, by name."""
        return {check.name: check for check in self.other_checks}

    @property
    def verdicts(self) -> np.ndarray:
        """For each component, the worst of its verdicts."""
        others = [check.verdicts for check in self.other_checks if check.of == COMPONENTS]
        return worst([self.variance_verdicts, self.angle_verdicts, self.cosine_verdicts, *others])

    @property
    def all_verdicts(self) -> np.ndarray:
        """Those of the components, and then those of the columns and of the model as a whole."""
        others = [check.verdicts for check in self.other_checks if check.of != COMPONENTS]
        return np.concatenate([self.verdicts, *others])

    @property
    def verdict(self) -> str:
        """Either "pass" (all proved within), "fail" (anything proved outside) or "undecided"."""
        return {WITHIN: "pass", OUTSIDE: "fail"}.get(str(worst(self.all_verdicts)), "undecided")

    def __bool__(self) -> bool:
        return self.verdict == "pass"
