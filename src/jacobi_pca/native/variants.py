"""Choosing the build of the kernels that suits this CPU."""

import os
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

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

    def __init__(self, variant: str) -> None:
        self.variant = variant

    def _load(self, module: str) -> Any:
        return import_module(f"{_PACKAGE}.{module}_{self.variant}")

    @cached_property
    def jacobi(self) -> Any:
        return self._load("jacobi")

    @cached_property
    def products(self) -> Any:
        return self._load("products")

    @cached_property
    def products32(self) -> Any:
        return self._load("products32")

    @cached_property
    def sparse(self) -> Any:
        return self._load("sparse")


VARIANT = _choose_variant()
kernels = Kernels(VARIANT)
