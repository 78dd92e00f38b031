"""The command line's arguments."""

import argparse
import math
import re
from typing import Any, NoReturn

from waycount import __version__
from waycount._base.errors import shown

EXAMPLES = {
    "count": """\
  waycount count city.txt --mod 20170805
  waycount count house.txt --rules pipe
  waycount count grid.csv --max-turns 3 --plot routes.png
  printf '0 0 0\\n0 2 0\\n' | waycount count""",
    "shortest": """\
  waycount shortest maze.txt --start S --goal E --show
  waycount shortest Berlin.map --rules eight-way --start 174,78 --goal 73,243
  waycount shortest grid.csv --cost terrain.csv --turn-cost 0.5 --json""",
    "road": """\
  waycount road porto.osm.pbf --from 41.158,-8.629 --to 41.146,-8.611 --plot trip.png
  waycount road porto.osm.pbf --profile bike --save porto.wcnet
  waycount road porto.wcnet --from 41.158,-8.629 --to 41.146,-8.611 --fastest --geojson trip.geojson""",
    "flows": """\
  waycount flows floor.txt --to 0,12 --to 30,0 --nearest --plot crowd.png
  waycount flows land.csv --cost terrain.csv --from @herds.csv --to @water.csv --walks --theta 0.5 --out load.npy
  waycount flows resistance.tif --as-costs --from @herds.csv --to @water.csv --out corridors.tif
  waycount flows porto.wcnet --to @hospitals.csv --nearest --geojson load.geojson""",
    "matrix": """\
  waycount matrix floor.txt --from @desks.csv --to 0,12 --to 30,0
  waycount matrix Berlin.map --rules eight-way --from @stops.csv --threads -1 --out costs.npy
  waycount matrix porto.osm.pbf --from 41.158,-8.629 --to @shops.csv --out seconds.csv
  waycount matrix porto.wcnet --from @homes.gpkg --to @shops.gpkg --id name --k 3 --paths --out trips.gpkg""",
    "field": """\
  waycount field resistance.tif --as-costs --from @patches.gpkg --out distance.tif
  waycount field heights.tif --elevation heights.tif --to @huts.geojson --limit 7200 --plot seconds.png
  waycount field porto.wcnet --to @hospitals.csv --limit 600 --out seconds.geojson
  waycount field porto.wcnet --from @stations.csv --areas 300,600,900 --out areas.gpkg""",
    "circuit": """\
  waycount circuit resistance.tif --as-costs --places @patches.gpkg --out current.tif
  waycount circuit resistance.asc --as-costs --places @points.csv --mean conductance --plot current.png""",
    "info": "  waycount info",
}
CIRCUIT_PRESETS = "four-way|eight-way|queen"
COST_PRESETS = f"{CIRCUIT_PRESETS}|sixteen-way"
ON_LAND = "with --elevation, or with costs from a raster that has a position"
DASHED_VALUES = {
    **dict.fromkeys(("--start", "--goal", "--from", "--to", "--places"), r"-[\d.]"),
    **dict.fromkeys(("--walls", "--passable"), r"-(?!-\w|-$)"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def _typed(convert: Any, expected: str) -> Any:
    def checked(text: str) -> Any:
        try:
            return convert(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"found {shown(text)}; expected {expected}") from None

    return checked


def _pair(text: str, number: type) -> tuple[Any, Any]:
    first, second = text.strip("() ").split(",")
    return number(first), number(second)


def _from_zero(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(text)
    return float(text)


def _from_one(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _limits_in(text: str) -> list[float]:
    """The 000 of 1,000 is no limit of its own."""
    if re.search(r",0[0-9]", text):
        raise ValueError(text)
    return [_from_zero(part) for part in text.split(",")]


_limit = _typed(_from_zero, "a number from 0")
_limits = _typed(_limits_in, "numbers from 0 with commas between them, such as 300,600,1200")
_count = _typed(_from_one, "a whole number from 1")
_integer = _typed(int, "a whole number")
_number = _typed(float, "a number")
_cell = _typed(
    lambda text: text if len(text) == 1 and text.isalpha() else _pair(text, int),
    "ROW,COLUMN, such as 0,0 or -1,-1, or a letter in the drawing",
)
_junction = _typed(lambda text: _pair(text, float) if "," in text else int(text), "a junction's id, or LAT,LON")


def _add_outputs(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print a JSON object, with the count as a string")
    command.add_argument("--plot", metavar="FILE", help="save a picture of the routes (.png, .svg, .pdf, ...)")


def _add_grid_options(command: argparse.ArgumentParser, presets: str, others: str = "") -> None:
    add = command.add_argument
    default = presets.partition("|")[0]
    usual = f"{default}; queen {ON_LAND}" if presets in (COST_PRESETS, CIRCUIT_PRESETS) else default
    about = f"the grid: text, CSV, JSON, .npy, .map, a picture or a raster; - or none is stdin{others}"
    add("file", metavar="FILE", nargs="?", help=about)
    add("--rules", metavar=f"{presets}|FILE", help=f"a preset or a JSON file (default: {usual})")
    add("--max-turns", metavar="K", type=_integer, help="the most turns a route may make")
    add("--turn-gap", metavar="N", type=_integer, help="the fewest moves from one turn to the next")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a doubtful first line, or other margin, is no cells",
    )
    add = command.add_mutually_exclusive_group().add_argument
    listed = "characters, such as '#X', or values, such as 1,2"
    add("--walls", metavar="LIST", action="append", help=f"the walls' {listed}; all else is open")
    add("--passable", metavar="LIST", action="append", help="the same for open cells; all else is wall")
    command.set_defaults(usual_rules=default, cost=None, as_costs=False, elevation=None, decimal=None, charge=None)


def _add_one_trip_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--start", metavar="R,C", type=_cell, default=(0, 0), help="row and column from 0, or a letter (default: 0,0)")
    add("--goal", metavar="R,C", type=_cell, default=(-1, -1), help="negative counts from the end (default: -1,-1)")
    add("--heading", metavar="MOVE", help="the move by which the route arrived at the start")
    add("--show", action="store_true", help="draw the routes in the terminal")
    _add_outputs(command)


def _add_cost_options(command: argparse.ArgumentParser) -> None:
    add = command.add_mutually_exclusive_group().add_argument
    add("--cost", metavar="FILE", help="each cell's cost, in a file of the grid's shape")
    add("--as-costs", action="store_true", help="the grid's own file holds the costs")
    add = command.add_argument
    heights = "each cell's height in metres, which turns lengths into seconds of walking; it may be the grid's own file"
    add("--elevation", metavar="FILE", help=heights)
    add("--decimal", metavar="MARK", choices=(".", ","), help="the costs' decimal mark; the other groups thousands")
    add("--turn-cost", metavar="X", type=_number, default=0, help="added per turn")
    charges = "a move pays for the cell it lands on, or the mean of that and the cell it leaves"
    add("--charge", choices=("landing", "mean"), help=f"{charges} (default: landing; mean {ON_LAND})")


def _add_road_options(command: argparse.ArgumentParser) -> None:
    about = "who travels the roads of an OpenStreetMap file (default: car)"
    command.add_argument("--profile", choices=("car", "bike", "foot"), help=about)
    about = "on roads, the furthest that a LAT,LON may lie from one (default: 1000)"
    command.add_argument("--within", metavar="METRES", type=_limit, default=1000, help=about)


def _add_threads(command: argparse.ArgumentParser) -> None:
    command.add_argument("--threads", metavar="N", type=_integer, default=1, help="-1 is every core (default: 1)")


def _add_ends(add: Any, defaults: dict[str, str] | None) -> None:
    """An end that `defaults` leaves out is required."""
    for flag, name in (("--from", "origins"), ("--to", "destinations")):
        about = f"the {name}: R,C or a letter on a grid, ID or LAT,LON on roads, or @FILE for a CSV of them"
        about += " or, on a raster that has a position, a vector file; may repeat"
        if defaults and flag in defaults:
            about += f" (default: {defaults[flag]})"
        is_required = defaults is not None and flag not in defaults
        add(flag, dest=name, metavar="PLACE", action="append", required=is_required, help=about)


def _add_map_options(command: argparse.ArgumentParser, endings: str) -> None:
    _add_grid_options(command, COST_PRESETS, ". Or roads: an OpenStreetMap file or a saved network")
    _add_cost_options(command)
    _add_road_options(command)
    command.add_argument("--out", metavar="FILE", help=f"save the result ({endings}; on roads also .geojson or .gpkg)")
    command.set_defaults(threads=1, geojson=None, plot=None)


def _add_many_trip_options(command: argparse.ArgumentParser, defaults: dict[str, str], endings: str) -> None:
    _add_ends(command.add_argument, defaults)
    _add_map_options(command, endings)
    _add_threads(command)
    command.add_argument(
        "--geojson", metavar="FILE", help="on roads, save the result as lines on a map (.geojson or .gpkg)"
    )


def _add_walk_options(command: argparse.ArgumentParser, about_theta: str) -> None:
    add = command.add_argument
    add("--walks", action="store_true", help="spread each trip over all walks, in place of its cheapest routes")
    add("--theta", metavar="X", type=_number, help=about_theta)
    about = "a walk's chance of each move (default: conductance on a grid, uniform on roads)"
    add("--prior", choices=("conductance", "uniform", "none"), help=about)


def _build() -> _Parser:
    style: Any = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    first_examples = "\n".join(text.partition("\n")[0] for text in EXAMPLES.values())
    about = "Count routes on grids and roads, where the allowed move depends on your heading."
    parser = _Parser(prog="waycount", description=about, epilog=f"examples:\n{first_examples}", **style)
    parser.add_argument("--version", action="version", version=f"waycount {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, module: str, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about, epilog=f"examples:\n{EXAMPLES[name]}", **style)
        added.set_defaults(module=module)
        return added

    count = command("count", "grids", "count the routes across a grid")
    _add_grid_options(count, "city|pipe|delannoy")
    _add_one_trip_options(count)
    number = count.add_mutually_exclusive_group()
    number.add_argument("--mod", metavar="M", type=_integer, help="count modulo M (default: the exact count)")
    number.add_argument("--log", action="store_true", help="print the natural log of the count")
    _add_threads(count)

    shortest = command("shortest", "grids", "count the cheapest routes, in any direction")
    _add_grid_options(shortest, COST_PRESETS)
    _add_one_trip_options(shortest)
    _add_cost_options(shortest)

    road = command("road", "road", "count the efficient routes on a road network")
    add = road.add_argument
    add("file", metavar="FILE", help="an OpenStreetMap file (PBF or XML), or a saved network")
    add("--from", dest="origin", metavar="ID|LAT,LON", type=_junction, help="the origin")
    add("--to", dest="destination", metavar="ID|LAT,LON", type=_junction, help="the destination")
    add("--fastest", action="store_true", help="count only the routes tied for the least time")
    add("--save", metavar="FILE", help="prepare the network and save it (.wcnet); --from and --to may then be left out")
    add("--geojson", metavar="FILE", help="write the streets that routes use, with their shares (.geojson or .gpkg)")
    _add_road_options(road)
    _add_outputs(road)

    flows = command("flows", "trips", "add up where many trips go")
    _add_many_trip_options(
        flows, {"--from": "every open cell, or every junction"}, ".csv or .npy; on a grid also .asc or .tif"
    )
    add = flows.add_argument
    add("--nearest", action="store_true", help="each origin makes one trip, to its nearest destination")
    _add_walk_options(flows, "weigh each walk, or without --walks each efficient route, by exp(-X * cost)")
    add("--plot", metavar="FILE", help="save a picture of the loads (.png, .svg, .pdf, ...)")

    matrix = command("matrix", "trips", "find the least cost from each origin to each destination")
    _add_many_trip_options(matrix, {"--to": "the origins"}, ".csv or .npy")
    _add_walk_options(matrix, "with --walks, weigh each by exp(-X * cost)")
    add = matrix.add_argument
    add("--id", metavar="COLUMN", help="list the trips as origin,destination,cost, named by this column of each @FILE")
    add("--limit", metavar="X", type=_limit, help="list only the trips that cost this much or less")
    add("--k", metavar="K", type=_count, help="list only each origin's K cheapest trips")
    add("--paths", action="store_true", help="the lines of a .geojson or .gpkg follow the routes; also on a raster")

    field = command("field", "trips", "find the least cost between every place and the nearest of some")
    _add_ends(field.add_mutually_exclusive_group(required=True).add_argument, None)
    _add_map_options(field, ".csv or .npy; on a grid also .asc or .tif")
    add = field.add_mutually_exclusive_group().add_argument
    add("--limit", metavar="X", type=_limit, default=math.inf, help="a place that costs more is not reached")
    about = "save the area within each of these costs as a polygon, to a .geojson or .gpkg; also on a raster"
    add("--areas", metavar="X,Y,...", type=_limits, help=about)
    field.add_argument("--plot", metavar="FILE", help="save a picture of the costs (.png, .svg, .pdf, ...)")

    circuit = command("circuit", "trips", "find the resistances between places, and map the current")
    add = circuit.add_argument
    about = "R,C, a letter, or @FILE for a CSV or, on a raster that has a position, a vector file; may repeat"
    add("--places", metavar="PLACE", action="append", required=True, help=about)
    about = "neighbours are joined by the mean of their resistances, or of their conductances (default: resistance)"
    add("--mean", choices=("resistance", "conductance"), default="resistance", help=about)
    add("--out", metavar="FILE", help="save the current, summed over all pairs (.csv, .npy, .asc or .tif)")
    add("--plot", metavar="FILE", help="save a picture of the current (.png, .svg, .pdf, ...)")
    _add_grid_options(circuit, CIRCUIT_PRESETS)
    _add_cost_options(circuit)
    _add_threads(circuit)
    circuit.set_defaults(geojson=None)

    command("info", "info", "show the version, the back ends and the limits")
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    # argparse would take a value such as -1,-1 or -|+ for an option.
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in DASHED_VALUES and re.match(DASHED_VALUES[joined[-1]], argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    options = _build().parse_args(joined)
    # A value can't tell whether it was given or is the default.
    options.flags = {argument.partition("=")[0] for argument in joined if argument.startswith("--")}
    if "usual_rules" in options:
        options.names_file = options.file is not None
        if not options.names_file:
            options.file = "-"
    return options
