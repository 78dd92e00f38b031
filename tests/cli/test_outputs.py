"""No output is left cut short, and none takes the place of a file that the command uses."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from full_disk import FULL, with_room
from road_samples import osm_text

import waycount as wc
from waycount._base import atomic
from waycount._cli import main

LAND = "ncols 2\nnrows 2\nxllcorner 10\nyllcorner 10\ncellsize 1\n1 1\n1 1\n"
FILES = {"plan.csv": "0,0,0\n0,1,0\n", "land.txt": LAND, "land.prj": f'LOCAL_CS["{"x" * 500}"]\n\n', "to.csv": "0,0\n"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")
    Path("map.osm").write_text(osm_text({1: ([1, 2], {})}), "utf-8")
    wc.RoadNetwork([1], [2], [70], [7]).save("net")


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def command(line, *flags, room=None, needs="waycount", **options):
    """What it `needs` is imported while there is room for bytecode."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    start = (
        ["-m", "waycount"]
        if room is None
        else ["-c", f"import runpy, {needs}; {with_room(room)}runpy.run_module('waycount', run_name='__main__')"]
    )
    return subprocess.run([sys.executable, *flags, *start, *line.split()], encoding="locale", **options)


def assert_refused(line, capsys):
    before = contents()
    assert main(line.split()) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    ("line", "name", "needs"),
    [
        ("flows plan.csv --to 0,0 --out load.npy", "load.npy", "numpy"),
        ("matrix plan.csv --from 0,0 --from 0,2 --out load.csv", "load.csv", "numpy"),
        ("flows plan.csv --to 0,0 --out load.asc", "load.asc", "numpy"),
        ("flows land.txt --as-costs --to 0,0 --out load.asc", "load.prj", "pyproj"),
        ("flows plan.csv --to 0,0 --out load.tif", "load.tif", "rasterio"),
        ("flows map.osm --to 2 --out load.geojson", "load.geojson", "osmium"),
        ("road net --save load.wcnet", "load.wcnet", "numpy"),
        *(
            (f"count plan.csv --plot load.{kind}", f"load.{kind}", "matplotlib.figure")
            for kind in ("png", "jpg", "pdf")
        ),
    ],
)
def test_a_disk_that_fills_at_the_last_byte(line, name, needs):
    pytest.importorskip(needs)
    assert main(line.split()) == 0
    room = Path(name).stat().st_size - 1
    for path in Path().glob("load.*"):
        path.write_text("old", "utf-8")
    before = contents()
    done = command(line, room=room, needs=needs)
    assert done.returncode == 2
    assert done.stderr.endswith(f"waycount: error: {name}: {os.strerror(FULL)}\n")
    assert contents() == before


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_save_that_fails_after_its_last_write(monkeypatch, step):
    def fail(source, *others):
        raise OSError(errno.ENOSPC, "No space left on device", source if others else None)

    before = contents()
    monkeypatch.setattr(atomic.os, step, fail)
    with pytest.raises(OSError) as caught:
        wc.RoadNetwork([3], [4], [1], [1]).save("net")
    assert (caught.value.errno, caught.value.filename, contents()) == (errno.ENOSPC, "net", before)


@pytest.mark.parametrize("flags", [(), ("-u",)])
@pytest.mark.parametrize("line", ["matrix plan.csv --from 0,0 --from 0,2", "--version"])
def test_standard_output_on_a_full_disk(line, flags):
    room = len(command(line).stdout) - 1
    with open("printed", "w", encoding="utf-8") as printed:
        done = command(line, *flags, stdout=printed, room=room)
    assert (done.returncode, done.stderr) == (2, f"waycount: error: standard output: {os.strerror(FULL)}\n")


def test_closed_standard_output(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert main(["matrix", "plan.csv", "--from", "0,0", "--out", "costs.npy"]) == 0
        assert main(["count", "plan.csv"]) == 2
    assert "standard output" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["flows --to 0,0 --out plan.csv", "flows open.txt --cost - --to 0,0 --out plan.csv"])
def test_an_output_that_is_standard_input(monkeypatch, capsys, line):
    with open("plan.csv", encoding="utf-8") as plan:
        monkeypatch.setattr(sys, "stdin", plan)
        assert_refused(line, capsys)


def test_an_output_that_standard_output_is_appended_to():
    with open("to.csv", "a", encoding="utf-8") as printed:
        assert command("flows plan.csv --to 0,0 --out to.csv", stdout=printed).returncode == 2
    assert Path("to.csv").read_text("utf-8") == FILES["to.csv"]


@pytest.mark.parametrize("name", FILES)
def test_an_input_under_another_name(capsys, name):
    """A hard link is to every system what another case of letters is to macOS."""
    os.link(name, "other.csv")
    assert_refused("flows plan.csv --cost land.txt --to @to.csv --out other.csv", capsys)


def test_two_new_outputs_that_are_one_file(monkeypatch, capsys):
    pytest.importorskip("osmium")
    real_stat = os.stat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path, **more: real_stat("a.geojson" if path == "A.geojson" else path, **more))
        assert_refused("flows map.osm --to 2 --out a.geojson --geojson A.geojson", capsys)
    assert main(["flows", "map.osm", "--to", "2", "--out", "a.geojson", "--geojson", "b.geojson"]) == 0


def test_the_prj_of_another_input(capsys):
    pytest.importorskip("pyproj")
    Path("cost.txt").write_text(LAND, "utf-8")
    Path("cost.prj").write_text('LOCAL_CS["other"]', "utf-8")
    assert_refused("flows land.txt --walls 2 --cost cost.txt --to 0,0 --out cost.asc", capsys)


def test_an_inputs_own_prj_serves_the_output_untouched():
    pytest.importorskip("pyproj")
    assert main(["flows", "land.txt", "--as-costs", "--to", "0,0", "--out", "land.asc"]) == 0
    assert Path("land.prj").read_text("utf-8") == FILES["land.prj"]
    assert np.array_equal(wc.read_costs("land.asc"), [[4, 1], [1, 1]])
