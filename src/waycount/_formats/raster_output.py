"""Writing a value for each cell as a raster that opens over its map in a GIS."""

import contextlib
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from waycount._base.atomic import Drafts
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._formats.position import Position

RASTER_ENDINGS = (".asc", ".tif", ".tiff")


def check_raster(path: str, position: Position | None) -> str | None:
    """Raise what would stop `save_raster`, which can be done before long work. Return the .prj that it would write."""
    (stem, ending), crs = os.path.splitext(path), position and position.crs
    if ending.lower() not in RASTER_ENDINGS:
        raise ValueError(f"{shown(path)} has no ending of a raster; expected .asc, .tif or .tiff")
    if ending.lower() != ".asc":
        import_extra("rasterio", "raster", f"writing {shown(path)}")
        if crs and not _as_wkt(crs, "WKT2_2019"):
            raise ValueError(f"{shown(path)} can't hold the CRS {shown(crs)}, which is no WKT; expected .asc")
        return None
    if position and (position.transform[1] or position.transform[3] or position.transform[0] <= 0):
        raise ValueError(f"{shown(path)} can't hold the position of a rotated or mirrored raster; expected .tif")
    prj = next(filter(os.path.isfile, (f"{stem}.prj", f"{stem}.PRJ")), None)
    if prj and not crs:
        raise FileExistsError(f"{shown(path)} has no CRS but would get {shown(prj)}; remove that, or use another name")
    # A .prj that says this already, such as the input's own, stays as it is.
    said = Path(prj).read_text("utf-8-sig", "replace") if prj else ""
    return None if not crs or (_as_wkt(said) or said.strip()) == (_as_wkt(crs) or crs.strip()) else prj or f"{stem}.prj"


def save_raster(path: str, values: Any, position: Position | None) -> None:
    """`values` has two axes. What is masked or not finite there becomes no-data."""
    prj, masked = check_raster(path, position), np.ma.masked_invalid(np.ma.asarray(values, np.float64))
    (rows, columns), no_data = masked.shape, min(-9999, 2 * float(masked.filled(0).min()))
    cells, crs = masked.filled(no_data), position.crs if position else None
    transform = [float(term) for term in (position.transform[:6] if position else (1, 0, 0, 0, -1, rows))]
    with Drafts() as drafts, drafts.of(path) as file:
        if path.lower().endswith(".asc"):
            dx, _, left, _, dy, edge = transform
            sizes = {"cellsize": dx} if abs(dx - abs(dy)) <= 1e-7 * dx else {"dx": dx, "dy": abs(dy)}  # for ArcGIS
            head = {"ncols": columns, "nrows": rows, "xllcorner": left, "yllcorner": min(edge, edge + rows * dy)}
            file.writelines(
                f"{key} {it!r}\n".encode() for key, it in (head | sizes | {"NODATA_value": no_data}).items()
            )
            # The format has north first. Without a decimal point, a GIS would read 32-bit integers.
            file.writelines(f"{' '.join(map(repr, row.tolist()))}\n".encode() for row in cells[:: 1 if dy < 0 else -1])
        else:
            import rasterio

            place = {"transform": rasterio.Affine(*transform), "crs": crs, "nodata": no_data, "dtype": "float64"}
            # In memory, since GDAL would take some names for URLs.
            with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
                with memory.open("GTiff", columns, rows, 1, compress="deflate", bigtiff="if_safer", **place) as tiff:
                    tiff.write(cells, 1)
                file.write(memory.getbuffer())
        if prj and crs:
            with drafts.of(prj) as beside:
                beside.write((_as_wkt(crs) or crs).encode())


def _as_wkt(crs: str, version: str = "WKT1_ESRI") -> str | None:
    """By default in the dialect of .prj files. None without rasterio, or for text that it can't read."""
    with contextlib.suppress(ImportError, ValueError):
        import rasterio

        with rasterio.Env():
            return str(rasterio.CRS.from_wkt(crs).to_wkt(version=version))
    return None
