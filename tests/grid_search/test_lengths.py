"""`GridMap(lengths=)`. The reference checks its routes in test_grid_map.py."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest

import waycount as wc

OPEN = np.zeros((3, 4), np.uint8)


def metres(size):
    return {name: size * math.hypot(*move.step) for name, move in wc.QUEEN.moves.items()}


@pytest.mark.parametrize("size", [30, 0.3048, 1e-7, 1 / 3])
def test_square_cells_keep_their_ties(size):
    best = wc.GridMap(np.zeros((30, 50)), wc.QUEEN, lengths=metres(size)).shortest((0, 0), (29, 49))
    assert best.count == math.comb(49, 29)
    assert best.cost == pytest.approx(size * (20 + 29 * 2**0.5), rel=1e-11)


def test_a_queen_squeezes_between_walls():
    assert [wc.shortest([[0, 1], [1, 0]], rules).count for rules in (wc.QUEEN, wc.EIGHT_WAY)] == [1, 0]


def test_uphill_is_dearer_and_inf_closes():
    site = wc.GridMap([[0, 0, 0]], lengths={"right": [9, 5, 7], "left": np.ma.masked_equal([0, 1, 9], 0)})
    assert site.matrix([(0, 0), (0, 1), (0, 2)]).tolist() == [[0, 5, 12], [math.inf, 0, 7], [math.inf, 1, 0]]
    assert not wc.GridMap(OPEN, lengths=dict.fromkeys(wc.FOUR_WAY.moves, math.inf)).shortest((0, 0), (0, 1))


def test_float32_lengths_tie_as_typed_beside_doubles():
    lengths = {"right": np.float32([[1, 0.1], [1, 0.3]]), "down": np.array([[1, 1], [0.2, 0.4]])}
    assert wc.GridMap(np.zeros((2, 2)), wc.CITY, lengths=lengths).shortest((0, 0), (1, 1)).count == 2


def test_a_length_under_a_wall_is_never_read():
    site = wc.GridMap([[0, 1], [0, 0]], cost=[[1, 1], [np.nan, 1]], lengths={"right": [[1, 0], [np.nan, 1]]})
    assert site.field((0, 0)).cost.tolist() == [[0, math.inf], [math.inf, math.inf]]


@pytest.mark.parametrize("length", [2.5, np.full((600, 1), 2.5), np.broadcast_to(2.5, (600, 600))])
def test_a_number_or_a_column_takes_no_memory_for_each_cell(length):
    grid = np.zeros((600, 600), np.uint8)
    tracemalloc.start()
    site = wc.GridMap(grid, lengths=dict.fromkeys(wc.FOUR_WAY.moves, length))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < 4 * grid.size, site.shortest((0, 0), (1, 1)).cost) == (True, 5)


def test_a_pickle_keeps_every_digit():
    rng = np.random.default_rng(0)
    lengths = {"right": rng.uniform(1, 1e9, (3, 4)), "down": rng.uniform(0.1, 2, (3, 1)), "up": math.inf}
    site = wc.GridMap(OPEN, wc.QUEEN, cost=rng.uniform(1, 9, (3, 4)), turn_cost=0.25, lengths=lengths)
    assert np.array_equal(pickle.loads(pickle.dumps(site)).matrix(OPEN == 0), site.matrix(OPEN == 0))


@pytest.mark.parametrize(
    ("lengths", "error", "message"),
    [
        ({"right": 0}, wc.GridError, r"lengths\['right'\] is 0.0; expected a positive length"),
        ({"up": [1, 1, np.nan, 1]}, wc.GridError, r"lengths\['up'\] has nan at row 0, column 2"),
        ({"up": [[1], [-2], [1]]}, wc.GridError, "-2.0 at row 1"),
        ({"up": [1, 1, 1]}, wc.GridError, r"shape \(3,\); expected a number, or an array that broadcasts"),
        ({"up": [[1], [1, 2]]}, wc.GridError, "broadcasts"),
        ({"up": [1e-9, 1, 1, 1e30]}, wc.GridError, "too far apart.*use inf"),
        ({"up": 1e30}, wc.GridError, "too far apart"),
        ({"north": 1}, wc.RulesError, "unknown move 'north'"),
        ({"up": "far"}, TypeError, "expected numbers"),
        ([1, 1, 1, 1], TypeError, "lengths must map"),
    ],
)
def test_bad_lengths(lengths, error, message):
    with pytest.raises(error, match=message):
        wc.GridMap(OPEN, lengths=lengths)
