"""A grid as the commands for many trips see it: its map, and how its places are written."""

import argparse
import re
from typing import Any

import numpy as np

from waycount import GridMap
from waycount._base.arguments import Cell, cell_in
from waycount._base.errors import printable, shown
from waycount._cli.grid_input import cost_settings, grid_and_rules
from waycount._cli.place_files import Columns, file_named_by, read_places
from waycount._cli.tables import save_table
from waycount._rules.automaton import WALL

CELL_COLUMNS: Columns = {"row": ("row", "rows", "r"), "column": ("column", "columns", "col", "cols", "c")}
# 3, or 3.0 and 3,00 as a spreadsheet shows it, but not 3.000, which may be three thousand.
_WHOLE = re.compile(r"([-+]?\d{1,18})(?:[.,](?!000$)0*)?")
_SCIENTIFIC = re.compile(r"(?i)[-+]?\d(\.\d+)?e\+?\d{1,2}")


class GridSite:
    def __init__(self, options: argparse.Namespace) -> None:
        self._grid, rules = grid_and_rules(options)
        if options.geojson is not None:
            raise ValueError(f"--geojson is for roads, and {printable(options.file)} holds a grid")
        settings = cost_settings(options, self._grid.shape)
        self._cost = settings["cost"]
        self.map = GridMap(self._grid, rules, **settings)

    def every_place(self) -> Any:
        is_open = self._grid != WALL
        return np.argwhere(is_open if self._cost is None else is_open & np.isfinite(self._cost))

    def places(self, texts: list[str], option: str) -> list[Cell]:
        cells: list[Cell] = []
        for text in texts:
            if (path := file_named_by(text)) is not None:
                cells += [self._cell(fields, f"{where}:") for where, fields in read_places(path, CELL_COLUMNS)]
            elif text.count(",") == 1:
                cells.append(self._cell(text.strip("() ").split(","), f"{option}:"))
            else:
                raise ValueError(f"{option} is {shown(text)}; expected ROW,COLUMN, such as 0,0, or @FILE for a CSV")
        return cells

    def expect_searches(self, searches: int) -> None:
        """A grid has nothing to prepare."""

    def save_loads(self, load: Any, path: str) -> None:
        save_table(load, path)

    def name_of(self, index: int) -> str:
        """The place that has this index in the flattened loads."""
        return "{},{}".format(*divmod(index, self._grid.shape[1]))

    def _cell(self, fields: list[str], where: str) -> Cell:
        cell = [_whole_number(field.strip(), f"{where} the {name}") for name, field in zip(CELL_COLUMNS, fields)]
        return cell_in(self._grid.shape, cell, f"{where} the cell", "the grid")


def _whole_number(text: str, what: str) -> int:
    if plain := _WHOLE.fullmatch(text):
        return int(plain[1])
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    raise ValueError(f"{what} is {shown(text) if text else 'empty'}; expected a whole number in plain digits")
