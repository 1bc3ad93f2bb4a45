"""Every size by which work is cut into tasks, or sent to one kernel or another.

They were chosen by timing. The blocks within a task are in _kernels/sizes.pxi.
"""

# Times, counted in the floating-point operations of a matrix product
READ_COST = 24  # of reading a number from memory
DOUBLED_COST = 24  # of a multiply-add in doubled precision
ENTRY_COST = 16  # of an operation on a sparse entry
WAKING_COST = 5e6  # of waking a thread
LEAST_WORK, MOST_WORK = 2e7, 3e9  # a task outlasts that waking, and ends soon after Ctrl-C

# A long sum has levels, which keep its rounding small: the terms of a panel are added in registers,
# then the panels of a task, and then so many tasks at a time. `roundings_in_sum` counts them.
LONGEST_TASK, FAN_IN = 2**16, 64

# Products
WIDEST_STRIP = 1024  # rows of a result that one task sums
NARROW = 16  # up to so many vectors are multiplied along the rows of A
COMPLETION_BATCH = 32  # unit vectors that are orthogonalized at once

# Jacobi's method. The two-sided kernel solves a matrix in each lane, so it suits stacks for longer.
TWO_SIDED_ALONE, TWO_SIDED_IN_STACKS = 8, 24  # the largest matrices that it takes
THREADED_RANK = 208  # from so many columns, the one-sided method shares a sweep among threads
