"""What a release promised: its names, signatures and flags, and the files that it stored.

Each release has a folder in `data/`, written by that release. Never regenerate one.
"""

import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import reference
from released_interface import command_flags, public_interface
from support import stored_pickle

import waycount as wc
from waycount._cli import main

DATA, SECOND, THIRD = FOLDERS = [
    Path(__file__).with_name("data") / commit for commit in ("0aeb9a1", "329f29b", "8ac41f7")
]
RELEASED = {folder.name: json.loads((folder / "interface.json").read_text("utf-8")) for folder in FOLDERS}
ANSWERS, THIRD_ANSWERS = (json.loads((folder / "answers.json").read_text("utf-8")) for folder in (SECOND, THIRD))
RULES = wc.Rules(
    {
        "right": wc.Move((0, 1), then=["right", "leap"]),
        "down": wc.Move((1, 0), length=2.5),
        "leap": wc.Move((1, 2), clear=[(0, 1)]),
    },
    first=["right", "down"],
    bans={3: [("*", "down")]},
    max_turns=4,
    turn_gap=2,
)
PLAIN = (
    [1, 1, 2, 3, 2, 4, 3],
    [2, 3, 4, 4, 3, 1, 2],
    [400, 900, 700, 300, 350, 50, 350],
    [30, 60, 50, 25, 30, 5.0004, 0],
)


def opened(name, form, folder=DATA):
    path = folder / f"{name}.{form}"
    return stored_pickle(path) if form == "pickle" else wc.RoadNetwork.load(path)


@pytest.mark.parametrize(("release", "name"), [(each, name) for each in RELEASED for name in RELEASED[each]["names"]])
def test_names_and_signatures(release, name):
    released, today = RELEASED[release]["names"][name], public_interface()[name]
    if released is None:
        return
    # No caller can name a positional-only parameter.
    released, today = (
        [
            [position if kind == "POSITIONAL_ONLY" else called, kind, default]
            for position, (called, kind, default) in enumerate(each)
        ]
        for each in (released, today)
    )
    by_name = {parameter[0]: parameter for parameter in today}
    for position, (parameter, kind, default) in enumerate(released):
        assert by_name[parameter][1] == kind
        assert default is None or by_name[parameter][2] == default
        assert kind == "KEYWORD_ONLY" or today[position][0] == parameter
    added = by_name.keys() - {parameter for parameter, _, _ in released}
    assert all(by_name[parameter][2] is not None for parameter in added)


@pytest.mark.parametrize("release", RELEASED)
def test_flags(release):
    today = command_flags()
    for command, flags in RELEASED[release]["flags"].items():
        assert flags.items() <= today[command].items()


def test_rules(tmp_path, capsys):
    assert stored_pickle(DATA / "rules.pickle") == {"rules": RULES, "move": RULES.moves["leap"], "preset": wc.PIPE}
    (tmp_path / "grid.txt").write_text(".........\n" * 7, "utf-8")
    assert main(["count", str(tmp_path / "grid.txt"), "--rules", str(DATA / "rules.json")]) == 0
    assert int(capsys.readouterr().out) == reference.count([[0] * 9] * 7, RULES) > 0


def assert_same_answers(network, expected):
    for trip in itertools.product(set(network.tails.tolist()), repeat=2):
        found, answer = network.efficient_routes(*trip), expected.efficient_routes(*trip)
        assert (found.count, found.time) == (answer.count, answer.time)


@pytest.mark.parametrize("form", ["wcnet", "pickle"])
def test_plain_network(form):
    network = opened("plain", form)
    assert repr(network) == "<RoadNetwork: 4 junctions, 7 edges, 2 bans>"
    assert [each.tolist() for each in (network.tails, network.heads, network.lengths, network.times)] == list(PLAIN)
    expected = reference.RoadNetwork(*PLAIN, banned=[(5, 0, 2), (1, 6)], turn_times={(0, 4): 1.5}, u_turns=True)
    assert_same_answers(network, expected)


@pytest.mark.parametrize("form", ["wcnet", "pickle"])
def test_prepared_network(form, tmp_path):
    first = opened("prepared", form)
    first.save(tmp_path / "again")
    for network in (first, wc.RoadNetwork.load(tmp_path / "again"), pickle.loads(pickle.dumps(first))):
        assert repr(network) == "<RoadNetwork: 6 junctions, 13 edges, 3 bans, prepared>"
        assert (network.report, network.nearest(lat=50.002, lon=8.005)) == ({"way: not a road for cars": 1}, 25)
        arrays = (each.tolist() for each in (network.tails, network.heads, network.lengths, network.times))
        assert_same_answers(
            network, reference.RoadNetwork(*arrays, banned=[(0, 2), (0, 5, 7), (0, 5, 8)], turn_times={(0, 5): 2.5})
        )


def test_road_route():
    nodes, edges, distance, time = stored_pickle(DATA / "road-route.pickle")
    assert (nodes.tolist(), edges.tolist(), distance, time) == ([1, 2, 4], [0, 2], 1100, 80)
    assert isinstance(nodes, np.ndarray)


@pytest.mark.parametrize("form", ["wcnet", "pickle"])
@pytest.mark.parametrize("name", ["osm", "hours"])
def test_network_of_version_2(name, form):
    """That in hours was prepared in ticks of 0.001, and keeps them."""
    assert_stored_answers(opened(name, form, SECOND), ANSWERS[name])


def assert_stored_answers(first, expected):
    for network in (first, pickle.loads(pickle.dumps(first))):
        assert [repr(network), network.report] == [expected["repr"], expected["report"]]
        assert network.times.tolist() == expected["times"]
        assert network.matrix(network.junctions).tolist() == expected["matrix"]
        np.testing.assert_allclose(network.flows(network.junctions, theta=0.1).load, expected["load"], rtol=1e-12)


