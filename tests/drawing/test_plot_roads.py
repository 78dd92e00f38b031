"""Pictures of fields and flows on roads."""

import io
import pickle

import numpy as np
import pytest

import waycount as wc
from waycount._drawing.geojson import route_features

Figure = pytest.importorskip("matplotlib.figure").Figure


@pytest.fixture
def net():
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from((node, {"x": 8 + node / 100, "y": 50}) for node in (1, 2, 3, 4))
    graph.add_edges_from([(1, 2), (2, 3), (3, 4)], length=700, travel_time=10)
    return wc.RoadNetwork.from_networkx(graph)


def drawn(result):
    figure = Figure()
    ax = wc.plot(result, figure.subplots())
    figure.savefig(io.BytesIO(), format="png")
    heat = ax.collections[-1]
    return ax, {float(line[0, 0]): value for line, value in zip(heat.get_segments(), heat.get_array())}


def test_a_field_colours_the_edges_within_reach(net):
    ax, values = drawn(net.field(1, outward=True, limit=25))
    assert values == {8.01: 5, 8.02: 15}
    assert ax.get_title() == "least time, up to 20 s"
    assert ax.lines[-1].get_xydata().tolist() == [[8.01, 50]]


def test_a_field_leaves_a_closed_edge_blank(net):
    assert drawn(net.with_times([10, np.inf, 10]).field([1, 3], outward=True))[1] == {8.01: 5, 8.03: 5}


def test_flows_colour_the_edges_in_use(net):
    ax, values = drawn(pickle.loads(pickle.dumps(net.with_times([10, 10, np.inf]).flows([1, 2], [3, 4]))))
    assert values == {8.01: 1, 8.02: 2}
    assert ax.get_title() == "load, up to 2; 2 unserved"


def test_empty_results_are_blank(net):
    for result in (net.field([]), net.flows([], []), net.fastest(4, 1), net.fastest(1, 1)):
        assert drawn(result)[1] == {}


def test_coordinates_are_needed():
    net = wc.RoadNetwork([1], [2], [1], [1])
    for result in (net.field(1), net.flows(1, 2), net.fastest(1, 2)):
        with pytest.raises(ValueError, match=r"plot\(\) needs a network with geographic"):
            wc.plot(result)


@pytest.fixture
def forked():
    """From 1 to 6, most routes pass 2. Those by 4 and by 5 are the fastest, and that by 5 is the shorter."""
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from((node, {"x": 8 + node / 100, "y": 50 + node % 2 / 100}) for node in range(1, 8))
    edges = [(1, 2, 50), (2, 3, 5), (2, 7, 5), (2, 6, 15), (3, 6, 10), (7, 6, 10), (1, 4, 10), (4, 6, 10), (5, 6, 10)]
    graph.add_edges_from((tail, head, {"length": 700, "travel_time": time}) for tail, head, time in edges)
    graph.add_edge(1, 5, length=600, travel_time=10)
    return wc.RoadNetwork.from_networkx(graph)


@pytest.mark.parametrize("query", ["fastest", "efficient_routes"])
def test_the_route_drawn_has_the_time_and_distance_in_the_title(forked, query):
    routes = getattr(forked, query)(1, 6)
    assert 5 not in routes.central().nodes
    ax, _ = drawn(routes)
    (line,) = (line for line in ax.lines if line.get_label() == "fastest route")
    assert line.get_xdata().tolist() == pytest.approx([8.01, 8.05, 8.06])
    assert ax.get_title().endswith("20.0 s, 1300 m")
    edges = [feature["properties"] for feature in route_features(routes)]
    assert {(edge["from"], edge["to"]) for edge in edges if edge["fastest"]} == {(1, 5), (5, 6)}
    assert {edge["edge"] for edge in edges if edge["central"]} == set(routes.central().edges)
