"""Reading a fitted PCA: labelled tables, and how unusual each row is.

`pca` is our `PCA`, scikit-learn's, or a `Pipeline` of a `StandardScaler` and either. Throughout, z
is a row centred and scaled as in the fit, t its scores, and vₖ the k-th axis, of variance λₖ.
"""

from .labelled import (
    contributions,
    coordinates,
    correlations,
    cos2,
    loadings,
    row_contributions,
    row_cos2,
    row_scores,
    variance_table,
)
from .unusual import Outliers, outliers

__all__ = [
    "Outliers",
    "contributions",
    "coordinates",
    "correlations",
    "cos2",
    "loadings",
    "outliers",
    "row_contributions",
    "row_cos2",
    "row_scores",
    "variance_table",
]
