"""Telling apart the forms in which a caller may give places."""

import os
import sys
from typing import Any

import numpy as np

from waycount._places.files import read_place_file
from waycount._places.frames import read_frame
from waycount._places.geometries import read_geometries
from waycount._places.lists import Accepted, Form, PlaceList
from waycount._places.patches import Patches

_INTEGERS = (int, np.integer)


def read_lists(given: Any, name: str, accepted: Accepted, own: Form = Form.OWN) -> list[PlaceList]:
    """The places of one argument, in order. Only a Python list gives several lists. `own` is for what is left as is."""
    kind = type(given)
    if is_index(given) or (kind is np.ndarray and given.dtype.kind in "biu"):
        return [PlaceList(own, given, name)]
    if kind is PlaceList:
        return [given]
    if kind is Patches:
        return [PlaceList(Form.PATCHES, given, name)]
    if kind is list or kind is tuple:
        kinds = set(map(type, given))
        if PlaceList in kinds or Patches in kinds:
            parts = (read_lists(each, f"{name}[{index}]", accepted) for index, each in enumerate(given))
            return [each for part in parts for each in part]
        return [read_geometries(given, name, accepted) if _has_geometry(kinds) else PlaceList(own, given, name)]
    if _is_path(given):
        return [read_place_file(os.fsdecode(given), accepted)]
    if hasattr(given, "to_crs") or _has_geometry({kind}):
        return [read_geometries(given, name, accepted)]
    table = read_frame(given, name, accepted)
    if table is not None:
        return [table]
    if _is_column_of_objects(given) and _has_geometry(set(map(type, given))):
        return [read_geometries(given, name, accepted)]
    return [PlaceList(own, given, name)]


def is_index(given: Any) -> bool:
    """A trip between two junctions or cells takes microseconds, so its callers ask this before they read lists."""
    return isinstance(given, _INTEGERS)


def is_cell(given: Any) -> bool:
    return type(given) is tuple and len(given) == 2 and is_index(given[0]) and is_index(given[1])


def _has_geometry(kinds: set[type]) -> bool:
    shapely = sys.modules.get("shapely")  # without it, nobody has made one
    return shapely is not None and any(issubclass(kind, shapely.Geometry) for kind in kinds)


def _is_column_of_objects(given: Any) -> bool:
    return isinstance(given, list | tuple) or (getattr(given, "ndim", 0) == 1 and given.dtype.kind == "O")


def _is_path(given: Any) -> bool:
    """A bare word that names no file, such as "12", is more likely a place of the wrong type."""
    if isinstance(given, str):
        return any(os.path.splitext(given)[1:] + os.path.split(given)[:1]) or os.path.exists(given)
    return isinstance(given, os.PathLike)
