"""The memory limit that every job is checked against before it allocates."""

import contextlib
import functools
import os
import sys

from waycount._base.cgroups import memory_limits
from waycount._base.errors import TooLargeError, shown
from waycount._base.threads import before_helpers

VARIABLE = "WAYCOUNT_MAX_MEMORY"
NEGLIGIBLE = 1 << 16  # bytes; looking up the limit would take as long as such a job


def _physical_memory() -> int:
    if sys.platform == "win32":
        import ctypes

        # MEMORYSTATUSEX: its own size in the first word, the physical total in the second.
        status = (ctypes.c_uint64 * 8)(64)
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            raise ctypes.WinError()
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@functools.cache
def _machine_memory() -> int:
    return min([_physical_memory(), *memory_limits()])


def _process_memory() -> int:
    if sys.platform == "win32":
        return _machine_memory()
    import resource

    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return min(_machine_memory(), address_space) if address_space > 0 else _machine_memory()


before_helpers(_process_memory)


def memory_limit() -> int:
    setting = os.environ.get(VARIABLE, "").strip()
    if not setting:
        return _process_memory() // 2
    with contextlib.suppress(ValueError, OverflowError):
        if (limit := int(float(setting))) >= 0:
            return limit
    raise ValueError(f"{VARIABLE} is {shown(setting)}; expected a number of bytes, such as 2000000000")


def size_text(size: float) -> str:
    size = float(min(size, 1e300))
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def fits_memory(size: float) -> bool:
    return size <= NEGLIGIBLE or size <= memory_limit()


def require_memory(size: float, job: str, cheaper: str, *details: object) -> None:
    """Any `details` fill the braces in `job`, so that a quick call need not write a message that nobody reads."""
    if not fits_memory(size):
        raise TooLargeError(
            f"{job.format(*details) if details else job} would need about {size_text(size)},"
            f" over the limit of {size_text(memory_limit())} ({VARIABLE}); {cheaper}"
        )
