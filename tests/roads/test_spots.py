"""Trips between spots, held to the reference, which splits the edges at them."""

import itertools
import math
import pickle
import random
import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given
from reference.geography import Geography
from reference.spots import Split, Spot
from road_samples import assert_same_road_routes, plain_and_prepared, random_network
from support import on_every_backend, seeds

import waycount as wc
from waycount._roads.reach import stretches
from waycount._roads.snapping.spots import SPOT
from waycount._routes.trips import located

SIXTEENTHS = [0, 2, 4, 4, 8, 12, 15, 16]


class Nodes(dict):
    def __call__(self, data):
        return self.items()


class Graph:
    """Unlike NetworkX's, it keeps its edges in the order given."""

    def __init__(self, points, edges):
        self.nodes, self.edges, self.graph, self.is_directed = Nodes(points), lambda data: edges, {}, lambda: True


class Case:
    """Each edge takes whole sixteenths of a second, so that no piece is rounded."""

    def __init__(self, seed, count):
        ((tails, heads, lengths, times), options), draw = random_network(seed), random.Random(seed)
        times = [time if time == math.inf else draw.choice([2, 2, 4, 6]) for time in times]
        self.expected = reference.RoadNetwork(tails, heads, lengths, times, **options)
        self.junctions = self.expected.junctions.tolist()
        self.networks, self.draw = plain_and_prepared((tails, heads, lengths, times), options), draw
        reverses = [-1] * len(tails)
        for one, other in itertools.combinations(range(len(tails)), 2):
            if (tails[one], heads[one], reverses[one], reverses[other]) == (heads[other], tails[other], -1, -1):
                reverses[one], reverses[other] = other, one
        forward = [edge for edge, reverse in enumerate(reverses) if not 0 <= reverse < edge]
        places = [(draw.choice(forward[:5]), draw.choice(SIXTEENTHS) / 16) for _ in range(count if forward else 0)]
        if seed % 2:
            self.draw_straight((tails, heads, lengths, times), options)
            places, reverses = self.on_first_edges(places), [-1] * len(tails)
        rows = np.array([(edge, reverses[edge], fraction, 0, 0, 0) for edge, fraction in places], SPOT)
        self.spots = wc.Spots(rows, self.networks[0]._router.fingerprint)
        self.places = reference.Spots([Spot(*row) for row in rows.tolist()])

    def draw_straight(self, arrays, options):
        """With coordinates, all the edges between two junctions share a line, and a spot lies on them all."""
        points = {junction: {"y": index, "x": index**2} for index, junction in enumerate(self.junctions)}
        edges = [(*ends, {"length": length, "travel_time": time}) for *ends, length, time in zip(*arrays)]
        graph = Graph(points, edges)
        self.networks = [wc.RoadNetwork.from_networkx(graph, **options) for _ in range(2)]
        self.networks[1].prepare()
        self.expected.streets.geography = Geography(graph)

    def on_first_edges(self, places):
        return [(min(self.expected.streets.geography.on_line_of(edge)), fraction) for edge, fraction in places]

    def some(self, most):
        """Places for the network, and the same for the reference."""
        if self.draw.random() < 0.25 or not self.places:
            junctions = self.draw.choices(self.junctions, k=self.draw.randint(1, most))
            return junctions, junctions
        picked = self.draw.choices(range(len(self.places)), k=self.draw.randint(1, most))
        return self.spots[picked], self.places[picked]


@given(seeds)
def test_single_trips(seed):
    case = Case(seed, 2)
    for _ in range(4):
        (origin, start), (destination, goal) = ((one[0], other[0]) for one, other in (case.some(1), case.some(1)))
        for network in case.networks:
            assert_same_road_routes(network.fastest(origin, destination), case.expected.fastest(start, goal))


@given(seeds)
def test_efficient_routes(seed):
    case = Case(seed, 2)
    for _ in range(3):
        (origin, start), (destination, goal) = ((one[0], other[0]) for one, other in (case.some(1), case.some(1)))
        expected = case.expected.efficient_routes(start, goal, theta=0.5)
        for network in case.networks:
            assert_same_road_routes(network.efficient_routes(origin, destination, theta=0.5), expected)


@given(seeds)
def test_matrices_and_flows(seed):
    case = Case(seed, 8)
    (origins, starts), (destinations, goals), expected = case.some(20), case.some(20), case.expected
    values = np.array([case.draw.uniform(-1, 5) for _ in case.expected.tails])
    times, sums = expected.matrix(starts, goals), expected.matrix(starts, goals, along=values)
    nearest = case.draw.random() < 0.3
    flows = expected.flows(starts, goals, nearest=nearest)

    def check(network):
        assert network.matrix(origins, destinations).tolist() == times.tolist()
        np.testing.assert_allclose(network.matrix(origins, destinations, along=values), sums, atol=1e-9)
        found = network.flows(origins, destinations, nearest=nearest)
        np.testing.assert_allclose(found.load, flows.load, atol=1e-9)
        assert found.unserved == flows.unserved

    for network in case.networks:
        list(on_every_backend(lambda network=network: check(network)))


