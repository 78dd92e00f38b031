"""Writing a value for each cell as a raster that opens over its map in a GIS."""

import contextlib
import importlib.util
import os
import warnings
from typing import Any

from waycount._base.atomic import Drafts, Sink, replacing
from waycount._base.errors import GridError, shown
from waycount._base.extras import import_extra
from waycount._cli.grid_input import GridInput, prj_files
from waycount._cli.output import check_outputs, ending_of
from waycount._cli.overwriting import Source
from waycount._formats.files import open_text, read_bytes

RASTER_ENDINGS = (".asc", ".tif", ".tiff")


class RasterOutput:
    """Made before the long work, so that whatever would stop the writing is found first."""

    def __init__(self, path: str, given: GridInput, other_files: list[Source]) -> None:
        position, placed_by, rows = given.position, given.placed_by, given.shape[0]
        self._path, self._prj = path, f"{os.path.splitext(path)[0]}.prj"
        self._transform = position.transform if position else (1.0, 0.0, 0.0, 0.0, -1.0, float(rows))
        self._crs = position and (position.crs or _crs_beside(placed_by))
        if ending_of(path) == ".asc":
            width, row_shift, _, column_shift, height, _ = self._transform
            if row_shift or column_shift or width <= 0 or height == 0:
                raise ValueError(f"--out {shown(path)} can't hold the position of a rotated raster; expected .tif")
            # A .prj that says this already, such as the input's own, stays as it is.
            self._writes_prj = bool(self._crs and not _says(self._prj, self._crs))
            if self._writes_prj:
                check_outputs({"--out's .prj": self._prj}, [*other_files, path])
            return
        rasterio = import_extra("rasterio", "raster", f"--out {shown(path)}")
        try:
            with rasterio.Env():
                self._crs = self._crs and rasterio.CRS.from_wkt(self._crs).to_wkt()
        except rasterio.errors.CRSError:
            self._crs = None
            warnings.warn(f"the .prj of {shown(placed_by)} is no WKT, so {shown(path)} gets no CRS", stacklevel=1)

    def save(self, values: Any) -> None:
        if ending_of(self._path) != ".asc":
            self._save_tiff(values)
            return
        with Drafts() as drafts:
            with drafts.of(self._path) as file:
                self._write_esri(values, file)
            if self._crs and self._writes_prj:
                with drafts.of(self._prj) as file:
                    file.write(_as_esri_wkt(self._crs).encode())
        if not self._crs and os.path.exists(self._prj):
            warnings.warn(f"the CRS is unknown, but a GIS will take it from the older {shown(self._prj)}", stacklevel=1)

    def _write_esri(self, values: Any, file: Sink) -> None:
        width, _, left, _, height, first_edge = self._transform
        rows, columns = values.shape
        sizes = {"cellsize": width} if width == abs(height) else {"dx": width, "dy": abs(height)}
        corner = {"xllcorner": left, "yllcorner": min(first_edge, first_edge + rows * height)}
        header = {"ncols": columns, "nrows": rows, **corner, **sizes, "NODATA_value": -9999}
        file.writelines(f"{key} {value!r}\n".encode() for key, value in header.items())
        # The format has north first. Without a decimal point, a GIS would read 32-bit integers.
        for row in values if height < 0 else values[::-1]:
            file.write(f"{' '.join(map(repr, row.tolist()))}\n".encode())

    def _save_tiff(self, values: Any) -> None:
        """In memory, since GDAL would take some names for URLs."""
        import rasterio

        layout = {"height": values.shape[0], "width": values.shape[1], "count": 1, "dtype": "float64"}
        place = {"transform": rasterio.Affine(*self._transform), "crs": self._crs and rasterio.CRS.from_wkt(self._crs)}
        with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
            with memory.open(driver="GTiff", compress="deflate", bigtiff="if_safer", **layout, **place) as dataset:
                dataset.write(values, 1)
            with replacing(self._path) as file:
                file.write(memory.getbuffer())


def _crs_beside(path: str) -> str | None:
    return next(filter(None, map(_crs_in, prj_files(path))), None)


def _crs_in(prj: str) -> str | None:
    if not os.path.isfile(prj):
        return None
    with open(prj, "rb") as file:
        return open_text(read_bytes(file, shown(prj)), shown(prj)).read().strip() or None


def _says(prj: str, crs: str) -> bool:
    try:
        return _crs_in(prj) in (crs, _as_esri_wkt(crs))
    except GridError:  # it is no text
        return False


def _as_esri_wkt(crs: str) -> str:
    """The dialect of .prj files, which names no authorities. Text from one is left as it is."""
    if ("AUTHORITY[" in crs or "CRS[" in crs) and importlib.util.find_spec("rasterio"):
        import rasterio

        with contextlib.suppress(rasterio.errors.CRSError), rasterio.Env():
            return str(rasterio.CRS.from_wkt(crs).to_wkt(version="WKT1_ESRI")) or crs
    return crs
