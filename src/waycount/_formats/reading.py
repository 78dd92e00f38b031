"""Choosing a reader by what a file holds. Its name is asked only for rasters of bare values."""

import contextlib
import io
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._base.memory import require_memory
from waycount._formats import esri, npy, pictures, rasters, ros
from waycount._formats.files import bytes_of, is_unknown_binary, open_text, plain_text, read_bytes
from waycount._formats.labelled_rasters import named_in_label
from waycount._formats.legend import NAME_THE_WALLS, Listed, legend_of
from waycount._formats.local_rasters import head_of, virtual_sources
from waycount._formats.position import files_beside
from waycount._formats.request import Request, Sheet
from waycount._formats.text_grids import read_text_grid

PathOrFile = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | IO[str]
COSTS_OR_WALLS = f"read it as costs with --as-costs (in Python, read_costs), or {NAME_THE_WALLS}"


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
    values = read_sheet(path_or_file, costs=True, header=header, decimal=decimal).values
    if values.dtype != np.float64:
        require_memory(12 * values.size, f"reading costs of shape {values.shape}", "crop it or make it coarser")
    return values.astype(np.float64, copy=False)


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

    A raster's costs are float32 where that holds them exactly.
    With `may_map`, an `.npy` file over the memory limit is mapped, and the caller must not write to that file.
    """
    if header is not None and not isinstance(header, bool | np.bool_):
        raise TypeError(f"header must be True, False or None, not {shown(header)}")
    if decimal is not None and not (isinstance(decimal, str) and decimal in (".", ",")):
        kind = ValueError if isinstance(decimal, str) else TypeError
        raise kind(f"decimal is {shown(decimal)}; expected '.', ',' or None")
    is_path = isinstance(path_or_file, str | bytes | os.PathLike)
    if not is_path and not hasattr(path_or_file, "read"):
        raise TypeError(f"path_or_file must be a path or an open file, not {shown(path_or_file)}")
    file: Any = path_or_file
    name = os.fsdecode(file) if is_path else getattr(file, "name", None)
    called = printable(name) if isinstance(name, str) else "the file"
    header = None if header is None else bool(header)
    request = Request(called, costs, header, legend_of(walls, passable), shape, decimal)
    if not is_path:
        return _of_bytes(read_bytes(file, called), "", request)
    path = os.fsdecode(file)
    if rasters.is_raster_folder(path):
        return _of_raster(rasters.read_raster(path, None, called), path, request)
    with io.BufferedReader(io.FileIO(path), 8192) as opened:  # or `peek` would copy 128 kB from Python 3.14 on
        head = opened.peek() if os.path.isfile(path) else b""
        if head.startswith(npy.MAGIC):
            return _of_array(npy.read_npy(path, called, may_map=may_map), request)
        if head and rasters.is_raster(path, head[:4096]):
            return _of_raster(rasters.read_raster(path, None, called), path, request)
        if head.startswith(rasters.TIFF) or pictures.is_picture(head):
            return _of_image(path, head, path, request)
        if is_unknown_binary(head[:4096]):
            with contextlib.suppress(ImportError):  # it may be no raster, and is refused as text next
                return _of_raster(rasters.read_raster(path, None, called), path, request)
        return _of_bytes(read_bytes(opened, called), path, request)


def side_files(path: str) -> list[str]:
    """The other files that reading this one may use, with a virtual raster's sources and theirs."""
    found: dict[str, None] = {}
    waiting, seen = [path], {os.path.realpath(path)}
    while waiting:
        each = waiting.pop()
        sources = virtual_sources(each)
        found |= dict.fromkeys([*_own_side_files(each), *sources])
        waiting += [source for source in sources if os.path.realpath(source) not in seen]
        seen.update(map(os.path.realpath, sources))
    return list(found)


def _own_side_files(path: str) -> list[str]:
    folder = os.path.dirname(os.path.abspath(path)) if path.lower().endswith(".adf") else path
    if rasters.is_raster_folder(folder):
        return [os.path.join(inner, name) for inner, _, names in os.walk(folder) for name in names]
    if not os.path.isfile(path):
        return []
    endings = rf"({rasters.SIDE_FILES}|{rasters.PARTS}|\.(prj|ovr|aux|tab|xml))+"
    found = [*files_beside(path, endings), *named_in_label(path, head_of(path)), *ros.maps_naming(path)]
    if os.path.getsize(path) <= ros.LARGEST_YAML:
        data = bytes_of(path)
        if ros.is_map(data):
            found.append(ros.read_map(data, path, printable(path)).image)
    return found


def _of_array(values: Any, request: Request) -> Sheet:
    cells = request.of_values(values) if request.by_value else npy.as_codes(values, request.name)
    return Sheet(cells, single=values.dtype.char == "f")


