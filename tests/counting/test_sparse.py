import math
import random

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import MODULI, PRIME, seeds

import waycount as wc

ODD_MODULI = [3, 4, 6, 97, 360, 3**30, 614889782588491410, 2**70, 6**30]


@settings(max_examples=settings().max_examples * 3)
@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 12), seeds, st.sampled_from([None, *MODULI, *ODD_MODULI]))
def test_small_shapes(rows, columns, count, seed, mod):
    draw = random.Random(seed)
    walls = [(draw.randrange(-rows, rows), draw.randrange(-columns, columns)) for _ in range(count)] * 2
    assert wc.count_sparse((rows, columns), walls, mod=mod) == reference.count_sparse((rows, columns), walls, mod=mod)


@pytest.mark.parametrize("mod", [None, *MODULI, *ODD_MODULI])
@pytest.mark.parametrize("count", [20, 3000])
def test_against_the_dense_count(mod, count):
    draw, grid = random.Random(1), [[0] * 700 for _ in range(500)]
    walls = [(draw.randrange(5, 495), draw.randrange(700)) for _ in range(count)]
    for row, column in walls:
        grid[row][column] = 1
    assert wc.count_sparse((500, 700), iter(walls), mod=mod) == wc.count(grid, mod=mod)


def test_walls_on_the_corners():
    assert wc.count_sparse((1, 1), []) == 1
    assert wc.count_sparse((10**9, 10**9), [(0, 0)]) == wc.count_sparse((5, 5), [(-1, -1)]) == 0
    assert wc.count_sparse((5, 5), [(0, -1), (-1, 0)]) == 68


def test_one_very_long_side():
    assert wc.count_sparse((10**18, 4), [(0, 3)], mod=PRIME) == (math.comb(10**18 + 2, 3) - 1) % PRIME


@pytest.mark.parametrize("way", ["binomials", "sweep", "residues"])
def test_each_exact_way(monkeypatch, way):
    monkeypatch.setattr("waycount._counting.sparse._quickest_exact_way", lambda *_: way)
    draw = random.Random(1)
    for shape in [(1, 1), (1, 70), (70, 1), (2, 2), (2, 900), (33, 34), (64, 65), (700, 9), (600, 700), (140, 9000)]:
        for count in (0, 1, 30):
            walls = [tuple(map(draw.randrange, shape)) for _ in range(count)]
            grid = [[0] * shape[1] for _ in range(shape[0])]
            for row, column in walls:
                grid[row][column] = 1
            expected = (reference if shape[0] * shape[1] < 10_000 else wc).count(grid)
            assert wc.count_sparse(shape, walls) == expected, (shape, count)
    assert wc.count_sparse((300, 300), [(row, 299 - row) for row in range(300)]) == 0
