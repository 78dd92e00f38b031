"""A road network as the commands for many trips see it: its map, and how its places and loads are written."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from waycount._base.errors import printable, shown
from waycount._cli.output import ending_of, save_features
from waycount._cli.place_text import file_named_by, typed_place
from waycount._cli.road_input import open_network
from waycount._cli.tables import headed_lines, save_table
from waycount._drawing.geojson import Feature, junction_features
from waycount._places.files import read_place_file
from waycount._places.lists import Form, PlaceList
from waycount._roads.network import contents_of
from waycount._roads.snapping.given_points import PointError
from waycount._roads.snapping.shape_spots import are_points
from waycount._roads.street_data import require_geography

GRID_OPTIONS = (
    *("--rules", "--max-turns", "--turn-gap"),
    *("--cost", "--as-costs", "--elevation", "--turn-cost", "--charge"),
    *("--header", "--no-header", "--walls", "--passable"),
)
MAP_ENDINGS = (".geojson", ".gpkg")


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
        """What the map's calls take as places: junctions, `Spots` and lists of shapes. And the demand of each place."""
        places: list[Any] = []
        demand: list[float] = []
        for text in texts:
            listed = self.place_list(text, option, with_demand)
            places += self.checked(listed)
            demand += listed.demand
        return places, demand

    def place_list(self, text: str, option: str, with_demand: bool = False, id_column: str | None = None) -> PlaceList:
        """The places of one value of an option."""
        accepted = self.map._router.accepted
        path = file_named_by(text)
        if path is not None:
            listed = read_place_file(path, accepted, with_demand=with_demand, id_column=id_column)
        elif text.count(",") <= 1:
            listed = typed_place(text, Form.DEGREES if "," in text else Form.JUNCTIONS, option, accepted)
        else:
            raise ValueError(f"{option} is {shown(text)}; expected a junction's id, LAT,LON, or @FILE for a CSV")
        return listed._replace(within=self._options.within)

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

    def checked(self, listed: PlaceList) -> list[Any]:
        router = self.map._router
        if listed.form is Form.JUNCTIONS:
            return list(self.map.junctions[router.listed_junctions(listed)].tolist())
        if listed.form is Form.DEGREES:
            require_geography(contents_of(self.map).geography, f"{listed.where(0)}: LAT,LON")
        elif listed.form is Form.SHAPES and not are_points(listed):
            return [listed]
        try:
            return [router.snapped(listed)]
        except PointError as error:
            raise ValueError(f"{error} (see --within)" if error.is_far else str(error)) from None
