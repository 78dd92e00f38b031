"""Places in a table's file or a vector file."""

from waycount._base.errors import printable
from waycount._formats.places import read_places
from waycount._formats.vectors import is_vector_file, read_shapes
from waycount._places.fields import read_fields
from waycount._places.geometries import read_geometries
from waycount._places.lists import COLUMNS, Accepted, PlaceList


def read_place_file(
    path: str, accepted: Accepted, *, with_demand: bool = False, id_column: str | None = None
) -> PlaceList:
    """Each place's `demand` is 1, unless it is asked for and has a column. `ids` is the text in `id_column`."""
    name = printable(path)
    if is_vector_file(path):
        if not accepted.shapes:
            raise accepted.error(
                f"{name} is a vector file, and the grid has no position; expected a CSV of rows and columns"
            )
        shapes, demand, ids = read_shapes(path, with_demand=with_demand, id_column=id_column)
        return read_geometries(shapes, name, accepted)._replace(demand=demand, ids=ids)
    layouts = [COLUMNS[form] for form in accepted.tables]
    unheaded = [COLUMNS[form] for form in accepted.unheaded]
    columns, records = read_places(path, layouts, unheaded, with_demand=with_demand, id_column=id_column)
    form = accepted.tables[layouts.index(columns)]
    listed = PlaceList(form, [record.fields for record in records], name, [record.where for record in records])
    return read_fields(listed, accepted)._replace(
        demand=[record.demand for record in records],
        ids=None if id_column is None else [record.label for record in records],
    )
