"""Walks on grids and landscapes, held to the reference's solve and to a list of the walks."""

import collections
import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import random_rules, seeds
from test_grid_map import PRESETS, Case, any_rules
from walk_checks import assert_same_walks

import waycount as wc

PRIORS = ["conductance", "uniform", None]
EXPONENTS = [1e-9, 1e-4, 1e-2, 0.3, 1, 3, 50, 1e3, 1e6]


def typical_cost(site):
    costs = site._router.arcs().costs
    return np.median(costs) if len(costs) else 1


@settings(max_examples=3 * settings().max_examples)
@given(any_rules, seeds, st.sampled_from(EXPONENTS), st.sampled_from(PRIORS))
def test_any_rules(rules, seed, exponent, prior):
    case, rng = Case(rules, seed, [1, 2, 3, 3, 4]), np.random.default_rng(seed)
    site, twin = case.build(wc.GridMap), case.build(reference.GridMap)
    theta, nearest = exponent / typical_cost(site), rng.random() < 0.3
    options = {"prior": prior, "log_weights": [None, rng.normal(-1, 1, case.shape)][rng.integers(2)]}
    places, shape = case.lists(3)
    assert_same_walks(
        lambda: site.walks(theta, **options),
        lambda: twin.walks(theta, **options),
        *(places, places),
        case.demand(shape[:1] if nearest else shape),
        rng.choice([0, 0, 1, -2.5], case.shape),
        nearest,
    )


@pytest.mark.parametrize("exponent", EXPONENTS)
@pytest.mark.parametrize("contrast", [1, 1e6])
def test_a_trap_behind_a_barrier(exponent, contrast, eager_threads):
    """Walks return very often to the cheap cells, so a shared factor would lose its digits."""
    cost = np.random.default_rng(1).integers(1, 4, (3, 7)).astype(float)
    cost[:, :2] /= contrast
    cost[:, 2] *= contrast**0.5
    site, twin = (each.GridMap(None, cost=cost, charge="mean") for each in (wc, reference))
    places, theta = (
        ([(0, 0), (2, 1), (1, 6)], [(row, column) for row in range(3) for column in (0, 1, 5)]),
        exponent / 2,
    )
    assert_same_walks(
        lambda: site.walks(theta), lambda: twin.walks(theta), places, places, None, cost > 1, False, threads=2
    )


def test_a_world_and_a_slope():
    pytest.importorskip("pyproj")
    heights = np.random.default_rng(1).uniform(0, 3e5, (2, 5))
    site, twin = (
        each.Landscape(elevation=heights, transform=(72, 0, -180, 0, -20, 30), crs=4326) for each in (wc, reference)
    )
    places = [(0, 0), (1, 2)], [(0, 4), (1, 1)]
    assert_same_walks(lambda: site.walks(1e-6), lambda: twin.walks(1e-6), places, places, None, heights, False)


@given(random_rules() | st.sampled_from(PRESETS[-3:]), seeds)
def test_forward_rules_give_the_listed_routes(rules, seed):
    rng = np.random.default_rng(seed)
    grid, values, theta = rng.choice([0, 0, 0, 0, 0, 0, 1, 2], (4, 5)), rng.normal(size=(4, 5)), rng.choice([0.01, 2])
    cost = rng.integers(1, 4, grid.shape)
    lengths = dict.fromkeys(rules.moves, 1)
    walks = wc.GridMap(grid, rules, cost=cost, lengths=lengths).walks(theta, prior=None, log_weights=values)
    listed = [tuple(route.T) for route in reference.routes(grid, rules)]
    costs = np.array([cost[route][1:].sum() for route in listed])
    weights = np.exp(np.array([values[route][1:].sum() for route in listed]) - theta * costs)
    if not listed:
        assert walks.log_counts((0, 0), (3, 4)) == -math.inf
        return
    load = np.zeros(grid.shape)
    for route, weight in zip(listed, weights):
        load[route] += weight / weights.sum()
    assert walks.log_counts((0, 0), (3, 4)) == pytest.approx(math.log(weights.sum()))
    assert walks.matrix((0, 0), (3, 4)) == pytest.approx(weights @ costs / weights.sum())
    np.testing.assert_allclose(walks.flows((0, 0), (3, 4)).load, load, atol=1e-12)


def test_the_first_trip_in_the_manual_of_gdistance():
    assert wc.GridMap(np.zeros((18, 36))).walks(1).matrix((3, 24), (1, 23)) == pytest.approx(3.248139, abs=1e-6)


def test_counts_beyond_a_float(backend):
    walks = wc.GridMap(np.zeros((60, 60)), wc.CITY).walks(1, prior=None, log_weights=np.full((60, 60), 10))
    assert walks.log_counts((0, 0), (-1, -1)) == pytest.approx(math.log(math.comb(118, 59)) + 118 * 9, abs=1e-7)
    assert walks.flows((0, 0), (-1, -1)).load[1, 1] == pytest.approx(59 / 117)


