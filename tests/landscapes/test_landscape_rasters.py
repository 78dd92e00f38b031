"""What a raster says of itself is obeyed: its units, its scale and its position."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._landscapes.layers import layer_of

rasterio, pyproj = pytest.importorskip("rasterio"), pytest.importorskip("pyproj")
UTM, IN_FEET = (30, 0, 5e5, 0, -30, 41e5), "EPSG:26910+6360"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiff(name, values=((0.0, 10.0),), crs="EPSG:26910", transform=UTM, band=(), **options):
    values = np.asarray(values)
    place = {"transform": rasterio.Affine(*transform), "crs": crs, "dtype": values.dtype}
    with rasterio.open(name, "w", "GTiff", *values.shape[::-1], 1, **place, **options) as file:
        file.write(values, 1)
        for key, value in dict(band).items():
            setattr(file, key, [value])
    return name


def step(land):
    return land.matrix((0, 0), (0, 1))[0, 0]


def climb(metres):
    return pytest.approx(18 * np.exp(3.5 * abs(metres / 30 + 0.05)), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "metres"),
    [
        ({"crs": IN_FEET}, 3.048),
        ({"crs": IN_FEET, "GEOTIFF_VERSION": "1.0"}, 3.048),
        ({"band": {"units": "ft"}}, 3.048),
        ({"band": {"units": "US survey foot"}}, 3.048),
        ({"band": {"units": "Foot_US"}}, 3.048),
        ({"band": {"units": "cm"}}, 0.1),
        ({"band": {"units": "Meters above sea level"}}, 10),
        ({"band": {"units": "unknown"}}, 10),
    ],
)
def test_the_unit_of_heights(options, metres):
    assert step(wc.Landscape(elevation=tiff("a.tif", **options))) == climb(metres)
    assert step(wc.Landscape(tiff("b.tif", np.ones((1, 2))), elevation="a.tif", crs=26910)) == climb(metres)


@pytest.mark.parametrize(("cost_crs", "unit", "metres"), [(IN_FEET, "m", 10), ("EPSG:26910", "ft", 3.048)])
def test_the_command_takes_the_unit_from_the_elevation(cost_crs, unit, metres):
    cost, heights = tiff("cost.tif", np.ones((1, 2)), cost_crs), tiff("a.tif", band={"units": unit})
    words = f"-m waycount matrix {cost} --as-costs --elevation {heights} --from 0,0 --to 0,1".split()
    assert float(subprocess.check_output([sys.executable, *words])) == climb(metres)


@pytest.mark.parametrize("options", [{"crs": IN_FEET}, {"band": {"units": "ft"}}, {"band": {"units": "euros"}}])
def test_the_costs_say_nothing_of_heights(options):
    cost = tiff("cost.tif", np.ones((1, 2)), **options)
    for elevation in (tiff("a.tif"), tiff("b.tif", crs=None), [[0, 10]]):
        assert step(wc.Landscape(cost, elevation=elevation)) == climb(10)


@pytest.mark.parametrize(
    ("crs", "unit", "message"),
    [("EPSG:26910+5703", "ft", "'ft', but its CRS"), ("EPSG:26910", "hPa", "no known length")],
)
def test_a_doubtful_unit_is_for_the_caller_to_settle(crs, unit, message):
    with pytest.raises(wc.GridError, match=message):
        wc.Landscape(elevation=tiff("a.tif", crs=crs, band={"units": unit}))
    assert step(wc.Landscape(elevation="a.tif", crs=IN_FEET)) == climb(3.048)


def test_heights_that_may_be_in_degrees():
    flat = {"elevation": [[9, 9]], "transform": (0.001, 0, 10, 0, -0.001, 60)}
    with pytest.raises(wc.GridError, match=r"may be degrees.*crs=4326"):
        wc.Landscape(**flat)
    pace = 0.6 * np.exp(0.175)
    assert step(wc.Landscape(**flat, crs=4326)) == pytest.approx(55.8 * pace, 1e-3)
    assert step(wc.Landscape(**flat, crs='LOCAL_CS["site",UNIT["metre",1]]')) == pytest.approx(0.001 * pace)
    assert step(wc.Landscape(elevation=[[9, 9]], transform=(0.05, *UTM[1:]))) == pytest.approx(0.05 * pace)


def test_an_arcinfo_prj():
    Path("a.asc").write_text("ncols 2\nnrows 1\nxllcorner 500000\nyllcorner 4100000\ncellsize 30\n0 10\n", "utf-8")
    text = "Projection UTM\nZone 10\nDatum WGS84\nSpheroid WGS84\nUnits METERS\nZunits FEET\nParameters\n"
    Path("a.prj").write_text(text, "utf-8")
    land = wc.Landscape(elevation="a.asc")
    assert (step(land), land.crs.to_epsg()) == (climb(3.048), 32610)
    land.save("a.tif", [[1, 1]])
    assert wc.Landscape("a.tif").crs.to_epsg() == 32610
    Path("a.asc").write_text("ncols 2\nnrows 1\nxllcorner 36000\nyllcorner 216000\ncellsize 3.6\n1 1\n", "utf-8")
    Path("a.prj").write_text("Projection GEOGRAPHIC\nDatum WGS84\nUnits DS\nZunits NO\nParameters\n", "utf-8")
    land = wc.Landscape("a.asc")
    land.save("a.asc", [[1, 1]])
    assert [step(land), step(wc.Landscape("a.asc"))] == pytest.approx([55.8, 55.8], 1e-3)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rioxarray")
@pytest.mark.parametrize("how", [{}, {"masked": True}, {"mask_and_scale": True}])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [("EPSG:26910", UTM), ("EPSG:4326", (0.001, 0, 10, 0, -0.001, 60)), ("EPSG:26910", (24, 18, 5e5, 18, -24, 41e5))],
)
def test_rioxarray_gives_what_the_file_gives(how, crs, transform):
    rioxarray = pytest.importorskip("rioxarray")
    values, band = np.int16([[0, 30, 50], [-1, 20, 70], [5, 9, 40]]), {"scales": 0.1, "offsets": 2, "units": "ft"}
    tiff("a.tif", values, crs, transform, band, nodata=-1)
    with rioxarray.open_rasterio("a.tif", **how) as array:
        for name in ("cost", "elevation"):
            land, expected = wc.Landscape(**{name: array}), wc.Landscape(**{name: "a.tif"})
            np.testing.assert_allclose(land.field((0, 0)).cost, expected.field((0, 0)).cost, 1e-6)
            assert (land.crs, land.transform.almost_equals(expected.transform)) == (expected.crs, True)
        land.save("b.tif", array)
        assert step(wc.Landscape("b.tif")) == pytest.approx(step(wc.Landscape("a.tif")))
        part = wc.Landscape(array[0, 1:, ::2]).transform
        assert part @ (1.5, 0.5) == pytest.approx(land.transform @ (2.5, 1.5), abs=1e-7)
        with pytest.raises(wc.GridError, match="the crs given does not fit"):
            wc.Landscape(array, crs=32611)


def test_a_data_array_in_longitude_and_latitude():
    xarray = pytest.importorskip("xarray")
    world = xarray.DataArray(np.ones((3, 36)), {"lat": [-10, 0, 10], "lon": np.arange(0, 360, 10)}, ("lat", "lon"))
    assert wc.Landscape(world).matrix((1, 0), (1, -1))[0, 0] == pytest.approx(1_113_195)
    assert wc.Landscape(world[:, :5].T).matrix((0, 1), (1, 1))[0, 0] == pytest.approx(1_113_195)
    with pytest.raises(wc.GridError, match="not evenly spaced along lon"):
        wc.Landscape(world[:, [0, 1, 5]])
    with pytest.raises(wc.GridError, match="at most one band"):
        wc.Landscape(world.expand_dims(band=2))


def peak_of(job):
    """And whether it was refused."""
    tracemalloc.start()
    try:
        job()
    except wc.TooLargeError:
        return tracemalloc.get_traced_memory()[1], True
    else:
        return tracemalloc.get_traced_memory()[1], False
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["cost", "heights", "both", "polar"])
def test_building_keeps_to_the_memory_limit(kind, monkeypatch):
    values = np.random.default_rng(1).integers(1, 9, (600, 600))
    path = tiff("a.tif", values.astype(float))
    options = {
        "cost": {"cost": path},
        "heights": {"elevation": values, "transform": UTM},
        "both": {"cost": path, "elevation": path},
        "polar": {"cost": values, "transform": (1e3, 0, 0, 0, -1e3, 0), "crs": 3413},
    }[kind]
    wc.Landscape(**options)  # imports
    needed, _ = peak_of(lambda: wc.Landscape(**options))
    for limit in (needed // 20, needed // 5, needed * 19 // 20):
        monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", str(limit))
        peak, is_refused = peak_of(lambda: wc.Landscape(**options))
        assert (is_refused, peak <= limit) == (True, True)


def test_saving_keeps_to_the_memory_limit(monkeypatch):
    values = np.random.default_rng(1).random((3000, 300))
    land = wc.Landscape(values, transform=UTM)
    land.save("a.tif", values)  # imports
    for name, limit, fits in (("a.asc", 10**6, True), ("b.tif", 10**6, False), ("c.tif", 5 * 10**6, True)):
        monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", str(limit))
        peak, is_refused = peak_of(lambda name=name: land.save(name, values))
        assert (peak <= limit, is_refused, Path(name).exists()) == (True, not fits, fits)
    monkeypatch.delenv("WAYCOUNT_MAX_MEMORY")
    assert np.array_equal(wc.read_costs("c.tif"), values)
    assert np.array_equal(np.loadtxt("a.asc", skiprows=6), values)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_reading_holds_little_more_than_the_values(dtype):
    path = tiff("a.tif", np.ones((2000, 1500), dtype), nodata=-1)
    layer_of(path, "cost")  # imports
    peak, _ = peak_of(lambda: layer_of(path, "cost"))
    assert peak < 4.5 * 2000 * 1500


@pytest.mark.parametrize("name", ["cost", "elevation"])
@pytest.mark.parametrize("crs", ["EPSG:26910", "EPSG:26910+6360"])
def test_narrow_integers_give_what_doubles_give(name, crs):
    values = np.random.default_rng(1).integers(30_000, 30_040, (20, 30))
    values[3, 4] = -1
    narrow, wide = (wc.Landscape(**{name: tiff("a.tif", values.astype(kind), crs, nodata=-1)}) for kind in ("i2", "f8"))
    np.testing.assert_array_equal(narrow.field((0, 0)).cost, wide.field((0, 0)).cost)


def test_saving_removes_what_a_gis_made_of_the_old_file(monkeypatch):
    land = wc.Landscape(np.ones((4, 4)), transform=UTM)
    tiff("out.tif", np.full((4, 4), 9.0))
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, TIFF_USE_OVR=True), rasterio.open("out.tif", "r+") as file:
        file.write_mask(np.eye(4, dtype=bool))
        file.build_overviews([2])
    for name in ("out.tif.aux.xml", "out.png.aux.xml", "out.aux"):
        Path(name).write_text("<PAMDataset/>", "utf-8")
    before = sorted(Path().iterdir())

    def fail(descriptor):
        raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail)
        with pytest.raises(OSError, match="disk is full"):
            land.save("out.tif", np.ones((4, 4)))
    assert sorted(Path().iterdir()) == before
    land.save("out.tif", np.ones((4, 4)))
    assert sorted(map(str, Path().iterdir())) == ["out.aux", "out.png.aux.xml", "out.tif"]


def test_saving_removes_erdas_overviews():
    tiff("out.tif", np.full((4, 4), 9.0))
    with rasterio.Env(USE_RRD=True), rasterio.open("out.tif", "r+") as file:
        file.build_overviews([2])
    land = wc.Landscape(np.ones((4, 4)), transform=UTM)
    land.save("out.asc", np.ones((4, 4)))
    assert Path("out.aux").exists()
    land.save("out.tif", np.ones((4, 4)))
    assert not Path("out.aux").exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [np.float64, np.uint16])
def test_heights_in_feet_that_another_places(dtype):
    name = tiff("bare.tif", np.array([[0, 10]], dtype), None, (1, 0, 0, 0, 1, 0), {"units": "ft"})
    in_feet, in_metres = (wc.Landscape(elevation=each, transform=UTM) for each in (name, [[0, 3.048]]))
    assert in_feet.matrix((0, 0), (0, 1)) == pytest.approx(in_metres.matrix((0, 0), (0, 1)))


def test_masks_and_values_with_coordinates_must_lie_as_the_landscape_does():
    xarray = pytest.importorskip("xarray")
    values = xarray.DataArray([[1.0, 2], [4, 8]], {"y": [1.5, 0.5], "x": [0.5, 1.5]})
    land = wc.Landscape(np.ones((2, 2)), transform=(1, 0, 0, 0, -1, 2))
    assert land.matrix(values == 1, (0, 1), along=values) == 3
    with pytest.raises(wc.GridError, match="along has y"):
        land.matrix((0, 0), (0, 1), along=values[::-1])
    with pytest.raises(wc.GridError, match="places has y"):
        land.field(values[::-1] == 1)
