"""Ctrl-C at any moment of a process's first threaded call stops it, and leaves no helper waiting."""

import pytest
from support import run_python

SETUP = """
import faulthandler, os, sys, _thread, numpy as np, waycount as wc
from waycount._base import threads
threads.usable_cores = lambda: 2
grids, places = np.zeros((256, 5, 5)), [(0, 0), (1, 1), (2, 2), (3, 3)]
upward = wc.Rules({"up": wc.Move((-1, 0)), "right": wc.Move((0, 1))})
def roads():
    return wc.RoadNetwork([1, 2, 3, 4], [2, 3, 4, 1], [1] * 4, [1] * 4)
"""


@pytest.mark.parametrize(
    "call",
    [
        "wc.count_many(grids, threads=2); wc.count_many(np.zeros((128, 60, 60)), upward, start=(-1, 0), threads=2)",
        "wc.count_many(grids + 0.5, wc.Rules(wc.CITY.moves, bans={n: [] for n in range(3, 99)}), threads=2)",
        "wc.count(np.zeros((300, 4000), 'u1'), mod=7, threads=2); wc.count(np.zeros((700, 700), 'u1'), threads=2)",
        "wc.share_many(np.zeros((40, 200, 200)), threads=2); wc.share_many(grids, upward, threads=2)",
        "site = wc.GridMap(grids[0]); site.matrix(places, threads=2); site.flows(places, places, theta=1, threads=2)",
        "w = wc.GridMap(np.eye(5)).walks(99); w.flows(np.eye(5) == 0, threads=2); w.matrix(np.eye(5) == 0, threads=2)",
        "roads().matrix([1, 2, 3], threads=2); roads().flows([1, 2], [3, 4], theta=1, threads=2)",
        "roads().prepare().matrix([1, 2, 3], threads=2)",
        "roads().prepare().flows([1, 2], [3, 4], threads=2)",
    ],
)
def test_nothing_is_imported_while_helpers_run(call):
    code = f"""{SETUP}
class Spy:
    def find_spec(self, name, *rest):
        frame = sys._getframe()
        while frame := frame.f_back:
            inside = frame.f_code.co_name
            if inside == "assist" or (inside == "run_together" and "helpers" in frame.f_locals):
                print("imported", name)
sys.meta_path.insert(0, Spy())
started, start = [], _thread.start_new_thread
_thread.start_new_thread = lambda *given: started.append(start(*given))
try:
    {call}
except wc.GridError as error:
    assert "0.5" in str(error)
print(bool(started))
"""
    done = run_python(code)
    assert done.stdout == "True\n", done.stderr


def test_helpers_find_the_memory_limit_ready():
    """Looking it up imports a module, and Wine tells one of two threads that ask at once that there is no memory."""
    code = f"""{SETUP}
from waycount._base import memory
threads.run_together(2, lambda index: index and print(memory._machine_memory.cache_info().currsize), print)
"""
    assert run_python(code).stdout == "1\n"


def test_ctrl_c_wherever_a_lock_is_taken():
    """A signal's handler runs as a function begins or a call returns, so each such moment gets a trial.

    With `fork`, each is its process's first call.
    """
    code = f"""{SETUP}
def interrupt_at(moment):
    def hook(frame, event, _):
        nonlocal moment
        name, file = frame.f_code.co_name, frame.f_code.co_filename
        takes_locks = name in ("cb", "_get_module_lock") or file.endswith(("threads.py", "threading.py"))
        if takes_locks and event in ("call", "c_return"):
            moment -= 1
            if not moment:
                raise KeyboardInterrupt
    faulthandler.dump_traceback_later(20, exit=True)
    sys.setprofile(hook)
    try:
        assert wc.count_many(grids, threads=2) == [70] * 256
    except KeyboardInterrupt:
        pass
    sys.setprofile(None)
    assert wc.count_many(grids, threads=2) == [70] * 256
    return 3 if moment > 0 else 0

import numpy.ma
moment = status = 0
while not status:
    moment += 1
    if not hasattr(os, "fork"):
        status = interrupt_at(moment)
    elif child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    else:
        os._exit(interrupt_at(moment))
print(status, moment > 20)
"""
    done = run_python(code)
    assert done.stdout == "3 True\n", done.stderr


def test_ctrl_c_while_waiting_for_a_turn():
    """The interrupt is raised as soon as this thread has the lock."""
    code = """
import _thread, threading, time
from waycount._base.threads import Turns
turns, is_held = Turns(), threading.Event()

def hold():
    is_held.set()
    time.sleep(0.2)
    _thread.interrupt_main()

threading.Thread(target=turns.take, args=[hold]).start()
try:
    is_held.wait()
    turns.take(time.sleep, 0)
    time.sleep(0)
except KeyboardInterrupt:
    helper = threading.Thread(target=turns.take, args=[print, "free"], daemon=True)
    helper.start()
    helper.join(10)
"""
    assert run_python(code, timeout=60).stdout.split() == ["free"]