@pytest.mark.parametrize(("theta", "barrier"), [(0.7, 1e12), (1.3, 123456789012e3), (1e3, 1e10)])
def test_a_barrier_hides_no_small_cost(theta, barrier):
    """The walks cross it in places that differ in the fifteenth digit."""
    cost = np.random.default_rng(1).integers(1, 9, (3, 4)) / max(theta // 2, 1)
    cost[:, 2] = barrier
    site, twin = (each.GridMap(None, wc.QUEEN, cost=cost, charge="mean") for each in (wc, reference))
    places = [(0, 0)], [(2, 3)]
    assert_same_walks(lambda: site.walks(theta), lambda: twin.walks(theta), places, places, None, cost < 5, False)


@pytest.mark.parametrize("rules", [wc.FOUR_WAY, wc.EIGHT_WAY])
def test_a_large_theta_leaves_the_cheapest_routes(rules, backend):
    rng = np.random.default_rng(2)
    site = wc.GridMap(rng.random((40, 50)) < 0.15, rules, cost=rng.integers(1, 4, (40, 50)))
    places, walks = rng.integers(40, size=(11, 2)), site.walks(1e5, prior=None)
    np.testing.assert_allclose(walks.matrix(places), site.matrix(places), rtol=1e-7)
    np.testing.assert_allclose(walks.flows(places).load, site.flows(places).load, atol=1e-5)


@pytest.mark.parametrize("theta", [1e-7, 0.02, 30])
def test_a_destination_of_many_cells(theta, monkeypatch, backend):
    """It gets a factor of its own, which must agree with the shared one."""
    site = wc.GridMap(None, wc.QUEEN, cost=np.random.default_rng(3).uniform(1, 5, (30, 40)))
    goal, homes = np.zeros((30, 40), bool), [(29, 39), (0, 30), (0, 0)]
    goal[:, :8] = True
    own = site.walks(theta).flows(homes, goal, nearest=True).load
    monkeypatch.setattr("waycount._walks.destinations.MOST_SHARED_ENDS", 999)
    np.testing.assert_allclose(site.walks(theta).flows(homes, goal, nearest=True).load, own, atol=1e-6 * own.max())
    assert own[goal].sum() == pytest.approx(3)


def test_islands_need_no_wide_numbers():
    walks = wc.GridMap([[0, 0, 1, 0]]).walks(1)
    near, *cut_off = walks.log_counts([(0, 0), (0, 3), (0, 2)], (0, 1)).ravel()
    assert abs(near + 1) <= math.ulp(1) and cut_off == [-math.inf, -math.inf]  # NumPy's log may be one bit off
    assert walks._system.planes == 1


@pytest.mark.parametrize("theta", [0.05, 1, 900])
def test_samples_follow_the_loads(theta):
    site = wc.GridMap([[0, 0, 0], [0, 2, 0], [0, 0, 0]], turn_cost=0.001)
    walks = site.walks(theta, prior="uniform")
    routes = walks.sample((0, 1), (2, 2), 4000, rng=1)
    assert all(
        route[[0, -1]].tolist() == [[0, 1], [2, 2]] and (abs(np.diff(route, axis=0)).sum(1) == 1).all()
        for route in routes
    )
    visits = collections.Counter(cell for route in routes for cell in map(tuple, route.tolist()))
    load = walks.flows((0, 1), (2, 2)).load
    assert [visits[cell] / 4000 for cell in np.ndindex(3, 3)] == pytest.approx(load.ravel(), abs=0.06 * load.max())
    assert all(map(np.array_equal, routes, walks.sample((0, 1), (2, 2), 4000, rng=1)))
    assert [route.tolist() for route in walks.sample((1, 1), (1, 1), 2)] == [[[1, 1]]] * 2
    assert walks.sample((0, 1), (2, 2), 0) == []


@given(st.sampled_from(PRESETS), seeds, st.sampled_from(EXPONENTS), st.sampled_from([0, 0.5]))
def test_patches(rules, seed, theta, turn_cost):
    """Those of the two rasters may overlap."""
    rng = np.random.default_rng(seed)
    grid, labels = rng.random((3, 4)) < 0.15, rng.choice([0, 0, 0, 0, 0, 1, 2], (2, 3, 4))
    labels[:, grid] = 0
    site, twin = (each.GridMap(grid, rules, turn_cost=turn_cost) for each in (wc, reference))
    places, theirs = ([each.patches(raster) for raster in labels] for each in (site, twin))
    theta /= typical_cost(site)
    assert_same_walks(
        lambda: site.walks(theta), lambda: twin.walks(theta), places, theirs, None, labels[0], rng.random() < 0.3
    )
