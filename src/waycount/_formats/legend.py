"""What `walls=` and `passable=` say: which characters or values are of one kind."""

import numbers
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, shown
from waycount._formats.files import plain

Listed = str | float | Iterable[float] | Iterable[str]
NAME_THE_WALLS = "say what is a wall with --walls or --passable (in Python, walls= or passable=)"


class Legend(NamedTuple):
    argument: str  # "walls" or "passable"
    characters: str | None
    values: tuple[float, ...] | None  # a string of digits gives both

    def codes(self, listed: NDArray[np.bool_]) -> NDArray[np.uint8]:
        return (listed if self.argument == "walls" else ~listed).view(np.uint8)

    def lists(self, values: NDArray[Any], name: str) -> NDArray[np.bool_]:
        if self.values is None:
            raise GridError(f"{self.argument} is {shown(self.characters)}; expected numbers, as {name} holds values")
        # A raster may hold 0.1 in single precision.
        singles = [float(np.float32(value)) for value in self.values if abs(value) < 2**24]
        return np.isin(values, [*self.values, *singles])

    def codes_of_values(self, values: NDArray[Any], name: str) -> NDArray[np.uint8]:
        codes = self.codes(self.lists(values, name))
        codes[~np.isfinite(values)] = 1
        return codes

    def digits(self) -> str | None:
        """The values as characters, if each is one digit."""
        if not self.values or not set(self.values) <= set(range(10)):
            return None
        return "".join(str(int(value)) for value in self.values)

    def other_value(self) -> float:
        listed = set(self.values or ())
        return next(value for value in range(len(listed) + 1) if value not in listed)

    def character_table(self) -> bytes:
        listed = np.array([chr(byte) in (self.characters or "") for byte in range(128)])
        return self.codes(listed).tobytes() + b"\xff" * 128


def legend_of(walls: Listed | None, passable: Listed | None) -> Legend | None:
    if walls is not None and passable is not None:
        raise GridError("walls and passable are both given; expected one, since all else is of the other kind")
    argument, listed = ("passable", passable) if walls is None else ("walls", walls)
    if listed is None:
        return None
    items: list[Any] = [listed]
    if isinstance(listed, np.ndarray):
        items = listed.ravel().tolist()
    elif isinstance(listed, Iterable) and not isinstance(listed, bytes):
        items = list(listed)
    if isinstance(listed, str) or (items and all(isinstance(item, str) and len(item) == 1 for item in items)):
        characters = plain("".join(items))  # as the file is
        digits = re.fullmatch(r"[0-9]*", characters)
        return Legend(argument, characters, tuple(map(float, characters)) if digits else None)
    if not all(isinstance(item, numbers.Real | np.bool_) for item in items):
        raise TypeError(f"{argument} must be a string of characters, or numbers, not {shown(listed)}")
    return Legend(argument, None, tuple(map(float, items)))
