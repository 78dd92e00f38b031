"""A landscape's rasters, from files or arrays, and the one position that they share."""

import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._base.labels import BY_POSITION
from waycount._formats.position import Position
from waycount._formats.reading import read_sheet
from waycount._grids.wrapping import as_floats
from waycount._landscapes.crs import horizontal, metres_up, parsed

AXES = {"x": 0, "lon": 0, "longitude": 0, "easting": 0, "y": 1, "lat": 1, "latitude": 1, "northing": 1}


class Layer(NamedTuple):
    name: str  # for messages
    values: Any
    shape: tuple[int, int]
    position: Position | None = None


def layer_of(given: Any, name: str) -> Layer:
    if isinstance(given, str | bytes | os.PathLike):
        sheet = read_sheet(given, costs=True)
        values = sheet.values.astype(np.float32) if sheet.single else sheet.values
        return Layer(f"{name} ({printable(os.fsdecode(given))})", values, values.shape, sheet.position)
    if hasattr(given, "dims"):  # xarray leaves no-data as a number unless it is asked to mask it
        for key in given.attrs.keys() & {"_FillValue", "nodata", "missing_value"}:
            given = given.where(given != given.attrs[key])
    return Layer(name, given, as_floats(given, name, math.nan).shape)


def floats_of(given: Any, name: str) -> NDArray[Any]:
    """With NaN for what is masked. A plain array of floats is not copied."""
    grid = as_floats(given, name, math.nan)
    return np.asarray(grid.band(0, grid.shape[0]))


def checked_transform(given: Any, name: str = "transform") -> tuple[float, ...]:
    expected = "an Affine, or its six numbers (a, b, c, d, e, f)"
    try:
        terms = tuple(map(float, None if isinstance(given, str | bytes) else given))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be {expected}, not {shown(given)}") from None
    if len(terms) < 6 or terms[6:] not in ((), (0, 0, 1)):
        raise GridError(f"{name} has {len(terms)} numbers; expected {expected}")
    a, b, _, d, e, _ = terms = terms[:6]
    if not all(map(math.isfinite, terms)) or a * e == b * d:
        raise GridError(f"{name} is {terms}; expected finite numbers that give a cell a length and a width above 0")
    return terms


def _given_transform(given: Any) -> tuple[float, ...]:
    a, b, c, d, e, f = terms = checked_transform(given)
    if not hasattr(given, "to_gdal") and c == e == 0 and (a or abs(b) == abs(f) != abs(d)):
        raise GridError(f"transform is {terms}, which is in GDAL's order; expected an Affine's, {(b, c, a, e, f, d)}")
    return terms


def shared_position(layers: list[Layer], transform: Any, crs: Any) -> Position:
    """What the files and the arguments say, which must agree."""
    first, shape = layers[0], layers[0].shape
    for layer in (layer for layer in layers if layer.shape != shape):
        raise GridError(f"{layer.name} has the shape {layer.shape}; expected that of {first.name}, {shape}")
    claims = [(layer.name, layer.position) for layer in layers if layer.position]
    if transform is not None:
        claims.append(("the transform given", Position(_given_transform(transform))))
    if not claims:
        raise GridError(f"{first.name} does not say where it lies; pass transform=, or use a GridMap to count in cells")
    terms = checked_transform(claims[0][1].transform, f"the transform of {claims[0][0]}")
    if crs is not None:
        claims.append(("the crs given", Position(terms, parsed(crs, "crs").to_wkt())))
    for index, (name, position) in enumerate(claims):
        for other_name, other in claims[:index]:
            if difference := _difference(position, other, shape):
                raise GridError(f"{name} does not fit {other_name}: {difference}")
    for layer in layers:
        require_coordinates(layer.values, layer.name, terms)
    texts = [position.crs for _, position in claims if position.crs]
    return Position(terms, next(iter([text for text in reversed(texts) if metres_up(text)] + texts), None))


def _difference(mine: Position, theirs: Position, shape: tuple[int, int]) -> str | None:
    """An elevation model's CRS often names its heights too, which moves no cell."""
    if mine.crs and theirs.crs:
        one, other = horizontal(mine.crs), horizontal(theirs.crs)
        mine = mine._replace(crs=None if one.equals(other, ignore_axis_order=True) else one.to_wkt())
        theirs = theirs._replace(crs=other.to_wkt())
    return mine.difference_from(theirs, shape)


def require_coordinates(given: Any, name: str, transform: tuple[float, ...]) -> None:
    """An xarray's own x and y must be where the transform puts its cells."""
    for axis, dimension in enumerate(getattr(given, "dims", ())):
        if (which := AXES.get(str(dimension).lower())) is not None and dimension in given.coords:
            per_column, per_row, corner = transform[3 * which : 3 * which + 3]
            step, found = (per_row, per_column)[axis], np.asarray(given[dimension])
            centres = corner + step * (np.arange(len(found)) + 0.5)
            if (is_off := abs(found - centres) > 0.51 * abs(step)).any():  # they may be corners
                at = int(is_off.argmax())
                raise GridError(
                    f"{name} has {dimension} = {found[at]:.10g} in {('row', 'column')[axis]} {at}, where the transform"
                    f" has {centres[at]:.10g}; sort or transpose it to fit, or {BY_POSITION}"
                )
