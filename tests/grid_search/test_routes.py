"""Sets of routes on grids."""

import collections
import itertools
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reference.grids import slope_of
from reference.route_sets import shortest_tally
from support import assert_same_routes, close, problems, random_grid, random_rules, random_weights, seeds

import waycount as wc


@settings(max_examples=settings().max_examples * 4)
@given(
    problems(st.one_of(random_rules(), st.sampled_from([wc.CITY, wc.PIPE, wc.DELANNOY])), st.integers(1, 5)),
    seeds,
    st.sampled_from([None, 2, 1e6]),
)
def test_routes(problem, seed, spread):
    grid, rules, options = problem
    assume(reference.count(grid, rules, **options) < 3000)
    draw = random.Random(seed)
    if spread:
        options["log_weights"] = [
            [-math.inf if draw.random() < 0.03 else draw.uniform(-spread, spread) for _ in row] for row in grid
        ]
    assert_same_routes(wc.routes(grid, rules, **options), reference.routes(grid, rules, **options), rules.moves)


@settings(max_examples=settings().max_examples * 4)
@given(problems(st.one_of(random_rules(), st.sampled_from([wc.PIPE, wc.DELANNOY])), st.integers(1, 5)), seeds)
def test_routes_with_weights_on_moves(problem, seed):
    grid, rules, options = problem
    assume(reference.count(grid, rules, **options) < 1000)
    options |= random_weights(np.shape(grid), rules, seed, closed=0.08)
    if seed % 2:
        del options["log_weights"]
    if seed % 5 == 0:
        options["move_log_weights"][list(rules.moves)[-1]] = -1e30
    assert_same_routes(wc.routes(grid, rules, **options), reference.routes(grid, rules, **options), rules.moves)


@settings(max_examples=settings().max_examples * 5)
@given(
    problems(
        st.one_of(random_rules(forward=False), random_rules(), st.sampled_from([wc.FOUR_WAY, wc.EIGHT_WAY, wc.CITY])),
        st.integers(1, 6),
    ),
    seeds,
)
def test_shortest(problem, seed):
    grid, rules, options = problem
    draw, forward = random.Random(seed), slope_of(rules) is not None
    if draw.random() < 0.4:
        grid = [[int(draw.random() < 0.15) for _ in row] for row in grid]
    if not forward and draw.random() < 0.5:
        options["start"], options["goal"] = options.get("goal", (-1, -1)), options.get("start", (0, 0))
    if draw.random() < 0.5:
        values = [0.1, 0.2, 0.3] * 4 + [math.inf, math.nan, 8e12] + [0, -0.1, -2] * forward
        options["cost"] = [draw.choices(values, k=len(row)) for row in grid]
    pairs = {tuple(draw.choices(list(rules.moves), k=2)): draw.choice([0.1, 1, -0.3 * forward]) for _ in range(4)}
    options["turn_cost"] = draw.choice([0, 0, 0, 0.1, 1, -0.1 * forward, pairs])
    options["charge"] = draw.choice(["landing", "mean"])
    assume(shortest_tally(grid, rules, **options)[1] < 3000)
    found, expected = wc.shortest(grid, rules, **options), reference.shortest(grid, rules, **options)
    assert close(found.cost, expected.cost)
    assert_same_routes(found, expected, rules.moves)


@given(
    problems(st.one_of(random_rules(forward=False), st.sampled_from([wc.FOUR_WAY, wc.EIGHT_WAY])), st.integers(10, 24)),
    seeds,
)
def test_shortest_where_the_estimate_matters(problem, seed):
    grid, rules, options = problem
    draw = random.Random(seed)
    if draw.random() < 0.6:
        grid = [[int(draw.random() < 0.2) for _ in row] for row in grid]
    options["start"], options["goal"] = ((draw.randrange(len(grid)), draw.randrange(len(grid[0]))) for _ in range(2))
    if draw.random() < 0.5:
        options["cost"] = [draw.choices([1, 1, 1, 1, 1.000001, 2, 50], k=len(row)) for row in grid]
    options["turn_cost"] = draw.choice([0, 0, 0, 0.1, 3])
    cost, count, visits = shortest_tally(grid, rules, **options)
    found = wc.shortest(grid, rules, **options)
    assert close(found.cost, cost) and found.count == count
    np.testing.assert_allclose(found.share(), (visits / max(count, 1)).astype(float), rtol=1e-9)


