"""What a move on a grid costs, exactly. Its integers have any size, so no costs lie too far apart."""

import math
import numbers
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from reference import grids as checks
from waycount import GridError, RulesError

LARGEST = 1e100


def as_typed(number):
    if number == int(number) and abs(number) <= (2**24 if isinstance(number, np.float32) else 10**15):
        return Fraction(int(number))
    if isinstance(number, np.float32):
        return Fraction(f"{number:.6g}" if np.float32(f"{number:.6g}") == number else f"{float(number):.7g}")
    return Fraction(f"{number:.12g}")


def length_of(move):
    if move.length is not None:
        return as_typed(move.length)
    square = move.step[0] ** 2 + move.step[1] ** 2
    k = max(k for k in range(1, 23) if square % (k * k) == 0)
    thirteen_decimals = math.isqrt(square // (k * k) * 10**26)
    return k * Fraction((thirteen_decimals + 5) // 10, 10**12)


def cells_and_costs(grid, rules, cost, signed):
    """The cells, with the walls that `cost` adds, and the cost of each cell that is no wall."""
    values = None if cost is None else checks.rectangle(cost, "cost")
    cells = [[0] * len(row) for row in values] if grid is None and values else checks.cells_of(grid, rules)
    values = values or [[1] * len(row) for row in cells]
    if np.shape(cells) != np.shape(values):
        raise GridError("the shapes differ")
    costs = {}
    for r, c in np.ndindex(np.shape(cells)):
        value = values[r][c]  # None where it is masked
        if cells[r][c] == 1 or value is None or math.isnan(value) or value == math.inf:
            cells[r][c] = 1
        elif abs(value) > LARGEST or (value <= 0 and not signed):
            raise GridError(f"cost has {value} at row {r}, column {c}")
        else:
            costs[r, c] = value
    kind = np.float32 if getattr(cost, "dtype", None) == np.float32 else float
    return cells, {cell: as_typed(kind(value)) for cell, value in costs.items()}


def lengths_at(open_cells, shape, rules, given):
    """(move, cell landed on) -> length, where the move is not closed."""
    if not set(given) <= set(rules.moves):
        raise RulesError("lengths names an unknown move")
    lengths = {}
    for name, move in rules.moves.items():
        if name not in given:
            lengths |= dict.fromkeys([(name, cell) for cell in open_cells], length_of(move))
            continue
        values = np.broadcast_to(np.ma.filled(np.ma.asarray(given[name]) * 1.0, math.inf), shape)
        for cell in open_cells:
            if not values[cell] > 0:
                raise GridError("a length is not positive")
            if values[cell] < math.inf:
                lengths[name, cell] = as_typed(values[cell])
    return lengths


def pair_costs(rules, turn_cost, signed):
    """(arrived by, leaves by) -> cost."""
    by_pair = isinstance(turn_cost, Mapping)
    values = list(turn_cost.values()) if by_pair else [turn_cost]
    if not all(isinstance(value, numbers.Real) for value in values):
        raise TypeError("turn_cost must hold numbers")
    least = -LARGEST if signed else 0
    if not all(least <= value <= LARGEST for value in values):
        raise ValueError("bad turn_cost")
    if not by_pair:
        moves = rules.moves
        return {(a, b): as_typed(turn_cost) for a in moves for b in moves if moves[a].step != moves[b].step}
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in turn_cost):
        raise TypeError("the keys of turn_cost must be pairs")
    if not all(name in rules.moves for pair in turn_cost for name in pair):
        raise RulesError("turn_cost names an unknown move")
    return {pair: as_typed(value) for pair, value in turn_cost.items()}


class Prices:
    """`signed` admits costs that are not positive."""

    def __init__(self, grid, rules, cost, turn_cost, charge, given_lengths=None, *, signed):
        if charge not in ("landing", "mean"):
            raise ValueError("bad charge")
        self.rules, self.charge, self.known = rules, charge, {}
        self.cells, costs = cells_and_costs(grid, rules, cost, signed)
        lengths = lengths_at(costs, np.shape(self.cells), rules, given_lengths or {})
        self.is_by_pair = isinstance(turn_cost, Mapping) and len(turn_cost) > 0
        pairs = pair_costs(rules, turn_cost, signed)
        per_cost = math.lcm(*(value.denominator for value in [*costs.values(), *pairs.values()]))
        per_length = math.lcm(*(value.denominator for value in lengths.values()))
        self.per_cost = per_cost
        self.parts = math.lcm(*(ends + len(move.crosses) for move in rules.moves.values() for ends in (1, 2)))
        self.unit = Fraction(1, self.parts * per_cost * per_length)  # so that every mean is whole
        self.costs = {cell: int(value * per_cost) for cell, value in costs.items()}
        self.lengths = {key: int(value * per_length) for key, value in lengths.items()}
        self.pairs = {pair: int(value / self.unit) for pair, value in pairs.items()}

    def of(self, state, after):
        """A whole number of `unit`."""
        left, (arrived_by, _, _) = state
        landed, (leaves_by, _, _) = after
        width = len(self.cells[0])  # only a move round the world crosses a column beyond it
        paid = [(left[0] + down, (left[1] + right) % width) for down, right in self.rules.moves[leaves_by].crosses]
        paid += [left, landed] if self.charge == "mean" else [landed]
        mean = sum(self.costs[cell] for cell in paid) * self.parts // len(paid)
        return self.lengths[leaves_by, landed] * mean + self.pairs.get((arrived_by, leaves_by), 0)

    def priced(self, state):
        """(next state, price) for each move allowed, in the rules' order."""
        if state not in self.known:
            moves = checks.moves_from(self.cells, self.rules, *state) if state[0] in self.costs else ()
            onward = [(cell, memory) for cell, memory, _ in moves if (memory[0], cell) in self.lengths]
            self.known[state] = [(after, self.of(state, after)) for after in onward]
        return self.known[state]
