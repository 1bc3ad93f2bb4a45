"""How many components to keep."""

from math import lgamma
from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import Floats
from ..data import Conventions, Samples, open_samples
from .solver import Solution, solve

_TIED = 1e-10  # eigenvalues closer than this, relatively, are not told apart


def check_request(n_components: Any, n_samples: int, n_features: int) -> int | None:
    """The number of components if it is known before the fit, and otherwise None."""
    most = min(n_samples, n_features)
    if n_components is None:
        return most
    if isinstance(n_components, Integral):
        if int(n_components) > most:
            raise ValueError(
                f"n_components={n_components} must be between 0 and "
                f"min(n_samples, n_features)={most}."
            )
        return int(n_components)
    if n_components == "mle" and n_samples < n_features:
        raise ValueError("n_components='mle' is only supported if n_samples >= n_features.")
    return None


def count_components(rule: Any, solution: Solution, samples: Samples, random_state: Any) -> int:
    """Apply a rule that needs the spectrum. Each depends only on ratios, never on units."""
    spectrum, moments = solution
    center, standardize, ddof, _ = samples.conventions
    ratios, n = spectrum.values / spectrum.values.sum(), samples.counts.sample_size(ddof)
    if rule == "mle":
        return minka(ratios, n, samples.n_features)
    if rule == "parallel":
        spreads = np.sqrt(moments.diagonal(standardize))
        return horn(ratios, spreads, max(round(n) - center, 1), standardize, random_state)
    return spectrum.count_for(rule)


def minka(values: Floats, n: float, d: int) -> int:
    """The rank with the most evidence, by Laplace's approximation (Minka, 2000, equation 30)."""
    if len(values) < d or d == 1:
        return len(values)  # no noise is left at the true rank, so its evidence is infinite

    def log_gaps(larger: Any, smaller: Any) -> float:
        """Σ log(1 - smaller / larger). At a tie the approximation fails: take sampling error."""
        gaps = 1 - smaller / larger
        return float(np.log(np.where(gaps > _TIED, gaps, n**-0.5)).sum())

    logs = np.log(values)
    noises = np.cumsum(values[::-1])[::-1] / np.arange(d, 0, -1)
    evidence, log_prior, log_hessian = [], 0.0, 0.0
    for k in range(1, d):
        newest, noise = values[k - 1], noises[k]
        log_prior += lgamma((d - k + 1) / 2) - np.log(np.pi) * (d - k + 1) / 2 - np.log(2)
        # The Hessian has a factor n (λᵢ - λⱼ)(1/λ̂ⱼ - 1/λ̂ᵢ) for each i < k and j > i, where λ̂ is λ
        # with the noise in place of each eigenvalue left out.
        log_hessian += log_gaps(newest, values[k:]) + (d - k) * logs[k - 1]
        log_hessian += log_gaps(values[: k - 1], newest) - (k - 1) * logs[k - 1]
        against_noise = (d - k) * (log_gaps(values[:k], noise) - k * np.log(noise))
        n_angles = d * k - k * (k + 1) / 2
        evidence.append(
            log_prior
            - n / 2 * (logs[:k].sum() + (d - k) * np.log(noise))
            + np.log(2 * np.pi) * (n_angles + k) / 2
            - (log_hessian + against_noise + (n_angles + k) * np.log(n)) / 2
        )
    return int(np.argmax(evidence)) + 1


def horn(ratios: Floats, spreads: Floats, dof: int, standardize: bool, random_state: Any) -> int:
    """Horn's parallel analysis (1965): keep components until one fails to beat chance.

    Chance is the 95th percentile of the same component's ratio in Gaussian data whose columns have
    the same spreads and are independent.
    """
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    random = np.random.default_rng(0 if random_state is None else random_state)
    n_rows, conventions = min(dof, len(spreads)), Conventions(False, standardize)
    n_trials = 99 if n_rows <= 200 else 19
    chance = np.zeros((n_trials, max(n_rows, len(ratios))))
    for trial in chance:
        # The R of a QR factorization of such data can be drawn directly (Bartlett, 1933).
        R = np.triu(random.standard_normal((n_rows, len(spreads))))
        R[np.diag_indices(n_rows)] = np.sqrt(random.chisquare(float(dof) - np.arange(n_rows)))
        values = solve(open_samples(R * spreads, None, conventions), n_rows).spectrum.values
        trial[: len(values)] = values / values.sum()
    threshold = np.sort(chance, axis=0)[-(n_trials + 1) // 20, : len(ratios)]
    return int(np.append(ratios > threshold, False).argmin())
