"""From data to a model: choose a route, follow it, and keep the components asked for."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..data import Data, Options, as_table, open_data
from ..eigen.basis import complete_basis
from ..model import Model
from .routes import solve
from .selection import check_form, check_request, count_components
from .signs import orient_by_loadings
from .spectrum import Spectrum

__all__ = ["fit_data", "fit_model"]


def fit_model(
    X: Any,
    n_components: Any = None,
    *,
    center: bool = True,
    standardize: bool = False,
    ddof: int = 1,
) -> Model:
    """The PCA of an array, with no estimator around it."""
    check_form(n_components)
    return fit_data(open_data(as_table(X), None, Options(center, standardize, ddof)), n_components)


def fit_data(data: Data, n_components: Any, random_state: Any = None) -> Model:
    _check_counts(data)
    n_observations = data.counts.n_observations
    most = min(n_observations, data.n_features)
    n_wanted = check_request(n_components, n_observations, data.n_features)
    share = n_components if n_wanted is None and not isinstance(n_components, str) else None
    data, spectrum = solve(data, most if n_wanted is None else n_wanted, share)
    if n_wanted is None:
        n_wanted = count_components(n_components, spectrum, data, most, random_state)
    return _assemble(data, spectrum.truncated(n_wanted), n_wanted)


def _check_counts(data: Data) -> None:
    counts, ddof = data.counts, data.options.ddof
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


def _assemble(data: Data, spectrum: Spectrum, k: int) -> Model:
    values, axes, rest, residual_dof = spectrum
    rank, d = len(values), data.n_features
    if rank == k and data.size == d:
        components = np.array(axes, order="C")
    else:
        components = np.zeros((k, d))
        components[:rank, data.varying] = axes
        complete_basis(components, rank)
    orient_by_loadings(components)

    eigenvalues: Floats = np.zeros(k + 1)  # the last is the mean of those left out
    eigenvalues[:rank], eigenvalues[k] = values, rest / max(d - k, 1)
    deviations, column_deviations = data.deviations(eigenvalues), data.column_deviations()
    center, standardize, ddof, _ = data.options
    scale = np.where(column_deviations > 0, column_deviations, 1.0) if standardize else np.ones(d)
    (mean, mean_remainder), counts = data.mean, data.counts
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
