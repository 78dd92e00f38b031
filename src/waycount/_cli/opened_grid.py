"""A grid as the commands for many trips see it: its map, and how its places are written."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

from waycount import Landscape
from waycount._base.errors import printable, shown
from waycount._cli.grid_input import input_files, map_of, read_input
from waycount._cli.output import check_outputs, ending_of
from waycount._cli.place_text import file_named_by, typed_place
from waycount._cli.tables import csv_lines, save_table
from waycount._formats.raster_output import RASTER_ENDINGS, check_raster, save_raster
from waycount._places.files import read_place_file
from waycount._places.lists import Form, PlaceList

ROAD_OPTIONS = ("--geojson", "--profile", "--within")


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
        """What the map's calls take as places, and the demand of each."""
        lists = [self.place_list(text, option, with_demand) for text in texts]
        return lists, [amount for listed in lists for amount in listed.demand]

    def place_list(self, text: str, option: str, with_demand: bool = False, id_column: str | None = None) -> PlaceList:
        """The places of one value of an option."""
        accepted = self.map._router.accepted
        path = file_named_by(text)
        if path is not None:
            return read_place_file(path, accepted, with_demand=with_demand, id_column=id_column)
        if text.count(",") == 1:
            return typed_place(text, Form.CELLS, option, accepted)
        if len(text) == 1 and text.isalpha():
            cells = self._given.cells_marked(text, option)
            return PlaceList(Form.OWN, cells, option, demand=[1.0] * len(cells))
        expected = "ROW,COLUMN, such as 0,0, a letter in the drawing, or @FILE for a CSV"
        raise ValueError(f"{option} is {shown(text)}; expected {expected}")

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
