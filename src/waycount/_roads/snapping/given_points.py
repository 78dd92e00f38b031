"""The latitudes and longitudes that users pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number
from waycount._base.errors import shown
from waycount._base.labels import require_same_order
from waycount._base.masks import unmasked
from waycount._places.lists import more_like_it


class PointError(ValueError):
    """The command line adds the line on which the point stood."""

    index = 0
    is_far = False


class GivenPoints:
    def __init__(self, lat: Any, lon: Any, where: Callable[[int], str] | None = None) -> None:
        """`where` names each point, if they are no arguments of their own."""
        self._where = where
        require_same_order({"lat": lat, "lon": lon})
        lat, lon = _degrees(lat, "lat"), _degrees(lon, "lon")
        try:
            points = np.stack(np.broadcast_arrays(lat, lon), -1)
        except ValueError:
            raise ValueError(
                f"lat and lon have the shapes {np.shape(lat)} and {np.shape(lon)}; expected the same"
            ) from None
        self.shape = points.shape[:-1]
        self.rows = points.reshape(-1, 2)
        is_place = (abs(self.rows) <= (90, 180)).all(1)
        if not is_place.all():
            index = int(is_place.argmin())
            fault = "is no place; expected lat within +-90 and lon within +-180" + more_like_it(self.rows[~is_place])
            if (abs(self.rows[index]) <= (180, 90)).all():
                fault += "; are they swapped?"
            raise self.error(index, fault)

    def error(self, index: int, fault: str, *, is_far: bool = False) -> PointError:
        if self._where:
            error = PointError("{}: lat={}, lon={} {}".format(self._where(index), *self.rows[index], fault))
        else:
            entry = list(map(int, np.unravel_index(index, self.shape))) if len(self.rows) > 1 else ""
            error = PointError("lat{0}={1}, lon{0}={2} {3}".format(entry, *self.rows[index], fault))
        error.index, error.is_far = index, is_far
        return error


def _degrees(given: Any, name: str) -> NDArray[np.float64]:
    if not isinstance(given, list | tuple) and np.ndim(given) == 0 and not isinstance(given, np.ndarray):
        return np.array(real_number(given, name))
    degrees = unmasked(given, name)
    if degrees.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number or an array of numbers, not {shown(given)}")
    return np.asarray(degrees, np.float64)
