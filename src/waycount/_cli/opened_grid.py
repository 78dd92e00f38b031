"""A grid as the commands for many trips see it: its map, and how its places are written."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount import Landscape
from waycount._base.arguments import Cell, cell_in
from waycount._base.errors import printable, shown
from waycount._base.extras import import_extra
from waycount._cli.grid_input import input_files, map_of, read_input
from waycount._cli.output import check_outputs, ending_of
from waycount._cli.place_text import file_named_by, whole_number_in
from waycount._cli.tables import csv_lines, save_table
from waycount._formats.places import Columns, read_places
from waycount._formats.raster_output import RASTER_ENDINGS, check_raster, save_raster
from waycount._formats.vectors import is_vector_file, read_shapes
from waycount._landscapes.shapes import _reprojected

ROAD_OPTIONS = ("--geojson", "--profile", "--within")
CELL_COLUMNS: Columns = {"row": ("row", "rows", "r"), "column": ("column", "columns", "col", "cols", "c")}


class OpenedGrid:
    def __init__(self, options: argparse.Namespace) -> None:
        self._given = given = read_input(options)
        for flag in ROAD_OPTIONS:
            if flag in options.flags:
                raise ValueError(f"{flag} is for roads, and {printable(options.file)} holds a grid")
        if options.out and ending_of(options.out) in RASTER_ENDINGS:
            prj = check_raster(options.out, given.position)
            check_outputs({"--out's .prj": prj}, [*input_files(options), options.plot, options.out])
        self.map = map_of(options, given)

    def every_place(self) -> Any:
        return np.argwhere(self._given.open_cells())

    def places(self, texts: list[str], option: str, with_demand: bool = False) -> tuple[list[Any], list[float]]:
        """The cells or the shapes, and the demand of each."""
        cells: list[Any] = []
        demand: list[float] = []
        for text in texts:
            path = file_named_by(text)
            if path is not None and is_vector_file(path):
                shapes, amounts = self._shapes(path, with_demand)
                cells += shapes
                demand += amounts
            elif path is not None:
                records = read_places(path, CELL_COLUMNS, with_demand=with_demand)
                cells += [self._cell(record.fields, f"{record.where}:") for record in records]
                demand += [record.demand for record in records]
            elif text.count(",") == 1:
                cells.append(self._cell(text.strip("() ").split(","), f"{option}:"))
            elif len(text) == 1 and text.isalpha():
                cells += self._given.cells_marked(text, option)
            else:
                expected = "ROW,COLUMN, such as 0,0, a letter in the drawing, or @FILE for a CSV"
                raise ValueError(f"{option} is {shown(text)}; expected {expected}")
            demand += [1.0] * (len(cells) - len(demand))
        return self._of_one_kind(cells), demand

    def save_loads(self, load: Any, path: str) -> None:
        if ending_of(path) not in RASTER_ENDINGS:
            save_table(load, path)
        elif isinstance(self.map, Landscape):
            self.map.save(path, load)
        else:
            save_raster(path, load, None)

    save_costs = save_loads

    def cost_lines(self, cost: Any) -> Iterator[str]:
        return csv_lines(cost)

    def name_of(self, index: int) -> str:
        """The place that has this index in the flattened loads."""
        return "{},{}".format(*divmod(index, self._given.shape[1]))

    def _shapes(self, path: str, with_demand: bool) -> tuple[list[Any], list[float]]:
        """In the raster's coordinates, since each file may have its own."""
        name = printable(path)
        position = self._given.position
        if not (position and isinstance(self.map, Landscape)):
            raise ValueError(
                f"{name} is a vector file, and the grid has no position; expected a CSV of rows and columns"
            )
        shapes, demand = read_shapes(path, with_demand=with_demand)
        self.map._cells_of(shapes, name)  # so that an error names the file
        return list(_reprojected(_shapely(), shapes, name, position)), demand

    def _of_one_kind(self, places: list[Any]) -> list[Any]:
        """Beside shapes, a cell becomes the point at its centre."""
        if not self._given.position or all(isinstance(place, tuple) for place in places):
            return places
        point = _shapely().Point
        matrix = np.reshape(self._given.position.transform, (2, 3))
        return [point(matrix @ (it[1] + 0.5, it[0] + 0.5, 1)) if isinstance(it, tuple) else it for it in places]

    def _cell(self, fields: list[str], where: str) -> Cell:
        cell = [_whole_number(field.strip(), f"{where} the {name}") for name, field in zip(CELL_COLUMNS, fields)]
        return cell_in(self._given.shape, cell, f"{where} the cell", "the grid")


def _whole_number(text: str, what: str) -> int:
    number = whole_number_in(text)
    if number is None:
        raise ValueError(f"{what} is {shown(text) if text else 'empty'}; expected a whole number in plain digits")
    return number


def _shapely() -> Any:
    return import_extra("shapely", "geo", "a shape as a place")
