"""Tables of costs as programs save them."""

import gzip
import io

import damage
import numpy as np
import pytest

import waycount as wc
from waycount._formats.reading import read_sheet

pytestmark = pytest.mark.filterwarnings("error")

INF = float("inf")
COSTS = [[0.5, 12.25, INF], [INF, 3.5, 1.5], [2.5, INF, 400.5]]


def lines(separator, missing, before="", cell=str):
    rows = (separator.join(missing if cost == INF else cell(cost) for cost in row) for row in COSTS)
    return "".join(before.format(n) + row + "\n" for n, row in enumerate(rows))


def read(text, **options):
    return wc.read_costs(io.StringIO(text), **options).tolist()


TABLES = {
    "savetxt": lines(" ", "inf", cell="{:.18e}".format),
    "savetxt with commas": lines(",", "nan", cell="{:.18e}".format),
    "empty cells": lines(",", ""),
    "quoted": lines(",", '""', cell='"{}"'.format),
    "tabs": lines("\t", ""),
    "decimal commas": lines(";", "#N/A", cell=lambda cost: str(cost).replace(".", ",")),
    "titled": "Costs of crossing\n\n" + lines(",", ""),
    "size line": "3 3\n" + lines(" ", "NaN"),
    "names": "a,b,c\n" + lines(",", ""),
    "pandas": ",0,1,2\n" + lines(",", "", "{},"),
    "pandas with float labels": ",0.0,1.0,2.0\n" + lines(",", "", "{}.0,"),
    "pandas with scientific labels": ",0.00E+00,1.00E+00,2.00E+00\n" + lines(",", "", "{}.00E+00,"),
    "r": '"V1" "V2" "V3"\n' + lines(" ", "NA", '"r{}" '),
    "json": "[" + lines(", ", "null", "[").replace("\n", "],")[:-1] + "]",
    "markdown": "| a | b | c |\n|---|---|---|\n" + lines(" | ", "", "| ").replace("\n", " |\n"),
    "esri": "ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -1\n" + lines(" ", "-1"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_one_table_saved_in_many_ways(kind):
    costs = wc.read_costs(io.BytesIO(gzip.compress(TABLES[kind].encode("utf-16"))))
    assert read(TABLES[kind]) == costs.tolist() == COSTS
    assert costs.dtype == np.float64


@pytest.mark.parametrize("dtype", ["f4", ">f8", "f8"])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "costs.npy", np.where(np.isinf(COSTS), np.nan, COSTS).astype(dtype))
    costs = wc.read_costs(tmp_path / "costs.npy")
    assert (costs.tolist(), costs.dtype) == (COSTS, np.float64)


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1,5\n2,6\n3,7\n4,8\n", [[1, 5], [2, 6], [3, 7], [4, 8]]),
        ("1000 2000\n3000 4000\n", [[1000, 2000], [3000, 4000]]),
        ("5,,\n6,7,8\n", [[5, INF, INF], [6, 7, 8]]),
        (",2,3\n7,5,6\n4,8,9\n", [[INF, 2, 3], [7, 5, 6], [4, 8, 9]]),
        (",0,1\n0,1.5,\n1,,\n2,2.5,\n", [[1.5, INF], [INF, INF], [2.5, INF]]),
        ("a,b\n,1\n,2\n", [[INF, 1], [INF, 2]]),
        ("a,b\n300,1\n400,2\n", [[300, 1], [400, 2]]),
        ("5,6,\n7,8\n", [[5, 6], [7, 8]]),
        ("1.125,2.250\n", [[1.125, 2.25]]),
        ("1.125 2.250\n", [[1.125, 2.25]]),
        ("1,5;2,25\n", [[1.5, 2.25]]),
        ("1,5 2,25\n", [[1.5, 2.25]]),
        ("0.125;1.200\n", [[0.125, 1.2]]),
        ("1,5;1.200\n", [[1.5, 1200]]),
        ('"1,200.5","1,200,000"\n', [[1200.5, 1200000]]),
        ("Costs of crossing,\n,\n5,6\n", [[5, 6]]),
        ("1,2,3\n2,4,6\n3,6,9\n", [[1, 2, 3], [2, 4, 6], [3, 6, 9]]),
        ("[[1.  , .5],\n [ nan, -inf]]", [[1, 0.5], [INF, -INF]]),
        ("191\n234\n", [[1, 9, 1], [2, 3, 4]]),
    ],
)
def test_small_and_tricky(text, costs):
    assert read(text) == costs


