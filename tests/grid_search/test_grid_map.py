"""Every call on a `GridMap`, held to the reference."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.grid_map import TalliedGridMap
from reference.route_sets import shortest_tally
from support import assert_same_routes, assert_same_tally, close, on_every_backend, random_rules, seeds

import waycount as wc

PRESETS = [wc.FOUR_WAY, wc.FOUR_WAY, wc.EIGHT_WAY, wc.QUEEN, wc.SIXTEEN_WAY, wc.CITY, wc.DELANNOY, wc.PIPE]
TYING_COSTS = [[1], [1, 1, 1, 2], [0.1, 0.2, 0.3], [1, 1, 1, 1, 1.000001, 50]]
# Without a common divisor, so that totals pass 64 bits.
WIDE_COSTS = [[999999999.999999, 999999999.999998], [8e12, 8e12, 8e12, 1.000001]]


@st.composite
def varied_presets(draw):
    """A preset with one or two more rules, which a search may try to do without."""
    pick = random.Random(draw(seeds))
    preset = pick.choice(PRESETS)
    names = list(preset.moves)
    extras = {
        "first": pick.sample(names, pick.randint(1, 2)),
        "bans": {3: [pick.choices([*names, "*"], k=2) for _ in range(pick.randint(1, 3))]},
        "max_turns": pick.choice([0, 1, 2, 3, 5, 9]),
        "turn_gap": 2,
    }
    chosen = pick.choices(list(extras), [2, 3, 4, 1], k=pick.randint(1, 2))
    return wc.Rules(preset.moves, **{"first": preset.first, **{name: extras[name] for name in chosen}})


@st.composite
def looping_presets(draw):
    """A `first` of every move changes only the trips that end where they begin."""
    preset = draw(st.sampled_from([wc.FOUR_WAY, wc.EIGHT_WAY, wc.QUEEN, wc.SIXTEEN_WAY]))
    return wc.Rules(preset.moves, first=list(preset.moves), max_turns=draw(st.sampled_from([None, None, None, 3, 9])))


any_rules = st.one_of(st.sampled_from(PRESETS), varied_presets(), random_rules(forward=False), random_rules())
mostly_presets = st.one_of(st.sampled_from(PRESETS), varied_presets())


class Case:
    """A random map, and random arguments for it."""

    def __init__(self, rules, seed, sides, has_lengths=True):
        self.rules, self.pick = rules, random.Random(seed)
        pick = self.pick
        self.shape = pick.choice(sides), pick.choice(sides)
        walls, special = pick.choice([0, 0.1, 0.1, 0.25]), pick.choice([0, 0, 0.1, 0.5])
        self.grid = np.zeros(self.shape, np.uint8)
        for cell in np.ndindex(self.shape):
            if pick.random() < special:
                self.grid[cell] = pick.choice([2, *rules.bans])
            if pick.random() < walls:
                self.grid[cell] = 1
        if pick.random() < 0.4:
            self.grid[self.cell()] = pick.choice([2, *rules.bans])
        self.options, self.scale = {"charge": pick.choice(["landing", "mean"])}, 1
        if pick.random() < 0.5:
            self.options["cost"] = self.costs()
        if pick.random() < 0.35:
            pairs = {tuple(pick.choices(list(rules.moves), k=2)): pick.choice([0, 0.1, 1, 4]) for _ in range(5)}
            self.options["turn_cost"] = pick.choice([0.1, 1, 3, pairs, pairs])
        self.lengths = self.some_lengths() if has_lengths and pick.random() < 0.4 else None

    def some_lengths(self):
        values = self.pick.choice([[1, 2], [0.1, 0.2, 0.3, math.inf], [30, 30 * 2**0.5, 1, 1, math.inf]])
        shapes = [(), (self.shape[0], 1), self.shape[1:], self.shape]
        shapes = self.pick.choice([shapes, shapes[:1], shapes[:2], shapes[3:]])
        named = {name: self.pick.choice(shapes) for name in self.rules.moves if self.pick.random() < 0.8}
        return {name: np.reshape(self.pick.choices(values, k=math.prod(shape)), shape) for name, shape in named.items()}

    def costs(self):
        values = self.pick.choice(TYING_COSTS + WIDE_COSTS)
        self.scale = values[0]
        cost = np.reshape(self.pick.choices(values, k=self.grid.size), self.shape).astype(float)
        cost[self.grid == 1] = self.pick.choice([1, 0, -9999, 1e300, -math.inf, math.nan])
        if self.pick.random() < 0.4:
            cost[self.cell()] = self.pick.choice([math.nan, math.inf])
        if self.pick.random() < 0.2:
            hidden = self.cell()
            cost[hidden] = -9999
            cost = np.ma.array(cost)
            cost[hidden] = np.ma.masked
        return cost

    def build(self, kind):
        return kind(self.grid, self.rules, **self.options, lengths=self.lengths)

    def everywhere(self, call):
        return [found for _, found in on_every_backend(lambda: call(self.build(wc.GridMap)))]

    def cell(self):
        return tuple(self.pick.randrange(-side, side) for side in self.shape)

    def ends(self):
        """Mostly with the goal below and to the right, which forward rules can reach."""
        start, goal = (np.mod(self.cell(), self.shape) for _ in range(2))
        if self.pick.random() < 0.5:
            start, goal = np.minimum(start, goal), np.maximum(start, goal)
        return tuple(start.tolist()), tuple(goal.tolist())

    def heading(self):
        return self.pick.choice(list(self.rules.moves)) if self.pick.random() < 0.4 else None

    def theta(self):
        return self.pick.choice([0, 0.3, 2, 40]) / self.scale

    def places(self, most=5):
        """The argument, in any of its forms, and how many places it holds."""
        cells = [self.cell() for _ in range(self.pick.randint(1, most))]
        form = self.pick.choice(["list", "repeated", "array", "mask", "alone"])
        if form == "mask":
            mask = np.zeros(self.shape, bool)
            mask[tuple(zip(*cells))] = True
            return mask, int(mask.sum())
        if form == "alone":
            return cells[0], 1
        if form == "repeated":
            cells.insert(self.pick.randint(0, len(cells)), self.pick.choice(cells))
        return np.array(cells) if form == "array" else cells, len(cells)

    def lists(self, most=5):
        """(origins, destinations), and the shape of their matrix."""
        (origins, rows), (destinations, columns) = self.places(most), self.places(most)
        if self.pick.random() < 0.2:
            return (origins, None), (rows, rows)
        return (origins, destinations), (rows, columns)

    def demand(self, shape):
        if self.pick.random() < 0.25:
            return None
        by_destination = (1, shape[1]) if shape[:1] == shape[1:] else shape[-1:]  # a square needs both axes
        shape = self.pick.choice([shape, shape, (), by_destination, (*shape[:-1], 1)])
        return np.reshape(self.pick.choices([0, 1, 2.5, 70], k=math.prod(shape)), shape)

    def limit(self):
        """Often exactly what some routes cost."""
        return self.pick.choice([math.inf] * 4 + [0, 0.3, 0.6, 2, 3, 4.5, 7])


SMALL, MIDDLING = [1, 2, 3, 3, 4, 4, 5], range(7, 13)


def times(factor):
    return settings(max_examples=max(1, int(settings().max_examples * factor)))


def assert_same_flows(found, expected):
    np.testing.assert_allclose(found.load, expected.load, rtol=1e-9, atol=1e-200)
    assert np.array_equal(np.asarray(found), found.load)
    assert close(found.unserved, expected.unserved)


@times(4)
@given(any_rules, seeds, st.booleans())
def test_single_trips(rules, seed, efficient):
    case = Case(rules, seed, SMALL)
    ends, heading, theta = case.ends(), case.heading(), case.theta()

    def trip(site):
        if efficient:
            return site.efficient_routes(*ends, heading=heading, theta=theta)
        return site.shortest(*ends, heading=heading)

    tally = trip(case.build(TalliedGridMap))
    listed = trip(case.build(reference.GridMap)) if tally.count < 500 else None
    for found in case.everywhere(trip):
        assert_same_tally(found, tally, rules.moves)
        if listed is not None:
            assert_same_routes(found, listed, rules.moves)


@times(1)
@given(mostly_presets, seeds)
def test_single_trips_on_larger_maps(rules, seed):
    """Several on one map, so that each finds the workspace as the last one left it."""
    case = Case(rules, seed, MIDDLING)
    expected, sites = case.build(TalliedGridMap), case.everywhere(lambda site: site)
    goal, heading = case.ends()[1], case.heading()
    for start, theta in [(case.ends()[0], case.theta()) for _ in range(3)]:
        cheapest = expected.shortest(start, goal, heading=heading)
        efficient = expected.efficient_routes(start, goal, heading=heading, theta=theta)
        if not case.lengths:
            found = wc.shortest(case.grid, rules, start=start, goal=goal, heading=heading, **case.options)
            assert_same_tally(found, cheapest)
        for site in sites:
            assert_same_tally(site.shortest(start, goal, heading=heading), cheapest, rules.moves)
            assert_same_tally(site.efficient_routes(start, goal, heading=heading, theta=theta), efficient, rules.moves)


@given(any_rules, seeds)
def test_the_reference_agrees_with_itself(rules, seed):
    """One part of it searches from the start and the other from the goal."""
    case = Case(rules, seed, SMALL, has_lengths=False)
    (start, goal), heading = case.ends(), case.heading()
    cost, count, visits = shortest_tally(case.grid, rules, start=start, goal=goal, heading=heading, **case.options)
    tally = case.build(TalliedGridMap).shortest(start, goal, heading=heading)
    assert (tally.cost, tally.count) == (cost, count)
    np.testing.assert_allclose(tally.share(), (visits / max(count, 1)).astype(float), rtol=1e-12)


@times(3)
@given(any_rules, seeds, st.booleans())
def test_field(rules, seed, outward):
    case = Case(rules, seed, SMALL)
    places, options = case.places(4)[0], {"outward": outward, "limit": case.limit()}
    expected = case.build(reference.GridMap).field(places, **options)
    listed = {cell: expected.routes(cell) for cell in (case.cell(), case.cell(), (0, 0), (-1, -1))}
    for found in case.everywhere(lambda site: site.field(places, **options)):
        np.testing.assert_allclose(found.cost, expected.cost, rtol=1e-9)
        assert np.array_equal(np.asarray(found), found.cost)
        assert found.nearest.tolist() == expected.nearest.tolist()
        np.testing.assert_allclose(found.log_count, expected.log_count, rtol=1e-9, atol=1e-12)
        for cell, routes in listed.items():
            assert_same_routes(found.routes(cell), routes, rules.moves)


@times(0.7)
@given(mostly_presets, seeds, st.booleans())
def test_field_on_larger_maps(rules, seed, outward):
    case = Case(rules, seed, MIDDLING)
    places, options = case.places(3)[0], {"outward": outward, "limit": 2 * case.limit()}
    expected = case.build(TalliedGridMap).field(places, **options)
    tallies = {cell: expected.routes(cell) for cell in [case.cell() for _ in range(4 if outward else 12)]}
    for found in case.everywhere(lambda site: site.field(places, **options)):
        for cell, tally in tallies.items():
            assert close(found.cost[cell], tally.cost) and close(found.log_count[cell], tally.log_count)
            assert found.nearest[cell] == expected.best(expected.site.place_of(cell))[1]
            assert_same_tally(found.routes(cell), tally)


@given(any_rules, seeds, st.booleans())
def test_a_limit_read_from_a_field_keeps_that_cell(rules, seed, outward):
    case = Case(rules, seed, MIDDLING)
    site, places = case.build(wc.GridMap), case.places()[0]
    whole = site.field(places, outward=outward).cost
    limit = float(whole[case.cell()])
    cut = site.field(places, outward=outward, limit=limit).cost
    assert np.array_equal(cut[whole <= limit], whole[whole <= limit])
    assert np.isinf(cut[whole > limit * (1 + 1e-9)]).all()


@times(2)
@given(any_rules, seeds)
def test_matrix(rules, seed):
    case = Case(rules, seed, [*SMALL, 7, 9])
    lists, shape = case.lists()
    expected = case.build(reference.GridMap).matrix(*lists)
    for found in case.everywhere(lambda site: site.matrix(*lists, threads=case.pick.choice([1, 2, -1]))):
        assert (found.shape, found.dtype) == (shape, np.float64)
        np.testing.assert_allclose(found, expected, rtol=1e-9)


def check_flows(case, kind, nearest, efficient, most):
    lists, shape = case.lists(most)
    demand = case.demand(shape[:1] if nearest else shape)
    options = {"nearest": nearest, "theta": case.theta() if efficient else None}
    expected = case.build(kind).flows(*lists, demand, **options)
    for found in case.everywhere(lambda site: site.flows(*lists, demand, threads=case.pick.choice([1, 2]), **options)):
        assert_same_flows(found, expected)


@pytest.mark.parametrize(("nearest", "efficient"), list(itertools.product([False, True], repeat=2)))
class TestFlows:
    @given(any_rules, seeds)
    def test_against_listed_routes(self, nearest, efficient, rules, seed):
        check_flows(Case(rules, seed, [1, 2, 3, 3, 4, 4]), reference.GridMap, nearest, efficient, 5)

    @times(0.4)
    @given(mostly_presets, seeds)
    def test_on_larger_maps(self, nearest, efficient, rules, seed):
        check_flows(Case(rules, seed, range(6, 11)), TalliedGridMap, nearest, efficient, 3)


@given(mostly_presets, seeds, st.sampled_from(["csr_array", "csc_array", "coo_array", "lil_array", "csr_matrix"]))
def test_sparse_demand(rules, seed, form):
    sparse = pytest.importorskip("scipy.sparse")
    case = Case(rules, seed, SMALL)
    lists, shape = case.lists()
    # Entries may repeat, and then add up; some are stored zeros.
    entries = [[case.pick.randrange(side) for _ in range(6)] for side in shape]
    demand = getattr(sparse, form)(sparse.coo_array((case.pick.choices([0, 1, 2.5], k=6), entries), shape=shape))
    theta, before = case.pick.choice([None, case.theta()]), demand.toarray()
    expected = case.build(TalliedGridMap).flows(*lists, demand, theta=theta)
    for found in case.everywhere(lambda site: site.flows(*lists, demand, theta=theta)):
        assert_same_flows(found, expected)
    assert np.array_equal(demand.toarray(), before)


@pytest.mark.parametrize("theta", [None, 0.5])
@pytest.mark.parametrize("rules", [wc.EIGHT_WAY, wc.FOUR_WAY.with_max_turns(2), wc.PIPE], ids=["8", "turns", "pipe"])
def test_all_places_with_threads(eager_threads, rules, theta):
    case = Case(rules, 5, [6])
    site, expected, everywhere = case.build(wc.GridMap), case.build(TalliedGridMap), np.ones((6, 6), bool)
    flows = expected.flows(everywhere, theta=theta)
    for threads in (1, 3, -1):
        assert_same_flows(site.flows(everywhere, theta=theta, threads=threads), flows)
        np.testing.assert_allclose(site.matrix(everywhere, threads=threads), expected.matrix(everywhere), rtol=1e-9)


@pytest.mark.parametrize("module", [wc, reference])
def test_worked_by_hand(module):
    site = module.GridMap(None, cost=[[1, 3], [5, 7]], charge="mean")
    assert site.matrix([(0, 0), (1, 1)]).tolist() == [[0, 7], [7, 0]]
    soft = site.efficient_routes((0, 0), (1, 1), theta=0.5)
    assert (soft.count, soft.cost) == (2, 7)
    assert close(soft.log_count, math.log(math.exp(-3.5) + math.exp(-4.5)))
    straight_on = module.GridMap(["..."], turn_cost={("right", "right"): 10})
    assert [straight_on.shortest((0, 0), (0, 2), heading=heading).cost for heading in (None, "right")] == [12, 22]
    corridor = module.GridMap(["...#."])
    field = corridor.field([(0, 2), (0, 0), (0, 2)])
    assert field.nearest.tolist() == [[1, 0, 0, -1, -1]] and field.routes((0, 1)).count == 2
    flows = corridor.flows([(0, 1), (0, 4)], [(0, 0), (0, 2)], [4, 3], nearest=True)
    assert (flows.load.tolist(), flows.unserved) == ([[2, 4, 2, 0, 0]], 3)


@times(2)
@given(any_rules, seeds)
def test_sums_along_routes(rules, seed):
    case = Case(rules, seed, [*SMALL, 7])
    lists, values = case.lists()[0], np.random.default_rng(seed).uniform(-1, 5, case.shape)
    expected = case.build(TalliedGridMap).matrix(*lists, along=values)
    values[case.grid == 1] = np.nan
    np.testing.assert_allclose(case.build(wc.GridMap).matrix(*lists, along=values, threads=2), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("along", "message"),
    [([1, 2], r"shape \(2,\); expected a value for each cell"), ([[1, np.inf]], r"along\[0, 1\] is inf")],
)
def test_bad_values_along_routes(along, message):
    with pytest.raises(ValueError, match=message):
        wc.GridMap([[0, 0]]).matrix((0, 0), along=along)


@times(1)
@given(looping_presets(), seeds, st.booleans())
def test_trips_that_are_loops(rules, seed, flag):
    for test in (test_single_trips, test_field, test_field_on_larger_maps):
        test.hypothesis.inner_test(rules, seed, flag)
    for test in (test_matrix, test_sums_along_routes):
        test.hypothesis.inner_test(rules, seed)
    for nearest in (False, True):
        check_flows(Case(rules, seed, SMALL), TalliedGridMap, nearest, flag, 5)


def test_the_loop_at_a_fields_own_cell():
    rules = wc.Rules(wc.FOUR_WAY.moves, first=list(wc.FOUR_WAY.moves))
    expected = np.add.outer(np.arange(4.0), np.arange(5))
    expected[0, 0] = 4
    field = wc.GridMap(np.zeros((4, 5), "u1"), rules).field((0, 0))
    assert field.cost.tolist() == expected.tolist()
    assert field.routes((0, 0)).count == round(math.exp(field.log_count[0, 0])) == 2
    land = wc.Landscape(np.ones((4, 5)), rules=rules, transform=(1, 0, 0, 0, -1, 0))
    assert land.field((0, 0)).cost.tolist() == expected.tolist()
