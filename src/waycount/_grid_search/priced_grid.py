"""A checked copy of a grid with its rules and costs, and the state graphs that are made from it."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from waycount._base.cached import cached
from waycount._base.errors import TooLargeError
from waycount._base.memory import fits_memory, require_memory
from waycount._grid_search.costs import CellCosts, checked_charge, checked_turn_costs, copy_costs, in_units
from waycount._grid_search.lengths import GivenLengths, Rulers
from waycount._grid_search.moves import moves_across
from waycount._grid_search.packed import BYTES_PER_LENGTH, PackedLengths
from waycount._grid_search.padding import Padding, copy_cells
from waycount._grid_search.state_graph import StateGraph
from waycount._grid_search.units import headroom_of, lengths_of, require_six_digits, shared_out, tariff_of
from waycount._grids.bands import Band
from waycount._grids.base import Grid
from waycount._rules.automaton import (
    STRAIGHT_ONLY,
    WALL,
    automaton_of,
    cell_codes,
    fitted,
    for_distinct_ends,
    is_forward,
    skew_of,
)
from waycount._rules.cache import cached_for_rules
from waycount._rules.minimal import only_forbids_reversing
from waycount._rules.rules import Rules
from waycount._rules.turning import UNTURNED, forward_turn, turned_rules

MOST_NODES = 2**31 - 1
BYTES_PER_NODE = 16  # a label, its place in the order, and its number in a dag; 8 more for a wide label
BYTES_FOR_COSTS = 9  # a label and a share of the queue, where only costs are wanted
MOST_GRAPHS = 32


@cached_for_rules
def _without_limit(rules: Rules) -> Rules:
    return rules if rules.max_turns is None else rules.with_max_turns(None)


@cached_for_rules
def _free_to_reverse(rules: Rules) -> Rules:
    described = rules.to_dict()
    for move in described["moves"].values():
        move.pop("then", None)
    return Rules.from_dict(described)


@cached_for_rules
def _has_distinct_steps(rules: Rules) -> bool:
    return len({move.step for move in rules.moves.values()}) == len(rules.moves)


def own_bytes_per_cell(rules: Rules, *, has_costs: bool) -> int:
    """A cell's code, its cost, and its masks of moves each way."""
    is_broad = len(rules.moves) > 8 or headroom_of(rules) > 1
    return 1 + 8 * has_costs + (4 if is_broad else 2)


