"""Back ends, threads, progress, Ctrl-C and the memory limit."""

import concurrent.futures
import os
import threading

import numpy as np
import pytest
from support import PRIME, close, random_grid, run_python, working_helpers

import waycount as wc
from waycount._base.threads import share_out

GRID = np.array(random_grid(400, 1500, 1, special=0.001), np.uint8)
SMALLER = np.array(random_grid(150, 500, 2, special=0.001), np.uint8)
LEFTWARD = wc.Rules({**wc.CITY.moves, "back": wc.Move((2, -3))})


def endless(side=200_000):
    return np.broadcast_to(np.uint8(0), (side, side))


def test_backend_is_chosen_by_the_environment():
    assert wc.backends()[-1] == "portable"
    for name, expected in [("", wc.backends()[0]), *zip(wc.backends(), wc.backends())]:
        done = run_python("import waycount; print(waycount.backend())", env={**os.environ, "WAYCOUNT_BACKEND": name})
        assert done.stdout.strip() == expected


def test_unusable_backend():
    done = run_python("import waycount; waycount.count([[0]])", env={**os.environ, "WAYCOUNT_BACKEND": "mmx"})
    assert "ValueError: WAYCOUNT_BACKEND is 'mmx'" in done.stderr


def test_lists_need_no_numpy():
    code = "import sys, waycount as wc; wc.count([[0] * 99] * 99, wc.PIPE, goal=(5, 9)); print('numpy' in sys.modules)"
    assert run_python(code).stdout.strip() == "False"


@pytest.mark.parametrize("rules", [wc.CITY, wc.PIPE, LEFTWARD], ids=["city", "pipe", "leftward"])
@pytest.mark.parametrize("threads", [2, 3, -1])
def test_threads_agree(backend, eager_threads, rules, threads):
    for mod in (PRIME, 2**64 + 1, None):
        grid = GRID if mod else SMALLER
        assert wc.count(grid, rules, mod=mod, threads=threads) == wc.count(grid, rules, mod=mod) > 0
    assert close(wc.log_count(GRID, rules, threads=threads), wc.log_count(GRID, rules))
    grids = GRID.reshape(-1, 20, 15)[:500]
    assert wc.count_many(grids, rules, threads=threads) == wc.count_many(grids, rules)
    assert not working_helpers()


def test_threads_on_a_bad_cell(eager_threads):
    grid = GRID.copy()
    grid[333, 777] = 9
    with pytest.raises(wc.GridError, match="row 333, column 777"):
        wc.count(grid, mod=PRIME, threads=3)
    assert not working_helpers()


def test_many_python_threads():
    def job(turns):
        return wc.count(GRID[:60, :90], wc.CITY.with_max_turns(20 + turns % 5)), wc.pipe_routes(
            GRID[:200, :300].tolist()
        )

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(job, range(40))) == list(map(job, range(40)))


def test_threads_in_a_child_process():
    """A pool of threads would hang after `fork`, which is used wherever it exists."""
    code = """
import multiprocessing, os, functools, numpy as np, waycount as wc
count = functools.partial(wc.count, np.zeros((500, 5000), np.uint8), mod=10**9 + 7, threads=2)
before = count()
with multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn").Pool(1) as pool:
    print(pool.apply(count) == before)
"""
    assert run_python(code).stdout == "True\n"


def test_every_module_loads_and_leaves_the_gil_as_it_was():
    code = """
import importlib, pkgutil, sys, waycount as wc
has_gil = getattr(sys, "_is_gil_enabled", lambda: True)
before, unusable = has_gil(), {"avx512", "avx2", "neon"} - set(wc.backends())
for module in pkgutil.walk_packages(wc.__path__, "waycount."):
    if module.name.rpartition("_")[2] not in unusable and module.name not in ("waycount.torch", "waycount.__main__"):
        importlib.import_module(module.name)
print(has_gil() == before)
"""
    done = run_python(code)
    assert done.stdout == "True\n", done.stderr


def test_progress_rises_to_its_total(monkeypatch):
    monkeypatch.setattr("waycount._grids.bands.CELLS_PER_BAND", 1)
    for call, grid, total in ((wc.count, GRID.tolist(), GRID.size), (wc.count_many, iter([[[0]], [[0, 0]]]), 2)):
        seen = []
        call(grid, mod=7, progress=lambda *state, seen=seen: seen.append(state))
        assert len(seen) > 2
        assert seen == sorted(seen)
        assert seen[-1] == (total, total)


