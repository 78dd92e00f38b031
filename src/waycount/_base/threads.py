"""Threads that last for one call. A pool would hang in the child of a `fork`."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any

from waycount._base.arguments import whole_number
from waycount._base.cgroups import core_limits
from waycount._base.errors import shown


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
