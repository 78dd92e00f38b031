"""Small calls skip the driver, and must answer and refuse just as it does."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Mirror, close, mirrored, moduli, on_every_backend, problems, random_rules, seeds, unwatched

import waycount as wc
from waycount._counting.kernels import kernels

FORMS = [
    list,
    lambda grid: tuple(map(tuple, grid)),
    np.uint8,
    np.int64,
    lambda grid: np.asfortranarray(grid, "u1"),
    lambda grid: np.uint8(grid)[::-1].copy()[::-1],
    lambda grid: np.pad(np.uint8(grid), 1, constant_values=77)[1:-1, 1:-1],
    lambda grid: memoryview(np.uint8(grid)),
]
ODD = [None, True, 0, 1, -1, -2, 1.0, "a", b"ab", (), [], {}, np.int8(1), 2**63 - 1, 2**63, -(2**63), 10**30]
ODD_CELLS = [*ODD, *((odd, 1) for odd in ODD), *([1, odd] for odd in ODD), (3, 0), (0, -5), (0, 0, 0), np.ones(2, int)]
ODD_GRIDS = [
    *ODD,
    *([[0, 0], [0, odd]] for odd in [*ODD, 3, 256, 0.5, math.nan]),
    *([[0, 0], odd] for odd in [*ODD, [0], [0, 0, 0], "..", ".x", ".é"]),
    *(np.zeros(shape, dtype) for shape in [(0, 3), (3, 0), (0, 0), (), (3,), (2, 2, 2)] for dtype in ("u1", "f8")),
    *(np.full((3, 4), 1j).real.astype(dtype) for dtype in ("c8", "O", "S1", "f2", ">i4", "m8[s]")),
    *(np.full((3, 4), value) for value in (3, -1, 256, 0.5, math.nan, math.inf, -math.inf, 2e9, -1e30)),
    np.ma.masked_equal(np.eye(3, 4, 1), 1),
    [[]],
    [""],
]


def outcome(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except (TypeError, ValueError, MemoryError, wc.TooLargeError) as error:
        return type(error), str(error)


def assert_as_the_driver(call, *arguments, **options):
    found, expected = (outcome(call, *arguments, progress=progress, **options) for progress in (None, unwatched))
    assert type(found) is type(expected), (arguments, options, found, expected)
    assert close(found, expected) if type(found) is float else found == expected, (arguments, options)


any_problems = problems(st.one_of(random_rules(), st.sampled_from([wc.CITY, wc.CITY, wc.PIPE])), st.integers(1, 45))


@settings(max_examples=settings().max_examples * 5)
@given(st.one_of(any_problems, mirrored(any_problems)), moduli, st.sampled_from(FORMS), seeds)
def test_any_call(problem, mod, form, seed):
    (grid, rules, ends), pick = problem, random.Random(seed)
    shape = np.shape(grid)
    if pick.random() < 0.3:
        ends[pick.choice(["start", "goal"])] = [pick.randrange(-size, size) for size in shape]
    weights = np.random.default_rng(seed).normal(size=shape).astype(pick.choice(["f4", "f8"]), order=pick.choice("CF"))
    weights[tuple(map(pick.randrange, shape))] = pick.choice([0, 1e9, -math.inf, -math.inf, math.nan])
    if pick.random() < 0.15:
        pick.choice(grid)[pick.randrange(shape[1])] = pick.choice([5, 6, 130])
    for _ in on_every_backend(lambda: None):
        assert_as_the_driver(wc.count, form(grid), rules, mod=mod, **ends)
        assert_as_the_driver(wc.log_count, form(grid), rules, **ends)
        assert_as_the_driver(wc.log_count, pick.choice([form(grid), None]), rules, log_weights=weights, **ends)


@pytest.mark.parametrize("rules", [wc.CITY, Mirror(7).rules(wc.PIPE)], ids=["city", "turned"])
@pytest.mark.parametrize("grid", [[[0] * 4] * 3, np.zeros((3, 4), np.uint8)], ids=["list", "array"])
def test_odd_arguments(grid, rules):
    choices = {"start": ODD_CELLS, "goal": ODD_CELLS, "heading": [*ODD, "down", np.str_("down")], "threads": ODD}
    for call in (wc.count, wc.log_count):
        for key, values in choices.items():
            for value in values:
                assert_as_the_driver(call, grid, rules, **{key: value})
        for odd in [*ODD, wc.FOUR_WAY]:
            assert_as_the_driver(call, grid, odd)
        for odd in ODD_GRIDS:
            assert_as_the_driver(call, odd, rules)
    for odd in ODD:
        assert_as_the_driver(wc.count, grid, rules, mod=odd)
    for odd in ODD_GRIDS:
        assert_as_the_driver(wc.log_count, grid, rules, log_weights=odd)
        assert_as_the_driver(wc.log_count, None, rules, log_weights=odd)


@pytest.mark.parametrize("limit", ["", "1", "0", "-5", "4e9", "4000000000", "4GB", " 4000000000 ", "nan", "inf"])
def test_a_limit_on_memory(monkeypatch, limit):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", limit)
    for grid in (np.zeros((100, 100), np.uint8), [[0] * 100] * 100):
        assert_as_the_driver(wc.count, grid, wc.PIPE)
        assert_as_the_driver(wc.log_count, grid)


def test_ordinary_calls_are_direct(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "4000000000")
    for grid in ([[0] * 4] * 4, np.zeros((4, 4))):
        assert kernels.count_directly(grid, wc.CITY, [1, 1], (-1, 3), "down", 5, -1) == 1
        found = kernels.log_count_directly(grid, wc.DELANNOY, np.ones((4, 4)), (0, 0), (0, 2), None, 1)
        assert close(found, 3)
