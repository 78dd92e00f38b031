"""Routes on a landscape as lines."""

from typing import Any


def land_paths(*arguments: Any) -> Any:
    raise NotImplementedError
