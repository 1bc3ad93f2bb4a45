"""From samples to a model: solve for the spectrum, and keep the components asked for."""

import numpy as np

from ..arrays import Floats, ones
from ..data import Samples
from ..data.moments import Moments
from ..eigen.basis import complete_basis
from ..model import Model
from .attempts import Planner
from .options import Options
from .plan import plan_for
from .selection import check_request, count_components
from .signs import orient_by_loadings
from .solver import check_spreads, solve
from .spectrum import Spectrum


def find_model(samples: Samples, options: Options, planner: Planner = plan_for) -> Model:
    _check_counts(samples)
    rule, n, d = options.n_components, samples.counts.n_observations, samples.n_features
    k = check_request(rule, n, d)
    share = rule if k is None and not isinstance(rule, str) else None
    solution = solve(samples, min(n, d) if k is None else k, share, planner)
    if k is None:
        k = count_components(rule, solution, samples, options.random_state)
    return _assemble(samples, solution.moments, solution.spectrum.truncated(k), k)


def columns_only(samples: Samples) -> Model:
    """A model of no components, from one reading. It knows nothing of the variance left out."""
    _check_counts(samples)
    moments = samples.measure().moments
    check_spreads(samples, moments)
    empty = Spectrum(np.empty(0), np.empty((0, len(moments.varying))))
    return _assemble(samples, moments, empty, 0)


def _check_counts(samples: Samples) -> None:
    counts, ddof = samples.counts, samples.conventions.ddof
    if counts.n_rows < 2:
        raise ValueError(f"PCA needs at least 2 rows, but X has {counts.n_rows} sample(s).")
    if counts.total == 0:
        raise ValueError("Every sample_weight is zero, so there is nothing to analyse.")
    if ddof and counts.total < ddof + 1:
        raise ValueError(
            f"The rows have a total weight of {counts.total:g}, but ddof={ddof} counts weights as "
            f"copies of rows and needs {ddof + 1} or more. For weights that are only relative, as "
            "in a survey, use ddof=0."
        )


def _assemble(samples: Samples, moments: Moments, spectrum: Spectrum, k: int) -> Model:
    values, axes, rest, residual_dof, _ = spectrum
    rank, d = len(values), samples.n_features
    if rank == k and len(moments.varying) == d:
        components = axes.copy()
    else:
        components = np.zeros((k, d))
        components[:rank, moments.varying] = axes
        complete_basis(components, rank)
    orient_by_loadings(components)

    eigenvalues: Floats = np.zeros(k + 1)  # the last is the mean of those left out
    eigenvalues[:rank], eigenvalues[k] = values, rest / max(d - k, 1)
    (center, standardize, ddof, _), divisor = samples.conventions, samples.divisor
    if standardize:  # AᵀA is the correlation matrix, and needs no divisor
        deviations = np.sqrt(eigenvalues)
    else:
        deviations = moments.score_deviations(eigenvalues, divisor)
    column_deviations = moments.column_deviations(divisor)
    scale = np.where(column_deviations > 0, column_deviations, 1.0) if standardize else ones(d)
    (mean, mean_remainder), counts = samples.mean(moments), samples.counts
    return Model(
        components=components,
        deviations=deviations[:k],
        ratios=eigenvalues[:k] / (sum(values.tolist()) + rest),
        mean=mean,
        mean_remainder=mean_remainder,
        scale=scale,
        column_deviations=column_deviations,
        noise_deviation=float(deviations[k]),
        residual_dof=residual_dof,
        n_samples=counts.n_rows,
        total_weight=counts.total,
        ddof=ddof,
        center=center,
        standardize=standardize,
        weighted=counts.is_weighted,
        sample_size=counts.sample_size(ddof),
    )
