"""Lines and polygons as places on roads, held to the reference."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from support import seeds

import waycount as wc
from waycount._routes.trips import located

shapely, nx = pytest.importorskip("shapely"), pytest.importorskip("networkx")
STEP = 2**-10  # degrees between streets, so that eighths of it are exact


def streets(side, draw=None, lat=0, lon=0):
    graph = nx.DiGraph()
    plan = nx.grid_2d_graph(side, side)
    for row, column in plan:
        graph.add_node(10 * row + column, y=lat + STEP * row, x=(lon + STEP * column + 180) % 360 - 180)
    for (a, b), (c, d) in plan.to_directed().edges:
        is_inner = 0 < a + c < 2 * side - 2 and 0 < b + d < 2 * side - 2
        if not (draw and is_inner and draw.random() < 0.15):
            graph.add_edge(10 * a + b, 10 * c + d, length=100, travel_time=draw.choice([8, 8, 16]) if draw else 8)
    return graph


def at(*numbers):
    return [STEP * number for number in numbers]


class Case:
    """Each shape meets the roads at eighths of an edge, so that no time is rounded and ties abound."""

    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        graph = streets(4, draw)
        edges = list(graph.edges)
        turns = [(i, j) for i, one in enumerate(edges) for j, other in enumerate(edges) if one[1] == other[0]]
        options = {"turn_times": dict.fromkeys(draw.sample(turns, 10), 1), "banned": draw.sample(turns, 2)}
        self.expected = reference.RoadNetwork.from_networkx(graph, **options)
        self.networks = [wc.RoadNetwork.from_networkx(graph, **options) for _ in range(2)]
        self.networks[1].prepare()
        self.roads = shapely.MultiLineString(
            [np.flip(self.expected.streets.geography.shapes[edge], -1) for edge in self.expected.usable_edges]
        )

    def shape(self):
        draw = self.draw
        while True:
            x, y = draw.randint(-2, 24) / 8, draw.randint(-2, 24) / 8
            wide, high = draw.randint(1, 12) / 8, draw.randint(1, 12) / 8
            box = shapely.box(*at(x, y, x + wide, y + high))
            shape = draw.choice(
                [
                    box,
                    box,
                    box.difference(box.buffer(-STEP / 8)),
                    box.union(shapely.box(*at(y, x, y + 0.5, x + 0.5))),
                    shapely.LineString([at(x, y), at(x + wide, y), at(x + wide, y + high)]),
                    shapely.Point(at(round(x), y)),
                ]
            )
            if shape.intersects(self.roads):
                return shape

    def shapes(self, most):
        return [self.shape() for _ in range(self.draw.randint(1, most))]


def assert_same_set(found, expected):
    assert (found.count, found.time) == (expected.count, expected.time)
    for name in ("distance", "mean_time", "log_count"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name), abs=1e-5), name
    np.testing.assert_allclose(found.share(), expected.share(), atol=1e-7)
    if expected.time == 0:  # the one route may lie anywhere in the overlap
        assert len(found[0].edges) == 0
        return

    def listed(routes):
        return sorted((r.nodes.tolist(), r.edges.tolist(), round(r.distance, 3), r.time) for r in routes)

    assert listed(found) == listed(expected)
    if found:
        assert listed([found.central()])[0] in listed(expected)
        assert listed(found.sample(1, rng=1))[0] in listed(expected)
        assert found[0].coordinates.shape[1] == 2


@given(seeds)
def test_single_trips(seed):
    case = Case(seed)
    origin, destination = case.shape(), case.shape()
    fastest = case.expected.fastest(origin, destination)
    efficient = case.expected.efficient_routes(origin, destination, theta=0.1)
    for network in case.networks:
        assert_same_set(network.fastest(origin, destination), fastest)
        assert_same_set(network.efficient_routes(origin, destination, theta=0.1), efficient)


@given(seeds)
def test_matrices_and_flows(seed):
    case = Case(seed)
    origins, destinations = case.shapes(4), case.shapes(4)
    values = np.array([case.draw.uniform(-1, 5) for _ in case.expected.tails])
    options = {"nearest": case.draw.random() < 0.3, "theta": case.draw.choice([None, None, 0.1])}
    times, sums = (case.expected.matrix(origins, destinations, along=along) for along in (None, values))
    flows = case.expected.flows(origins, destinations, **options)
    for network in case.networks:
        assert network.matrix(origins, destinations).tolist() == times.tolist()
        np.testing.assert_allclose(network.matrix(origins, destinations, along=values), sums, atol=1e-6)
        found = network.flows(origins, destinations, **options)
        np.testing.assert_allclose(found.load, flows.load, atol=1e-6)
        assert found.unserved == flows.unserved


@given(seeds)
def test_fields_and_isochrones(seed):
    pytest.importorskip("geopandas")
    case = Case(seed)
    places, end, outward = case.shapes(3), case.shape(), case.draw.random() < 0.5
    expected, reached = (
        case.expected.field(places, outward=outward),
        case.expected.isochrone(places, 9.5, outward=outward),
    )
    for network in case.networks:
        found = network.field(places, outward=outward)
        assert (found.cost.tolist(), found.nearest.tolist()) == (expected.cost.tolist(), expected.nearest.tolist())
        np.testing.assert_allclose(found.log_count, expected.log_count, atol=1e-9)
        assert_same_set(found.routes(end), expected.routes(end))
        columns = ["edge", "begin", "end"]
        np.testing.assert_allclose(
            network.isochrone(places, 9.5, outward=outward)[columns], reached[columns], atol=1e-6
        )


@given(seeds)
def test_shapes_in_any_position(seed):
    """Far from the equator, slanting, and mostly off the roads."""
    draw, graph = random.Random(seed), streets(4, random.Random(seed), lat=60, lon=10)
    shapes = []
    for _ in range(4):
        x, y, size = draw.uniform(-1, 4), draw.uniform(-1, 4), draw.choice([0.1, 0.3, 2])
        corners = [at(x + draw.uniform(-size, size), y + draw.uniform(-size, size)) for _ in range(3)]
        shapes.append(draw.choice([shapely.Polygon, shapely.LineString])(np.add(corners, (10, 60))))
    expected = reference.RoadNetwork.from_networkx(graph).matrix(shapes)
    np.testing.assert_allclose(wc.RoadNetwork.from_networkx(graph).prepare().matrix(shapes), expected, atol=0.01)


@pytest.fixture
def town():
    return wc.RoadNetwork.from_networkx(streets(4))


def test_a_shared_border_costs_nothing_however_it_rounds(town):
    for slant in np.linspace(0.01, 0.4, 20):
        border = [at(0.3, -0.4), at(0.3 + slant, 0.7)]
        west, east = shapely.Polygon([*border, at(0.1, 0)]), shapely.Polygon([*border[::-1], at(0.9, 0)])
        assert town.matrix([west, east]).tolist() == [[0, 0], [0, 0]]
        assert town.fastest(shapely.MultiLineString([border, border[::-1]]), 3).count == 1


def test_a_spot_inside_a_shape_is_part_of_it(town):
    park, spot = shapely.box(*at(0.25, -0.5, 0.75, 0.5)), town.snap(lat=0, lon=STEP / 2)
    assert town.matrix(spot, park).tolist() == town.matrix(park, spot).tolist() == [[0]]
    assert (town.fastest(park, spot).time, town.field(park).routes(spot).time) == (0, 0)


def test_rims(town):
    park, path = shapely.box(*at(0.5, 0.5, 1.5, 1.5)), shapely.LineString([at(2, 0.5), at(2, 1.5)])
    everything = shapely.box(*at(-1, -1, 4, 4))
    groups = located(town._router, [park, path, shapely.Point(at(1.25, 1)), everything])[1]
    edges = groups.edges()
    rims = [groups.rims[first:end].tolist() for first, end in itertools.pairwise(edges)]
    assert sorted(rims[0]) == [False] * 2 + [True] * 4  # its junction and the point are inside
    assert rims[1:] == [[True] * 3, [True], [True] * (16 + 7)]


def test_no_spot_lies_in_a_tunnel():
    graph = streets(4)
    for edge in ((11, 12), (12, 11)):
        graph.edges[edge]["tunnel"] = "yes"
    net = wc.RoadNetwork.from_networkx(graph)
    assert net.matrix(shapely.box(*at(1.25, 0.9, 1.5, 1.1)), 11)[0, 0] <= 0.8  # at the street to the west


def test_closed_roads_are_passed_over(town):
    closed = town.with_times(np.where(np.isin(town.tails, [11, 12]) & np.isin(town.heads, [11, 12]), math.inf, 8))
    gate = shapely.LineString([at(1.5, 0.25), at(1.5, 1.25)])
    assert (town.matrix(gate, 11).item(), closed.matrix(gate, 11).item()) == (4, 12)


def test_across_the_antimeridian():
    net = wc.RoadNetwork.from_networkx(streets(4, lon=180 - 1.5 * STEP))
    for lon in (180, -180):
        park = shapely.box(lon - STEP / 4, -STEP / 2, lon + STEP / 4, STEP / 2)
        assert net.matrix(park, [0, 1, 2, 3]).tolist() == [[10, 2, 2, 10]]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (shapely.box(1, 1, 2, 2), r"origins\[1\]: lat=1.0, lon=1.0 is outside the map.*too far: 2 of"),
        (shapely.box(5e5, 4e6, 6e5, 5e6), r"origins\[1\] has x=600000, y=4000000.*\(1 more like it\).*CRS"),
        (shapely.Polygon(), r"origins\[1\] is empty.*\(1 more like it\)"),
        (None, r"origins\[1\] is missing.*\(1 more like it\)"),
    ],
)
def test_bad_shapes(town, bad, message):
    with pytest.raises(ValueError, match=message):
        town.matrix([shapely.box(*at(0, 0, 1, 1)), bad, bad])


def test_shapes_need_coordinates():
    with pytest.raises(ValueError, match=r"origins: a shape as a place needs a network with geographic coordinates"):
        wc.RoadNetwork([1], [2], [1], [1]).matrix(shapely.box(0, 0, 1, 1))
