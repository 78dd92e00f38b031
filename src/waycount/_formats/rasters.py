"""Rasters, and pictures with the side files of a GIS, through rasterio."""

import functools
import math
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.esri import is_esri
from waycount._formats.files import library_reading
from waycount._formats.labelled_rasters import driver_of_label
from waycount._formats.local_rasters import SETTINGS, LocalOpener, for_gdal, is_virtual
from waycount._formats.position import Position, files_beside
from waycount._formats.request import Sheet
from waycount._grids.bands import band_edges

TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PICTURE_DRIVERS = {b"II": "GTiff", b"MM": "GTiff", b"\x89P": "PNG", b"\xff\xd8": "JPEG", b"GI": "GIF", b"BM": "BMP"}
SIDE_FILES = r"\.(aux\.xml|msk|wld|(tf|tiff?|pg|png|jg|jpe?g|gf|gif|bp|bmp)w)"
# The headers, values and positions that other formats keep apart.
PARTS = (
    r"\.(hdr|stx|clr|rep|sta|gri|[sm]grd|ige|rrd|rde|rdc|ref|smp|rsc|grf|csy|mp#|j2w|(bl|bp|bq|bil|bip|bsq|ft|flt)w)"
)
# Bare values may look like anything, so only the name tells. With each, what GDAL needs to read it.
BARE = {
    r"\.(bil|bip|bsq|flt)": "its .hdr beside it",
    r"\.sdat": "its .sgrd beside it",
    r"\.hgt(\.gz)?": "a whole SRTM tile under its own name, such as N46E007.hgt",
    r"\.xyz": "x, y and a value on each line, in a regular grid",
}
OTHER_HALVES = {".hdr": ".bil, .flt or the like", ".sgrd": ".sdat", ".gri": ".grd", ".rdc": ".rst"}
FOLDER_HEADERS = ("hdr.adf", "HDR.ADF", ".zarray", ".zgroup", "zarr.json")
# Formats in text: R's, ILWIS's, Surfer's, GRASS's, GXF, ZMap and USGS DEM.
_TEXT_RASTER = re.compile(
    rb"\s*(\[general\]|\[(Ilwis|BaseMap)\]|DSAA\s|(proj:.*\s+zone:.*\s+)?north:.*\s+south:|#POINTS\s)"
    rb"|(!.*+\s++)*+@.*,\s*GRID\s*,"
    rb"|.{144}     [1-4]     [14]     [0-3].{384}.{0,24}\d[DE][-+]\d"
)
_SERVICE = re.compile(rb"<(GDAL_WM|WCS_GDAL|GDALTileIndex|WMT_MS_Cap|WMS_Cap|TileMap|Capabilities)")
LOCAL_ONLY = "a local raster; GDAL's formats that describe a service or point to other datasets are not opened"
MOST_PARTS = 8
LEAST_PART = 1 << 18  # cells


def is_raster(path: str, head: bytes) -> bool:
    """Whether its name, a header beside it or its first words show it to be for GDAL. `path` may be empty."""
    ending = os.path.splitext(path)[1].lower()
    if is_virtual(head) or driver_of_label(head) or _TEXT_RASTER.match(head) or _SERVICE.search(head):
        return True
    if ending in OTHER_HALVES:
        return bool(files_beside(path, r"\.(bil|bip|bsq|flt|dat|img|sdat|grd|rst)"))
    if head.startswith(TIFF) or is_esri(head):
        return False
    if _needs_of(path):
        return True
    may_be_bare = bool(path) and ending in ("", ".dat", ".img", ".raw", ".bin", ".envi", ".dem", ".rst")
    return may_be_bare and bool(files_beside(path, r"\.(hdr|rdc)"))


def is_raster_folder(path: str) -> bool:
    return any(os.path.isfile(os.path.join(path, header)) for header in FOLDER_HEADERS)


def _needs_of(path: str) -> str | None:
    return next((needs for ending, needs in BARE.items() if re.search(f"(?i)({ending})$", path)), None)


def read_raster(source: str | bytes, driver: str | None, name: str, *, is_picture: bool = False) -> Sheet:
    """Of a path or bytes, with NaN for no-data. The values are float32 where that holds them exactly.

    `driver` is one of `PICTURE_DRIVERS`, or None for any local format. With one, a mere picture's values are left
    empty, for Pillow to read.
    """
    rasterio = import_extra("rasterio", "raster", f"reading {name}, a GIS raster,")
    if isinstance(source, bytes) and driver is None and (is_virtual(source[:4096]) or driver_of_label(source[:4096])):
        raise GridError(
            f"{name} is a raster that may name other files; expected its path, and not an open or packed file"
        )
    reading = library_reading(f"{name} is a damaged raster, or has a bad side file", _cause)
    # GDAL would leave the heights out of the CRS of a GeoTIFF 1.0, and in one big read fill a short file with zeros.
    settings = rasterio.Env(GTIFF_REPORT_COMPD_CS=True, GDAL_ONE_BIG_READ=False, **SETTINGS)
    with reading, settings, rasterio.MemoryFile(filename="it") as memory, LocalOpener(rasterio) as opener:
        if isinstance(source, bytes):
            memory.write(source)
        path = for_gdal(source) if isinstance(source, str) else memory.name
        try:
            target, found = opener.checked(path, name, driver)
        except rasterio.RasterioIOError as error:
            if driver is None:
                raise GridError(f"{name} {_why_unread(path, error)}") from None
            raise
        if found == "AAIGrid" or (found == "XYZ" and not _needs_of(path)):  # GDAL would guess where we refuse
            raise GridError(f"{name} is a binary file, or damaged text; expected text")
        reopen = functools.partial(rasterio.open, target, driver=found)
        with reopen() as dataset:
            return _read_dataset(dataset, reopen, name, is_picture, may_be_picture=driver is not None)


