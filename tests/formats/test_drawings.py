"""Drawings with spaces and letters, and `walls=` and `passable=`."""

import io
import json

import damage
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import waycount as wc
from waycount._formats.reading import read_sheet

pytestmark = pytest.mark.filterwarnings("error")

ROWS = ["######", "#A  ##", "# #  #", "#   B#", "######"]
MAZE = [[int(cell == "#") for cell in row] for row in ROWS]
TEXT = "\n".join(ROWS) + "\n"
DOTTED = TEXT.replace(" ", ".")


def read(text, **options):
    return wc.read_grid(io.BytesIO(text.encode()), **options).tolist()


def table(separator, wall, floor, after="\n"):
    return after.join(separator.join(wall if cell else floor for cell in row) for row in MAZE)


DRAWINGS = {
    "spaces": (TEXT, {}),
    "dots": (DOTTED, {}),
    "no letters": (table("", "#", " "), {}),
    "titled": ("Level 1 of the cellar\n\n" + TEXT, {}),
    "size line": ("5 6\n" + TEXT, {}),
    "indented": ("".join(f"   {row}  \r\n" for row in ROWS), {}),
    "double spaced": (TEXT.replace("\n", "\n\n"), {}),
    "fenced": (f"```\n{TEXT}```\n", {}),
    "separated": ("\n".join(map(" ".join, DOTTED.split())), {}),
    "commas": ("\n".join(map(",".join, DOTTED.split())), {}),
    "walls": (TEXT.replace("#", "X"), {"walls": "X"}),
    "walls, titled": ("The cellar\n5 6\n" + DOTTED.replace("#", "X"), {"walls": ["X"]}),
    "walls, separated": (table(" ", "W", "g"), {"walls": "W"}),
    "walls, in a sheet": (table(",", "x", ""), {"walls": "x"}),
    "passable": (TEXT.replace("#", "%"), {"passable": " AB"}),
    "blocks": (TEXT.replace("#", "\u2588"), {"walls": "\u2588"}),
    "json rows": (json.dumps(ROWS), {"walls": "#"}),
    "json cells": (json.dumps([list(row) for row in ROWS]), {"passable": "AB "}),
    "moving ai": ("type octile\nheight 5\nwidth 6\nmap\n" + table("", "T", "W"), {"walls": "T"}),
    "tiled": (table(",", "2147483700", "-1"), {"passable": -1}),
    "tiled, in a map": (table(",", "17", "0", ",\n"), {"passable": [0]}),
    "inverted": (table(" ", "0", "1"), {"walls": 0}),
    "inverted, by a string": (table(", ", "0", "10"), {"walls": "0"}),
    "inverted digits": (table("", "0", "1"), {"passable": np.array([1])}),
    "digits and letters": (TEXT.replace("#", "1").replace(" ", "0"), {"walls": "1"}),
    "only walls filled in": (table(",", "1", ""), {"walls": 1}),
}


@pytest.mark.parametrize("kind", DRAWINGS)
def test_one_maze_drawn_in_many_ways(kind):
    text, options = DRAWINGS[kind]
    assert read(text, **options) == MAZE


@pytest.mark.parametrize(
    ("text", "options", "grid"),
    [
        ("# #\n# #\n", {}, ["101", "101"]),
        (" ##\n## \n", {}, ["011", "110"]),
        ("   \n # \n   \n", {}, ["000", "010", "000"]),
        ("S  \n## \nE  \n", {}, ["000", "110", "000"]),
        ("SE.\n.#.\n", {}, ["000", "010"]),
        ("####\n#E\n####\n", {}, ["1111", "1000", "1111"]),
        ("# # #\n#   #\n# # #\n", {}, ["111", "101", "111"]),
        ("3 2\n#.#\n...\n", {}, ["101", "000"]),
        ("S E\n# .\n", {}, ["00", "10"]),
        ("a b\n# .\n", {}, ["10"]),
        ("# A\n##.#\n", {}, ["1101"]),
        ("# 2\n. #\n", {}, ["12", "01"]),
        ("# S#\n#  #\n## #\n", {}, ["1001", "1001", "1101"]),
        ("#abc#\n#...#\n", {}, ["10001", "10001"]),
        (" .#\n  ..\n", {}, ["01", "00"]),
        ("Maze\n#..#\n", {"header": False}, ["0000", "1001"]),
        ("SXXX\n....\n", {"walls": "X"}, ["0111", "0000"]),
        ("+-+-+\n|   |\n+ +-+\n", {"walls": "+-|"}, ["11111", "10001", "10111"]),
        ("|  |\n----\n", {"passable": " "}, ["1001", "1111"]),
        (",,1\n,,\n1,,\n", {"walls": 1}, ["001", "000", "100"]),
        ("5,nan\n7,5\n", {"walls": 7}, ["01", "10"]),
    ],
)
def test_small_drawings(text, options, grid):
    assert ["".join(map(str, row)) for row in read(text, **options)] == grid


@pytest.mark.parametrize("walls", [1, "1"])
@pytest.mark.parametrize("separator", ["", " ", ","])
def test_letters_among_digits(walls, separator):
    text = "\n".join(map(separator.join, ["s01", "100", "11f"]))
    sheet = read_sheet(io.StringIO(text), costs=False, walls=walls)
    assert (sheet.values.tolist(), sheet.letters) == ([[0, 0, 1], [1, 0, 0], [1, 1, 0]], {"f": [(2, 2)], "s": [(0, 0)]})


