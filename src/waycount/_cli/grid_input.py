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
from waycount._cli.overwriting import Source, is_same_file
from waycount._cli.place_text import file_named_by
from waycount._formats.legend import legend_of
from waycount._formats.position import Position
from waycount._formats.reading import COSTS_OR_WALLS, PathOrFile, read_sheet, side_files
from waycount._formats.request import Sheet
from waycount._formats.rule_files import read_rules
from waycount._formats.vectors import vector_side_files
from waycount._landscapes.layers import Layer, shared_position
from waycount._rules.automaton import WALL, cell_codes

PRESETS = {
    "city": wc.CITY,
    "pipe": wc.PIPE,
    "delannoy": wc.DELANNOY,
    "four-way": wc.FOUR_WAY,
    "eight-way": wc.EIGHT_WAY,
    "queen": wc.QUEEN,
    "sixteen-way": wc.SIXTEEN_WAY,
}
IN_CELLS = "measure in cells by giving the values as .npy or CSV"
_VALUE = re.compile(r"(?i)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


class GridInput(NamedTuple):
    grid: Any  # None where the costs or the heights are all there is
    cost: Any
    elevation: Any
    rules: wc.Rules
    charge: str
    letters: Mapping[str, list[Cell]]
    position: Position | None
    shape: tuple[int, int]

    def open_cells(self) -> Any:
        is_open = self.grid is None or self.grid != WALL
        for layer in (self.cost, self.elevation):
            if layer is not None:
                is_open &= np.isfinite(layer)
        return is_open

    def cells_marked(self, letter: str, option: str) -> list[Cell]:
        if not self.letters.get(letter):
            others = f"one of {printable(' '.join(sorted(self.letters)))}, or " if self.letters else ""
            raise ValueError(f"{option} is {shown(letter)}, which marks no cell; expected {others}ROW,COLUMN")
        return self.letters[letter]


def input_files(options: argparse.Namespace) -> list[Source]:
    """The files that these options may name, which no output may overwrite."""
    files: list[Source] = [options.rules]
    for path in filter(None, (options.file, options.cost, options.elevation)):
        files += [sys.stdin] if path == "-" else [path, *side_files(path)]
    places = [place for ends in ("origins", "destinations") for place in getattr(options, ends, None) or ()]
    for path in filter(None, map(file_named_by, places)):
        files += [path, *vector_side_files(path)]
    return files


def read_input(options: argparse.Namespace) -> GridInput:
    _let_a_layer_stand_alone(options)
    names = {"the grid": options.file, "--cost": options.cost, "--elevation": options.elevation}
    piped = [what for what, name in names.items() if name == "-"]
    if len(piped) > 1:
        raise ValueError(f"{piped[0]} and {piped[1]} can't both come from standard input")
    rules = _rules(options, options.usual_rules)
    first, grid, own = _read_file(options, rules)
    rows, columns = first.values.shape
    sheets = {own: first}
    for option in ("--cost", "--elevation"):
        if names[option] is not None and option not in sheets:
            sheets[option] = _read_layer(option, names[option], (rows, columns), options.decimal)
    layers = [
        Layer(f"{what} {shown(options.file if what == own else names[what])}", None, (rows, columns), sheet.claim)
        for what, sheet in sheets.items()
        if sheet.claim
    ]
    is_placed = any(sheet.position for sheet in sheets.values())
    # A count has no lengths, so it needs no position.
    position = shared_position(layers, None, None) if is_placed and options.command != "count" else None
    costs, heights = sheets.get("--cost"), sheets.get("--elevation")
    if heights and position is None:
        expected = "expected a raster with a position, such as a GeoTIFF"
        raise wc.GridError(f"--elevation {shown(options.elevation)} gives no size of a cell, so no slopes; {expected}")
    is_land = bool(heights or (costs and costs.position))
    if is_land and options.rules is None:
        rules = _rules(options, "queen")
    charge = options.charge or ("mean" if is_land else "landing")
    cost = _as_stored(costs) if costs else None
    elevation = _as_stored(heights) if heights else None
    return GridInput(grid, cost, elevation, rules, charge, first.letters, position, (rows, columns))


def _let_a_layer_stand_alone(options: argparse.Namespace) -> None:
    """With no FILE and nothing piped in, the costs or the heights take its place."""
    layers = options.cost, options.elevation
    wants_file = options.names_file or options.as_costs or options.walls or options.passable
    if wants_file or not any(layers) or "-" in layers:
        return
    stdin: Any = sys.stdin
    if stdin is None or stdin.isatty() or not stdin.buffer.peek(1):
        options.file = options.cost or options.elevation
        options.as_costs = bool(options.cost)


def cost_settings(options: argparse.Namespace, given: GridInput) -> dict[str, Any]:
    """The keywords that `shortest` and `GridMap` share."""
    return {"cost": given.cost, "turn_cost": options.turn_cost, "charge": given.charge}


def map_of(options: argparse.Namespace, given: GridInput) -> wc.GridMap:
    if given.position is None:
        return wc.GridMap(given.grid, given.rules, **cost_settings(options, given))
    _require_measurable(given)
    sheets = given.grid, given.cost, given.elevation
    return wc.Landscape._of_sheets(*sheets, given.position, given.rules, options.turn_cost, given.charge)


def _require_measurable(given: GridInput) -> None:
    """What only a grid with no position may have."""
    for name, move in given.rules.moves.items():
        if move.length is not None:
            cause = "but a raster with a position is measured on the ground"
            raise wc.RulesError(f"the move {shown(name)} has its own length, {cause}; remove that, or {IN_CELLS}")
    if given.cost is None:
        return
    is_free = given.cost <= 0
    if is_free.any():
        is_free &= given.open_cells()
    if is_free.any():
        row, column = divmod(int(is_free.argmax()), given.shape[1])
        found = f"cost has {given.cost[row, column]:g} at row {row}, column {column}"
        remedy = f"change it, make it a wall or, under forward rules, {IN_CELLS}"
        raise wc.GridError(f"{found}; a raster with a position needs positive costs, so {remedy}")


def _read_file(options: argparse.Namespace, rules: wc.Rules) -> tuple[Sheet, Any, str]:
    """FILE, the cell codes that it gives, and what its values are."""
    name = printable(options.file)
    kinds = {"walls": _kind(options.walls, "--walls"), "passable": _kind(options.passable, "--passable")}
    if options.as_costs or (options.file != "-" and is_same_file(options.file, options.elevation)):
        legend = legend_of(**kinds)
        sheet = read_sheet(_source(options.file), costs=True, header=options.header, decimal=options.decimal)
        grid = None if legend is None else legend.codes_of_values(sheet.values, name)
        return sheet, grid, "--cost" if options.as_costs else "--elevation"
    sheet = read_sheet(_source(options.file), costs=False, header=options.header, may_map=True, **kinds)
    if sheet.position:
        _check_codes(sheet.values, rules, name)
    return sheet, sheet.values, "the grid"


def _rules(options: argparse.Namespace, default: str) -> wc.Rules:
    name = default if options.rules is None else options.rules
    rules = PRESETS.get(name.lower().replace("_", "-"))
    if rules is None:
        if not os.path.exists(name):
            raise ValueError(f"--rules is {shown(name)}; expected {', '.join(PRESETS)} or a JSON file that exists")
        rules = read_rules(name)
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


def _read_layer(option: str, name: str, shape: tuple[int, int], decimal: str | None) -> Sheet:
    layer = read_sheet(_source(name), costs=True, shape=shape, decimal=decimal)
    if layer.values.shape != shape:
        raise wc.GridError(f"{option} {shown(name)} has the shape {layer.values.shape}; expected the grid's, {shape}")
    return layer


def _as_stored(costs: Sheet) -> Any:
    """A search keeps 7 digits of a float32, so that its ties hold."""
    return costs.values.astype(np.float32, copy=False) if costs.single else costs.values


def _check_codes(raster: Any, rules: wc.Rules, name: str) -> None:
    """Whole costs pass for cell codes, until the rules are known."""
    is_unknown_code = np.isin(np.arange(256), cell_codes(rules), invert=True)
    is_unknown = is_unknown_code[raster]
    if is_unknown.any():
        row, column = divmod(int(is_unknown.argmax()), raster.shape[1])
        found = f"row {row}, column {column} is {raster[row, column]}, which is no cell code of these rules"
        raise wc.GridError(f"{name}: {found}; {COSTS_OR_WALLS}")
