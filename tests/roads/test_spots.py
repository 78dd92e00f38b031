"""Trips between spots, held to the reference on a network whose edges are split at them."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from road_samples import plain_and_prepared, random_network
from support import on_every_backend, seeds

import waycount as wc
from waycount._roads.reach import stretches
from waycount._roads.spots import SPOT

SIXTEENTHS = [0, 2, 4, 4, 8, 12, 15, 16]


class Case:
    """Each edge takes whole sixteenths of a second, so that no piece is rounded."""

    def __init__(self, seed, count):
        ((tails, heads, lengths, times), options), draw = random_network(seed), random.Random(seed)
        times = [time if time == math.inf else draw.choice([2, 2, 4, 6]) for time in times]
        self.whole = whole = reference.RoadNetwork(tails, heads, lengths, times, **options)
        self.networks, self.draw = plain_and_prepared((tails, heads, lengths, times), options), draw
        reverses = [-1] * len(tails)
        for one, other in itertools.combinations(range(len(tails)), 2):
            if (tails[one], heads[one], reverses[one], reverses[other]) == (heads[other], tails[other], -1, -1):
                reverses[one], reverses[other] = other, one
        forward = [edge for edge, reverse in enumerate(reverses) if not 0 <= reverse < edge]
        places = [(draw.choice(forward[:5]), draw.choice(SIXTEENTHS) / 16) for _ in range(count if forward else 0)]
        rows = np.array([(edge, reverses[edge], fraction, 0, 0, 0) for edge, fraction in places], SPOT)
        self.spots = wc.Spots(rows, self.networks[0]._router.fingerprint)
        self.split = Split(whole, places, reverses)
        self.places = [self.split.junction_at(*place) for place in places]

    def some(self, most):
        """Places for the network, and the same for the split one."""
        if self.draw.random() < 0.25 or not self.places:
            junctions = self.draw.choices(self.whole.every_place, k=self.draw.randint(1, most))
            return junctions, junctions
        picked = self.draw.choices(range(len(self.places)), k=self.draw.randint(1, most))
        return self.spots[picked], [self.places[index] for index in picked]


class Split(reference.RoadNetwork):
    """Its turns are those of the whole network, and at a spot a route only goes on."""

    def __init__(self, whole, places, reverses):
        self.whole, self.parts, self.names = whole, [], {}
        for edge, fraction in places:
            if 0 < fraction < 1:
                name = self.names.setdefault((edge, fraction), 7**20 + len(self.names))
                self.names.setdefault((reverses[edge], 1 - fraction), name) if reverses[edge] >= 0 else None
        for edge in range(len(whole.tails)):
            cuts = sorted({0, 1, *(fraction for on, fraction in self.names if on == edge)})
            self.parts += [(edge, *pair) for pair in itertools.pairwise(cuts)]
        tails, heads = ([self.junction_at(part[0], part[end]) for part in self.parts] for end in (1, 2))
        lengths, times = (
            [values[edge] * (end - begin) for edge, begin, end in self.parts] for values in (whole.lengths, whole.times)
        )
        super().__init__(tails, heads, lengths, times)
        self.per_unit = 1000

    def junction_at(self, edge, fraction):
        return (
            {0: self.whole.tails[edge], 1: self.whole.heads[edge]}.get(fraction)
            if fraction in (0, 1)
            else self.names[edge, fraction]
        )

    def edges_of(self, parts):
        return tuple(self.parts[part][0] for part in parts)

    def cost(self, driven, part):
        turn = 0 if self.parts[part][1] else self.whole.turn_times.get(self.edges_of((*driven[-1:], part)), 0)
        return round(self.times[part] * 1000) + round(turn * 1000)

    def priced(self, state):
        junction, driven = state
        leaving = [part for part, tail in enumerate(self.tails) if tail == junction and self.times[part] < math.inf]
        if junction in self.whole.every_place:
            allowed = self.whole.exits(junction, self.edges_of(driven))
            leaving = [part for part in leaving if self.parts[part][0] in allowed]
        elif driven:
            leaving = [driven[-1] + 1]
        return [((self.heads[part], self.recent((*driven, part))), self.cost(driven, part)) for part in leaving]

    def recent(self, driven):
        """One part for each of the last edges."""
        return (*driven[: -2 if self.parts[driven[-1]][1] else -1], driven[-1])[-self.whole.memory :]

    def on_edges(self, load):
        edges, begins, ends = np.reshape(self.parts, (-1, 3)).T
        return np.bincount(edges.astype(int), load * (ends - begins), len(self.whole.tails))


def assert_same_trip(found, expected, split):
    assert (found.count, found.time) == (expected.count, expected.time)
    assert (found.distance, found.mean_time) == pytest.approx((expected.distance, expected.mean_time), abs=1e-9)
    np.testing.assert_allclose(found.share(), split.on_edges(expected.share()), atol=1e-12)
    for route, parts in zip(found, expected):
        edges = [split.parts[part][0] for at, part in enumerate(parts.edges) if not at or not split.parts[part][1]]
        assert (route.edges.tolist(), route.time) == (edges, parts.time)
        assert route.nodes.tolist() == [node for node in parts.nodes if node in split.whole.every_place]
        assert route.distance == pytest.approx(parts.distance, abs=1e-9)


@given(seeds)
def test_single_trips(seed):
    case = Case(seed, 2)
    for _ in range(4):
        (origin, start), (destination, goal) = ((one[0], other[0]) for one, other in (case.some(1), case.some(1)))
        for network in case.networks:
            assert_same_trip(network.fastest(origin, destination), case.split.fastest(start, goal), case.split)


@given(seeds)
def test_efficient_routes(seed):
    """Any other split would make an edge that lowers the time two parts, of which one may not."""
    case = Case(seed, 1)
    for _ in range(3):
        (origin, start), (destination, goal) = ((one[0], other[0]) for one, other in (case.some(1), case.some(1)))
        expected = case.split.efficient_routes(start, goal, theta=0.5)
        for network in case.networks:
            found = network.efficient_routes(origin, destination, theta=0.5)
            if goal in case.places:
                assert_same_trip(found, expected, case.split)
            assert (found.time, found.count >= expected.count) == (expected.time, True)


@given(seeds)
def test_matrices_and_flows(seed):
    case = Case(seed, 8)
    (origins, starts), (destinations, goals), split = case.some(20), case.some(20), case.split
    values = np.array([case.draw.uniform(-1, 5) for _ in case.whole.tails])
    on_parts = np.array([values[edge] * (end - begin) for edge, begin, end in split.parts])
    times, sums = split.matrix(starts, goals), split.matrix(starts, goals, along=on_parts)
    nearest = case.draw.random() < 0.3
    flows = split.flows(starts, goals, nearest=nearest)

    def check(network):
        assert network.matrix(origins, destinations).tolist() == times.tolist()
        np.testing.assert_allclose(network.matrix(origins, destinations, along=values), sums, atol=1e-9)
        found = network.flows(origins, destinations, nearest=nearest)
        np.testing.assert_allclose(found.load, split.on_edges(flows.load), atol=1e-9)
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
    (places, sources), limit, split = case.some(4), case.draw.choice([math.inf, 1, 3.5]), case.split
    found = case.networks[0].field(places, outward=outward, limit=limit)
    expected, kept = split.field(sources, outward=outward, limit=limit), np.isin(split.junctions, case.whole.junctions)
    assert (found.cost.tolist(), found.nearest.tolist()) == (
        expected.cost[kept].tolist(),
        expected.nearest[kept].tolist(),
    )
    np.testing.assert_allclose(found.log_count, expected.log_count[kept], atol=1e-12)
    for place, junction in [*zip(case.spots, case.places), *zip(*[case.whole.every_place] * 2)]:
        assert_same_trip(found.routes(place), expected.routes(junction), split)


@pytest.mark.parametrize("outward", [False, True])
@given(seed=seeds)
def test_the_stretches_within_a_limit(seed, outward):
    """Each direction of a road counts alone, so a point is reached if the part that it begins or ends is."""
    case = Case(seed, 6)
    (places, sources), limit, split = case.some(3), case.draw.choice([0.3, 2.3, 5.3]), case.split
    router = case.networks[0]._router.including(places=places)
    edges, begins, ends = stretches(router, router.sites_of(places, "places"), limit, outward)
    needed, least = split.needed_for(sources), dict.fromkeys(range(len(split.parts)), math.inf)
    waiting = [(0, (source, ())) for source in sources] if outward else []
    while waiting:
        time, state = waiting.pop()
        for after, price in split.priced(state):
            part = after[1][-1]
            least[part] = min(least[part], time + price - split.times[part] * 1000)
            waiting += [(time + price, after)] * (time + price < limit * 1000)
    for part in [] if outward else least:
        least[part] = needed.get((split.heads[part], (part,)), math.inf)
    covered = [
        max(0, min(1, (limit - least[part] / 1000) / time)) if time < math.inf else 0
        for part, time in enumerate(split.times)
    ]
    np.testing.assert_allclose(
        np.bincount(edges, ends - begins, len(case.whole.tails)), split.on_edges(covered), atol=1e-9
    )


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