@pytest.mark.parametrize("weighted", [None, "cells", "moves"])
def test_samples_pass_a_chi_squared_test(weighted):
    grid = random_grid(4, 5, 3)
    weights = np.random.default_rng(1).uniform(-0.4, 0.4, (4, 5)) if weighted else None
    moves = {"diagonal": 0.5, "down": weights[::-1]} if weighted == "moves" else None
    options = {"log_weights": weights, "move_log_weights": moves}
    expected = reference.routes(grid, wc.DELANNOY, **options)
    drawn = collections.Counter(r.tobytes() for r in wc.routes(grid, wc.DELANNOY, **options).sample(40_000, rng=7))
    means = [40_000 * float(weight / sum(expected.weights)) for weight in expected.weights]
    statistic = sum((drawn[expected[k].astype(np.int64).tobytes()] - mean) ** 2 / mean for k, mean in enumerate(means))
    freedom = expected.count - 1
    assert len(drawn) == expected.count > 50
    assert abs(statistic - freedom) < 3.5 * math.sqrt(2 * freedom)


def test_sample_is_seeded():
    found = wc.routes(np.zeros((30, 30)))
    assert np.array_equal(found.sample(3, rng=1), found.sample(3, rng=np.random.default_rng(1)))
    assert not np.array_equal(found.sample(3, rng=1), found.sample(3, rng=2))
    assert found.sample(0) == []


def test_counts_far_beyond_a_double():
    found = wc.routes(np.zeros((700, 900), np.uint8))
    total = math.comb(1598, 699)
    assert found.count == total > 10**470
    assert found.share()[300, 500] == pytest.approx(math.comb(800, 300) * math.comb(798, 399) / total, rel=1e-9)
    assert abs(found.central() @ [899, -699]).max() <= 899 + 699
    assert repr(found).startswith(f"<Routes: about {str(total)[0]}.")
    assert [tuple(route[-3]) for route in itertools.islice(found, 2)] == [(697, 899)] * 2


def test_one_route_beside_a_huge_dead_end():
    grid = np.zeros((800, 800), np.uint8)
    grid[-2, 1:] = 1
    for cells in (grid, grid[::-1, ::-1]):
        found = wc.routes(cells)
        assert np.array_equal(found.central(), found.sample(1)[0])
        assert set(np.unique(found.share())) == {0, 1}


def test_ranks_past_64_bits():
    found = wc.routes(np.zeros((90, 90), np.uint8))
    beginning_right = math.comb(177, 88)
    assert found[beginning_right - 1][:3].tolist() == [[0, 0], [0, 1], [1, 1]]
    assert found[beginning_right][:3].tolist() == [[0, 0], [1, 0], [1, 1]]


def test_shortest_count_past_64_bits():
    assert wc.shortest(np.zeros((200, 150)), start=(-1, 0), goal=(0, -1)).count == math.comb(348, 149)
    assert wc.shortest(np.zeros((101, 301)), wc.EIGHT_WAY).count == math.comb(300, 100)


def test_ties_are_exact():
    assert wc.shortest(None, cost=[[1, 0.1, 0.2], [0.15, math.inf, 0.3], [0.15, 0.3, 1]]).count == 2
    assert wc.shortest(None, cost=[[1, 10**12 + 1, 10**12 + 2], [3, 2 * 10**12, 1]], turn_cost=0).count == 2
    diagonals = wc.Rules({"short": wc.Move((1, 1)), "long": wc.Move((3, 3))})
    assert wc.shortest(np.zeros((4, 4)), diagonals).count == 2


def test_a_route_may_cross_itself():
    """The goal is beside the start, but can be entered only by going round a loop."""
    found = wc.shortest(["#..", "02.", "#.#"], start=(1, 0), goal=(2, 1))
    assert (found.count, found.cost, found.share()[1, 1]) == (1, 6, 2)


