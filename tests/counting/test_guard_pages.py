"""Arrays that touch an unreadable page: a load past either end kills the process."""

import ctypes
import mmap
import os

import numpy as np
import pytest
from support import PRIME

import waycount as wc

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs mprotect")

SHAPES = [(1, 1), (1, 33), (3, 31), (33, 1), (16, 16), (32, 160), (65, 193), (131, 225), (200, 513)]
LOOKS_AROUND = wc.Rules({**wc.PIPE.moves, "jump": wc.Move((1, -3), clear=[(-2, -2), (2, 2)])}, bans={3: []})


def guarded(array, side):
    """A copy whose first or last byte lies against a page that can't be read."""
    room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + room):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + offset), mmap.PAGESIZE, 0) == 0
    first = mmap.PAGESIZE + (room - array.nbytes) * (side == "end")
    copy = memory[first : first + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LOOKS_AROUND], ids=["city", "pipe", "around"])
def test_one_grid(backend, rules, side):
    for shape in SHAPES:
        for dtype in ("u1", "?", "i8"):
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
    for shape in [(size, rows, columns) for size in (4, 32, 64, 65) for rows, columns in ((1, 1), (3, 5), (8, 8))]:
        grids = guarded(np.zeros(shape, np.uint8), side)
        assert wc.count_many(grids, rules) == [wc.count(grids[0], rules)] * len(grids)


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
