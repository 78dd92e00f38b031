"""Where routes and edges lie on the map."""

import math
import pickle

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text

import waycount as wc


def points(*nodes):
    return [(50 + node // 10 / 1000, 8 + node % 10 / 1000) for node in nodes]


@pytest.fixture(params=["imported", "file", "pickle", "times"])
def network(request, tmp_path):
    pytest.importorskip("osmium")
    (tmp_path / "map.osm").write_text(osm_text(TWO_CROSSINGS | {4: ([22, 23], {}), 2**40: ([23, 24], {})}), "utf-8")
    network = wc.RoadNetwork.from_osm(tmp_path / "map.osm")
    network.save(tmp_path / "net")
    return {
        "imported": network,
        "file": wc.RoadNetwork.load(tmp_path / "net"),
        "pickle": pickle.loads(pickle.dumps(network)),
        "times": network.with_times(network.times * 2),
    }[request.param]


def test_coordinates(network):
    for nodes in ([21, 22, 23, 24, 34], [14, 24, 23, 22], [22]):
        route = network.fastest(nodes[0], nodes[-1])[0]
        copied = pickle.loads(pickle.dumps(route))
        for each in (route, copied, pickle.loads(pickle.dumps(copied)), network.field(nodes[-1]).routes(nodes[0])[0]):
            assert isinstance(each, wc.RoadRoute)
            np.testing.assert_allclose(each.coordinates, points(*nodes), rtol=1e-12)


def test_a_route_without_coordinates_is_four_fields():
    network = wc.RoadNetwork([0, 1], [1, 2], [3, 4], [1, 2])
    route = network.fastest(0, 2)[0]
    for each in (route, pickle.loads(pickle.dumps(route))):
        nodes, edges, distance, time = each
        assert (nodes.tolist(), edges.tolist(), distance, time) == ([0, 1, 2], [0, 1], 7, 3)
        assert list(each._asdict()) == ["nodes", "edges", "distance", "time"]
        with pytest.raises(ValueError, match="geographic"):
            _ = each.coordinates


def test_geodataframe(network):
    pytest.importorskip("geopandas")
    load = network.flows(21, 25)
    frame = network.to_geodataframe(load=load)
    assert frame.crs.to_epsg() == 4326
    columns = {"tail": network.tails, "head": network.heads, "length": network.lengths, "time": network.times}
    for name, values in (columns | {"load": load.load}).items():
        np.testing.assert_array_equal(frame[name], values)
    for nodes, ways in (([21, 22], (1,)), ([22, 23, 24], (4, 2**40)), ([24, 23, 22], (2**40, 4))):
        (edge,) = network.fastest(nodes[0], nodes[-1])[0].edges
        assert frame["osm_ways"][edge] == ways
        np.testing.assert_allclose(np.fliplr(frame.geometry[edge].coords), points(*nodes), rtol=1e-12)
    with pytest.raises(ValueError, match=r"'speed' has the shape \(2,\)"):
        network.to_geodataframe(speed=[1, 2])
    with pytest.raises(ValueError, match="'time' is there already"):
        network.to_geodataframe(time=network.times)


def test_geodataframe_without_ways():
    pytest.importorskip("geopandas")
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from([(1, {"x": 8, "y": 50}), (2, {"x": 8.1, "y": 50})])
    graph.add_edges_from([(1, 2), (2, 1)], length=1, travel_time=math.inf)
    frame = wc.RoadNetwork.from_networkx(graph).to_geodataframe()
    assert (frame["osm_ways"].tolist(), frame["time"].tolist()) == ([(), ()], [math.inf] * 2)
    with pytest.raises(ValueError, match="geographic"):
        wc.RoadNetwork([1], [2], [1], [1]).to_geodataframe()


def test_nearest_ignores_closures(network):
    lat, lon = np.transpose(points(*network.junctions.tolist()))
    closed = network.with_times(np.where(network.heads == 22, math.inf, 1))
    for each in (closed, pickle.loads(pickle.dumps(closed)), network):
        assert each.nearest(lat=lat, lon=lon).tolist() == network.junctions.tolist()
