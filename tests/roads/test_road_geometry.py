"""`paths` and `service_areas` on roads."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from reference.geometry import RoadGeometry
from road_samples import town
from support import seeds

import waycount as wc
from waycount._roads import widening

shapely = pytest.importorskip("shapely")
networkx = pytest.importorskip("networkx")
pyproj = pytest.importorskip("pyproj")
pytest.importorskip("geopandas")
pytest.importorskip("rasterio")

SIDE = 5


class Town:
    """A grid of bent streets with few distinct times, so that ties abound."""

    def __init__(self, seed, corner=(41, -8), block=0.002):
        self.draw, self.corner, self.block = random.Random(seed), corner, block
        (tails, heads, lengths, times), options = town(SIDE, seed, 16)
        self.graph = networkx.DiGraph()
        for node in range(SIDE**2):
            self.graph.add_node(node, **dict(zip("xy", self.point(*divmod(node, SIDE)))))
        for tail, head, length, time in zip(tails, heads, lengths, times):
            first, last = np.array([divmod(tail, SIDE), divmod(head, SIDE)])
            bend = (first + last) / 2 + 0.1 * ((tail + head) % 3)
            line = shapely.LineString([self.point(*each) for each in (first, bend, last)])
            time = 16 if seed % 3 == 0 else time
            self.graph.add_edge(tail, head, length=length + tail, travel_time=time, geometry=line)
        self.options = {"no_through": options["no_through"], "u_turns": seed % 2 == 0}
        self.net = wc.RoadNetwork.from_networkx(self.graph, **self.options)
        if self.draw.random() < 0.5:
            self.net.prepare()

    def point(self, row, column):
        return (self.corner[1] + self.block * column + 180) % 360 - 180, self.corner[0] + self.block * row

    def places(self, most=6, with_shapes=True):
        draw, count = self.draw, self.draw.randint(1, most)
        if draw.random() < 0.4:
            return draw.choices(range(SIDE**2), k=count)
        if with_shapes and draw.random() < 0.4:
            corners = [(draw.randrange(SIDE - 1), draw.randrange(SIDE - 1)) for _ in range(count)]
            margin = draw.choice([0, 0.25])
            return [
                shapely.box(*self.point(row - margin, column - margin), *self.point(row + 1, column + 1))
                for row, column in corners
            ]
        size = draw.choice([1, SIDE - 1])  # in one block, many share a road
        lon, lat = np.transpose([self.point(draw.uniform(0, size), draw.uniform(0, size)) for _ in range(count)])
        return self.net.snap(lat=lat, lon=lon, within=math.inf)


def assert_follows_fastest(net, paths, origins, destinations):
    for row in paths.itertuples():
        routes = net.fastest(origins[row.origin], destinations[row.destination])
        assert row.cost == routes.time
        if not routes:
            assert math.isnan(row.length)
            assert row.geometry.is_empty
            continue
        route = routes.central()
        points = route.coordinates[:, ::-1].repeat(1 + (len(route.coordinates) == 1), 0)
        np.testing.assert_allclose(shapely.get_coordinates(row.geometry), points, rtol=0, atol=1e-12)
        assert row.length == pytest.approx(route.distance)


@given(seeds)
def test_paths_are_the_central_routes(seed):
    case = Town(seed)
    for _ in range(3):
        origins, destinations = case.places(), case.places()
        every = list(np.ndindex(len(origins), len(destinations)))
        for pairs in (None, case.draw.choices(every, k=4)):
            paths = case.net.paths(origins, destinations, pairs=pairs, threads=case.draw.choice([1, 2]))
            assert list(zip(paths.origin, paths.destination)) == (pairs or every)
            assert_follows_fastest(case.net, paths, origins, destinations)
    assert_follows_fastest(case.net, case.net.paths(origins), origins, origins)


@given(seeds)
def test_paths_to_the_nearest(seed):
    case = Town(seed)
    for _ in range(3):
        origins, destinations = case.places(12), case.places()
        costs, paths = case.net.matrix(origins, destinations), case.net.paths(origins, destinations, nearest=True)
        assert paths.destination.tolist() == np.where(costs.min(1) < math.inf, costs.argmin(1), -1).tolist()
        assert_follows_fastest(case.net, paths, origins, destinations)


def test_routes_that_tie_from_several_points_of_a_shape():
    case = Town(3)  # all its streets take the same time
    shape = shapely.MultiPoint([case.point(row, 3 - row) for row in range(4)])
    junctions = list(range(SIDE**2))
    assert_follows_fastest(case.net, case.net.paths(shape, junctions), [shape], junctions)


def assert_right_to_a_tenth(area, roads, reach, centre):
    """On the ellipsoid, by a projection that is true around `centre`."""
    assert area.is_valid
    assert area.geom_type == "MultiPolygon"
    assert area.is_empty == roads.empty
    if roads.empty:
        return
    local = pyproj.Proj(proj="aeqd", lon_0=centre[0], lat_0=centre[1], ellps="WGS84")
    lines = shapely.transform(roads.geometry.to_numpy(), lambda points: np.transpose(local(*points.T)))
    drawn = shapely.transform(area, lambda points: np.transpose(local(*points.T)))
    lines = shapely.multilinestrings(lines)
    assert shapely.union_all(shapely.buffer(shapely.get_parts(lines), 1.1 * reach)).covers(shapely.make_valid(drawn))
    inner = shapely.union_all(shapely.buffer(shapely.get_parts(lines), 0.9 * reach))
    assert inner.difference(shapely.make_valid(drawn).buffer(reach / 1000)).is_empty


@pytest.mark.parametrize("cells_per_buffer", [0, math.inf])
@given(seed=seeds)
def test_areas_lie_around_the_isochrone(seed, cells_per_buffer):
    draw = random.Random(seed)
    case = Town(seed, draw.choice([(41, -8), (-0.004, -0.004), (-70, 20), (-17, 179.996)]))
    places, reach, outward, each = (
        case.places(2, case.corner[1] < 179),
        draw.choice([15, 70, 100, 900]),
        seed % 2 == 0,
        seed % 5 == 0,
    )
    limits = [draw.uniform(0, 40), 0, draw.choice([70, math.inf])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(widening, "CELLS_PER_BUFFER", cells_per_buffer)
        areas = case.net.service_areas(places, limits, outward=outward, each=each, reach=reach)
    assert areas["limit"].tolist() == limits * (len(places) if each else 1)
    assert areas.crs == "EPSG:4326"
    assert not (abs(areas.get_coordinates().x) > 180).any()
    for row in areas.itertuples():
        roads = case.net.isochrone(places[row.place] if each else places, row.limit, outward=outward)
        assert_right_to_a_tenth(row.geometry, roads, reach, case.point(2, 2))


def one_road(*points):
    graph = networkx.DiGraph()
    graph.add_nodes_from((node, {"x": x, "y": y}) for node, (x, y) in enumerate(points))
    graph.add_edges_from(itertools.pairwise(range(len(points))), length=100, travel_time=10)
    return wc.RoadNetwork.from_networkx(graph)


def test_a_long_road_is_as_wide_at_both_ends():
    (area,) = one_road((10, 50), (12, 62)).service_areas(0, math.inf, reach=200).geometry
    earth = pyproj.Geod(a=6_371_008.8, f=0)
    lon, lat = np.transpose(earth.npts(10, 50, 12, 62, 200))
    ahead = earth.inv(lon, lat, np.full(200, 12), np.full(200, 62))[0]
    for turn, metres in itertools.product((90, -90), (190, 210)):
        beside = earth.fwd(lon, lat, ahead + turn, np.full(200, metres))[:2]
        assert (shapely.contains_xy(area, *beside) == (metres < 200)).all()


def test_a_line_is_cut_at_the_antimeridian():
    (line,) = one_road((179.75, 1), (-179.25, 2), (-179, 2)).paths(0, 2).geometry
    assert line.wkt == "MULTILINESTRING ((179.75 1, 180 1.25), (-180 1.25, -179.25 2, -179 2))"


def test_the_reference_agrees():
    case = Town(3)
    twin = reference.RoadNetwork.from_networkx(case.graph, **case.options)
    found, expected = case.net.paths([0, 7], [7, 13]), RoadGeometry.paths(twin, [0, 7], [7, 13])
    assert found.drop(columns="geometry").equals(expected.drop(columns="geometry"))
    assert found.geom_equals_exact(expected, 1e-9).all()
    found = case.net.service_areas([0, 7], [0, 20], each=True)
    expected = RoadGeometry.service_areas(twin, [0, 7], [0, 20], each=True)
    assert found.drop(columns="geometry").equals(expected.drop(columns="geometry"))
    for one, other in zip(found.geometry, expected.geometry):
        assert one.symmetric_difference(other).area <= 0.05 * other.area


def test_no_trips_and_no_routes():
    net = one_road((8, 50), (8, 50.001))
    assert len(net.paths([])) == len(net.paths([0], pairs=[])) == 0
    (row,) = net.paths(1, 0, nearest=True).itertuples()
    assert (row.destination, row.cost, row.geometry.wkt) == (-1, math.inf, "LINESTRING EMPTY")
    assert net.paths(1).geometry[0].wkt == "LINESTRING (8 50.001, 8 50.001)"
    assert net.service_areas([], 60).is_empty.all()


def test_bad_arguments():
    net, bare = one_road((8, 50), (8, 50.001)), wc.RoadNetwork([0], [1], [1], [1])
    for reach in (0, -1, math.nan, math.inf, 1e6):
        with pytest.raises(ValueError, match="reach is"):
            net.service_areas(0, 60, reach=reach)
    for call in (lambda: bare.paths(0), lambda: bare.service_areas(0, 60)):
        with pytest.raises(ValueError, match="coordinates"):
            call()
