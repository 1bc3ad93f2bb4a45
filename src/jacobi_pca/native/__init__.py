"""The way to the compiled kernels: which build of them runs, and on how many threads."""

from .threads import limit_threads, lock_of, run
from .variants import VARIANT, available_variants, kernels

__all__ = ["VARIANT", "available_variants", "kernels", "limit_threads", "lock_of", "run"]
