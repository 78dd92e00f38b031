"""A shape is one place. Each answer is held to the trips between its cells."""

import numpy as np
import pytest

import waycount as wc
from waycount._formats.position import Position

shapely, geopandas = pytest.importorskip("shapely"), pytest.importorskip("geopandas")
pytest.importorskip("rasterio")
PLAIN = (1, 0, 0, 0, 1, 0)  # x is the column, and y the row
SHAPES = [shapely.box(0, 0, 2, 3), shapely.box(5, 1, 7, 5), shapely.Point(3.5, 5.5), shapely.box(1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("shape", "cells"),
    [
        (shapely.Point(2, 1), [[1, 2]]),
        (shapely.Point(4, 3), [[2, 3]]),
        (shapely.box(0.5, 0.5, 1.5, 1.5), [[0, 0], [0, 1], [1, 0], [1, 1]]),
        (shapely.box(-9, -9, 1.2, 1.2), [[0, 0]]),
        (shapely.box(0.8, 0.1, 1.2, 0.2), [[0, 0], [0, 1]]),
        (shapely.LineString([(0.5, 0.5), (2.5, 0.9)]), [[0, 0], [0, 1], [0, 2]]),
        (shapely.LineString([(4, 0), (4, 3)]), [[0, 3], [1, 3], [2, 3]]),
        (shapely.LineString([(0, 0), (0, 3)]), [[0, 0], [1, 0], [2, 0]]),
        (shapely.LineString([(2, 0), (2, 3)]), [[0, 2], [1, 2], [2, 2]]),
        (shapely.LineString([(0.5, 0), (1.5, 0)]), [[0, 0], [0, 1]]),
        (shapely.LineString([(2.5, 3), (4, 3), (4, 1.5)]), [[1, 3], [2, 2], [2, 3]]),
        (shapely.MultiPoint([(3.5, 2.5), (0.1, 0.1), (0.2, 0.2), (9, 9)]), [[0, 0], [2, 3]]),
        (shapely.box(0, 0, 3, 2) - shapely.box(0.2, 0.2, 2, 1.8), [[0, 2], [1, 2]]),
    ],
)
def test_cells(shape, cells):
    for a, b, c, d, e, f in (PLAIN, (30, 0, 5e5, 0, -30, 41e5), (8, 6, 100, 6, -8, 50)):
        land = wc.Landscape(np.ones((3, 4)), transform=(a, b, c, d, e, f))
        placed = shapely.affinity.affine_transform(shape, (a, b, d, e, c, f))
        assert np.argwhere(land.field(placed).cost == 0).tolist() == cells


def test_reprojection_and_the_antimeridian():
    land = wc.Landscape(np.ones((2, 4)), transform=(1, 0, 178, 0, -1, 2), crs=4326)
    places = geopandas.GeoDataFrame(geometry=[shapely.Point(-178.5, 0.5), shapely.box(-180, 0, -179, 2)], crs=4326)
    for given in (places, places.to_crs(3832), places.geometry, places.geometry.values, list(places.geometry)):
        field = land.field(given)
        assert np.where(field.cost == 0, field.nearest, -1).tolist() == [[-1, -1, 1, -1], [-1, -1, 1, 0]]


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ([SHAPES[0], shapely.box(20, 20, 30, 30)], r"places\[1\] lies outside the raster"),
        (shapely.Point(-1, 0), "places lies outside"),
        (shapely.Point(np.inf, 0), "places lies outside"),
        ([SHAPES[0], None], r"places\[1\] is missing"),
        ([shapely.Polygon()], r"places\[0\] is empty"),
        ([SHAPES[0], (0, 0)], r"places\[1\] must be a geometry"),
    ],
)
def test_bad_shapes(places, message):
    with pytest.raises((TypeError, ValueError), match=message):
        wc.Landscape(np.ones((3, 4)), transform=PLAIN).field(places)


