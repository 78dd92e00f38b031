"""Choosing a reader by what a file holds; its name is never asked."""

import os
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._formats import npy, pictures, rasters
from waycount._formats.files import plain_text, read_bytes
from waycount._formats.legend import NAME_THE_WALLS, Listed, legend_of
from waycount._formats.request import Request, Sheet
from waycount._formats.text_grids import read_text_grid

PathOrFile = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | IO[str]


def read_grid(
    path_or_file: PathOrFile, *, header: bool | None = None, walls: Listed | None = None, passable: Listed | None = None
) -> NDArray[np.uint8]:
    """Read a grid from text, CSV, JSON, a drawing, an `.npy` file, a Moving AI map, a picture or a raster.

    `header=True` or `False` settles whether the first line gives the size. With None, a file that
    fits both readings is a `GridError`. `walls` or `passable` lists the characters (a string) or the values
    (numbers) of one kind; all else is the other. The array never depends on the file afterwards, so one over the memory
    limit is a `TooLargeError`; `np.load(path, mmap_mode="r")` maps such an `.npy` file.
    """
    return read_sheet(path_or_file, costs=False, header=header, walls=walls, passable=passable).values


def read_costs(
    path_or_file: PathOrFile, *, header: bool | None = None, decimal: str | None = None
) -> NDArray[np.float64]:
    """Read costs from a table or a raster. No-data, NaN and an empty cell are `inf`.

    `header` is as in `read_grid`. `decimal`, `"."` or `","`, makes the other mark group thousands; with None, a file
    in which a mark could do either is a `GridError`.
    """
    return read_sheet(path_or_file, costs=True, header=header, decimal=decimal).values


def read_sheet(
    path_or_file: PathOrFile,
    *,
    costs: bool,
    header: bool | None = None,
    walls: Listed | None = None,
    passable: Listed | None = None,
    shape: tuple[int, int] | None = None,
    decimal: str | None = None,
    may_map: bool = False,
) -> Sheet:
    """Of several readings of a text, one that has `shape` is preferred; the caller checks that it got one.

    With `may_map`, an `.npy` file over the memory limit is mapped, and the caller must not write to that file.
    """
    if header is not None and not isinstance(header, bool | np.bool_):
        raise TypeError(f"header must be True, False or None, not {shown(header)}")
    if decimal is not None and not (isinstance(decimal, str) and decimal in (".", ",")):
        raise (ValueError if isinstance(decimal, str) else TypeError)(
            f"decimal is {shown(decimal)}; expected '.', ',' or None"
        )
    is_path = isinstance(path_or_file, str | bytes | os.PathLike)
    if not is_path and not hasattr(path_or_file, "read"):
        raise TypeError(f"path_or_file must be a path or an open file, not {shown(path_or_file)}")
    file: Any = path_or_file
    name = os.fsdecode(file) if is_path else getattr(file, "name", None)
    called = printable(name) if isinstance(name, str) else "the file"
    request = Request(
        called, costs, None if header is None else bool(header), legend_of(walls, passable), shape, decimal
    )
    if not is_path:
        return _of_bytes(read_bytes(file, called), request)
    with open(file, "rb") as opened:
        if opened.peek().startswith(npy.MAGIC) and os.path.isfile(file):
            return _of_array(npy.read_npy(os.fsdecode(file), called, may_map=may_map), request)
        return _of_bytes(read_bytes(opened, called), request)


def _of_array(values: Any, request: Request) -> Sheet:
    return Sheet(request.of_values(values) if request.by_value else npy.as_codes(values, request.name))


def _of_bytes(data: bytes, request: Request) -> Sheet:
    name = request.name
    if data.startswith(npy.MAGIC):
        return _of_array(npy.read_npy(data, name, may_map=False), request)
    if pictures.is_picture(data[:4096]) or (rasters.is_tiff(data) and rasters.is_tiff_picture(data)):
        values = pictures.read_picture(data, name, costs=request.costs, by_value=request.legend is not None)
        return _of_array(values, request)
    if rasters.is_tiff(data):
        raster = rasters.read_tiff(data, name)
    else:
        text = plain_text(data, name)
        del data
        if not rasters.is_esri(bytes(text[:4096])):
            return read_text_grid(text, request)
        raster = rasters.read_esri(text, name)
    if request.by_value:
        return Sheet(request.of_values(raster.values), raster.position)
    raster.values[np.isnan(raster.values)] = 1
    try:
        return Sheet(npy.as_codes(raster.values, name), raster.position)
    except GridError as error:
        raise GridError(f"{error}; read it as costs, or {NAME_THE_WALLS}") from None