@given(seeds)
def test_efficient_flows_are_sums_of_trips(seed):
    case = Case(seed, 6)
    origins, destinations = case.some(18)[0], case.some(18)[0]
    trips = [case.networks[0].efficient_routes(*pair, theta=0.3) for pair in itertools.product(origins, destinations)]
    for network in case.networks:
        load = network.flows(origins, destinations, theta=0.3).load
        np.testing.assert_allclose(load, sum(trip.share() for trip in trips), atol=1e-9)


@pytest.mark.parametrize("outward", [False, True])
@given(seed=seeds)
def test_fields(seed, outward):
    case = Case(seed, 5)
    (places, sources), limit = case.some(4), case.draw.choice([math.inf, 1, 3.5])
    found = case.networks[0].field(places, outward=outward, limit=limit)
    expected = case.expected.field(sources, outward=outward, limit=limit)
    assert (found.cost.tolist(), found.nearest.tolist()) == (expected.cost.tolist(), expected.nearest.tolist())
    np.testing.assert_allclose(found.log_count, expected.log_count, atol=1e-12)
    for place, junction in [*zip(case.spots, case.places), *zip(*[case.junctions] * 2)]:
        assert_same_road_routes(found.routes(place), expected.routes(junction))


@pytest.mark.parametrize("outward", [False, True])
@given(seed=seeds)
def test_the_stretches_within_a_limit(seed, outward):
    case = Case(seed, 6)
    (places, sources), limit = case.some(3), case.draw.choice([0.3, 2.3, 5.3])
    router, groups = located(case.networks[0]._router, places)
    edges, begins, ends = stretches(router, groups.sites, limit, outward)
    split = Split(case.expected.streets, case.places.listed)
    expected = split.stretches(split.places_of(sources), limit, outward)
    np.testing.assert_allclose(np.c_[edges, begins, ends], np.reshape(expected, (-1, 3)), atol=1e-9)


def test_spots_are_indexed_pickled_and_tied_to_their_network():
    network = wc.RoadNetwork([1, 2], [2, 1], [80, 80], [8, 8])
    spots = wc.Spots(np.array([(0, 1, at, 0, 0, 0) for at in (0.25, 0.5, 1)], SPOT), network._router.fingerprint)
    assert [len(spots[index]) for index in (0, -1, slice(1, None), [], [0, 0], spots.fraction < 1)] == [
        1,
        1,
        2,
        0,
        2,
        2,
    ]
    slower, copied = network.with_times([16, 8]), pickle.loads(pickle.dumps(spots))
    assert slower.matrix([copied[0], 2], copied[:2]).tolist() == [[0, 4], [6, 4]]
    with pytest.raises(ValueError, match="origin has 3 spots; expected one"):
        network.fastest(spots, 1)
    with pytest.raises(ValueError, match="destinations has spots on another network"):
        wc.RoadNetwork([1, 2], [2, 1], [9, 9], [8, 8]).matrix(1, spots)


@pytest.mark.parametrize("origins", [slice(None), slice(900)])
def test_many_spots_on_one_road_need_little_more_than_their_matrix(origins):
    network, fractions = wc.RoadNetwork([1, 2], [2, 1], [1, 1], [1000, 2000]).prepare(), np.arange(1, 1000) / 1000
    spots = wc.Spots(np.array([(0, 1, at, 0, 0, 0) for at in fractions], SPOT), network._router.fingerprint)
    tracemalloc.start()
    try:
        times = network.matrix(spots[origins], spots[:950])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    ahead = 1000 * (fractions[:950] - fractions[origins, None])
    np.testing.assert_allclose(times, np.maximum(ahead, -2 * ahead), atol=1e-9)
    assert peak < 1.3 * times.nbytes


def test_too_many_spots_for_the_memory(monkeypatch):
    network = wc.RoadNetwork([1, 2], [2, 1], [1, 1], [9, 9])
    spots = wc.Spots(np.array([(0, 1, at / 10**4, 0, 0, 0) for at in range(10**4)], SPOT), network._router.fingerprint)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    for call in (network.field, lambda places: network.matrix(1, places), lambda places: network.flows(places, 1)):
        with pytest.raises(wc.TooLargeError, match="9,999 spots"):
            call(spots)
