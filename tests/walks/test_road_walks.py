"""Walks on roads, between junctions and spots."""

import numpy as np
import pytest
import reference
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reference.trips import still_needed
from road_samples import plain_and_prepared, random_network, town
from support import seeds
from test_spots import Case
from walk_checks import assert_same_walks

import waycount as wc

THETAS = st.sampled_from([1e-8, 1e-4, 0.05, 1, 3, 1e3, 1e5])
PRIORS = st.sampled_from(["uniform", "uniform", None])


def is_small(twin):
    """The reference remembers as many edges as the longest ban, which multiplies its states."""
    return len(still_needed([(at, ()) for at in twin.junctions], twin.streets.priced, lambda state: True)) < 70


def check(networks, twin, theta, prior, places, their_places, rng):
    edges, nearest = len(twin.tails), rng.random() < 0.3
    options = {"prior": prior, "log_weights": [None, rng.normal(-1, 1, edges)][rng.integers(2)]}
    demand = rng.choice([0, 1, 2.5], [len(each) for each in places][: 1 if nearest else 2])
    network = networks[rng.integers(2)]
    assert_same_walks(
        lambda: network.walks(theta, **options),
        lambda: twin.walks(theta, **options),
        *(places, their_places, demand, rng.choice([0, 1, -2.5], edges), nearest),
    )


@settings(max_examples=2 * settings().max_examples)
@given(seeds, THETAS, PRIORS)
def test_junctions(seed, theta, prior):
    (arrays, options), rng = random_network(seed), np.random.default_rng(seed)
    arrays[3] = [time or 1 for time in arrays[3]]
    twin = reference.RoadNetwork(*arrays, **options)
    assume(is_small(twin))
    places = rng.choice(twin.junctions, 4).tolist(), rng.choice(twin.junctions, 3).tolist()
    check(plain_and_prepared(arrays, options), twin, theta, prior, places, places, rng)


@settings(max_examples=2 * settings().max_examples)
@given(seeds, THETAS, PRIORS)
def test_spots(seed, theta, prior):
    case = Case(seed, 5)
    assume(is_small(case.expected))
    places, their_places = (
        ([*spots[:3], case.junctions[0]], [*spots[2:], case.junctions[-1]]) for spots in (case.spots, case.places)
    )
    check(case.networks, case.expected, theta, prior, places, their_places, np.random.default_rng(seed))


@given(seeds)
def test_samples_are_the_references(seed):
    case = Case(seed, 2)
    assume(is_small(case.expected))
    ours, theirs = ([*spots, *case.junctions, *case.junctions][:2] for spots in (case.spots, case.places))
    walks, twin = (each.walks(8) for each in (case.networks[0], case.expected))
    if twin.log_counts(*theirs) == -np.inf:
        with pytest.raises(ValueError, match="needs a walk"):
            walks.sample(*ours, 1)
        return

    def described(routes):
        return {
            (*route.nodes.tolist(), "|", *route.edges.tolist(), round(route.distance, 6), route.time)
            for route in routes
        }

    assert described(twin.sample(*theirs, 3, rng=1)) <= described(walks.sample(*ours, 400, rng=1))


def test_two_roads_that_nearly_tie():
    network = wc.RoadNetwork([1, 1, 3], [2, 3, 2], [1, 1, 1], [600, 3, 603])
    assert network.walks(0.01, prior=None).flows(1, 2, 100).load.round(1).tolist() == [51.5, 48.5, 48.5]


@pytest.mark.parametrize("theta", [1e-6, 0.1, 200])
def test_loads_balance_at_every_junction(theta, backend):
    arrays, options = town(25, 1)
    network, rng = wc.RoadNetwork(*arrays, **options), np.random.default_rng(1)
    origins, goals = rng.choice(network.junctions, 30), rng.choice(network.junctions, 20)
    walks = network.walks(theta)
    served = np.isfinite(network.matrix(origins, goals))
    flows = walks.flows(origins, goals)
    assert flows.unserved == (~served).sum()
    arriving = np.bincount(network.heads, flows.load, 625) - np.bincount(network.tails, flows.load, 625)
    expected = np.bincount(goals, served.sum(0), 625) - np.bincount(origins, served.sum(1), 625)
    np.testing.assert_allclose(arriving, expected, atol=1e-7 * flows.load.max())
    assert (walks.matrix(origins, goals)[served] >= network.matrix(origins, goals)[served] * (1 - 1e-9)).all()


def test_a_new_theta_reuses_the_hierarchy(monkeypatch):
    arrays, options = town(8, 1)
    network = wc.RoadNetwork(*arrays, **options).prepare()
    monkeypatch.setattr("waycount._roads.hierarchy.preparing.dissection_order", None)
    first = network.walks(1)
    assert network.walks(2)._system.graph is first._system.graph
    assert network.with_times(2 * network.times).walks(0.5).log_counts(0, 9) < 0


@settings(max_examples=settings().max_examples // 3)
@given(seeds, THETAS)
def test_shapes(seed, theta):
    case = pytest.importorskip("test_shapes_on_roads").Case(seed)
    places = [shape for shape in case.shapes(3) if shape.area], case.shapes(2)
    assume(places[0])
    check(case.networks, case.expected, theta, "uniform", places, places, np.random.default_rng(seed))
