"""A router's list of arcs has the same least times as its searches."""

import heapq
import math
import random

import numpy as np
import pytest
from hypothesis import given
from road_samples import import_osm, plain_and_prepared, random_network, short_cut, town
from support import seeds

import waycount as wc
from waycount._roads.snapping.spots import SPOT
from waycount._routes.trips import located


def spots_at(network, places):
    """Each is an edge, its reverse or -1, and a fraction."""
    return wc.Spots(np.array([(*place, 0, 0, 0) for place in places], SPOT), network._router.fingerprint)


def random_spots(network, draw, count):
    """They crowd a few roads. No two are within a tick, unless an edge has only one."""
    ends, places = list(zip(network.tails.tolist(), network.heads.tolist())), []
    reverses = {}
    for edge in draw.sample(range(len(ends)), min(len(ends), 6)):
        taken = {edge, *reverses, *reverses.values()}
        if edge not in reverses.values():
            opposed = [other for other, pair in enumerate(ends) if pair == ends[edge][::-1] and other not in taken]
            reverses[edge] = draw.choice([*opposed, -1])
    for edge in draw.choices(list(reverses), k=count):
        places.append((edge, reverses[edge], draw.randint(0, 16) / 16))
    return spots_at(network, places)


def least_times(arcs, origin):
    """Dijkstra's search, to every site."""
    least, waiting, seen = np.full(len(arcs.starts), math.inf), [(0.0, arcs.starts[origin])], set()
    while waiting:
        time, node = heapq.heappop(waiting)
        if node not in seen:
            seen.add(node)
            least[arcs.sites[node]] = min(least[arcs.sites[node]], time)
            for arc in range(arcs.firsts[node], arcs.firsts[node + 1]):
                heapq.heappush(waiting, (time + arcs.costs[arc], arcs.heads[arc]))
    return least


def listed(network, places):
    router, groups = located(network._router, places)
    return router, router.arcs(), groups.sites


def assert_arcs_give_the_matrix(network, places):
    _, arcs, sites = listed(network, places)
    found = [least_times(arcs, site)[sites] for site in sites]
    np.testing.assert_allclose(found, network.matrix(places), rtol=1e-12)
    assert (arcs.heads < arcs.inner).all()
    assert np.isfinite(arcs.costs).all()
    assert arcs.starts.tolist() == list(range(arcs.inner, len(arcs.places)))
    assert (arcs.places[: arcs.inner] >= 0).all()
    assert (arcs.places[arcs.inner :] == -1).all()
    assert [array.dtype for array in arcs[:6]] == ["i8", "i4", "f8", "i4", "i4", "i4"]


@given(seeds)
def test_between_junctions(seed):
    arrays, options = random_network(seed)
    network = wc.RoadNetwork(*arrays, **options)
    assert_arcs_give_the_matrix(network, network.junctions)


@given(seeds)
def test_between_spots_and_junctions(seed):
    for arrays, options in (random_network(seed), town(4, seed)):
        network = wc.RoadNetwork(*arrays, **options)
        spots = random_spots(network, random.Random(seed), 10)
        assert_arcs_give_the_matrix(network, [*spots, *network.junctions.tolist()])


def test_with_destination_only_roads(tmp_path):
    pytest.importorskip("osmium")
    network = import_osm(tmp_path, short_cut({"access": "destination"}))
    assert network.fastest(11, 15).distance > 900
    spots = network.snap(lat=[50.001] * 4 + [50.004], lon=[8.0015, 8.0025, 8.0035, 8.0045, 8.003])
    assert len(network._router.arcs().places) > len(network.tails) + len(network.junctions)
    assert_arcs_give_the_matrix(network, network.junctions)
    assert_arcs_give_the_matrix(network, [*spots, *network.junctions.tolist()])


def test_a_road_is_cut_at_its_spots():
    network = wc.RoadNetwork([1, 2], [2, 1], [80, 80], [8, 16], turn_times={(0, 1): 100})
    router, arcs, _ = listed(network, spots_at(network, [(0, 1, 0.75), (0, 1, 0.25)]))
    assert arcs.places.tolist() == [0, 1, 0, 0, 1, 1, -1, -1, -1, -1]
    assert arcs.sites.tolist() == [1, 0, 3, 2, 2, 3, 0, 1, 2, 3]
    assert arcs.spans[:6].tolist() == [[0.75, 1], [0.75, 1], [0, 0.25], [0.25, 0.75], [0, 0.25], [0.25, 0.75]]
    along = [(0, 4, 104), (1, 2, 2), (2, 3, 4), (3, 0, 2), (4, 5, 8), (5, 1, 4)]
    starting = [(6, 2, 2), (7, 4, 4), (8, 0, 2), (8, 5, 8), (9, 3, 4), (9, 1, 4)]
    assert list(zip(arcs.tails, arcs.heads, arcs.costs)) == along + starting
    assert router.node_order(arcs).tolist() in ([2, 3, 0, 4, 5, 1], [4, 5, 1, 2, 3, 0])


def test_spots_within_a_tick_add_nothing_to_other_trips():
    network = wc.RoadNetwork([1], [2], [80], [8])
    _, arcs, _ = listed(network, spots_at(network, [(0, -1, 0.5), (0, -1, 0.500001)]))
    assert least_times(arcs, 0).tolist() == [0, 8, 4, 4]


@given(seeds)
def test_the_order_of_elimination(seed):
    plain, prepared = plain_and_prepared(*town(4, seed))
    states = prepared._router.contents.hierarchy.ranks.argsort().tolist()
    spots = random_spots(plain, random.Random(seed), 10)
    for network in (plain, prepared):
        assert network._router.node_order(network._router.arcs()).tolist() == states
        router, arcs, _ = listed(network, spots)
        order = router.node_order(arcs).tolist()
        assert sorted(order) == list(range(arcs.inner))
        assert [node for node in order if node < len(states)] == states
        for node, following in zip(order, [*order[1:], None]):
            assert node < len(states) or arcs.heads[arcs.firsts[node]] == following


def test_other_times_share_the_order(monkeypatch):
    network = plain_and_prepared(*town(4, 1))[0]
    order = network._router.node_order(network._router.arcs())
    monkeypatch.delattr("waycount._roads.hierarchy.effort.choose_ranks")
    slower = network.with_times(2 * network.times)._router
    assert slower.node_order(slower.arcs()).tolist() == order.tolist()


def test_a_network_without_roads():
    router = wc.RoadNetwork([], [], [], [])._router
    arcs = router.arcs()
    assert (arcs.firsts.tolist(), arcs.inner, router.node_order(arcs).tolist()) == ([0], 0, [])
