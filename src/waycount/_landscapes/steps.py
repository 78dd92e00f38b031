"""The `lengths` of a landscape's moves: metres, or with an elevation the seconds of a walk."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._grid_search.lengths import view_of
from waycount._grid_search.packed import Codes, PackedLengths, bands_of, packed, packed_exponent, unpacked
from waycount._grid_search.priced_grid import PricedGrid
from waycount._landscapes.distances import Distances, Floats, Lattice
from waycount._landscapes.speeds import SLOWEST_PACE, Speed, paces_on
from waycount._rules.rules import Move, Rules


class Relief(NamedTuple):
    heights: NDArray[Any]
    up: float  # the metres in a unit of height
    speed: Speed | None


def require_no_jumps(rules: Rules) -> None:
    for name, move in rules.moves.items():
        if not _is_unbroken(move):
            raise RulesError(
                f"the move {shown(name)} has the step {move.step}, which would jump over the cells between;"
                " a landscape expects steps to neighbouring cells, or the cells between in crosses"
            )


def _is_unbroken(move: Move) -> bool:
    """Whether the cells that it crosses lead from one end to the other, from neighbour to neighbour."""
    reached, ahead = [(0, 0)], {move.step, *move.crosses}
    for row, column in reached:
        beside = {cell for cell in ahead if max(abs(cell[0] - row), abs(cell[1] - column)) == 1}
        reached += beside
        ahead -= beside
    return move.step in reached


def varies_by_cell(rules: Rules, distances: Distances) -> bool:
    """Even with no elevation."""
    return any(isinstance(distances.of(move.step), Lattice) for move in rules.moves.values())


def lengths_of(rules: Rules, distances: Distances, shape: Cell, relief: Relief | None) -> Any:
    if relief is not None or varies_by_cell(rules, distances):
        return _cell_lengths(rules, distances, shape, relief)
    lengths: dict[str, Any] = {}
    for name, move in rules.moves.items():
        lengths[name] = metres = distances.of(move.step)
        if isinstance(metres, np.ndarray):
            lengths[name] = np.full((shape[0], 1), np.inf)
            lengths[name][_landings(move.step[0], shape[0])] = metres
    return lengths


def _cell_lengths(rules: Rules, distances: Distances, shape: Cell, relief: Relief | None) -> PackedLengths:
    """They are computed a band at a time, so their unit is chosen beforehand, with room for the slowest step."""
    steps = {max(move.step, (-move.step[0], -move.step[1])) for move in rules.moves.values()}
    exponent = packed_exponent((max(map(distances.longest, steps)) or 1) * SLOWEST_PACE, rules)

    def codes(name: str, rows: slice) -> Codes:
        step = rules.moves[name].step
        lengths = _metres(distances, step, shape, rows)
        if relief is not None:
            lengths *= paces_on(_slopes(relief, step, rows, lengths), relief.speed)
        return packed(lengths, exponent)

    return PackedLengths(codes, exponent)


def require_no_slopes(priced: PricedGrid, distances: Distances) -> None:
    """A map keeps only its lengths, so an elevation shows in their being no metres."""
    assert priced.rulers is not None
    shape, unit = priced.padding.shape, 10.0**priced.lengths.exponent
    for number, move in enumerate(priced.given_rules.moves.values()):
        view = np.broadcast_to(view_of(priced.rulers, priced.padding, number), shape)
        for rows in bands_of(shape):
            kept = (unpacked(view[rows]) if view.dtype == np.uint32 else view[rows]) * unit
            metres = _metres(distances, move.step, shape, rows)
            if not (np.isclose(kept, metres, 1e-4, unit) | (kept == 0) | (metres == np.inf)).all():
                raise ValueError(
                    "circuit() takes no elevation, since a link conducts alike both ways; use walks() for that"
                )


def _landings(step: int, side: int) -> slice:
    return slice(max(step, 0), max(side + min(step, 0), 0))


def _metres(distances: Distances, step: Cell, shape: Cell, rows: slice) -> Floats:
    """Of the steps that land on these rows; inf where one would come from outside."""
    down, right = step
    lengths = np.full((rows.stop - rows.start, shape[1]), np.inf)
    landings = _landings(down, shape[0])
    first, end = max(rows.start, landings.start), min(rows.stop, landings.stop)
    if first >= end:
        return lengths
    metres, boxes = distances.of(step), slice(first - landings.start, end - landings.start)
    if isinstance(metres, Lattice):
        metres = metres.band(boxes)
    elif isinstance(metres, np.ndarray):
        metres = metres[boxes]
    # Where the edges are joined, a move lands on every column, and the columns are rolled instead of cut.
    lengths[first - rows.start : end - rows.start, _landings(0 if distances.wraps else right, shape[1])] = metres
    return np.roll(lengths, right, 1) if distances.wraps and right > 0 else lengths  # a box goes by its left column


def _slopes(relief: Relief, step: Cell, rows: slice, metres: Floats) -> Floats:
    """Rise over run from end to end, for the steps that land on these rows. They aren't finite where there is none."""
    left = relief.heights[(np.arange(rows.start, rows.stop) - step[0]) % len(relief.heights)]
    with np.errstate(invalid="ignore", over="ignore"):
        rises = np.subtract(relief.heights[rows], np.roll(left, step[1], 1), dtype=np.float64)
        slopes: Floats = rises * relief.up / metres
    slopes[metres == np.inf] = np.nan
    return slopes