def test_a_shape_with_no_open_cell_is_refused_in_every_call():
    land = wc.Landscape([[1, 1, np.nan, np.nan]], transform=PLAIN)
    shore, sea = shapely.box(1, 0, 3, 1), shapely.Point(2.5, 0.5)
    places = [shore, sea, shapely.box(2, 0, 4, 1), shapely.LineString([(2.2, 0.5), (3.5, 0.5)])]
    for name, call in [
        ("places", lambda: land.field(places)),
        ("origins", lambda: land.matrix(places)),
        ("destinations", lambda: land.matrix(shore, places)),
        ("origins", lambda: land.flows(places, shore)),
        ("destinations", lambda: land.flows(shore, places, nearest=True)),
    ]:
        with pytest.raises(wc.GridError, match=rf"{name}\[1\] has no open cell.*column 2 \(2 more like it\)"):
            call()
    for call in (land.shortest, land.efficient_routes, lambda one, other: land.field(one).routes(other)):
        with pytest.raises(wc.GridError, match=r"has no open cell.*column 2;"):
            call(shore, sea)
    assert land.matrix((0, 0), shore).tolist() == [[1]]


def listed(routes):
    return sorted(route.tolist() for route in routes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rules", "turn_cost"), [(wc.QUEEN, 0), (wc.FOUR_WAY, 1), (wc.FOUR_WAY.with_max_turns(1), 0), (wc.DELANNOY, 0)]
)
def test_trips_between_shapes(rules, turn_cost, seed):
    grid = np.random.default_rng(seed).choice(3, (6, 7), p=[0.8, 0.1, 0.1]) * (seed > 0)
    grid[5, 3] = 0  # the point's
    land = wc.Landscape._of_sheets(grid, None, None, Position(PLAIN), rules, turn_cost, "mean")
    cells, demand = [np.argwhere(land.field(shape).cost == 0) for shape in SHAPES], np.arange(1.0, 17).reshape(4, 4)
    least = np.array([[land.matrix(one, other).min() for other in cells] for one in cells])
    assert np.array_equal(land.matrix(SHAPES, threads=2), least)
    assert np.array_equal(land.matrix(SHAPES, SHAPES[:2]), least[:, :2])
    assert np.array_equal(land.matrix(cells[0], SHAPES).min(0), least[0])
    assert land.matrix(SHAPES, []).shape == (4, 0)
    each, field = np.array([land.field(one).cost for one in cells]), land.field(SHAPES)
    assert np.array_equal(field.nearest, np.where(field.cost < np.inf, each.argmin(0), -1))
    loads, soft = np.zeros((2, 4, *land.shape))
    for i, j in np.ndindex(4, 4):
        tied = np.argwhere((land.matrix(cells[i], cells[j]) == least[i, j]) & (least[i, j] < np.inf))
        expected = listed(route for a, b in tied for route in land.shortest(cells[i][a], cells[j][b]))
        inward, outward = land.field(SHAPES[j]), land.field(SHAPES[i], outward=True)
        for found in (land.shortest(SHAPES[i], SHAPES[j]), inward.routes(SHAPES[i]), outward.routes(SHAPES[j])):
            assert (found.cost, found.count, listed(found)) == (least[i, j], len(expected), expected)
            assert not found or all(it.tolist() in expected for it in (found.central(), *found.sample(2, rng=1)))
        loads[i] += demand[i, j] * found.share()
        soft[i] += demand[i, j] * land.efficient_routes(SHAPES[i], SHAPES[j], theta=0.5).share()
    flows = land.flows(SHAPES, demand=demand, threads=2)
    assert (flows.load, flows.unserved) == (pytest.approx(loads.sum(0)), demand[least == np.inf].sum())
    assert land.flows(SHAPES[0], SHAPES, demand[:1]).load == pytest.approx(loads[0])
    assert land.flows(SHAPES, demand=demand, theta=0.5).load == pytest.approx(soft.sum(0))
    to_any = 7 * land.field(SHAPES[1:3]).routes(SHAPES[0]).share()
    assert land.flows(SHAPES[0], SHAPES[1:3], 7, nearest=True).load == pytest.approx(to_any)


def test_demand_follows_the_index_of_the_shapes():
    land, pandas = wc.Landscape(np.ones((6, 7)), transform=PLAIN), pytest.importorskip("pandas")
    zones, people = geopandas.GeoSeries(SHAPES[:2], ["a", "b"]), pandas.Series({"b": 5, "a": 0})
    load = land.flows(zones, SHAPES[2], people, nearest=True).load
    assert (load[5, 3], load[:, :3].sum()) == (pytest.approx(5), 0)
