"""Threads that last for one call. A pool would hang in the child of a `fork`."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from waycount._base.arguments import whole_number
from waycount._base.cgroups import core_limits
from waycount._base.errors import shown
from waycount._base.progress import Report, unreported

Result = TypeVar("Result")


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


def run_together(count: int, work: Callable[[int], None], stop: Callable[[], None]) -> None:
    """Run `work(0)` here and `work(1)` and up in threads. On any failure, `stop` them all and raise it."""
    failures: list[BaseException] = []
    helpers: list[threading.Thread] = []

    def assist(index: int) -> None:
        try:
            work(index)
        except BaseException as failure:
            failures.append(failure)
            stop()

    try:
        for index in range(1, count):
            helper = threading.Thread(target=assist, args=(index,), name="waycount")
            helper.start()
            helpers.append(helper)
        work(0)
        for helper in helpers:
            # With a timeout, so that Ctrl-C gets through on Windows too.
            while helper.is_alive():
                helper.join(0.05)
    except BaseException:
        stop()
        for helper in helpers:
            helper.join()
        raise
    if failures:
        raise failures[0]


class _StoppedError(Exception):
    """Another thread has failed."""


class _Ledger:
    def __init__(self, total: int, at_once: int) -> None:
        self.total, self.at_once, self.claimed, self.done = total, at_once, 0, 0
        self.lock, self.stopped = threading.Lock(), threading.Event()


class Tasks:
    """One thread's part of a job: it claims slices of the items as it becomes free."""

    def __init__(self, ledger: _Ledger, report: Report) -> None:
        self._ledger, self._report = ledger, report

    def poll(self) -> None:
        """For long tasks to call now and then; it raises once another thread has failed."""
        if self._ledger.stopped.is_set():
            raise _StoppedError

    def __iter__(self) -> Iterator[slice]:
        ledger, part = self._ledger, slice(0, 0)
        while True:
            with ledger.lock:
                ledger.done += part.stop - part.start
                part = slice(ledger.claimed, min(ledger.claimed + ledger.at_once, ledger.total))
                ledger.claimed, done = part.stop, ledger.done
            if part.start == part.stop:
                return
            self.poll()
            self._report(done, ledger.total)
            yield part


def share_out(total: int, at_once: int, threads: int, report: Report, work: Callable[[Tasks], Result]) -> list[Result]:
    """Run `work` in each thread, and return what each gives. Only the calling thread reports progress."""
    ledger, results = _Ledger(total, at_once), list[Result]()

    def run(index: int) -> None:
        with contextlib.suppress(_StoppedError):
            results.append(work(Tasks(ledger, unreported if index else report)))

    run_together(max(1, min(threads, -(-total // at_once))), run, ledger.stopped.set)
    report(total, total)
    return results
