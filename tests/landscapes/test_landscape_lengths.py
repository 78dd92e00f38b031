"""Costs on the ground, against scikit-image and against SciPy on an explicit graph."""

import math
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from by_hand import explicit
from reference.landscape import metres

import waycount as wc
from waycount._grid_search.packed import unpacked

UTM = (30, 0, 5e5, 0, -30, 41e5)


def costs(shape):
    generator = np.random.default_rng(1)
    cost = np.where(generator.random(shape) < 0.15, np.inf, generator.uniform(1, 9, shape))
    cost[2, 3] = 1
    return cost


@pytest.mark.parametrize(("width", "height"), [(30, -30), (10, -30), (0.25, 7)])
def test_against_scikit_image(width, height):
    graph, cost = pytest.importorskip("skimage.graph"), costs((30, 40))
    expected = graph.MCP_Geometric(cost, sampling=(abs(height), width)).find_costs([(2, 3)])[0]
    found = wc.Landscape(cost, transform=(width, 0, 9, 0, height, 9)).field((2, 3)).cost
    np.testing.assert_allclose(found, expected, 1e-9)


@pytest.mark.parametrize("rules", [wc.QUEEN, wc.SIXTEEN_WAY], ids=["queen", "sixteen"])
@pytest.mark.parametrize("hilly", [False, True])
@pytest.mark.parametrize(
    ("transform", "crs", "tolerance"),
    [
        ((10, 0, 5, 0, -30, 5), None, 1e-9),
        ((8, 18, 5, 6, -20, 5), None, 1e-9),
        ((0.001, 0, 10, 0, -0.001, 60), 4326, 1e-8),
        ((0.5, 0, 175, 0, 0.5, -80), 4326, 1e-8),
        ((5, 0, 0, 0, -5, 90), 4326, 1e-8),
        ((0.3, 0.4, 10, 0.4, -0.3, 50), 4326, 1e-3),
        ((100, 0, 0, 0, -100, 84e5), 3857, 1e-8),
        ((1e4, 0, 5e6, 0, -1e4, 6e6), "ESRI:54008", 1e-3),
        ((1e5, 0, -1e6, 0, -1e5, 1e6), 3413, 1e-3),
        ((1e3, 0, 7e6, 0, -1e3, 5e6), 3035, 1e-3),
    ],
)
def test_against_scipy(transform, crs, tolerance, hilly, rules):
    cost = costs((24, 31))
    heights = np.random.default_rng(2).uniform(0, 9, cost.shape) if hilly else None
    expected = explicit(cost, transform, crs, heights, knights=rules is wc.SIXTEEN_WAY)(2, 3)
    land = wc.Landscape(cost, rules, elevation=heights, transform=transform, crs=crs)
    found = land.field((2, 3), outward=True).cost
    np.testing.assert_allclose(found, expected, tolerance)
    copy = pickle.loads(pickle.dumps(land))
    assert (type(copy), copy.transform, copy.crs) == (wc.Landscape, land.transform, land.crs)
    assert np.array_equal(copy.field((2, 3), outward=True).cost, found)


@pytest.mark.parametrize(
    ("transform", "crs"), [((9e4, 0, -18e6, 0, -9e4, 9e6), "ESRI:54009"), ((2e3, 0, 5e6, 0, -2e3, 6e6), "ESRI:54008")]
)
def test_every_interpolated_step_is_true(transform, crs):
    pytest.importorskip("pyproj")
    land, (rows, columns) = wc.Landscape(np.ones((200, 400)), transform=transform, crs=crs), np.mgrid[1:200, 0:399]
    tables, exponent = land.__getstate__()["packed_lengths"]
    expected = np.nan_to_num(metres(transform, crs, (rows - 1, columns + 1), (rows, columns)))  # 0 is closed
    np.testing.assert_allclose(unpacked(tables["down-left"][1:, :-1]) * 10.0**exponent, expected, 1e-3)


@pytest.mark.parametrize(
    ("transform", "crs", "east", "south"),
    [
        ((100, 0, 6e6, 0, -100, 21e5), 2227, 121.92, 121.92),
        (UTM, "EPSG:32610+5703", 120, 120),
        (UTM, "+proj=utm +zone=10 +ellps=intl +towgs84=1,2,3", 120, 120),
        (UTM, 'LOCAL_CS["mine",UNIT["foot",0.3048]]', 36.576, 36.576),
        ((30, 0, 6e5, 0, -30, 22e5), 27572, 120, 120),
        ((0.001, 0, 0, 0, -0.001, 0), 4807, 400.76, 398.04),  # in grads
        ((0.001, 0, 0, 0, -0.001, 0), 4979, 445.28, 442.3),
    ],
)
def test_units(transform, crs, east, south):
    pytest.importorskip("pyproj")
    for shape, goal, expected in (((5, 5), (0, 4), east), ((1, 5), (0, 4), east), ((5, 1), (4, 0), south)):
        land = wc.Landscape(np.ones(shape), transform=transform, crs=crs)
        assert land.shortest((0, 0), goal).cost == pytest.approx(expected, 1e-4)


def test_a_row_on_the_pole():
    pytest.importorskip("pyproj")
    land = wc.Landscape(elevation=np.zeros((3, 9)), transform=(1, 0, -0.5, 0, -1, 90.5), crs=4326)
    assert 0 < land.shortest((0, 0), (0, 8)).cost < 10


@pytest.mark.parametrize("angle", [0, 0.3])
def test_square_cells_tie(angle):
    cos, sin = 30 * math.cos(angle), 30 * math.sin(angle)
    land = wc.Landscape(np.ones((9, 21)), transform=(cos, sin, 5, sin, -cos * (1 + 1e-11), 5))
    assert land.shortest((0, 0), (8, 20)).count == math.comb(20, 8)


def test_cliffs_no_data_and_feet():
    heights = np.ma.masked_equal([[0, 130, 300, -1, 300]], -1)
    found = wc.Landscape(elevation=heights, transform=UTM).field((0, 0), outward=True).cost[0]
    assert found.tolist() == pytest.approx([0, 18 * math.exp(3.5 * (130 / 30 + 0.05)), np.inf, np.inf, np.inf])
    assert wc.Landscape([[1] * 5], elevation=heights, transform=UTM).matrix((0, 3)) == np.inf
    pytest.importorskip("pyproj")
    land = wc.Landscape(elevation=[[0, 10]], transform=UTM, crs="EPSG:32610+8228")
    assert land.shortest((0, 0), (0, 1)).cost == pytest.approx(18 * math.exp(3.5 * (3.048 / 30 + 0.05)))


def test_the_elevation_is_not_kept():
    heights = np.zeros((4, 4))
    watch, land = weakref.ref(heights), wc.Landscape(elevation=heights, transform=UTM)
    del heights
    assert (watch(), land.shape) == (None, (4, 4))


def test_no_extra_without_a_crs(tmp_path):
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["affine", "pyproj", "rasterio", "shapely"]))
import waycount as wc
land = wc.Landscape([[1, 3]], transform={UTM})
land.save("a.asc", land.field((0, 0)).cost + 1)
assert (land.transform, land.crs, wc.Landscape("a.asc").shortest((0, 0), (0, 1)).cost) == ({UTM}, None, 930)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
