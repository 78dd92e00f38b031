"""Every form of the same places gives the same answer."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from support import seeds

import waycount as wc
from waycount._places import door
from waycount._places.files import read_place_file

pd, geopandas, shapely, nx, _ = map(pytest.importorskip, ("pandas", "geopandas", "shapely", "networkx", "rasterio"))


@pytest.fixture(scope="module")
def town():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4).to_directed(), 2**53, label_attribute="at")
    for _, node in graph.nodes(data=True):
        node.update(y=41 + node["at"][0] / 500, x=-8 + node["at"][1] / 500)
    for index, (_, _, edge) in enumerate(graph.edges(data=True)):
        edge.update(length=200, travel_time=20 + index)
    return wc.RoadNetwork.from_networkx(graph)


@pytest.fixture(scope="module")
def land():
    return wc.Landscape(np.arange(1.0, 31).reshape(5, 6), transform=(30, 0, 5e5, 0, -30, 41e5), crs=32610)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("places")


def tables_of(folder, **columns):
    frame = pd.DataFrame({"name": "a, b", **columns})
    frame.index = frame.index[::-1]
    yield from (frame, frame.iloc[:, ::-1].rename(columns=str.upper), frame.astype(str), frame.convert_dtypes())
    yield frame.to_records(index=False)
    yield pytest.importorskip("polars").DataFrame(columns)
    yield pytest.importorskip("pyarrow").table(columns)
    frame.to_csv(folder / "commas.csv")
    frame.to_csv(folder / "semicolons.txt", sep=";", decimal=",", index=False)
    yield from (folder / "commas.csv", str(folder / "semicolons.txt"))


def points_of(folder, lat, lon):
    series = geopandas.GeoSeries(shapely.points(lon, lat), crs=4326)
    series.to_crs(3857).to_file(folder / "points.gpkg")
    yield from (series, geopandas.GeoDataFrame({"lat": 0 * lat}, geometry=series.to_crs(3857)), folder / "points.gpkg")
    yield from tables_of(folder, lat=lat, lon=lon)
    yield from tables_of(folder, stop_lon=lon, stop_lat=lat)


@given(seed=seeds)
def test_points_on_roads(town, folder, seed):
    lat, lon = np.random.default_rng(seed).uniform((41, -8), (41.006, -7.994), (3, 2)).T
    spots = town.snap(lat=lat, lon=lon)
    expected = town.matrix(spots)
    for form in (*points_of(folder, lat, lon), shapely.points(lon, lat), list(shapely.points(lon, lat))):
        np.testing.assert_allclose(town.matrix(form), expected, atol=0.002)
        np.testing.assert_allclose(town.snap(form).fraction, spots.fraction, atol=1e-8)
    row = pd.DataFrame({"lon": lon, "lat": lat})
    for one in (row.iloc[0], row.iloc[:1], next(row.itertuples()), shapely.Point(lon[0], lat[0])):
        assert town.fastest(one, spots[1]).time == town.field(spots[1]).routes(one).time == expected[0, 1]


@given(seed=seeds)
def test_junctions(town, folder, seed):
    ids = np.random.default_rng(seed).choice(town.junctions, 4)
    for heading in ("junction", "node", "osmid"):
        for form in tables_of(folder, **{heading: ids}):
            assert town.matrix(form).tolist() == town.matrix(ids).tolist()


@given(seed=seeds)
def test_points_on_a_landscape(land, folder, seed):
    draw = np.random.default_rng(seed)
    cells = draw.integers(0, 5, (3, 2))
    y, x = ((cells + draw.uniform(0.01, 0.99, (3, 2))) * (-30, 30) + (41e5, 5e5)).T
    degrees = geopandas.GeoSeries(shapely.points(x, y), crs=32610).to_crs(4326)
    expected = land.matrix(cells).tolist()
    for forms in (
        points_of(folder, degrees.y.to_numpy(), degrees.x.to_numpy()),
        tables_of(folder, y=y, x=x),
        tables_of(folder, easting=x, northing=y),
    ):
        for form in forms:
            assert land.matrix(form).tolist() == expected
    pd.DataFrame(cells[:, ::-1], columns=["col", "row"]).to_csv(folder / "cells.csv")
    assert land.matrix(folder / "cells.csv").tolist() == expected


def test_no_places(town, land):
    for site in (town, land):
        for form in (pd.DataFrame({"lat": [], "lon": []}), geopandas.GeoSeries([], crs=4326)):
            assert site.matrix(form).shape == (0, 0)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"lat": [41, None, None], "lon": -8}, r"origins\[1\]: the latitude is missing.*\(1 more like it\)"),
        ({"lat": 41, "lon": ["-8", "8 W"]}, r"origins\[1\]: the longitude is '8 W'"),
        ({"lat": [41, 91, 92], "lon": -8}, r"origins\[1\]: lat=91.0, lon=-8.0 is no place.*\(1 more like it\)"),
        ({"lat": [41, 42, 43], "lon": -8}, r"origins\[1\]: lat=42.0, lon=-8.0 is outside the map.*2 of 3"),
        ({"node": [2**53, 5, 6]}, r"origins\[1\]: 5 is an unknown junction.*\(1 more like it\)"),
        ({"node": [2.0**53 + 2]}, r"origins\[0\]: the junction is 9007199254740994.0"),
        ({"x": [-8], "y": [41]}, "no CRS is known"),
        ({"lat": [41], "latitude": [41], "lon": [-8]}, "two headings name the latitude"),
    ],
)
def test_bad_tables_on_roads(town, columns, message):
    with pytest.raises(ValueError, match=message):
        town.matrix(pd.DataFrame(columns))


def test_bad_places_on_a_landscape(land, tmp_path):
    path = tmp_path / "sites.csv"
    for text, message in (
        ("x,y\n500001,4099999\n1,2\n3,4\n", r"sites.csv, line 3 lies outside the raster \(1 more like it\)"),
        ('x,y\n"500,001",4099999\n', "line 2: the comma in '500,001' may mark thousands"),
        ("row,col\n0,0\n9,9\n8,8\n", r"line 3: the cell \(9, 9\) is outside.*\(1 more like it\)"),
    ):
        path.write_text(text, "utf-8")
        with pytest.raises(wc.GridError, match=message):
            land.matrix(path)
    with pytest.raises(wc.GridError, match=r"origins\[1\].*\(1 more like it\)"):
        land.matrix([(0, 0), (9, 9), (8, 8)])
    with pytest.raises(wc.GridError, match="the raster has no CRS"):
        wc.Landscape([[1]], transform=(1, 0, 0, 0, -1, 1)).matrix(pd.DataFrame({"lat": [0.5], "lon": [0.5]}))


def test_snap_takes_only_points(town):
    with pytest.raises(ValueError, match=r"points\[1\] is a Polygon"):
        town.snap([shapely.Point(-8, 41), shapely.box(-8, 41, -7, 42)])
    with pytest.raises(TypeError, match="either order"):
        town.snap([(41, -8)])
    with pytest.raises(TypeError, match="or else both lat and lon"):
        town.snap(shapely.Point(-8, 41), lat=41)
    assert town.snap(shapely.Point(-8, 40.98), within=3000).distance[0] == pytest.approx(2224, abs=1)


def test_ids_and_demand(town, tmp_path):
    names = ["Main St (north)", "007", "=1+1", ""]
    frame = pd.DataFrame(
        {"Stop Name": names, "lat": 41.0, "lon": -8.0, "demand": [1, 2, 3, 4], "code": [1, 2, None, 4]}
    )
    frame.to_csv(tmp_path / "stops.csv", index=False)
    geopandas.GeoDataFrame(frame, geometry=[shapely.Point(-8, 41)] * 4, crs=4326).to_file(tmp_path / "stops.gpkg")
    for path in (str(tmp_path / "stops.csv"), str(tmp_path / "stops.gpkg")):
        listed = read_place_file(path, town._router.accepted, with_demand=True, id_column="stop_name")
        assert (listed.ids, listed.demand) == (names, [1, 2, 3, 4])
        with pytest.raises(ValueError, match="expected one 'id'"):
            read_place_file(path, town._router.accepted, id_column="id")
    assert read_place_file(path, town._router.accepted, id_column="code").ids == ["1", "2", "", "4"]


def test_a_file_is_read_once(town, tmp_path, monkeypatch):
    path, reads = tmp_path / "stops.txt", []
    path.write_text("stop_id,stop_lat,stop_lon\nA,41.001,-8\n", "utf-8")
    monkeypatch.setattr(door, "read_place_file", lambda *given: reads.append(given) or read_place_file(*given))
    town.flows(path, str(path))
    assert len(reads) == 1


def test_arrays_import_nothing_optional():
    code = """import sys, numpy as np, waycount as wc
