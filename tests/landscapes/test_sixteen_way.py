"""Moves that cross cells. The reference checks their routes in the tests of grid maps, counts and walks."""

import json
import math
import pickle

import numpy as np
import pytest
from by_hand import explicit
from hypothesis import given
from hypothesis import strategies as st
from support import seeds

import waycount as wc

UTM = (30, 0, 5e5, 0, -30, 41e5)
CELLS = (1, 0, 0, 0, 1, 0)


@given(seeds, st.sampled_from(["mean", "landing"]), st.sampled_from([CELLS, (8, 18, 5, 6, -20, 5)]))
def test_every_search_against_scipy(seed, charge, transform):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 25, 2))
    cost = np.exp(rng.normal(0, rng.choice([0, 0.1, 3]), shape))
    cost[rng.random(shape) < rng.choice([0, 0.2])] = np.inf
    one, other = (tuple(rng.integers(shape).tolist()) for _ in range(2))
    cost[one] = cost[other] = 1
    if transform == CELLS:
        site = wc.GridMap(None, wc.SIXTEEN_WAY, cost=cost, charge=charge)
    else:
        site = wc.Landscape(cost, wc.SIXTEEN_WAY, transform=transform, charge=charge)
    least_costs = explicit(cost, transform, None, knights=True, charge=charge)
    for outward in (True, False):
        np.testing.assert_allclose(site.field(one, outward=outward).cost, least_costs(*one, outward), 1e-9)
    expected = least_costs(*one)
    assert site.shortest(one, other).cost == pytest.approx(expected[other], 1e-9)
    np.testing.assert_allclose(site.matrix(one, cost < np.inf)[0], expected[cost < np.inf], 1e-9)
    nearest = np.sort(expected[expected < np.inf])[:5]
    np.testing.assert_allclose(np.sort(site.nearby(one, cost < np.inf, k=5).cost), nearest, 1e-9)


@pytest.mark.parametrize("charge", ["mean", "landing"])
@pytest.mark.parametrize("cost", [0.1, 1 / 3, 9.1e18, 1e-30])
def test_ties_hold(cost, charge):
    """Twelve knight's moves and six straight ones, in any order."""
    for site in (
        wc.GridMap(None, wc.SIXTEEN_WAY, cost=np.full((13, 31), cost), charge=charge),
        wc.Landscape(np.full((13, 31), cost), wc.SIXTEEN_WAY, transform=CELLS, charge=charge),
    ):
        best = site.shortest((0, 0), (12, 30))
        assert (best.count, best.cost) == (math.comb(18, 6), pytest.approx(cost * (6 + 12 * 5**0.5), 1e-11, 0))


def test_thirds_tie_with_wholes():
    rules = wc.Rules({"step": wc.Move((0, 1)), "leap": wc.Move((0, 3), crosses=[(0, 1), (0, 2)])})
    best = wc.shortest(None, rules, cost=[[9, 0.1, 0.2, 0.7]])
    assert (best.count, best.cost, best.share().tolist()) == (2, 1, [[1, 0.5, 0.5, 1]])


@pytest.mark.parametrize("charge", ["mean", "landing"])
@pytest.mark.parametrize(("length", "cost", "turn_cost"), [(4.6e18, 9.1e18, 0), (1, 1, 1e-16), (3, 7, 4e25)])
def test_the_largest_numbers_leave_room_for_the_mean(length, cost, turn_cost, charge):
    moves = {
        "right": wc.Move((0, 1), length=length),
        "down": wc.Move((6, 0), crosses=[(row, 0) for row in range(1, 6)], length=length),
    }
    best = wc.shortest(None, wc.Rules(moves), cost=np.full((7, 9), cost * 1.0), turn_cost=turn_cost, charge=charge)
    assert (best.count, best.cost) == (2 if turn_cost else 9, pytest.approx(9 * length * cost + turn_cost, 1e-11))


def test_a_knight_never_jumps_a_wall_and_walks_pay_for_what_it_crosses():
    assert not wc.shortest([[0, 1, 0]] * 4, wc.SIXTEEN_WAY)
    knight = wc.Rules({"only": wc.Move((1, 2), crosses=[(0, 1), (1, 1)])})
    site = wc.GridMap(None, knight, cost=[[1, 2, 50], [50, 4, 9]], charge="mean")
    assert site._router.arcs().costs.tolist() == [pytest.approx(4 * 5**0.5)]


def test_paths_have_the_length_of_their_knights_moves():
    pytest.importorskip("geopandas")
    (trip,) = wc.Landscape(np.full((4, 7), 2), wc.SIXTEEN_WAY, transform=UTM).paths((0, 0), (3, 6)).itertuples()
    assert (trip.length, trip.cost) == pytest.approx((90 * 5**0.5, 180 * 5**0.5))


def test_under_forward_rules_it_counts_as_clear_does():
    def rules(**offsets):
        return wc.Rules({**wc.CITY.moves, "diagonal": wc.Move((1, 1), **offsets)})

    crossing, clearing = rules(crosses=[(0, 2)]), rules(clear=[(0, 2)])
    rng = np.random.default_rng(1)
    grid, weights = np.pad(rng.random((7, 7)) < 0.2, 1), rng.normal(size=(9, 9))
    assert wc.count(grid, crossing) == wc.count(grid, clearing) < wc.count(grid, wc.DELANNOY)
    assert wc.log_count(grid, crossing, log_weights=weights) == wc.log_count(grid, clearing, log_weights=weights)
    matrices = [wc.dtw_matrix(weights, rules=each, band=1, gamma=1) for each in (crossing, clearing)]
    assert np.array_equal(*matrices)
    assert not np.allclose(matrices[0], matrices[0].T)


def test_rule_files_and_pickles():
    described = json.loads(json.dumps(wc.SIXTEEN_WAY.to_dict()))
    assert described["moves"]["up-up-left"]["crosses"] == [[-1, 0], [-1, -1]]
    assert wc.Rules.from_dict(described) == pickle.loads(pickle.dumps(wc.SIXTEEN_WAY)) == wc.SIXTEEN_WAY
    assert wc.Move((0, 2), crosses=[(0, 1)]) != wc.Move((0, 2), clear=[(0, 1)])


def on_land(move):
    return wc.Landscape(np.ones((3, 3)), wc.Rules({"leap": move}), transform=UTM)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wc.Move((0, 2), crosses=[(0, 2)]), wc.RulesError, r"crosses holds \(0, 2\), an end"),
        (lambda: wc.Move((0, 2), crosses=[(0, 0)]), wc.RulesError, "an end of the move"),
        (lambda: wc.Move((0, 2), crosses=[(0, 17)]), wc.RulesError, "each offset in crosses"),
        (lambda: wc.Move((0, 2), crosses=(0, 1)), TypeError, "each offset in crosses"),
        (lambda: on_land(wc.Move((0, 3), crosses=[(0, 1)])), wc.RulesError, "'leap'.*would jump"),
        (lambda: wc.GridMap([[0, 0]], wc.SIXTEEN_WAY).circuit([(0, 0), (0, 1)]), wc.RulesError, "needs the rules"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_too_many_sizes_of_mean():
    cells = [(row, column) for row in range(1, 5) for column in range(5)]
    rules = wc.Rules({str(count): wc.Move((0, 1), crosses=cells[:count]) for count in range(20)})
    with pytest.raises(wc.RulesError, match="too many different numbers"):
        wc.shortest(np.zeros((5, 5)), rules)
