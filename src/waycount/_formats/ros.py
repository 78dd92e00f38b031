"""The YAML file of a ROS map, which says where its picture lies and which pixels are free."""

import math
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from waycount._base.errors import GridError, printable, shown
from waycount._base.extras import import_extra
from waycount._formats.position import Position

LARGEST_YAML = 1 << 16
_KEY = re.compile(rb"""(?:^|[\r\n{,]|\xef\xbb\xbf) ?["']?(image|resolution|free_thresh)["']? *:""")


class RosMap(NamedTuple):
    image: str
    mode: str
    negate: bool
    free_below: float
    pose: tuple[float, ...]  # the resolution, and the origin's x, y and yaw

    def walls(self, grey: Any, is_opaque: Any) -> Any:
        if self.mode == "raw":
            occupancy = grey / 100
        elif self.negate:
            occupancy = grey / 255
        else:
            occupancy = (255 - grey) / 255
        is_wall = occupancy >= self.free_below
        return is_wall | ~is_opaque if self.mode == "scale" else is_wall

    def position(self, rows: int) -> Position:
        """The origin is the corner of the last row."""
        size, x, y, yaw = self.pose
        along, across = size * math.cos(yaw), size * math.sin(yaw)
        return Position((along, across, x - rows * across, across, -along, y + rows * along))


def is_map(text: bytes | bytearray) -> bool:
    if len(text) > LARGEST_YAML:
        return False
    keys = set(_KEY.findall(text))
    return b"image" in keys and len(keys) > 1


def read_map(text: bytes | bytearray, path: str, name: str) -> RosMap:
    yaml = import_extra("yaml", "images", f"reading {name}, a ROS map,", "pyyaml")
    try:
        keys = {"mode": "trinary", "negate": 0, "occupied_thresh": 1, **yaml.safe_load(text.decode(errors="replace"))}
    except (yaml.YAMLError, TypeError, ValueError, RecursionError) as error:
        raise GridError(f"{name} is no YAML of a ROS map: {printable(' '.join(str(error).split())[:300])}") from None

    def field(key: str, expected: str, convert: Any, fits: Any = lambda value: 0 <= value <= 1) -> Any:
        try:
            value = convert(keys[key])
            if fits(value):
                return value
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise GridError(f"{name}: {key} is {shown(keys[key]) if key in keys else 'missing'}; expected {expected}")

    written = field("image", "a picture's path", os.fspath, lambda value: isinstance(value, str))
    image = os.path.join(os.path.dirname(path), written)
    if not os.path.isfile(image):  # map_saver writes the path that the picture had on the robot
        image = os.path.join(os.path.dirname(path), os.path.basename(image))
    mode = field("mode", "trinary, scale or raw", str.lower, lambda mode: mode in ("trinary", "scale", "raw"))
    free = min(field(key, "a number from 0 to 1", float) for key in ("free_thresh", "occupied_thresh"))
    size = field("resolution", "a positive number", float, lambda size: 0 < size < math.inf)
    origin = field(
        "origin",
        "[x, y, yaw]",
        lambda terms: [float(term) for term in terms],
        lambda terms: len(terms) == 3 and math.isfinite(sum(terms)),
    )
    negate = field("negate", "0 or 1", float, lambda value: value in (0, 1))
    return RosMap(image, mode, bool(negate), free, (size, *origin))


def maps_naming(picture: str) -> dict[str, RosMap]:
    """By the path of each YAML file that lies beside the picture and names it."""
    maps = {}
    path = Path(picture)
    for each in map(str, sorted(path.parent.glob("*.[yY]*[mM][lL]"))):
        is_small = os.path.isfile(each) and os.access(each, os.R_OK) and os.path.getsize(each) <= LARGEST_YAML
        if not is_small:
            continue
        text = Path(each).read_bytes()
        if is_map(text) and os.fsencode(path.name) in text:
            maps[each] = read_map(text, each, printable(each))
    return {each: found for each, found in maps.items() if os.path.isfile(found.image) and path.samefile(found.image)}
