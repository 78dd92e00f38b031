"""Pictures and ROS maps, through Pillow."""

import io
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, TooLargeError, printable
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "TIFF")  # some of Pillow's others start programs
ROS_UNKNOWN, ROS_FREE = 205, 254
BYTES_PER_PIXEL = 24  # decoded, turned, laid on white, and as floats
CHEAPER = "crop it or make it smaller"
_GAP = rb"(?:\s|#[^\r\n]*+)++"
_SIGNATURE = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{12}[\x0c-\x7c]\0\0\0|RIFF.{4}WEBP|P[1-6]" + (_GAP + rb"\d++") * 2 + rb"\s"
)
_PGM_WHITE = re.compile(rb"P[25]" + (_GAP + rb"\d++") * 2 + _GAP + rb"(\d{1,5})\s")


def is_picture(head: bytes) -> bool:
    """A TIFF may be a picture too, which only `rasters.is_tiff_picture` can tell, from the whole file."""
    return bool(_SIGNATURE.match(head))


def read_picture(data: bytes, name: str, *, costs: bool, by_value: bool) -> NDArray[Any]:
    """Cell codes; or with `costs` or `by_value`, the grey levels. What is transparent is white, or costs `inf`."""
    pillow = import_extra("PIL.Image", "images", f"reading {name}, a picture,", "pillow")
    try:
        with warnings.catch_warnings(action="ignore"), pillow.open(io.BytesIO(data), formats=FORMATS) as picture:
            _check(picture, name)
            levels, white, is_clear, is_grey = _decode(pillow, picture)
    except (GridError, MemoryError):
        raise
    except pillow.DecompressionBombError as error:
        raise TooLargeError(f"{name} is over Pillow's limit; {CHEAPER}. {error}") from None
    except Exception as error:  # each decoder fails in its own way
        cause = "its header can't be read" if isinstance(error, pillow.UnidentifiedImageError) else str(error)
        raise GridError(f"{name} is a damaged picture: {printable(cause[:200])}") from None
    if not (costs or by_value):
        return _as_codes(levels, white, is_grey, name)
    values: NDArray[np.float64] = levels.astype(np.float64)
    if (declared := _PGM_WHITE.match(data)) and int(declared[1]) != white:  # Pillow has stretched the file's levels
        values *= int(declared[1]) / white
        values.round(out=values)
    if costs:
        values[is_clear] = np.inf
    return values


def _check(picture: Any, name: str) -> None:
    columns, rows = picture.size
    require_memory(BYTES_PER_PIXEL * rows * columns, f"reading {name}, of {rows} x {columns} pixels,", CHEAPER)
    # A camera's JPEG may hold its own previews.
    if getattr(picture, "is_animated", False) and picture.format != "MPO":
        raise GridError(f"{name} has several frames or pages; expected one picture")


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
    colours, paper = picture.convert("RGBA"), pillow.new("RGB", picture.size, "white")
    paper.paste(colours, mask=colours)
    red, green, blue = (np.asarray(band) for band in paper.split())
    return np.asarray(paper.convert("L")), 255, np.asarray(colours.getchannel("A")) == 0, (red == green) & (red == blue)


def _as_codes(levels: Any, white: int, is_grey: Any, name: str) -> NDArray[np.uint8]:
    is_wall = levels <= white // 2
    is_unknown = (levels == ROS_UNKNOWN) & is_grey
    # In a ROS map that grey stands alone. On a drawing's smoothed edges it is one shade of many.
    shades = np.count_nonzero(~is_wall & ~is_unknown & (levels < ROS_FREE))
    if np.count_nonzero(is_unknown) > shades and levels.max() >= ROS_FREE:
        is_wall |= is_unknown
    if is_wall.all() and levels.min() != levels.max():
        found = f"its levels are {levels.min()} to {levels.max()} of {white}"
        message = f"{name}: every pixel is a wall, since {found}; name the walls' levels with walls= (--walls)"
        warnings.warn(message, stacklevel=2)
    return np.ascontiguousarray(is_wall).view(np.uint8)
