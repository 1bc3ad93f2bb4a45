"""Check this install against published results, LAPACK's test ratios and exact references."""
