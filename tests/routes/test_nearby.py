"""`nearby`, held to `matrix` whichever way it searches."""

import math
import random
import signal

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference.trips import cheapest_entries
from road_samples import grid_network, plain_and_prepared, random_network, town
from support import peak_memory, random_rules, run_python, seeds

import waycount as wc
from waycount._base import threads
from waycount._roads.nearby import RoadVicinity
from waycount._roads.snapping.spots import SPOT
from waycount._routes import nearby, trips
from waycount._routes.router import Groups

PLANS = [
    nearby._Plan(outward=True),
    nearby._Plan(outward=False),
    nearby._Plan(outward=False, is_pruned=True),
    nearby._Plan(outward=True, by_rows=True),
    nearby._Plan(outward=False, by_rows=True),
]
PRESETS = [wc.FOUR_WAY, wc.EIGHT_WAY, wc.QUEEN, wc.CITY, wc.DELANNOY]
LIMITED = [rules.with_max_turns(turns) for rules in (wc.FOUR_WAY, wc.QUEEN) for turns in (0, 2, 9)]
COSTS = [[1], [1, 1, 2], [0.1, 0.2, 0.3], [1 / 3, 2 / 3, 1], [8e12, 8e12, 1.000001], [1e-8, 1e8, 1e8]]


def assert_same(found, expected):
    assert [(array.dtype, array.tolist()) for array in found] == [(array.dtype, array.tolist()) for array in expected]


def assert_every_way(site, origins, destinations, limit, k, matrix=None):
    expected = cheapest_entries(site.matrix(origins, destinations) if matrix is None else matrix, limit, k)
    assert_same(site.nearby(origins, destinations, limit=limit, k=k), expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "usable_cores", lambda: 2)
        for index, plan in enumerate(PLANS):
            patch.setattr(nearby._Query, "plan", lambda self, plan=plan: plan)
            count = 1 + (index + len(expected.cost)) % 2
            assert_same(site.nearby(origins, destinations, limit=limit, k=k, threads=count), expected)
        # Roads prune only where their one search with many labels fails.
        patch.setattr(nearby._Query, "plan", lambda self: PLANS[2])
        patch.setattr(RoadVicinity, "nearest_together", lambda *arguments: None)
        assert_same(site.nearby(origins, destinations, limit=limit, k=k), expected)


def assert_held_to_matrix(site, origins, destinations, draw):
    matrix = site.matrix(origins, destinations)
    costs = [0, *matrix[np.isfinite(matrix)].tolist()]
    for k in (None, 1, draw.randint(2, 6)):
        for limit in (math.inf, draw.choice(costs), math.nextafter(draw.choice(costs), 0)):
            assert_every_way(site, origins, destinations, limit, k, matrix)


def use_groups(patch, draw):
    """Join runs of each end's places into one, as shapes and patches do."""
    located_ends, seed = trips.located_ends, draw.random()

    def grouped(*arguments):
        router, *ends = located_ends(*arguments)
        cuts = random.Random(seed)
        firsts = [np.flatnonzero([index == 0 or cuts.random() < 0.5 for index in range(end.places)]) for end in ends]
        return router, *(Groups(end.sites, first.astype(np.int64)) for end, first in zip(ends, firsts))

    patch.setattr(trips, "located_ends", grouped)
    patch.setattr(nearby, "located_ends", grouped)


def random_map(rules, draw, kind=wc.GridMap, most=9):
    shape = draw.randint(1, most), draw.randint(2, most)
    codes = [0] * 8 + [1] + draw.choice([[], [2, *rules.bans]])
    grid = np.reshape(draw.choices(codes, k=math.prod(shape)), shape)
    cost = np.reshape(draw.choices(draw.choice(COSTS), k=grid.size), shape)
    turn_cost = draw.choice([0, 0, 1])
    return kind(grid, rules, cost=cost, turn_cost=turn_cost, charge=draw.choice(["landing", "mean"])), shape


def some_cells(shape, draw, most=40):
    return draw.choices(list(np.ndindex(shape)), k=draw.randint(1, most))


any_rules = st.one_of(st.sampled_from(PRESETS), st.sampled_from(LIMITED), random_rules(forward=False), random_rules())


@given(any_rules, seeds, st.booleans())
def test_grids(rules, seed, in_groups):
    draw = random.Random(seed)
    site, shape = random_map(rules, draw)
    with pytest.MonkeyPatch.context() as patch:
        if in_groups:
            use_groups(patch, draw)
        assert_held_to_matrix(site, some_cells(shape, draw), some_cells(shape, draw), draw)


