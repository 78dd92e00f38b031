"""Importing OpenStreetMap files."""

import functools
import gzip
import itertools
import sys

import pytest
from road_samples import TWO_CROSSINGS, import_osm, osm_text

import waycount as wc

osmium = pytest.importorskip("osmium")
ENDS = [21, 32, 12, 34, 14, 25]


@pytest.fixture
def imported(tmp_path):
    return functools.partial(import_osm, tmp_path)


def edges_of(network):
    return sorted(zip(network.tails.tolist(), network.heads.tolist()))


def detours(network):
    """The pairs of dead ends between which the direct way is banned."""
    direct = {pair: 3 + ((pair[0] in ENDS[:3]) != (pair[1] in ENDS[:3])) for pair in itertools.permutations(ENDS, 2)}
    return {pair for pair, size in direct.items() if not any(len(r.nodes) == size for r in network.fastest(*pair))}


@pytest.mark.parametrize(
    ("relation", "banned"),
    [
        (({"restriction": "no_left_turn"}, [1], 22, [2]), {(21, 32)}),
        (({"restriction": "only_straight_on"}, [1], 22, [4]), {(21, 32), (21, 12)}),
        (({"restriction": "no_u_turn"}, [2], [4], [5]), {(32, 34)}),
        (({"restriction": "only_left_turn"}, [1], [4], [5]), {(21, 32), (21, 12), (21, 14), (21, 25)}),
        (({"restriction": "no_entry"}, [1, 3], 22, [2]), {(21, 32), (12, 32)}),
        (({"restriction": "no_exit"}, [1], 22, [2, 3]), {(21, 32), (21, 12)}),
        (({"restriction:motorcar": "no_left_turn"}, [1], 22, [2]), {(21, 32)}),
        (({"type": "restriction:motorcar", "restriction": "no_left_turn"}, [1], 22, [2]), {(21, 32)}),
        (({"restriction": "no_left_turn", "except": "bicycle;psv"}, [1], 22, [2]), {(21, 32)}),
        (({"restriction": "no_u_turn"}, [1], 22, [1]), set()),
    ],
)
def test_restrictions(imported, relation, banned):
    network = imported(TWO_CROSSINGS, [relation])
    assert (detours(network), network.report) == (banned, {})


@pytest.mark.parametrize(
    ("relation", "reason"),
    [
        (({"restriction": "no_left_turn", "except": "psv; motorcar"}, [1], 22, [2]), "not for cars"),
        (({"restriction:hgv": "no_left_turn"}, [1], 22, [2]), "not for cars"),
        (({"restriction:conditional": "no_left_turn @ (07:00-09:00)"}, [1], 22, [2]), "only at certain times"),
        (({"restriction": "no_left_turn", "hour_on": "7", "hour_off": "9"}, [1], 22, [2]), "only at certain times"),
        (({"restriction": "no_right_turn_on_red"}, [1], 22, [3]), "unknown kind"),
        (({"restriction": "only_left_turn"}, [1], 22, [99]), "its ways are not in the network"),
        (({"restriction": "only_left_turn"}, [1], 22, []), "members are missing"),
        (({"restriction": "only_left_turn"}, [1], 22, [5]), "its ways can't be driven in that order"),
    ],
)
def test_skipped_restrictions(imported, relation, reason):
    network = imported(TWO_CROSSINGS, [relation])
    assert (detours(network), network.report) == (set(), {f"restriction: {reason}": 1})


def test_restrictions_across_joined_ways(imported):
    ways = {**TWO_CROSSINGS, 4: ([22, 23], {}), 8: ([24, 23], {})}
    network = imported(ways, [({"restriction": "no_u_turn"}, [2], [8, 4], [5])])
    assert (detours(network), 23 in network.tails) == ({(32, 34)}, False)
    network = imported(ways, [({"restriction": "no_straight_on"}, [4], 23, [8])])
    assert (network.fastest(21, 25).count, network.fastest(25, 21).count) == (0, 1)


FORWARD, BACKWARD = (11, 13), (13, 11)


@pytest.mark.parametrize(
    ("tags", "edges"),
    [
        ({}, [FORWARD, BACKWARD]),
        ({"oneway": "yes"}, [FORWARD]),
        ({"oneway": "-1"}, [BACKWARD]),
        ({"junction": "roundabout"}, [FORWARD]),
        ({"highway": "motorway"}, [FORWARD]),
        ({"highway": "motorway", "oneway": "no"}, [FORWARD, BACKWARD]),
        ({"oneway": "reversible"}, []),
        ({"highway": "footway"}, []),
        ({"highway": "service", "area": "yes"}, []),
        ({"highway": "track"}, []),
        ({"highway": "track", "motorcar": "yes"}, [FORWARD, BACKWARD]),
        ({"access": "private"}, []),
        ({"access": "no", "motor_vehicle": "destination"}, [FORWARD, BACKWARD]),
        ({"vehicle": "yes", "motorcar": "no"}, []),
        ({"motor_vehicle:forward": "no"}, [BACKWARD]),
    ],
)
def test_who_may_drive_which_way(imported, tags, edges):
    network = imported({1: ([11, 12, 13], tags), 2: ([51, 52], {})})
    assert edges_of(network)[:-2] == edges
    assert sum(network.report.values()) == (not edges or "motor_vehicle" in str(tags))


