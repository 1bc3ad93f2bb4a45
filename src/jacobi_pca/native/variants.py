"""Choosing the build of the kernels that suits this CPU."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

_PACKAGE = "jacobi_pca._kernels"


def available_variants() -> list[str]:
    """The variants that were built and that this CPU can run, slowest first."""
    supported = import_module(f"{_PACKAGE}.cpu").supported()
    return [name for name in supported if find_spec(f"{_PACKAGE}.jacobi_{name}")]


def _choose_variant() -> str:
    available = available_variants()
    wanted = os.environ.get("JACOBI_PCA_KERNELS") or available[-1]
    if wanted not in available:
        raise ImportError(
            f"JACOBI_PCA_KERNELS is {wanted!r}, but this machine runs only {', '.join(available)}."
        )
    return wanted


class Kernels:
    """The compiled modules of one variant, each imported when it is first used."""

    if TYPE_CHECKING:
        from .._kernels import jacobi, products, sparse
        from .._kernels import products as products32

    def __init__(self, variant: str) -> None:
        self.variant = variant

    def __getattr__(self, name: str) -> Any:
        if name not in ("jacobi", "products", "products32", "sparse"):
            raise AttributeError(name)
        module = vars(self)[name] = import_module(f"{_PACKAGE}.{name}_{self.variant}")
        return module


VARIANT = _choose_variant()
kernels = Kernels(VARIANT)
