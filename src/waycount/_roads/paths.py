"""Routes on roads as lines."""

from typing import Any


def road_paths(*arguments: Any) -> Any:
    raise NotImplementedError
