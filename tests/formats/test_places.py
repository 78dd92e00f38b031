"""Files of places."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waycount._formats.places import read_places

CELL = {"row": ("row",), "column": ("column",)}
BAD = ["-1", "(5)", "nan", "inf", "1e999", "5%", "1,2,3"]
CELLS = [["1", "0"], ["2", "0"], ["3", "0"]]


@pytest.fixture
def read(tmp_path):
    def call(text):
        (tmp_path / "places.csv").write_text(text, "utf-8")
        return read_places(str(tmp_path / "places.csv"), [CELL], [CELL], with_demand=True)[1]

    return call


@pytest.mark.parametrize("headings", ["name,row,column\n", ""])
@pytest.mark.parametrize(
    "name",
    ["\u201d", "Gate\uff0c5", "#2", '"# 2 gate"', '"a\n# b"', '"a\n\n---\nb"', "a\u2028b", '"a;b"', "a|b", "Gate 5 6"],
)
def test_a_name_is_only_a_name(read, headings, name):
    assert [place.fields for place in read(f"{headings}A,1,0\n{name},2,0\n{name},3,0\n")] == CELLS


@given(st.lists(st.text('a5 ,;|#"\n\u201c\uff0c(-'), min_size=3, max_size=3), st.sampled_from(",;\t"))
def test_any_name_that_csv_writes(tmp_path_factory, names, delimiter):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [["", name, *cell] for name, cell in zip(names, CELLS)]
        csv.writer(file, delimiter=delimiter).writerows([["zone", "name", "row", "column"], *rows])
    assert [place.fields for place in read_places(str(path), [CELL], [CELL])[1]] == CELLS


@pytest.mark.parametrize(
    "text",
    [
        'row,column\n1,0\n# 9,9\n# say,"when\n2,0\n3,0\n',
        "Doors,\n,\n1,0\n\n2,0\n3,0\n,\n",
        "Doors\n\nA,1,0\nB,2,0\nC,3,0\n",
        "[\n[1, 0],\n[2, 0],\n[3, 0]\n]\n",
        "1,0\n# 9,9\n2,0\n3,0\n",
        "Zone 7\n1\uff0c0\n\uff12\uff0c0\n3\uff0c0\n",
        'row,column,"a long\nheading"\n1,0\n2,0,\n3,0,,\n',
        "| row | column |\n| --- | --- |\n| 1 | 0 |\n| 2 | 0 |\n| 3 | 0 |\n",
    ],
)
def test_layouts(read, text):
    assert [place.fields for place in read(text)] == CELLS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,row,column\nA,1,0\n# 2 gate,2,0\n", "line 3: .*name or a comment"),
        ("A,1,0\n# 2 gate,2,0\n", "line 2: .*name or a comment"),
        ('name,row,column\n"a\nb",1,0\nGate,5,2,0\n', "line 4: found 4 fields"),
        ("name,row,column,note\nA,1,0,\nGate,5,2,0,\n", "line 3: found 5 fields"),
        ("Mill,,\nQuay,2,0\n", "line 1: found 'Mill'"),
        ("Mill,,\n\nQuay,2,0\n", "line 1: found 'Mill'"),
        ("Mill\nQuay,2,0\n", "line 1: found 'Mill'"),
        ("Quay;1;0\nMill,2,0\n", "line 1: found 'Quay;1;0'"),
        ("Quay 1 0\n2,0\n", "line 1: found 'Quay 1 0'"),
        ("null,\n2,0\n", "line 1: found 'null,'"),
        ("east;north\n2,0\n", "line 1: .*headings 'row' and 'column'"),
        ("column row\n2,0\n", "line 1: .*headings 'row' and 'column'"),
        ("Quay,1,0\nname,row,column\nMill,2,0\n", "line 1: .*above the headings"),
        (",\n2,0\n", "line 1: .*missing place"),
        ("row,column\n,\n2,0\n", "line 2: .*missing place"),
        ("row\tcolumn\n1\t0\n\t\n3\t0\n", "line 3: .*missing place"),
        *((f"row,column\n1,0\n{gap}\n3,0\n", "line 3: .*missing place") for gap in (",", '"",""', "()", "---")),
        *((f"1,0\n{gap}\n3,0\n", "line 2: .*missing place") for gap in (",", ";", "(,)")),
        ("1,0 2,0\n", "line 1: found '0 2'"),
        ("1,(2)\n", "line 1: .*brackets"),
        ("row,column,demand,Demand\n1,0,1,2\n", "line 1: two headings name the demand"),
        ("row,column,demand\n1,0,1,200\n", "line 2: found 4 fields"),
        ('row,column,demand\n1,0,5\n1,0,"1,200"\n', "line 3: .*'1,200'; write 1200 or 1.2000"),
        ("row;column;demand\n1;0;1.200\n", "line 2: .*'1.200'; write 1200 or 1.2000"),
        ("row,column,demand\n1,0,5\n1,0\n", "line 3: the demand is empty"),
        *((f"row;column;demand\n1;0;{bad}\n", "line 2: the demand") for bad in BAD),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("delimiter", "texts", "demand"),
    [
        (",", ["1.125", "0", "2e+3", "5e-1"], [1.125, 0, 2000, 0.5]),
        (",", ['"1,200"', "2.5"], [1200, 2.5]),
        (";", ["1.200", "2,5"], [1200, 2.5]),
        (";", ["1,200", "0,125"], [1.2, 0.125]),
        ("\t", ["1,200,000", "1,200", "1\xa0200"], [1200000, 1200, 1200]),
    ],
)
def test_demand(read, delimiter, texts, demand):
    rows = [["Demand (trips)", "row", "column"], *([text, "1", "0"] for text in texts)]
    assert [place.demand for place in read("\n".join(map(delimiter.join, rows)))] == demand
