"""Prove how far a claimed PCA is from the exact PCA of the stored numbers.

The audit certifies a basis of its own and then measures the claims against it. Our fit only
supplies a first guess, and every product that a bound rests on is NumPy's or SciPy's, so the bounds
hold even if our kernels are wrong. "Step n" here is that step of docs/audit-mathematics.md.
"""

from .of_eigh import audit_eigh
from .of_pca import audit
from .result import AuditResult

__all__ = ["AuditResult", "audit", "audit_eigh"]
