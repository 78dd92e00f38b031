"""Input that another thread changes during a call may give any answer or a clear error, but never a crash."""

import contextlib
import itertools
import random
import sys
import threading

import numpy as np
import pytest

import waycount as wc

BANS = wc.Rules(wc.PIPE.moves, bans={3: [("*", "down")]})
CALLS = [
    wc.city_routes,
    wc.pipe_routes,
    lambda grid: wc.count(grid, BANS, mod=7, goal=(-2, -2)),
    lambda grid: wc.count_table(grid, mod=7),
    lambda grid: wc.log_count(None, log_weights=grid),
    lambda grid: wc.count_many([grid] * 5, mod=7),
    lambda grid: wc.routes(grid, BANS).share(),
    lambda grid: wc.shortest(grid, wc.EIGHT_WAY).count,
]


def call_while(change, grid):
    done, interval, answers = threading.Event(), sys.getswitchinterval(), 0

    def keep_changing():
        draw = random.Random(1)
        while not done.is_set():
            change(draw)

    meddler = threading.Thread(target=keep_changing)
    sys.setswitchinterval(1e-5)
    meddler.start()
    try:
        for call in itertools.islice(itertools.cycle(CALLS), 240):
            with contextlib.suppress(wc.GridError):
                call(grid)
                answers += 1
    finally:
        done.set()
        meddler.join()
        sys.setswitchinterval(interval)
    return answers


def test_list(backend):
    grid = [[0] * 90 for _ in range(90)]

    def change(draw):
        row = grid[draw.randrange(90)]
        row.clear()
        row.extend([draw.choice([0, 0.0, False])] * 90)
        rows = grid[:]
        del grid[draw.choice([0, 45]) :]
        grid[:] = rows

    call_while(change, grid)
    assert wc.city_routes(grid) == wc.city_routes(np.zeros((90, 90)))


@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_array(backend, dtype):
    grid = np.zeros((90, 200), dtype)

    def change(draw):
        cell = draw.randrange(90), draw.randrange(200)
        grid[cell] = draw.choice([1, 2, 3, 200])
        grid[cell] = 0

    assert call_while(change, grid) > 0
