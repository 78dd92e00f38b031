"""`waycount count` and `waycount shortest`."""

import argparse
import shutil
import sys
from typing import Any

import waycount as wc
from waycount._base.arguments import Cell, modulus_of
from waycount._base.errors import shown
from waycount._base.threads import thread_count
from waycount._cli.grid_input import GridInput, cost_settings, input_files, map_of, read_input
from waycount._cli.output import check_outputs, print_json, progress_bar, save_picture
from waycount._cli.standard_output import colouring
from waycount._drawing.terminal import draw_text


def run_count(options: argparse.Namespace) -> None:
    # Bad options are refused before the grid is read.
    modulus_of(options.mod)
    thread_count(options.threads)
    given, ends = _problem(options)
    grid, rules = given.grid, given.rules
    with progress_bar("counting") as bar:
        settings = {"threads": options.threads, "progress": bar, **ends}
        if options.log:
            number: float = wc.log_count(grid, rules, **settings)
        else:
            number = wc.count(grid, rules, mod=options.mod, **settings)
    text = str(number)
    if options.json:
        modulus = None if options.mod is None else str(options.mod)
        facts = {"log_count": number} if options.log else {"count": text, "mod": modulus}
        print_json({**facts, "rows": len(grid), "columns": len(grid[0])})
    else:
        print(text)
    if options.show or options.plot:
        _draw(wc.routes(grid, rules, **ends), options)


def run_shortest(options: argparse.Namespace) -> None:
    given, ends = _problem(options)
    if given.position is None:
        best = wc.shortest(given.grid, given.rules, **cost_settings(options, given), **ends)
    else:
        best = map_of(options, given).shortest(**ends)
    if options.json:
        print_json({"count": str(best.count), "cost": best.cost, "central": best.central().tolist() if best else None})
    else:
        print(f"count: {best.count}\ncost: {best.cost:.12g}")
    _draw(best, options)


def _problem(options: argparse.Namespace) -> tuple[GridInput, dict[str, Any]]:
    check_outputs({"--plot": options.plot}, input_files(options))
    given = read_input(options)
    start, goal = _end(given, options.start, "--start"), _end(given, options.goal, "--goal")
    return given, {"start": start, "goal": goal, "heading": options.heading}


def _end(given: GridInput, place: Cell | str, option: str) -> Cell:
    if not isinstance(place, str):
        return place
    cell, *others = given.cells_marked(place, option)
    if others:
        found = "{} cells, first {},{} and {},{}".format(len(others) + 1, *cell, *others[0])
        raise ValueError(f"{option} is {shown(place)}, which marks {found}; expected one cell")
    return cell


def _draw(routes: wc.Routes[Any], options: argparse.Namespace) -> None:
    if options.show:
        stream = sys.stderr if options.json else sys.stdout  # JSON has stdout to itself
        with colouring(stream) as colour:
            print(draw_text(routes, shutil.get_terminal_size().columns, colour), file=stream)
    if options.plot:
        save_picture(routes, options.plot)
