"""Arrays that touch an unreadable page: a load past either end kills the process."""

import itertools
import mmap

import numpy as np
import pytest
from support import PRIME, Mirror, forbid_page, guarded, unwatched

import waycount as wc

SHAPES = [(1, 1), (1, 33), (3, 31), (33, 1), (16, 16), (32, 160), (65, 193), (131, 225), (200, 513)]
LOOKS_AROUND = wc.Rules({**wc.PIPE.moves, "jump": wc.Move((1, -3), clear=[(-2, -2), (2, 2)])}, bans={3: []})
LOOKS_FAR = wc.Rules({**wc.CITY.moves, "jump": wc.Move((1, 16), clear=[(-1, 0), (1, 15), (0, 16), (2, 16)])})


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
def test_one_grid(backend, rules, side):
    for shape in SHAPES:
        for dtype in ("u1", "?", "i8", "u2", "f4", "f8"):
            plain = np.zeros(shape, dtype)
            grid = guarded(plain, side)
            for view in (np.s_[:], np.s_[::-1], np.s_[:, ::-1], np.s_[:, -150:]):
                assert wc.count(grid[view], rules, mod=PRIME) == wc.count(plain[view], rules, mod=PRIME)
            assert wc.count(grid.T, rules, mod=2**61 - 1) == wc.count(plain.T, rules, mod=2**61 - 1)
        weights = guarded(np.ones(shape), side)
        assert wc.log_count(grid, rules, log_weights=weights) == wc.log_count(plain, rules, log_weights=weights.copy())


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
def test_many_grids(backend, rules, side):
    for shape in [(size, *sides) for size in (4, 32, 64, 65) for sides in ((1, 1), (3, 5), (8, 8), (33, 37))]:
        for dtype in ("u1", "f8"):
            grids = guarded(np.zeros(shape, dtype), side)
            assert (
                wc.count_many(grids, rules)
                == wc.count_many(list(grids), rules)
                == [wc.count(grids[0], rules)] * shape[0]
            )


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_weights(backend, rules, side, dtype):
    for shape in [(1, 1, 1), (1, 1, 33), (1, 33, 1), (7, 3, 5), (9, 8, 8), (2, 65, 93)]:
        plain = np.random.default_rng(1).normal(size=shape).astype(dtype)
        for view in (np.s_[:], np.s_[::-1, ::-1, ::-1]):
            found, expected = (
                [
                    *wc.share_many(weights, rules, move_log_weights={"down": weights})[:2],
                    wc.log_table(None, rules, log_weights=weights[0], move_log_weights={"down": weights[-1]}),
                    wc.log_count(None, rules, log_weights=weights[-1]),
                ]
                for weights in (guarded(plain, side)[view], plain[view])
            )
            np.testing.assert_equal(found, expected)


def weighed_every_way(weights, rules, goal=(-1, -1), **region):
    one = {"log_weights": weights[0], "move_log_weights": {"down": weights[-1]}, **region}
    many = {"move_log_weights": {"down": weights}, "goal": goal, **region}
    return [
        wc.best(None, rules, goal=goal, **one),
        wc.log_count(None, rules, goal=goal, **one),
        wc.log_table(None, rules, **one),
        wc.best_many(weights, rules, **many),
        wc.log_count_many(weights, rules, **many),
        wc.share_many(weights, rules, **many),
    ]


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
def test_best_bands_and_sides(backend, rules, side):
    for shape, dtype in [
        ((1, 1, 1), "f4"),
        ((1, 1, 33), "f8"),
        ((2, 33, 1), "f4"),
        ((9, 8, 8), "f8"),
        ((2, 65, 93), "f4"),
    ]:
        plain = np.random.default_rng(1).normal(size=shape).astype(dtype)
        weights = guarded(plain, side)
        table = np.minimum(np.arange(shape[1])[:, None] + [0, 30], shape[2] - 1)
        for view in (np.s_[:], np.s_[::-1, ::-1, ::-1]):
            for region in ({}, {"band": 2}, {"band": guarded(table, side), "start": "any", "goal": "any"}):
                np.testing.assert_equal(*(weighed_every_way(each[view], rules, **region) for each in (weights, plain)))


