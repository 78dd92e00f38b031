"""The limits that Linux puts on this process's control group and its ancestors, in either cgroup version."""

import contextlib
import math
import os
from collections.abc import Iterator

MEMBERSHIP = "/proc/self/cgroup"
ROOT = "/sys/fs/cgroup"


def _folders(controller: str) -> Iterator[str]:
    with contextlib.suppress(OSError, ValueError), open(MEMBERSHIP, encoding="utf-8", errors="replace") as groups:
        for line in groups:
            _, controllers, group = line.rstrip("\n").split(":", 2)
            if not controllers or controller in controllers.split(","):
                parts = group.split("/")
                for depth in range(1, len(parts) + 1):
                    yield os.path.join(ROOT, controller if controllers else "", *parts[:depth])


def _numbers(folder: str, *names: str) -> list[int]:
    """Empty where the files are missing, or say "max"."""
    numbers: list[int] = []
    for name in names:
        with contextlib.suppress(OSError, ValueError), open(os.path.join(folder, name), "rb") as file:
            numbers += [int(word) for word in file.read().split()]
    return numbers


def memory_limits() -> list[int]:
    return [size for folder in _folders("memory") for size in _numbers(folder, "memory.max", "memory.limit_in_bytes")]


def core_limits() -> list[int]:
    quotas = (_numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for folder in _folders("cpu"))
    return [math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2 and min(quota) > 0]
