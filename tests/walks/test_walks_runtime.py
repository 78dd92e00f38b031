"""What `Walks` refuses, and how it behaves under threads, Ctrl-C, pickling and the command."""

import math
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import run_python

import waycount as wc
from waycount._cli import main

SITE = wc.GridMap(None, wc.QUEEN, cost=np.random.default_rng(1).uniform(1, 5, (30, 30)))
RING = wc.RoadNetwork([7, 8, 8, 9], [8, 7, 7, 7], [1, 2, 3, 4], [1, 1, 1, 1])
PLACES = np.random.default_rng(1).integers(30, size=(20, 2))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: SITE.walks(0), ValueError, "theta is 0"),
        (lambda: SITE.walks(math.nan), ValueError, "theta is nan"),
        (lambda: SITE.walks("1"), TypeError, "theta"),
        (lambda: SITE.walks(1e-11), ValueError, "typical move"),
        (lambda: SITE.walks(1e7), ValueError, "typical move"),
        (lambda: SITE.walks(1, prior="none"), ValueError, "prior is 'none'"),
        (lambda: RING.walks(1, prior="conductance"), ValueError, "expected 'uniform' or None"),
        (lambda: RING.walks(1, log_weights=[0, 0, -math.inf, 0]), ValueError, r"log_weights\[2\]"),
        (lambda: RING.walks(1, log_weights=[0, 0, 1e300, 0]), ValueError, "log_weights has a value"),
        (lambda: SITE.walks(1, log_weights=[1, 2]), ValueError, "log_weights has the shape"),
        (lambda: SITE.walks(0.1, prior=None), ValueError, r"return to the cell \(\d+, \d+\).*larger theta, or a prior"),
        (lambda: RING.walks(0.3, prior=None), ValueError, "return to the junction [78] "),
        (lambda: RING.walks(1, log_weights=[1, 1, 1, 1]), ValueError, "no finite sum.*lower log_weights"),
        (lambda: RING.walks(1, log_weights=[-900, 905, 905, 0]), ValueError, "no finite sum"),
        (lambda: RING.walks(1).sample(7, 9, 1), ValueError, "none leads"),
        (lambda: RING.walks(1).sample(7, 8, -1), ValueError, "n must be"),
        (lambda: RING.walks(1).matrix([7, 6]), ValueError, r"origins\[1\]"),
        (lambda: RING.walks(1).flows([7, 8], demand=[1, 2]), ValueError, "each origin or"),
        (lambda: wc.Walks(SITE, 1), TypeError, "come from"),
        (lambda: setattr(RING.walks(1), "_site", None), AttributeError, "immutable"),
    ],
)
def test_bad_input(call, error, text):
    with pytest.raises(error, match=text):
        call()


def test_weights_that_cancel_beyond_a_float():
    walks = RING.walks(1, log_weights=[-900, 895, 895, 0])
    assert walks.log_counts([7, 8], [8, 7]).tolist() == [[pytest.approx(-901), 0], [0, pytest.approx(894)]]


def test_a_trip_too_dear_to_weigh():
    walks = wc.GridMap(None, cost=[[1] * 9 + [1e14, 1]]).walks(1e3)
    assert walks.log_counts((0, 0), (0, 10)) == pytest.approx(-1e17)
    assert walks.matrix((0, 0), (0, 8)) == pytest.approx(8)
    with pytest.raises(ValueError, match="over 1e15"):
        walks.flows((0, 0), (0, 10))


def test_no_places_and_no_open_cells():
    walks = SITE.walks(1)
    assert (walks.matrix([], PLACES).shape, walks.log_counts(PLACES, []).shape) == ((0, 20), (20, 0))
    assert walks.flows(PLACES, [], nearest=True).unserved == 20
    assert not walks.flows([], PLACES, nearest=True).load.any()
    assert wc.GridMap([[1]]).walks(1).flows((0, 0), demand=3).unserved == 3


def test_sparse_demand():
    sparse, demand = pytest.importorskip("scipy.sparse"), np.random.default_rng(1).choice([0, 0, 0, 2.5], (20, 20))
    walks = SITE.walks(1)
    np.testing.assert_allclose(
        walks.flows(PLACES, None, sparse.csr_array(demand)).load, walks.flows(PLACES, None, demand).load
    )