def _of_bytes(data: bytes, path: str, request: Request) -> Sheet:
    """`path` is empty for an open file, which has no side files."""
    name = request.name
    if data.startswith(npy.MAGIC):
        return _of_array(npy.read_npy(data, name, may_map=False), request)
    if data.startswith(rasters.TIFF) or pictures.is_picture(data[:4096]):
        return _of_image(data, data[:4], path, request)
    if ros.is_map(data):
        found = ros.read_map(data, path, name)
        if not (path and os.path.isfile(found.image)):
            expected = "that picture beside it" if path else "the YAML file's path, and not an open file"
            raise GridError(f"{name} is a ROS map of {shown(os.path.basename(found.image))}; expected {expected}")
        return _of_picture(found.image, request._replace(name=printable(found.image)), found)
    if rasters.is_raster("", data[:4096]):
        return _of_raster(rasters.read_raster(data, None, name), path, request)
    if is_unknown_binary(data[:4096]):
        with contextlib.suppress(ImportError):
            return _of_raster(rasters.read_raster(data, None, name), path, request)
    text = plain_text(data, name, has_thousands=request.costs)
    del data
    if esri.is_esri(bytes(text[:4096])):
        return _of_raster(esri.read_esri(text, name), path, request)
    return read_text_grid(text, request)


def _of_image(source: str | bytes, head: bytes, path: str, request: Request) -> Sheet:
    """A ROS map, a picture or a raster, from its path or its bytes."""
    name = request.name
    file = source if isinstance(source, str) else io.BytesIO(source)
    is_picture = not head.startswith(rasters.TIFF) or pictures.is_plain_tiff(file)
    maps = ros.maps_naming(path) if is_picture and path else {}
    if maps:
        if len({found[1:] for found in maps.values()}) > 1:
            raise GridError(f"{name} is the picture of {printable(' and '.join(maps))}; give one of those in its place")
        return _of_picture(source, request, maps.popitem()[1])
    raster = Sheet(np.empty(0))
    driver = rasters.PICTURE_DRIVERS.get(head[:2])
    has_side_files = isinstance(source, str) and bool(files_beside(source, rasters.SIDE_FILES))
    if driver and (has_side_files or not is_picture):
        is_legible = isinstance(source, bytes) or has_side_files or str(Path(source).absolute()).isprintable()
        raster = rasters.read_raster(source if is_legible else bytes_of(path), driver, name, is_picture=is_picture)
    top = np.fmax.reduce(raster.values, axis=None, initial=0)
    if raster.values.size and (request.by_value or not is_picture or 1 < top < 128):  # classes, not shades of grey
        return _of_raster(raster, path, request)
    cells = _of_picture(source, request).values
    if raster.values.size:
        cells[np.isnan(raster.values)] = 1
        if top <= 1 and (cells.all() or (cells == (raster.values != 0)).all()):
            return _of_raster(raster, path, request)
        if top <= 1:
            raise GridError(f"{name} may be a picture, whose dark pixels are walls, or cell codes; {COSTS_OR_WALLS}")
    if not request.by_value and cells.all():
        levels = _of_picture(source, Request(name, costs=True)).values
        if np.ptp(levels.clip(0, 1e6)):
            raise GridError(f"{name}: every pixel is a wall, since all are dark; {COSTS_OR_WALLS}")
    return _with_prj(raster._replace(values=cells), path)


def _of_picture(source: str | bytes, request: Request, found: ros.RosMap | None = None) -> Sheet:
    data = source if isinstance(source, bytes) else bytes_of(source)
    values = pictures.read_picture(data, request.name, costs=request.costs, by_value=request.by_value, ros=found)
    return Sheet(_of_array(values, request).values, found.position(len(values)) if found else None)


def _of_raster(raster: Sheet, path: str, request: Request) -> Sheet:
    if request.legend is not None:
        return _with_prj(raster._replace(values=request.of_values(raster.values)), path)
    if request.costs:
        np.fmin(raster.values, np.inf, out=raster.values)  # NaN becomes inf, with no mask beside the values
        return _with_prj(raster, path)
    raster.values[np.isnan(raster.values)] = 1
    try:
        codes = npy.as_codes(raster.values, request.name)
    except GridError as error:
        raise GridError(f"{error}; {COSTS_OR_WALLS}") from None
    if (codes == 1).all():
        raise GridError(f"{request.name} has no open cell, since 1 and no-data are walls; {COSTS_OR_WALLS}")
    return _with_prj(raster._replace(values=codes), path)


def _with_prj(raster: Sheet, path: str) -> Sheet:
    if path and raster.position and not raster.position.crs:
        texts = (open_text(bytes_of(prj), printable(prj)).read().strip() for prj in files_beside(path, r"\.prj"))
        return raster._replace(position=raster.position._replace(crs=next(filter(None, texts), None)))
    return raster
