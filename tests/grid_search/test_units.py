"""The unit of the costs doesn't matter, and decimals tie as they were typed."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import random_rules, seeds

import waycount as wc

ANY_RULES = st.sampled_from([wc.FOUR_WAY, wc.EIGHT_WAY, wc.DELANNOY]) | random_rules(forward=False)


def near(number):
    return pytest.approx(number, rel=1e-9, abs=0)


def listed(routes):
    return routes.count, [route.tolist() for route, _ in zip(routes, range(20))]


@given(ANY_RULES, seeds, st.integers(-12, 12), st.sampled_from(["landing", "mean"]))
def test_scaling_the_costs_changes_no_route(rules, seed, power, charge):
    rng = np.random.default_rng(seed)
    cost, turn = (
        rng.choice([0.1, 0.2, 0.3, 8100.1, math.inf], (6, 7), p=[0.4, 0.3, 0.2, 0.05, 0.05]),
        rng.choice([0, 0.1]),
    )
    expected = reference.shortest(None, rules, cost=cost, turn_cost=turn, charge=charge)
    for factor in (1, 10.0**power, 10.0**power * rng.uniform(1, 9)):
        found = wc.shortest(None, rules, cost=cost * factor, turn_cost=turn * factor, charge=charge)
        assert found.cost == near(expected.cost * factor)
        assert factor not in (1, 10.0**power) or listed(found) == listed(expected)


@given(ANY_RULES, seeds, st.integers(-12, 12), st.sampled_from([np.float32, np.float64]))
def test_costs_with_all_their_digits(rules, seed, power, dtype):
    rng = np.random.default_rng(seed)
    cost = (rng.lognormal(0, 2, (5, 6)) * 10.0**power).astype(dtype)
    options = {"cost": cost, "turn_cost": rng.choice([0, rng.lognormal(0, 3) * 10.0**power]), "charge": "mean"}
    site, expected = wc.GridMap(None, rules, **options), reference.GridMap(None, rules, **options)
    for each in (site, pickle.loads(pickle.dumps(site))):
        np.testing.assert_allclose(each.field((0, 0)).cost, expected.field((0, 0)).cost, rtol=1e-11)


@pytest.mark.parametrize("power", [-12, -7, -4, 0, 5, 9])
@pytest.mark.parametrize("form", [lambda a: a, list, lambda a: a.astype(">f4"), np.ma.array])
def test_float32_decimals_tie_as_typed(power, form):
    whole = np.random.default_rng(1).integers(97, 100, (12, 12))
    expected = wc.shortest(None, cost=whole, turn_cost=1)
    cost = np.array([[f"{each}e{power - 1}" for each in row] for row in whole], np.float32)
    found = wc.shortest(None, cost=form(cost), turn_cost=np.float32(f"1e{power - 1}"))
    assert listed(found) == listed(expected)
    assert found.cost == float(f"{expected.cost:.0f}e{power - 1}")


@pytest.mark.parametrize("rules", [wc.FOUR_WAY, wc.EIGHT_WAY])
@pytest.mark.parametrize("unit", [1e-12, 1 / 120e3, 1, 1e12])
def test_a_dear_cell_changes_no_total_that_avoids_it(rules, unit):
    cost = np.random.default_rng(1).uniform(1, 9, (20, 20)) * unit
    walled, dear = cost.copy(), cost.copy()
    walled[0, 9], dear[0, 9] = math.inf, 9e6 * unit
    rules = wc.Rules({name: wc.Move(move.step) for name, move in rules.moves.items()})
    expected, found = (wc.GridMap(None, rules, cost=each).field((0, 0), outward=True).cost for each in (walled, dear))
    np.testing.assert_allclose(found[1:], expected[1:], rtol=1e-11)


def test_whole_numbers_keep_their_last_digit():
    assert wc.shortest(None, cost=[[1, 10**14 + 1], [10**14, 1]]).count == 1


@pytest.mark.parametrize("power", [-30, -12, 0, 12, 30])
def test_a_limit_holds_the_cost_that_equals_it(power):
    site = wc.GridMap(None, wc.EIGHT_WAY, cost=np.full((2, 40), float(f"7e{power}")))
    for steps in range(1, 39):
        limit = float(f"{7 * steps}e{power}")
        assert site.field((0, 0), limit=limit).cost[0, steps : steps + 2].tolist() == [limit, math.inf]


@pytest.mark.parametrize("factor", [1e-12, 1e-7, 1 / 3, 1e12])
def test_lengths_in_any_unit(factor):
    steps = {"one": ((0, 1), 1.1), "two": ((0, 2), 2.2), "three": ((0, 3), 3.4)}
    rules = wc.Rules({name: wc.Move(step, length=length * factor) for name, (step, length) in steps.items()})
    found = wc.shortest(np.zeros((1, 11)), rules)
    assert found.cost == near(11 * factor)
    assert factor == 1 / 3 or found.count == 89


def test_a_tiny_turn_cost_breaks_ties():
    found = wc.shortest(np.zeros((5, 9)), wc.EIGHT_WAY, turn_cost=1e-12 / 3)
    assert found.count == 2
    assert wc.shortest(None, cost=np.full((3, 3), 1 / 3), turn_cost=1e15).cost == float(
        Fraction(10**15) + Fraction(4, 3)
    )


@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
@pytest.mark.parametrize("wall", [1e30, np.finfo(np.float32).max])
def test_a_huge_number_for_a_wall_is_refused(share, wall):
    rng = np.random.default_rng(1)
    cost = np.where(rng.random((30, 30)) < share, wall, rng.integers(1, 9, (30, 30)))
    with pytest.raises(wc.GridError, match=r"row \d+, column \d+ beside .*e\+3. at row.*six digits; use inf"):
        wc.GridMap(None, cost=cost)


@pytest.mark.parametrize(
    "make", [wc.shortest, wc.GridMap, lambda _, cost: wc.Landscape(cost, transform=(1, 0, 0, 0, -1, 0))]
)
@pytest.mark.parametrize(
    "cost",
    [
        [[1, 0.001, 1, 1], [0.009, 1, 1, 1], [1, 1, 1, 1e16]],
        [[1 / 3e6, 1 / 3e6, 1], [1, 1, 1e12]],
        [[1e-30, 1 / 3e6, 1, 1], [1, 1, 1, 1e12]],  # one that is free hides no other
        [[1e-12, 1, 1, 1], [1, 1, 1, 1e16]],  # it would cost 0.01
    ],
)
def test_a_few_costs_that_would_lose_digits_are_refused(make, cost):
    with pytest.raises(wc.GridError, match=r"row \d, column \d beside 1e\+1. at row.*six digits; use inf"):
        make(None, cost=cost)


@given(seeds)
def test_every_cost_keeps_six_digits_or_is_refused(seed):
    rng = np.random.default_rng(seed)
    cost = rng.uniform(1, 9, (1, 12))
    cost[0, 1], cost[0, -1] = 10 ** rng.uniform(-8, 0), 10 ** rng.uniform(0, 17)
    try:
        found = wc.shortest(None, wc.CITY, cost=cost * [1, rng.choice([-1, 1]), *[1] * 10], goal=(0, 1))
    except wc.GridError:
        assert cost.max() > 1e12 * cost.min()
    else:
        assert abs(found.cost) == pytest.approx(cost[0, 1], rel=5e-6, abs=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ordinary_rasters_are_accepted(dtype):
    rng, shape = np.random.default_rng(1), (300, 300)
    barriers = np.where(rng.random(shape) < 0.1, 1e12, 1)
    free = np.where(rng.random(shape) < 0.1, 1e-12, barriers)
    for cost in (10 ** rng.uniform(-3, 6, shape), rng.lognormal(0, 3, shape), rng.random(shape), barriers, free):
        cost[0, :2] = 1 / 3
        for site in (
            wc.GridMap(None, wc.QUEEN, cost=cost.astype(dtype)),
            wc.Landscape(cost.astype(dtype), transform=(1, 0, 0, 0, -1, 0)),
        ):
            assert site.matrix([(0, 0)], [(0, 1)])[0, 0] == pytest.approx(1 / 3, rel=5e-6)


def test_every_turn_cost_keeps_six_digits_unless_it_is_free():
    def turns(cheap, dear):
        return {("right", "down"): cheap, ("down", "right"): dear}

    for cheap in (0.001, 1e-12):
        with pytest.raises(ValueError, match=r"turn_cost\[\('right', 'down'\)\].*six digits"):
            wc.shortest(np.zeros((2, 2)), turn_cost=turns(cheap, 1e16))
    assert wc.shortest(np.zeros((2, 2)), turn_cost=turns(0.001, 1e12)).cost == 2.001
    assert wc.shortest(np.zeros((2, 2)), turn_cost=turns(1e-12, 1e9)).cost == near(2)


def test_rounding_noise_among_the_costs_is_no_reason_to_refuse():
    x = np.arange(1, 9) / 10
    cost = (x[:, None] + 0.2 - x) ** 2
    assert 0 < cost[cost > 0].min() < 1e-30
    assert wc.shortest(None, wc.DELANNOY, cost=cost).cost == near(reference.shortest(None, wc.DELANNOY, cost=cost).cost)


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"cost": [[1e-200, 2e-200]]}, wc.GridError, "column 1.*1e-100 or more"),
        ({"cost": [[1, 2]], "turn_cost": 1e60}, wc.GridError, "turn_cost of 1e\\+60"),
        ({"turn_cost": 1e60}, ValueError, "turn_cost is 1e\\+60, too far"),
        ({"turn_cost": {("right", "down"): 1e-40}}, ValueError, "turn_cost.*down.*too far"),
        ({"rules": wc.Rules({"a": wc.Move((0, 1)), "b": wc.Move((1, 0), length=1e20)})}, wc.RulesError, "'a' and 'b'"),
    ],
)
def test_numbers_that_have_no_common_unit(options, error, text):
    with pytest.raises(error, match=text):
        wc.GridMap([[0, 0]], **options)