class PricedGrid:
    """`loose` are the rules without their turn limit. With `any_sign`, forward rules take costs of any sign."""

    def __init__(
        self,
        grid: Grid,
        costs: Grid | CellCosts | None,
        rules: Rules,
        turn_cost: Any,
        charge: Any,
        lengths: Any = None,
        *,
        any_sign: bool,
        is_stored: bool = False,
        wraps: bool = False,
    ) -> None:
        """`CellCosts` are those of a pickle, whose values have the grid's shape."""
        self.given_rules = rules
        # On a cylinder a straight run has no end, and no rules go only to later cells.
        self.rules = rules if wraps else fitted(rules, grid.shape)
        if wraps:
            turn = None
        elif any_sign:
            turn = forward_turn(rules)
        else:
            turn = UNTURNED if is_forward(rules) else None
        self.loose = _without_limit(self.rules)
        self.is_forward = turn is not None
        any_sign = any_sign and self.is_forward
        self.lengths = lengths_of(rules)
        turns = checked_turn_costs(turn_cost, rules, any_sign=any_sign)
        self.charge = checked_charge(charge)
        self.padding = Padding.around(grid.shape, rules, turn or UNTURNED, wraps)
        self._has_costs_for_pairs = isinstance(turn_cost, Mapping) and len(turn_cost) > 0
        self.forgets = not turns and only_forbids_reversing(for_distinct_ends(self.loose))
        per_cell, given = own_bytes_per_cell(rules, has_costs=costs is not None), None
        if isinstance(lengths, PackedLengths):
            per_cell += BYTES_PER_LENGTH * len(rules.moves)
        elif lengths is not None:
            given = GivenLengths(lengths, rules, self.padding)
            per_cell += given.bytes_per_cell
        self._own_bytes = self.padding.size * per_cell
        self._require_least_graph(grid)
        self.cells = copy_cells(self.padding, grid, rules)
        floats = copy_costs(self.padding, costs, self.cells, any_sign=any_sign) if isinstance(costs, Grid) else None
        self.rulers: Rulers | None = None
        if given:
            self.lengths, self.rulers = given.measure(self.cells)
        elif lengths is not None:
            self.lengths, self.rulers = lengths.measure(rules, self.padding)
        self.costs = in_units(self.padding, floats, self.cells, self.lengths, turns) if floats else CellCosts()
        if isinstance(costs, CellCosts):
            values = np.zeros(self.padding.size, np.int64)
            self.padding.inside(values)[:] = costs.values
            self.costs = costs._replace(values=values)
        self.tariff = tariff_of(self.lengths, turns, *self.costs[1:], self.padding.size)
        if self.costs.values is not None and self.lengths.headroom > 1:
            self.tariff = shared_out(self.tariff, rules, 2 if self.charge == "mean" else 1)
        if not is_stored:  # a pickle must open, whatever its release allowed
            require_six_digits(turns, self.tariff, self.cheapest_move)
        self._graphs: dict[tuple[Rules, str | None, bool], StateGraph] = {}

    def _require_least_graph(self, grid: Grid) -> None:
        """Before a cell is copied. The straight-only cells are counted only if they could matter."""
        size, moves = self.padding.size, len(self.rules.moves)
        if not self.forgets or self.loose.first is not None:
            self.require(size * len(automaton_of(self.loose, None).leaving))
            return
        most_nodes = size * (moves + 1)
        if most_nodes <= MOST_NODES and fits_memory(self._bytes_for(most_nodes, is_wide=False)):
            return
        self.require(size)
        bands = (Band(grid, None, cell_codes(self.rules), *edges) for edges in self.padding.bands())
        straight = sum(int(np.count_nonzero(np.equal(band.cell_rows, STRAIGHT_ONLY))) for band in bands)
        self.require(size + moves * straight)

    def _bytes_for(self, nodes: int, *, is_wide: bool, for_costs: bool = False) -> int:
        return self._own_bytes + nodes * ((BYTES_FOR_COSTS if for_costs else BYTES_PER_NODE) + 8 * is_wide)

    def require(self, nodes: int, *, is_wide: bool = False, for_costs: bool = False) -> None:
        job, shape = "a search of {} x {} cells", self.padding.shape
        cheaper = "fewer moves and no turn limits need less" if nodes > self.padding.size else "a part of it needs less"
        require_memory(self._bytes_for(nodes, is_wide=is_wide, for_costs=for_costs), job, cheaper, *shape)
        if nodes > MOST_NODES:
            raise TooLargeError(
                f"{job.format(*shape)} would have {nodes:,} states, over the limit of {MOST_NODES:,}; {cheaper}"
            )

    @cached
    def _highest_code(self) -> int:
        return int(self.cells.max())

    @property
    def has_bans(self) -> bool:
        return self._highest_code > STRAIGHT_ONLY

    @property
    def can_be_compact(self) -> bool:
        """Whether open cells need no states under the loose rules, but for bans, a heading and loops."""
        return self.forgets and (self._highest_code <= WALL or _has_distinct_steps(self.rules))

    @property
    def has_plain_costs(self) -> bool:
        """Whether every move costs something."""
        return self.costs.least > 0 and all(turn > 0 for _, turn in self.tariff.turns)

    def loose_graph(self, heading: str | None = None, *, has_distinct_ends: bool = False) -> StateGraph:
        """Exact but for the turn limit."""
        rules = for_distinct_ends(self.loose) if has_distinct_ends else self.loose
        compact = self.can_be_compact and rules.first is None and heading is None and not self.has_bans
        return self.graph(rules, heading, compact=compact)

    @cached
    def only_loops_need_states(self) -> bool:
        """So it is under a `first` that lists every move, which makes a trip from a cell to itself a loop."""
        if self.loose.first is None or not self.can_be_compact or self.has_bans or self.is_forward:
            return False
        return self.padding.size * (len(self.rules.moves) + 1) <= MOST_NODES // 2  # both graphs' nodes get numbers

    def walking_graph(self) -> StateGraph:
        """Under the rules as they were given, since a walk may reach any limit.

        The presets forbid reversing only to spare searches, so a walk may step back unless the rules say more.
        """
        rules = self.given_rules
        if rules.bans or self._has_costs_for_pairs or not only_forbids_reversing(rules):
            return self.graph(rules, None)
        if self.can_be_compact:
            return self.graph(rules, None, compact=True)
        return self.graph(_free_to_reverse(rules), None)

    def graph(self, rules: Rules, heading: str | None, *, compact: bool = False) -> StateGraph:
        graph = self._graphs.get((rules, heading, compact))
        if graph is None:
            graph = self._new_graph(rules, heading, compact)
            if len(self._graphs) < MOST_GRAPHS:
                self._graphs[rules, heading, compact] = graph
        return graph

    def _new_graph(self, rules: Rules, heading: str | None, compact: bool) -> StateGraph:
        padding, costs, tariff = self.padding, self.costs, self.tariff
        moves = moves_across(rules, padding, heading, compact, tariff)
        extra_cells = None
        if compact and self._highest_code >= STRAIGHT_ONLY:
            extra_cells = np.flatnonzero(self.cells == STRAIGHT_ONLY).astype(np.int64, copy=False)
        mean = self.charge == "mean" and costs.values is not None
        charged = [1 if costs.values is None else 1 + mean + len(move.crosses) for move in rules.moves.values()]
        largest = max(costs.most, -costs.least, 1)
        dearest = max(map(operator.mul, tariff.lengths, charged)) * largest + tariff.dearest_turn * (1 + mean)
        # A cheapest route meets no node twice, and under forward rules no skewed diagonal.
        longest = padding.size * (1 if compact and extra_cells is None else moves.states)
        if self.is_forward:
            longest = skew_of(turned_rules(rules, padding.turn)) * sum(padding.shape)
        is_wide = dearest * longest >= 2**61
        may_mask = max(charged) * largest < 2**63
        rulers = self.rulers
        if rulers and not rulers.steps[:, 1:].any() and rulers.table.all():
            rulers = None  # each move has one length, which its links hold
        return StateGraph(self.cells, padding.pitch, moves, extra_cells, costs.values, mean, is_wide, may_mask, rulers)

    @property
    def cheapest_move(self) -> int:
        return min(self.lengths.least) * self.tariff.length_scale * self._least_charge

    @property
    def _least_charge(self) -> int:
        return self.costs.least * (2 if self.charge == "mean" and self.costs.values is not None else 1)

    def aim(self) -> tuple[int, list[int]]:
        """The shift from totals to an aimed search's keys, and its estimate per cell of an offset's two sides.

        The two rates make a norm that no move beats. The estimate takes 63/64 of it, and the cheapest
        move is worth 128 keys or more; so a move gains two keys, of which rounding loses one at most.
        Those rates are closest along the axes. With longer steps two more follow, which are closest along the
        diagonals, and the greater estimate counts.
        """
        steps = (sorted(map(abs, move.step)) for move in self.rules.moves.values())
        rate = self.tariff.length_scale * self._least_charge
        moves = [(length * rate, *step) for length, step in zip(self.lengths.least, steps)]
        per_long = min(cost // long for cost, _, long in moves)
        per_short = min([per_long] + [(cost - per_long * long) // short for cost, short, long in moves if short])
        shift = min(moves)[0].bit_length() - 8
        rates = [per_long, per_short, 0, 0]
        if any(long > 1 for _, _, long in moves):
            even = min(cost // (long + short) for cost, short, long in moves)
            tilts = [(cost - even * (long + short)) // (long - short) for cost, short, long in moves if long > short]
            tilt = min([even, *tilts])
            rates[2:] = even + tilt, even - tilt
        return shift, [rate * 63 >> (shift + 6) for rate in rates]

    def last_key(self, limit: float, shift: int) -> int:
        if limit == math.inf:
            return 2**62
        scale = self.tariff.scale * (self._least_charge // self.costs.least)
        return min(2**62, int(Fraction(min(limit, 1e300) * (1 + 1e-9)) * scale) >> shift)
