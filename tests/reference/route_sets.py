"""Sets of routes, listed one by one. For small grids only."""

import collections
import decimal
import graphlib
import heapq
import itertools
import math

import numpy as np

from reference import grids as checks
from reference.counting import WIDE
from reference.prices import Prices
from waycount import CITY, FOUR_WAY, RulesError


class Routes:
    """`listed` holds each route as a tuple of places, in order, and `logs` the log of its weight."""

    def __init__(self, listed, shape, logs=None, cost=None):
        self.listed, self.shape, self.count = listed, shape, len(listed)
        if cost is not None:
            self.cost = cost
        with decimal.localcontext(WIDE):
            self.weights = [log.exp() for log in logs] if logs else [decimal.Decimal(1)] * len(listed)
            total = decimal.Decimal(sum(self.weights))
            self.log_count = float(total.ln())
            self.shares = {}
            for route, weight in zip(listed, self.weights):
                for place in route:
                    self.shares[place] = self.shares.get(place, 0) + weight / total

    def __bool__(self):
        return bool(self.listed)

    def __getitem__(self, k):
        return np.array(self.listed[k], np.int64)

    def __iter__(self):
        return (self[k] for k in range(self.count))

    def share(self, move=None):
        if move is not None:
            raise TypeError("only a grid has moves")
        shares = np.zeros(self.shape)
        for place, share in self.shares.items():
            shares[place] = float(share)
        return shares

    def sample(self, n, *, rng=None):
        if not self:
            raise ValueError("no route")
        with decimal.localcontext(WIDE):
            chances = [float(weight / sum(self.weights)) for weight in self.weights]
        return [self[k] for k in np.random.default_rng(rng).choice(self.count, n, p=chances)]

    def central(self):
        if not self:
            raise ValueError("no route")
        left, depth = list(range(self.count)), 0
        while len(left) > 1:
            with decimal.localcontext(WIDE):
                enough = max(self.shares[self.listed[k][depth]] for k in left) * (1 - decimal.Decimal("1e-9"))
            chosen = next(k for k in left if self.shares[self.listed[k][depth]] >= enough)
            left = [k for k in left if self.listed[k].states[depth] == self.listed[chosen].states[depth]]
            depth += 1
        return self[left[0]]


class GridRoutes(Routes):
    def __init__(self, listed, shape, rules, logs=None, cost=None):
        super().__init__(listed, shape, logs, cost)
        self.rules = rules

    def share(self, move=None):
        if move is None:
            return super().share()
        if move not in self.rules.moves:
            raise RulesError(f"unknown move {move!r}")
        shares = np.zeros(self.shape)
        with decimal.localcontext(WIDE):
            total = sum(self.weights)
            for route, weight in zip(self.listed, self.weights):
                for cell, (name, _, _) in route.states[1:]:
                    if name == move:
                        shares[cell] += float(weight / total)
        return shares


class Trail(tuple):
    """A route's places. Routes through the same places may differ in their `states`."""

    def __new__(cls, places, states):
        trail = super().__new__(cls, places)
        trail.states = states
        return trail


def walks(first, successors, is_end):
    """Every sequence of states from `first` to an end, in the order of `successors`."""
    if is_end(first):
        return [(first,)]
    return [(first, *rest) for state in successors(first) for rest in walks(state, successors, is_end)]


class Puzzle:
    def __init__(self, cells, rules, start, goal, heading):
        self.cells, self.rules, self.shape = cells, rules, (len(cells), len(cells[0]))
        self.first = checks.cell_in(self.shape, start), checks.first_memory(rules, heading)
        self.goal = checks.cell_in(self.shape, goal)

    def moves(self, state):
        if checks.is_free(self.cells, *state[0]):
            for cell, memory, turning in checks.moves_from(self.cells, self.rules, *state):
                yield (cell, memory), turning

    def is_end(self, state):
        return state[0] == self.goal and self.may_end(state)

    def may_end(self, state):
        return checks.is_free(self.cells, *state[0]) and checks.may_end(self.rules, state[1])

    def tally(self, successors, is_end):
        """The count, and the visits to each cell, without listing routes."""
        graph, waiting = {}, [self.first]
        while waiting:
            state = waiting.pop()
            if state not in graph:
                graph[state] = [] if is_end(state) else successors(state)
                waiting += graph[state]
        order = list(graphlib.TopologicalSorter(graph).static_order())
        onward = {}
        for state in order:
            onward[state] = is_end(state) + sum(onward[after] for after in graph[state])
        reaching = collections.Counter([self.first])
        visits = np.zeros(self.shape, object)
        for state in reversed(order):
            visits[state[0]] += reaching[state] * onward[state]
            for after in graph[state]:
                reaching[after] += reaching[state]
        return onward[self.first], visits

    def listed(self, successors, is_end):
        return [Trail([cell for cell, _ in states], states) for states in walks(self.first, successors, is_end)]


