"""`waycount field`, and what the commands do with a raster that has a position."""

import http.server
import json
import math
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text

import waycount as wc
from waycount._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

WEST, NORTH = 500000, 4100060


def esri(body, west=WEST):
    return f"ncols 3\nnrows 2\nxllcorner {west}\nyllcorner {NORTH - 60}\ncellsize 30\nNODATA_value -1\n{body}\n"


FILES = {
    "plan.txt": "E.#\n..#\n",
    "open.txt": "...\n...\n",
    "codes.asc": esri("0 0 0\n0 0 0"),
    "ones.asc": esri("1 1 1\n1 1 1"),
    "land.asc": esri("1 2 1\n1 -1 1.5"),
    "hill.asc": esri("-3 0 3\n-3 -1 3"),
    "moved.asc": esri("0 0 0\n0 0 0", WEST + 30),
    "gains.asc": esri("1 -2 1\n1 1 1"),
    "costs.csv": "1,2,1\n1,inf,1.5\n",
    "slow.json": '{"moves": {"slow": {"step": [0, 1], "length": 5}}}',
    "leap.json": '{"moves": {"leap": {"step": [1, 2]}}}',
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")
    wc.RoadNetwork([1, 2], [2, 2**63 - 1], [10, 20], [1.5, 2]).save("net")

    def call(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


def numbers(text):
    return [float(word) for word in text.replace(",", " ").split() if not word.endswith(":")]


def walk(slope):
    return 30 * 3.6 / (6 * math.exp(-3.5 * abs(slope + 0.05)))


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("field plan.txt --to E", "0,1,inf\n1,2,inf\n"),
        ("field open.txt --to 0,0 --to -1,-1 --limit 0", "0,inf,inf\ninf,inf,0\n"),
        ("field costs.csv --as-costs --to 1,2", "4.5,2.5,1.5\n5.5,inf,0\n"),
        ("field costs.csv --as-costs --from 1,2", "4,3,1\n5,inf,0\n"),
        ("field plan.txt --to E --out a.csv", "reached: 4 of 6\nlargest cost: 2\n"),
        ("field plan.txt --to 0,2 --out a.npy", "reached: 0 of 6\n"),
        ("field net --from 2", f"junction,time\n1,inf\n2,0\n{2**63 - 1},2\n"),
        ("field net --to 2", f"junction,time\n1,1.5\n2,0\n{2**63 - 1},inf\n"),
    ],
)
def test_fields(run, line, printed):
    assert run(line) == printed


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("shortest land.asc --as-costs", [1, 45 + 30 * 2**0.5 * 1.75]),
        ("shortest open.txt --cost land.asc", [1, 45 + 30 * 2**0.5 * 1.75]),
        ("shortest land.asc --as-costs --rules four-way --charge landing", [1, 30 * 4.5]),
        ("shortest gains.asc --as-costs --walls -2", [1, 30 + 30 * 2**0.5]),
        ("shortest codes.asc", [3, 90]),
        ("shortest codes.asc --cost costs.csv", [1, 30 * 4.5]),
        ("shortest codes.asc --max-turns 1", [2, 90]),
        ("shortest codes.asc --heading down --turn-cost 7", [1, 97]),
        ("shortest ones.asc --as-costs --max-turns 0", [0, math.inf]),
        ("shortest ones.asc --as-costs --rules city", [3, 90]),
        ("field land.asc --as-costs --from 0,0 --limit 100", [0, 45, 90, 30, math.inf, math.inf]),
        ("matrix hill.asc --elevation hill.asc --from 0,0 --from 0,2", [0, 2 * walk(0.1), 2 * walk(-0.1), 0]),
        ("matrix open.txt --elevation hill.asc --from 0,0 --to 0,1 --to 1,1", [walk(0.1), math.inf]),
        ("matrix costs.csv --as-costs --elevation hill.asc --from 0,0 --to 0,1", [1.5 * walk(0.1)]),
        ("matrix hill.asc --elevation hill.asc --cost land.asc --from 0,0 --to 0,1", [1.5 * walk(0.1)]),
        ("matrix hill.asc --elevation hill.asc --walls 0 --from 0,0 --to 0,2", [math.inf]),
        ("flows hill.asc --elevation hill.asc --to 0,0 --out a.csv", [5, 0]),
    ],
)
def test_on_the_ground(run, line, expected):
    assert numbers(run(line)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("field open.txt", "--from --to is required"),
        ("field open.txt --from 0,0 --to 0,1", "not allowed"),
        ("field open.txt --to 0,0 --limit nan", "--limit.*a number from 0"),
        ("field open.txt --to 0,0 --out a.geojson", "field on a grid"),
        ("field net --to 1 --out a.tif", "field on roads"),
        ("field net --to 1 --elevation hill.asc", "--elevation is for grids"),
        ("field open.txt --to 0,0 --elevation hill.asc --out hill.asc", "overwrite"),
        ("shortest open.txt --elevation costs.csv", "--elevation 'costs.csv' gives no size"),
        ("shortest open.txt --cost land.asc --elevation moved.asc", "--elevation 'moved.asc' does not fit --cost"),
        ("shortest --elevation -", "the grid and --elevation can't both"),
        ("shortest land.asc --as-costs --rules leap.json", "'leap'.*neighbour"),
        ("shortest land.asc --as-costs --rules slow.json", "'slow' has its own length"),
        ("shortest gains.asc --as-costs --rules city", "-2 at row 0, column 1.*position needs positive"),
    ],
)
def test_refusals(run, line, message):
    assert re.fullmatch(f"waycount: error: .*{message}.*\n", run(line, 2))


