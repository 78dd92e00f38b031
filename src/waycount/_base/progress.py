"""The `progress` argument."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from waycount._base.errors import shown

Report = Callable[[int, int], object]
Progress = bool | Report | None


class Bar:
    """A progress bar on stderr. It stays hidden until `delay` seconds have passed."""

    WIDTH = 30

    def __init__(self, label: str = "", delay: float = 0) -> None:
        self._label = f"{label} " if label else ""
        self._shown_from = time.monotonic() + delay
        self._percent: int | None = None

    def __call__(self, done: int, total: int) -> None:
        percent = 100 * done // total if total else 100
        if percent != self._percent and time.monotonic() >= self._shown_from:
            self._percent = percent
            filled = "#" * (percent * self.WIDTH // 100)
            self._write(f"\r{self._label}[{filled:{self.WIDTH}}] {percent:3}%")

    def close(self) -> None:
        if self._percent is not None:
            self._percent = None
            self._write("\n")

    def _write(self, text: str) -> None:
        if sys.stderr is not None:
            print(text, end="", file=sys.stderr, flush=True)


def unreported(done: int, total: int) -> None:
    pass


def reporting(progress: Progress) -> contextlib.AbstractContextManager[Report]:
    if progress is None or progress is False:
        return contextlib.nullcontext(unreported)
    if progress is True:
        return _drawing_bar()
    if not callable(progress):
        raise TypeError(f"progress must be True, None or a callable (done, total), not {shown(progress)}")
    return contextlib.nullcontext(progress)


@contextlib.contextmanager
def _drawing_bar() -> Iterator[Report]:
    with contextlib.closing(Bar()) as bar:
        yield bar
