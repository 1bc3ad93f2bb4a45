"""How many components to keep."""

from math import lgamma
from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import Floats
from ..data import Conventions, Samples, open_samples
from .solver import Solution, solve

_TIED = 1e-10  # eigenvalues closer than this, relatively, are not told apart
_NARROW = 2.0**-40  # spreads within this ratio keep their squares within the range of float32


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
    # Ratios do not depend on a common unit, and a draw needs no more digits than float32 has.
    is_narrow = spreads.min() > _NARROW * spreads.max()
    scales = (spreads / spreads.max()).astype(np.float32) if is_narrow else spreads
    n_losses, count = np.zeros(len(ratios), int), min(len(ratios), n_rows)
    for _ in range(n_trials):
        # The R of a QR factorization of such data can be drawn directly (Bartlett, 1933).
        R = np.triu(random.standard_normal((n_rows, len(spreads))).astype(scales.dtype, copy=False))
        R[np.diag_indices(n_rows)] = np.sqrt(random.chisquare(float(dof) - np.arange(n_rows)))
        R *= scales
        values, _, rest, *_ = solve(open_samples(R, None, conventions), count).spectrum
        chance = values[:count] / (values.sum() + rest)
        n_losses[: len(chance)] += chance >= ratios[: len(chance)]
        # A component that has lost to 5% of the trials is out, so later trials stop short of it.
        count = int(np.append(n_losses[:count] < (n_trials + 1) // 20, False).argmin())
        if count == 0:
            break
    return count