def test_a_field_as_a_raster_and_a_picture(run):
    pytest.importorskip("matplotlib")
    run("field land.asc --as-costs --from 0,0 --limit 100 --out a.asc --plot a.png")
    assert wc.read_costs("a.asc").tolist() == [[0, 45, 90], [30, math.inf, math.inf]]
    assert f"xllcorner {WEST}" in Path("a.asc").read_text("utf-8")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_field_on_roads_as_points(run):
    pytest.importorskip("osmium")
    Path("map").write_text(osm_text(TWO_CROSSINGS), "utf-8")
    net = wc.RoadNetwork.from_osm("map")
    times = dict(zip(net.junctions.tolist(), net.field(21, outward=True).cost.tolist()))
    limit = max(filter(math.isfinite, times.values())) - 1
    run(f"field map --from 21 --limit {limit} --out a.geojson")
    points = json.loads(Path("a.geojson").read_text("utf-8"))["features"]
    assert [each["properties"] for each in points] == [
        {"junction": j, "time": t} for j, t in times.items() if t <= limit
    ]
    lon, lat = points[0]["geometry"]["coordinates"]
    assert net.nearest(lat=lat, lon=lon) == points[0]["properties"]["junction"]


@pytest.fixture
def save_places(run):
    """Writes the first cell as a point, and the last column as a polygon."""
    geopandas, shapely = pytest.importorskip("geopandas"), pytest.importorskip("shapely")
    shapes = [shapely.Point(WEST + 15, NORTH - 15), shapely.box(WEST + 61, NORTH - 59, WEST + 89, NORTH - 1)]
    series = geopandas.GeoSeries(shapes, crs=32633)
    Path("ones.prj").write_text(series.crs.to_wkt("WKT1_ESRI"), "utf-8")

    def save(name, picks=(0, 1), layer=None, **columns):
        table = geopandas.GeoDataFrame(columns, geometry=series.iloc[list(picks)].values)
        table.to_crs(4326).to_file(name, layer=layer, driver={".json": "GeoJSON", ".kml": "KML"}.get(Path(name).suffix))

    return save


