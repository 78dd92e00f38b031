"""The cells reached, as polygons."""

from typing import Any


def land_areas(*arguments: Any) -> Any:
    raise NotImplementedError
