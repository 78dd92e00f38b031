"""What an xarray `DataArray` says of its values and of where they lie, by the conventions of CF and rioxarray."""

import math
from typing import Any

import numpy as np

from waycount._base.errors import GridError, shown
from waycount._base.labels import BY_POSITION
from waycount._base.memory import require_memory
from waycount._formats.position import Position
from waycount._formats.rasters import fits_single
from waycount._grids.base import native_floats
from waycount._landscapes.crs import parsed

AXES = {"x": 0, "lon": 0, "longitude": 0, "easting": 0, "y": 1, "lat": 1, "latitude": 1, "northing": 1}
NO_DATA = ("_FillValue", "nodata", "missing_value")


def is_data_array(given: Any) -> bool:
    return hasattr(given, "dims") and hasattr(given, "coords") and hasattr(given, "dtype")


def decoded(given: Any, name: str) -> Any:
    """Its one band, scaled and with NaN for no-data. What xarray has applied already is no longer in `attrs`."""
    if given.ndim > 2:
        given = given.squeeze([each for each in given.dims if given.sizes[each] == 1 and _axis_of(each) is None])
    if given.ndim != 2:
        raise GridError(f"{name} has the dimensions {shown(dict(given.sizes))}; expected y, x and at most one band")
    scale, offset = given.attrs.get("scale_factor", 1), given.attrs.get("add_offset", 0)
    marks = [mark for key in NO_DATA for mark in np.ravel(given.attrs.get(key, ())).tolist() if mark is not None]
    is_scaled = scale != 1 or offset != 0
    if not (marks or is_scaled):
        return given
    kept = np.dtype("f4" if fits_single(given.dtype) and not is_scaled else "f8")
    needed = (kept.itemsize + 1 + given.dtype.itemsize) * given.size
    require_memory(needed, f"reading {name}, of shape {given.shape},", "crop it or make it coarser")
    stored = given.to_numpy()
    values = (stored if stored.dtype.kind in "biuf" else native_floats(stored, name)).astype(kept)
    with np.errstate(over="ignore"):
        for mark in marks:
            values[stored == mark] = np.nan
        values *= scale
        values += offset
    return given.copy(deep=False, data=values)


def position_of(given: Any, name: str) -> Position:
    """With an empty transform, since another may say that its coordinates are corners; see `transform_of`."""
    mapping = _grid_mapping(given)
    crs = mapping.get("crs_wkt") or mapping.get("spatial_ref") or given.attrs.get("crs")
    if not crs and "grid_mapping_name" in mapping:
        crs = mapping
    return Position((), parsed(crs, f"the CRS of {name}").to_wkt() if crs else None, given.attrs.get("units"))


def is_in_degrees(given: Any) -> bool:
    """By the names or the units of its coordinates."""
    axes = _axes_of(given).values()
    names = [(str(each).lower(), str(given[each].attrs.get("units")).lower()) for _, each in axes]
    return len(names) == 2 and all(name.startswith(("lon", "lat")) or unit.startswith("degree") for name, unit in names)


def transform_of(given: Any, name: str) -> tuple[float, ...] | None:
    """From its coordinates, which are centres. Slicing leaves the stored transform stale, so that only fills gaps."""
    stored = _stored_transform(given)
    axes = _axes_of(given)
    if len(axes) < 2:
        if stored and {"xc", "yc"} <= given.coords.keys():  # a rotated raster has them for every cell
            return (*_plane_of(given["xc"].to_numpy(), stored[:2]), *_plane_of(given["yc"].to_numpy(), stored[3:5]))
        return stored
    terms = [0.0] * 6
    for which, (axis, dimension) in axes.items():
        centres = np.asarray(given[dimension], np.float64)
        step = _step_of(centres, stored[4 * which] if stored else math.nan)
        if math.isnan(step):
            return None
        if not (abs(centres - centres[0] - step * np.arange(len(centres))) <= 0.1 * abs(step)).all():
            raise GridError(f"{name} is not evenly spaced along {dimension}; sort it, or resample it to a regular grid")
        terms[3 * which + 1 - axis] = step
        terms[3 * which + 2] = float(centres[0]) - step / 2
    return tuple(terms)


def require_coordinates(given: Any, name: str, transform: tuple[float, ...]) -> None:
    """Its own x and y must be where the transform puts its cells."""
    for which, (axis, dimension) in _axes_of(given).items():
        per_column, per_row, corner = transform[3 * which : 3 * which + 3]
        step = per_column if axis else per_row
        found = np.asarray(given[dimension])
        centres = corner + step * (np.arange(len(found)) + 0.5)
        is_off = abs(found - centres) > 0.51 * abs(step)  # they may be corners
        if is_off.any():
            at = int(is_off.argmax())
            line = "column" if axis else "row"
            raise GridError(
                f"{name} has {dimension} = {found[at]:.10g} in {line} {at}, where the transform"
                f" has {centres[at]:.10g}; sort or transpose it to fit, or {BY_POSITION}"
            )


def _axis_of(dimension: Any) -> int | None:
    return AXES.get(str(dimension).lower())


def _axes_of(given: Any) -> dict[int, tuple[int, Any]]:
    """For x (0) and y (1), if they have coordinates, the array's axis and its name."""
    axes = {}
    for axis, dimension in enumerate(given.dims):
        which = _axis_of(dimension)
        if which is not None and dimension in given.coords:
            axes[which] = axis, dimension
    return axes


def _grid_mapping(given: Any) -> dict[str, Any]:
    for key in (given.encoding.get("grid_mapping"), given.attrs.get("grid_mapping"), "spatial_ref", "crs"):
        if key in given.coords:
            return dict(given.coords[key].attrs)
    return {}


def _stored_transform(given: Any) -> tuple[float, ...] | None:
    text = _grid_mapping(given).get("GeoTransform")
    if not text:
        return None
    c, a, b, f, d, e = map(float, text.split())
    return a, b, c, d, e, f


def _step_of(centres: Any, stored: float) -> float:
    """The stored one if it fits, as it has lost no digits."""
    step = float(centres[-1] - centres[0]) / (len(centres) - 1) if len(centres) > 1 else stored
    return stored if math.isclose(step, stored, rel_tol=1e-6) else step


def _plane_of(centres: Any, stored: tuple[float, ...]) -> tuple[float, float, float]:
    per_column, per_row = _step_of(centres[0], stored[0]), _step_of(centres[:, 0], stored[1])
    return per_column, per_row, float(centres[0, 0]) - (per_column + per_row) / 2
