"""Writing rasters."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._formats.position import Position
from waycount._formats.raster_output import save_raster

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

NORTH_UP = (30, 0, 500000, 0, -30, 4100060)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["a.asc", "a.tif"])
@pytest.mark.parametrize("least", [0, -9999])
def test_values_no_data_and_position(name, least):
    rasterio = pytest.importorskip("rasterio")
    values = np.ma.array([[least, np.inf], [1.5, 7]], mask=[[0, 0], [0, 1]])
    save_raster(name, values, Position(tuple(np.array(NORTH_UP)), rasterio.CRS.from_epsg(32633).to_wkt()))
    with rasterio.open(name) as saved:
        assert saved.read(1, masked=True).tolist() == [[least, None], [1.5, None]]
        assert (tuple(saved.transform)[:6], saved.crs.to_epsg()) == (NORTH_UP, 32633)
    assert values.tolist() == [[least, np.inf], [1.5, None]]


@pytest.mark.parametrize("shape", [(1, 1), (256, 256), (3, 257), (600, 513)])
@pytest.mark.parametrize("is_big", [False, True])
def test_compressed_tiles(shape, is_big, monkeypatch, capfd):
    rasterio = pytest.importorskip("rasterio")
    if is_big:
        monkeypatch.setattr("waycount._formats.tiff_output.LARGEST_CLASSIC", 0)
    values = np.random.default_rng(1).choice([1, 2.5, 1e300, np.inf], shape)
    save_raster("a.tif", values, Position(NORTH_UP))
    with rasterio.open("a.tif") as saved:
        assert (saved.block_shapes, saved.compression.name) == ([(256, 256)], "deflate")
        np.testing.assert_array_equal(saved.read(1, masked=True).filled(np.inf), values)
    data = Path("a.tif").read_bytes()
    assert (data[:3], len(data) < 5000 + values.nbytes / 4) == (b"II+" if is_big else b"II*", True)
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_tiff_into_a_pipe():
    pytest.importorskip("rasterio")
    os.mkfifo("pipe.tif")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit(Path("pipe.tif").read_bytes)
        for name in ("pipe.tif", "a.tif"):
            save_raster(name, np.eye(300), Position(NORTH_UP))
    assert piped.result() == Path("a.tif").read_bytes()


@pytest.mark.parametrize(("height", "word"), [(30.000002, "cellsize"), (30.00001, "dx")])
def test_cells_that_are_nearly_square(height, word):
    save_raster("a.asc", [[1]], Position((30, 0, 0, 0, -height, 0)))
    assert Path("a.asc").read_text("utf-8").splitlines()[4] == f"{word} 30.0"


def test_a_prj_is_kept_if_it_says_the_same_and_else_replaced():
    crs = pytest.importorskip("rasterio").CRS.from_epsg
    Path("a.prj").write_text(mine := crs(32633).to_wkt(version="WKT1_ESRI") + "\n\n", "utf-8")
    save_raster("a.asc", [[1]], Position(NORTH_UP, crs(32633).to_wkt()))
    assert Path("a.prj").read_text("utf-8") == mine
    save_raster("a.asc", [[1]], Position(NORTH_UP, crs(32610).to_wkt()))
    assert "Zone_10N" in Path("a.prj").read_text("utf-8")


def test_without_rasterio(monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    save_raster("a.asc", [[1, np.inf]], Position(NORTH_UP, 'LOCAL_CS["site"]'))
    assert (wc.read_costs("a.asc").tolist(), Path("a.prj").read_text("utf-8")) == ([[1, np.inf]], 'LOCAL_CS["site"]')
    with pytest.raises(ImportError, match=r"waycount\[raster\]"):
        save_raster("a.tif", [[1]], None)


@pytest.mark.parametrize(
    ("name", "position", "message"),
    [
        ("old.asc", None, "'old.prj'"),
        ("a.png", None, "ending"),
        ("a.asc", Position((3, 1, 5, 1, -3, 7)), "rotated"),
        ("a.tif", Position(NORTH_UP, "Projection UTM"), "no WKT"),
    ],
)
def test_a_refusal_writes_nothing(name, position, message):
    pytest.importorskip("rasterio")
    Path("old.prj").write_text("old", "utf-8")
    with pytest.raises((ValueError, FileExistsError), match=message):
        save_raster(name, [[1]], position)
    assert {path.name: path.read_text("utf-8") for path in Path().iterdir()} == {"old.prj": "old"}
