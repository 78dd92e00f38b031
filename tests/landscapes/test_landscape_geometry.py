"""`paths` and `service_areas` on a landscape."""

import math
import random
from collections import namedtuple

import numpy as np
import pytest
import reference
from hypothesis import given
from reference.geometry import LandGeometry
from support import seeds

import waycount as wc

shapely = pytest.importorskip("shapely")
pytest.importorskip("geopandas")
pytest.importorskip("rasterio")
pandas = pytest.importorskip("pandas")

TRANSFORMS = [(8, 0, 0, 0, -8, 64), (3, 0, 10, 0, 4, 0), (3, 4, 0, 4, -3, 0)]
RULES = [wc.QUEEN, wc.FOUR_WAY, wc.EIGHT_WAY, wc.DELANNOY, wc.FOUR_WAY.with_max_turns(2)]
FLAT = {"transform": (10, 0, 0, 0, -10, 30)}


class Case:
    """Few distinct costs, so that ties abound."""

    def __init__(self, seed, side=9):
        self.draw = draw = random.Random(seed)
        self.shape = draw.randint(2, side), draw.randint(2, side)
        values = draw.choice([[1], [1] * 6 + [math.inf], [1, 1, 2, math.inf]])
        self.cost = np.reshape(draw.choices(values, k=math.prod(self.shape)), self.shape).astype(float)
        self.cost[0, 0] = 1
        self.arguments = self.cost, draw.choice(RULES)
        self.options = {"transform": draw.choice(TRANSFORMS), "turn_cost": draw.choice([0, 0, 2])}
        self.land = wc.Landscape(*self.arguments, **self.options)

    def centres(self, cells):
        return (np.reshape(cells, (-1, 2))[:, ::-1] + 0.5) @ self.matrix[:, :2].T + self.matrix[:, 2]

    @property
    def matrix(self):
        return np.reshape(self.options["transform"], (2, 3))

    def places(self, most=5):
        draw, count = self.draw, self.draw.randint(1, most)
        if draw.random() < 0.5:
            return draw.choices(list(np.ndindex(self.shape)), k=count)
        cells = np.argwhere(self.cost < math.inf).tolist()
        return [shapely.MultiPoint(self.centres(draw.choices(cells, k=draw.randint(1, 4)))) for _ in range(count)]


def assert_follows_shortest(case, paths, origins, destinations):
    for row in paths.itertuples():
        routes = case.land.shortest(origins[row.origin], destinations[row.destination])
        assert row.cost == routes.cost
        if not routes:
            assert math.isnan(row.length)
            assert row.geometry.is_empty
            continue
        points = case.centres(routes.central())
        assert shapely.get_coordinates(row.geometry).tolist() == points.repeat(1 + (len(points) == 1), 0).tolist()
        assert row.length == pytest.approx(row.geometry.length)


@given(seeds)
def test_paths_are_the_central_routes(seed):
    case = Case(seed)
    for _ in range(4):
        origins, destinations = case.places(), case.places()
        every = list(np.ndindex(len(origins), len(destinations)))
        for pairs in (None, case.draw.choices(every, k=4)):
            paths = case.land.paths(origins, destinations, pairs=pairs, threads=case.draw.choice([1, 2]))
            assert list(zip(paths.origin, paths.destination)) == (pairs or every)
            assert_follows_shortest(case, paths, origins, destinations)


@given(seeds)
def test_paths_to_the_nearest(seed):
    case = Case(seed)
    for _ in range(4):
        origins, destinations = case.places(12), case.places()
        costs, paths = case.land.matrix(origins, destinations), case.land.paths(origins, destinations, nearest=True)
        assert paths.origin.tolist() == list(range(len(origins)))
        assert paths.destination.tolist() == np.where(costs.min(1) < math.inf, costs.argmin(1), -1).tolist()
        assert_follows_shortest(case, paths, origins, destinations)


