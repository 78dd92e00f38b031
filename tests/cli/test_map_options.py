"""Drawings, costs and rasters on the command line."""

import gzip
import json
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text

import waycount as wc
from waycount._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

COSTS = np.array([[1, 2, 1], [1, np.inf, 1.5]])
LAND = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4100000\ncellsize 30\nNODATA_value -1\n1 2 1\n1 -1 1.5\n"
LOAD = [[2, 3, 4], [1, 0, 5]]  # from every cell to the last
BY_SIDES = "--rules four-way --charge landing"
FILES = {
    "maze.txt": "XXXXX\nXS..X\nXE.EX\nX..TX\nXXXXX\n",
    "tiles.csv": "-1,-1,7\n-1,-1,-1\n300,-1,-1\n",
    "box.txt": "..|\n...\n-..\n",
    "open.txt": "...\n...\n",
    "land.asc": LAND,
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")

    def call(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("count maze.txt --walls X --start S --goal T", "6\n"),
        ("count maze.txt --passable .ST --start S --goal T", "1\n"),
        ("shortest maze.txt --walls X --start T --goal 1,1", "count: 6\ncost: 4\n"),
        ("matrix maze.txt --walls X --from S --to E --to T", "1,3,4\n"),
        ("count tiles.csv --passable -1", "4\n"),
        ("count tiles.csv --passable -1,7", "5\n"),
        ("count tiles.csv --walls 7 --walls 300", "4\n"),
        ("count box.txt --walls -|", "4\n"),
        (f"shortest land.asc --as-costs {BY_SIDES}", "count: 1\ncost: 135\n"),
        (f"shortest open.txt --cost land.asc {BY_SIDES}", "count: 1\ncost: 135\n"),
        ("matrix land.asc --as-costs --walls 2 --from 0,0 --to 1,0 --to 0,2", "30,inf\n"),
    ],
)
def test_answers(run, line, printed):
    assert run(line) == printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("count maze.txt --walls X --start Q", "--start is 'Q', which marks no cell; expected one of .*S"),
        ("count maze.txt --walls X --goal E", "--goal is 'E', which marks 2 cells, first 2,1 and 2,3"),
        ("flows open.txt --to E", "--to is 'E', which marks no cell; expected ROW,COLUMN"),
        ("count maze.txt --walls X --passable .", "not allowed"),
        ("count maze.txt --walls=", "--walls is empty"),
        ("shortest land.asc --as-costs --cost land.asc", "not allowed"),
        ("matrix open.txt --from 0,0 --out a.asc", "matrix on a grid; expected .csv or .npy"),
        ("flows open.txt --to 0,0 --out a.geojson", "flows on a grid"),
        ("flows open.txt --to 0,0 --profile foot", "--profile is for roads"),
        ("flows land.asc --as-costs --to 0,0 --out land.asc", "overwrite"),
        ("road net --from 1 --to 2 --profile car", "--profile.*saved"),
        ("matrix net --from 1 --profile bike", "--profile.*saved"),
        ("matrix net --from 1 --walls X", "--walls is for grids"),
        ("flows net --to 1 --out a.tif", "flows on roads; expected .csv, .npy, .geojson or .gpkg"),
        ("flows net --to 1 --out a.geojson", "--out 'a.geojson'.*coordinates"),
    ],
)
def test_refusals(run, line, message):
    wc.RoadNetwork([1], [2], [1], [1]).save("net")
    assert re.fullmatch(f"waycount: error: .*{message}.*\n", run(line, 2))


def test_a_packed_grid_is_not_taken_for_roads(run):
    packed = gzip.compress(LAND.encode())
    Path("land.gz").write_bytes(packed)
    assert run("matrix land.gz --as-costs --from 0,0 --to 0,2") == "90\n"
    Path("land.gz").write_bytes(packed[:-12])
    assert "gzip" in run("matrix land.gz --as-costs --from 0,0", 2)


def test_costs_alone_can_be_drawn(run):
    assert "##G" in run("shortest land.asc --as-costs --show")


def test_rasters_that_lie_apart(run):
    Path("moved.asc").write_text(LAND.replace("500000", "500030"), "utf-8")
    error = run("matrix land.asc --walls 9 --cost moved.asc --from 0,0", 2)
    assert "--cost 'moved.asc' does not fit the grid 'land.asc': its first corner is at (500030.0, 4100060.0)" in error
    assert run("matrix land.asc --walls 9 --cost land.asc --from 0,0") == "0\n"


def test_the_decimal_mark_of_costs(run):
    Path("grouped.csv").write_text("15;1.200\n35;12\n", "utf-8")
    assert "--decimal" in run("matrix grouped.csv --as-costs --from 0,0 --to 0,1", 2)
    assert run("matrix grouped.csv --as-costs --decimal , --from 0,0 --to 0,1") == "1200\n"


