"""Running kernels, which release the GIL, on several threads.

The shape of the data alone fixes the tasks and the order in which their results are merged, so
the number of threads never changes a bit. Idle threads sleep, and no thread waits for one that has
not started, so a busy machine costs no more than its share.
"""

import os
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import count, pairwise
from math import inf
from numbers import Integral
from queue import SimpleQueue
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from .sizes import LEAST_WORK, MOST_WORK, WAKING_COST

Item = TypeVar("Item")
Pair = TypeVar("Pair", bound=tuple[Hashable, Hashable])
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("jacobi_pca_threads", default=None)
_NO_NEW_LIMIT = nullcontext()
_executor: ThreadPoolExecutor
_locks: "WeakKeyDictionary[object, threading.RLock]"


def _start_afresh() -> None:
    global _executor, _locks
    _executor = ThreadPoolExecutor(max(8, os.cpu_count() or 1), thread_name_prefix="jacobi-pca")
    _locks = WeakKeyDictionary()


_start_afresh()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_start_afresh)


def lock_of(accumulator: object) -> "threading.RLock":
    """The lock for updating this object. It is kept outside, so the object can still be pickled."""
    return _locks.setdefault(accumulator, threading.RLock())


def limit_threads(n_threads: int | None) -> AbstractContextManager[None]:
    """Within this context, kernels use at most `n_threads` threads. None changes nothing."""
    if n_threads is None:
        return _NO_NEW_LIMIT
    if not (isinstance(n_threads, Integral) and n_threads >= 1):
        raise ValueError(f"n_threads must be None or a positive integer, not {n_threads!r}.")
    return _limited(n_threads)


@contextmanager
def _limited(n_threads: int) -> Iterator[None]:
    token = _limit.set(n_threads)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    """The limit in force, or else the CPUs this process may use, capped by OMP_NUM_THREADS."""
    if limit := _limit.get():
        return limit
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cpus, int(cap)) if cap.isdecimal() and int(cap) > 0 else cpus


def run(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int | None = None
) -> list[Result]:
    """[function(item) for item in items], on threads."""
    results: list[Result] = []
    with limit_threads(n_threads):
        run_and_merge(function, items, lambda _, result: results.append(result))
    return results


def run_in_turn(function: Callable[[Pair], Result], items: Sequence[Pair]) -> list[Result]:
    """As `run`, on pairs of things. Each waits for the earlier pairs that share a thing with it.

    Items start in order, so whatever one waits for is already running.
    """
    last_user: dict[Hashable, int] = {}
    awaited: list[list[int]] = []
    for index, item in enumerate(items):
        awaited.append([last_user[thing] for thing in item if thing in last_user])
        last_user.update(dict.fromkeys(item, index))
    done: list[SimpleQueue[None]] = [SimpleQueue() for _ in items]  # far cheaper than events

    def take_turn(index: int) -> Result:
        try:
            for earlier in awaited[index]:
                done[earlier].put(done[earlier].get())  # the token stays, for others that wait
            return function(items[index])
        finally:
            done[index].put(None)

    try:
        return run(take_turn, range(len(items)))
    except BaseException:  # Ctrl-C can strike before an item's own `try`
        for signal in done:
            signal.put(None)
        raise


def run_and_merge(
    function: Callable[[Item], Result], items: Sequence[Item], merge: Callable[[Item, Result], Any]
) -> None:
    """Call merge(item, function(item)) for each item: `function` on threads, `merge` in order."""
    n_threads = min(len(items), thread_count()) if len(items) > 1 else 1
    if n_threads == 1:
        for item in items:
            merge(item, function(item))
        return

    tickets, merging = count(), threading.Lock()
    finished: dict[int, Result] = {}
    n_merged, stopped = 0, False

    def work() -> None:
        nonlocal n_merged, stopped
        try:
            while not stopped and (index := next(tickets)) < len(items):
                finished[index] = function(items[index])
                with merging:
                    while n_merged in finished:
                        merge(items[n_merged], finished.pop(n_merged))
                        n_merged += 1
        except BaseException:  # Ctrl-C too: the others end with the task they have in hand
            stopped = True
            raise

    helpers = _submit(work, n_threads - 1)
    work()
    _finish(helpers)


def run_assisted(
    lead: Callable[[], None], assist: Callable[[], None], dismiss: Callable[[], None]
) -> None:
    """Call `lead` here, and `assist` on another thread if one is free. `dismiss` ends that."""
    try:
        helpers = _submit(assist, min(thread_count() - 1, 1))
        lead()
    finally:
        dismiss()
    _finish(helpers)


def _submit(work: Callable[[], None], n_helpers: int) -> list[Future[None]]:
    helpers = []
    try:
        for _ in range(n_helpers):
            helpers.append(_executor.submit(work))
    except RuntimeError as refusal:  # once the main thread has ended, the caller works alone
        if "shutdown" not in str(refusal):
            raise
    return helpers


def _finish(helpers: list[Future[None]]) -> None:
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def split(
    length: int, work: float, shortest: int = 16, longest: float = inf
) -> list[tuple[int, int]]:
    """Cut range(length) into tasks, given the floating-point operations that all of it takes.

    A task should outlast the waking of a thread, and end soon after Ctrl-C. Between those limits
    their number is a power of two, which most thread counts divide. The caller starts on the first
    while the other threads wake, so that one is longer.
    """
    if work < LEAST_WORK and length <= longest:
        return [(0, length)]
    wanted = min(max(int(work / LEAST_WORK), 2), length // shortest, 32)
    needed = int(max(work / MOST_WORK, length / longest + 1))
    n_tasks = max(1 << max(wanted.bit_length() - 1, 0), needed)
    head_start = int(length * WAKING_COST / max(work, LEAST_WORK)) // 16 * 16
    step = -(-(length - head_start) // (16 * n_tasks)) * 16
    return list(pairwise([0, *range(head_start + step, length, step), length]))
