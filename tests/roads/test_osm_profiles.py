"""What tags mean for cars, bikes and walkers."""

import pytest
from road_samples import TWO_CROSSINGS, import_osm, short_cut, takes_short_cut

import waycount as wc

pytest.importorskip("osmium")
PROFILES = ["car", "bike", "foot"]
FERRY = {"highway": None, "route": "ferry"}


def who_passes(folder, ways, **options):
    return " ".join(name for name in PROFILES if takes_short_cut(import_osm(folder, ways, profile=name, **options)))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"name": "A, B = 100% ä"}, "car bike foot"),
        ({"name": "x,access=no"}, "car bike foot"),
        ({"highway": "footway"}, "foot"),
        ({"highway": "footway", "bicycle": "yes"}, "bike foot"),
        ({"highway": "footway", "access": "yes"}, "foot"),
        ({"highway": "steps", "bicycle": "yes"}, "foot"),
        ({"highway": "cycleway", "foot": "no"}, "bike"),
        ({"highway": "motorway"}, "car"),
        ({"highway": "trunk", "motorroad": "yes"}, "car"),
        ({"highway": "pedestrian", "motor_vehicle": "yes"}, "car foot"),
        ({"highway": "pedestrian", "area": "yes"}, "foot"),
        ({"highway": "construction", "foot": "yes"}, ""),
        ({"highway": None, "man_made": "pier"}, "foot"),
        ({"highway": None, "railway": "rail"}, ""),
        ({"highway": "service", "service": "emergency_access"}, "foot"),
        ({"highway": "service", "service": "emergency_access", "bicycle": "yes"}, "bike foot"),
        ({"impassable": "yes"}, ""),
        ({"construction": "yes"}, ""),
        ({"construction": "minor"}, "car bike foot"),
        ({"highway": "steps", "conveying": "forward"}, "foot"),
        ({"highway": "steps", "conveying": "backward"}, ""),
        ({"highway": "footway", "conveying": "backward", "bicycle": "yes"}, ""),
        ({"highway": "footway", "conveying": "yes", "oneway": "-1"}, ""),
        ({"highway": "footway", "conveying": "reversible"}, "foot"),
        ({"highway": "trunk", "motorroad": "yes", "sidewalk:right": "yes"}, "car foot"),
        ({"highway": "trunk", "motorroad": "yes", "sidewalk:both": "separate"}, "car"),
        ({"smoothness": "impassable"}, "foot"),
        ({"access": "private"}, ""),
        ({"access": "no", "foot": "yes"}, "foot"),
        ({"vehicle": "no"}, "foot"),
        ({"bicycle": "dismount"}, "car foot"),
        ({"motor_vehicle": "destination"}, "bike foot"),
        ({"access": "destination"}, ""),
        ({"oneway": "-1"}, "foot"),
        ({"oneway": "reversible"}, "foot"),
        ({"oneway": "-1", "oneway:bicycle": "no"}, "bike foot"),
        ({"oneway": "-1", "cycleway:left": "opposite_lane"}, "bike foot"),
        ({"oneway": "-1", "cycleway:left:oneway": "no"}, "bike foot"),
        ({"oneway": "-1", "bicycle:forward": "yes"}, "bike foot"),
        ({"oneway:foot": "-1"}, "car bike"),
        ({"bicycle": "optional_sidepath"}, "car bike foot"),
        ({"bicycle": "use_sidepath"}, "car foot"),
        ({"highway": "trunk", "motorroad": "yes", "sidewalk": "left"}, "car foot"),
        ({"highway": "trunk", "motorroad": "yes", "sidewalk": "no"}, "car"),
        ({"highway": "busway", "sidewalk": "both"}, "foot"),
        ({"sidewalk": "both", "foot": "no"}, "car bike"),
        ({"highway": "steps", "oneway": "yes"}, "foot"),
        ({"highway": "steps", "oneway": "-1"}, ""),
        ({"highway": "steps", "oneway": "-1", "oneway:foot": "no"}, "foot"),
        ({"highway": "footway", "oneway": "-1"}, "foot"),
        ({"hov": "designated"}, "bike foot"),
        ({"hov": "designated", "motorcar": "yes"}, "car bike foot"),
        ({"hov": "yes"}, "car bike foot"),
        ({"hov:lanes": "designated|designated"}, "bike foot"),
        ({"hov": "designated", "hov:lanes": "designated|"}, "car bike foot"),
        ({"hov:backward": "designated"}, "car bike foot"),
        (FERRY | {"highway": "footway"}, "foot"),
        (FERRY | {"highway": "proposed"}, ""),
        (FERRY, "car bike foot"),
        (FERRY | {"route": "shuttle_train"}, "car bike foot"),
        (FERRY | {"oneway": "-1"}, ""),
        (FERRY | {"bicycle": "dismount"}, "bike foot"),
        (FERRY | {"foot": "yes", "hgv": "yes"}, "car bike foot"),
        (FERRY | {"foot": "yes", "hgv": "yes", "motorcar": "no"}, "bike foot"),
        (FERRY | {"foot": "yes", "access": "yes"}, "car bike foot"),
        (FERRY | {"foot": "yes"}, "bike foot"),
        (FERRY | {"foot": "yes", "motorcar": "yes", "bicycle": "no"}, "car foot"),
    ],
)
def test_ways(tmp_path, tags, expected):
    assert who_passes(tmp_path, short_cut(tags)) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"barrier": "bollard"}, "bike foot"),
        ({"barrier": "bollard", "motorcar": "yes"}, "car bike foot"),
        ({"barrier": "stile"}, "foot"),
        ({"barrier": "fence"}, ""),
        ({"barrier": "yes"}, ""),
        ({"barrier": "tyres"}, "bike foot"),
        ({"barrier": "gate;bollard"}, "bike foot"),
        ({"barrier": "toll_booth"}, "car bike foot"),
        ({"barrier": "no"}, "car bike foot"),
        ({"barrier": "kerb;wall", "kerb": "raised"}, ""),
        ({"barrier": "kerb"}, "car bike foot"),
        ({"barrier": "kerb", "kerb": "raised"}, "bike foot"),
        ({"barrier": "kerb", "kerb": "raised", "highway": "crossing"}, "car bike foot"),
        ({"barrier": "gate"}, "car bike foot"),
        ({"barrier": "gate", "access": "private"}, ""),
        ({"barrier": "gate", "locked": "yes", "foot": "yes"}, "foot"),
        ({"barrier": "lift_gate", "motor_vehicle": "destination"}, "bike foot"),
        ({"motor_vehicle": "no"}, "bike foot"),
        ({"highway": "crossing", "barrier": "kerb", "bicycle": "no"}, "car bike foot"),
        ({"highway": "crossing", "barrier": "bollard", "bicycle": "no"}, "foot"),
        ({"highway": "traffic_signals", "crossing": "no", "foot": "no"}, "car bike foot"),
        ({"railway": "level_crossing", "crossing": "uncontrolled", "access": "no"}, ""),
        ({"highway": "crossing", "bicycle": "no"}, "car bike foot"),
    ],
)
def test_nodes(tmp_path, tags, expected):
    assert who_passes(tmp_path, short_cut(), node_tags={13: tags}) == expected


