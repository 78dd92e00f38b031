"""Nothing is lost, and jobs keep to the memory limit."""

import contextlib
import copy
import math
import os
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support import UNDER_WINE, close, peak_memory, run_python

import waycount as wc
from waycount._base import cgroups, threads
from waycount._cli import main
from waycount._rules.cache import CACHE


def refused(call, *arguments):
    with pytest.raises(wc.TooLargeError):
        call(*arguments)


def open_grid(*shape):
    return np.broadcast_to(np.uint8(0), shape)


@pytest.mark.parametrize("dtype", ["u1", "?", "i8"])
def test_a_grid_can_be_saved_over_its_file(tmp_path, dtype):
    path, cells = tmp_path / "m.npy", np.tri(300, k=-200, dtype=dtype)
    np.save(path, cells)
    grid = wc.read_grid(path)
    np.save(path, grid)
    assert np.array_equal(np.load(path), cells)
    path.write_bytes(b"")
    assert wc.count(grid) == wc.count(cells) > 0


@pytest.mark.parametrize("dtype", ["u1", "i1", "?", "i8"])
def test_a_file_over_the_limit_is_refused_and_never_mapped(tmp_path, monkeypatch, dtype):
    np.save(tmp_path / "m.npy", np.eye(300, dtype=dtype))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "50000")
    with (tmp_path / "m.npy").open("rb") as file:
        for source in (tmp_path / "m.npy", file):
            with pytest.raises(wc.TooLargeError, match=r'm\.npy.*np\.load\(path, mmap_mode="r"\)'):
                wc.read_grid(source)


@pytest.mark.parametrize("options", [{}, {"walls": [1]}])
def test_a_file_over_the_limit_whose_cells_fit_is_copied(tmp_path, monkeypatch, options):
    np.save(tmp_path / "m.npy", np.eye(300))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "500000")
    grid = wc.read_grid(tmp_path / "m.npy", **options)
    np.save(tmp_path / "m.npy", grid)
    assert np.array_equal(np.load(tmp_path / "m.npy"), np.eye(300))


def test_the_command_maps_a_file_over_the_limit(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "m.npy", np.zeros((100_000, 200), "u1"))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "15000000")
    assert main(["count", str(tmp_path / "m.npy"), "--mod", "1000003"]) == 0
    assert int(capsys.readouterr().out) == math.comb(100_198, 199) % 1000003


@pytest.mark.parametrize(
    "call",
    [
        lambda total: wc.count_many(open_grid(total, 2, 2)),
        lambda total: wc.count_many(open_grid(total, 300, 300), mod=7),
        lambda total: wc.log_count_many(np.broadcast_to(0.0, (total, 2, 2))),
        lambda total: wc.log_count_many(np.broadcast_to(0.0, (total, 2, 2)), shapes=np.broadcast_to(1, (total, 2))),
        lambda total: wc.log_count_many(None, move_log_weights={"down": np.broadcast_to(0.0, (total, 2, 2))}),
        lambda total: wc.log_count_many(open_grid(total, 2, 2)),
        lambda total: wc.share_many(np.broadcast_to(np.float32(0), (total, 2, 2))),
    ],
)
@pytest.mark.parametrize("total", [10**7, 10**10])
def test_a_huge_batch_is_refused_before_it_allocates(monkeypatch, call, total):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1e8")
    call(1)
    assert peak_memory(lambda: refused(call, total)) < 1e6


def test_counts_are_held_to_the_limit_as_they_come(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2e6")
    assert peak_memory(lambda: refused(wc.count_many, ([[0]] for _ in range(10**6)))) < 2e6


@pytest.mark.parametrize(
    "write",
    [
        "net.save('kept.png')",
        "raise SystemExit(main(['road', 'net', '--save', 'kept.png']))",
        "raise SystemExit(main(['road', 'net', '--from', '1', '--to', '2', '--geojson', 'kept.png']))",
        "raise SystemExit(main(['count', 'net', '--plot', 'kept.png']))",
    ],
)
def test_write_protected_files_stay(write):
    code = f"""
import os, locale, shutil, waycount as wc, waycount._cli.grids, waycount._cli.road
from waycount._cli import main
net = wc.RoadNetwork([1], [2], [1], [1])
net.save('net')
if hasattr(os, 'geteuid') and os.geteuid() == 0:
    os.seteuid(65534)  # root may write anything
{write}
"""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        kept = Path(folder, "kept.png")
        kept.write_text("old", "utf-8")
        kept.chmod(0o444)
        if UNDER_WINE:
            with contextlib.suppress(PermissionError), kept.open("ab"):
                pytest.skip("Wine ignores write protection when root runs it")
        assert "Permission denied" in run_python(code, cwd=folder).stderr
        assert kept.read_text("utf-8") == "old"


@pytest.mark.parametrize("rows", [1, 2, 3, 20])
def test_thin_grids_need_little(monkeypatch, rows):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2000000")
    columns = 10**7 if rows < 20 else 10**6
    expected = math.comb(columns + rows - 2, rows - 1)
    for grid in (open_grid(rows, columns), open_grid(columns, rows)):
        assert wc.count(grid) == expected
        assert close(wc.log_count(grid), math.log(expected))


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: wc.shortest(None, cost=rows),
        lambda rows: wc.routes(None, log_weights=rows),
        lambda rows: wc.log_count(None, log_weights=rows, progress=lambda done, total: done and wc.count(rows * 10**3)),
    ],
)
def test_lists_of_floats_are_not_copied_whole(monkeypatch, call):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2e8")
    rows = [[1.0] * 10**4] * 10**4
    assert peak_memory(lambda: refused(call, rows)) < 2e8


