"""The lists of trips, the paths and the service areas that the command writes."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text

import waycount as wc
from waycount._cli import main

geopandas = pytest.importorskip("geopandas")
pytest.importorskip("rasterio")
pytest.importorskip("osmium")

COST = np.array([[1, 1, 1, np.inf, 1], [1, 5, 1, np.inf, 1], [1, 1, 1, np.inf, 1]])
TRANSFORM = (30, 0, 5e5, 0, -30, 41e5)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("map.osm").write_text(osm_text(TWO_CROSSINGS), "utf-8")
    Path("open.txt").write_text("....\n....\n", "utf-8")
    wc.Landscape(COST, transform=TRANSFORM, crs=32610).save("cost.tif", COST)
    wc.Landscape(COST, transform=TRANSFORM).save("bare.asc", COST)

    def call(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


def assert_same_shapes(found, expected):
    found = found.to_crs(expected.crs).normalize()
    assert found.is_empty.tolist() == expected.is_empty.tolist()
    for one, other in zip(found, expected.normalize()):
        assert one.is_empty or one.hausdorff_distance(other) < 1e-7


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_paths_on_roads(run, name):
    assert run(f"matrix map.osm --from 21 --from 32 --to 14 --to 21 --paths --out {name}") == ""
    found, expected = geopandas.read_file(name), wc.RoadNetwork.from_osm("map.osm").paths([21, 32], [14, 21])
    assert_same_shapes(found, expected)
    for column in ("origin", "destination", "cost", "length"):
        assert found[column].tolist() == pytest.approx(expected[column].tolist())
    assert (found["from"].tolist(), found["to"].tolist()) == ([21, 21, 32, 32], [14, 21, 14, 21])


@pytest.mark.parametrize(("name", "epsg"), [("a.gpkg", 32610), ("a.geojson", 4326)])
def test_paths_on_a_raster(run, name, epsg):
    run(f"matrix cost.tif --as-costs --from 0,0 --to 2,2 --to 0,4 --to 0,0 --paths --out {name}")
    found, expected = geopandas.read_file(name), wc.Landscape("cost.tif").paths((0, 0), [(2, 2), (0, 4), (0, 0)])
    assert found.crs.to_epsg() == epsg
    assert_same_shapes(found, expected)
    assert found["cost"].fillna(np.inf).tolist() == pytest.approx(expected["cost"].tolist())
    if epsg == 4326:
        json.loads(Path(name).read_text("utf-8"), parse_constant=pytest.fail)


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
@pytest.mark.parametrize("end", ["--from", "--to"])
def test_areas(run, name, end):
    maps = [("map.osm", wc.RoadNetwork.from_osm("map.osm"), "21", 21)]
    maps += [("cost.tif --as-costs", wc.Landscape("cost.tif"), "0,0", (0, 0))]
    for file, site, text, place in maps:
        assert run(f"field {file} {end} {text} --areas 0,10,70.5 --out {name}") == "areas: 3\n"
        found = geopandas.read_file(name)
        assert found["limit"].tolist() == [0, 10, 70.5]
        assert found.is_valid.all()
        assert_same_shapes(found, site.service_areas(place, [0, 10, 70.5], outward=end == "--from"))


def test_a_raster_with_no_crs_gives_a_geopackage(run):
    run("field bare.asc --as-costs --from 0,0 --areas 30 --out a.gpkg")
    assert geopandas.read_file("a.gpkg").area.tolist() == [2700]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("matrix map.osm --from 21 --paths", "--paths needs a vector file"),
        ("matrix map.osm --from 21 --paths --out a.csv", "--paths needs a vector file"),
        ("matrix open.txt --from 0,0 --paths --out a.gpkg", "this grid has none"),
        ("matrix cost.tif --as-costs --from 0,0 --out a.gpkg", "matrix on a grid"),
        ("matrix bare.asc --as-costs --from 0,0 --paths --out a.geojson", "no CRS"),
        ("matrix open.txt --from 0,0 --k 1 --out a.npy", "--k gives a table with headings"),
        ("matrix open.txt --from 0,0 --k 0", "a whole number from 1"),
        ("matrix open.txt --from 0,0 --limit nan", "a number from 0"),
        ("field map.osm --from 21 --areas 60", "--areas needs a vector file"),
        ("field map.osm --from 21 --areas 60 --out a.csv", "for --areas; expected .geojson or .gpkg"),
        ("field map.osm --from 21 --areas 60,,90 --out a.gpkg", "such as 300,600"),
        ("field map.osm --from 21 --areas 1,000 --out a.gpkg", "such as 300,600"),
        ("field map.osm --from 21 --areas 60 --limit 9 --out a.gpkg", "not allowed with"),
        ("field open.txt --from 0,0 --areas 2 --out a.gpkg", "this grid has none"),
    ],
)
def test_refusals(run, line, message):
    assert message in run(line, 2)
    assert not list(Path().glob("a.*"))


def table_in(text):
    headings, *rows = csv.reader(io.StringIO(text))
    assert headings == ["origin", "destination", "cost"]
    return rows


def test_lists_of_trips(run):
    line = "matrix open.txt --from 0,0 --from 1,3 --to 0,3 --to 0,1 --to 1,0"
    assert run(f"{line} --limit 1") == "origin,destination,cost\n0,1,1\n0,2,1\n1,0,1\n"
    assert run(f"{line} --k 1 --out a.csv") == ""
    assert table_in(Path("a.csv").read_text("utf-8")) == [["0", "1", "1"], ["1", "0", "1"]]
    assert table_in(run(f"{line} --limit 0")) == []


def test_names_come_from_each_file(run):
    Path("homes.csv").write_text("row,column,Name\n0,0,007\n0,4,São João\n", "utf-8")
    rows = table_in(run("matrix cost.tif --as-costs --from @homes.csv --to @homes.csv --to 0,1 --id name"))
    expected = [["007", "007", "0"], ["007", "São João", "inf"], ["007", "2", "30"]]
    assert rows == [*expected, ["São João", "007", "inf"], ["São João", "São João", "0"], ["São João", "2", "inf"]]
    assert "homes.csv" in run("matrix cost.tif --as-costs --from @homes.csv --id code", 2)
    assert "expected @FILE" in run("matrix open.txt --from 0,0 --id name", 2)


NAMES = {
    "=1+1": "'=1+1",
    " =1+1": "' =1+1",
    "+A1": "'+A1",
    "-2+3": "'-2+3",
    "@SUM(A1)": "'@SUM(A1)",
    "\t=A1": "\\t=A1",
    "a;=A1": "a;'=A1",
    'Quay, "north"': 'Quay, "north"',
    "two\nlines\x1b[2J": "two\\nlines\\x1b[2J",
    "-12": "-12",
    "a=b": "a=b",
}


def test_names_stay_text(run):
    points = geopandas.points_from_xy([8.001] * len(NAMES), [50.002] * len(NAMES))
    geopandas.GeoDataFrame({"name": list(NAMES)}, geometry=points, crs=4326).to_file("homes.gpkg")
    line = "matrix map.osm --from @homes.gpkg --to 25 --id name"
    run(f"{line} --out a.csv --geojson a.json")
    for text in (run(line), Path("a.csv").read_text("utf-8")):
        assert [row[0] for row in table_in(text)] == list(NAMES.values())
    assert geopandas.read_file("a.json")["origin"].tolist() == list(NAMES)


@pytest.mark.parametrize("flag", ["", "--paths"])
def test_a_vector_file_has_the_trips_listed(run, flag):
    parks = geopandas.GeoSeries.from_xy([8.001, 8.005], [50.002, 50.002], crs=4326).to_crs(32632).buffer(20)
    geopandas.GeoDataFrame({"name": ["west", "east"]}, geometry=parks).to_file("parks.gpkg")
    Path("homes.csv").write_text("name,junction\nAda,34\nBo,12\n", "utf-8")
    line = "matrix map.osm --from @homes.csv --to @parks.gpkg --id name --k 1"
    run(f"{line} {flag} --out a.gpkg")
    found = geopandas.read_file("a.gpkg")
    assert found[["origin", "destination", "from", "to"]].to_numpy().tolist() == [
        ["Ada", "east", 34, 25],
        ["Bo", "west", 12, 21],
    ]
    assert found["cost"].tolist() == [float(row[2]) for row in table_in(run(line))]
    assert found.count_coordinates().tolist() == [3 if flag else 2] * 2
    run(f"matrix map.osm --from 21 --to 25 --limit 0 {flag} --out none.gpkg")
    assert geopandas.read_file("none.gpkg").empty
