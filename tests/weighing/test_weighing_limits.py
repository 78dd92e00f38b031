"""Bad weights, memory, progress and Ctrl-C."""

import math
import sys

import numpy as np
import pytest
import reference
from support import run_python

import waycount as wc

BAD = [math.nan, math.inf, 1.1e9, 1e17]
BATCH = np.zeros((2, 3, 4))


@pytest.mark.parametrize("bad", BAD)
@pytest.mark.parametrize("call", ["log_count", "log_table", "routes"])
def test_a_bad_weight_on_one_grid(call, bad):
    grid, weights = np.zeros((5, 6), int), np.zeros((5, 6))
    grid[1, 4], weights[1, 4] = 1, bad
    for options, text in [
        ({"move_log_weights": {"down": weights}}, "down.*row 1, column 4"),
        ({"move_log_weights": {"down": bad}}, "down"),
        ({"log_weights": weights[::-1]}, "log_weights.*row 3, column 4"),
        ({"log_weights": weights[::-1], "move_log_weights": {"down": 1}}, "log_weights.*row 3, column 4"),
    ]:
        with pytest.raises(wc.GridError, match=text):
            getattr(wc, call)(grid, start=(4, 0), **options)
        with pytest.raises(wc.GridError):
            getattr(reference, call)(grid, start=(4, 0), **options)


@pytest.mark.parametrize("bad", BAD)
@pytest.mark.parametrize("call", [wc.log_count_many, wc.share_many])
@pytest.mark.parametrize("shape", [(20, 5, 6), (12, 70, 70)])
def test_a_bad_weight_in_a_batch(backend, call, bad, shape):
    weights = np.zeros(shape, "f4")
    weights[11, 0, 0], weights[11, 1, 4] = -math.inf, bad
    with pytest.raises(wc.GridError, match=r"log_weights.*grid 11 at row 1, column 4"):
        call(weights, threads=2)
    with pytest.raises(wc.GridError, match=r"down.*grid 11 at row 1, column 4"):
        call(None, move_log_weights={"right": 1, "down": weights})
    with pytest.raises(wc.GridError, match=r"down.*grid 0 at row 0, column 0"):
        call(np.zeros(shape), move_log_weights={"down": np.full((1, 1), bad)})


@pytest.mark.parametrize("mask", [-1.0000001e9, -(2.0**32), -1e12, -1e18])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(4, 5), (70, 90)])
def test_a_weight_under_a_billion_below_zero_is_a_mask(backend, mask, dtype, shape):
    rules = wc.Rules({**wc.CITY.moves, "diagonal": wc.Move((1, 1), clear=[(0, 1)])})

    def answers(mask):
        weights = np.zeros(shape, dtype)
        weights[1, 2] = weights[2, 1] = weights[-1, 0] = mask
        found = [wc.log_count(None, log_weights=weights[:, :1]), wc.log_count(None, log_weights=weights.tolist())]
        for cells, moves in ((weights, None), (0 * weights.clip(-1), {"down": weights}), (weights, {"down": mask})):
            one, batch = {"log_weights": cells, "move_log_weights": moves}, np.stack([cells] * 9)
            routes = wc.routes(None, rules, **one)
            found += [wc.log_count(None, rules, **one), wc.log_table(None, rules, **one), routes.count, routes.share()]
            found += [wc.log_count_many(batch, rules, move_log_weights=moves, band=2)]
            found += wc.share_many(batch, rules, move_log_weights=moves)
        return found

    np.testing.assert_equal(answers(mask), answers(-math.inf))
    for module in (wc, reference):
        assert module.log_count(None, log_weights=[[0, mask]]) == -math.inf
        assert module.log_count(None, log_weights=[[0, -1e9]]) == pytest.approx(-1e9)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda m: m.log_count([[0]], move_log_weights={"north": 1}), wc.RulesError, "north"),
        (lambda m: m.log_count([[0]], move_log_weights=[1]), TypeError, "move_log_weights"),
        (lambda m: m.log_count(None, move_log_weights={"down": 1}), TypeError, "grid"),
        (lambda m: m.log_table([[0]], move_log_weights={"down": [[1, 2]]}), wc.GridError, "down.*shape"),
        (lambda m: m.log_table([[0]], wc.FOUR_WAY), wc.RulesError, "forward"),
        (lambda m: m.share_many(BATCH, wc.FOUR_WAY), wc.RulesError, "forward"),
        (lambda m: m.share_many(BATCH, move_log_weights={"north": 1}), wc.RulesError, "north"),
        (lambda m: m.share_many(BATCH, move_log_weights={"down": [1, 2]}), wc.GridError, "down.*broadcasts"),
        (lambda m: m.share_many(BATCH[0]), wc.GridError, "3 dimensions"),
        (lambda m: m.share_many(None, move_log_weights={"down": 1}), wc.GridError, "shape"),
        (lambda m: m.share_many([[[0]], [[0, 0]]]), wc.GridError, "ragged"),
        (lambda m: m.share_many(BATCH, shapes=[(3, 4), (3, 5)]), wc.GridError, "grid 1"),
        (lambda m: m.share_many(BATCH, shapes=[(0, 4), (3, 4)]), wc.GridError, "grid 0"),
        (lambda m: m.share_many(BATCH, shapes=[(3, 4)]), wc.GridError, "shapes"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call(wc)
    with pytest.raises(error):
        call(reference)


@pytest.mark.parametrize("missing", [None, np.ma.masked, np.ma.array(1.0, mask=True)])
def test_a_missing_weight_is_not_guessed(missing):
    for call, given in ((wc.log_count, BATCH[0]), (wc.share_many, BATCH)):
        with pytest.raises(TypeError, match="down"):
            call(given, move_log_weights={"down": missing})


def test_ragged_shapes():
    with pytest.raises(wc.GridError, match="shapes is ragged"):
        wc.share_many(BATCH, shapes=[(1, 2), (1,)])


@pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="reads the peak as Linux and Windows give it")
def test_shares_need_at_most_28_bytes_a_cell():
    code = """
import ctypes, re, sys, numpy as np, waycount as wc
def peak():
    if sys.platform == "win32":
        counters = (ctypes.c_uint64 * 9)()  # PROCESS_MEMORY_COUNTERS, with the peak in its second word
        assert ctypes.windll.psapi.GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, 72)
        return counters[1]
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
weights = np.random.default_rng(1).random((2500, 2500))
wc.routes(None, wc.PIPE, log_weights=weights[:9, :9]).share()
before = peak()
wc.routes(None, wc.PIPE, log_weights=weights).share()
print((peak() - before) / weights.size)
"""
    assert 8 < float(run_python(code).stdout) <= 28