@pytest.mark.parametrize(
    ("text", "costs", "as_cells"),
    [
        ("0,1.5\n1,2.5\n", [[1.5], [2.5]], [[0, 1.5], [1, 2.5]]),
        ("0,1\n1.5,2.5\n", [[1.5, 2.5]], [[0, 1], [1.5, 2.5]]),
        ("0,1\n4,5\n", [[4, 5]], [[0, 1], [4, 5]]),
        ("0.0,5\n1.0,6\n2.0,7\n", [[5], [6], [7]], [[0, 5], [1, 6], [2, 7]]),
        (",10,20\n0,5,6\n1,7,8\n", [[5, 6], [7, 8]], [[INF, 10, 20], [0, 5, 6], [1, 7, 8]]),
        (",2,3\n7,5,6\n8,7,9\n", [[5, 6], [7, 9]], [[INF, 2, 3], [7, 5, 6], [8, 7, 9]]),
        ("at,a,b\nridge,1,2\nTotal:,1,2\n", [[1, 2]], [[1, 2], [1, 2]]),
        ("at,a,b\nGrat,1,2\nTal,3,4\nSumme,4,6\n", [[1, 2], [3, 4]], [[1, 2], [3, 4], [4, 6]]),
        ("5,2\n3,4\n1,1\n9,7\n", [[5, 2], [3, 4], [1, 1]], [[5, 2], [3, 4], [1, 1], [9, 7]]),
        ("a,b,Total\n5,2,7\n3,3,6\n", [[5, 2], [3, 3]], [[5, 2, 7], [3, 3, 6]]),
        ("5,6,\n7,8,\n", [[5, 6], [7, 8]], [[5, 6, INF], [7, 8, INF]]),
        (",\n5,6\n", [[5, 6]], [[INF, INF], [5, 6]]),
    ],
)
def test_two_readings_are_an_error_until_header_chooses(text, costs, as_cells):
    with pytest.raises(wc.GridError, match=r"line \d.*header="):
        read(text)
    assert read(text, header=True) == costs
    assert read(text, header=False) == as_cells


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("5,6\n,\n7,8\n", [[5, 6], [7, 8]]),
        ("5,6\n,\n7,8\n", [[5, 6], [INF, INF], [7, 8]]),
        (",5,6\n,7,8\n", [[INF, 5, 6], [INF, 7, 8]]),
        ("0,1,2\n5,6,7\n", [[5, 6, 7]]),
        ("1,5,6\n2,7,8\n", [[5, 6], [7, 8]]),
        ("2 2\n5 6\n7 8\n", [[2, 2], [5, 6], [7, 8]]),
    ],
)
def test_a_shape_settles_it(text, costs):
    assert read_sheet(io.StringIO(text), costs=True, shape=np.shape(costs)).values.tolist() == costs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5,6\n,\n7,8\n", "line 2.*spacing or a barrier"),
        ("5,6,7\n5,6\n", "line 2: the row has 2 cells; expected 3"),
        ("5,6\n5,6,7\n", "line 2: the row has 3 cells; expected 2"),
        ("5.5 x 7.5\n5 6 7\n", "line 1"),
        ("500 600 x\n5 6 7\n", "line 1"),
        ("..#\n...\n", "line 1"),
        (",,\n,,\n", "empty"),
        ("1,5;2.5\n", "line 1: cell 2 is '2.5'.*decimal mark ','"),
        ("1.5;1,20,0\n", "line 1: cell 2"),
        ("name,a,b\nridge,#DIV/0!,2\nvalley,3,4\n", "line 2: cell 1 is '#DIV/0!'"),
        ("name,a,b\nridge,1,2\nSubtotal,1,2\nvalley,3,4\n", "line 3.*totals"),
        ("name,a\nridge,1\nvalley\n", "line 3: found a label alone"),
        ('5,6\n7,"8\n', "line 2: cell 2"),
        ("ridge,high,2\n", "^(?!.*empty).*line 1"),
    ],
)
def test_errors(text, message):
    with pytest.raises(wc.GridError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5,6,\n7,8", "line 2: .*cut short.*line break"),
        ("a,b,c\n5,6,\n7,8\n", "line 3: 3 columns are named"),
        ("| a | b |?\n|---|---|\n| 5 | 6 |\n| 7 | 9 |\n", "line 1: 3 columns are named, but the rule below has 2"),
    ],
)
def test_a_column_is_never_lost_or_gained(text, message):
    with pytest.raises(wc.GridError, match=message):
        read(text)


