"""All the cheapest routes, under any rules."""

import math

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import BOTTOM_RIGHT, TOP_LEFT, Cell, cell_in, real_number
from waycount._base.errors import GridError, RulesError, shown
from waycount._base.memory import require_memory
from waycount._grids.bands import Band
from waycount._grids.base import Grid, GridLike, refuse_cell
from waycount._grids.wrapping import grid_with_floats
from waycount._navigation.board import Board
from waycount._navigation.frame import Frame, copy_cells
from waycount._navigation.moves import moves_across
from waycount._navigation.search import cheapest_routes
from waycount._navigation.source import GridSource
from waycount._navigation.units import COST_UNITS, LARGEST_COST, LENGTH_UNITS, LONGEST_LENGTH, length_of
from waycount._routes.route_set import Routes
from waycount._rules.automaton import WALL, checked_rules, fitted, is_forward
from waycount._rules.presets import FOUR_WAY
from waycount._rules.rules import Rules
from waycount._rules.sizes import cached_for_rules

BYTES_PER_NODE = 64  # the search's arrays, and a graph that may hold most of its nodes


def shortest(
    grid: GridLike | None,
    rules: Rules = FOUR_WAY,
    *,
    cost: GridLike | None = None,
    turn_cost: float = 0,
    start: Cell = TOP_LEFT,
    goal: Cell = BOTTOM_RIGHT,
    heading: str | None = None,
) -> Routes[NDArray[np.int64]]:
    """Return all the cheapest routes from `start` to `goal`, with ties decided in integers.

    A move costs its length times `cost` at the cell it lands on (1 by default; inf is a wall), plus
    `turn_cost` if it turns. Costs are taken to six decimals. They must be positive, unless the rules
    are forward. With `cost`, `grid` may be None for all open. The other arguments are those of `count`.
    """
    given, given_costs = grid_with_floats(grid, cost, "cost")
    shape = given.shape
    rules = fitted(checked_rules(rules, heading), shape)
    start, goal = cell_in(shape, start, "start"), cell_in(shape, goal, "goal")
    forward = is_forward(rules)
    _check_lengths(rules)
    turn_units = _turn_units(turn_cost, forward)
    frame = Frame.around(shape, rules)

    def require(states: int) -> None:
        cheaper = "fewer moves and no turn limits need less" if states > 1 else "a part of the grid needs less"
        size = frame.size * (states * BYTES_PER_NODE + (1 if cost is None else 9))
        require_memory(size, f"shortest on {shape[0]} x {shape[1]} cells", cheaper)

    forgetful = heading is None and turn_units == 0 and _only_forbids_reversing(rules)
    require(moves_across(rules, frame, heading, forgetful=forgetful).states)
    moves = moves_across(rules, frame, heading, forgetful=forgetful and _has_only_walls(frame, given))
    require(moves.states)
    cells, _ = copy_cells(frame, given, None, rules)
    costs, least = (None, COST_UNITS) if given_costs is None else _copy_costs(frame, given_costs, cells, forward)
    board = Board(cells, moves, frame.place(start), frame.place(goal))
    keys = None if forward else _keys(rules, least)
    try:
        graph, total = cheapest_routes(board, moves, costs, turn_units, frame.pitch, keys)
    except OverflowError:
        raise GridError(
            "cost is too large: a route's total is over 4e19, or over 7e16 times the cheapest move, and"
            " ties could not be decided exactly; scale the costs and lengths down, or bring them closer together"
        ) from None
    source = GridSource(graph, frame, cells, start, goal)
    source.cost = math.inf if total is None else total / (COST_UNITS * LENGTH_UNITS)
    return Routes(source)


@cached_for_rules
def _only_forbids_reversing(rules: Rules) -> bool:
    """If so, on plain cells the last move doesn't matter: a route that reverses is never among the cheapest."""
    if rules.first is not None or rules.max_turns is not None or rules.turn_gap > 1:
        return False
    return all(
        rules.moves[name].step == (-move.step[0], -move.step[1])
        for move in rules.moves.values()
        if move.then is not None
        for name in rules.moves.keys() - move.then
    )


@cached_for_rules
def _check_lengths(rules: Rules) -> None:
    for name, move in rules.moves.items():
        if length_of(move) == 0 or (move.length or 0) > LONGEST_LENGTH:
            size = "large" if length_of(move) else "small"
            raise RulesError(f"move {shown(name)} has the length {move.length}, too {size}; expected 1e-6 to 1e6")


@cached_for_rules
def _keys(rules: Rules, least_cost: int) -> tuple[int, int, int]:
    """The shift from totals to the search's keys, and its estimate per cell of an offset's long and short side.

    The two rates make a norm that no move beats. The estimate takes 15/16 of it, and the cheapest
    move is worth 32 keys or more; so a move gains two keys, of which rounding loses one at most.
    """
    moves = [(length_of(move) * least_cost, *sorted(map(abs, move.step))) for move in rules.moves.values()]
    per_long = min(cost // long for cost, _, long in moves)
    per_short = min([per_long] + [(cost - per_long * long) // short for cost, short, long in moves if short])
    shift = min(moves)[0].bit_length() - 6
    return shift, per_long * 15 >> (shift + 4), per_short * 15 >> (shift + 4)


def _has_only_walls(frame: Frame, grid: Grid) -> bool:
    return all(Band(grid, None, (0, WALL), first, end).first_bad_row() < 0 for first, end in frame.bands())


def _turn_units(turn_cost: float, forward: bool) -> int:
    cost = real_number(turn_cost, "turn_cost")
    if not abs(cost) <= LARGEST_COST:
        raise ValueError(f"turn_cost is {cost}, too large or no number; expected one within +-{LARGEST_COST:g}")
    if cost < 0 and not forward:
        raise ValueError(f"turn_cost is {cost}; expected 0 or more, since the rules are not forward")
    return math.floor(cost) * COST_UNITS + round(cost % 1 * COST_UNITS)


def _copy_costs(frame: Frame, given: Grid, cells: NDArray[np.uint8], forward: bool) -> tuple[NDArray[np.int64], int]:
    """Return the costs in millionths and the least of them; make each inf a wall in `cells`."""
    costs, least = np.zeros(frame.size, np.int64), 2**62
    for first, end in frame.bands():
        rows = np.array(given.band(first, end), np.float64)
        walls = rows == np.inf
        rows[walls] = LARGEST_COST
        expected = f"a number, not too large: within +-{LARGEST_COST:g}, or inf for a wall"
        _refuse_any(~(abs(rows) <= LARGEST_COST), rows, first, expected)
        # The whole part goes on its own, as its millionths may not fit a double.
        whole = np.floor(rows)
        units = whole.astype(np.int64) * COST_UNITS + np.rint((rows - whole) * COST_UNITS).astype(np.int64)
        if not forward:
            _refuse_any(units <= 0, rows, first, "a positive cost, 1e-6 or more, since the rules are not forward")
        frame.inside(costs)[first:end] = units
        frame.inside(cells)[first:end][walls] = WALL
        least = min(least, int(units.min()))
    return costs, least


def _refuse_any(bad: NDArray[np.bool_], rows: NDArray[np.float64], first: int, expected: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0].tolist()
        refuse_cell("cost", (first + row, column), rows[row, column], expected)