def readable_in_band(plain, radius, edge):
    """A copy of square grids in which the first or last cell of each row's band lies against an unreadable page."""
    total, rows, _ = plain.shape
    page, size = mmap.PAGESIZE, plain.itemsize
    memory = np.frombuffer(mmap.mmap(-1, (2 * total * rows + 1) * page), np.uint8)
    offset = page + radius * size if edge == "first" else 2 * page - (radius + 1) * size
    copy = np.ndarray(plain.shape, plain.dtype, memory, offset, (2 * page * rows, 2 * page - size, size))
    copy[...] = plain
    for start in range(0, memory.size, 2 * page):
        forbid_page(memory.ctypes.data + start)
    return copy


@pytest.mark.parametrize("edge", ["first", "last"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("rules", [wc.DELANNOY, wc.PIPE, LOOKS_AROUND], ids=["delannoy", "pipe", "around"])
def test_weights_outside_the_band_are_never_read(backend, rules, dtype, edge):
    for total, size, radius in [(1, 9, 0), (9, 20, 3), (2, 90, 37)]:
        plain = np.random.default_rng(1).normal(size=(total, size, size)).astype(dtype)
        weights = readable_in_band(plain, radius, edge)
        table = np.clip(np.arange(size)[:, None] + [-radius, radius], 0, size - 1)
        for mirror, band in [(0, radius), (1, table), (2, radius), (3, table), (4, table), (7, radius)]:
            region = {"band": band, "start": "any", "goal": "any"} if mirror else {"band": band}
            turned = Mirror(mirror).rules(rules)
            np.testing.assert_equal(*(weighed_every_way(each, turned, **region) for each in (weights, plain)))


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_FAR], ids=["city", "pipe", "far"])
def test_fed_strips_and_halves(backend, monkeypatch, rules, side):
    monkeypatch.setattr("waycount._counting.halves.FEWEST_BITS", 1)
    for shape in [(rows, columns) for rows in (257, 258, 259, 273, 274, 320) for columns in (193, 225, 257, 289)]:
        plain = np.zeros(shape, np.uint8)
        grid = guarded(plain, side)
        for mod in (PRIME, 2**61 - 1, None) if shape[1] == 225 else (PRIME, 2**61 - 1):
            expected = wc.count(plain, rules, mod=mod)
            for view in (np.s_[:], np.s_[::-1], np.s_[::-1, ::-1]):
                assert wc.count(grid[view], rules, mod=mod, progress=unwatched) == expected
            assert wc.count(grid, Mirror(1).rules(rules), start=(-1, 0), goal=(0, -1), mod=mod) == expected


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_FAR], ids=["city", "pipe", "far"])
@pytest.mark.parametrize("threads", [1, 2])
def test_strips_that_are_fed_from_a_copy(backend, eager_threads, rules, side, threads):
    plain = np.random.default_rng(3).choice(3, (530, 301), p=[0.96, 0.02, 0.02]).astype("u1")
    plain[:9, :9] = plain[-9:, -9:] = 0
    views = [
        guarded(plain[:, ::-1].copy(), side)[:, ::-1],
        guarded(plain.repeat(2, 1)[:, 1:].copy(), side)[:, ::2],
        guarded(np.pad(plain, ((0, 0), (0, 3)), constant_values=9), side)[:, :-3],
        guarded(plain[:, ::-1].astype("i2"), side)[:, ::-1],
    ]
    for ends in ({}, {"start": (2, 3), "goal": (-4, -2)}):
        exact = wc.count(plain, rules, **ends)  # long integers are never fed
        assert exact > PRIME
        for view, mod in itertools.product(views, (PRIME, 2**61 - 1)):
            assert wc.count(view, rules, mod=mod, threads=threads, **ends) == exact % mod
    for view in views:
        view[300, 200] = 7
        with pytest.raises(wc.GridError, match="7 at row 300, column 200"):
            wc.count(view, rules, mod=PRIME, threads=threads)
