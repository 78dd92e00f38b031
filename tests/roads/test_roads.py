"""Road networks built from arrays and from NetworkX."""

import concurrent.futures
import math
import pickle
import random
import types

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from road_samples import assert_same_road_routes, grid_network, random_network
from support import random_grid, seeds

import waycount as wc


@settings(max_examples=settings().max_examples * 3)
@given(seeds)
def test_against_the_reference(tmp_path_factory, seed):
    arrays, options = random_network(seed)
    expected, networks = reference.RoadNetwork(*arrays, **options), [wc.RoadNetwork(*arrays, **options)]
    path = tmp_path_factory.getbasetemp() / "random.wcnet"
    wc.RoadNetwork(*arrays, **options).prepare().save(path)
    networks.append(wc.RoadNetwork.load(path))
    draw = random.Random(seed)
    for _ in range(3):
        trip = draw.choice(arrays[0]), draw.choice(arrays[1])
        weighted = {"theta": draw.choice([0.3, 2, 1000])}
        for query, keywords in (("fastest", {}), ("efficient_routes", {}), ("efficient_routes", weighted)):
            answer = getattr(expected, query)(*trip, **keywords)
            for network in networks:
                assert_same_road_routes(getattr(network, query)(*trip, **keywords), answer)


def test_a_grid_gives_the_grids_count():
    grid = random_grid(40, 50, 1, codes=())
    network = grid_network(grid)
    for _ in range(2):
        assert network.fastest(0, 1999).count == wc.count(grid) > 2**64
        network = network.prepare()
    assert grid_network(np.zeros((9, 12))).efficient_routes(0, 107).count == math.comb(19, 8)


def test_many_threads_while_preparing():
    network = grid_network(random_grid(30, 30, 2, codes=()), random.Random(1))
    trips = np.random.default_rng(1).choice(network.tails, (300, 2)).tolist()

    def answer(trip):
        found = network.efficient_routes(*trip)
        return found.count, found.time, found.distance, found.mean_time

    expected = list(map(answer, trips))
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        during = pool.map(answer, trips)
        assert network.prepare() is network
        assert list(during) == list(pool.map(answer, trips)) == expected


def test_a_very_long_ban():
    size = 3000
    network = wc.RoadNetwork(range(size), range(1, size + 1), [1] * size, [1] * size, banned=[range(1, size)])
    assert [network.fastest(*trip).count for trip in ((0, size), (2, size), (0, size - 1))] == [0, 1, 1]


def test_times_tie_in_whole_milliseconds():
    network = wc.RoadNetwork([0, 1, 0, 2], [1, 2, 2, 3], [5, 5, 20, 1], [1.1, 2.2, 3.3004, 0])
    found = network.fastest(0, 3)
    assert (found.count, found.time, found.distance) == (2, 3.301, 11)
    assert repr(found) == "<RoadRoutes: 2 routes, 3.3 s, 11 m>"


def test_no_route_is_an_answer():
    found = wc.RoadNetwork([1], [2], [1], [1]).efficient_routes(2, 1)
    assert (found.count, list(found), found.share().tolist()) == (0, [], [0])
    assert found.time == found.distance == found.mean_time == math.inf


def test_arrays_are_read_only_copies():
    times = np.array([1.0])
    network = wc.RoadNetwork([-(2**63)], [2**63 - 1], [1], times)
    times[0] = 9
    for each in (network, pickle.loads(pickle.dumps(network))):
        assert each.fastest(-(2**63), 2**63 - 1).time == each.times[0] == 1
        with pytest.raises(ValueError, match="read-only"):
            each.heads[0] = 1


