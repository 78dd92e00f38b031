"""The land near the roads reached."""

from typing import Any


def road_areas(*arguments: Any) -> Any:
    raise NotImplementedError
