"""Weighted counts and their gradients, from a full table forward and back."""

import collections
import decimal
import functools

import numpy as np

from reference.counting import WIDE
from reference.grids import in_topological_order, spans_of
from reference.route_sets import WeightedPuzzle
from waycount import CITY, GridError, RulesError

Shares = collections.namedtuple("Shares", "log_counts shares move_shares")


@functools.lru_cache(1 << 17)
def exponential(log):
    return WIDE.exp(decimal.Decimal(log))


class Table:
    """What `routes` gives, for sets too large to list."""

    def __init__(
        self,
        grid,
        rules=CITY,
        *,
        log_weights=None,
        move_log_weights=None,
        start=(0, 0),
        goal=(-1, -1),
        heading=None,
        band=None,
    ):
        self.puzzle = puzzle = WeightedPuzzle(grid, rules, log_weights, move_log_weights, start, goal, heading, band)
        self.successors, self.factors, self.reaching = {}, {}, {}
        arriving = collections.defaultdict(collections.Counter)
        for first in puzzle.open_states(puzzle.firsts):
            arriving[first[0]][first] = 1
        with decimal.localcontext(WIDE):
            for cell in in_topological_order(puzzle.shape, rules):
                for state, weight in arriving.pop(cell, {}).items():
                    of_cell, of_move = map(exponential, puzzle.logs_at(state))
                    self.factors[state] = of_cell * of_move
                    self.successors[state] = puzzle.successors(state)
                    self.reaching[state] = weight * self.factors[state]
                    for after in self.successors[state]:
                        arriving[after[0]][after] += self.reaching[state]
            self.total = decimal.Decimal(sum(weight for at, weight in self.reaching.items() if puzzle.is_end(at)))
            self.log_count = float(self.total.ln())

    def log_table(self):
        totals = np.full(self.puzzle.shape, decimal.Decimal(0))
        with decimal.localcontext(WIDE):
            for state, weight in self.reaching.items():
                if self.puzzle.may_end(state):
                    totals[state[0]] += weight
        with decimal.localcontext(WIDE, prec=18):
            return np.array([[float(total.ln()) for total in row] for row in totals])

    @functools.cached_property
    def visits(self):
        """For each state on a route, the part of the total that passes it."""
        onward = {}
        with decimal.localcontext(WIDE):
            for state, successors in reversed(self.successors.items()):
                onward[state] = self.puzzle.is_end(state) + sum(self.factors[to] * onward[to] for to in successors)
            return {state: self.reaching[state] * weight / self.total for state, weight in onward.items() if weight}

    def exact_share(self, move=None):
        shares = np.zeros(self.puzzle.shape, object)
        with decimal.localcontext(WIDE):
            for state, share in self.visits.items():
                if move is None or (state[1][0] == move and not self.puzzle.is_first(state)):
                    shares[state[0]] += share
        return shares

    def share(self, move=None):
        return self.exact_share(move).astype(float)

    def central(self):
        route = self.puzzle.firsts[:1]
        shares = self.exact_share()
        with decimal.localcontext(WIDE):
            while not self.puzzle.is_end(route[-1]):
                choices = [after for after in self.successors[route[-1]] if after in self.visits]
                enough = max(shares[cell] for cell, _ in choices) * (1 - decimal.Decimal("1e-9"))
                route.append(next(after for after in choices if shares[after[0]] >= enough))
        return np.array([cell for cell, _ in route])

    def holds(self, route):
        """Whether some route passes just these cells."""
        states = {first for first in self.puzzle.firsts if first[0] == tuple(route[0])}
        for cell in map(tuple, route[1:].tolist()):
            states = {after for state in states for after in self.successors[state] if after[0] == cell}
        return any(map(self.puzzle.is_end, states))


def log_count(
    grid,
    rules=CITY,
    *,
    log_weights=None,
    move_log_weights=None,
    start=(0, 0),
    goal=(-1, -1),
    heading=None,
    band=None,
    threads=1,
    progress=None,
):
    weights = {"log_weights": log_weights, "move_log_weights": move_log_weights}
    return Table(grid, rules, **weights, start=start, goal=goal, heading=heading, band=band).log_count


def log_table(grid, rules=CITY, *, log_weights=None, move_log_weights=None, start=(0, 0), heading=None, band=None):
    weights = {"log_weights": log_weights, "move_log_weights": move_log_weights}
    return Table(grid, rules, **weights, start=start, heading=heading, band=band).log_table()


def log_count_many(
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
    return np.array([log_count(None, rules, start=start, goal=goal, **options) for options in grids])


def share_many(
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
    shape, grids = grids_of_batch(log_weights, rules, move_log_weights, shapes, band)
    found = Shares(np.zeros(shape[0]), np.zeros(shape), {name: np.zeros(shape) for name in move_log_weights or {}})
    for index, options in enumerate(grids):
        table = Table(None, rules, start=start, goal=goal, **options)
        crop = index, *map(slice, table.puzzle.shape)
        found.log_counts[index] = table.log_count
        found.shares[crop] = table.share()
        for name, shares in found.move_shares.items():
            shares[crop] = table.share(name)
    return found


def grids_of_batch(log_weights, rules, move_log_weights, shapes, band):
    """The padded shape; and for each grid, the keywords log_weights, move_log_weights and band."""
    moves = dict(move_log_weights or {})
    if not set(moves) <= set(rules.moves):
        raise RulesError("unknown move")
    try:
        shape = np.broadcast_shapes(*map(np.shape, moves.values())) if log_weights is None else np.shape(log_weights)
        weights = np.broadcast_to(0 if log_weights is None else log_weights, shape)
        moves = {name: np.broadcast_to(each, shape) for name, each in moves.items()}
    except ValueError:
        raise GridError("the shapes differ") from None
    if len(shape) != 3 or (shapes is not None and np.shape(shapes) != (shape[0], 2)):
        raise GridError("expected 3 dimensions, and a shape for each grid")
    band_axes = np.array(band, object).ndim
    grids = []
    if band_axes == 3 and np.shape(band) != (*shape[:2], 2):
        raise GridError("expected a band for each grid")
    for index, (rows, columns) in enumerate([shape[1:]] * shape[0] if shapes is None else shapes):
        if not (1 <= rows <= shape[1] and 1 <= columns <= shape[2]):
            raise GridError(f"grid {index} does not fit")
        crop = np.s_[index, :rows, :columns]
        if band_axes == 0:
            spans = spans_of(band, (rows, columns))
        elif band_axes == 3:
            spans = spans_of(band[index][:rows], (rows, shape[2])).cropped(rows, columns)
        else:
            spans = spans_of(band, shape[1:]).cropped(rows, columns)
        cropped = {name: each[crop] for name, each in moves.items()}
        grids.append({"log_weights": weights[crop], "move_log_weights": cropped, "band": spans})
    return shape, grids