@given(st.sampled_from(PRESETS[:4]), seeds)
def test_the_reference_agrees_on_grids(rules, seed):
    draw = random.Random(seed)
    grid = np.reshape(draw.choices([0, 0, 0, 1], k=16), (4, 4))
    cells = some_cells(grid.shape, draw, 5)
    found, expected = (kind(grid, rules).nearby(cells, limit=3.5, k=2) for kind in (wc.GridMap, reference.GridMap))
    assert_same(found[:2], expected[:2])
    np.testing.assert_allclose(found.cost, expected.cost)


@given(seeds, st.booleans())
def test_roads(seed, in_groups):
    """Spots crowd on a few edges, some within one tick, among junctions."""
    draw = random.Random(seed)
    arrays, options = random_network(seed) if seed % 3 else town(6, seed, draw.choice([1, 0.001, 1e7]))
    ends = list(zip(*arrays[:2]))
    edges = draw.choices(range(len(ends)), k=4)
    reverses = {edge: ends.index(ends[edge][::-1]) if ends[edge][::-1] in ends else -1 for edge in edges}
    fractions = [0, 1e-9, 0.25, 0.25 + 1e-9, 1 / 3, 0.5, 0.9, 1]
    rows = [
        (edge, -1 if reverses[edge] == edge else reverses[edge], draw.choice(fractions), 0, 0, 0)
        for edge in draw.choices(edges, k=12)
    ]
    for network in plain_and_prepared(arrays, options):
        spots = wc.Spots(np.array(rows, SPOT), network._router.fingerprint)
        places = network.junctions.tolist() + [spots[index] for index in range(len(rows) * (seed % 4 > 0))]
        origins, destinations = (draw.choices(places, k=draw.randint(1, 30)) for _ in range(2))
        with pytest.MonkeyPatch.context() as patch:
            if in_groups:
                use_groups(patch, draw)
            assert_held_to_matrix(network, origins, destinations, draw)


@given(seeds)
def test_the_reference_agrees_on_roads(seed):
    arrays, options = random_network(seed)
    found, expected = (kind(*arrays, **options) for kind in (wc.RoadNetwork, reference.RoadNetwork))
    assert_same(found.nearby(found.junctions, limit=4, k=3), cheapest_entries(expected.matrix(found.junctions), 4, 3))


def test_shapes_across_a_seam():
    shapely = pytest.importorskip("shapely")
    pytest.importorskip("rasterio")
    pytest.importorskip("pyproj")
    cost = np.random.default_rng(0).integers(1, 4, (8, 36)).astype(float)
    site = wc.Landscape(cost, transform=(10, 0, -180, 0, -10, 40), crs="EPSG:4326")
    boxes = [shapely.box(west, -10, west + 20, 20) for west in (-180, -100, 20, 160)]
    assert site.nearby(boxes[:1], boxes[1:], k=1).destination.tolist() == [2]
    assert_held_to_matrix(site, list(np.ndindex(cost.shape)), boxes, random.Random(0))


def test_totals_that_round_to_one_float_tie():
    """One destination is cheaper by a millionth, which is lost in a longer total."""
    cost = np.full((3, 20), 1e11)
    cost[:, 0] = [1.000001, 1, 1]
    grid = np.ones(cost.shape, int)
    grid[1, :] = grid[:, 0] = 0
    site = wc.GridMap(grid, wc.FOUR_WAY, cost=cost)
    origins, destinations = [(1, 0), (1, 19)], [(0, 0), (2, 0)]
    assert site.nearby(origins, destinations, k=1).destination.tolist() == [1, 0]
    assert_every_way(site, origins, destinations, math.inf, 1)


def test_a_far_origin_ties_destinations_that_are_many_moves_apart():
    cost = np.ones((1, 30))
    cost[0, -2] = 1e18
    site = wc.GridMap(np.zeros(cost.shape), wc.FOUR_WAY, cost=cost)
    destinations = [(0, column) for column in range(0, 25, 4)]
    assert site.nearby([(0, 29)], destinations, k=1).destination.tolist() == [0]
    assert_every_way(site, [(0, 29), (0, 3)], destinations, math.inf, 1)


def test_times_that_round_to_one_float_tie():
    network = wc.RoadNetwork([0, 1, 1, 1, 1], [1, 2, 3, 4, 5], [1] * 5, [1e9, 1.004e-5, 1.003e-5, 1.002e-5, 1.001e-5])
    assert network.nearby([0, 1], [2, 3, 4, 5], k=1).destination.tolist() == [0, 3]
    assert_every_way(network, [0, 1], [2, 3, 4, 5], math.inf, 1)


