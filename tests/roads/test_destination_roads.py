"""Destination-only roads are no short cuts, and cut nobody off."""

import itertools
import pickle
import random

import numpy as np
import pytest
from road_samples import assert_same_flows, import_osm, short_cut, takes_short_cut

pytest.importorskip("osmium")
LOCAL, ONE_WAY = {"motor_vehicle": "destination"}, {"oneway": "yes"}


def nodes(network, origin, destination):
    (route,) = network.fastest(origin, destination)
    return route.nodes.tolist()


def test_trips_may_start_and_end_on_them(tmp_path):
    network = import_osm(tmp_path, short_cut(LOCAL) | {5: ([13, 3], LOCAL)})
    assert not takes_short_cut(network)
    assert network.efficient_routes(11, 15).count == 1
    assert (nodes(network, 11, 3), nodes(network, 3, 15)) == ([11, 12, 13, 3], [3, 13, 14, 15])
    assert network.fastest(11, 3).time == pytest.approx(network.fastest(11, 3).distance * 3.6 / 30, abs=0.002)
    assert network.nearest(lat=50, lon=8.003) == 3


@pytest.mark.parametrize("one_ways", [[1], [3], [1, 3], [1, 2, 3, 4]])
def test_among_one_way_streets(tmp_path, one_ways):
    ways = {way: (path, tags | ONE_WAY if way in one_ways else tags) for way, (path, tags) in short_cut(LOCAL).items()}
    assert not takes_short_cut(import_osm(tmp_path, ways))


def test_where_nothing_else_joins_the_sides(tmp_path):
    assert takes_short_cut(import_osm(tmp_path, short_cut(LOCAL) | {4: ([81, 82], {})}))
    assert takes_short_cut(import_osm(tmp_path, short_cut(LOCAL), node_tags={42: {"barrier": "bollard"}}))
    network = import_osm(tmp_path, short_cut(LOCAL) | {4: ([12, 42, 44, 14], ONE_WAY)})
    assert takes_short_cut(network, 15, 11)


def test_an_ordinary_street_inside_opens_no_short_cut(tmp_path):
    ways = {1: ([10, 11], {}), 2: ([11, 12], LOCAL), 3: ([12, 13, 14], {}), 4: ([14, 15], LOCAL), 5: ([15, 16], {})}
    network = import_osm(tmp_path, ways | {6: ([11, 51, 55, 15], {}), 7: ([13, 3], {}), 8: ([51, 61, 65, 55], {})})
    assert nodes(network, 10, 16) == [10, 11, 51, 55, 15, 16]
    assert (nodes(network, 10, 3), nodes(network, 3, 16)) == ([10, 11, 12, 13, 3], [3, 13, 14, 15, 16])


def test_ordinary_approaches_open_no_short_cut(tmp_path):
    ways = {1: ([10, 11, 12], {}), 2: ([12, 14], LOCAL), 3: ([14, 15, 16], {}), 4: ([11, 51, 55, 15], {})}
    network = import_osm(tmp_path, ways)
    for pair in itertools.product([10, 11], [15, 16]):
        assert not {12, 14} & {*nodes(network, *pair), *nodes(network, *pair[::-1])}


def test_a_town_behind_one_keeps_its_own_rule(tmp_path):
    town = {
        5: ([11, 10], LOCAL),
        6: ([10, 60, 70, 71, 61, 60], {}),
        7: ([70, 80, 81, 71], {}),
        8: ([80, 90, 91, 81], {}),
    }
    network = import_osm(tmp_path, short_cut(LOCAL) | town)
    assert not takes_short_cut(network)
    assert 13 not in nodes(network, 60, 15)
    assert network.fastest(10, 15).distance > 1000


def random_town(seed):
    draw, ways = random.Random(seed), {}
    share = draw.choice([0.1, 0.3, 0.6])
    for node, step in itertools.product([10 * row + column for row in range(1, 5) for column in range(4)], (1, 10)):
        if draw.random() < 0.8:
            tags = {"oneway": draw.choice(["no"] * 6 + ["yes", "-1"]), "maxspeed": draw.choice([30, 50])}
            ways[len(ways) + 1] = [node, node + step], tags | (LOCAL if draw.random() < share else {})
    turns = [(a, b) for a, b in itertools.permutations(ways, 2) if ways[a][0][1] in ways[b][0]]
    bans = [({"restriction": "no_left_turn"}, [a], ways[a][0][1], [b]) for a, b in draw.sample(turns, 4)]
    return ways, bans, {draw.choice([21, 22, 32]): {"barrier": "bollard"}}


@pytest.mark.parametrize("seed", range(40))
def test_random_towns(tmp_path, seed):
    ways, bans, node_tags = random_town(seed)
    network = import_osm(tmp_path, ways, bans, node_tags=node_tags)
    plain = {way: (path, tags | {"motor_vehicle": None}) for way, (path, tags) in ways.items()}
    free = import_osm(tmp_path, plain, bans, node_tags=node_tags)
    places = np.intersect1d(network.junctions, free.junctions)
    times, free_times = network.matrix(places), free.matrix(places)
    np.testing.assert_array_equal(np.isfinite(times), np.isfinite(free_times))
    assert (times >= free_times - 0.02).all()
    for origin, destination in itertools.product(places[::4], places[1::4]):
        routes = [tuple(route.edges) for route in network.efficient_routes(origin, destination)]
        assert len(routes) == len(set(routes))
    prepared = pickle.loads(pickle.dumps(import_osm(tmp_path, ways, bans, node_tags=node_tags).prepare()))
    for same in (prepared, prepared.with_times(network.times)):
        np.testing.assert_array_equal(same.matrix(places), times)
        for theta in (None, 0.1):
            assert_same_flows(same.flows(places, theta=theta), network.flows(places, theta=theta))


def test_no_spot_where_the_rule_would_trap_it(tmp_path):
    """Way 3 leads only to a destination-only road, so whoever is on it must be arriving."""
    ways = {1: ([11, 15, 55, 51, 11], {}), 2: ([11, 0], {}), 3: ([15, 17], ONE_WAY), 4: ([17, 57, 55], LOCAL | ONE_WAY)}
    network = import_osm(tmp_path, ways | {5: ([51, 60], {})})
    spots = network.snap(lat=50.001, lon=[8.003, 8.0059])
    assert np.isfinite(network.matrix(spots)).all()


@pytest.mark.parametrize("seed", range(60))
def test_every_spot_can_be_reached_and_left(tmp_path, seed):
    ways, bans, node_tags = random_town(seed)
    # Two dead ends on a ring make a main part that holds most of the junctions.
    ring = [10, 11, 12, 13, 14, 24, 34, 44, 54, 53, 52, 51, 50, 40, 30, 20, 10]
    ways |= {100: (ring, {}), 101: ([10, 0], {}), 102: ([54, 65], {})}
    network = import_osm(tmp_path, ways, bans, node_tags=node_tags)
    north, east = np.random.default_rng(seed).uniform(0, 0.005, (2, 200))
    spots, hub = network.snap(lat=50 + north, lon=8 + east), network.nearest(lat=50.001, lon=8)
    assert np.isfinite(network.matrix(hub, spots)).all()
    assert np.isfinite(network.matrix(spots, hub)).all()
