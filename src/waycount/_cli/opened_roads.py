"""A road network as the commands for many trips see it: its map, and how its places and loads are written."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from waycount import Spots
from waycount._base.errors import printable, shown
from waycount._cli.output import ending_of, save_features
from waycount._cli.place_text import file_named_by, whole_number_in
from waycount._cli.road_input import open_network, snapped
from waycount._cli.tables import headed_lines, save_table
from waycount._drawing.geojson import Feature, junction_features
from waycount._formats.places import Columns, Record, read_places
from waycount._roads.network import contents_of
from waycount._roads.street_data import require_geography

GRID_OPTIONS = (
    *("--rules", "--max-turns", "--turn-gap"),
    *("--cost", "--as-costs", "--elevation", "--turn-cost", "--charge"),
    *("--header", "--no-header", "--walls", "--passable"),
)
# A plain "id" beside other columns usually numbers the lines.
ID_COLUMNS: Columns = {"junction": ("junction", "junctions", "junctionid", "node", "nodes", "nodeid", "osmid")}
POINT_COLUMNS: Columns = {"latitude": ("latitude", "lat"), "longitude": ("longitude", "lon", "lng", "long")}
MAP_ENDINGS = (".geojson", ".gpkg")
_DEGREES = re.compile(r"(?i)([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*°?")


class OpenedRoads:
    def __init__(self, options: argparse.Namespace) -> None:
        for flag in GRID_OPTIONS:
            if flag in options.flags:
                raise ValueError(f"{flag} is for grids, and {printable(options.file)} holds roads")
        self.map = open_network(options)
        self._options = options
        for flag in ("--geojson", "--plot"):
            if flag in options.flags:
                require_geography(contents_of(self.map).geography, flag)
        if options.out and ending_of(options.out) in MAP_ENDINGS:
            require_geography(contents_of(self.map).geography, f"--out {shown(options.out)}")

    def every_place(self) -> Any:
        return self.map.junctions

    def places(self, texts: list[str], option: str, with_demand: bool = False) -> tuple[list[Any], list[float]]:
        """The junctions and `Spots`, and the demand of each junction and spot."""
        places: list[int | Spots] = []
        demand: list[float] = []
        for text in texts:
            path = file_named_by(text)
            if path is not None:
                records = read_places(path, ID_COLUMNS, POINT_COLUMNS, with_demand=with_demand)
            elif text.count(",") <= 1:
                records = [Record(option, [field.strip() for field in text.strip("() ").split(",")])]
            else:
                raise ValueError(f"{option} is {shown(text)}; expected a junction's id, LAT,LON, or @FILE for a CSV")
            if len(records[0].fields) == 1:
                places += self._by_id(records)
            else:
                places.append(self._by_point(records))
            demand += [record.demand for record in records]
        return places, demand

    def save_maps(self, features: Callable[[], Iterable[Feature]]) -> None:
        """To those of --out and --geojson that name one."""
        options = self._options
        if options.out and ending_of(options.out) in MAP_ENDINGS:
            save_features(features(), options.out, options.command)
        if options.geojson:
            save_features(features(), options.geojson, options.command)

    def name_of(self, edge: int) -> str:
        return f"edge {edge}, {self.map.tails[edge]} to {self.map.heads[edge]}"

    def save_loads(self, load: Any, path: str) -> None:
        net = self.map
        edges = {"edge": np.arange(len(load)), "from": net.tails, "to": net.heads}
        save_table(load, path, {**edges, "length": net.lengths, "time": net.times, "load": load})

    def save_costs(self, cost: Any, path: str) -> None:
        if ending_of(path) in MAP_ENDINGS:
            self.save_maps(lambda: junction_features(self.map, cost))
        else:
            save_table(cost, path, self._cost_columns(cost))

    def cost_lines(self, cost: Any) -> Iterator[str]:
        return headed_lines(self._cost_columns(cost))

    def _cost_columns(self, cost: Any) -> dict[str, Any]:
        return {"junction": self.map.junctions, "time": cost}

    def _by_id(self, records: list[Record]) -> list[int]:
        ids = [_junction_id(record.fields[0], record.where) for record in records]
        known = set(self.map.junctions.tolist())
        for record, junction in zip(records, ids):
            if junction not in known:
                raise ValueError(f"{record.where}: {junction} is an unknown junction; expected one's id, or LAT,LON")
        return ids

    def _by_point(self, records: list[Record]) -> Spots:
        points = [
            [_degrees(field, f"{where}: the {name}") for name, field in zip(POINT_COLUMNS, fields)]
            for where, fields, _ in records
        ]
        return snapped(self.map, points, [record.where for record in records], self._options.within)


def _junction_id(text: str, where: str) -> int:
    number = whole_number_in(text)
    if number is None:
        raise ValueError(f"{where}: the junction is {shown(text) if text else 'empty'}; expected an id in plain digits")
    return number


def _degrees(text: str, what: str) -> float:
    number = _DEGREES.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if number is None:
        found = shown(text) if text else "empty"
        raise ValueError(f"{what} is {found}; expected signed decimal degrees, such as -8.61")
    return float(number[1].replace(",", "."))