@pytest.mark.parametrize(
    ("tags", "speeds"),
    [
        ({}, [30, 30]),
        ({"maxspeed": "70"}, [70, 70]),
        ({"maxspeed": "25 mph"}, [40.2336] * 2),
        ({"maxspeed": "10 knots"}, [18.52] * 2),
        ({"maxspeed": "DE:zone:20"}, [20, 20]),
        ({"maxspeed": "RO:urban"}, [50, 50]),
        ({"maxspeed": "DE:rural"}, [100, 100]),
        ({"maxspeed": "RU:urban"}, [60, 60]),
        ({"maxspeed": "BE-VLG:rural"}, [70, 70]),
        ({"maxspeed": "BE-WAL:rural"}, [90, 90]),
        ({"maxspeed": "AR:urban"}, [40, 40]),
        ({"maxspeed": "PT:trunk"}, [100, 100]),
        ({"maxspeed": "NL:motorroad"}, [100, 100]),
        ({"maxspeed": "FR:living_street"}, [20, 20]),
        ({"maxspeed": "GB-WLS:nsl_restricted"}, [32.18688] * 2),
        ({"maxspeed": "GB-SCT:zone20"}, [32.18688] * 2),
        ({"maxspeed": "XX:rural"}, [80, 80]),
        ({"maxspeed": "GB:nsl_single"}, [96.56064] * 2),
        ({"maxspeed:type": "AT:rural"}, [100, 100]),
        ({"maxspeed": "70", "source:maxspeed": "AT:rural"}, [70, 70]),
        ({"maxspeed": "60;40"}, [40, 40]),
        ({"maxspeed": "50", "maxspeed:backward": "20"}, [50, 20]),
        ({"maxspeed": "0", "highway": "primary"}, [60, 60]),
        ({"maxspeed": "fast"}, [30, 30]),
    ],
)
def test_speeds(imported, tags, speeds):
    network = imported({1: ([11, 21], tags)})
    assert network.lengths == pytest.approx([111.195] * 2, abs=0.001)
    assert network.lengths / network.times * 3.6 == pytest.approx(speeds)


def test_edges_run_between_real_junctions(imported):
    ways = {1: ([11, 12], {}), 2: ([13, 12], {"maxspeed": "60"}), 3: ([13, 14], {"oneway": "yes"})}
    ways |= {4: ([12, 22], {"highway": "footway"}), 5: ([71, 72, 82, 71], {}), 6: ([75, 76], {}), 7: ([76, 86, 75], {})}
    network = imported(ways)
    assert edges_of(network) == [(11, 13), (13, 11), (13, 14), (71, 71), (71, 71), (75, 75), (75, 75)]
    assert network.fastest(11, 13).time == pytest.approx(
        network.fastest(11, 13).distance / 2 * (3.6 / 30 + 3.6 / 60), 1e-3
    )


def test_a_flyover_meets_nothing(imported):
    assert imported({1: ([21, 23], {}), 2: ([12, 32], {"bridge": "yes"})}).fastest(21, 32).count == 0


def test_missing_nodes_cut_a_way(imported):
    network = imported({1: ([11, 12, 13, 14, 15], {"oneway": "yes"})}, missing=[13])
    assert (edges_of(network), network.report) == ([(11, 12), (14, 15)], {"way: nodes are missing from the file": 1})


def test_a_street_drawn_twice_is_one(imported):
    network = imported({1: ([11, 12, 13, 14], {}), 2: ([15, 14, 13, 12], {})})
    assert (edges_of(network), network.report) == ([(11, 15), (15, 11)], {"way: drawn over another": 1})
    network = imported({1: ([11, 12], {"oneway": "yes"}), 2: ([12, 11], {"oneway": "yes", "maxspeed": "60"})})
    assert network.lengths / network.times * 3.6 == pytest.approx([30, 60])


def test_a_restriction_holds_on_either_drawing(imported):
    network = imported({**TWO_CROSSINGS, 8: ([22, 21], {})}, [({"restriction": "no_left_turn"}, [8], 22, [2])])
    assert detours(network) == {(21, 32)}


# From 32 to 12 a car must go by 24, and come back.
MUST_TURN = {1: ([32, 22], {"oneway": "yes"}), 2: ([22, 24], {}), 3: ([22, 12], {"oneway": "yes"})}
ONLY_LEFT = ({"restriction": "only_left_turn"}, [1], 22, [2])


