"""From a file to blocks of numbers.

A file goes through `sources` (formats), `header` and `columns` (its layout) and `cells` (numbers)
to become a `table`. What is odd about it is said in `remarks`, which name causes and never flags.
"""
