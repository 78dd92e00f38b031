"""`waycount count` and `waycount shortest`."""

import argparse
import os
import shutil
import sys
from typing import Any

import waycount as wc
from waycount._base.arguments import modulus_of
from waycount._base.errors import shown
from waycount._base.threads import thread_count
from waycount._cli.output import check_outputs, print_json, progress_bar, save_picture
from waycount._drawing.terminal import draw_text
from waycount._formats.reading import PathOrFile, read_array
from waycount._formats.rule_files import read_rules

PRESETS = {
    "city": wc.CITY,
    "pipe": wc.PIPE,
    "delannoy": wc.DELANNOY,
    "four-way": wc.FOUR_WAY,
    "eight-way": wc.EIGHT_WAY,
}


def run_count(options: argparse.Namespace) -> None:
    modulus_of(options.mod), thread_count(options.threads)
    grid, rules, ends = _problem(options)
    with progress_bar("counting") as bar:
        settings = {"threads": options.threads, "progress": bar, **ends}
        number = (
            wc.log_count(grid, rules, **settings) if options.log else wc.count(grid, rules, mod=options.mod, **settings)
        )
    text = str(number)
    if options.json:
        facts = {"log_count": number} if options.log else {"count": text, "mod": options.mod and str(options.mod)}
        print_json({**facts, "rows": len(grid), "columns": len(grid[0])})
    else:
        print(text)
    if options.show or options.plot:
        _draw(wc.routes(grid, rules, **ends), options)


def run_shortest(options: argparse.Namespace) -> None:
    if options.file == options.cost == "-":
        raise ValueError("the grid and --cost can't both come from standard input")
    grid, rules, ends = _problem(options)
    cost = None if options.cost is None else _read_costs(options.cost, grid.shape)
    best = wc.shortest(grid, rules, cost=cost, turn_cost=options.turn_cost, **ends)
    if options.json:
        print_json({"count": str(best.count), "cost": best.cost, "central": best.central().tolist() if best else None})
    else:
        print(f"count: {best.count}\ncost: {best.cost:.12g}")
    _draw(best, options)


def _source(name: str) -> PathOrFile:
    if name != "-":
        return name
    if sys.stdin is None:
        raise ValueError("standard input is closed; expected a FILE")
    if sys.stdin.isatty():
        print(f"Type the grid, then {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'}.", file=sys.stderr)
    return sys.stdin.buffer


def _problem(options: argparse.Namespace) -> tuple[Any, wc.Rules, dict[str, Any]]:
    check_outputs({"--plot": options.plot}, [options.file, options.rules, getattr(options, "cost", None)])
    rules = PRESETS.get(options.rules.lower().replace("_", "-"))
    if rules is None and not os.path.exists(options.rules):
        raise ValueError(f"--rules is {shown(options.rules)}; expected {', '.join(PRESETS)} or a JSON file that exists")
    rules = rules or read_rules(options.rules)
    if options.max_turns is not None:
        rules = rules.with_max_turns(options.max_turns)
    if options.turn_gap is not None:
        rules = rules.with_turn_gap(options.turn_gap)
    grid = wc.read_grid(_source(options.file), header=options.header)
    return grid, rules, {"start": options.start, "goal": options.goal, "heading": options.heading}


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


def _draw(routes: wc.Routes[Any], options: argparse.Namespace) -> None:
    if options.show:
        stream = sys.stderr if options.json else sys.stdout  # JSON has stdout to itself
        colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(draw_text(routes, shutil.get_terminal_size().columns, colour), file=stream)
    if options.plot:
        save_picture(routes, options.plot)
