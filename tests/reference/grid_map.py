"""Single trips on a grid, from the least cost still needed in every state."""

import collections
import decimal
import graphlib
import itertools
import math

import numpy as np

from reference import grids as checks
from reference.all_walks import OnGrid, Walks
from reference.circuits import Circuit
from reference.counting import WIDE
from reference.places import Patches, cells_in
from reference.prices import Prices
from reference.route_sets import GridRoutes, Trail, walks
from reference.trips import ManyTrips, amount, still_needed
from waycount import FOUR_WAY, GridError


class GridMap(ManyTrips):
    pricing = Prices

    def __init__(self, grid, rules=FOUR_WAY, *, cost=None, turn_cost=0, charge="landing", lengths=None):
        checks.check_rules(rules, None, forward=False)
        self.rules = rules
        self.prices = self.pricing(grid, rules, cost, turn_cost, charge, lengths, signed=False)
        self.shape = self.field_shape = self.load_shape = np.shape(self.prices.cells)
        self.every_place = list(np.ndindex(self.shape))
        self.known = {}
        self.has_own_lengths = lengths is not None

    def patches(self, labels):
        return Patches.of(labels, self.shape)

    def shortest(self, start, goal, *, heading=None):
        return self.trip([self.place_of(start)], [self.place_of(goal)], None, heading)

    def efficient_routes(self, start, goal, *, heading=None, theta=0):
        return self.trip([self.place_of(start)], [self.place_of(goal)], amount(theta, "theta", finite=True), heading)

    def walks(self, theta, *, prior="conductance", log_weights=None):
        return Walks(lambda *places: OnGrid(self), theta, prior, log_weights)

    def circuit(self, places, *, pairs=None, mean="resistance", threads=1, progress=None):
        return Circuit(self, places, pairs, mean)

    def aspect(self, cell, other):
        """A cell's width over its height, between two neighbours."""
        return 1

    def log_weight(self, theta, price):
        return -decimal.Decimal(theta) * price / self.prices.unit.denominator

    def place_of(self, place):
        if isinstance(place, Patches):
            (zone,) = self.places_of(place)
            return zone
        return tuple(map(int, checks.cell_in(self.shape, place)))

    def places_of(self, places):
        if isinstance(places, Patches):
            zones = [zone for _, zone in places.listed]
            if not all(any(cell in self.prices.costs for cell in zone) for zone in zones):
                raise GridError("a patch has no open cell")
            return zones
        if isinstance(places, str) or not hasattr(places, "__len__"):
            raise TypeError("places must be cells or a mask")
        array = np.asarray(places)
        are_arrays = type(places) is tuple and all(isinstance(each, np.ndarray) for each in places)
        if are_arrays and array.shape == (2, 2) and array[0, 1] != array[1, 0]:
            raise GridError("two cells, or their rows and columns?")
        if array.dtype == bool:
            if array.shape != self.shape:
                raise GridError("the mask has the wrong shape")
            return [cell for cell in self.every_place if array[cell]]
        return [self.place_of(place) for place in ([places] if array.shape == (2,) else places)]

    def needed(self, destinations, heading=None):
        checks.check_rules(self.rules, heading, forward=False)
        ends = frozenset(destinations)
        memory = checks.first_memory(self.rules, heading)
        if (ends, heading) not in self.known:
            self.known[ends, heading] = still_needed(
                [(cell, memory) for cell in self.every_place if checks.is_free(self.prices.cells, *cell)],
                self.prices.priced,
                lambda state: state[0] in ends and checks.may_end(self.rules, state[1]),
            )
        return self.known[ends, heading]

    def least_cost(self, origin, destination):
        needed, memory = self.needed(cells_in(destination)), checks.first_memory(self.rules, None)
        return min(needed.get((cell, memory), math.inf) for cell in cells_in(origin)) * self.prices.unit

    def trip(self, origins, destinations, theta=None, heading=None):
        needed = self.needed([cell for place in destinations for cell in cells_in(place)], heading)
        memory = checks.first_memory(self.rules, heading)
        firsts = []
        for origin in origins:
            costs = {(cell, memory): needed[cell, memory] for cell in cells_in(origin) if (cell, memory) in needed}
            firsts += [first for first in costs if costs[first] == min(costs.values()) and first not in firsts]

        def successors(state):
            onward = [(after, price) for after, price in self.prices.priced(state) if after in needed]
            if theta is None:
                return [after for after, price in onward if price + needed[after] == needed[state]]
            return [after for after, _ in onward if needed[after] < needed[state]]

        cost = float(min((needed[first] for first in firsts), default=math.inf) * self.prices.unit)
        with decimal.localcontext(WIDE):
            return self.gather(firsts, successors, lambda state: needed[state] == 0, theta or 0, cost)

    def gather(self, firsts, successors, is_end, theta, cost):
        found = [states for first in firsts for states in walks(first, successors, is_end)]
        prices = [sum(itertools.starmap(self.prices.of, itertools.pairwise(states))) for states in found]
        listed = [Trail([cell for cell, _ in states], states) for states in found]
        return GridRoutes(listed, self.shape, self.rules, [self.log_weight(theta, price) for price in prices], cost)


class TalliedGridMap(GridMap):
    """For sets too large to list. Its trips have only `cost`, `count`, `log_count` and `share`."""

    def gather(self, firsts, successors, is_end, theta, cost):
        graph, waiting = {}, list(firsts)
        while waiting:
            state = waiting.pop()
            if state not in graph:
                graph[state] = {
                    after: self.log_weight(theta, self.prices.of(state, after)).exp() for after in successors(state)
                }
                waiting += graph[state]
        order = list(graphlib.TopologicalSorter(graph).static_order())
        counts, onward = {}, {}
        for state in order:
            counts[state] = is_end(state) + sum(counts[after] for after in graph[state])
            onward[state] = is_end(state) + sum(weight * onward[after] for after, weight in graph[state].items())
        total = decimal.Decimal(sum(onward[first] for first in firsts))
        reaching = collections.Counter(firsts)
        visits = [(first[0], None, onward[first] / total) for first in firsts]
        for state in reversed(order):
            for after, weight in graph[state].items():
                reaching[after] += reaching[state] * weight
                visits.append((after[0], after[1][0], reaching[state] * weight * onward[after] / total))
        return Tally(self.shape, cost, sum(counts[first] for first in firsts), float(total.ln()), visits)


class Tally:
    """`visits` holds (cell, the move that lands there, share)."""

    def __init__(self, shape, cost, count, log_count, visits):
        self.shape, self.cost, self.count, self.log_count, self.visits = shape, cost, count, log_count, visits

    def __bool__(self):
        return self.count > 0

    def share(self, move=None):
        shares = np.zeros(self.shape)
        for cell, name, share in self.visits:
            if move in (None, name):
                shares[cell] += float(share)
        return shares
