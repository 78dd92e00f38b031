"""Points on roads, as users hold them."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown
from waycount._base.masks import unmasked
from waycount._roads.street_data import Streets

# `reverse` is the edge that is the same road backwards, or -1. Pickles hold these names.
SPOT = np.dtype(
    [
        *((name, np.int64) for name in ("edge", "reverse")),
        *((name, np.float64) for name in ("fraction", "lat", "lon", "distance")),
    ]
)


def fingerprint(streets: Streets) -> int:
    """The same for networks that differ only in their times."""
    return zlib.crc32(b"".join(column.tobytes() for column in streets[:3]))


class Spots:
    """Points on the roads of one network, which `snap` finds. They are places wherever junctions are.

    It has a length, and an index, a slice or a mask gives `Spots` again.
    """

    __module__ = "waycount"

    def __init__(self, rows: NDArray[np.void], network: int, /) -> None:
        if getattr(rows, "dtype", None) != SPOT:
            raise TypeError("Spots come from RoadNetwork.snap()")
        self._rows, self._network = rows, network

    def _column(self, name: str) -> NDArray[Any]:
        column: NDArray[Any] = self._rows[name].copy()
        column.flags.writeable = False
        return column

    @property
    def edge(self) -> NDArray[np.int64]:
        """The edge that each lies on. A trip may use any other along the same line, such as its reverse."""
        return self._column("edge")

    @property
    def fraction(self) -> NDArray[np.float64]:
        """How far along that edge's length each lies. At exactly 0 or 1, a spot is the junction there."""
        return self._column("fraction")

    @property
    def lat(self) -> NDArray[np.float64]:
        """The latitude of each, on the road."""
        return self._column("lat")

    @property
    def lon(self) -> NDArray[np.float64]:
        """The longitude of each, on the road."""
        return self._column("lon")

    @property
    def distance(self) -> NDArray[np.float64]:
        """The metres from each point given to its spot, which no time includes."""
        return self._column("distance")

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> "Spots":
        if not isinstance(index, slice):
            index = unmasked(index, "the index")
            if index.ndim > 1 or (index.size and index.dtype.kind not in "biu"):
                raise TypeError(f"Spots take an integer, a slice, a list of integers or a mask, not {shown(index)}")
        return Spots(
            self._rows[index if isinstance(index, slice) or index.size else slice(0)].reshape(-1), self._network
        )

    def __iter__(self) -> Iterator["Spots"]:
        return (self[index : index + 1] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Spots: {len(self):,}, up to {self._rows['distance'].max(initial=0):.0f} m from the points given>"

    def __getstate__(self) -> dict[str, Any]:
        return {"rows": self._rows, "network": self._network}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._rows, self._network = state["rows"], state["network"]


def spots_in(given: Any) -> list[Spots]:
    """Those of an argument, which may also be a list of spots and junctions."""
    if isinstance(given, list | tuple) and Spots in set(map(type, given)):
        return [each for each in given if isinstance(each, Spots)]
    return [given] if isinstance(given, Spots) else []


def nearer_ends(spots: Spots, streets: Streets) -> NDArray[np.int64]:
    """The id of the junction at the nearer end of each one's edge."""
    return np.where(spots.fraction <= 0.5, streets.tails[spots.edge], streets.heads[spots.edge])