def test_a_librarys_warning_is_not_shown(run, monkeypatch, recwarn):
    def noisy(*arguments, **options):
        warnings.simplefilter("always")
        warnings.warn("noise", stacklevel=1)
        return 7

    monkeypatch.setattr(wc, "count", noisy)
    assert (run("count open.txt"), len(recwarn)) == ("7\n", 0)


@pytest.mark.parametrize("out", ["load.asc", "load.TIF"])
@pytest.mark.parametrize("source", ["land.asc --as-costs", "open.txt --cost land.asc"])
def test_an_esri_raster_keeps_its_position_and_prj(run, source, out):
    rasterio = pytest.importorskip("rasterio")
    Path("land.prj").write_text(rasterio.CRS.from_epsg(32633).to_wkt(version="WKT1_ESRI"), "utf-8")
    assert run(f"flows {source} {BY_SIDES} --to 1,2 --out {out}") == "trips: 5\nunserved: 0\n"
    with rasterio.open(out) as saved:
        assert saved.read(1).tolist() == LOAD
        assert (tuple(saved.transform)[:6], saved.crs.to_epsg()) == ((30, 0, 500000, 0, -30, 4100060), 32633)


@pytest.mark.parametrize("out", ["load.asc", "load.tif"])
@pytest.mark.parametrize("transform", [(0.1, 0, -8.7, 0, -0.25, 41.3), (1, 0, 5, 0, 1, 7), (3, 1, 5, 1, -3, 7)])
def test_a_geotiff_keeps_its_position(run, transform, out):
    rasterio = pytest.importorskip("rasterio")
    layout = {"height": 2, "width": 3, "count": 1, "dtype": "float64", "crs": "EPSG:3763"}
    with rasterio.open("land.tif", "w", transform=rasterio.Affine(*transform), **layout) as land:
        land.write(COSTS, 1)
        points = [land.xy(*cell) for cell in np.ndindex(2, 3)]
    line = f"flows land.tif --as-costs {BY_SIDES} --to 1,2 --out {out}"
    if transform[1] and out == "load.asc":
        assert "rotated" in run(line, 2)
        return
    run(line)
    with rasterio.open(out) as saved:
        assert np.reshape(list(saved.sample(points)), (2, 3)).tolist() == LOAD
        assert saved.crs.to_epsg() == 3763


def test_esri_output_needs_no_library(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    run("flows open.txt --from 0,0 --to 1,1 --out a.asc")
    assert Path("a.asc").read_text("utf-8").split("\n")[2:5] == ["xllcorner 0.0", "yllcorner 0.0", "cellsize 1.0"]
    assert wc.read_costs("a.asc").tolist() == [[1, 0.5, 0], [0.5, 1, 0]]
    assert not Path("a.prj").exists()
    assert "waycount[raster]" in run("flows open.txt --to 0,0 --out a.tif", 2)


def test_an_older_prj_is_refused_before_the_work(run, monkeypatch):
    monkeypatch.setattr(wc.GridMap, "flows", None)
    Path("a.prj").write_text('LOCAL_CS["older"]', "utf-8")
    assert "no CRS but would get 'a.prj'" in run("flows open.txt --to 0,0 --out a.asc", 2)


@pytest.mark.parametrize("line", ["flows map --to 25", "matrix map --from 21 --to 25"])
def test_geojson_by_its_ending(run, line):
    pytest.importorskip("osmium")
    Path("map").write_text(osm_text(TWO_CROSSINGS), "utf-8")
    run(f"{line} --out a.geojson --geojson b.json")
    assert (
        json.loads(Path("a.geojson").read_text("utf-8"))["features"]
        == json.loads(Path("b.json").read_text("utf-8"))["features"]
        != []
    )


@pytest.mark.parametrize("profile", ["car", "bike", "foot"])
def test_profiles(run, profile):
    pytest.importorskip("osmium")
    Path("map").write_text(osm_text(TWO_CROSSINGS), "utf-8")
    time = wc.RoadNetwork.from_osm("map", profile=profile).fastest(21, 25).time
    assert json.loads(run(f"road map --profile {profile} --from 21 --to 25 --json"))["time"] == time
    assert float(run(f"matrix map --profile {profile} --from 21 --to 25")) == pytest.approx(time)


@pytest.mark.parametrize(
    "places", ["row,col\n0,(1)\n", "0,(1)\n", "(0),1\n", '"0,(1)"\n', "(0, (1))\n", "r;c\n0;(1,0)\n", "(1),0,1\n"]
)
def test_a_number_in_brackets_may_be_negative(run, places):
    Path("places.csv").write_text(places, "utf-8")
    assert re.search(r"places.csv, line \d: .*'\(\d", run("matrix open.txt --from @places.csv", 2))


def test_brackets_elsewhere_are_harmless(run):
    for places in ('"(0,1)"\n', "Gate (2),0,1\n", "row,col,debt\n0,1,(8.6)\n"):
        Path("places.csv").write_text(places, "utf-8")
        assert run("matrix open.txt --from @places.csv --to 0,0") == "1\n"
