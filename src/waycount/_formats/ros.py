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
        occupancy = grey / 100 if self.mode == "raw" else (grey if self.negate else 255 - grey) / 255
        return (occupancy >= self.free_below) | (~is_opaque & (self.mode == "scale"))

    def position(self, rows: int) -> Position:
        """The origin is the corner of the last row."""
        size, x, y, yaw = self.pose
        along, across = size * math.cos(yaw), size * math.sin(yaw)
        return Position((along, across, x - rows * across, across, -along, y + rows * along))


def is_map(text: bytes | bytearray) -> bool:
    return len(text) <= LARGEST_YAML and b"image" in (keys := set(_KEY.findall(text))) and len(keys) > 1


def read_map(text: bytes | bytearray, path: str, name: str) -> RosMap:
    yaml = import_extra("yaml", "images", f"reading {name}, a ROS map,", "pyyaml")
    try:
        keys = {"mode": "trinary", "negate": 0, "occupied_thresh": 1, **yaml.safe_load(text.decode(errors="replace"))}
    except (yaml.YAMLError, TypeError, ValueError, RecursionError) as error:
        raise GridError(f"{name} is no YAML of a ROS map: {printable(' '.join(str(error).split())[:300])}") from None

    def field(key: str, expected: str, convert: Any, fits: Any = lambda value: 0 <= value <= 1) -> Any:
        try:
            if fits(value := convert(keys[key])):
                return value
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise GridError(f"{name}: {key} is {shown(keys[key]) if key in keys else 'missing'}; expected {expected}")

    image = os.path.join(os.path.dirname(path), field("image", "a picture's path", os.fspath, lambda i: i == str(i)))
    if not os.path.isfile(image):  # map_saver writes the path that the picture had on the robot
        image = os.path.join(os.path.dirname(path), os.path.basename(image))
    mode = field("mode", "trinary, scale or raw", str.lower, ("trinary", "scale", "raw").__contains__)
    free = min(field(key, "a number from 0 to 1", float) for key in ("free_thresh", "occupied_thresh"))
    size = field("resolution", "a positive number", float, lambda size: 0 < size < math.inf)
    origin = field("origin", "[x, y, yaw]", lambda o: [*map(float, o)], lambda o: len(o) == 3 and math.isfinite(sum(o)))
    return RosMap(image, mode, bool(field("negate", "0 or 1", float, (0, 1).__contains__)), free, (size, *origin))


def maps_naming(picture: str) -> dict[str, RosMap]:
    """By the path of each YAML file that lies beside the picture and names it."""
    maps, path = {}, Path(picture)
    for each in map(str, sorted(path.parent.glob("*.[yY]*[mM][lL]"))):
        is_small = os.path.isfile(each) and os.access(each, os.R_OK) and os.path.getsize(each) <= LARGEST_YAML
        if is_small and is_map(text := Path(each).read_bytes()) and os.fsencode(path.name) in text:
            maps[each] = read_map(text, each, printable(each))
    return {each: found for each, found in maps.items() if os.path.isfile(found.image) and path.samefile(found.image)}