@pytest.mark.parametrize("find", [wc.routes, wc.shortest])
def test_no_route_is_an_answer(find):
    found = find([[0, 1], [1, 0]])
    assert (found.count, found.log_count, bool(found), list(found)) == (0, -math.inf, False, [])
    assert found.share().tolist() == [[0, 0], [0, 0]]
    assert "0 routes" in repr(found)
    assert getattr(found, "cost", None) == (math.inf if find is wc.shortest else None)
    for call in (found.central, lambda: found.sample(1)):
        with pytest.raises(ValueError, match="no route"):
            call()
    with pytest.raises(IndexError):
        found[0]


def test_later_changes_do_not_reach_the_routes():
    grid, weights = np.zeros((3, 3), np.uint8), np.zeros((3, 3))
    found = wc.routes(grid, log_weights=weights)
    grid[:], weights[:] = 1, 5
    found.share()[:] = -1
    assert (found.count, found.share()[0, 0]) == (6, 1)
    assert found.log_count == pytest.approx(math.log(6))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda m: m.routes([[0]], wc.FOUR_WAY), wc.RulesError, "shortest"),
        (lambda m: m.routes([[0, 3]]), wc.GridError, "3 at row 0, column 1"),
        (lambda m: m.routes([[0, 0]])[1], IndexError, "1 is out of range"),
        (lambda m: m.routes([[0, 0]])[-2], IndexError, "-2 is out of range"),
        (lambda m: m.routes([[0, 0]])[0.0], TypeError, "integer"),
        (lambda m: m.routes([[0, 0]]).sample(-1), ValueError, "n must"),
        (lambda m: m.routes([[0, 0]]).share(move="north"), wc.RulesError, "north"),
        (lambda m: m.shortest(None, cost=[[1], [0]]), wc.GridError, "row 1, column 0.*positive"),
        (lambda m: m.shortest(None, cost=[[1, -1e-9]]), wc.GridError, "positive"),
        (lambda m: m.shortest(None, wc.CITY, cost=[[1, -math.inf]]), wc.GridError, "-inf"),
        (lambda m: m.shortest(None, cost=[[1, 1e300]]), wc.GridError, "too large"),
        (lambda m: m.shortest([[0]], cost=[[1, 1]]), wc.GridError, "shape"),
        (lambda m: m.shortest([[0]], turn_cost=-1), ValueError, "turn_cost"),
        (lambda m: m.shortest([[0]], turn_cost=math.nan), ValueError, "turn_cost"),
        (lambda m: m.shortest([[0]], heading="north"), wc.RulesError, "north"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call(wc)
    with pytest.raises(error):
        call(reference)


@pytest.mark.parametrize(("rules", "sign"), [(wc.CITY, 1), (wc.CITY, -1), (wc.FOUR_WAY, 1)])
def test_totals_never_wrap(rules, sign):
    """Neither the costs nor the lengths have a common divisor that would shrink the totals."""
    moves = {name: wc.Move(move.step, length=1e6) for name, move in rules.moves.items()}
    long_moves = wc.Rules({**moves, "diagonal": wc.Move((1, 1))})
    assert close(wc.shortest(None, long_moves, cost=[[1.000001, sign * 9e11]]).cost, sign * 9e17)
    assert close(wc.shortest(None, long_moves, cost=[[2e3] + [sign * 9e12] * 60]).cost, sign * 5.4e20)


def test_a_total_too_far_above_the_cheapest_move():
    with pytest.raises(wc.GridError, match=r"too far apart.*inf for a wall"):
        wc.shortest(None, cost=[[1] + [1e18] * 9])


def test_too_large(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "8000000")
    large, medium = wc.routes(np.zeros((1100, 1100), np.uint8)), wc.routes(np.zeros((450, 450), np.uint8))
    assert large.count > 0 and len(medium.central()) == 899
    for call in (
        large.share,
        lambda: medium[5],
        lambda: medium.sample(10**6),
        lambda: wc.shortest(np.zeros((700, 700))),
    ):
        with pytest.raises(wc.TooLargeError):
            call()
