"""Threads that last for one call. A pool would hang in the child of a `fork`."""

import _thread
import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from waycount._base.arguments import whole_number
from waycount._base.cgroups import core_limits
from waycount._base.errors import shown
from waycount._base.progress import Report, unreported

Result = TypeVar("Result")

_loaders: list[Callable[[], object]] = []


@functools.cache
def _quota() -> list[int]:
    return core_limits()


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quota()])


def thread_count(threads: Any) -> int:
    """Threads follow each other closely, so more of them than cores would only wait."""
    wanted = whole_number(threads, "threads")
    if wanted < 1 and wanted != -1:
        raise ValueError(f"threads must be at least 1, or -1 for every core, not {shown(wanted)}")
    if wanted == 1:
        return 1
    return usable_cores() if wanted == -1 else min(wanted, usable_cores())


def before_helpers(load: Callable[[], object]) -> None:
    """Have `load` run before helpers start, to make an import that would otherwise be left to them."""
    _loaders.append(load)


def run_together(count: int, work: Callable[[int], None], stop: Callable[[], None]) -> None:
    """Run `work(0)` here and `work(1)` and up in threads. On any failure, `stop` them all and raise it.

    Ctrl-C can leave this thread holding any lock that is taken by Python code, as those of `import`, `Thread` and
    `Event` are. A helper that needed one would wait for ever. So helpers import nothing, and only bare locks are used.
    """
    if count == 1:
        work(0)
        return
    for load in _loaders:
        load()
    failures: list[BaseException] = []
    # A helper holds the first of its locks while it works, and frees the second when it is done.
    helpers = [(_thread.allocate_lock(), _thread.allocate_lock()) for _ in range(1, count)]

    def assist(index: int, working: _thread.LockType, unfinished: _thread.LockType) -> None:
        try:
            with working:
                if not failures:
                    work(index)
        except BaseException as failure:
            failures.append(failure)
            stop()
        finally:
            unfinished.release()

    try:
        for index, (working, unfinished) in enumerate(helpers, 1):
            unfinished.acquire()
            _thread.start_new_thread(assist, (index, working, unfinished))
        work(0)
        for _, unfinished in helpers:
            # With a timeout, so that Ctrl-C gets through on Windows too.
            while not unfinished.acquire(timeout=0.05):
                pass
    except BaseException:
        failures.append(_StoppedError())  # a helper that has yet to begin never will
        stop()
        for working, _ in helpers:
            with working:
                pass
        raise
    if failures:
        raise failures[0]


class Turns:
    """A lock that Ctrl-C can't leave held. In Python 3.14 it can, if it comes while `with` is waiting for one."""

    def __init__(self) -> None:
        self._lock = _thread.RLock()  # it knows whether this thread holds it

    def take(self, action: Callable[..., Result], *arguments: Any) -> Result:
        try:
            self._lock.acquire()
            return action(*arguments)
        finally:
            try:  # noqa: SIM105  # `suppress` would be one more place for Ctrl-C to land
                self._lock.release()
            except RuntimeError:
                pass


class _StoppedError(Exception):
    """Another thread has failed."""


class _Ledger:
    def __init__(self, total: int, at_once: int) -> None:
        self.total = total
        self.at_once = at_once
        self.claimed = 0
        self.done = 0
        self.stopped = False
        self.turns = Turns()

    def exchange(self, finished: slice) -> tuple[slice, int]:
        """Return the next task, and how many items are done."""
        self.done += finished.stop - finished.start
        part = slice(self.claimed, min(self.claimed + self.at_once, self.total))
        self.claimed = part.stop
        return part, self.done

    def stop(self) -> None:
        self.stopped = True


class Tasks:
    """One thread's part of a job: it claims slices of the items as it becomes free."""

    def __init__(self, ledger: _Ledger, report: Report) -> None:
        self._ledger, self._report = ledger, report

    def poll(self) -> None:
        """For long tasks to call now and then; it raises once another thread has failed."""
        if self._ledger.stopped:
            raise _StoppedError

    def __iter__(self) -> Iterator[slice]:
        ledger = self._ledger
        part = slice(0, 0)
        while True:
            part, done = ledger.turns.take(ledger.exchange, part)
            if part.start == part.stop:
                return
            self.poll()
            if done:
                self._report(done, ledger.total)
            yield part


def share_out(total: int, at_once: int, threads: int, report: Report, work: Callable[[Tasks], Result]) -> list[Result]:
    """Run `work` in each thread, and return what each gives. Only the calling thread reports progress."""
    ledger = _Ledger(total, at_once)
    results: list[Result] = []

    def run(index: int) -> None:
        with contextlib.suppress(_StoppedError):
            results.append(work(Tasks(ledger, unreported if index else report)))

    count = max(1, min(threads, -(-total // at_once)))
    if count > 1:
        import numpy.ma  # noqa: F401  # NumPy would leave it to the first `unique` or `isin`, perhaps a helper's
    if total:
        report(0, total)  # now, since the helpers may leave this thread no task
    run_together(count, run, ledger.stop)
    report(total, total)
    return results