@pytest.mark.parametrize("k", [None, 1, 30, 700])
def test_long_lists_of_crowded_costs_are_sorted(k):
    cost = np.random.default_rng(1).choice([1, 1, 1, 1e3, 1e9], (30, 30))
    cells = list(np.ndindex(cost.shape))
    assert_every_way(wc.GridMap(np.zeros(cost.shape), cost=cost), cells[::200], cells + cells[:1] * 90, math.inf, k)


def plan_of(site, *places, **options):
    plans, gather = [], nearby._Query.gather
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            nearby._Query, "gather", lambda self, plan, *rest: plans.append(plan) or gather(self, plan, *rest)
        )
        site.nearby(*places, **options)
    return plans[-1]


def test_the_cheapest_way_is_chosen():
    site, everywhere = wc.GridMap(np.zeros((120, 120))), np.ones((120, 120), bool)
    few = np.random.default_rng(0).integers(0, 120, (40, 2))
    assert plan_of(site, few, everywhere, limit=5) == PLANS[0]
    assert plan_of(site, everywhere, few, limit=5) == PLANS[1]
    assert plan_of(site, everywhere, few, k=2) == PLANS[2]
    assert plan_of(site, [(0, 0), (0, 1), (1, 1)], [(2, 2), (99, 99)], k=1) == PLANS[0]
    assert plan_of(site, everywhere, k=2) == PLANS[0]
    assert plan_of(site, few) == PLANS[3]
    network = grid_network(np.zeros((40, 40))).prepare()
    assert plan_of(network, network.junctions[::9], limit=1e9) == PLANS[3]
    assert plan_of(network, network.junctions[::9], limit=network.times[0]) == PLANS[0]


def test_a_turn_limit_that_no_search_could_pass_needs_no_states(monkeypatch):
    site = wc.GridMap(np.zeros((200, 200)), wc.FOUR_WAY.with_max_turns(150))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2e7")
    assert plan_of(site, np.ones((200, 200), bool), k=2) == PLANS[0]


def test_the_matrix_is_never_held():
    site, everywhere = wc.GridMap(np.zeros((200, 200)), wc.FOUR_WAY), np.ones((200, 200), bool)
    assert len(site.nearby(everywhere, limit=1).cost) == 5 * 200**2 - 4 * 200
    assert peak_memory(lambda: site.nearby(everywhere, limit=1)) < 20e6


def test_memory_is_checked_as_it_grows(monkeypatch):
    site, everywhere = wc.GridMap(np.zeros((100, 100))), np.ones((100, 100), bool)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "5e6")
    done = []
    with pytest.raises(wc.TooLargeError, match=r"from 10,000 origins.*a lower limit or k"):
        site.nearby(everywhere, limit=30, progress=lambda count, total: done.append(count))
    assert max(done) < 1000
    assert len(site.nearby(everywhere, k=2).cost) == 20000


def test_progress_and_no_places():
    site, reports = wc.GridMap(np.zeros((9, 9))), []
    site.nearby(np.ones((9, 9), bool), limit=2, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports) and (reports[0], reports[-1]) == ((0, 81), (81, 81))
    nowhere = np.zeros((9, 9), bool)
    for ends in ((nowhere, [(0, 0)]), ([(0, 0)], nowhere)):
        assert_same(site.nearby(*ends, k=1), cheapest_entries(np.zeros((0, 0)), 1, 1))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"k": 0}, ValueError),
        ({"k": 1.5}, TypeError),
        ({"k": True}, TypeError),
        ({"limit": -1}, ValueError),
        ({"limit": math.nan}, ValueError),
        ({"threads": 0}, ValueError),
        ({"progress": 3}, TypeError),
    ],
)
def test_bad_arguments_are_named(options, error):
    with pytest.raises(error, match=f"^{next(iter(options))} "):
        wc.GridMap(np.zeros((2, 2))).nearby([(0, 0)], **options)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_ctrl_c_stops_one_batch_of_searches():
    code = """
import signal, numpy as np, waycount as wc
from waycount._routes import nearby
nearby.PARTS_PER_THREAD = 1
nearby._Query.plan = lambda self: nearby._Plan(outward=True)
site = wc.GridMap(np.zeros((900, 900)))
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    site.nearby(np.ones((900, 900), bool), [(0, 0), (1, 1)], k=1)
except KeyboardInterrupt:
    print(site.nearby([(0, 0)], [(0, 2)], limit=5).cost)
"""
    assert run_python(code, timeout=60).stdout == "[2.]\n"