def test_a_cut_is_no_dead_end(imported, tmp_path):
    assert imported(MUST_TURN, [ONLY_LEFT]).fastest(32, 12)[0].nodes.tolist() == [32, 22, 24, 22, 12]
    network = imported({**MUST_TURN, 2: ([22, 24, 25], {})}, [ONLY_LEFT], missing=[25])
    assert (network.fastest(32, 12).count, network.fastest(32, 24).count) == (0, 1)
    assert network.report["node: no turning where the extract cuts a road"] == 1
    bounds = '<bounds minlat="50" minlon="8" maxlat="51" maxlon="8.003"/>'
    both = bounds + '<bounds minlat="50" minlon="8.003" maxlat="51" maxlon="9"/>'
    (tmp_path / "two.osm").write_text(osm_text(MUST_TURN, [ONLY_LEFT]).replace("<node", f"{both}<node", 1), "utf-8")
    assert "node: no turning where the extract cuts a road" not in wc.RoadNetwork.from_osm(tmp_path / "two.osm").report
    (tmp_path / "box.osm").write_text(osm_text(MUST_TURN, [ONLY_LEFT]).replace("<node", f"{bounds}<node", 1), "utf-8")
    assert wc.RoadNetwork.from_osm(tmp_path / "box.osm").fastest(32, 12).count == 0


def test_a_barrier_is_a_dead_end(imported):
    network = imported({**MUST_TURN, 2: ([22, 24, 25], {})}, [ONLY_LEFT], node_tags={24: {"barrier": "bollard"}})
    assert network.fastest(32, 12)[0].nodes.tolist() == [32, 22, 24, 22, 12]
    assert [network.fastest(*pair).count for pair in ((32, 25), (24, 25), (25, 24))] == [0, 1, 1]


@pytest.mark.parametrize("more", [{4: ([24, 25], {})}, {4: ([14, 24, 34], {})}])
def test_only_u_turn(imported, more):
    network = imported(MUST_TURN | more, [ONLY_LEFT, ({"restriction": "only_u_turn"}, [2], 24, [2])])
    assert network.fastest(32, 12)[0].nodes.tolist() == [32, 22, 24, 22, 12]
    assert network.fastest(32, more[4][0][-1]).count == 0


def test_another_road_of_the_same_length_is_no_u_turn(imported):
    ring = {
        4: ([24, 15, 26], {"oneway": "yes"}),
        5: ([26, 35, 24], {"oneway": "yes"}),
        6: ([26, 27], {"oneway": "yes"}),
    }
    network = imported(MUST_TURN | ring, [ONLY_LEFT])
    assert network.fastest(32, 12)[0].nodes.tolist() == [32, 22, 24, 26, 24, 22, 12]


def test_negative_ids(imported):
    assert edges_of(imported({-1: ([-11, 12, -13], {"oneway": "yes"})})) == [(-11, -13)]


def test_file_kinds(tmp_path):
    lines = osm_text(TWO_CROSSINGS).splitlines()
    (tmp_path / "plain.osm").write_text("\n".join(lines), "utf-8")
    (tmp_path / "WAYS_FIRST.XML").write_text("\n".join([*lines[:2], *lines[-2:1:-1], lines[-1]]), "utf-8")
    (tmp_path / "packed").write_bytes(gzip.compress("\n".join(lines).encode()))
    with osmium.SimpleWriter(str(tmp_path / "binary.osm.pbf")) as writer:
        for element in osmium.FileProcessor(str(tmp_path / "plain.osm")):
            writer.add(element)
    seen = []
    found = [edges_of(wc.RoadNetwork.from_osm(path, progress=lambda *s: seen.append(s))) for path in tmp_path.iterdir()]
    assert found == [found[0]] * 4
    assert (len(found[0]), seen[-1]) == (14, (100, 100))


def test_nearest(imported):
    network = imported({**TWO_CROSSINGS, 8: ([25, 27], {"oneway": "yes"}), 9: ([47, 48], {})})
    assert network.nearest(lat=50.0021, lon=8.0029) == 22
    assert network.nearest(lat=50.002, lon=8.007) not in (27, 47)
    with pytest.raises(ValueError, match=r"outside the map.*swapped"):
        network.nearest(lat=8.002, lon=50.002)
    with pytest.raises(ValueError, match="lat=nan"):
        network.nearest(lat=float("nan"), lon=8)


@pytest.mark.parametrize(
    ("text", "message"),
    [(osm_text({1: ([11, 12], {"highway": "path"})}), "no roads"), ("", "no readable"), ("0 0\n", "no readable")],
    ids=["paths", "empty", "grid"],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "bad.osm").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=rf"bad\.osm.*{message}"):
        wc.RoadNetwork.from_osm(tmp_path / "bad.osm")


def test_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    with pytest.raises(ImportError, match=r"waycount\[osm\].*pip install osmium"):
        wc.RoadNetwork.from_osm("any.osm")
