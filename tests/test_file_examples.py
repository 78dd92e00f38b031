"""The manual's examples that name a user's own files run as they are written, on made-up files of those names."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._cli import main

osmium, geopandas, shapely, rasterio = map(pytest.importorskip, ["osmium", "geopandas", "shapely", "rasterio"])

DOCS = Path(__file__).parent.parent / "docs"
SIDE, SPACING = 9, 0.003
PORTO, HELSINKI = (41.14, -8.632), (60.16, 24.935)


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


def write_town(name, corner):
    """A lattice of streets, in which way 1 is the southernmost."""
    ids = np.arange(1, SIDE**2 + 1).reshape(SIDE, SIDE)
    with osmium.SimpleWriter(name) as writer:
        for (row, column), node in np.ndenumerate(ids):
            location = corner[1] + SPACING * column, corner[0] + SPACING * row
            writer.add_node(osmium.osm.mutable.Node(id=int(node), location=location))
        for way, nodes in enumerate([*ids.tolist(), *ids.T.tolist()], 1):
            writer.add_way(osmium.osm.mutable.Way(id=way, nodes=nodes, tags={"highway": "residential"}))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_town("porto.osm.pbf", PORTO)
    write_town("helsinki.osm.pbf", HELSINKI)
    for name in ("hospitals.csv", "stations.csv"):
        Path(name).write_text("lat,lon\n41.150,-8.620\n41.157,-8.615\n", "utf-8")
    for name, lat in (("homes.gpkg", 41.144), ("shops.gpkg", 41.156)):
        points = shapely.points([-8.625, -8.615], lat)
        geopandas.GeoDataFrame({"name": ["a", "b"]}, geometry=points, crs=4326).to_file(name)
    cover = np.ones((10, 20))
    wc.Landscape(cover, transform=(30, 0, 500_000, 0, -30, 4_100_300), crs=32610).save("resistance.tif", cover)
    woods = geopandas.GeoSeries([shapely.box(x, 4_100_090, x + 60, 4_100_210) for x in (500_030, 500_510)], crs=32610)
    for name, chosen in (("west.gpkg", [0]), ("east.gpkg", [1]), ("patches.gpkg", [0, 1])):
        woods.iloc[chosen].to_file(name)


def test_the_commands_write_their_outputs():
    commands = "".join(blocks("command-line.md", "sh")).splitlines()
    assert commands
    for command in commands:
        arguments = shlex.split(command)[1:]
        assert not Path(arguments[-1]).exists()
        assert main(arguments) == 0, command
        assert Path(arguments[-1]).stat().st_size > 0


def test_a_trip_between_two_addresses():
    (block,) = blocks("openstreetmap.md", "python")
    *setting_up, trip = block.splitlines()
    names = {"wc": wc}
    exec("\n".join(setting_up), names)
    assert 500 < eval(trip, names).distance < 2000


def test_roadworks_take_the_load_off_their_way():
    (block,) = blocks("roads.md", "python")
    net = wc.RoadNetwork.from_osm("porto.osm.pbf")
    assert net.fastest(2, 4).central().nodes.tolist() == [2, 3, 4]
    exec(block, {"net": net, "roadworks": {1}, "homes": [2], "offices": [4]})
    edges = geopandas.read_file("load.gpkg")
    assert edges.load.sum() == pytest.approx(4)
    assert not edges.load[(edges["tail"] == 3) | (edges["head"] == 3)].any()
