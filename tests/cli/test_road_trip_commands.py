"""`waycount flows` and `waycount matrix` on roads."""

import bz2
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text

import waycount as wc
from waycount._cli import main

BIG = 2**63 - 1


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wc.RoadNetwork([1, 2, 1], [2, BIG, BIG], [10, 20, 5], [1.5, 2, np.inf]).save("bare")

    def call(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


@pytest.fixture
def net(run):
    pytest.importorskip("osmium")
    Path("map").write_text(osm_text(TWO_CROSSINGS), "utf-8")
    network = wc.RoadNetwork.from_osm("map")
    network.save("net")
    return network


def features(name):
    return json.loads(Path(name).read_text("utf-8"), parse_constant=pytest.fail)["features"]


def test_tables_keep_long_ids_and_closed_edges(run):
    assert run(f"matrix bare --from 1 --from {BIG}") == "0,3.5\ninf,0\n"
    busiest = f"busiest:\n  edge 1, 2 to {BIG}: 2\n  edge 0, 1 to 2: 1\n"
    assert run(f"flows bare --to {BIG}") == f"trips: 3\nunserved: 0\n{busiest}"
    assert run("flows bare --to 2 --out a.csv") == "trips: 3\nunserved: 1\n"
    rows = ["edge,from,to,length,time,load", "0,1,2,10,1.5,1", f"1,2,{BIG},20,2,0", f"2,1,{BIG},5,inf,0"]
    assert Path("a.csv").read_text("utf-8").splitlines() == rows


def test_roads_are_told_by_content(run, net):
    for name, pack in (("a.txt", bytes), ("b.txt", gzip.compress), ("c.txt", bz2.compress)):
        Path(name).write_bytes(pack(Path("map").read_bytes()))
        assert float(run(f"matrix {name} --from 21 --to 50.002,8.005")) == net.fastest(21, 25).time
    Path("grid.osm").write_text("..\n..\n", "utf-8")
    assert run("matrix grid.osm --from 0,0 --to 1,1") == "2\n"
    assert "--geojson is for roads" in run("matrix grid.osm --from 0,0 --geojson a.json", 2)


def test_flows_outputs(run, net):
    run("flows net --to 21 --to 25 --nearest --theta 0.1 --out a.npy --geojson a.json")
    load = net.flows(net.junctions, [21, 25], nearest=True, theta=0.1).load
    np.testing.assert_allclose(np.load("a.npy"), load)
    found = {each["properties"]["edge"]: each["properties"]["load"] for each in features("a.json")}
    assert found == pytest.approx({edge: load[edge] for edge in np.flatnonzero(load)})


def test_no_route_is_null_in_geojson(run, net):
    net.with_times(np.full(len(net.times), np.inf)).save("shut")
    assert run("matrix shut --from 21 --to 21 --to 25 --geojson a.json") == ""
    same, other = features("a.json")
    assert same["properties"]["time"] == 0
    assert other["properties"] == {"row": 0, "column": 1, "from": 21, "to": 25, "time": None}
    assert other["geometry"]["coordinates"] == [[8.001, 50.002], [8.005, 50.002]]


def test_points_are_spots(run, net):
    west, east = net.snap(lat=[50.0021, 50.002], lon=[8.0025, 8.0035])
    Path("two.csv").write_text("50.0021,8.0025\n50.002,8.0035\n", "utf-8")
    printed = run("matrix net --from 21 --from @two.csv --to 50.002,8.0035")
    assert np.loadtxt(printed.split()).tolist() == net.matrix([21, west, east], east).ravel().tolist()
    assert run("flows net --from 21 --from @two.csv --to @two.csv").startswith("trips: 6\nunserved: 0\n")
    run("matrix net --from @two.csv --geojson a.json")
    np.testing.assert_allclose(features("a.json")[1]["geometry"]["coordinates"], [[8.0025, 50.002], [8.0035, 50.002]])


@pytest.mark.parametrize(("start", "goal"), [(8.0025, 8.0035), (8.0035, 8.0025), (8.0012, 8.0048), (8.0025, 8.0025)])
def test_a_road_trip_begins_and_ends_at_its_spots(run, net, start, goal):
    pytest.importorskip("matplotlib")
    facts = json.loads(run(f"road net --from 50.002,{start} --to 50.002,{goal} --json --geojson a.json --plot a.png"))
    assert (facts["origin"], facts["destination"]) == (
        net.nearest(lat=50.002, lon=start),
        net.nearest(lat=50.002, lon=goal),
    )
    assert (facts["origin_spot"]["lon"], facts["destination_spot"]["lon"]) == pytest.approx((start, goal), abs=1e-9)
    lines = features("a.json")
    assert sum(line["properties"]["length"] for line in lines) == pytest.approx(facts["distance"])
    assert all(line["properties"]["share"] == pytest.approx(1) and line["properties"]["central"] for line in lines)
    assert all(line["properties"]["fastest"] for line in lines)
    lons = [lon for line in lines for lon, _ in line["geometry"]["coordinates"]] or [start]
    assert [min(lons), max(lons)] == pytest.approx(sorted([start, goal]), abs=1e-9)


def test_within(run, net):
    Path("far.csv").write_text("50.002,8.005\n50.02,8.004\n50.03,8.004\n", "utf-8")
    assert re.search(r"line 2: lat=50.02, .*2 of 3.*--within", run("field net --to @far.csv", 2))
    assert run("field net --to @far.csv --within 4000").startswith("junction,time")
    assert "--to: lat=50.0021" in run("road net --from 21 --to 50.0021,8.003 --within 5", 2)


@pytest.mark.parametrize("job", ["flows net --to 25", "matrix net --from 21 --from 50.002,8.003", "field net --to 21"])
def test_a_geopackage_has_what_geojson_has(run, net, job):
    geopandas = pytest.importorskip("geopandas")
    for name in ("a.gpkg", "a.gpkg", "a.geojson"):
        run(f"{job} --out {name}")
    frame = geopandas.read_file("a.gpkg")
    assert frame.crs.to_epsg() == 4326
    assert frame.drop(columns="geometry").to_dict("records") == [each["properties"] for each in features("a.geojson")]
    run("flows net --from 21 --to 21 --out a.gpkg")
    assert geopandas.read_file("a.gpkg").empty


@pytest.mark.parametrize(
    "content",
    [
        "25\n21\n",
        "id\n25\n21\n",
        "Depots\n\n25\n21\n\n",
        "type,lat,lon\nnode,50.002,8.005\nnode,50.002,8.001\n",
        ",junction\n0,25\n1,21.0\n",
        "2.500000e+01\n2.100000e+01\n",
        "east,50.002,8.005\nwest,50.002,8.001\n",
        "Depots\n\nid;Lng;Lat\n21;8,005;50,002\n25;8,001;50,002\n",
    ],
)
def test_files_of_places(run, net, content):
    Path("places.csv").write_text(content, "utf-8")
    assert run("matrix net --from 21 --to @places.csv") == f"{net.fastest(21, 25).time:.15g},0\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("21\n7\n", "line 2: 7 is an unknown junction"),
        ("21\n50.002,8.005\n", "line 2.*expected the junction"),
        ("node\n21\n\n25\n", "line 3: .*missing place"),
        ('node\n21\n""\n25\n', "line 3: .*missing place"),
        ("21\n\n25\n", "line 2: .*missing place"),
        ("unknown\n21\n25\n", "line 1: .*spoilt place.*'junction'"),
        ("lon lat\n8.005,50.002\n", "line 1: found 'lon lat'"),
        ("NaN\n21\n", "line 1: found 'NaN'"),
        ("about 25\n21\n", "line 1: found 'about 25'"),
        ("node\n2.5E+09\n", "line 2.*plain digits"),
        ("id,x,y\n21,8.005,50.002\n", "line 1.*headings 'junction' or 'latitude' and 'longitude'"),
        ("50.002,8.005\n8.005,50.002\n", "line 2.*swapped"),
        ("lat,lon\n50.002,\n", "line 2: the longitude is empty"),
    ],
)
def test_bad_files_of_places(run, net, content, message):
    Path("places.csv").write_text(content, "utf-8")
    assert re.fullmatch(f"waycount: error: places.csv, {message}.*\n", run("matrix net --from @places.csv", 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rules four-way", "--rules is for grids"),
        ("--turn-cost=0", "--turn-cost is for grids"),
        ("--no-header", "--no-header is for grids"),
        ("--geojson a.json", "--geojson needs a network with geographic"),
        ("--to 50,8", "--to: LAT,LON needs a network with geographic"),
        ("--to 1,2,3", "expected a junction's id"),
        ("--to -4", "--to: -4 is an unknown junction"),
        ("--geojson bare", "overwrite"),
    ],
)
def test_bad_options(run, options, message):
    assert message in run(f"flows bare --to 1 {options}", 2)