@pytest.mark.parametrize("spoil", damage.DAMAGES)
@pytest.mark.parametrize("kind", TABLES)
def test_damaged_tables_are_refused_or_right(kind, spoil):
    damage.assert_refused_or_right(read, TABLES[kind], spoil, COSTS)


@pytest.mark.parametrize("row", ['15,"1,200"', "15;1,200", "15\t1,200", "15;1.200", "15\t1.200"])
def test_a_mark_that_may_group_thousands(row):
    text = f"{row.replace('1.200', '7').replace('1,200', '7')}\n{row}\n"
    mark, other = ".," if "." in row else ",."
    with pytest.raises(wc.GridError, match=r"line 2: the mark in '1.200'.*decimal="):
        read(text)
    assert (read(text, decimal=mark)[1], read(text, decimal=other)[1]) == ([15, 1.2], [15, 1200])


def test_decimal_must_be_a_mark():
    assert read("1,5\n2,25\n", decimal=",") == [[1.5], [2.25]]
    with pytest.raises(ValueError, match="decimal is ';'"):
        read("1", decimal=";")


@pytest.mark.parametrize("names", [False, True])
@pytest.mark.parametrize(
    "row",
    [
        "{0} 200;35",
        "{0}\xa0200;35,0",
        "{0}'200|35",
        '"{0} 200",35',
        "{0}\u202f200\t35",
        "{0}\xa0200 35",
        "{0}.200,0;35",
    ],
)
def test_grouped_thousands(row, names):
    separator = row.partition("35")[0][-1]
    text = (f"a{separator}b\n" if names else "") + f"{row.format(1)}\n{row.format(2)}\n"
    assert read(text) == [[1200, 35], [2200, 35]]


@pytest.mark.parametrize("separator", ",\t")
def test_a_space_that_may_group_or_separate(separator):
    text = f"5 200{separator}35\n7 500{separator}12\n"
    with pytest.raises(wc.GridError, match=r"line 1: a space may group thousands.*decimal="):
        read(text)
    assert read(text, decimal=".") == [[5200, 35], [7500, 12]]


@pytest.mark.parametrize("cell", ["1 20", "1 2000", "1200 000", "0 200", "1,5 200"])
def test_a_space_that_groups_no_thousands(cell):
    with pytest.raises(wc.GridError, match="line 2: cell 1"):
        read(f"1 200;5\n{cell};7\n")


def test_a_remark_below_costs_but_not_a_labelled_row():
    assert read("5;6\n7;9\n\nSource: own survey, 2024\n") == [[5, 6], [7, 9]]
    assert read("at,a,b\nvale,5,6\n\nOld north ridge,7,9\n") == [[5, 6], [7, 9]]
    assert read("at,a,b\nvale,5,6\n\nOld north ridge,,\n") == [[5, 6], [INF, INF]]
    with pytest.raises(wc.GridError, match="line 4"):
        read("5;6\n7;9\n\nerror;error\n")
