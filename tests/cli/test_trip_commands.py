"""`waycount flows` and `waycount matrix`."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import waycount as wc
from waycount._cli import main, output

PLAN = ["....#.", ".#..#.", "....#."]
OPEN = np.array([[mark == "." for mark in row] for row in PLAN])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("plan.txt").write_text("\n".join(PLAN), "utf-8")

    def call(line, status=0):
        command, *options = line.split()
        assert main([command, "plan.txt", *options]) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


def test_matrix(run):
    assert run("matrix --from 0,0 --from -1,-3 --from -1,-1") == "0,5,inf\n5,0,inf\ninf,inf,0\n"
    assert run("matrix --from 0,0 --to 0,1 --to (2,0) --out m.CSV") == ""
    assert Path("m.CSV").read_text("utf-8") == "1,2\n"


def test_options_reach_the_map(run):
    cost = np.random.default_rng(1).uniform(1, 3, OPEN.shape).round(2)
    cost[0, 3] = np.inf
    np.save("cost.npy", cost)
    site = wc.GridMap(PLAN, wc.EIGHT_WAY.with_max_turns(2), cost=cost, turn_cost=0.5, charge="mean")
    shared = "--rules eight-way --max-turns 2 --cost cost.npy --turn-cost 0.5 --charge mean"
    least = site.matrix((0, 0), (2, 3))[0, 0]
    assert float(run(f"matrix {shared} --from 0,0 --to 2,3 --threads 2")) == pytest.approx(least, 1e-14)
    assert float(run(f"shortest {shared} --goal 2,3").split()[-1]) == pytest.approx(least)
    flows = site.flows(OPEN & (cost < np.inf), [(0, 0), (2, 3)], nearest=True, theta=0.5)
    for name, load in (("a.npy", np.load), ("a.csv", lambda name: np.loadtxt(name, delimiter=",", encoding="utf-8"))):
        printed = run(f"flows {shared} --to 0,0 --to 2,3 --nearest --theta 0.5 --out {name}")
        assert printed == f"trips: 13\nunserved: {flows.unserved:.0f}\n"
        np.testing.assert_allclose(load(name), flows.load, 1e-13)


def test_the_busiest_places(run):
    printed = run("flows --from 0,2 --from 0,2 --from 0,5 --to 1,3")
    assert printed == "trips: 3\nunserved: 1\nbusiest:\n  0,2: 2\n  1,3: 2\n  0,3: 1\n  1,2: 1\n"
    assert run("flows --to 1,1") == "trips: 14\nunserved: 14\nbusiest:\n"


def test_picture(run):
    pytest.importorskip("matplotlib")
    assert "busiest" not in run("flows --to 0,0 --plot flows.svg")
    assert "3 unserved" in Path("flows.svg").read_text("utf-8")


@pytest.mark.parametrize("line", ["flows --to 0,0", "matrix --from 0,0"])
def test_progress_bar(run, monkeypatch, line):
    monkeypatch.setattr(output, "BAR_DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(line).endswith("] 100%\n")


@pytest.mark.parametrize(
    "content",
    [
        b"0,3\n2,0\n",
        b"0 3\r2   0",
        b"(0, 3)\n(2, 0)\n",
        b'"0,3"\n"2,0"\n',
        b"front door,0,3\nback,-1,0\n",
        b"\xef\xbb\xbfCol;Row\r\n3,0;0,0\r\n0;2\r\n;\r\n",
        b"sep=;\nDoors, by row and column\n\nid;row;column\n#1;0;3\n#2;2;0\n",
        b',row,col,note\n0,0,3,"two\nlines, 5"\n1,2.0,0,caf\xe9\n',
        b"# row column\n0.000000e+00 3.000000e+00\n# moved\n2.000000e+00 0.000000e+00\n",
        b"r,c\n0,3\nr,c\n2,0\n",
        "row\tcolumn\r\n0\t3\r\n2\t0\r\n".encode("utf-16"),
    ],
)
def test_files_of_places(run, content):
    Path("places.csv").write_bytes(content)
    assert run("matrix --from 0,0 --to @places.csv --to 0,1") == "3,2,1\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no places"),
        ("x,y\n0,1\n", "line 1.*'x,y'.*headings 'row' and 'column'"),
        ("1,0,1\n", "line 1.*only numbers"),
        ("0,1\nlobby\n", "line 2.*'lobby'"),
        ("0,1\n\n9,1\n", r"line 3: the cell \(9, 1\) is outside"),
        ("row;col\n1 200;1\n", r"line 2: the cell \(1200, 1\) is outside"),
        ("row,col\n0,1.5\n", "line 2: the column is '1.5'"),
        ("row,col\n1.000,1\n", "line 2: the row is '1.000'"),
        ("row,col\n0\n", "line 2: the column is empty"),
        ("row,col\n0,0,1,0\n", "line 2: found 4 fields"),
        ("row,col,r\n0,0,1\n", "two headings name the row"),
        ("0,1\nrow,col\n0,0\n", "line 1.*above the headings"),
        ("name,row,col\na,0,1\nTotal,0,1\n", "line 3.*sum"),
        ('row,col,name\n0,0,"a\n0,1,b\n', "line 2.*quote"),
        ("row,col\n\x1b[2J,0\n", r"\\x1b"),
    ],
)
def test_bad_files_of_places(run, content, message):
    Path("places.csv").write_text(content, "utf-8")
    assert re.fullmatch(f"waycount: error: places.csv.*{message}.*\n", run("matrix --from @places.csv", 2))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flows", "required: --to"),
        ("matrix --to 0,0", "required: --from"),
        ("flows --to 3", "--to is '3'; expected ROW,COLUMN"),
        ("flows --to 0,0 --from 3,0", r"--from: the cell \(3, 0\) is outside"),
        ("flows --to @", "@FILE"),
        ("flows --to @absent.csv", "absent.csv: No such file"),
        ("flows --to @a.csv --out a.csv", "overwrite"),
        ("flows --to 0,0 --out a.xlsx", "expected .csv, .npy, .asc, .tif or .tiff"),
        ("flows --to 0,0 --theta -1 --out a.csv", "theta"),
        ("matrix --from 0,0 --threads 0", "threads"),
        ("matrix --from 0,0 --charge both", "--charge"),
    ],
)
def test_bad_options(run, line, message):
    Path("a.csv").write_text("0,0\n", "utf-8")
    assert re.fullmatch(f"waycount: error: .*{message}.*\n", run(line, 2))
    assert Path("a.csv").read_text("utf-8") == "0,0\n"


@pytest.mark.parametrize(("option", "trips", "unserved"), [("", 1047, 6), ("--nearest", 523.5, 3)])
def test_demand(run, option, trips, unserved):
    Path("homes.csv").write_text("row,column,demand\n0,1,500\n2,2,19.5\n0,5,3\n0,2,0\n", "utf-8")
    printed = run(f"flows --from 2,0 --from @homes.csv --to 0,0 --to 2,3 --out a.npy {option}")
    assert printed == f"trips: {trips}\nunserved: {unserved}\n"
    site, ends = wc.GridMap(PLAN), [(0, 0), (2, 3)]
    homes = {(2, 0): 1, (0, 1): 500, (2, 2): 19.5}
    load = sum(amount * site.flows(home, ends, nearest=bool(option)).load for home, amount in homes.items())
    np.testing.assert_allclose(np.load("a.npy"), load)


def test_only_the_origins_of_flows_have_demand(run):
    Path("shops.csv").write_text("row,column,demand\n0,1,high\n", "utf-8")
    assert run("matrix --from @shops.csv") == "0\n"
    assert run("flows --from 0,0 --to @shops.csv").startswith("trips: 1\n")
    assert "shops.csv, line 2: the demand is 'high'" in run("flows --from @shops.csv --to 0,0", 2)


@pytest.mark.parametrize(("piped", "costs"), [(b"", "0,1,2"), (b"0 1 0\n", "0,inf,inf")])
@pytest.mark.parametrize("option", ["--cost", "--elevation"])
def test_a_layer_needs_no_grid_but_takes_one_that_is_piped(run, monkeypatch, capsys, option, piped, costs):
    Path("flat.asc").write_text("ncols 3\nnrows 1\nxllcorner 5e5\nyllcorner 5e5\ncellsize 10\n1 1 1\n", "utf-8")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(piped)), "utf-8"))
    assert main(["field", option, "flat.asc", "--to", "0,0"]) == 0
    step = 10 if option == "--cost" else 36 / (6 * np.exp(-3.5 * 0.05))
    found = np.fromstring(capsys.readouterr().out, sep=",")
    np.testing.assert_allclose(found, step * np.fromstring(costs, sep=","), 1e-6)
