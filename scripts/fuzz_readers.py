"""The atheris harness: any bytes are read or refused with a clean message. Run it through fuzz.sh."""

import gzip
import io
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["waycount"]):
    import waycount as wc
    from waycount._formats import ros
    from waycount._formats.reading import read_sheet
    from waycount._formats.rule_files import read_rules
    from waycount._places.files import read_place_file
    from waycount._roads import network  # noqa: F401, so that it is instrumented
    from waycount._roads.router import RoadRouter

from road_samples import TWO_CROSSINGS, osm_text
from test_drawings import DRAWINGS
from test_read_costs import TABLES
from test_read_grid import GRID, TEXTS, saved

RULE_FILE = Path(tempfile.mkdtemp()) / "rules.json"
ROAD_FILE, PLACE_FILE = RULE_FILE.with_name("roads.osm"), RULE_FILE.with_name("places.csv")
OPTIONS = [
    *({"costs": costs, "header": header} for costs in (False, True) for header in (None, True, False)),
    {"costs": True, "shape": (3, 3)},
    {"costs": True, "decimal": ","},
    *({"costs": False, "walls": walls} for walls in ("X", "#", "1", "+-|\u2588", 1)),
    *({"costs": False, "passable": passable} for passable in (" .", -1)),
]
RULES, PLACES, ROS_MAP, ROADS = range(len(OPTIONS), len(OPTIONS) + 4)


def check(data: bytes) -> None:
    """The first byte chooses the reader and its options."""
    choice, content = data[0] % (ROADS + 1) if data else 0, data[1:]
    if choice == ROADS:
        return check_roads(content)
    if choice == PLACES:
        return check_places(content)
    try:
        if choice == RULES:
            RULE_FILE.write_bytes(content)
            rules = read_rules(str(RULE_FILE))
            assert wc.Rules.from_dict(rules.to_dict()) == rules
        elif choice == ROS_MAP:
            assert 0 <= ros.read_map(content, "site.yaml", "site.yaml").free_below <= 1
        else:
            sheet = read_sheet(io.BytesIO(content), **OPTIONS[choice])
            grid, letters = sheet.values, sheet.letters
            assert grid.ndim == 2 and grid.size and not np.isnan(grid).any()
            assert grid.dtype in ((np.float64, np.float32) if OPTIONS[choice]["costs"] else (np.uint8,))
            assert all(
                row < len(grid) and column < grid.shape[1] for cells in letters.values() for row, column in cells
            )
    except (wc.GridError, wc.RulesError, wc.TooLargeError) as error:
        assert str(error).isprintable()
    except ImportError as error:  # pictures and rasters are left to their libraries
        assert "waycount[" in str(error)


def check_places(content: bytes) -> None:
    PLACE_FILE.write_bytes(content)
    try:
        places = read_place_file(str(PLACE_FILE), RoadRouter.accepted, with_demand=True)
    except ValueError as error:
        assert str(error).isprintable() and str(error).startswith(str(PLACE_FILE))
    except ImportError as error:  # vector files are left to their library
        assert "waycount[" in str(error)
    else:
        assert places.values.shape in ((len(places.demand), 1), (len(places.demand), 2))
        assert all(0 <= amount < np.inf for amount in places.demand)


def check_roads(content: bytes) -> None:
    """libosmium parses the file, but we rewrite its dialects before, and read its listing and the tags after."""
    ROAD_FILE.write_bytes(content)
    try:
        roads = wc.RoadNetwork.from_osm(ROAD_FILE, profile=("car", "bike", "foot")[len(content) % 3])
    except ValueError as error:
        assert str(error).isprintable()
    else:
        assert roads.flows(roads.junctions).load.min() >= 0


def write_seeds(corpus: Path) -> None:
    seeds = [b"\0" + text.encode() for text in TEXTS.values()]
    seeds += [b"\0" + saved(np.save, np.array(GRID, dtype)) for dtype in ("u1", "?", ">f4")]
    seeds += [
        b"\0type octile\nheight 1\nwidth 2\nmap\n.@\n",
        b"\0" + "0\t1\r\n".encode("utf-16"),
        b"\x031.5;inf\n2,5;1\n",
        b"\0" + gzip.compress(b"0 1\n0 0\n"),
        b"\0NCOLS 2\nNROWS 2\nXLLCENTER 1\nYLLCENTER 1\nDX 2\nDY 3\n0 1 -9999\n0\n",
    ]
    samples = [*TABLES.values(), *(text for text, _ in DRAWINGS.values())]
    seeds += [bytes([choice]) + text.encode() for text in samples for choice in range(RULES)]
    seeds.append(
        bytes([RULES]) + b'{"moves": {"a": {"step": [0, 1], "then": ["a"], "length": 2}}, "bans": {"3": [["*", "a"]]}}'
    )
    places = ['name;lat;lon;demand\n"a;b";41,1;-8,6;1.200,5\n', "Title\n# a\n(41.1, -8.6)\n", "|node|\n|---|\n|7|\n"]
    seeds += [bytes([PLACES]) + text.encode() for text in places]
    seeds.append(
        bytes([ROS_MAP]) + b"image: a.pgm\nmode: scale\nresolution: 0.05\norigin: [1, 2, 0]\nfree_thresh: 0.2\n"
    )
    roads = osm_text(TWO_CROSSINGS, [({"restriction": "no_left_turn"}, [1], 22, [2])])
    edited = roads.replace('<way id="7"', '<remark>timed out</remark><way action="delete" id="7"')
    tagged = osm_text({1: ([1, 2], {"maxspeed": "DE:rural", "access": "destination"}), 2: ([2, 3], {"oneway": "-1"})})
    seeds += [bytes([ROADS]) + text.encode() for text in (roads, edited, tagged)]
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)
    write_seeds(Path(sys.argv[1]))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
