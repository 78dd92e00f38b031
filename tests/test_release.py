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

DATA = Path(__file__).with_name("data") / "0aeb9a1"
RELEASED = json.loads((DATA / "interface.json").read_text())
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


def opened(name, form):
    return stored_pickle(DATA / f"{name}.pickle") if form == "pickle" else wc.RoadNetwork.load(DATA / f"{name}.wcnet")


@pytest.mark.parametrize("name", RELEASED["names"])
def test_names_and_signatures(name):
    released, today = RELEASED["names"][name], public_interface()[name]
    if released is None:
        return
    by_name = {parameter[0]: parameter for parameter in today}
    for position, (parameter, kind, default) in enumerate(released):
        assert by_name[parameter][1] == kind
        assert default is None or by_name[parameter][2] == default
        assert kind == "KEYWORD_ONLY" or today[position][0] == parameter
    added = by_name.keys() - {parameter for parameter, _, _ in released}
    assert all(by_name[parameter][2] is not None for parameter in added)


def test_flags():
    today = command_flags()
    for command, flags in RELEASED["flags"].items():
        assert flags.items() <= today[command].items()


def test_rules(tmp_path, capsys):
    assert stored_pickle(DATA / "rules.pickle") == {"rules": RULES, "move": RULES.moves["leap"], "preset": wc.PIPE}
    (tmp_path / "grid.txt").write_text(".........\n" * 7)
    assert main(["count", str(tmp_path / "grid.txt"), "--rules", str(DATA / "rules.json")]) == 0
    assert int(capsys.readouterr().out) == reference.count([[0] * 9] * 7, RULES) > 0


def assert_same_answers(network, expected):
    for trip in itertools.product(set(network.tails.tolist()), repeat=2):
        found, answer = network.efficient_routes(*trip), expected.efficient_routes(*trip)
        assert (found.count, found.time) == (answer.count, answer.time)


@pytest.mark.parametrize("form", ["file", "pickle"])
def test_plain_network(form):
    network = opened("plain", form)
    assert repr(network) == "<RoadNetwork: 4 junctions, 7 edges, 2 bans>"
    assert [each.tolist() for each in (network.tails, network.heads, network.lengths, network.times)] == list(PLAIN)
    expected = reference.RoadNetwork(*PLAIN, banned=[(5, 0, 2), (1, 6)], turn_times={(0, 4): 1.5}, u_turns=True)
    assert_same_answers(network, expected)


@pytest.mark.parametrize("form", ["file", "pickle"])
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