@pytest.mark.parametrize(
    ("tags", "speeds"),
    [
        ({"maxspeed": "70"}, [70, 15, 5]),
        ({"highway": "trunk", "maxspeed": "none"}, [140, 15, 5]),
        ({"maxspeed": "none"}, [30, 15, 5]),
        ({"highway": "living_street", "zone:traffic": "DE:urban"}, [10, 10, 5]),
        ({"highway": "living_street", "maxspeed:type": "PL:living_street"}, [20, 10, 5]),
        ({"highway": "service", "maxspeed": "DE:rural"}, [15, 15, 5]),
        ({"source:maxspeed": "DE:urban", "zone:maxspeed": "DE:10"}, [10, 10, 5]),
        ({"maxspeed": "walk"}, [6, 6, 5]),
        ({"surface": "sand"}, [30, 4, 2.5]),
        ({"source:maxspeed": "DE:274"}, [30, 15, 5]),
        ({"source:maxspeed": "DE:274.1"}, [30, 15, 5]),
        ({"maxspeed": "DE:310"}, [30, 15, 5]),
        ({"maxspeed": "DE:274;DE:70"}, [70, 15, 5]),
        (FERRY, [10, 10, 10]),
        (FERRY | {"highway": "unclassified"}, [10, 10, 10]),
    ],
)
def test_speeds(tmp_path, tags, speeds):
    networks = [import_osm(tmp_path, {1: ([11, 21], tags)}, profile=name) for name in PROFILES]
    assert [each.lengths[0] / each.times[0] * 3.6 for each in networks] == pytest.approx(speeds)


DURATIONS = {"00:10": 600, "7": 420, "1:02:03": 3723, "PT1H30M": 5400, "P1DT2H": 93600, "P2D": 172800, "PT0.5H": 1800}


@pytest.mark.parametrize("highway", [None, "unclassified"])
@pytest.mark.parametrize(("text", "seconds"), DURATIONS.items())
def test_a_ferry_takes_its_duration(tmp_path, text, seconds, highway):
    network = import_osm(
        tmp_path, {1: ([11, 12, 15], FERRY | {"duration": text, "highway": highway}), 2: ([12, 22], {})}
    )
    assert network.fastest(15, 11).time == pytest.approx(seconds, abs=0.002)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"restriction": "no_left_turn"}, ["car", "bike"]),
        ({"restriction": "no_left_turn", "except": "bicycle"}, ["car"]),
        ({"restriction:bicycle": "no_left_turn"}, ["bike"]),
        ({"restriction:foot": "no_left_turn"}, ["foot"]),
    ],
)
def test_who_obeys_a_restriction(tmp_path, tags, expected):
    networks = {name: import_osm(tmp_path, TWO_CROSSINGS, [(tags, [1], 22, [2])], profile=name) for name in PROFILES}
    assert [name for name, each in networks.items() if len(each.fastest(21, 32)[0].edges) > 2] == expected


def test_the_report(tmp_path):
    ways = short_cut({"access": "destination"}) | {5: ([15, 16], FERRY | {"duration": "soon"})}
    ways |= {
        6: ([15, 25], {"highway": "steps"}),
        7: ([11, 21], {"bicycle": "no"}),
        8: ([11, 10], {"impassable": "yes"}),
    }
    network = import_osm(tmp_path, ways, profile="bike", node_tags={42: {"barrier": "stile"}, 21: {"barrier": "wall"}})
    assert network.report == {
        "duration: not understood": 1,
        "node: closed to bikes": 1,
        "way: closed to bikes": 1,
        "way: closed to through traffic": 1,
        "way: impassable": 1,
        "way: not a road for bikes": 1,
    }


def test_bad_profiles(tmp_path):
    with pytest.raises(ValueError, match="profile is 'bus'; expected one of 'car', 'bike', 'foot'"):
        wc.RoadNetwork.from_osm("any.osm", profile="bus")
    with pytest.raises(TypeError, match="profile must be"):
        wc.RoadNetwork.from_osm("any.osm", profile=None)
    with pytest.raises(ValueError, match="no roads that are open to walkers"):
        import_osm(tmp_path, {1: ([11, 12], {"highway": "motorway"})}, profile="foot")