@pytest.mark.parametrize("theta", [0.1, 30])
def test_threads(theta, eager_threads):
    expected, walks = SITE.walks(theta).flows(PLACES).load, SITE.walks(theta)
    with ThreadPoolExecutor(3) as pool:
        for flows in pool.map(lambda threads: walks.flows(PLACES, threads=threads), [1, 2, 3]):
            np.testing.assert_allclose(flows.load, expected, rtol=1e-12)


@pytest.mark.parametrize("theta", [0.1, 30])
def test_progress(theta):
    walks = SITE.walks(theta)
    with pytest.raises(ZeroDivisionError):
        walks.matrix(PLACES, progress=lambda done, total: 1 / 0)
    for total in (120, 20):
        seen = []
        walks.matrix(PLACES, progress=lambda *counts, seen=seen: seen.append(counts))
        assert seen == sorted(seen)
        assert (seen[0], seen[-1]) == ((0, total), (total, total))


def test_pickles():
    for walks, places in [
        (SITE.walks(2, prior=None, log_weights=-np.eye(30)), PLACES),
        (RING.walks(1, log_weights=[0, -1, 0, 0]), [7, 8, 9]),
    ]:
        again = pickle.loads(pickle.dumps(walks))
        assert repr(again) == repr(walks)
        np.testing.assert_array_equal(again.log_counts(places), walks.log_counts(places))


def test_memory_is_checked_first(monkeypatch):
    site = wc.GridMap(np.zeros((200, 200)), wc.QUEEN)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "2000000")
    with pytest.raises(wc.TooLargeError, match="moves"):
        site.walks(1)
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "20000000")
    with pytest.raises(wc.TooLargeError, match="eliminating 40,000 states"):
        site.walks(1).matrix((0, 0), (9, 9))
    monkeypatch.setenv("WAYCOUNT_MAX_MEMORY", "1000000")
    with pytest.raises(wc.TooLargeError, match="these walks"):
        wc.GridMap(np.zeros((9, 9))).walks(1e-6).sample((0, 0), (8, 8), 1000)


def test_plot():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert wc.plot(SITE.walks(1).flows((0, 0), (9, 9)), figure.subplots()).images


def test_the_command(tmp_path, capsys):
    (tmp_path / "room.txt").write_text("....\n.#..\n....\n", "utf-8")
    trip, site = [str(tmp_path / "room.txt"), "--from", "0,0", "--to", "2,3"], wc.GridMap(["....", ".#..", "...."])
    assert main(["matrix", *trip, "--walks", "--theta", "2", "--prior", "none"]) == 0
    assert float(capsys.readouterr().out) == pytest.approx(site.walks(2, prior=None).matrix((0, 0), (2, 3)).item())
    assert main(["flows", *trip, "--walks", "--theta", "0.5", "--out", str(tmp_path / "load.npy")]) == 0
    np.testing.assert_allclose(np.load(tmp_path / "load.npy"), site.walks(0.5).flows((0, 0), (2, 3)).load)
    for command, flags, text in [
        ("flows", "--walks", "needs --theta"),
        ("flows", "--prior uniform", "expected --walks"),
        ("matrix", "--theta 1", "expected --walks"),
        ("matrix", "--walks --theta 1 --k 1", "for the cheapest routes"),
        ("flows", "--walks --theta 0.1 --prior none", "no finite sum"),
    ]:
        assert main([command, *trip, *flags.split()]) == 2
        assert text in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_ctrl_c_stops_an_elimination():
    code = """
import signal, sys, traceback, numpy as np, waycount as wc
walks = wc.GridMap(np.zeros((120, 120)), wc.QUEEN, turn_cost=1).walks(99)
signal.signal(signal.SIGALRM, signal.default_int_handler)
def once_inside(done, total):
    if "_factorised" in [frame.name for frame in traceback.extract_stack()]:
        signal.setitimer(signal.ITIMER_REAL, 0.005)
try:
    walks.log_counts((0, 0), (119, 119), progress=once_inside)
except KeyboardInterrupt as error:
    print("eliminate" in "".join(traceback.format_exception(error)), sys.float_info.min / 4 > 0)
"""
    assert run_python(code, timeout=60).stdout == "True True\n"
