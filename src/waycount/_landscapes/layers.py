"""A landscape's rasters, from files or arrays, and the one position that they share."""

import itertools
import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, printable, shown
from waycount._formats.esri import with_wkt
from waycount._formats.position import Position
from waycount._formats.reading import read_sheet
from waycount._grids.wrapping import as_floats
from waycount._landscapes import data_arrays
from waycount._landscapes.crs import horizontal, metres_up, parsed

CRS_GIVEN = "the crs given"


class Layer(NamedTuple):
    name: str  # begins with the argument or the flag that gave it
    values: Any
    shape: tuple[int, int]
    position: Position | None = None

    @property
    def is_elevation(self) -> bool:
        return self.name.startswith(("elevation", "--elevation"))


def layer_of(given: Any, name: str) -> Layer:
    if isinstance(given, str | bytes | os.PathLike):
        sheet = read_sheet(given, costs=True)
        values = sheet.values.astype(np.float32, copy=False) if sheet.single else sheet.values
        return Layer(f"{name} ({printable(os.fsdecode(given))})", values, values.shape, sheet.claim)
    if not data_arrays.is_data_array(given):
        return Layer(name, given, as_floats(given, name, math.nan).shape)
    values = data_arrays.decoded(given, name)
    return Layer(name, values, as_floats(values, name, math.nan).shape, data_arrays.position_of(given, name))


def floats_of(given: Any, name: str) -> NDArray[Any]:
    """With NaN for what is masked. A plain array of floats is not copied."""
    grid = as_floats(given, name, math.nan)
    return np.asarray(grid.band(0, grid.shape[0]))


def _as_numbers(given: Any) -> tuple[float, ...] | None:
    if isinstance(given, str | bytes):
        return None
    try:
        return tuple(map(float, given))
    except (TypeError, ValueError):
        return None


def checked_transform(given: Any, name: str = "transform") -> tuple[float, ...]:
    expected = "an Affine, or its six numbers (a, b, c, d, e, f)"
    terms = _as_numbers(given)
    if terms is None:
        raise TypeError(f"{name} must be {expected}, not {shown(given)}")
    if len(terms) < 6 or terms[6:] not in ((), (0, 0, 1)):
        raise GridError(f"{name} has {len(terms)} numbers; expected {expected}")
    terms = terms[:6]
    a, b, _, d, e, _ = terms
    if not all(map(math.isfinite, terms)) or a * e == b * d:
        raise GridError(f"{name} is {terms}; expected finite numbers that give a cell a length and a width above 0")
    return terms


def _given_transform(given: Any) -> tuple[float, ...]:
    terms = checked_transform(given)
    a, b, c, d, e, f = terms
    if not hasattr(given, "to_gdal") and c == e == 0 and (a or abs(b) == abs(f) != abs(d)):
        raise GridError(f"transform is {terms}, which is in GDAL's order; expected an Affine's, {(b, c, a, e, f, d)}")
    return terms


def shared_position(layers: list[Layer], transform: Any, crs: Any) -> Position:
    """What the rasters and the arguments say, which must agree. Its `unit` is the elevation's."""
    first, shape = layers[0], layers[0].shape
    for layer in layers:
        if layer.shape != shape:
            raise GridError(f"{layer.name} has the shape {layer.shape}; expected that of {first.name}, {shape}")
    claims = {layer.name: with_wkt(layer.position) for layer in layers if layer.position}
    labelled = [layer for layer in layers if data_arrays.is_data_array(layer.values)]
    if transform is not None:
        claims["the transform given"] = Position(_given_transform(transform))
    terms = _first_transform(claims, labelled, first.name)
    if crs is not None:
        claims[CRS_GIVEN] = Position(terms, parsed(crs, "crs").to_wkt())
    claims = {name: claim._replace(transform=claim.transform or terms) for name, claim in claims.items()}
    for (other_name, other), (name, position) in itertools.combinations(claims.items(), 2):
        difference = _difference(position, other, shape)
        if difference:
            raise GridError(f"{name} does not fit {other_name}: {difference}")
    for layer in labelled:
        data_arrays.require_coordinates(layer.values, layer.name, terms)
    elevation = next((layer.name for layer in layers if layer.is_elevation), None)
    text, unit = _crs_and_unit(claims, elevation)
    if not text and any(data_arrays.is_in_degrees(layer.values) for layer in labelled):
        text = parsed(4326).to_wkt()
    return Position(terms, text, unit)


def _first_transform(claims: dict[str, Position], labelled: list[Layer], first_name: str) -> tuple[float, ...]:
    stated = ((name, claim.transform) for name, claim in claims.items())
    implied = ((layer.name, data_arrays.transform_of(layer.values, layer.name)) for layer in labelled)
    for name, terms in itertools.chain(stated, implied):
        if terms:
            return checked_transform(terms, f"the transform of {name}")
    raise GridError(f"{first_name} does not say where it lies; pass transform=, or use a GridMap to count in cells")


def _crs_and_unit(claims: dict[str, Position], elevation: str | None) -> tuple[str | None, str | None]:
    """Only the caller, or else the elevation itself, can say what its heights are."""
    if CRS_GIVEN in claims and metres_up(claims[CRS_GIVEN].crs):
        return claims[CRS_GIVEN].crs, None
    text = next((claim.crs for claim in claims.values() if claim.crs), None)
    if elevation is None:
        return text, None
    _, own, unit = claims.get(elevation, Position(()))
    if metres_up(own):
        return own, unit
    if text and metres_up(text):
        return horizontal(text).to_wkt(), unit
    return text, unit


def _difference(mine: Position, theirs: Position, shape: tuple[int, int]) -> str | None:
    """An elevation model's CRS often names its heights too, which moves no cell."""
    if mine.crs and theirs.crs:
        one, other = horizontal(mine.crs), horizontal(theirs.crs)
        mine = mine._replace(crs=None if one.equals(other, ignore_axis_order=True) else one.to_wkt())
        theirs = theirs._replace(crs=other.to_wkt())
    return mine.difference_from(theirs, shape)
