"""GeoTIFF, and pictures with the side files of a GIS, through rasterio."""

import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from waycount._base.errors import GridError, printable
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.files import library_reading
from waycount._formats.position import Position, files_beside
from waycount._formats.request import Sheet

TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# GDAL's other formats can name files and URLs.
DRIVERS = {b"II": "GTiff", b"MM": "GTiff", b"\x89P": "PNG", b"\xff\xd8": "JPEG", b"GI": "GIF", b"BM": "BMP"}
SIDE_FILES = r"\.(aux\.xml|msk|wld|(tf|tiff?|pg|png|jg|jpe?g|gf|gif|bp|bmp)w)"


def read_raster(source: str | bytes, driver: str, name: str, *, is_picture: bool) -> Sheet:
    """Of a path or bytes, with NaN for no-data. A mere picture's values are left empty, for Pillow to read."""
    rasterio = import_extra("rasterio", "raster", f"reading {name}, a GIS raster,")
    reading = library_reading(f"{name} is a damaged raster, or has a bad side file", _cause)
    # GDAL would leave the heights out of the CRS of a GeoTIFF 1.0.
    with reading, rasterio.Env(GTIFF_REPORT_COMPD_CS=True), rasterio.MemoryFile(filename="it") as memory:
        if isinstance(source, bytes):
            memory.write(source)
        path = for_gdal(source) if isinstance(source, str) else memory.name
        with _open_alone(rasterio, path, driver, name) as dataset:
            return _read_dataset(dataset, name, is_picture)


def _cause(error: Exception) -> str:
    return re.sub(r"/vsimem/\S* ?|^it[:,] ?", "", str(error.__cause__ or error))


def for_gdal(path: str) -> str:
    """GDAL takes some relative paths, and all that begin with /vsi, for URLs and archives."""
    return re.sub("^/vsi", "/./vsi", str(Path(path).absolute()))


def _open_alone(rasterio: Any, path: str, driver: str, name: str) -> Any:
    """GDAL opens masks and overviews with any driver, so each must first pass with ours, as must its own."""
    for side in files_beside(path, r"\.(msk|ovr)", by_stem=False) + files_beside(path, r"\.aux"):
        with open(side, "rb") as file:
            head = file.read(16)
        if head.upper().startswith(b"EHFA") or not side.lower().endswith(".aux"):
            kind = "HFA" if head == b"EHFA_HEADER_TAG\0" else "GTiff"
            _open_alone(rasterio, side, kind, printable(os.path.basename(side))).close()
    dataset = rasterio.open(path, driver=driver)
    if dataset.tags(ns="OVERVIEWS"):  # GDAL would open it while looking for a mask
        dataset.close()
        raise GridError(f"{name} names another file for its overviews; expected a raster that stands alone")
    return dataset


def _read_dataset(dataset: Any, name: str, is_picture: bool) -> Sheet:
    crs = dataset.crs
    dtype, scale, offset = dataset.dtypes[0], dataset.scales[0], dataset.offsets[0]
    is_placed = bool(crs) or not dataset.transform.is_identity
    is_scaled = (scale, offset) != (1, 0)
    wkt = crs.to_wkt() if crs else None
    position = Position(tuple(dataset.transform)[:6], wkt, dataset.units[0]) if is_placed else None
    is_colour = dataset.count != 1 and [band.name for band in dataset.colorinterp[1:]] != ["alpha"]
    is_masked = not {"all_valid", "alpha"} & {flag.name for flag in dataset.mask_flag_enums[0]}
    if (is_colour and is_picture) or (dtype in ("uint8", "uint16") and not (is_placed or is_scaled or is_masked)):
        return Sheet(np.empty(0), position, unit=dataset.units[0])
    if is_colour:
        raise GridError(f"{name} has {dataset.count} bands; expected one, as 'gdal_translate -b 1' would leave")
    if dtype.startswith("complex"):
        raise GridError(f"{name} holds complex values; expected real numbers")
    # A block is unpacked whole, and may be larger than the raster.
    cells = dataset.height * dataset.width
    block = math.prod(dataset.block_shapes[0])
    needed = 11 * cells + np.dtype(dtype).itemsize * dataset.count * (cells + block)
    require_memory(needed, f"reading {name}, of shape {dataset.shape},", "crop it or make it coarser")
    values = dataset.read(1, out_dtype=np.float64)
    values *= scale
    values += offset
    values[dataset.read_masks(1) == 0] = np.nan
    if dataset.count == 2:  # GDAL takes only an alpha of 8 or 16 bits for a mask
        values[dataset.read(2) == 0] = np.nan
    return Sheet(values, position, single=dtype == "float32" and not is_scaled, unit=dataset.units[0])
