"""Fair timing, and peak memory."""

import gc
import re
import time
import tracemalloc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Job = Callable[[], Any]

OURS = "jacobi-pca"
PAUSE = 0.2  # OpenBLAS's workers spin for 0.1 s after a call, and would slow the next contender
HOPELESS = 2.5  # a peer this many times slower than the best peer gets no second turn
SLOW = 3.0  # seconds; nor does anything that takes this long


def times(job: Job, seconds: float) -> list[float]:
    """The duration of each call, repeating for about `seconds`."""
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while not durations or time.perf_counter() < deadline:
        start = time.perf_counter()
        job()
        durations.append(time.perf_counter() - start)
    return durations


def best_time(job: Job, seconds: float = 0.15) -> float:
    return min(times(job, seconds))


def race(contenders: Mapping[str, Job], rounds: int = 4, seconds: float = 0.15) -> dict[str, float]:
    """Each contender's best time. They take turns, so a slow spell of the machine hits all."""
    best = dict.fromkeys(contenders, float("inf"))
    running = list(contenders)
    for _ in range(rounds):
        for name in running:
            time.sleep(PAUSE)
            best[name] = min(best[name], best_time(contenders[name], seconds))
        best_peer = min((best[name] for name in best if name != OURS), default=0.0)
        running = [
            name
            for name in running
            if best[name] < SLOW and (name == OURS or best[name] < HOPELESS * best_peer)
        ]
    return best


def resident(field: str) -> int:
    """This process's resident bytes on Linux: "VmRSS" now, or "VmHWM" at their peak."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def with_peak_memory(job: Job) -> tuple[Any, int]:
    """The job's result, and the most extra bytes that it held, the result included.

    tracemalloc misses what C code allocates, and the resident size misses freed pages that are
    used again, so this is the larger of the two. Only Linux offers the second.
    """
    gc.collect()
    peak_reset = Path("/proc/self/clear_refs")
    if on_linux := peak_reset.exists():
        peak_reset.write_text("5")
    before = resident("VmRSS") if on_linux else 0
    tracemalloc.start()
    try:
        result = job()
        traced = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return result, max(traced, resident("VmHWM") - before if on_linux else 0)
