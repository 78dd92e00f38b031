"""The command line, and the pictures."""

import io
import json
import math
import os
import re
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from road_samples import TWO_CROSSINGS, osm_text
from support import run_python

import waycount as wc
from waycount._cli import main, standard_output
from waycount._drawing.terminal import draw_text

COMMAND = [sys.executable, "-m", "waycount"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("grid.txt").write_text("0 0 0\n0 2 0\n0 0 0\n", "utf-8")

    def call(line, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
        assert main(line.split()) == status
        printed = capsys.readouterr()
        assert printed.err.count("\n") == (status == 2)
        return printed.err if status else printed.out

    return call


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("count grid.txt", "4\n"),
        ("count grid.txt --mod 3 --threads -1", "1\n"),
        ("count grid.txt --rules pipe", "1\n"),
        ("count grid.txt --max-turns 1", "2\n"),
        ("count grid.txt --turn-gap 3 --heading down", "1\n"),
        ("count grid.txt --start -2,-3 --goal -1,-1", "2\n"),
        ("count grid.txt --goal 0,0 --log", "0.0\n"),
        ("shortest grid.txt --start 2,2 --goal 0,0 --turn-cost 0.5", "count: 2\ncost: 4.5\n"),
    ],
)
def test_grid_commands(run, line, printed):
    assert run(line) == printed


def test_stdin_and_json(run):
    assert run("count", "0 0\n0 0") == run("count -", "..\n..") == "2\n"
    assert json.loads(run("count grid.txt --json"))["count"] == "4"
    assert json.loads(run("shortest --json", "0 1 0")) == {"count": "0", "cost": None, "central": None}
    assert json.loads(run("count --json --log", "0 1 0"))["log_count"] is None


def test_rule_and_cost_files(run):
    Path("rules.json").write_text(json.dumps(wc.CITY.with_max_turns(1).to_dict()), encoding="utf-16")
    Path("cost.csv").write_text("a;b;c\n1;0,1;0,2\n0,15;inf;0,3\n0,15;0,3;1\n", "utf-8")
    assert run("count grid.txt --rules rules.json") == "2\n"
    assert run("shortest grid.txt --cost cost.csv") == "count: 2\ncost: 1.6\n"


def test_a_count_of_over_4300_digits(run):
    moves = {f"m{index}": {"step": [0, 1]} for index in range(10)}
    Path("rules.json").write_text(json.dumps({"moves": moves}), "utf-8")
    assert run("count --rules rules.json", "0" * 5001) == "1" + "0" * 5000 + "\n"


