"""Every size by which work is cut into tasks, or sent to one kernel or another.

They were chosen by timing. The blocks within a task are in _kernels/sizes.pxi.
"""

from operator import mul

# Times, counted in the floating-point operations of a matrix product
READ_COST = 24  # of reading a number from memory
ROW_COST = 500  # of beginning and ending a row of scores
DOUBLED_COST = 24  # of a multiply-add in doubled precision
ENTRY_COST = 16  # of an operation on a sparse entry
WAKING_COST = 5e6  # of waking a thread
LEAST_WORK, MOST_WORK = 2e7, 3e9  # a task outlasts that waking, and ends soon after Ctrl-C

Rates = tuple[float, ...]


def weighted(rates: Rates, *terms: float) -> float:
    """A time that is linear in its rates, so that least squares can fit them."""
    return float(sum(map(mul, rates, terms)))


# A long sum has levels, which keep its rounding small: the terms of a panel are added in registers,
# then the panels of a task, and then so many tasks at a time. `roundings_in_sum` counts them.
LONGEST_TASK, FAN_IN = 2**16, 64

# Products
WIDEST_STRIP = 1024  # rows of a result that one task sums
STRIP_OF_WIDE = 384  # and so many of a wider result, which the tile takes as one slab
NARROW = 16  # up to so many vectors are multiplied along the rows of A
LARGE_FACTOR = 2**14  # entries of a factor, from which it matters which one is repacked
COMPLETION_BATCH = 32  # unit vectors that are orthogonalized at once

# Jacobi's method. The two-sided kernel solves a matrix in each lane, so it suits stacks for longer.
TWO_SIDED_ALONE, TWO_SIDED_IN_STACKS = 8, 24  # the largest matrices that it takes
THREADED_RANK = 208  # from so many columns, the one-sided method shares a sweep among threads
STARTED_RANK = 48  # from so many columns, it is given a start
ASSISTED_SIZE = 320  # from this size, a second thread helps to reduce a matrix for that start
