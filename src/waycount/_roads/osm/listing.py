"""A file's elements as lines of OPL, libosmium's own text format.

Asking pyosmium for each node of each way takes longer than all the rest of an import. So libosmium writes lines
to a temporary file, and NumPy reads their numbers in bulk. A line is `w7 v1 dV Tkey=value,... Nn1x8.5y50.1,...`.
"""

import collections
import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._roads.osm.budget import Budget
from waycount._roads.osm.narrow_paths import scratch_name
from waycount._roads.osm.scratch import osmium_writer

FORMAT = "opl,add_metadata=version,locations_on_ways=true"
_ESCAPE = re.compile(r"%([0-9a-f]+)%")
_SEPARATORS = bytes.maketrans(b",xy", b"   ")
LISTING = "listing.opl"
UNKNOWN = b"x999y999"  # no place on Earth
BATCH = 20_000


class Lister:
    """`open_files` closes a listing that an error or Ctrl-C left half read, as Windows deletes no open file."""

    def __init__(self, osmium: Any, source: Any, folder: str, budget: Budget, open_files: contextlib.ExitStack) -> None:
        self._osmium = osmium
        self._source = source
        self._path = os.path.join(folder, LISTING)
        self._narrow_name = scratch_name(folder, LISTING)
        self._open_files = open_files
        self.budget = budget

    def lines(self, kind: Any, *handlers: Any, all_kept: bool = True) -> Iterator[list[bytes]]:
        """The fields of each element of that kind which passes the handlers."""
        osmium = self._osmium
        writing = osmium_writer(osmium, self._path, self._narrow_name, FORMAT)
        with osmium.io.Reader(self._source, kind) as reader, writing as writer:
            osmium.apply(reader, *handlers, writer)
        with open(self._path, "rb") as file:
            self._open_files.callback(file.close)
            if all_kept:
                count = sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(1 << 16), b""))
                self.budget.hold_lines(kind, count, file.tell())
                file.seek(0)
            yield from map(bytes.split, file)
        os.remove(self._path)


def newest(lines: Iterable[list[bytes]], name: str, skipped: collections.Counter[str]) -> list[list[bytes]]:
    """The last version of each element, unless that deletes it."""
    kept: dict[bytes, list[bytes]] = {}
    for line in lines:
        other = kept.setdefault(line[0], line)
        if other is not line:
            skipped[f"{name}: an older version or a copy"] += 1
            if _precedence(line) > _precedence(other):
                kept[line[0]] = line
    visible = [line for line in kept.values() if line[2] == b"dV"]
    skipped[f"{name}: deleted"] += len(kept) - len(visible)
    return visible


def _precedence(line: list[bytes]) -> tuple[int, bool, bool]:
    """Overpass may list an element again without its tags."""
    return int(line[1][1:]), line[2] == b"dD", line[3] != b"T"


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(min(int(found[1], 16), 0x10FFFF)), text) if "%" in text else text


def tags_of(pairs: Iterable[bytes]) -> dict[str, str]:
    parts = (pair.decode(errors="replace").partition("=") for pair in pairs if pair)
    return {unescaped(key): unescaped(value) for key, _, value in parts}


def located(lists: list[bytes]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The ids and (latitude, longitude) in lists like `n1x8.5y50.1,n2xy`, end to end. NaN is unknown."""
    ids = [np.zeros(0, np.int64)]
    points = [np.zeros((0, 2))]
    for first in range(0, len(lists), BATCH):
        text = b" ".join(lists[first : first + BATCH]).replace(b"xy", UNKNOWN)
        # As integers, which keeps large ids exact and is several times faster.
        numbers = np.fromstring(text.translate(_SEPARATORS, b"n."), np.int64, sep=" ").reshape(-1, 3)
        ids.append(numbers[:, 0])
        points.append((numbers / 10.0 ** _decimals(text).reshape(-1, 3))[:, :0:-1])
    joined = np.concatenate(points)
    joined[(abs(joined[:, 0]) > 90) | (abs(joined[:, 1]) > 180)] = np.nan
    return np.concatenate(ids), joined


def _decimals(text: bytes) -> NDArray[np.int64]:
    """How many digits follow the point in each number."""
    codes = np.frombuffer(text.translate(_SEPARATORS) + b" ", np.uint8)
    marks = np.flatnonzero((codes == ord(" ")) | (codes == ord(".")))
    is_point = codes[marks] == ord(".")
    digits: NDArray[np.int64] = np.append([0], (np.diff(marks) - 1) * is_point[:-1])[~is_point]
    return digits
