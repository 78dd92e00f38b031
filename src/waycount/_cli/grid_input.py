"""The grid, the rules and the costs that a command's options name."""

import argparse
import os
import sys
from typing import Any

import waycount as wc
from waycount._base.errors import shown
from waycount._formats.reading import PathOrFile, read_array
from waycount._formats.rule_files import read_rules

PRESETS = {
    "city": wc.CITY,
    "pipe": wc.PIPE,
    "delannoy": wc.DELANNOY,
    "four-way": wc.FOUR_WAY,
    "eight-way": wc.EIGHT_WAY,
}


def grid_files(options: argparse.Namespace) -> list[str | None]:
    """The files that these options may name, which no output may overwrite."""
    return [options.file, options.rules, getattr(options, "cost", None)]


def grid_and_rules(options: argparse.Namespace) -> tuple[Any, wc.Rules]:
    if options.file == getattr(options, "cost", None) == "-":
        raise ValueError("the grid and --cost can't both come from standard input")
    rules = PRESETS.get(options.rules.lower().replace("_", "-"))
    if rules is None and not os.path.exists(options.rules):
        raise ValueError(f"--rules is {shown(options.rules)}; expected {', '.join(PRESETS)} or a JSON file that exists")
    rules = rules or read_rules(options.rules)
    if options.max_turns is not None:
        rules = rules.with_max_turns(options.max_turns)
    if options.turn_gap is not None:
        rules = rules.with_turn_gap(options.turn_gap)
    return wc.read_grid(_source(options.file), header=options.header), rules


def cost_settings(options: argparse.Namespace, shape: tuple[int, int]) -> dict[str, Any]:
    """The keywords that `shortest` and `GridMap` share."""
    cost = None if options.cost is None else _read_costs(options.cost, shape)
    return {"cost": cost, "turn_cost": options.turn_cost, "charge": options.charge}


def _source(name: str) -> PathOrFile:
    if name != "-":
        return name
    if sys.stdin is None:
        raise ValueError("standard input is closed; expected a FILE")
    if sys.stdin.isatty():
        print(f"Type the grid, then {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'}.", file=sys.stderr)
    return sys.stdin.buffer


def _read_costs(name: str, shape: tuple[int, int]) -> Any:
    """The grid's shape settles whether the first line is a header."""
    failures: list[Exception] = []
    for header in (None, False, True) if os.path.isfile(name) else (None,):
        try:
            costs = read_array(_source(name), header, floats=True)
        except wc.GridError as error:
            failures.append(error)
            continue
        if costs.shape == shape:
            return costs
        failures.append(wc.GridError(f"--cost {shown(name)} has the shape {costs.shape}; expected the grid's, {shape}"))
    raise failures[0]
