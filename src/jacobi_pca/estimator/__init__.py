"""`PCA`, the scikit-learn estimator. It holds parameters and a model; the work is done below it."""

from .pca import PCA

__all__ = ["PCA"]
