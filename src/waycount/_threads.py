"""Threads that last for one call. A pool would hang in the child of a `fork`."""

import threading
from collections.abc import Callable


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
