"""`nearby` on roads."""

from typing import Any

from waycount._routes.nearby import Nearby


def nearby_on_roads(*arguments: Any) -> Nearby:
    raise NotImplementedError