@pytest.mark.parametrize("name", ["places.gpkg", "places.geojson", "places.json", "places.gml", "places.kml"])
def test_features_are_places_beside_cells(run, save_places, name):
    save_places(name)
    costs = run(f"matrix ones.asc --as-costs --from 1,1 --from @{name} --to @{name}")
    assert numbers(costs) == pytest.approx([30 * 2**0.5, 30, 0, 60, 60, 0])
    assert numbers(run(f"field ones.asc --as-costs --to @{name}")) == [0, 30, 0, 30, 30, 0]


@pytest.mark.parametrize("demand", [[2.5, 4], ["2,5", "4"]])
@pytest.mark.parametrize("nearest", ["", "--nearest"])
def test_the_demand_of_features(run, save_places, demand, nearest):
    save_places("homes.gpkg", DEMAND=demand)
    printed = run(f"flows ones.asc --as-costs --from @homes.gpkg --from 1,0 --to 0,1 {nearest} --out a.npy")
    assert printed == "trips: 7.5\nunserved: 0\n"
    assert np.load("a.npy").tolist() == [[2.5, 7.5, 4], [1, 0, 0]]  # the polygon is left by its nearer cell


@pytest.mark.parametrize("demand", [[1, -1], [1, None], ["1", "many"], ["1", None]])
def test_bad_demand(run, save_places, demand):
    save_places("homes.gpkg", demand=demand)
    assert "homes.gpkg[1]: the demand is" in run("flows ones.asc --as-costs --from @homes.gpkg --to 0,1", 2)
    run("matrix ones.asc --as-costs --from @homes.gpkg")


def test_bad_vector_files(run, save_places, monkeypatch):
    save_places("one.gpkg"), save_places("two.gpkg", layer="a"), save_places("two.gpkg", layer="b")
    Path("cut.gpkg").write_bytes(Path("one.gpkg").read_bytes()[:200])
    Path("none.geojson").write_text('{"type": "FeatureCollection", "features": []}', "utf-8")
    Path("far.geojson").write_text('{"type": "Point", "coordinates": [16, 37]}', "utf-8")
    Path("other.vrt").write_text("<OGRVRTDataSource></OGRVRTDataSource>", "utf-8")
    causes = {
        "two.gpkg": "layers",
        "cut.gpkg": "no vector file",
        "none.geojson": "no places",
        "lost.shp": "(No such|not found)",
    }
    for name, cause in (causes | {"far.geojson": "outside", "other.vrt": "other sources"}).items():
        assert re.search(f"{name}.*{cause}", run(f"field ones.asc --as-costs --to @{name}", 2))
    assert "position" in run("field open.txt --to @one.gpkg", 2)
    monkeypatch.setitem(sys.modules, "geopandas", None)
    assert "waycount[geo]" in run("field ones.asc --as-costs --to @one.gpkg", 2)


@pytest.mark.parametrize("kind", ['"type": "feature ", ', ""])
def test_no_feature_is_passed_over(run, save_places, kind):
    save_places("homes.geojson")
    text = Path("homes.geojson").read_text("utf-8")
    run("field ones.asc --as-costs --to @homes.geojson")
    Path("homes.geojson").write_text(kind.join(text.rsplit('"type": "Feature", ', 1)), "utf-8")
    assert "only 1 of its 2 features" in run("field ones.asc --as-costs --to @homes.geojson", 2)


def test_a_shapefiles_side_files_are_inputs(run, save_places):
    save_places("site.shp", [0])
    Path("link.csv").hardlink_to("site.dbf")
    for out in ("site.asc", "link.csv"):
        assert "overwrite" in run(f"field ones.asc --as-costs --to @site.shp --out {out}", 2)
    run("field ones.asc --as-costs --to @site.shp --out site.csv")


def test_a_link_in_a_vector_file_is_not_followed(run, save_places, monkeypatch):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        crs = {"type": "link", "properties": {"href": f"http://127.0.0.1:{server.server_port}/crs"}}
        Path("a.geojson").write_text(json.dumps({"type": "Point", "coordinates": [WEST, NORTH], "crs": crs}), "utf-8")
        try:
            run("field ones.asc --as-costs --to @a.geojson", 2)
        finally:
            server.shutdown()
    assert asked == []
