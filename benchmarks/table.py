"""The main table: each row beside its fastest peer, its target and the machine's limit."""

from argparse import Namespace
from importlib.metadata import version

import numpy as np

from benchmarks import machine, peers, report
from benchmarks.measure import OURS, race, with_peak_memory
from benchmarks.rows import ROWS, Row, Work

# What --avx2 runs when given no filter: the rows that turn on each kind of kernel.
AVX2_ROWS = [
    *("fit 124", "fit 1000000x16", "fit 200000x256", "MNIST", "fit 200x", "transform 1000000"),
    *("cov 1000000x64", "stack", "d = 64", "d = 512", "768 float32, falling", "to 256"),
]


def share_of_limit(work: Work, seconds: float) -> str:
    """The time that the least possible work would take at the machine's full rate, over ours."""
    floor, limit = max(
        (work.operations / machine.product_rate(work.precision), "arithmetic"),
        (work.n_bytes / machine.bandwidth(), "bandwidth"),
    )
    return f"{floor / seconds:.0%} of {limit}"


def run_row(row: Row, ours_only: bool) -> bool:
    work = row.prepare()
    best = race({OURS: work.ours, **({} if ours_only else work.peers())})
    result, memory = with_peak_memory(work.ours)
    fault, seconds = work.check(result), best.pop(OURS)

    peer_cell = ratio_cell = ""
    target_cell = f"{row.target}×" if row.target else ""
    if best:
        peer = min(best, key=best.__getitem__)
        ratio = best[peer] / seconds
        peer_cell, ratio_cell = f"{report.duration(best[peer])}, {peer}", f"{report.figure(ratio)}×"
        target_cell = report.marked(target_cell, ratio >= (row.target or 0))
    report.line(
        row.name,
        report.duration(seconds),
        peer_cell,
        ratio_cell,
        target_cell,
        report.size(memory),
        share_of_limit(work, seconds),
        report.verdict(fault),
    )
    return fault is None


def run(options: Namespace) -> bool:
    filters = options.filters or (AVX2_ROWS if options.mode == "avx2" else [])
    optional = [
        f"{name} {version(name)}" if peers.is_available(module) else f"no {name}"
        for module, name in peers.OPTIONAL.items()
    ]
    print(
        f"Measured limits: {machine.product_rate(np.float64) / 1e9:.0f} GFLOP/s in float64, "
        f"{machine.product_rate(np.float32) / 1e9:.0f} in float32, "
        f"{machine.bandwidth() / 1e9:.1f} GB/s from memory. "
        f"Optional peers: {', '.join(optional)}.\n"
    )
    report.header(
        "Work", "Time", "Fastest peer", "Ratio", "Target", "Extra memory", "Limit used", "Answer"
    )
    rows = [row for row in ROWS if report.is_selected(row.name, filters)]
    right = [run_row(row, options.ours_only) for row in rows]
    return all(right)