@given(seeds)
def test_areas_are_the_cells_of_a_field(seed):
    case = Case(seed, 14)
    places, outward, each = case.places(), case.draw.random() < 0.5, case.draw.random() < 0.5
    limits = [16, 0, math.inf, case.draw.uniform(0, 60)]
    areas = case.land.service_areas(places, limits, outward=outward, each=each)
    assert areas["limit"].tolist() == limits * (len(places) if each else 1)
    assert areas.is_valid.all()
    for row in areas.itertuples():
        cost = case.land.field([places[row.place]] if each else places, outward=outward).cost.ravel()
        is_reached = (cost <= row.limit) & (cost < math.inf)
        is_covered = shapely.contains_xy(row.geometry, case.centres(list(np.ndindex(case.shape))))
        assert is_covered.tolist() == is_reached.tolist()
        assert row.geometry.area == pytest.approx(is_reached.sum() * abs(np.linalg.det(case.matrix[:, :2])))


@given(seeds)
def test_the_reference_agrees(seed):
    case = Case(seed, 4)
    twin = reference.Landscape(*case.arguments, **case.options)
    origins, destinations, nearest = case.places(3), case.places(3), case.draw.random() < 0.3
    found = case.land.paths(origins, destinations, nearest=nearest)
    expected = LandGeometry.paths(twin, origins, destinations, nearest=nearest)
    pandas.testing.assert_frame_equal(found.drop(columns="geometry"), expected.drop(columns="geometry"))
    assert found.geom_equals_exact(expected, 1e-9).all()
    found = case.land.service_areas(origins, [7.3, 21.1], each=True)
    expected = LandGeometry.service_areas(twin, origins, [7.3, 21.1], each=True)
    pandas.testing.assert_frame_equal(found.drop(columns="geometry"), expected.drop(columns="geometry"))
    assert found.symmetric_difference(expected).is_empty.all()


def test_areas_that_touch_at_corners_are_valid():
    is_open = np.random.default_rng(1).random((60, 60)) < 0.62
    land = wc.Landscape(np.where(is_open, 1, np.inf), transform=(0.3, 0.1, 5, 0.1, -0.3, 7))
    (area,) = land.service_areas(is_open, 0).geometry
    assert area.is_valid
    assert area.area == pytest.approx(is_open.sum() * 0.1)


@pytest.mark.parametrize(
    ("transform", "crs"),
    [
        ((30, 0, 5e5, 0, -30, 41e5), 32610),
        ((100, 0, 6e6, 0, -100, 2e6), 2227),  # in feet
        ((0.001, 0, 10, 0, -0.001, 60), 4326),
        ((50, 0, 1e6, 0, -50, 8e6), 3857),
    ],
)
def test_length_is_metres_on_the_ground(transform, crs):
    flat = wc.Landscape(np.ones((5, 7)), transform=transform, crs=crs)
    paths = flat.paths([(0, 0), (4, 6), (0, 6)])
    assert paths.crs == flat.crs == flat.service_areas((0, 0), 99).crs
    np.testing.assert_allclose(paths["length"], paths["cost"], rtol=1e-4)
    hill = wc.Landscape(elevation=np.arange(7.0) * np.ones((5, 1)), transform=transform, crs=crs)
    climb = hill.paths((0, 0), (0, 6))
    assert climb["length"][0] == pytest.approx(paths["length"][2])
    assert climb["cost"][0] != pytest.approx(climb["length"][0], rel=0.01)


@pytest.mark.parametrize("west", [-180, 0])
def test_a_line_is_cut_at_the_seam(west):
    world = wc.Landscape(np.ones((4, 36)), transform=(10, 0, west, 0, -10, 20), crs=4326)
    paths = world.paths([(1, 35), (2, 0)], pairs=[(0, 1), (1, 0)])
    there = [[[west + 355, 5], [west + 360, 0]], [[west, 0], [west + 5, -5]]]
    assert [shapely.get_coordinates(part).tolist() for part in paths.geometry[0].geoms] == there
    assert paths.geometry[1].equals(paths.geometry[0])
    np.testing.assert_allclose(paths["length"], paths["cost"], rtol=1e-6)
    assert len(world.service_areas((1, 0), 1.2e6).geometry[0].geoms) == 2