@pytest.mark.parametrize(
    ("option", "printed", "load"),
    [("", "trips: 1040\nunserved: 0\n", [1000, 520, 0]), ("--nearest", "trips: 520\nunserved: 0\n", [500, 0, 0])],
)
def test_demand(run, option, printed, load):
    Path("homes.csv").write_text("demand,node\n500,1\n20,2\n", "utf-8")
    assert run(f"flows bare --from @homes.csv --to 2 --to {BIG} --out a.npy {option}") == printed
    assert np.load("a.npy").tolist() == load


def test_demand_at_points(run, net):
    Path("homes.csv").write_text("lat;lon;demand\n50,002;8,005;2,5\n", "utf-8")
    assert run("flows net --from @homes.csv --to 21").startswith("trips: 2.5\n")


@pytest.mark.parametrize("job", ["road net --from 21 --to 25", "flows net --to 25", "matrix net --from 21"])
def test_a_map_is_in_the_format_of_its_ending(run, net, job):
    geopandas = pytest.importorskip("geopandas")
    run(f"{job} --geojson a.GPKG")
    run(f"{job} --geojson plain")
    assert Path("a.GPKG").read_bytes().startswith(b"SQLite")
    found = geopandas.read_file("a.GPKG").drop(columns="geometry").to_dict("records")
    assert found == [each["properties"] for each in features("plain")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("road bare --from 1 --to 2 --save new --geojson a.shp", "expected .geojson, .json or .gpkg"),
        ("flows bare --to 2 --out a.csv --geojson b.csv", "expected .geojson, .json or .gpkg"),
        ("matrix bare --from 1 --geojson a.kml", "expected .geojson, .json or .gpkg"),
        ("road bare --save a.graphml", "expected .wcnet"),
        ("road bare --from 1 --to 2 --save new --geojson a.json", "needs a network with geographic"),
    ],
)
def test_an_output_is_refused_before_any_is_written(run, line, message):
    assert message in run(line, 2)
    assert [path.name for path in Path().iterdir()] == ["bare"]
