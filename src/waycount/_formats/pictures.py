"""Pictures, through Pillow."""

import io
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, TooLargeError
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.files import library_reading
from waycount._formats.ros import RosMap

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "TIFF")  # some of Pillow's others start programs
ROS_UNKNOWN, ROS_FREE = 205, 254
BYTES_PER_PIXEL = 32  # decoded, turned, laid on white, and as floats
CHEAPER = "crop it or make it smaller"
_GEO_TAGS = {33550, 33922, 34264, 34735, 42113}  # scale, tie points, transform, CRS, no-data
_GAP = rb"(?:\s|#[^\r\n]*+)++"
_SIGNATURE = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{12}[\x0c-\x7c]\0\0\0|RIFF.{4}WEBP|P[1-6]" + (_GAP + rb"\d++") * 2 + rb"\s"
)
_PGM_WHITE = re.compile(rb"P[25]" + (_GAP + rb"\d++") * 2 + _GAP + rb"(\d{1,5})\s")


def is_picture(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def is_plain_tiff(file: Any) -> bool:
    """Whether it has no position and no no-data, and a picture's pixels: unsigned (tag 339), of few bits (258)."""
    try:
        from PIL.TiffImagePlugin import TiffImageFile

        with warnings.catch_warnings(action="ignore"), TiffImageFile(file) as picture:
            tags = picture.tag_v2
            return not _GEO_TAGS & set(tags) and max(tags.get(339, [1])) == 1 and max(tags.get(258, [1])) <= 16
    except Exception:  # GDAL is asked next
        return False


def read_picture(data: bytes, name: str, *, costs: bool, by_value: bool, ros: RosMap | None = None) -> NDArray[Any]:
    """Cell codes; or with `by_value`, the grey levels. What is transparent is white, or costs `inf`."""
    pillow = import_extra("PIL.Image", "images", f"reading {name}, a picture,", "pillow")
    with library_reading(f"{name} is a damaged picture"), _opened(pillow, data, name) as picture:
        if ros and not by_value:
            return np.asarray(ros.walls(*_as_map_server_sees(picture)), np.uint8)
        levels, white, is_clear, is_grey = _decode(pillow, picture)
    if not by_value:
        return _as_codes(levels, white, is_grey)
    values: NDArray[np.float64] = levels.astype(np.float64)
    declared = _PGM_WHITE.match(data)
    if declared and int(declared[1]) != white:  # Pillow has stretched the file's levels
        values *= int(declared[1]) / white
        values.round(out=values)
    if costs:
        values[is_clear] = np.inf
    return values


def _opened(pillow: Any, data: bytes, name: str) -> Any:
    try:
        picture = pillow.open(io.BytesIO(data), formats=FORMATS)
    except pillow.DecompressionBombError as error:
        raise TooLargeError(f"{name} is over Pillow's limit; {CHEAPER}. {error}") from None
    except pillow.UnidentifiedImageError:
        raise ValueError("its header can't be read") from None
    columns, rows = picture.size
    require_memory(BYTES_PER_PIXEL * rows * columns, f"reading {name}, of {rows} x {columns} pixels,", CHEAPER)
    # A camera's JPEG may hold its own previews.
    if getattr(picture, "is_animated", False) and picture.format != "MPO":
        raise GridError(f"{name} has several frames or pages; expected one picture")
    return picture


def _as_map_server_sees(picture: Any) -> tuple[Any, Any]:
    """The mean of the colours, from 0 to 255, and which pixels are opaque."""
    if picture.mode.startswith("I"):
        return np.asarray(picture) / 257, np.asarray(picture) != picture.info.get("transparency", -1)
    pixels = np.asarray(picture.convert("RGBA"))
    return pixels[..., :3].mean(axis=2), pixels[..., 3] == 255


def _decode(pillow: Any, picture: Any) -> tuple[Any, int, Any, Any]:
    """The levels as a viewer shows them, the level of white, and which pixels are transparent and which colourless."""
    from PIL.ImageOps import exif_transpose

    picture.load()
    exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):
        levels = np.asarray(picture)
        is_clear = levels == picture.info.get("transparency", -1)
        return np.where(is_clear, 65535, levels), 65535, is_clear, False
    if picture.mode in ("1", "L") and "transparency" not in picture.info:
        return np.asarray(picture.convert("L")), 255, False, True
    colours = picture.convert("RGBA")
    paper = pillow.new("RGB", picture.size, "white")
    paper.paste(colours, mask=colours)
    red, green, blue = (np.asarray(band) for band in paper.split())
    is_clear = np.asarray(colours.getchannel("A")) == 0
    is_grey = (red == green) & (red == blue)
    return np.asarray(paper.convert("L")), 255, is_clear, is_grey


def _as_codes(levels: Any, white: int, is_grey: Any) -> NDArray[np.uint8]:
    is_wall = levels <= white // 2
    is_unknown = (levels == ROS_UNKNOWN) & is_grey
    # In a ROS map that grey stands alone. On a drawing's smoothed edges it is one shade of many.
    shades = np.count_nonzero(~is_wall & ~is_unknown & (levels < ROS_FREE))
    if np.count_nonzero(is_unknown) > shades and levels.max() >= ROS_FREE:
        is_wall |= is_unknown
    return np.ascontiguousarray(is_wall).view(np.uint8)