def test_too_large():
    weights = np.broadcast_to(0.0, (10**3, 10**6, 10**6))
    for call in (lambda: wc.share_many(weights), lambda: wc.log_table(None, log_weights=weights[0])):
        with pytest.raises(wc.TooLargeError):
            call()


@pytest.mark.parametrize(
    "call",
    [
        lambda weights: wc.best(None, log_weights=weights).log_weight,
        lambda weights: wc.best(None, move_log_weights={"down": weights}).log_weight,
        lambda weights: wc.log_count(None, wc.CITY.with_max_turns(0), log_weights=weights, goal=(0, -1)),
        lambda weights: wc.log_count(None, log_weights=weights, start="any", goal=(0, 0)),
        lambda weights: wc.log_count(None, move_log_weights={"down": weights}, goal=(0, -1)),
    ],
)
def test_a_grid_that_is_not_there_takes_no_memory(monkeypatch, call):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "20000000")
    assert call(np.zeros((6000, 6000), np.float32)) == 0


def test_routes_are_charged_for_the_copy_that_they_make(monkeypatch):
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "6000000")
    assert wc.routes(None, log_weights=np.zeros((1000, 1000), np.float32), goal=(1, 1)).count == 2
    with pytest.raises(wc.TooLargeError):
        wc.routes(None, log_weights=np.zeros((1000, 1000)))


def test_progress_rises_to_its_total():
    weights = np.zeros((3000, 20, 20))
    for call, given, total in (
        (wc.share_many, weights, 3000),
        (wc.log_count_many, weights, 3000),
        (wc.log_count, weights.reshape(1000, -1), weights.size),
    ):
        seen = []
        call(given, move_log_weights={"down": 1}, progress=lambda *state, seen=seen: seen.append(state))
        assert seen == sorted(seen)
        assert seen[-1] == (total, total) != seen[0]


@pytest.mark.parametrize(
    "call",
    [
        "wc.log_count_many(np.broadcast_to(0.0, (4, 10**6, 10**6)), threads=2)",
        "wc.log_count_many(np.broadcast_to(0.0, (1, 10**6, 10**6)))",
    ],
)
def test_ctrl_c(call):
    code = f"""
import _thread, threading, numpy as np, waycount as wc
wc.share_many([[[0]]])
try:
    threading.Timer(0.2, _thread.interrupt_main).start()
    {call}
except KeyboardInterrupt:
    print(wc.log_count_many([[[2]]]).round(9))
"""
    assert run_python(code, timeout=30).stdout.strip() == "[2.]"