@pytest.mark.parametrize(
    ("line", "rules", "message"),
    [
        ("", "", "command"),
        ("count absent.txt", "", "absent.txt: No such file"),
        ("count grid.txt --mod 0", "", "mod must be at least 1"),
        ("count grid.txt --mod 1.5", "", "--mod.*whole number"),
        ("count grid.txt --mod 5 --log", "", "not allowed"),
        ("count grid.txt --start 1", "", "ROW,COLUMN"),
        ("count grid.txt --goal 9,9", "", r"goal \(9, 9\) is outside"),
        ("count grid.txt --rules town", "", "'town'; expected city"),
        ("count grid.txt --rules four-way", "", "shortest"),
        ("count grid.txt --plot grid.txt", "", "overwrite"),
        ("count grid.txt --plot absent/a.png", "", "existing folder"),
        ("count grid.txt --rules r.json", "{", "r.json, line 1"),
        ("count grid.txt --rules r.json", "[]", "dictionary"),
        ("count grid.txt --rules r.json", '{"moves": {"a": 1, "a": 2}}', "twice"),
        ("count grid.txt --rules r.json", '{"moves": {"\\u001b[2J": {"step": "x"}}}', r"\\x1b"),
        ("count grid.txt --rules r.json", "[" * 10**6, "nested too deep"),
        ("shortest grid.txt --cost r.json", "[[1, 2]]", "shape"),
        ("road grid.txt", "", "--from and --to"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_input(run, line, rules, message):
    Path("r.json").write_text(rules, "utf-8")
    assert re.search(message, run(line, status=2))


def test_info_help_and_version(run):
    assert f"backend: {wc.backend()}\n" in run("info")
    for arguments, text in ((["--version"], wc.__version__), (["--help"], "examples"), (["road", "-h"], "examples")):
        assert text in subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="locale", check=True).stdout


@pytest.mark.parametrize("flags", [(), ("-u",)])
def test_closed_pipe(flags):
    with subprocess.Popen([sys.executable, *flags, "-m", "waycount", "count"], **PIPES) as process:
        process.stdout.close()
        process.stdin.write(b"0 0\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c():
    """On Windows it goes to every process on a console, so the sender has one of its own."""
    code = f"""
import os, subprocess, time
with subprocess.Popen({[*COMMAND, "count"]}, **{PIPES}) as process:
    process.stdin.write(b"0 0 0\\n" * 100_000)  # more than a pipe holds, so it has begun to read
    process.stdin.flush()
    if os.name == "nt":
        arrived = []
        signal.signal(signal.SIGINT, lambda *_: arrived.append(True))
        os.kill(0, signal.CTRL_C_EVENT)
        while not arrived:
            time.sleep(0.3)
    else:
        process.send_signal(signal.SIGINT)
    print(process.communicate()[1], process.returncode)
"""
    done = run_python(code, timeout=60, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0))
    assert done.stdout == "b'' 130\n", done.stderr


def test_show(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    assert run("count --show", "0 0 0\n2 1 0\n0 0 0\n").splitlines()[:4] == ["2", "S o o", "+ ##o", "====G"]


def test_colour_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(standard_output, "sys", types.SimpleNamespace(platform="linux"))  # Windows has the next test
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    for no_color, coloured in (("", True), ("1", False)):
        monkeypatch.setenv("NO_COLOR", no_color)
        assert ("\x1b[" in run("shortest grid.txt --show")) == coloured


@pytest.mark.skipif(os.name != "nt", reason="only a Windows console must be asked for colour")
def test_colour_on_a_windows_console(tmp_path):
    (tmp_path / "grid.txt").write_bytes(b"0 0\n0 0\n")
    code = """
import ctypes, msvcrt, os, sys
from waycount._cli import grids, main

def has_escape_codes():
    mode = ctypes.c_ulong()
    assert ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode))
    return bool(mode.value & 4)

def draw_text(routes, width, colour):
    print(colour, has_escape_codes(), file=sys.stderr)

grids.draw_text = draw_text
console = open(os.open("CONOUT$", os.O_RDWR), "w", encoding="utf-8")
handle = ctypes.c_void_p(msvcrt.get_osfhandle(console.fileno()))
assert ctypes.windll.kernel32.SetConsoleMode(handle, 3)
for sys.stdout in (console, open("NUL", "w", encoding="utf-8")):  # both claim to be terminals
    assert main(["count", "grid.txt", "--show"]) == 0
print(has_escape_codes(), file=sys.stderr)
"""
    env = {**os.environ, "NO_COLOR": "", "TERM": ""}
    done = run_python(code, cwd=tmp_path, env=env, creationflags=subprocess.CREATE_NO_WINDOW)
    assert done.stderr.splitlines() == ["True True", "False False", "False"]


@pytest.mark.parametrize("shape", [(1, 1), (5, 20), (90, 41), (1, 999), (300, 300)])
@pytest.mark.parametrize("colour", [False, True])
def test_text_fits_the_terminal(shape, colour):
    text = re.sub(r"\x1b\[[\d;]*m", "", draw_text(wc.routes(np.zeros(shape)), 40, colour))
    assert max(map(len, text.splitlines())) <= 40
    assert text.count("G") == 2


def test_plot(run):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    found = wc.routes([[0, 0, 2], [0, 0, 0], [1, 0, 0]])
    ax = wc.plot(found, figure.subplots())
    labels = {text.get_text() for text in ax.get_legend().texts}
    assert labels == {"wall", "no turning", "central route", "start", "goal"}
    assert np.array_equal(ax.images[-1].get_array().filled(0), found.share())
    assert figure.axes[1].get_ylabel() == "share of routes"
    run("shortest --plot none.PNG", "0 1 0")
    assert Path("none.PNG").read_bytes().startswith(b"\x89PNG")
    assert "ending" in run("count grid.txt --plot a.doc", status=2)


def test_road(run):
    for module in ("osmium", "matplotlib"):
        pytest.importorskip(module)
    Path("map.osm").write_text(osm_text({**TWO_CROSSINGS, 8: ([32, 34], {})}), "utf-8")
    answer = run("road map.osm --from 21 --to 50.002,8.005 --json --save net --geojson trip.json --plot trip.svg")
    assert run("road net --from 21 --to 25 --json") == answer
    assert "prepared" in repr(wc.RoadNetwork.load("net"))
    metres = 4 * 111.195 * math.cos(math.radians(50.002))
    assert json.loads(answer)["distance"] == pytest.approx(metres, abs=0.01)
    assert run("road net --from 21 --to 25 --fastest").startswith("count: 1\ntime: 34.3 s\n")
    features = json.loads(Path("trip.json").read_text("utf-8"))["features"]
    assert [[8.002, 50.002], [8.003, 50.002], [8.004, 50.002]] in [f["geometry"]["coordinates"] for f in features]
    assert "share of routes" in Path("trip.svg").read_text("utf-8")
    assert "swapped" in run("road net --from 21 --to 8.005,50.002", status=2)
    assert "overwrite" in run("road map.osm --save map.osm", status=2)
