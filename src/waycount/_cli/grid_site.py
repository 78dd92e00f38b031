"""A grid as the commands for many trips see it: its map, and how its places are written."""

import argparse
from typing import Any

import numpy as np

from waycount import GridMap
from waycount._base.arguments import Cell, cell_in
from waycount._base.errors import printable, shown
from waycount._cli.grid_input import cost_settings, input_files, read_input
from waycount._cli.output import check_outputs, ending_of
from waycount._cli.place_text import file_named_by, whole_number_in
from waycount._cli.tables import save_table
from waycount._formats.places import Columns, read_places
from waycount._formats.raster_output import RASTER_ENDINGS, check_raster, save_raster
from waycount._rules.automaton import WALL

ROAD_OPTIONS = ("--geojson", "--profile")
CELL_COLUMNS: Columns = {"row": ("row", "rows", "r"), "column": ("column", "columns", "col", "cols", "c")}


class GridSite:
    def __init__(self, options: argparse.Namespace) -> None:
        self._given = given = read_input(options)
        for flag in ROAD_OPTIONS:
            if flag in options.flags:
                raise ValueError(f"{flag} is for roads, and {printable(options.file)} holds a grid")
        if options.out and ending_of(options.out) in RASTER_ENDINGS:
            prj = check_raster(options.out, given.position)
            check_outputs({"--out's .prj": prj}, [*input_files(options), options.plot, options.out])
        self.map = GridMap(given.grid, given.rules, **cost_settings(options, given))

    def every_place(self) -> Any:
        grid, cost = self._given.grid, self._given.cost
        return np.argwhere((grid is None or grid != WALL) & (cost is None or np.isfinite(cost)))

    def places(self, texts: list[str], option: str, with_demand: bool = False) -> tuple[list[Cell], list[float]]:
        """The cells, and the demand of each."""
        cells: list[Cell] = []
        demand: list[float] = []
        for text in texts:
            if (path := file_named_by(text)) is not None:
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
        return cells, demand

    def expect_searches(self, searches: int) -> None:
        """A grid has nothing to prepare."""

    def save_loads(self, load: Any, path: str) -> None:
        if ending_of(path) in RASTER_ENDINGS:
            save_raster(path, load, self._given.position)
        else:
            save_table(load, path)

    def name_of(self, index: int) -> str:
        """The place that has this index in the flattened loads."""
        return "{},{}".format(*divmod(index, self._given.shape[1]))

    def _cell(self, fields: list[str], where: str) -> Cell:
        cell = [_whole_number(field.strip(), f"{where} the {name}") for name, field in zip(CELL_COLUMNS, fields)]
        return cell_in(self._given.shape, cell, f"{where} the cell", "the grid")


def _whole_number(text: str, what: str) -> int:
    if (number := whole_number_in(text)) is not None:
        return number
    raise ValueError(f"{what} is {shown(text) if text else 'empty'}; expected a whole number in plain digits")
