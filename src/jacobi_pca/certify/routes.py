"""The certificates of a table, in order of cost. Each is made only if the last left a doubt."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import UNIT_ROUNDOFF, Floats
from ..data import open_samples
from ..fit import Options, fit_rows
from ..fit.assembly import columns_only
from ..fit.attempts import Job, Plan
from ..fit.costs import SIZE_LIMIT
from ..fit.plan import plan_for
from ..model import Model
from .ceiling import Rest
from .certificate import Certificate
from .columns import Scaled
from .leading import leading_certificates
from .noise import NOISE, NoiseCount, Proof, with_noise
from .shifted import Shifted
from .stored import Stored
from .tall import tall_certificates
from .wide import wide_certificates

# Wide data that stays undecided gets the d × d treatment, if d is at most this.
_MOST_COLUMNS_AS_TALL = 1024
_SPARE_AXES = 8


def suits_leading(size: int, k: int) -> bool:
    """Whether a certificate for k components alone is much cheaper than one for all `size`."""
    return size >= 128 and 3 * k <= size


def guess(stored: Stored, k: int, center: bool, standardize: bool) -> Model:
    """Our own fit, with no product in float32. No bound rests on it."""

    def in_float64(job: Job) -> Plan:
        return [attempt for attempt in plan_for(job) if not attempt.is_rough]

    options = Options(k, standardize, center, ddof=0)
    if k == 0:
        return columns_only(open_samples(stored.table, stored.weights, options.conventions))
    return fit_rows(stored.table, options, stored.weights, planner=in_float64).result


def measure(stored: Stored, model: Model) -> Scaled:
    """The table under this model's conventions."""
    Z = Scaled.of(Shifted(stored, model))
    return Z.standardized() if model.standardize else Z


class Prover:
    """What can be proved about the first k components of a table."""

    def __init__(self, stored: Stored, axes: Floats, center: bool, standardize: bool) -> None:
        """The k claimed axes may serve as a guess. Like any guess, they cannot falsify a bound."""
        size, k = min(stored.n_rows, stored.n_columns), len(axes)
        if size > SIZE_LIMIT:
            raise ValueError(
                f"An audit of this table needs a {size:,} x {size:,} matrix, and the limit is "
                f"{SIZE_LIMIT:,}."
            )
        self._stored, self._axes, self._size = stored, axes, size
        self._is_wide, self._is_few = size < stored.n_columns, suits_leading(size, k)
        n_guessed = 0 if self._is_few or self._is_wide else size
        self.guess = guess(stored, n_guessed, center, standardize)
        self.Z = measure(stored, self.guess)

    @cached_property
    def centred(self) -> Scaled:
        """The same table about its mean."""
        if self.guess.center:
            return self.Z
        return measure(self._stored, guess(self._stored, 0, True, self.guess.standardize))

    def proofs(self, tolerance: float) -> Iterator[Proof]:
        lengths = self.Z.lengths[~self.Z.data.is_zero]
        # (Σ |v_k| D_k)² ≤ d ‖Dv‖², so columns of length 1 have levels from NOISE² to d times that.
        count = NoiseCount(self._normalised(), NOISE**2, len(lengths), lengths.min() ** 2)
        return with_noise(self._certificates(tolerance), count)

    def _certificates(self, tolerance: float) -> Iterator[Certificate]:
        if self._is_few:
            yield from self._leading(tolerance)
        if self._is_wide:
            yield from wide_certificates(self.Z, len(self._axes))
        if not self._is_wide or self._stored.n_columns <= _MOST_COLUMNS_AS_TALL:
            yield from tall_certificates(self.Z, self._all_axes())

    def _leading(self, tolerance: float) -> Iterator[Certificate]:
        """Right claims are the cheapest guess. Ours has spare axes, to end at their widest gap."""
        rest, k = Rest(self.Z), len(self._axes)
        # These bounds are about d·u·trace, and λ_k is at most the trace of all but k − 1 columns.
        squares = np.sort(self.Z.lengths**2)[::-1]
        if UNIT_ROUNDOFF * squares.sum() * len(squares) > tolerance * squares[k - 1 :].sum():
            return
        claimed = self._axes / np.linalg.norm(self._axes, axis=1, keepdims=True)
        yield from leading_certificates(self.Z, rest, claimed.T, tolerance)
        model = self._refit(min(k + _SPARE_AXES, self._size))
        gaps = np.nan_to_num(1 - np.square(model.deviations[k:] / model.deviations[k - 1 : -1]))
        if gaps.size:
            V = model.components[: k + gaps.argmax()].T
            yield from leading_certificates(self.Z, rest, V, tolerance, gaps.max())

    def _refit(self, k: int) -> Model:
        if len(self.guess.components) >= k:
            return self.guess
        return guess(self._stored, k, self.guess.center, self.guess.standardize)

    def _all_axes(self) -> Floats:
        V = self._refit(self._size).components.T
        return np.linalg.qr(V, mode="complete").Q if self._is_wide else V

    def _normalised(self) -> Iterator[Certificate]:
        try:
            Z = self.Z.standardized()
        except np.linalg.LinAlgError:  # then nothing more is proved to be noise
            return
        if self._is_wide:
            yield from wide_certificates(Z, n_axes=0)
        else:
            yield from tall_certificates(Z, np.eye(self._stored.n_columns))
