"""What any account of a fit says first."""

from ..model import Model


def one_line(model: Model) -> str:
    d, k = len(model.mean), len(model.ratios)
    scaling = "standardized" if model.standardize else "centred, not standardized"
    return (
        f"{model.n_samples:,} rows, {d:,} feature{'s' * (d > 1)} ({scaling}), "
        f"{k:,} component{'s' * (k > 1)}"
    )
