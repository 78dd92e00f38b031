"""The heaviest route: from a list of all routes, and for larger grids from a full table.

Ties go as in the package only for rules that are forward without a flip.
"""

import collections
import functools
import itertools
import math
import sys

import numpy as np

from reference.grids import spans_of
from reference.route_sets import WeightedPuzzle
from reference.weighing import grids_of_batch
from waycount import CITY, GridError

Best = collections.namedtuple("Best", "log_weight cells moves")


class BestPuzzle(WeightedPuzzle):
    def __init__(
        self,
        grid,
        rules,
        *,
        log_weights=None,
        move_log_weights=None,
        start=(0, 0),
        goal=(-1, -1),
        heading=None,
        band=None,
    ):
        super().__init__(grid, rules, log_weights, move_log_weights, start, goal, heading, band, sys.float_info.max)
        given = [log_weights, *(move_log_weights or {}).values()]
        inside = [(row, column) for row, span in enumerate(spans_of(band, self.shape)) for column in span]
        tables = [np.broadcast_to(each, self.shape) for each in given if each is not None]
        weights = [float(table[cell]) for table in tables for cell in inside]
        if max(weights, default=0) > 1e18 and any(-math.inf < weight < -1e18 for weight in weights):
            raise GridError("a finite mask lies beside a weight as large")
        steps = [move.step for move in rules.moves.values() if move.step[0] > 0]
        skew = next(skew for skew in itertools.count(1) if all(skew * rows + columns > 0 for rows, columns in steps))
        self.firsts.sort(key=lambda first: (skew * first[0][0] + first[0][1], first[0][0]))

    def weight_of(self, states):
        return sum(log for state in states for log in self.logs_at(state)) if states else -math.inf

    def result(self, states):
        if self.weight_of(states) == math.inf:
            raise GridError("the sum is too large for a float")
        cells = np.array([cell for cell, _ in states], np.int64).reshape(-1, 2)
        moves = [list(self.rules.moves).index(name) for _, (name, _, _) in states[1:]]
        return Best(float(self.weight_of(states)), cells, np.array(moves, np.int64))

    def from_list(self):
        return self.result(max(self.every_route(), key=self.weight_of, default=()))

    def from_table(self):
        def heaviest(choices):
            return max(choices, key=lambda choice: choice[0], default=(-math.inf, ()))

        @functools.cache
        def onward(state):
            """The weight and the states of the best way from here to a goal."""
            ending = [(0, ())] if self.is_end(state) else []
            weight, rest = heaviest(ending + [onward(after) for after in self.successors(state)])
            if weight == -math.inf:
                return -math.inf, ()
            return weight + sum(self.logs_at(state)), (state, *rest)

        return self.result(heaviest(map(onward, self.open_states(self.firsts)))[1])

    def followed(self, cells, moves):
        """The states of this route, or None if it is not allowed."""
        names = [list(self.rules.moves)[move] for move in moves]
        states = [first for first in self.open_states(self.firsts) if first[0] == tuple(cells[0])]
        for cell, name in zip(map(tuple, cells[1:]), names, strict=True):
            if states:
                states += [to for to in self.successors(states[-1]) if (to[0], to[1][0]) == (cell, name)]
        return states if len(states) == len(cells) and self.is_end(states[-1]) else None


def best(
    grid, rules=CITY, *, log_weights=None, move_log_weights=None, start=(0, 0), goal=(-1, -1), heading=None, band=None
):
    weights = {"log_weights": log_weights, "move_log_weights": move_log_weights}
    return BestPuzzle(grid, rules, **weights, start=start, goal=goal, heading=heading, band=band).from_list()


def best_many(
    log_weights,
    rules=CITY,
    *,
    move_log_weights=None,
    shapes=None,
    start=(0, 0),
    goal=(-1, -1),
    band=None,
    threads=1,
    progress=None,
):
    _, grids = grids_of_batch(log_weights, rules, move_log_weights, shapes, band)
    return [best(None, rules, start=start, goal=goal, **options) for options in grids]
