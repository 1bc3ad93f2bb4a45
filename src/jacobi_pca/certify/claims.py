"""What is claimed: axes and variances, the PCA that they are said to be of, and all else."""

import operator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Floats, as_numbers

# The names of what may be judged besides variances and axes, as results show them.
MEAN, SCALE, COLUMN_VARIANCES = "mean", "scale", "column variances"
LENGTHS, RATIOS, SINGULAR_VALUES = "lengths", "ratios", "singular values"
NOISE_VARIANCE, COUNTS, ROUNDED_AXES = "noise variance", "counts", "rounded axes"
SCORES, SCORE_VARIANCES, SCORE_RATIOS = "scores", "score variances", "score ratios"

_MOST_DIGITS = 300


@dataclass(frozen=True)
class Claims:
    """The leading k components of a PCA. Every array is float64."""

    components: Floats  # (k, d)
    variances: Floats  # (k,)
    single_precision: bool
    center: bool = True
    standardize: bool = False
    ddof: int = 1
    scale_ddof: int | None = None  # of the columns' deviations, where a scaler has its own
    figures: dict[str, Floats] = field(default_factory=dict)  # the rest, under the names above
    mean_remainder: Floats | float = 0.0  # what the claimed mean holds beyond one float
    n_left_out: int = 0  # the variances that the noise variance is the mean of
    whiten: bool = False
    has_unit_axes: bool = False  # if not, only their directions are claimed
    digits: int | None = None
    is_pca: bool = True
    source: str = "arrays"
    names: list[str] | None = None  # of the columns that a model saw

    @classmethod
    def of(cls, components: Any, variances: Any, d: int) -> "Claims":
        axes, values = np.atleast_2d(components), np.atleast_1d(np.squeeze(variances))
        if axes.dtype.kind not in "iuf" or values.dtype.kind not in "iuf":
            raise TypeError("components and variances must hold real numbers")
        _refuse_malformed(axes, values, d)
        single = any(a.dtype.kind == "f" and a.dtype.itemsize < 8 for a in (axes, values))
        return cls(axes.astype(np.float64), values.astype(np.float64), single)

    def with_scores(self, scores: Any, n: int) -> "Claims":
        array, k = as_numbers(scores, "scores").astype(np.float64, copy=False), len(self.variances)
        if array.shape not in [(n, k), (n,) * (k == 1)]:
            raise ValueError(
                f"scores has shape {array.shape}, but must have a row for each of the {n} rows "
                f"of X and a column for each of the {k} components"
            )
        return replace(self, figures=self.figures | {SCORES: array.reshape(n, k)})

    def with_digits(self, digits: int) -> "Claims":
        """Only a unit axis says what its entries should round to."""
        if not 0 <= operator.index(digits) <= _MOST_DIGITS:
            raise ValueError(
                f"digits must be a number of decimals, from 0 to {_MOST_DIGITS}; got {digits}"
            )
        return replace(self, digits=int(digits), has_unit_axes=True)

    @property
    def limits(self) -> np.finfo[Any]:
        return np.finfo(np.float32 if self.single_precision else np.float64)

    @property
    def half_step(self) -> float:
        """The most that rounding for print has moved a figure."""
        return 0.0 if self.digits is None else 0.5 * 10.0**-self.digits

    def looks_printed(self, figures: Floats) -> bool:
        return self.digits is not None and np.allclose(
            figures, figures.round(self.digits), 4 * self.limits.eps, 0
        )

    @property
    def may_be_squares(self) -> bool:
        """R prints standard deviations, so the variances may be the squares of printed figures."""
        return self.is_pca and self.looks_printed(np.sqrt(self.variances))

    @property
    def not_judged(self) -> tuple[str, ...]:
        """The parts of such a PCA that this claim does not show."""
        needed = [MEAN] * self.center + [SCALE] * self.standardize + [LENGTHS, RATIOS, SCORES]
        shown = {*self.figures, *[LENGTHS] * self.has_unit_axes}
        shown |= {RATIOS} if SCORE_RATIOS in shown else set()
        return tuple(name for name in needed if name not in shown)


def _refuse_malformed(axes: np.ndarray, values: np.ndarray, d: int) -> None:
    if axes.ndim != 2 or axes.shape[1] != d:
        advice = "; transpose it (R and MATLAB put axes in columns)" if len(axes) == d else ""
        raise ValueError(
            f"components has shape {axes.shape}, but each row must be an axis with one entry "
            f"for each of the {d} columns of X{advice}"
        )
    if not 1 <= len(axes) <= d:
        raise ValueError(f"there must be between 1 and {d} components; got {len(axes)}")
    if values.shape != (len(axes),):
        raise ValueError(f"{len(axes)} components need as many variances; got shape {values.shape}")
    for problem, rows in [
        ("has a variance of NaN", np.isnan(values)),
        ("has NaN or infinity in its axis", ~np.isfinite(axes).all(axis=1)),
        (
            "has an axis of zeros, which is no direction; if it was rounded, give more digits",
            ~axes.any(axis=1),
        ),
    ]:
        if rows.any():
            raise ValueError(f"component {rows.argmax() + 1} {problem}")