def test_listed_characters_in_another_encoding():
    with pytest.raises(wc.GridError, match=r"line 1.*UTF-8"):
        wc.read_grid(io.BytesIO("\u2588.\n..\n".encode("cp437")), walls="\u2588")


def test_letters_are_found():
    assert read_sheet(io.StringIO("Cellar plan\n" + TEXT), costs=False).letters == {"A": [(1, 1)], "B": [(3, 4)]}
    assert read_sheet(io.StringIO("E#E\n...\n"), costs=False, walls="#").letters == {"E": [(0, 0), (0, 2)]}


def test_values_of_an_array():
    file = io.BytesIO()
    np.save(file, np.float32([[0.1, 300], [np.nan, -2]]))
    assert wc.read_grid(io.BytesIO(file.getvalue()), passable=[0.1, -2]).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(wc.GridError, match="expected numbers"):
        wc.read_grid(io.BytesIO(file.getvalue()), walls="X")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT.replace("#", "X"), {}, "line 1.*--walls"),
        ("#..#\n#xx#\n", {}, "line 2: cell 2 is 'x'.*--walls"),
        ("SXXX\n.#..\n", {}, "line 1"),
        ("#S.#\n#.#\n", {}, "line 2: the row has 3"),
        ("# . #\n. .\n", {}, "line 2: the row has 2"),
        ("#   #\n  # #\n# # #\n", {}, "line 1.*second column.*passable="),
        (TEXT[:-3], {}, "line 5: the row has 4"),
        ("XXo\nXo\n", {"walls": "X"}, "line 2: the row has 2"),
        ("S 10 0\n0 0 E\n", {"walls": 1}, "line 1"),
        (TEXT + "End\n", {}, "line 6"),
        ("####\n#\t #\n####\n", {}, "line 2"),
        ("S  \n\n #E\n", {}, "line 2.*spacing"),
        ("XX.\nX.\n", {"walls": "X"}, "line 2"),
        ("10,20\n20,10\n", {"walls": "X"}, "expected one character"),
        ("0,,1\n0,0,0\n", {"walls": 1}, "line 1: cell 2 is empty"),
        (TEXT, {"walls": "#", "passable": " "}, "both"),
    ],
)
def test_errors(text, options, message):
    with pytest.raises(wc.GridError, match=message):
        read(text, **options)


@pytest.mark.parametrize("walls", [b"#", [1, "#"], ["ab"], object()])
def test_wrong_types(walls):
    with pytest.raises(TypeError, match="walls must be"):
        read(TEXT, walls=walls)


@given(st.integers(2, 7).flatmap(lambda n: st.lists(st.text("# ", min_size=n, max_size=n), min_size=1, max_size=6)))
def test_a_framed_maze_keeps_every_cell(inside):
    rows = ["#" * (len(inside[0]) + 2), *(f"#{row}#" for row in inside), "#" * (len(inside[0]) + 2)]
    assert read("\n".join(rows)) == [[int(cell == "#") for cell in row] for row in rows]


# Here any character is a cell and rows may be short, so a stray character only makes another good drawing.
FREELY_DRAWN = ["walls", "passable", "blocks"]


@pytest.mark.parametrize("kind", FREELY_DRAWN)
def test_a_stray_character_in_a_free_drawing_is_a_cell(kind):
    text, options = DRAWINGS[kind]
    ((argument, listed),) = options.items()
    for drawn in damage.with_stray_character(text)[:-1]:
        rows = drawn.splitlines()
        assert read(drawn, **options) == [
            [int((cell in listed) == (argument == "walls")) for cell in row.ljust(7)] for row in rows
        ]
    with pytest.raises(wc.GridError, match="line 6: the row has 1 cells"):
        read(text + "\u00a7", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n["XX', "line 2: .*broken list or a drawing"),
        ("X X X\nX gg X\nX X X\n", "line 2: two characters touch.*--passable"),
        ("?2 4\nX..XX\nX...X\n", "line 1: the row has 4 cells"),
    ],
)
def test_damage_that_leaves_two_readings_is_named(text, message):
    with pytest.raises(wc.GridError, match=message):
        read(text, walls="X")


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        (kind, spoil)
        for kind in DRAWINGS
        for spoil in damage.DAMAGES
        if kind not in FREELY_DRAWN or spoil is not damage.with_stray_character
    ],
)
def test_damaged_drawings_are_refused_or_right(kind, spoil):
    text, options = DRAWINGS[kind]
    damage.assert_refused_or_right(lambda text: read(text, **options), text, spoil, MAZE)


@pytest.mark.parametrize("footer", ["The best score is 1003.", "Have fun", "Score: 12\n\nDrawn by hand\n"])
@pytest.mark.parametrize("kind", [kind for kind in DRAWINGS if kind != "fenced"])
def test_prose_below_a_maze(kind, footer):
    text, options = DRAWINGS[kind]
    assert read(f"{text}\n\n{footer}", **options) == MAZE


def test_a_row_that_spells_a_word_is_no_footer():
    assert read("#....#\n\n#Abcd#\n") == [[1, 0, 0, 0, 0, 1]] * 2