LINE = [0, 1], [1, 2], [1, 1], [1, 1]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda m: m.RoadNetwork([0, 1], [1], [1], [1]), ValueError, "2, 1, 1 and 1"),
        (lambda m: m.RoadNetwork([0.5], [1], [1], [1]), TypeError, r"tails\[0\]"),
        (lambda m: m.RoadNetwork(*LINE[:3], [1, -1]), ValueError, r"times\[1\] is -1"),
        (lambda m: m.RoadNetwork(*LINE[:3], [1, math.nan]), ValueError, r"times\[1\] is nan"),
        (lambda m: m.RoadNetwork(*LINE[:2], [math.inf, 1], [1, 1]), ValueError, r"lengths\[0\]"),
        (lambda m: m.RoadNetwork(*LINE, banned=[(0, 1), (1, 0)]), ValueError, r"banned\[1\].*don't join"),
        (lambda m: m.RoadNetwork(*LINE, banned=[(0,)]), ValueError, "two or more"),
        (lambda m: m.RoadNetwork(*LINE, banned=[(0, -1)]), ValueError, "edge -1"),
        (lambda m: m.RoadNetwork(*LINE, banned=(0, 1)), TypeError, r"banned\[0\]"),
        (lambda m: m.RoadNetwork(*LINE, turn_times={(0, 1): -2}), ValueError, "turn_times"),
        (lambda m: m.RoadNetwork(*LINE[:3], [1, -math.inf]), ValueError, r"times\[1\] is -inf"),
        (lambda m: m.RoadNetwork(*LINE, no_through=[1, 7]), ValueError, r"no_through\[1\] is 7"),
        (lambda m: m.RoadNetwork(*LINE).matrix([0, 1, 7]), ValueError, r"origins\[2\] is 7"),
        (lambda m: m.RoadNetwork(*LINE).matrix(0, np.array([2, -1])), ValueError, r"destinations\[1\] is -1"),
        (lambda m: m.RoadNetwork(*LINE).matrix([0, 0.5]), TypeError, r"origins\[1\]"),
        (lambda m: m.RoadNetwork(*LINE).flows([0], [1, 2**70]), ValueError, r"destinations\[1\]"),
        (lambda m: m.RoadNetwork(*LINE).flows([0], [1, 2], [1, -1]), ValueError, "demand"),
        (lambda m: m.RoadNetwork(*LINE).flows([0], [1, 2], [1, 2, 3]), ValueError, "demand"),
        (lambda m: m.RoadNetwork(*LINE).flows(0, 2, theta=-1), ValueError, "theta is -1"),
        (lambda m: m.RoadNetwork(*LINE).efficient_routes(0, 2, theta=math.inf), ValueError, "theta is inf"),
        (lambda m: m.RoadNetwork(*LINE).field([9, 0]), ValueError, r"places\[0\] is 9"),
        (lambda m: m.RoadNetwork(*LINE).field(0, limit=math.nan), ValueError, "limit is nan"),
        (lambda m: m.RoadNetwork(*LINE).field(0).routes(9), ValueError, "place is 9"),
        (lambda m: m.RoadNetwork(*LINE).with_times([1]), ValueError, "times has 1 item"),
        (lambda m: m.RoadNetwork(*LINE).with_times([1, math.nan]), ValueError, r"times\[1\] is nan"),
        (lambda m: m.RoadNetwork(*LINE).with_times([-1, 1]), ValueError, r"times\[0\] is -1"),
        (lambda m: m.RoadNetwork(*LINE).fastest(0, 7), ValueError, "destination is 7"),
        (lambda m: m.RoadNetwork(*LINE).efficient_routes(2**70, 1), ValueError, "origin"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call(wc)
    with pytest.raises(error):
        call(reference)


def test_ids_and_sizes_beyond_the_limits():
    with pytest.raises(ValueError, match=r"tails\[0\].*64-bit"):
        wc.RoadNetwork(np.uint64([2**63]), [1], [1], [1])
    with pytest.raises(wc.TooLargeError, match="turns"):
        wc.RoadNetwork(*np.zeros((4, 10**6), int))


@pytest.fixture
def osmnx_graph():
    graph = pytest.importorskip("networkx").MultiDiGraph(crs="epsg:4326")
    for node, x in ((5_000_000_003, -8.60), (5_000_000_001, -8.61), (7, -8.62), (99, -8.63)):
        graph.add_node(node, x=x, y=41.15, street_count=2)
    bend = types.SimpleNamespace(coords=[(-8.60, 41.15), (-8.605, 41.16), (-8.61, 41.15)])
    graph.add_edge(5_000_000_003, 5_000_000_001, length=900.0, travel_time=60.0, osmid=[1, 2], geometry=bend)
    graph.add_edge(5_000_000_001, 7, length=830.0, travel_time=50.0, oneway=True)
    graph.add_edge(5_000_000_003, 5_000_000_001, length=840.0, travel_time=60.0)
    return graph


def test_from_networkx(osmnx_graph):
    network = wc.RoadNetwork.from_networkx(osmnx_graph)
    assert list(zip(network.tails, network.heads)) == [edge[:2] for edge in osmnx_graph.edges]
    found = network.fastest(network.nearest(lat=41.151, lon=-8.599), 7)
    assert (found.count, found.time, found.distance) == (2, 110, 1670)
    assert network.fastest(7, 99).count == 0
    assert wc.RoadNetwork.from_networkx(osmnx_graph, banned=[(1, 2)]).fastest(5_000_000_003, 7).distance == 1730


def test_bad_graphs(osmnx_graph):
    with pytest.raises(ValueError, match="undirected"):
        wc.RoadNetwork.from_networkx(osmnx_graph.to_undirected())
    with pytest.raises(ValueError, match=r"edge 0.*'seconds'"):
        wc.RoadNetwork.from_networkx(osmnx_graph, time="seconds")
    osmnx_graph.graph["crs"] = "EPSG:32629"
    with pytest.raises(ValueError, match="geographic"):
        wc.RoadNetwork.from_networkx(osmnx_graph).nearest(lat=41.15, lon=-8.6)
    osmnx_graph.add_node("depot")
    with pytest.raises(TypeError, match="'depot'"):
        wc.RoadNetwork.from_networkx(osmnx_graph)


def test_messages_name_the_remedy_in_osmnx(osmnx_graph):
    osmnx_graph.graph["crs"] = "EPSG:32629"
    with pytest.raises(ValueError, match=r"ox\.project_graph\(graph, to_latlong=True\)"):
        wc.RoadNetwork.from_networkx(osmnx_graph).nearest(lat=41.15, lon=-8.6)
    osmnx_graph.add_edge(7, 99, length=1)
    with pytest.raises(ValueError, match=r"from 7 to 99.*add_edge_travel_times\(ox\.add_edge_speeds"):
        wc.RoadNetwork.from_networkx(osmnx_graph)


def test_shapes_run_from_the_tail(osmnx_graph):
    ends, bend = (5_000_000_003, 5_000_000_001), [[41.15, -8.60], [41.16, -8.605], [41.15, -8.61]]
    both_ways = osmnx_graph.to_undirected().to_directed()
    for graph, way in ((osmnx_graph, 1), (osmnx_graph.reverse(), -1), (both_ways, 1), (both_ways, -1)):
        routes = wc.RoadNetwork.from_networkx(graph).fastest(*ends[::way])
        assert [route.coordinates.tolist() for route in routes] == [bend[::way], bend[::2][::way]]


def test_nearest_across_the_date_line():
    graph = pytest.importorskip("networkx").cycle_graph(3000, create_using=pytest.importorskip("networkx").DiGraph)
    points = np.random.default_rng(1).uniform((59.9, 179.8), (60.1, 180.2), (3100, 2))
    for node in graph:
        graph.nodes[node].update(y=points[node, 0], x=(points[node, 1] + 180) % 360 - 180)
    for edge in graph.edges.values():
        edge.update(length=1, travel_time=1)
    network = wc.RoadNetwork.from_networkx(graph)
    lats, lons = np.radians(points[:3000]).T
    expected = []
    for lat, lon in points[3000:]:
        across = np.cos(lats) * math.cos(math.radians(lat)) * np.sin((lons - math.radians(lon)) / 2) ** 2
        closest = np.argmin(np.sin((lats - math.radians(lat)) / 2) ** 2 + across)
        assert network.nearest(lat=lat, lon=(lon + 180) % 360 - 180) == closest
        expected.append(closest)
    lat, lon = points[3000:, 0], (points[3000:, 1] + 180) % 360 - 180
    assert network.nearest(lat=lat.tolist(), lon=lon.tolist()).tolist() == expected
    assert (
        network.nearest(lat=lat.reshape(4, 25), lon=lon.reshape(4, 25)).tolist()
        == np.reshape(expected, (4, 25)).tolist()
    )
    assert network.nearest(lat=[], lon=[]).shape == (0,)
    with pytest.raises(ValueError, match=r"lat\[1\]=nan"):
        network.nearest(lat=[60, math.nan], lon=[180, 180])
    with pytest.raises(ValueError, match=r"shapes \(100,\) and \(99,\)"):
        network.nearest(lat=lat, lon=lon[1:])