site = wc.GridMap(np.zeros((2, 2)))
site.matrix([(0, 0)], site.patches(np.eye(2, dtype=int)))
wc.RoadNetwork([1], [2], [1], [1]).matrix(np.array([1, 2]))
assert not {"shapely", "pandas", "pyproj", "rasterio", "scipy", "PIL"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_command_adds_up_places_of_every_kind(town, land, tmp_path):
    def matrix(*arguments):
        command = [sys.executable, "-m", "waycount", "matrix", *arguments, "--out", "costs.npy"]
        subprocess.run(command, check=True, cwd=tmp_path)
        return np.load(tmp_path / "costs.npy").tolist()

    town.save(tmp_path / "town.wcnet")
    park, stop = shapely.box(-7.997, 41.001, -7.995, 41.003), shapely.Point(-8, 41.005)
    geopandas.GeoSeries([park], crs=4326).to_file(tmp_path / "parks.gpkg")
    (tmp_path / "stops.txt").write_text("stop_id,stop_lat,stop_lon\nA,41.005,-8\n", "utf-8")
    found = matrix("town.wcnet", "--from", str(2**53), "--from", "@parks.gpkg", "--from", "@stops.txt")
    assert found == town.matrix([shapely.Point(-8, 41), park, stop]).tolist()

    land.save(tmp_path / "land.tif", np.arange(1.0, 31).reshape(5, 6))
    wood = shapely.box(500_060, 4_099_910, 500_120, 4_099_940)
    geopandas.GeoSeries([wood], crs=32610).to_file(tmp_path / "woods.gpkg")
    (tmp_path / "dens.csv").write_text("northing,easting\n4 099 855,500165\n", "utf-8")
    found = matrix("land.tif", "--as-costs", "--from", "0,0", "--from", "@woods.gpkg", "--from", "@dens.csv")
    assert found == land.matrix([shapely.Point(500_015, 4_099_985), wood, shapely.Point(500_165, 4_099_855)]).tolist()