def test_no_trips_and_no_areas():
    land, none = wc.Landscape(np.ones((3, 3)), **FLAT), np.zeros((0, 2), int)
    for paths in (land.paths(none), land.paths((0, 0), pairs=[]), land.paths(none, (0, 0), nearest=True)):
        assert (len(paths), list(paths)) == (0, ["origin", "destination", "cost", "length", "geometry"])
    assert land.paths((0, 0), none, nearest=True).destination.tolist() == [-1]
    assert len(land.service_areas((0, 0), [])) == len(land.service_areas(none, 5, each=True)) == 0
    assert land.service_areas(none, 5).is_empty.tolist() == [True]


def test_trips_with_an_end_in_common_share_a_search():
    land, cells = wc.Landscape(np.ones((3, 3)), **FLAT), list(np.ndindex(3, 3))
    for ends in ((cells, [(0, 0), (1, 1), (0, 0)]), ([(0, 0), (1, 1)], cells)):
        calls = []
        land.paths(*ends, progress=lambda *counts, calls=calls: calls.append(counts))
        assert calls[-1] == (2, 2)


def test_pairs_go_by_their_headings():
    land, cells = wc.Landscape(np.ones((3, 3)), **FLAT), [(0, 0), (1, 1), (2, 2)]
    columns = {"note": ["a", "b"], "Destination": [2, 0], "origin": [1, 2]}
    frame, Row = pandas.DataFrame(columns, index=[9, 4]), namedtuple("Row", "destination origin")
    forms = [frame, frame.to_records(), list(frame.itertuples()), [Row(2, 1), Row(0, 2)]]
    forms += [pandas.DataFrame([(1, 2), (2, 0)]), wc.Nearby(np.array([1, 2]), np.array([2, 0]), np.zeros(2))]
    forms += [pytest.importorskip("polars").DataFrame(columns), pytest.importorskip("pyarrow").table(columns)]
    for pairs in forms:
        paths = land.paths(cells, pairs=pairs)
        assert (paths.origin.tolist(), paths.destination.tolist()) == ([1, 2], [2, 0])


@pytest.mark.parametrize(
    ("pairs", "error", "message"),
    [
        ([(0, 0), (0, 2), (5, 0)], ValueError, r"destination of pairs\[1\] is 2 \(and 1 more\)"),
        ([(-1, 0)], ValueError, r"origin of pairs\[0\] is -1;"),
        ([(0, 2**70)], ValueError, r"destination of pairs\[0\]"),
        ([(0, 0.5)], TypeError, r"destination of pairs\[0\] must be an integer"),
        (np.ones((2, 2), bool), TypeError, "must be an integer"),
        (np.ma.masked_equal([(0, 1)], 1), TypeError, "must be an integer"),
        ((0, 1), ValueError, "rows of two indices"),
        ([(0, 1), (0,)], ValueError, "rows of two indices"),
        ("all", ValueError, "rows of two indices"),
        ((np.array([0, 0]), np.array([1, 1])), ValueError, "np.where"),
        (pandas.DataFrame({"from": [0], "to": [1]}), ValueError, "one 'origin' and one 'destination'"),
        (pandas.DataFrame({"origin": [0], "destination": [None]}, dtype="Int64"), TypeError, "must be an integer"),
    ],
)
def test_bad_pairs(pairs, error, message):
    with pytest.raises(error, match=message):
        wc.Landscape(np.ones((3, 3)), **FLAT).paths([(0, 0), (1, 1)], pairs=pairs)


def test_other_bad_arguments():
    land = wc.Landscape(np.ones((3, 3)), **FLAT)
    with pytest.raises(ValueError, match="pairs and nearest"):
        land.paths((0, 0), pairs=[(0, 0)], nearest=True)
    for limits, message in (([1, -1], r"limits\[1\] is -1"), (math.nan, "limits is nan"), ([[1, 2]], "or a list")):
        with pytest.raises(ValueError, match=message):
            land.service_areas((0, 0), limits)
    with pytest.raises(TypeError, match="limits must be a number"):
        land.service_areas((0, 0), "300")
    with pytest.raises(wc.TooLargeError, match="these paths"):
        land.paths(np.zeros((200_000, 2), int))
