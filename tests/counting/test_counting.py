"""Any forward rules."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    PRIME,
    assert_everywhere,
    close,
    moduli,
    on_every_backend,
    problems,
    random_grid,
    random_rules,
    seeds,
)

import waycount as wc

presets = st.sampled_from([wc.CITY, wc.PIPE, wc.DELANNOY])
any_rules = st.one_of(random_rules(), random_rules(), presets)


@settings(max_examples=settings().max_examples * 4)
@given(problems(any_rules), moduli)
def test_count(problem, mod):
    grid, rules, ends = problem
    assert_everywhere(reference.count(grid, rules, mod=mod, **ends), lambda: wc.count(grid, rules, mod=mod, **ends))


@settings(max_examples=settings().max_examples // 6 + 1)
@given(random_rules(limits=False), seeds, moduli)
def test_count_in_place_over_many_strips(rules, seed, mod):
    grid = np.array(random_grid(140, 210, seed, (2, *rules.bans)), np.uint8)
    ends = {"start": (3, 3), "goal": (-3, -3)}
    assert_everywhere(reference.count(grid, rules, mod=mod, **ends), lambda: wc.count(grid, rules, mod=mod, **ends))


def test_random_problems_often_have_routes():
    found = []

    @settings(max_examples=200)
    @given(problems())
    def collect(problem):
        found.append(wc.count(problem[0], problem[1], **problem[2]) > 0)

    collect()
    assert sum(found) > len(found) / 3


@given(problems(any_rules, st.integers(1, 70)), moduli)
def test_count_table(problem, mod):
    grid, rules, ends = problem
    ends.pop("goal", None)
    expected = reference.count_table(grid, rules, mod=mod, **ends).tolist()
    assert_everywhere(expected, lambda: wc.count_table(grid, rules, mod=mod, **ends).tolist())


@pytest.mark.parametrize(("mod", "dtype"), [(None, object), (2**63, np.int64), (2**63 + 1, object), (7, np.int64)])
@pytest.mark.parametrize("side", [3, 50])
def test_count_table_types(mod, dtype, side):
    table = wc.count_table(np.zeros((side, side)), mod=mod)
    assert table.dtype == dtype
    assert dtype is not object or {type(count) for count in table.flat} == {int}


@settings(max_examples=settings().max_examples * 2)
@given(problems(any_rules), seeds, st.sampled_from([None, 1, 50, 1e6, 1e9]), st.booleans())
def test_log_count(problem, seed, spread, without_grid):
    grid, rules, ends = problem
    draw = random.Random(seed)
    if spread:
        ends["log_weights"] = [
            [-math.inf if draw.random() < 0.01 else draw.uniform(-spread, spread) for _ in row] for row in grid
        ]
        grid = None if without_grid else grid
    expected = reference.log_count(grid, rules, **ends)
    for name, found in on_every_backend(lambda: wc.log_count(grid, rules, **ends)):
        assert close(found, expected), name


@pytest.mark.parametrize("weight", [0, -5000, 1e6, -1e6, 1e9, -1e9, -math.log(2), 0.3465])
@pytest.mark.parametrize("shape", [(700, 1100), (1, 50_000), (3000, 2)])
def test_log_count_of_equal_weights(backend, weight, shape):
    expected = math.log(math.comb(sum(shape) - 2, shape[0] - 1)) + weight * (sum(shape) - 1)
    assert close(wc.log_count(None, log_weights=np.full(shape, weight)), expected)


def test_log_count_when_huge_weights_cancel(backend):
    weights = np.tile([999_999.25, -999_999.25], (1, 5000))
    assert close(wc.log_count(None, log_weights=weights), 0)


def test_log_weights_of_any_layout():
    weights = np.random.default_rng(1).integers(-4, 4, (70, 600))
    expected = reference.log_count(None, wc.PIPE, log_weights=weights)
    for same in (weights, weights.astype(">f8"), weights.astype("f4"), np.asfortranarray(weights, "f8")):
        for name, found in on_every_backend(lambda same=same: wc.log_count(None, wc.PIPE, log_weights=same)):
            assert close(found, expected), name


def test_digits_keep_up_with_fast_growth(backend):
    """Many moves with one step multiply the count as fast as the bound between carries allows."""
    moves = {f"{name}{index}": wc.Move(step) for name, step in (("r", (0, 1)), ("d", (1, 0))) for index in range(16)}
    exact = math.comb(128, 39) * 16**128
    assert wc.count(np.zeros((40, 90)), wc.Rules(moves)) == exact
    assert wc.count(np.zeros((40, 90)), wc.Rules(moves), mod=2**64 + 13) == exact % (2**64 + 13)


def test_the_most_moves():
    ring = {f"m{index}": wc.Move((index % 2, 1 - index % 2), then=[f"m{(index + 1) % 1024}"]) for index in range(1024)}
    assert wc.count(np.zeros((9, 9)), wc.Rules(ring)) == 1024


def test_limits_beyond_the_grid_cost_nothing():
    grid = random_grid(20, 20, 1)
    assert wc.count(grid, wc.CITY.with_max_turns(10**18)) == wc.count(grid) > 0
    assert wc.count(grid, wc.CITY.with_turn_gap(10**18)) == wc.count(grid, wc.CITY.with_max_turns(1))


@given(problems(any_rules, st.integers(1, 18)), st.sampled_from([1, 5, 31, 33, 70]), moduli, st.booleans())
def test_count_many(problem, size, mod, as_array):
    grid, rules, ends = problem
    grids = [random_grid(len(grid), len(grid[0]), seed, (2, *rules.bans)) for seed in range(size)]
    expected = reference.count_many(grids, rules, mod=mod, **ends)
    given_grids = np.array(grids, np.uint8) if as_array else grids
    assert_everywhere(expected, lambda: wc.count_many(given_grids, rules, mod=mod, **ends))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (8, 8), (7, 9), (16, 16)])
def test_count_many_cities_with_any_corners(backend, shape):
    grids = np.random.default_rng(1).choice(np.uint8([0, 1, 2]), (300, *shape), p=[0.7, 0.05, 0.25])
    expected = [wc.count(grid) for grid in grids]
    assert expected[:40] == reference.count_many(grids[:40])
    for same in (grids, grids.astype(">f8"), np.asfortranarray(grids, "i8"), iter(grids), memoryview(grids)):
        assert wc.count_many(same) == expected
    assert wc.count_many(grids, mod=2**61 - 1) == expected


@pytest.mark.parametrize("mod", [None, 1, 2, 2**31, 2**63])
def test_cities_between_any_two_cells(mod):
    grids = np.random.default_rng(1).choice(np.uint8([0, 1, 2]), (9, 6, 7), p=[0.6, 0.1, 0.3])
    cells = [(row, column) for row in (0, 4, 5) for column in (0, 3, 4, 6)]
    for start, goal in itertools.product(cells, repeat=2):
        options = {"start": start, "goal": goal, "mod": mod}
        expected = reference.count_many(grids, **options)
        assert_everywhere(expected, lambda: wc.count_many(grids, **options))  # noqa: B023
        assert [wc.count(grid, **options) for grid in grids] == expected


def test_count_many_of_mixed_grids():
    grids = [["..", ".."]] * 5 + [np.zeros((300, 300))] + [[[0, np.int8(0), 0]]] + [np.zeros((3, 3), bool)] * 6
    assert wc.count_many(iter(grids), mod=PRIME) == [2] * 5 + [math.comb(598, 299) % PRIME, 1] + [6] * 6
    assert wc.count_many([]) == wc.count_many(np.zeros((0, 3, 3))) == []


def test_count_many_from_a_generator_that_reuses_its_grid():
    def one_wall_each():
        grid = np.zeros((4, 4), np.uint8)
        for cell in np.ndindex(4, 4):
            grid[cell] = 1
            yield grid
            grid[cell] = 0

    assert wc.count_many(one_wall_each()) == reference.count_many(one_wall_each())
