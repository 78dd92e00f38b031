"""Exact counts that meet in the middle."""

import contextlib
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Mirror, assert_everywhere, mirrored, problems, random_grid, random_rules, seeds, unwatched

import waycount as wc
from waycount._counting import driver, halves

PRESETS = [wc.CITY, wc.PIPE, wc.DELANNOY, wc.CITY.with_turn_gap(2), wc.CITY.with_max_turns(2)]


def without_left_steps(rules):
    moves = {
        name: wc.Move((move.step[0], abs(move.step[1])), then=move.then, clear=move.clear)
        for name, move in rules.moves.items()
    }
    return wc.Rules(moves, **rules._options())


any_rules = st.one_of(*[random_rules().map(without_left_steps)] * 3, st.sampled_from(PRESETS))


@contextlib.contextmanager
def eager_halves():
    """Yield a list that grows with each count by halves."""
    calls = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(halves, "FEWEST_ROWS", 1)
        patch.setattr(halves, "FEWEST_BITS", 1)
        patch.setattr("waycount._base.threads.usable_cores", lambda: 4)
        patch.setattr(driver, "COLUMNS_PER_THREAD", 1)
        patch.setattr(driver, "COLUMNS_PER_THREAD_WITH_DIGITS", 1)
        patch.setattr(driver, "count_by_halves", lambda *given: calls.append(1) or halves.count_by_halves(*given))
        yield calls


@settings(max_examples=settings().max_examples * 4)
@given(st.one_of(problems(any_rules), mirrored(problems(any_rules))), st.sampled_from([1, 2, 4]))
def test_any_rules(problem, threads):
    grid, rules, ends = problem
    with eager_halves():
        assert_everywhere(
            reference.count(grid, rules, **ends),
            lambda: wc.count(np.uint8(grid), rules, threads=threads, progress=unwatched, **ends),
        )


@given(any_rules, seeds)
def test_halves_agree_with_one_sweep(rules, seed):
    pick = random.Random(seed)
    grid = random_grid(pick.randint(60, 200), pick.randint(140, 260), seed, pick.choice([(), (2, *rules.bans)]), 0.01)
    ends = pick.choice([{}, {"start": (pick.randrange(20), 3), "goal": (-3, -1 - pick.randrange(20))}])
    expected, array, threads = wc.count(grid, rules, **ends), np.uint8(grid), pick.choice([1, 2, 3, 4])
    with eager_halves() as calls:
        # In the second, it is the half from the goal that is read in place.
        for same in (array, array[::-1, ::-1].copy()[::-1, ::-1], np.asfortranarray(array, "f4")):
            assert_everywhere(expected, lambda: wc.count(same, rules, threads=threads, progress=unwatched, **ends))  # noqa: B023
    assert len(calls) == 3 * len(wc.backends())


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_long_counts(backend, eager_threads, threads):
    reports = []
    found = wc.count(np.zeros((700, 900), bool), threads=threads, progress=lambda *report: reports.append(report))
    assert found == math.comb(1598, 699)
    assert reports == sorted(reports) and reports[-1] == (630_000, 630_000)
    moves = {f"{name}{index}": wc.Move(step) for name, step in (("r", (0, 1)), ("d", (1, 0))) for index in range(16)}
    assert wc.count(np.zeros((130, 140)), wc.Rules(moves), threads=threads) == math.comb(268, 129) * 16**268


@pytest.mark.parametrize("number", range(8))
@pytest.mark.parametrize("cell", [(0, 0), (0, 49), (20, 7), (39, 0), (39, 49)])
def test_bad_cells(number, cell):
    grid, rules, ends = Mirror(number).problem(np.zeros((50, 50)), wc.PIPE, {"start": (2, 2), "goal": (-3, -3)})
    grid = np.int16(grid)
    grid[cell] = 3
    with eager_halves() as calls, pytest.raises(wc.GridError, match="3 at row {}, column {};".format(*cell)):
        wc.count(grid, rules, threads=2, progress=unwatched, **ends)
    assert calls


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_progress_can_stop_both_halves(threads):
    def stop_once_begun(done, total):
        if done:
            raise InterruptedError

    with eager_halves() as calls, pytest.raises(InterruptedError):
        wc.count(np.zeros((4000, 4000), bool), threads=threads, progress=stop_once_begun)
    assert calls
