"""Principal component analysis by Jacobi's method.

Names load on first use, so that `eigh` and `cov` never import scikit-learn or Matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import diagnostics, examples, plot, textbook
    from .certify import audit, audit_eigh
    from .covariance import Covariance, cov
    from .eigen import eigh
    from .estimator import PCA

__all__ = [
    "PCA",
    "Covariance",
    "audit",
    "audit_eigh",
    "cov",
    "diagnostics",
    "eigh",
    "examples",
    "plot",
    "textbook",
]

_HOMES = {
    "PCA": "estimator",
    "Covariance": "covariance",
    "audit": "certify",
    "audit_eigh": "certify",
    "cov": "covariance",
    "eigh": "eigen",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    elif name in __all__:
        value = import_module(f".{name}", __name__)
    elif name == "__version__":
        value = import_module("importlib.metadata").version("jacobi-pca")
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __all__
