"""Cutting work into tasks, and running those that share data in turn."""

import time
from itertools import combinations_with_replacement, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jacobi_pca.native.threads import limit_threads, run_in_turn, split

PAIRS = list(combinations_with_replacement(range(6), 2))


@given(st.integers(1, 10**7), st.floats(0, 1e13), st.integers(1, 10_000))
def test_tasks_cover_the_range_once(length, work, shortest):
    starts, stops = zip(*split(length, work, shortest), strict=True)
    assert (*starts, length) == (0, *stops)
    assert all(start < stop for start, stop in pairwise((0, *stops)))


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_pairs_that_share_a_thing_run_one_after_another(n_threads):
    log = []

    def visit(pair):
        log.append(pair)
        time.sleep(0.001)
        log.append(pair)
        return sum(pair)

    with limit_threads(n_threads):
        assert run_in_turn(visit, PAIRS) == [sum(pair) for pair in PAIRS]
    for thing in range(6):
        expected = [pair for pair in PAIRS if thing in pair for _ in ("start", "end")]
        assert [pair for pair in log if thing in pair] == expected


@pytest.mark.parametrize("failing", PAIRS[:4])
def test_a_failure_reaches_the_caller_while_other_pairs_wait(failing):
    def visit(pair):
        time.sleep(0.005)
        if pair == failing:
            raise MemoryError(pair)

    with limit_threads(5), pytest.raises(MemoryError):
        run_in_turn(visit, PAIRS)
