"""`snap`, `nearest(within=)` and `isochrone`."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest
import reference
from reference.geography import metres_to_arcs
from road_samples import TWO_CROSSINGS, import_osm

import waycount as wc
from waycount._roads.network import contents_of
from waycount._roads.shapes import on_sphere, part_of
from waycount._roads.street_data import Texts


@pytest.fixture
def imported(tmp_path):
    pytest.importorskip("osmium")
    return lambda extra: import_osm(tmp_path, TWO_CROSSINGS | extra)


class Shape:
    def __init__(self, points):
        self.coords = points[:, ::-1].tolist()


@pytest.mark.parametrize(("centre", "spread"), [((41, -8), 0.01), ((60, 180), 0.05), ((0, 180), 25), ((89.9, 0), 0.09)])
def test_against_brute_force(centre, spread):
    graph, generator = pytest.importorskip("networkx").MultiDiGraph(), np.random.default_rng(1)
    points = centre + generator.uniform(-spread, spread, (420, 2))
    points[:, 1] = (points[:, 1] + 180) % 360 - 180
    for node in range(90):
        graph.add_node(node, y=points[3 * node, 0], x=points[3 * node, 1])
    for node in range(90):
        shape = points[(3 * node + np.arange(4)) % 270]
        graph.add_edge(node, (node + 1) % 90, length=1, travel_time=1, geometry=Shape(shape))
        if node % 2:
            graph.add_edge((node + 1) % 90, node, length=1, travel_time=1, geometry=Shape(shape[::-1]))
    network, targets = wc.RoadNetwork.from_networkx(graph), points[270:]
    spots = network.snap(lat=targets[:, 0], lon=targets[:, 1], within=math.inf)
    corners = on_sphere(points[:270])
    expected = [metres_to_arcs(target, corners, np.roll(corners, -1, 0)).min() for target in on_sphere(targets)]
    np.testing.assert_allclose(spots.distance, expected, atol=1e-4)
    shape_of = contents_of(network).geography.shape_of
    for edge, reverse, fraction, lat, lon, _ in spots._rows.tolist():
        assert math.dist(on_sphere(part_of(shape_of(edge), 0, fraction)[-1]), on_sphere((lat, lon))) < 1e-4
        if reverse < 0:
            assert not graph.has_edge(network.heads[edge], network.tails[edge])
        else:
            assert edge < reverse and (shape_of(edge) == shape_of(reverse)[::-1]).all()
    within = np.median(expected)
    first = np.argmax(np.greater(expected, within))
    for call in (network.snap, network.nearest):
        with pytest.raises(ValueError, match=rf"lat\[{first}\]=.*75 of 150"):
            call(lat=targets[:, 0], lon=targets[:, 1], within=within)


def test_a_spot_at_a_junction_is_that_junction(imported):
    network = imported({})
    spots = network.snap(lat=50.002, lon=[8.002, 8.00200005, 8.005, 8.003])
    assert set(spots.fraction[:3]) <= {0, 1} and spots.fraction[3] == pytest.approx(0.5)
    np.testing.assert_array_equal(network.matrix(spots[:3]), network.matrix([22, 22, 25]))
    assert len(network.snap(lat=[], lon=[])) == 0


def test_only_roads_that_can_be_reached_and_left(imported):
    network = imported({8: ([25, 27], {"oneway": "yes"}), 9: ([47, 48], {})})
    assert network.snap(lat=[50.002, 50.004], lon=8.007).lon.tolist() == [8.005, 8.004]


def test_closures(imported):
    network = imported({})
    spot = network.snap(lat=50.002, lon=8.0048)
    one_way = network.with_times(np.where(network.heads == 25, math.inf, 1))
    closed = network.with_times(np.where((network.tails == 25) | (network.heads == 25), math.inf, 1))
    for each in (closed, one_way, closed):
        assert each.snap(lat=50.002, lon=8.0048).lon == pytest.approx([8.004], abs=1e-6)
    assert network.snap(lat=50.002, lon=8.0048).fraction == spot.fraction
    with pytest.raises(ValueError, match="no road to snap to"):
        network.with_times(network.times * math.inf).snap(lat=50.002, lon=8.003)


def test_a_street_with_no_turning_place_counts():
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from((node, {"x": node / 1000, "y": node % 2 / 1000}) for node in range(4))
    graph.add_edges_from([(0, 1), (1, 2), (2, 0), (2, 3), (3, 2)], length=1, travel_time=1)
    network = wc.RoadNetwork.from_networkx(graph, banned=[(3, 4)])
    spot = network.snap(lat=0.0005, lon=0.0025)
    assert network.matrix([0, spot]).tolist() == [[0, 2.5], [1.5, 0]]


def test_no_spot_on_a_motorway(imported):
    contents = contents_of(imported({}))
    codes = ((contents.streets.tails == 25) | (contents.streets.heads == 25)).astype(np.int32)
    geography = contents.geography._replace(highways=Texts(("residential", "motorway"), codes))
    network = wc.RoadNetwork._of(contents._replace(geography=geography))
    assert network.snap(lat=50.002, lon=8.0048).lon.tolist() == [8.004]
    with pytest.raises(ValueError, match="outside the map"):
        network.nearest(lat=50.002, lon=8.005, within=50)


def test_within_is_measured_to_the_road(imported):
    network = imported({})
    assert network.nearest(lat=50.0021, lon=8.0029, within=12) == 22
    for within, error in ((10, "11.12 m"), (-1, "within is -1"), (math.nan, "within")):
        for call in (network.snap, network.nearest):
            with pytest.raises(ValueError, match=error):
                call(lat=50.0021, lon=8.0029, within=within)


@pytest.mark.parametrize("outward", [True, False])
def test_isochrone(imported, outward):
    pytest.importorskip("geopandas")
    network = imported({})
    spot, speed = network.snap(lat=50.002, lon=8.003), network.lengths[0] / network.times[0]
    near = network.isochrone(spot, 20 / speed, outward=outward)
    assert near["length"].tolist() == pytest.approx([20, 20], rel=1e-3)
    assert near.to_crs(32632).length.tolist() == pytest.approx([20, 20], rel=0.01)
    assert network.isochrone(22, math.inf, outward=outward)["length"].sum() == pytest.approx(network.lengths.sum())
    nothing = network.isochrone(spot, 0, outward=outward)
    assert nothing.empty and nothing.crs.to_epsg() == 4326 and list(nothing) == list(near)
    with pytest.raises(ValueError, match="limit is -1"):
        network.isochrone(spot, -1)


def two_streets(tags):
    """Way 2 lies 111 m north of way 1. The tags are on its middle third."""
    return {1: ([21, 11, 17, 27], {}), 2: ([21, 23], {}), 3: ([23, 25], tags), 4: ([25, 27], {})}


@pytest.mark.parametrize(
    ("tags", "north", "expected"),
    [
        ({"tunnel": "yes"}, 2, (50.002, 8.003)),
        ({"tunnel": "yes", "bridge": "yes"}, 2, (50.002, 8.003)),
        ({"tunnel": "yes"}, 1.6, (50.001, 8.0039)),
        ({"tunnel": "no"}, 1.6, (50.002, 8.0039)),
        ({"tunnel": "building_passage"}, 1.6, (50.002, 8.0039)),
        ({"bridge": "viaduct"}, 1.63, (50.001, 8.0039)),  # 41 m from the bridge, and 70 m from the street
        ({"bridge": "viaduct"}, 1.64, (50.002, 8.0039)),  # 40 m and 71 m
        ({"bridge": "no"}, 1.63, (50.002, 8.0039)),
    ],
)
def test_tunnels_and_bridges(tmp_path, tags, north, expected):
    pytest.importorskip("osmium")
    network = import_osm(tmp_path, two_streets(tags))
    graph = pytest.importorskip("networkx").DiGraph()
    for nodes, given in two_streets(tags).values():
        graph.add_nodes_from((node, {"y": 50 + node // 10 / 1000, "x": 8 + node % 10 / 1000}) for node in nodes)
        graph.add_edges_from([*pairwise(nodes), *pairwise(nodes[::-1])], length=1, travel_time=1, **given)
    made = [each.RoadNetwork.from_networkx(graph) for each in (wc, reference)]
    for each in (network, pickle.loads(pickle.dumps(network)), network.with_times(network.times * 2), *made):
        spot = each.snap(lat=50 + north / 1000, lon=8.0039)
        assert (*spot.lat, *spot.lon) == pytest.approx(expected, abs=1e-6)


def test_within_is_the_true_distance_to_a_bridge(tmp_path):
    pytest.importorskip("osmium")
    network = import_osm(tmp_path, two_streets({"bridge": "yes"}))
    assert network.snap(lat=50.002, lon=8.0032, within=1).distance == pytest.approx([0], abs=0.01)
    assert network.snap(lat=50.002, lon=8.0032).distance == pytest.approx([14.3], abs=0.1)


def test_a_tunnel_lends_its_speed_to_no_street(tmp_path):
    pytest.importorskip("osmium")
    network = import_osm(tmp_path, two_streets({"tunnel": "yes", "maxspeed": "100"}))
    trip = network.fastest(*network.snap(lat=50.001, lon=[8.003, 8.004]))
    assert trip.time == pytest.approx(trip.distance * 3.6 / 30, abs=0.002)


@pytest.mark.parametrize(("tags", "seconds"), [({}, 45), ({"tunnel": "yes"}, 200), ({"highway": "motorway"}, 200)])
def test_a_street_that_is_drawn_twice(tags, seconds):
    graph = pytest.importorskip("networkx").MultiDiGraph()
    graph.add_nodes_from([(1, {"x": 0, "y": 0}), (2, {"x": 0.009, "y": 0})])
    graph.add_edge(1, 2, length=1000, travel_time=900)
    graph.add_edge(2, 1, length=1000, travel_time=90, **tags)
    graph.add_edge(2, 1, length=1000, travel_time=400)
    graph.add_edge(2, 1, length=1000, travel_time=2, geometry=Shape(np.array([[0, 0.009], [0.001, 0.004], [0, 0]])))
    for each in (wc, reference):
        network = each.RoadNetwork.from_networkx(graph, u_turns=True)
        assert network.fastest(network.snap(lat=0, lon=0.0045), 1).time == pytest.approx(seconds)
