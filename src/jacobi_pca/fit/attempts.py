"""The words of a plan: the job, an attempt at it, and the reasons why one may stop."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

from ..arrays import Floats
from ..data import Data, Samples
from .costs import Pacing
from .estimates import Estimates
from .sides import Side
from .spectrum import Spectrum


class Job(NamedTuple):
    """All that a plan may depend on."""

    samples: Samples
    n_wanted: int  # eigenpairs
    share: float | None  # fewer will do, if they hold more than this share of the variance
    side: type[Side]  # the smaller
    n_columns: int  # of A; or of X, where there was no need to count the constant ones first

    def count_in(self, spectrum: Spectrum) -> int:
        """How many of these pairs are wanted."""
        return spectrum.count_for(self.share) if self.share else self.n_wanted


class Problem(NamedTuple):
    """What an attempt works on. The next one takes it over, as far as it can."""

    job: Job
    data: Data
    matrix: Floats | None = None  # AᵀA or AAᵀ ...
    matrix_side: type[Side] | None = None  # ... as this says
    estimates: Estimates | None = None  # of that matrix's eigenpairs, if they were left in doubt

    @property
    def max_rank(self) -> int:
        """The most variances that so many rows and columns can have."""
        samples = self.job.samples
        n_free = samples.counts.n_positive - samples.conventions.center
        return min(n_free, samples.n_rows, self.data.A.n_columns)


class Reason(Enum):
    TOO_SLOW = "another route would be cheaper"
    IN_DOUBT = "the rounding of these products could hide or move a variance that is wanted"
    TOO_ROUGH = "products rounded to float32 will not do for this data"


class Stop(NamedTuple):
    """An attempt's result, when it has no spectrum that it can vouch for."""

    reason: Reason
    estimates: Estimates | None = None


TOO_SLOW, IN_DOUBT, TOO_ROUGH = map(Stop, Reason)
Outcome: TypeAlias = Spectrum | Stop


class Attempt(NamedTuple):
    route: Callable[[Problem, "Attempt"], Outcome]
    side: type[Side]
    needs_matrix: bool  # the square matrix of that side
    pacing: Pacing | None = None  # for a route that iterates
    after: frozenset[Reason] = frozenset(Reason)  # why the last attempt must have stopped
    is_rough: bool = False  # products are rounded to float32, and the result is checked afterwards


Plan: TypeAlias = Sequence[Attempt]
Planner: TypeAlias = Callable[[Job], Plan]