def test_ways_of_version_2():
    pytest.importorskip("geopandas")
    assert list(map(list, opened("osm", "wcnet", SECOND).to_geodataframe().osm_ways)) == ANSWERS["osm"]["ways"]


@pytest.mark.parametrize("name", ["plain", "costs", "extremes"])
def test_grid_map(name):
    first = stored_pickle(SECOND / "grid-maps.pickle")[name]
    for site in (first, pickle.loads(pickle.dumps(first))):
        assert site.matrix(np.ones(site.shape, bool), [(0, 0), (2, 2)]).tolist() == ANSWERS[name]


def test_flows():
    flows = stored_pickle(SECOND / "flows.pickle")
    assert (flows["grid"].load.tolist(), flows["grid"].unserved) == ([[4, 2, 2], [2, 0, 2], [2, 2, 4]], 3)
    assert {edge: load for edge, load in enumerate(flows["roads"].load) if load} == {11: 7, 12: 7, 14: 7}
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert wc.plot(flows["grid"], figure.add_subplot(121)).images
    assert wc.plot(flows["roads"], figure.add_subplot(122)).collections


def test_road_route_with_coordinates():
    route = stored_pickle(SECOND / "road-route.pickle")
    nodes, edges, distance, time = route
    assert (nodes.tolist(), edges.tolist(), round(distance, 3), time) == (
        [12, 14, 24, 25],
        [14, 11, 12],
        325.614,
        39.074,
    )
    assert route.coordinates.tolist() == [[50.001, 8.002], [50.001, 8.004], [50.002, 8.004], [50.002, 8.005]]


def and_pickled_again(first):
    return [first, pickle.loads(pickle.dumps(first))]


@pytest.mark.parametrize("form", ["wcnet", "pickle"])
def test_network_of_version_3(form):
    assert_stored_answers(opened("osm", form, THIRD), THIRD_ANSWERS["osm"])


def test_texts_of_version_3():
    pytest.importorskip("geopandas")
    edges = opened("osm", "wcnet", THIRD).to_geodataframe().fillna("")
    assert edges[["highway", "name"]].to_dict("list") == THIRD_ANSWERS["texts"]


@pytest.mark.parametrize("form", ["wcnet", "pickle"])
def test_spots(form):
    network, expected = opened("osm", form, THIRD), THIRD_ANSWERS["spots"]
    lat, lon = expected["given"]
    stored = list(and_pickled_again(stored_pickle(THIRD / "spots.pickle")))
    assert all(spots.distance.tolist() == expected["distance"] for spots in stored)
    for spots in [*stored, network.snap(lat=lat, lon=lon)]:
        for name in ("edge", "fraction", "lat", "lon"):
            np.testing.assert_allclose(getattr(spots, name), expected[name], rtol=1e-12, atol=1e-9)
        # NumPy's sines differ in the last bit between versions, and that bit of the Earth's radius is a nanometre.
        np.testing.assert_allclose(spots.distance, expected["distance"], rtol=0, atol=4 * np.spacing(6.4e6))
        assert network.matrix(spots).tolist() == expected["matrix"]


def test_road_route_between_spots():
    route = stored_pickle(THIRD / "road-route.pickle")
    found = [route.nodes.tolist(), route.edges.tolist(), route.distance, route.time, route.coordinates.tolist()]
    assert found == THIRD_ANSWERS["route"]


@pytest.mark.parametrize("name", THIRD_ANSWERS["maps"])
def test_maps_with_lengths_and_landscapes(name):
    """A stored map keeps its rounded costs, and a stored world its open edges."""
    pytest.importorskip("pyproj")
    for site in and_pickled_again(stored_pickle(THIRD / "maps.pickle")[name]):
        assert site.matrix(np.ones(site.shape, bool), [(0, 0), (2, 3)]).tolist() == THIRD_ANSWERS["maps"][name]


def test_a_stored_landscape_knows_where_it_lies():
    pytest.importorskip("pyproj")
    land = stored_pickle(THIRD / "maps.pickle")["projected"]
    assert (tuple(land.transform)[:6], land.crs.to_epsg()) == ((30, 0, 5e5, 0, -20, 41e5), 32610)


def test_flows_on_a_landscape_and_between_spots():
    flows = stored_pickle(THIRD / "flows.pickle")
    assert {name: each.load.tolist() for name, each in flows.items()} == THIRD_ANSWERS["flows"]
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert wc.plot(flows["land"], figure.add_subplot(121)).images
    assert wc.plot(flows["roads"], figure.add_subplot(122)).collections


@pytest.mark.parametrize("name", THIRD_ANSWERS["warpings"])
def test_warping(name):
    expected = THIRD_ANSWERS["warpings"][name]
    for warping in and_pickled_again(stored_pickle(THIRD / "warpings.pickle")[name]):
        assert (warping.cost, warping.path.tolist()) == (expected["cost"], expected["path"])
        np.testing.assert_allclose(warping.share(), expected["share"], rtol=1e-9)
        for found, slopes in zip(warping.gradient(), expected["gradient"], strict=True):
            np.testing.assert_allclose(found, slopes, rtol=1e-9)


def test_best():
    found = stored_pickle(THIRD / "best.pickle")
    assert isinstance(found, wc.Best)
    assert (found.log_weight, found.cells.tolist()) == (3.5, [[0, 0], [0, 1], [1, 1], [1, 2]])
    assert [list(wc.CITY.moves)[move] for move in found.moves] == ["right", "down", "right"]
