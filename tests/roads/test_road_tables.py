"""The classes and names of edges, and the table of junctions."""

import pickle

import numpy as np
import pytest
from road_samples import import_osm

import waycount as wc
from waycount._roads.network import contents_of
from waycount._roads.storage import restoring, saving
from waycount._roads.street_data import unsnappable

pytest.importorskip("osmium")
pytest.importorskip("geopandas")
pd = pytest.importorskip("pandas")
ODD_NAME = "=1+1, 100% ä"
WAYS = {
    1: ([11, 13], {"name": "007"}),
    2: ([13, 16], {"name": "Long", "highway": "primary"}),
    3: ([16, 18], {"name": "007"}),
    4: ([21, 27], {"old_name": "Gone"}),
    5: ([27, 28], {"name": ODD_NAME, "highway": None, "route": "ferry"}),
    6: ([31, 32], {"highway": "service"}),
    7: ([41, 47], {"oneway": "yes"}),
    8: ([47, 48], {"highway": "motorway"}),
}


@pytest.fixture
def network(tmp_path):
    return import_osm(tmp_path, WAYS)


def described(network):
    frame = network.to_geodataframe().fillna("-")
    return dict(zip(frame["tail"], zip(frame["highway"], frame["name"], unsnappable(contents_of(network).geography))))


def test_edges_of_several_ways(network):
    expected = dict.fromkeys([11, 18], ("residential", "007", False)) | {41: ("motorway", "-", True)}
    expected |= dict.fromkeys([21, 28], ("ferry", ODD_NAME, True)) | dict.fromkeys([31, 32], ("service", "-", False))
    assert described(network) == described(pickle.loads(pickle.dumps(network))) == expected


def test_own_columns_come_first(network):
    frame = network.to_geodataframe(highway=network.times, Name=network.lengths)
    assert frame["highway"].tolist() == network.times.tolist()
    assert "name" not in frame


def test_a_code_without_a_text_is_refused(network):
    contents = contents_of(network)
    geography = contents.geography._replace(names=contents.geography.names._replace(texts=("one",)))
    with pytest.raises(ValueError, match="bad names"):
        restoring.from_bytes(saving.to_bytes(contents._replace(geography=geography)), "file")


def test_from_networkx():
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_nodes_from((node, {"x": node, "y": 50}) for node in (1, 2, 3))
    graph.add_edges_from([(1, 2), (2, 3), (3, 1)], length=1, travel_time=1)
    bare = wc.RoadNetwork.from_networkx(graph)
    assert unsnappable(contents_of(bare).geography) is None
    assert {"highway", "name"}.isdisjoint(bare.to_geodataframe())
    graph[1][2].update(highway=["living_street", "motorway_link"], name=["B", "A"])
    graph[2][3].update(highway="primary", name=np.nan)
    graph[3][1].update(route="ferry", name=66)
    expected = {1: ("motorway_link", "A", True), 2: ("primary", "-", False), 3: ("ferry", "66", True)}
    assert described(wc.RoadNetwork.from_networkx(graph)) == expected


def test_to_points(network):
    cost = pd.Series(network.field(11).cost, network.junctions)
    frame = network.to_points(cost=cost)
    assert (frame.crs.to_epsg(), frame["junction"].tolist()) == (4326, network.junctions.tolist())
    assert frame["cost"].tolist() == cost.tolist()
    assert frame.geometry[1].coords[0] == pytest.approx((8.008, 50.001))
    with pytest.raises(ValueError, match="another order"):
        network.to_points(cost=cost[::-1])
    with pytest.raises(ValueError, match="each of 8 junctions"):
        network.to_points(cost=[1])
