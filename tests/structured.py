"""Seeded tables shaped like real ones, whose columns depend on one another exactly or nearly."""

import numpy as np


def amounts(rng, n, d, digits=5):
    """Skewed, positive and whole, each column in a unit of its own."""
    return np.rint(rng.lognormal(0, 1, (n, d)) * 10 ** rng.uniform(0, digits, d))


def totals(rng, n, d):
    parts = amounts(rng, n, max(d - 1, 2), rng.choice([2, 5, 12]))
    return np.column_stack([parts, parts.sum(axis=1)])


def subtotals(rng, n, d):
    groups = [totals(rng, n, max(d // 3, 3)) for _ in range(rng.integers(2, 4))]
    return np.column_stack([*groups, sum(group[:, -1] for group in groups)])


def money(rng, n, d):
    """Cents are not exact in binary, so this total is right only to within its rounding."""
    return np.column_stack([parts := totals(rng, n, d)[:, :-1] / 100, parts.sum(axis=1)])


def one_hot(rng, n, d):
    sizes = rng.integers(2, max(d // 2, 3) + 1, 3)
    return np.hstack([np.eye(m)[rng.choice(m, n, p=rng.dirichlet(np.ones(m)))] for m in sizes])


def shares(rng, n, d):
    parts = amounts(rng, n, d) + 1
    return parts / parts.sum(axis=1, keepdims=True) * rng.choice([1, 100])


def timestamps(rng, n, d):
    """Start, end and duration, in seconds to nanoseconds, beside a few counts."""
    tick = 10 ** int(rng.choice([0, 3, 6, 9]))
    start = 1_700_000_000 * tick + rng.integers(0, 30_000_000 * tick, n)
    duration = (rng.exponential(3600, n) * tick).astype(np.int64)
    counts = rng.poisson(rng.uniform(0.3, 9, max(d - 3, 1)), (n, max(d - 3, 1)))
    table = np.column_stack([start, start + duration, duration, counts])
    return table if rng.random() < 0.6 else table.astype(float)


def powers(rng, n, d):
    x = rng.integers(1990, 2021, n) if rng.random() < 0.5 else rng.uniform(1, 3, n)
    return x[:, None].astype(float) ** np.arange(1, min(d, 9) + 1)


def repeated_rows(rng, n, d):
    distinct = rng.standard_normal((rng.integers(2, max(min(n, d), 3)), d))
    return (distinct * 10 ** rng.uniform(-3, 3, d))[rng.integers(len(distinct), size=n)]


def repeated_columns(rng, n, d):
    distinct = rng.standard_normal((n, max(d // 2, 2))) * 10 ** rng.uniform(-9, 9, max(d // 2, 2))
    return distinct[:, rng.integers(distinct.shape[1], size=d)] * rng.choice([1, 1, 1, -2], d)


def few_values(rng, n, d):
    codes = rng.integers(0, rng.integers(2, 6, d), (n, d))
    return codes * rng.choice([1, 0.1, 1e6], d) + rng.choice([0, 0, 1e4], d)


KINDS = {
    kind.__name__: kind
    for kind in (
        *(totals, subtotals, money, one_hot, shares, timestamps, powers),
        *(repeated_rows, repeated_columns, few_values),
    )
}


def structured(rng, kind, n, d):
    """About d columns: a block of this kind, often one of another, and measurements to fill up."""
    blocks = [KINDS[kind](rng, n, int(rng.integers(3, d + 1)))]
    if blocks[0].dtype.kind == "i":  # floats beside these would round them
        blocks.append(rng.poisson(3, (n, max(d - blocks[0].shape[1], 1))))
    elif rng.random() < 0.4:
        blocks.append(KINDS[rng.choice(list(KINDS))](rng, n, 4).astype(float))
    if (n_missing := d - sum(block.shape[1] for block in blocks)) > 0:
        blocks.append(rng.standard_normal((n, n_missing)) * 10 ** rng.uniform(-2, 2, n_missing))
    table = np.hstack(blocks)
    return table[:, rng.permutation(table.shape[1])]


def with_empty_rows(rng, table):
    """Mostly zeros, and with every linear relation between the columns intact."""
    is_kept = rng.random(len(table)) < rng.choice([0.3, 0.6, 0.9])
    is_kept[:3] = True
    return table * is_kept[:, None]
