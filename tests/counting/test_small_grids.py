"""The kernels for small grids, alone and in batches, for every shape; and narrowing wide cells."""

import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import PRIME, assert_everywhere, on_every_backend, random_rules, seeds, unwatched
from test_kernels import CASES, masked_rules

import waycount as wc
from waycount._counting.bounds import count_bits

MODULI = [None, 1, 2, PRIME, 2**31, 2**61 - 1, 2**63, 2**64 + 13]


def small_grids(rules, shape, count, seed):
    rng = np.random.default_rng(seed)
    codes = np.uint8([1, *rules.bans, *[2] * (seed % 2)])
    rate = 0.06 * min(shape) / max(shape) if rules.max_turns is None else 0.7 / sum(shape)
    return rng.choice(codes, (count, *shape)) * (rng.random((count, *shape)) < rate)


def assert_alone_and_together(grids, rules, ends, exact, moduli):
    for mod in moduli:
        expected = [count % mod if mod else count for count in exact]
        assert_everywhere(expected, lambda: wc.count_many(grids, rules, mod=mod, **ends))  # noqa: B023
        assert_everywhere(expected[:6], lambda: [wc.count(grid, rules, mod=mod, **ends) for grid in grids[:6]])  # noqa: B023


@pytest.mark.parametrize("case", CASES)
def test_each_shape(case):
    rules, found = CASES[case][0], []
    for seed, shape in enumerate([(5, 5), (9, 13), (17, 19), (33, 31), (35, 45), (3, 71), (67, 7)]):
        grids = small_grids(rules, shape, 4, seed)
        ends = {"start": (seed % 2, 2 * (seed % 3 == 2)), "goal": (-1 - seed % 2, -1)}
        exact = [reference.count(grid, rules, **ends) for grid in grids]
        assert_alone_and_together(np.tile(grids, (17, 1, 1)), rules, ends, exact * 17, MODULI)
        found += exact
    assert any(found)


@given(masked_rules() | st.sampled_from([case[0] for case in CASES.values()]), seeds)
def test_they_agree_with_the_whole_sweep(rules, seed):
    pick = random.Random(seed)
    shape = [
        pick.choice([pick.randint(1, 70), pick.randint(1, 70), 16, 32, 33, 64, 65, 128, 191, 255]) for _ in range(2)
    ]
    grids = small_grids(rules, shape, pick.choice([4, 9, 70]) if math.prod(shape) < 3000 else 4, seed)
    ends = {"heading": pick.choice([None, None, *rules.moves])}
    if pick.random() < 0.5:
        ends["start"], ends["goal"] = sorted(tuple(map(pick.randrange, shape)) for _ in range(2))
    exact = [wc.count(grid, rules, progress=unwatched, **ends) for grid in grids]
    form = pick.choice([np.uint8, np.float64, np.asfortranarray, np.ndarray.tolist])
    assert_alone_and_together(form(grids), rules, ends, exact, [None, pick.choice(MODULI[1:])])


@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, wc.DELANNOY], ids=["city", "pipe", "delannoy"])
def test_open_grids_either_side_of_each_word(rules):
    table = reference.count_table([[0] * 120] * 120, rules)
    for side in range(12, 121):
        if (table[side - 1][side - 1].bit_length() + 8) % 63 < 14 or side < 22:
            grids = np.zeros((4, side, side), np.uint8)
            assert_alone_and_together(grids, rules, {}, [table[side - 1][side - 1]] * 4, [None])


@given(random_rules() | masked_rules(), st.integers(0, 2**16))
def test_the_bound_holds(rules, seed):
    heading = random.Random(seed).choice([None, *rules.moves])
    table = reference.count_table([[0] * 30] * 14, rules, start=(2, 12), heading=heading)
    for row, column in np.argwhere(table).tolist():
        assert table[row][column] < 2 ** count_bits(rules, row - 2, column - 12)


def test_the_largest_house_provably_fits_a_word():
    assert count_bits(wc.PIPE, 31, 31) < 63


@pytest.mark.parametrize("threads", [1, 2])
def test_ragged_batches(eager_threads, threads):
    pick = random.Random(1)
    shapes = [pick.choice([(3, 4), (4, 3), (9, 9), (pick.randint(1, 30), 5)]) for _ in range(400)]
    grids = [small_grids(wc.PIPE, shape, 1, seed)[0] for seed, shape in enumerate(shapes)]
    grids[200] = np.zeros((300, 300), np.uint8)
    expected = [wc.count(grid, wc.PIPE, progress=unwatched) for grid in grids]
    mixed = [
        pick.choice([np.float32, np.ndarray.tolist, np.asfortranarray, *[np.uint8] * 20, np.ma.array])(grid)
        for grid in grids
    ]
    for given_as in (list, iter):
        assert_everywhere(expected, lambda: wc.count_many(given_as(mixed), wc.PIPE, threads=threads))  # noqa: B023
    for index in (5, 150, 399):
        for code in (3, 300):
            bad = grids[index].astype(int)
            bad[0, 2] = code
            with pytest.raises(wc.GridError, match=rf"grids\[{index}\] has {code} at row 0, column 2"):
                wc.count_many([*grids[:index], bad, *grids[index + 1 :]], wc.PIPE, threads=threads)


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_code_is_narrowed_in_its_place(backend, dtype):
    codes = np.random.default_rng(1).integers(3, 256, 201)
    rules = wc.Rules(wc.CITY.moves, bans={code: [("*", "down")] * (code % 2) for code in range(3, 256)})
    grid = np.stack([codes, np.zeros_like(codes)])
    expected = reference.count_table(grid, rules)
    assert wc.count_table(grid.astype(dtype), rules, mod=PRIME).tolist() == np.array(expected).tolist()
    assert wc.count(grid.astype(dtype), rules) == expected[-1][-1]


BAD_FLOATS = [
    0.5,
    1e-30,
    1 + 1e-7,
    255.5,
    256,
    -1,
    -1e-30,
    2**23,
    2**24,
    2**32,
    2**52,
    -(2**52),
    1e30,
    math.inf,
    math.nan,
]


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("f4", BAD_FLOATS),
        ("f8", [*BAD_FLOATS, 5e-324, 1 + 2e-16]),
        ("i2", [256, -1]),
        ("i4", [2**16, -256]),
        ("u8", [2**32, 2**63]),
    ],
)
def test_a_bad_wide_cell_in_any_lane(dtype, values):
    for _ in on_every_backend(lambda: None):
        for value, column in [(each, at) for first, each in enumerate(values) for at in range(first, 150, 7)]:
            grid = np.zeros((1, 150), dtype)
            grid[0, column] = value
            with pytest.raises(wc.GridError, match=f"column {column};"):
                wc.count(grid)
        assert wc.count(-np.zeros((2, 150)).astype(dtype)) == 150
