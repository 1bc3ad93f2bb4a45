"""`PCA`, the scikit-learn estimator. It holds parameters and a `Fit`; the work is done below it."""

from .pca import PCA

__all__ = ["PCA"]
