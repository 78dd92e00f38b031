"""`nearby` on a grid."""

from typing import Any

from waycount._routes.nearby import Nearby


def nearby_on_grid(*arguments: Any) -> Nearby:
    raise NotImplementedError
