"""Arrays that touch an unreadable page: a load past either end kills the process."""

import os

import numpy as np
import pytest
from support import PRIME, Mirror, guarded, unwatched

import waycount as wc

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs mprotect")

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
