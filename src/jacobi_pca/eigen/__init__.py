"""Symmetric eigenproblems, by Jacobi's method."""

from .semidefinite import decompose_semidefinite
from .symmetric import eigh

__all__ = ["decompose_semidefinite", "eigh"]
