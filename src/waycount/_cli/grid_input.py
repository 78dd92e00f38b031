"""The grid, the rules and the costs that a command's options name."""

import argparse
import os
import re
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

import waycount as wc
from waycount._base.arguments import Cell
from waycount._base.errors import printable, shown
from waycount._cli.overwriting import Source
from waycount._cli.place_text import file_named_by
from waycount._formats.legend import legend_of
from waycount._formats.position import Position
from waycount._formats.reading import COSTS_OR_WALLS, PathOrFile, read_sheet, side_files
from waycount._formats.request import Sheet
from waycount._formats.rule_files import read_rules
from waycount._rules.automaton import cell_codes

PRESETS = {
    "city": wc.CITY,
    "pipe": wc.PIPE,
    "delannoy": wc.DELANNOY,
    "four-way": wc.FOUR_WAY,
    "eight-way": wc.EIGHT_WAY,
    "queen": wc.QUEEN,
}
_VALUE = re.compile(r"(?i)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


class GridInput(NamedTuple):
    grid: Any  # None where the costs are all there is
    cost: Any
    rules: wc.Rules
    letters: Mapping[str, list[Cell]]
    position: Position | None

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (self.cost if self.grid is None else self.grid).shape
        return rows, columns

    def cells_marked(self, letter: str, option: str) -> list[Cell]:
        if not self.letters.get(letter):
            others = f"one of {printable(' '.join(sorted(self.letters)))}, or " if self.letters else ""
            raise ValueError(f"{option} is {shown(letter)}, which marks no cell; expected {others}ROW,COLUMN")
        return self.letters[letter]


def input_files(options: argparse.Namespace) -> list[Source]:
    """The files that these options may name, which no output may overwrite."""
    files: list[Source] = [options.rules]
    for path in filter(None, (options.file, options.cost)):
        files += [sys.stdin] if path == "-" else [path, *side_files(path)]
    places = [place for ends in ("origins", "destinations") for place in getattr(options, ends, None) or ()]
    return [*files, *map(file_named_by, places)]


def read_input(options: argparse.Namespace) -> GridInput:
    if options.file == options.cost == "-":
        raise ValueError("the grid and --cost can't both come from standard input")
    rules = _rules(options)
    kinds = {"walls": _kind(options.walls, "--walls"), "passable": _kind(options.passable, "--passable")}
    if options.as_costs:
        legend = legend_of(**kinds)
        sheet = read_sheet(_source(options.file), costs=True, header=options.header, decimal=options.decimal)
        grid, cost = legend and legend.codes_of_values(sheet.values, printable(options.file)), _as_stored(sheet)
    else:
        sheet = read_sheet(_source(options.file), costs=False, header=options.header, may_map=True, **kinds)
        grid, cost = sheet.values, None
        if sheet.position:
            _check_codes(grid, rules, printable(options.file))
    position = sheet.position
    if options.cost is not None:
        costs = _read_costs(options.cost, sheet, options.decimal)
        cost = _as_stored(costs)
        if position is None:
            position = costs.position
        elif costs.position and not position.crs:
            position = position._replace(crs=costs.position.crs)
    return GridInput(grid, cost, rules, sheet.letters, position)


def cost_settings(options: argparse.Namespace, given: GridInput) -> dict[str, Any]:
    """The keywords that `shortest` and `GridMap` share."""
    return {"cost": given.cost, "turn_cost": options.turn_cost, "charge": options.charge}


def _rules(options: argparse.Namespace) -> wc.Rules:
    rules = PRESETS.get(options.rules.lower().replace("_", "-"))
    if rules is None and not os.path.exists(options.rules):
        raise ValueError(f"--rules is {shown(options.rules)}; expected {', '.join(PRESETS)} or a JSON file that exists")
    rules = rules or read_rules(options.rules)
    if options.max_turns is not None:
        rules = rules.with_max_turns(options.max_turns)
    if options.turn_gap is not None:
        rules = rules.with_turn_gap(options.turn_gap)
    return rules


def _kind(texts: list[str] | None, option: str) -> Any:
    """Numbers are values, and anything else is characters."""
    if texts is None:
        return None
    if not all(texts):
        raise ValueError(f"{option} is empty; expected characters, such as '#X', or values, such as 1,2")
    words = [word for text in texts for word in re.split(r"\s*,\s*|(?<=\d)\s+(?=[-+\d])", text)]
    if all(map(_VALUE.fullmatch, words)):
        return [int(word) if word.lstrip("+-").isdigit() else float(word) for word in words]
    return "".join(texts)


def _source(name: str) -> PathOrFile:
    if name != "-":
        return name
    if sys.stdin is None:
        raise ValueError("standard input is closed; expected a FILE")
    if sys.stdin.isatty():
        print(f"Type the grid, then {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'}.", file=sys.stderr)
    return sys.stdin.buffer


def _read_costs(name: str, grid: Sheet, decimal: str | None) -> Sheet:
    rows, columns = shape = grid.values.shape
    costs = read_sheet(_source(name), costs=True, shape=(rows, columns), decimal=decimal)
    if costs.values.shape != shape:
        raise wc.GridError(f"--cost {shown(name)} has the shape {costs.values.shape}; expected the grid's, {shape}")
    if grid.position and costs.position and (difference := costs.position.difference_from(grid.position, shape)):
        remedy = "resample it onto the grid's cells, as gdalwarp does"
        raise wc.GridError(f"--cost {shown(name)} lies apart from the grid: {difference}; {remedy}")
    return costs


def _as_stored(costs: Sheet) -> Any:
    """A search keeps 7 digits of a float32, so that its ties hold."""
    return costs.values.astype(np.float32) if costs.single else costs.values


def _check_codes(raster: Any, rules: wc.Rules, name: str) -> None:
    """Whole costs pass for cell codes, until the rules are known."""
    if (is_unknown := np.isin(np.arange(256), cell_codes(rules), invert=True)[raster]).any():
        row, column = divmod(int(is_unknown.argmax()), raster.shape[1])
        found = f"row {row}, column {column} is {raster[row, column]}, which is no cell code of these rules"
        raise wc.GridError(f"{name}: {found}; {COSTS_OR_WALLS}")
