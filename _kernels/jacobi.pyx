"""Jacobi's method for symmetric eigenproblems. Read rotation.pxi, then one_sided.pxi."""

cdef enum Outcome:
    SOLVED = 0
    REFUSED = 1  # not finite, or not symmetric
    NOT_CONVERGED = 2


include "sizes.pxi"
include "memory.pxi"
include "shuffles.pxi"
include "tile.pxi"
include "sums.pxi"
include "rotation.pxi"
include "symmetric.pxi"
include "two_sided.pxi"
include "cholesky.pxi"
include "block_rotation.pxi"
include "one_sided.pxi"
include "strips.pxi"
include "orthonormal.pxi"
include "handover.pxi"
include "tridiagonal.pxi"
include "bisection.pxi"
include "start.pxi"
include "gram_schmidt.pxi"
include "signs.pxi"
