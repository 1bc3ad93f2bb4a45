"""Pictures of a PCA. Each function draws on `ax`, or on a new pyplot figure, and returns it.

`pca` is our `PCA`, scikit-learn's, or a `Pipeline` of a `StandardScaler` and either.
"""

try:
    import matplotlib  # noqa: F401
    import pandas  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'Plots need Matplotlib and pandas: pip install "jacobi-pca[plot]"'
    ) from error

from .features import biplot, correlation_circle, loadings
from .images import component_images, reconstructions
from .rows import decision_regions, outliers, scores
from .spectrum import convergence, pareto

__all__ = [
    "biplot",
    "component_images",
    "convergence",
    "correlation_circle",
    "decision_regions",
    "loadings",
    "outliers",
    "pareto",
    "reconstructions",
    "scores",
]
