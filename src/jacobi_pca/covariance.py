"""The covariance matrix, of an array or of batches that are merged."""

from typing import Any, Self

import numpy as np

from .arrays import Floats, Numbers, as_matrix, result_dtype
from .centring import Mean
from .data.moments import measure, unit_for
from .native import limit_threads, lock_of
from .weights import as_weights


def cov(X: Any, ddof: int = 1, *, n_threads: int | None = None) -> Numbers:
    """The covariance matrix of X, whose *rows* are samples, with the divisor n - ddof.

    That is `numpy.cov(X, rowvar=False)`, in one pass and with no copy of X. float32 data gives a
    float32 result, computed in float64.
    """
    X = as_matrix(X)
    total = Covariance(ddof, n_threads=n_threads)  # no other thread has it, so it needs no lock
    if len(X):
        total._absorb(*_sums_of(X, n_threads))
    return total._divided().astype(result_dtype(X), copy=False)


class Covariance:
    """A covariance matrix that grows by batches of rows, and merges with others.

    However the rows are split, the result is that of `cov` on them all, to rounding.
    """

    def __init__(self, ddof: int = 1, *, n_threads: int | None = None) -> None:
        if not isinstance(ddof, (int, np.integer)) or ddof < 0:
            raise ValueError(f"ddof must be an integer of 0 or more, not {ddof!r}.")
        self.ddof = ddof
        self.n_threads = n_threads
        self.n_samples = 0
        # The mean and the scatter are those of X * unit, as in `Moments`.
        self._unit = self._scatter = nothing = np.empty(0)
        self._mean = Mean(nothing, nothing)

    def update(self, X: Any) -> Self:
        """Add the rows of X, and return self. A refused batch changes nothing."""
        X = as_matrix(X)
        self._check_width(X.shape[1])
        if len(X) == 0:
            return self
        sums = _sums_of(X, self.n_threads)
        with lock_of(self):
            return self._absorb(*sums)

    def merge(self, other: "Covariance") -> Self:
        """Add the rows that `other` has seen, and return self. `other` is not changed."""
        if not isinstance(other, Covariance):
            raise TypeError(f"merge takes a Covariance, not {type(other).__name__}; use update.")
        with lock_of(other):
            sums = other.n_samples, other._unit, other._mean, other._scatter
        with lock_of(self):
            return self._absorb(*sums) if sums[0] else self

    @property
    def mean(self) -> Floats:
        with lock_of(self):
            self._require_rows(1, "A mean")
            return self._mean.rounded / self._unit

    @property
    def matrix(self) -> Floats:
        with lock_of(self):
            return self._divided()

    def __getstate__(self) -> dict[str, Any]:
        with lock_of(self):
            return vars(self) | {"_mean": tuple(self._mean)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _mean=Mean(*state["_mean"]))

    def _divided(self) -> Floats:
        self._require_rows(max(2, self.ddof + 1), "A covariance")
        return _rescaled(self._scatter / (self.n_samples - self.ddof), self._unit, -1)

    def _absorb(self, n_rows: int, unit: Floats, mean: Mean, scatter: Floats) -> Self:
        """Chan, Golub and LeVeque's update: S = S₁ + S₂ + δδᵀ n₁n₂/n, δ being mean₂ - mean₁."""
        self._check_width(len(unit))
        total = self.n_samples + n_rows
        if self.n_samples:
            common = unit_for(
                np.maximum(
                    _extent(self._unit, self._mean, self._scatter), _extent(unit, mean, scatter)
                )
            )
            common[(common > 2.0**-150) & (common < 2.0**150)] = 1
            with np.errstate(over="ignore"):  # only for a column of zeros, which any factor suits
                ours, theirs = ((common / old).clip(max=2.0**1000) for old in (self._unit, unit))
            # Stepping from the larger part keeps the move, and so its rounding error, small.
            means = self._mean.times(ours), mean.times(theirs)
            heavy, light = means if n_rows <= self.n_samples else means[::-1]
            mean, (step, _) = heavy.toward(light, min(n_rows, self.n_samples) / total)
            scatter = _rescaled(self._scatter, ours) + _rescaled(scatter, theirs)
            scatter += np.outer(step, step) * (self.n_samples * n_rows / total)
            unit = common
        self.n_samples, self._unit, self._mean, self._scatter = total, unit, mean, scatter
        return self

    def _check_width(self, n_features: int) -> None:
        if self.n_samples and n_features != len(self._unit):
            raise ValueError(
                f"These rows have {n_features} columns, but the earlier ones had {len(self._unit)}."
            )

    def _require_rows(self, n_rows: int, what: str) -> None:
        if self.n_samples < n_rows:
            raise ValueError(
                f"{what} needs at least {n_rows} rows (samples), not {self.n_samples}."
            )


def _sums_of(X: Numbers, n_threads: int | None) -> tuple[int, Floats, Mean, Floats]:
    with limit_threads(n_threads):
        moments, scatter = measure(X, as_weights(None, len(X)), center=True, with_scatter=True)
    assert scatter is not None
    if len(scatter) < X.shape[1]:
        varying, of_varying = moments.varying, scatter
        scatter = np.zeros((X.shape[1], X.shape[1]))
        scatter[np.ix_(varying, varying)] = of_varying
    return len(X), moments.unit, moments.mean, scatter


def _extent(unit: Floats, mean: Mean, scatter: Floats) -> Floats:
    """The rough size of each column's values, in the data's own units."""
    with np.errstate(over="ignore"):
        return np.maximum(np.abs(mean.rounded), np.sqrt(scatter.diagonal())) / unit


def _rescaled(matrix: Floats, powers_of_two: Floats, power: int = 1) -> Floats:
    """matrix[i, j] * (p[i] * p[j]) ** power, with no overflow on the way."""
    if set(powers_of_two.tolist()) == {1.0}:
        return matrix
    exponents = (np.frexp(powers_of_two)[1] - 1) * power
    with np.errstate(over="ignore"):
        return np.ldexp(matrix, exponents + exponents[:, None])
