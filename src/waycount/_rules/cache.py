"""The one cache of whatever is computed from rules."""

import functools
import threading
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from waycount._base.memory import memory_limit
from waycount._rules.rules import Rules
from waycount._rules.sizes import compiled_size

BYTES_PER_ENTRY = 4000
LARGEST_CACHE = 64 << 20

Others = ParamSpec("Others")
Value = TypeVar("Value")


class _Cache:
    """The oldest entries go first, once the bytes of all would pass the budget."""

    def __init__(self) -> None:
        self.entries: dict[tuple[Any, ...], tuple[Any, int]] = {}
        self.size = 0
        self._lock = threading.Lock()

    def keep(self, key: tuple[Any, ...], value: Any, size: int) -> None:
        budget = LARGEST_CACHE if size + self.size < 1 << 20 else min(LARGEST_CACHE, memory_limit() // 4)
        # Never waiting for the lock keeps the child of a fork from hanging on it.
        if size <= budget and self._lock.acquire(blocking=False):
            try:
                while self.size + size > budget:
                    self.size -= self.entries.pop(next(iter(self.entries)))[1]
                if key not in self.entries:
                    self.entries[key] = value, size
                    self.size += size
            finally:
                self._lock.release()


CACHE = _Cache()


def cached_for_rules(
    compute: Callable[Concatenate[Rules, Others], Value],
) -> Callable[Concatenate[Rules, Others], Value]:
    @functools.wraps(compute)
    def recall(rules: Rules, /, *others: Others.args, **named: Others.kwargs) -> Value:
        key = (compute, rules, others, *named.items()) if named else (compute, rules, others)
        entry = CACHE.entries.get(key)
        if entry is not None:
            value: Value = entry[0]
            return value
        value = compute(rules, *others, **named)
        CACHE.keep(key, value, compiled_size(rules) + BYTES_PER_ENTRY)
        return value

    return recall