class WeightedPuzzle(Puzzle):
    """It may have many starts, the `firsts`, and many `goals`. A route may pass one goal on its way to another."""

    def __init__(self, grid, rules, log_weights, move_log_weights, start, goal, heading, band=None, largest=1e9):
        checks.check_rules(rules, heading, forward=True)
        self.cells, self.logs, self.move_logs = checks.cells_and_weights(
            grid, rules, log_weights, move_log_weights, band, largest
        )
        self.rules, self.shape = rules, (len(self.cells), len(self.cells[0]))
        # No move leaves this memory, so a start differs from a route that arrives there by the heading's move.
        self.first_memory = heading, 0, math.inf
        self.firsts = [(cell, self.first_memory) for cell in checks.cells_at(self.shape, start)]
        self.goals = set(checks.cells_at(self.shape, goal))

    def is_end(self, state):
        return state[0] in self.goals and self.may_end(state)

    def is_first(self, state):
        return state[1] == self.first_memory

    def logs_at(self, state):
        """The log weights that a route gains by coming to `state`. A heading is no move of the route's."""
        (row, column), (name, _, _) = state
        moved = name in self.move_logs and not self.is_first(state)
        return self.logs[row][column], self.move_logs[name][row][column] if moved else 0

    def open_states(self, states):
        return [state for state in states if -math.inf not in self.logs_at(state)]

    def successors(self, state):
        return self.open_states(after for after, _ in self.moves(state))

    def every_route(self):
        """Each as its states. From one start, a route that ends comes first, and then they go in the moves' order."""

        def onward(state):
            going_on = [(state, *rest) for after in self.successors(state) for rest in onward(after)]
            return [(state,), *going_on] if self.is_end(state) else going_on

        return [route for first in self.open_states(self.firsts) for route in onward(first)]

    def weighed_routes(self):
        listed = [Trail([cell for cell, _ in states], states) for states in self.every_route()]
        with decimal.localcontext(WIDE):
            logs = [sum(decimal.Decimal(log) for at in route.states for log in self.logs_at(at)) for route in listed]
        return GridRoutes(listed, self.shape, self.rules, logs)


def routes(grid, rules=CITY, *, log_weights=None, move_log_weights=None, start=(0, 0), goal=(-1, -1), heading=None):
    if isinstance(start, str) or isinstance(goal, str):
        raise TypeError("a cell is a pair")
    return WeightedPuzzle(grid, rules, log_weights, move_log_weights, start, goal, heading).weighed_routes()


def shortest(
    grid, rules=FOUR_WAY, *, cost=None, turn_cost=0, charge="landing", start=(0, 0), goal=(-1, -1), heading=None
):
    options = {"cost": cost, "turn_cost": turn_cost, "charge": charge, "start": start, "goal": goal, "heading": heading}
    puzzle, best, *steps = cheapest_steps(grid, rules, **options)
    return GridRoutes(puzzle.listed(*steps), puzzle.shape, rules, cost=best)


def shortest_tally(grid, rules=FOUR_WAY, **options):
    """(cost, count, visits to each cell), for sets too large to list."""
    puzzle, best, *steps = cheapest_steps(grid, rules, **options)
    return best, *puzzle.tally(*steps)


def cheapest_steps(grid, rules, *, cost=None, turn_cost=0, charge="landing", start=(0, 0), goal=(-1, -1), heading=None):
    checks.check_rules(rules, heading, forward=False)
    forward = checks.slope_of(rules) is not None
    prices = Prices(grid, rules, cost, turn_cost, charge, signed=forward)
    puzzle = Puzzle(prices.cells, rules, start, goal, heading)

    # A state goes back in the queue whenever it improves, so negative costs work too.
    least = {puzzle.first: 0}
    ticket = itertools.count()
    queue = [(0, next(ticket), puzzle.first)]
    while queue:
        total, _, state = heapq.heappop(queue)
        if total != least[state]:
            continue
        for after, price in prices.priced(state):
            if total + price < least.get(after, math.inf):
                least[after] = total + price
                heapq.heappush(queue, (total + price, next(ticket), after))
    best = min((total for state, total in least.items() if puzzle.is_end(state)), default=math.inf)
    return (
        puzzle,
        float(best * prices.unit),
        lambda state: [after for after, price in prices.priced(state) if least[state] + price == least[after]],
        lambda state: puzzle.is_end(state) and least[state] == best,
    )
