"""Writing a value for each cell as a raster that opens over its map in a GIS."""

import contextlib
import io
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.atomic import Drafts, Sink
from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.esri import with_wkt
from waycount._formats.position import Position, files_beside
from waycount._formats.tiff_output import TILE, TILE_BYTES, write_tiff
from waycount._grids.bands import band_edges
from waycount._grids.base import Grid
from waycount._grids.wrapping import as_floats

RASTER_ENDINGS = (".asc", ".tif", ".tiff")
CELLS_AT_ONCE = 1 << 14
Edges = list[tuple[int, int]]


def check_raster(path: str, position: Position | None) -> str | None:
    """Raise what would stop `save_raster`, which can be done before long work. Return the .prj that it would write."""
    stem, ending = os.path.splitext(path)
    crs = position.crs if position else None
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
    read = with_wkt(Position((1,), said))
    if read.transform == (1,):  # unless it is ArcInfo's, in seconds of arc
        said = read.crs or ""
    if not crs or (_as_wkt(said) or said.strip()) == (_as_wkt(crs) or crs.strip()):
        return None
    return prj or f"{stem}.prj"


def save_raster(path: str, values: Any, position: Position | None) -> None:
    """`values` has two axes. What is masked or not finite there becomes no-data."""
    prj = check_raster(path, position)
    grid = as_floats(values, "values", math.nan)
    rows, columns = grid.shape
    is_text = path.lower().endswith(".asc")
    height = min(rows, max(1, CELLS_AT_ONCE // columns))
    is_stream = os.path.exists(path) and not os.path.isfile(path)  # it can't seek, so a TIFF is made in memory
    needed = 40 * height * columns
    if is_text:
        needed += 100 * columns
    else:
        needed += 4 * TILE_BYTES + 17 * (rows if is_stream else min(rows, TILE)) * columns
    require_memory(needed, f"writing {shown(path)}", "a part of it needs less" if is_text else ".asc needs less")
    edges = list(band_edges(rows, height))
    crs = position.crs if position else None
    no_data = min(-9999, 2 * min(float(_band(grid, *each, 0).min()) for each in edges))
    transform = [float(term) for term in (position.transform[:6] if position else (1, 0, 0, 0, -1, rows))]
    with Drafts() as drafts, drafts.of(path) as file:
        if is_text:
            _write_text(file, grid, edges, transform, no_data)
        elif is_stream:
            whole = io.BytesIO()
            write_tiff(whole, grid, transform, no_data, crs)
            file.write(whole.getbuffer())
        else:
            write_tiff(file, grid, transform, no_data, crs)
        if prj and crs:
            with drafts.of(prj) as beside:
                beside.write((_as_wkt(crs) or crs).encode())
    for name in (path, os.path.realpath(path)):
        for side in _derived_files(name):
            os.remove(side)


def _band(grid: Grid, first: int, end: int, no_data: float) -> NDArray[np.float64]:
    band = np.asarray(grid.band(first, end), np.float64)
    return np.where(np.isfinite(band), band, no_data)


def _write_text(file: Sink, grid: Grid, edges: Edges, transform: list[float], no_data: float) -> None:
    rows, columns = grid.shape
    dx, _, left, _, dy, edge = transform
    sizes = {"cellsize": dx} if abs(dx - abs(dy)) <= 1e-7 * dx else {"dx": dx, "dy": abs(dy)}  # for ArcGIS
    head = {"ncols": columns, "nrows": rows, "xllcorner": left, "yllcorner": min(edge, edge + rows * dy)}
    file.writelines(f"{key} {it!r}\n".encode() for key, it in (head | sizes | {"NODATA_value": no_data}).items())
    # The format has north first. Without a decimal point, a GIS would read 32-bit integers.
    if dy >= 0:
        edges = edges[::-1]
    for first, end in edges:
        band = _band(grid, first, end, no_data)
        if dy >= 0:
            band = band[::-1]
        file.writelines(f"{' '.join(map(repr, row.tolist()))}\n".encode() for row in band)


def _derived_files(path: str) -> list[str]:
    """The overviews, masks and statistics that a GIS has made of this file, and would go on showing."""
    found = []
    for side in files_beside(path, r"(\.(ovr|msk|aux|aux\.xml|rrd))+", by_stem=False):
        owner = os.path.join(os.path.dirname(side), os.path.basename(side)[: len(os.path.basename(path))])
        if not os.path.exists(owner) or os.path.samefile(owner, path):  # another raster may differ only in case
            found.append(side)
    for side in files_beside(path, r"\.(aux|rrd)"):  # Erdas's go by the stem, and name their raster inside
        with open(side, "rb") as file:
            head = file.read(1 << 16)
        if side not in found and head.startswith(b"EHFA") and b"\0%s\0" % os.fsencode(os.path.basename(path)) in head:
            found.append(side)
    return found


def _as_wkt(crs: str, version: str = "WKT1_ESRI") -> str | None:
    """By default in the dialect of .prj files. None without rasterio, or for text that it can't read."""
    with contextlib.suppress(ImportError, ValueError):
        import rasterio

        with rasterio.Env():
            return str(rasterio.CRS.from_wkt(crs).to_wkt(version=version))
    return None
