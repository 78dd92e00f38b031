"""Saving and loading networks."""

import contextlib
import hashlib
import math
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import reference
from road_samples import TWO_CROSSINGS, assert_same_flows, osm_text, random_network, random_times
from support import stored_pickle

import waycount as wc

VERSION_1 = Path(__file__).parents[1] / "data" / "0aeb9a1" / "prepared.wcnet"


def test_empty_network(tmp_path):
    wc.RoadNetwork([], [], [], []).save(tmp_path / "empty")
    assert len(wc.RoadNetwork.load(tmp_path / "empty").tails) == 0


def load_bytes(tmp_path, data):
    (tmp_path / "net").write_bytes(data)
    return wc.RoadNetwork.load(tmp_path / "net")


@pytest.fixture(params=["version 1", "zones and closures", "ways"])
def data(request, tmp_path):
    if request.param == "version 1":
        return VERSION_1.read_bytes()
    if request.param == "ways":
        pytest.importorskip("osmium")
        ways = {**TWO_CROSSINGS, 8: ([12, 14], {"access": "destination"}), 9: ([32, 34], {"tunnel": "yes"})}
        (tmp_path / "map.osm").write_text(osm_text(ways, node_tags={23: {"barrier": "block"}}), "utf-8")
        network = wc.RoadNetwork.from_osm(tmp_path / "map.osm")
    else:
        old = wc.RoadNetwork.load(VERSION_1)
        times = np.append(old.times[:-1], math.inf)
        network = wc.RoadNetwork(old.tails, old.heads, old.lengths, times, banned=[(0, 5, 7)], no_through=[24])
    network.prepare().save(tmp_path / "new")
    assert (tmp_path / "new").read_bytes()[8] == 4
    return (tmp_path / "new").read_bytes()


def test_cut_short_damaged_or_newer(tmp_path, data):
    for size in range(1, len(data), 37):
        with pytest.raises(ValueError, match="cut short"):
            load_bytes(tmp_path, data[:size])
    for place in range(24, len(data), 37):
        with pytest.raises(ValueError, match="damaged"):
            load_bytes(tmp_path, data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    for place in range(24):
        with pytest.raises(ValueError, match=r"damaged|cut short|version|no saved road network"):
            load_bytes(tmp_path, data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    with pytest.raises(ValueError, match="version 5, from a newer waycount"):
        load_bytes(tmp_path, data[:8] + b"\5" + data[9:])
    with pytest.raises(ValueError, match="no saved road network"):
        load_bytes(tmp_path, b"<?xml")


def test_a_damaged_pickle_is_refused():
    network = wc.RoadNetwork.load(VERSION_1)
    data, state = pickle.dumps(network), network.__getstate__()
    for place in range(data.index(state) + 24, data.index(state) + len(state), 37):
        with pytest.raises(ValueError, match="damaged"):
            pickle.loads(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])


def test_forged_files_never_crash(tmp_path, data):
    """With the checksum made good it is another file: it is refused, or has the edges that it lists and answers."""
    draw, opened, whole = random.Random(1), 0, load_bytes(tmp_path, data)
    places = {name: data.index(getattr(whole, name).tobytes()) for name in ("tails", "heads", "lengths", "times")}
    for _ in range(500):
        forged = bytearray(data[:-32])
        forged[draw.randrange(12, len(forged))] = draw.choice([0, 1, 2, 9, 48, 127, 128, 255])
        try:
            network = load_bytes(tmp_path, forged + hashlib.sha256(forged).digest())
        except ValueError:
            continue
        for name, place in places.items():
            column = getattr(network, name).tobytes()
            assert column == forged[place : place + len(getattr(whole, name).tobytes())], name
        with contextlib.suppress(ValueError):  # a query may still refuse what was forged
            for origin, destination in zip(network.tails.tolist(), network.heads[::-1].tolist()):
                assert network.efficient_routes(origin, destination).share().min() >= 0
            for each in (network, network.with_times(network.times[::-1])):
                assert each.matrix(each.junctions).min() >= 0
                assert each.flows(each.junctions).load.min() >= 0
                assert each.flows(each.junctions, theta=0.1).load.min() >= 0
            opened += 1
    assert 30 < opened < 470


OLD_OPTIONS = {
    "plain": {"banned": [(5, 0, 2), (1, 6)], "turn_times": {(0, 4): 1.5}, "u_turns": True},
    "prepared": {"banned": [(0, 2), (0, 5, 7), (0, 5, 8)], "turn_times": {(0, 5): 2.5}},
}


@pytest.mark.parametrize("name", OLD_OPTIONS)
@pytest.mark.parametrize("ending", ["wcnet", "pickle"])
def test_new_calls_on_version_1(name, ending):
    path, draw = VERSION_1.with_name(f"{name}.{ending}"), random.Random(1)
    old = wc.RoadNetwork.load(path) if ending == "wcnet" else stored_pickle(path)
    arrays = (each.tolist() for each in (old.tails, old.heads, old.lengths, old.times))
    first, places = reference.RoadNetwork(*arrays, **OLD_OPTIONS[name]), old.junctions
    changes = [random_times(len(old.tails), draw) for _ in range(10)]
    for network, expected in [*((old.with_times(times), first.with_times(times)) for times in changes), (old, first)]:
        assert (repr(network), network.report) == (repr(old), old.report)
        np.testing.assert_array_equal(network.matrix(places), expected.matrix(places))
        for theta in (None, 0.1):
            assert_same_flows(network.flows(places, theta=theta), expected.flows(places, theta=theta))


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("disk full")

    arrays, options = random_network(1)
    (tmp_path / "net").write_text("old", "utf-8")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        wc.RoadNetwork(*arrays, **options).save(tmp_path / "net")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]