def test_progress_begins_at_zero_when_helpers_take_every_task():
    caller, finished, seen = threading.get_ident(), threading.Event(), []

    def work(tasks):
        if threading.get_ident() == caller:
            finished.wait()
        list(tasks)
        finished.set()

    share_out(6, 2, 2, lambda *state: seen.append(state), work)
    assert seen == [(0, 6), (6, 6)]


def test_progress_bar(capsys):
    wc.log_count(GRID, progress=True)
    printed = capsys.readouterr()
    assert (printed.out, printed.err[-5:]) == ("", "100%\n")


@pytest.mark.parametrize("threads", [1, 3])
def test_exception_from_progress_stops_every_thread(eager_threads, threads):
    def progress(done, total):
        if done:
            raise LookupError

    with pytest.raises(LookupError):
        wc.count(endless(), mod=PRIME, threads=threads, progress=progress)
    assert not working_helpers()


def test_exception_from_a_lazy_array(eager_threads):
    class Failing:
        shape, dtype = (10**6, 3000), np.dtype("u1")

        def __getitem__(self, rows):
            if rows.start:
                raise OSError("disk")
            return np.zeros((rows.stop, 3000), "u1")

    with pytest.raises(OSError, match="disk"):
        wc.count(Failing(), mod=PRIME, threads=2)
    assert not working_helpers()


@pytest.mark.parametrize(
    "call",
    [
        "wc.city_routes(huge)",
        "wc.count(huge, mod=7, threads=2)",
        "wc.count(huge[:, :30000], wc.DELANNOY)",
        "wc.log_count(huge)",
        "[wc.shortest(huge[:3000, :3000], wc.EIGHT_WAY, turn_cost=1) for _ in range(99)]",
        "wc.city_routes([[0] * 10**6] * 10**6)",
        "wc.count_many(np.broadcast_to(np.uint8(0), (10**7, 200, 200)), wc.PIPE, mod=7)",
        "wc.count_sparse((10**6, 10**6), [(n, n) for n in range(1, 130000)], mod=10**9 + 7)",
    ],
)
def test_ctrl_c(call):
    """Each call would run for minutes; benchmarks/limits.py measures how soon it stops."""
    code = f"""
import _thread, threading, numpy as np, waycount as wc
huge = np.broadcast_to(np.uint8(0), (10**6, 10**6))
threading.Timer(0.4, _thread.interrupt_main).start()
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""
    done = run_python(code, env={**os.environ, "WAYCOUNT_MAX_MEMORY": "2e10"})
    assert done.stdout.strip() == "stopped", done.stderr


class Untouchable:
    shape, dtype = (10**6, 10**6), np.dtype("u1")

    def __getitem__(self, rows):
        raise AssertionError("a cell was read")


@pytest.mark.parametrize(
    ("call", "cheaper"),
    [
        (lambda: wc.count(Untouchable()), "log_count"),
        (lambda: wc.count(np.zeros((2000, 2000), np.uint8)), "mod="),
        (lambda: wc.count_table(Untouchable(), mod=7), r"count\(\)"),
        (lambda: wc.count(Untouchable(), wc.CITY.with_max_turns(10**5), mod=7), "max_turns"),
        (lambda: wc.count_sparse((10**12, 10**12), [], mod=PRIME), "smaller shape"),
        (lambda: wc.count_sparse((10**12, 10**12), []), "mod="),
    ],
)
def test_too_large(monkeypatch, call, cheaper):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    with pytest.raises(wc.TooLargeError, match=f"WAYCOUNT_MAX_MEMORY.*{cheaper}"):
        call()


def test_small_counts_on_long_grids_are_not_too_large(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "30000000")
    assert wc.count(np.zeros((3, 200_000), np.uint8)) == 200_001 * 100_000
    assert wc.count(endless(3000), wc.CITY.with_max_turns(2)) == 2 + 2 * 2998


def test_bad_memory_limit(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "lots")
    with pytest.raises(ValueError, match="WAYCOUNT_MAX_MEMORY is 'lots'"):
        wc.count(GRID)