def _why_unread(path: str, error: Exception) -> str:
    ending = os.path.splitext(path)[1].lower()
    if ending in OTHER_HALVES:
        return f"is only a part of a raster; expected the {OTHER_HALVES[ending]} beside it"
    if "not recognized as" not in str(error):
        return f"is a damaged raster, or lacks one of its files: {printable(_cause(error)[:300])}"
    culprit = str(error).partition("' not recognized as")[0].removeprefix("'")
    if culprit != path and os.path.exists(culprit):
        return f"uses {shown(os.path.basename(culprit))}, which is in no format that is read; expected {LOCAL_ONLY}"
    if _needs_of(path):
        return f"can't be read as a raster; expected {_needs_of(path)}"
    if ending == ".grd":
        return "can't be read as a raster; expected Surfer's, or R's with its .gri beside it"
    return f"is a binary file or a description in no format that is read; expected text, a picture or {LOCAL_ONLY}"


def _cause(error: Exception) -> str:
    return re.sub(r"/vsimem/\S* ?|^it[:,] ?", "", str(error.__cause__ or error))


def _read_dataset(dataset: Any, reopen: Callable[[], Any], name: str, is_picture: bool, may_be_picture: bool) -> Sheet:
    if not dataset.count:
        count = len(dataset.subdatasets)
        raise GridError(f"{name} holds {count} rasters; expected one, as 'gdal_translate -sds' would make of each")
    crs = dataset.crs
    dtype, scale, offset = dataset.dtypes[0], dataset.scales[0], dataset.offsets[0]
    is_placed = bool(crs) or not dataset.transform.is_identity
    is_scaled = (scale, offset) != (1, 0)
    wkt = crs.to_wkt() if crs else None
    position = Position(tuple(dataset.transform)[:6], wkt, dataset.units[0]) if is_placed else None
    is_colour = dataset.count != 1 and [band.name for band in dataset.colorinterp[1:]] != ["alpha"]
    is_masked = not {"all_valid", "alpha"} & {flag.name for flag in dataset.mask_flag_enums[0]}
    is_plain = dtype in ("uint8", "uint16") and not (is_placed or is_scaled or is_masked)
    if (is_colour and is_picture) or (is_plain and may_be_picture):
        return Sheet(np.empty(0), position, unit=dataset.units[0])
    if is_colour:
        raise GridError(f"{name} has {dataset.count} bands; expected one, as 'gdal_translate -b 1' would leave")
    if dtype.startswith("complex"):
        raise GridError(f"{name} holds complex values; expected real numbers")
    values = _read_values(dataset, reopen, name, np.dtype("f4" if fits_single(dtype) and not is_scaled else "f8"))
    if is_scaled:
        values *= scale
        values += offset
    return Sheet(values, position, single=dtype == "float32" and not is_scaled, unit=dataset.units[0])


def fits_single(dtype: Any) -> bool:
    """Whether float32 holds every value of this type."""
    return bool(np.can_cast(dtype, np.float32))


def _read_values(dataset: Any, reopen: Callable[[], Any], name: str, kept: np.dtype[Any]) -> NDArray[Any]:
    """In parts, each through a dataset of its own, since GDAL keeps the blocks that it has read until that closes."""
    rows, columns = dataset.shape
    block = dataset.block_shapes[0]
    height = block[0] * math.ceil(max(rows / MOST_PARTS, LEAST_PART / columns) / block[0])
    # A block is unpacked whole, and may be larger than the raster.
    at_once = min(height, rows) * columns + math.prod(block)
    needed = (kept.itemsize + 1) * rows * columns + (2 * np.dtype(dataset.dtypes[0]).itemsize + 3) * at_once
    require_memory(needed, f"reading {name}, of shape {dataset.shape},", "crop it or make it coarser")
    values = np.empty(dataset.shape, kept)
    for first, end in band_edges(rows, height):
        part, window = values[first:end], ((first, end), (0, columns))
        with reopen() as opened:
            opened.read(1, out=part, window=window)
            part[opened.read_masks(1, window=window) == 0] = np.nan
            if opened.count == 2:  # GDAL takes only an alpha of 8 or 16 bits for a mask
                part[opened.read(2, window=window) == 0] = np.nan
    return values