def test_shortest_is_refused_before_it_copies(monkeypatch):
    grid = np.zeros((1500, 1500), np.uint8)
    grid[::2] = 2
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1e8")
    assert peak_memory(lambda: refused(wc.shortest, grid, wc.EIGHT_WAY)) < grid.size


def test_rule_caches_keep_to_the_limit(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2e7")
    for turns in range(300, 310):
        wc.count(open_grid(2, 500), wc.CITY.with_max_turns(turns), mod=7)
    assert 1e6 < CACHE.size == sum(size for _, size in CACHE.entries.values()) <= 5e6


@pytest.mark.parametrize("find", [wc.routes, wc.shortest])
def test_repr_and_bool_build_no_table(find):
    found = find(open_grid(600, 600))
    assert peak_memory(lambda: (repr(found), bool(found))) < 600 * 600
    assert repr(found).startswith(f"<Routes: about {str(math.comb(1198, 599))[0]}.")
    assert repr(find(open_grid(27, 27))).startswith(f"<Routes: {math.comb(52, 26):,} routes")


def test_a_grid_error_from_progress_gets_through():
    failures = [wc.GridError("mine")]

    def progress(done, total):
        if failures:
            raise failures.pop()

    with pytest.raises(wc.GridError, match="mine"):
        wc.count(np.zeros((500, 3)), progress=progress)


def test_a_transposed_grid_names_its_bad_cell_as_given():
    grid = np.zeros((500, 3))
    grid[400, 1] = 7
    for goal in ((-1, -1), (5, 2)):
        with pytest.raises(wc.GridError, match="row 400, column 1"):
            wc.count(grid, goal=goal)


def test_rows_keep_their_masks():
    rows = list(np.ma.masked_array(np.zeros((3, 4)), np.arange(12).reshape(3, 4) == 6))
    for call in (wc.count, lambda rows: wc.log_count(None, log_weights=rows), lambda rows: wc.count_many([rows])):
        with pytest.raises(wc.GridError, match=r"masked at (\(1, 2\)|row 1, column 2)"):
            call(rows)


def test_helpers_of_count_many_stop_within_a_grid():
    """Each grid would take minutes, so the call ends only if the helper is stopped inside one."""
    code = """
import _thread, threading, numpy as np, waycount as wc
from waycount._base import threads
from waycount._counting import many_grids
threads.usable_cores, many_grids.LARGEST_BATCHED_GRID, many_grids.CELLS_PER_GROUP = lambda: 2, 10**11, 10**13
many_grids.memory_limit = lambda: 10**15
count_named, started = many_grids.count_named, threading.Barrier(2, threading.Timer(0.2, _thread.interrupt_main).start)
def counting(*given):
    started.wait()
    return count_named(*given)
many_grids.count_named = counting
try:
    wc.count_many(np.broadcast_to(np.uint8(0), (64, 10**5, 10**5)), mod=2**700 + 1, threads=2)
except KeyboardInterrupt:
    print("stopped")
"""
    done = run_python(code, timeout=30)
    assert done.stdout.strip() == "stopped", (done.returncode, done.stderr)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "50000", "cpu/a/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, monkeypatch, membership, files, expected):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", "utf-8")
    monkeypatch.setattr(cgroups, "MEMBERSHIP", str(tmp_path / "membership"))
    monkeypatch.setattr(cgroups, "ROOT", str(tmp_path))
    monkeypatch.setattr(threads, "_quota", cgroups.core_limits)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert threads.thread_count(-1) == expected


def test_pickles_name_nothing_private():
    network = wc.RoadNetwork([1], [2], [1], [1])
    assert b"waycount._" not in pickle.dumps(network)
    for found in (wc.routes([[0]]), network.fastest(1, 2)):
        assert copy.copy(found).count == 1
        with pytest.raises(TypeError, match="Routes can't be pickled; send"):
            pickle.dumps(found)


def test_shortest_needs_no_sweep():
    code = "import sys, waycount as wc; wc.shortest([[0, 2]]).share(); print([m for m in sys.modules if 'sweep' in m])"
    assert run_python(code).stdout.strip() == "[]"
