"""Places in a data frame or a record, found by their headings."""

from typing import Any

import numpy as np

from waycount._base.errors import shown
from waycount._base.headings import headings_of
from waycount._base.labels import BY_POSITION
from waycount._base.masks import with_masks
from waycount._formats.places import bare_heading, hint_on_coordinates
from waycount._places.fields import read_fields
from waycount._places.lists import COLUMNS, Accepted, Form, PlaceList


def read_frame(given: Any, name: str, accepted: Accepted) -> PlaceList | None:
    """None for what the map checks itself, which includes a frame of rows and columns."""
    is_series = hasattr(given, "iloc") and given.ndim == 1
    if accepted.tables == (Form.CELLS,) or hasattr(given, "dims") or (is_series and given.index.dtype.kind in "iuf"):
        return None
    headings = headings_of(given)
    if headings is None:
        return None
    bare = list(map(bare_heading, headings))
    is_record = is_series or not getattr(given, "shape", ())
    for form in accepted.tables:
        found = {
            column: [at for at, heading in enumerate(bare) if heading in names]
            for column, names in COLUMNS[form].items()
        }
        if not all(found.values()):
            continue
        if form is Form.CELLS:
            return None
        for column, positions in found.items():
            if len(positions) > 1:
                raise accepted.error(f"{name}: two headings name the {column}; expected one")
        columns = [_column(given, position, is_record) for (position,) in found.values()]
        return read_fields(PlaceList(form, _side_by_side(columns), name, [name] if is_record else None), accepted)
    if is_record or given.shape == accepted.grid_shape:
        return None
    expected = ", or ".join(" and ".join(f"one {column!r}" for column in COLUMNS[form]) for form in accepted.tables)
    advice = f", or else {BY_POSITION}" if hasattr(given, "to_numpy") else ""
    raise accepted.error(
        f"{name} has the headings {shown(headings)}; expected {expected}{advice}{hint_on_coordinates(headings)}"
    )


def _column(given: Any, position: int, is_record: bool) -> Any:
    if is_record:
        return np.fromiter([given.iloc[position] if hasattr(given, "iloc") else given[position]], object)
    if hasattr(given, "iloc"):
        return given.iloc[:, position]
    if hasattr(given, "column_names"):  # Arrow
        return given.column(position)
    if hasattr(given, "get_column"):  # Polars
        return given.to_series(position)
    return given[given.dtype.names[position]].ravel()


def _side_by_side(columns: list[Any]) -> Any:
    """With None for what is missing. Unless all are numbers, each keeps its own type."""
    arrays = list(map(with_masks, columns))
    if all(array.dtype.kind in "iuf" and not np.ma.is_masked(array) for array in arrays):
        return np.stack(list(map(np.asarray, arrays)), 1)
    return list(zip(*(array.tolist() for array in arrays)))
