"""Road routes, where a state is simply the last few edges driven."""

import copy
import decimal
import itertools
import math
import numbers
import statistics
from collections import namedtuple
from fractions import Fraction

import numpy as np

from reference.counting import WIDE
from reference.geography import known
from reference.route_sets import Routes, Trail, walks
from reference.trips import ManyTrips, amount, still_needed


class RoadRoute(namedtuple("RoadRoute", "nodes edges distance time")):
    """Whoever makes one sets `draw`, which gives its shape."""

    @property
    def coordinates(self):
        return self.draw()


class RoadRoutes(Routes):
    """`origins` holds the junction at which each listed route begins."""

    def __init__(self, network, origins, listed, theta):
        self.network, self.origins = network, origins
        totals = [sum(network.cost(edges[:index], edge) for index, edge in enumerate(edges)) for edges in listed]
        self.times = [total / network.per_unit for total in totals]
        least = min(totals, default=math.inf)
        with decimal.localcontext(WIDE):
            logs = [decimal.Decimal(theta) * (least - total) / network.per_unit for total in totals]
            super().__init__(listed, len(network.tails), logs, cost=least / network.per_unit)
            weighted = sum(weight * total for weight, total in zip(self.weights, totals))
            self.mean_time = float(weighted / sum(self.weights) / network.per_unit) if listed else math.inf
        self.time = self.cost
        if listed:
            self.log_count -= theta * self.time
        self.distance = min((route.distance for route in self if route.time == self.time), default=math.inf)

    def __getitem__(self, k):
        return self.network.route_of(self.origins[k], self.listed[k], self.times[k])

    def share(self, move=None):
        return self.network.on_edges(super().share(move))


class Streets(ManyTrips):
    """Trips between junctions. `geography` is None where nobody knows how the streets lie."""

    geography = None

    def __init__(
        self, tails, heads, lengths, times, *, banned=(), turn_times=None, u_turns=False, no_through=(), junctions=()
    ):
        self.tails, self.heads, self.lengths = list(tails), list(heads), list(lengths)
        self.banned = set(map(tuple, banned))
        self.turn_times = turn_times or {}
        self.u_turns = u_turns
        if len({len(self.tails), len(self.heads), len(self.lengths)}) > 1:
            raise ValueError("unequal lengths")
        if not all(isinstance(junction, numbers.Integral) for junction in self.tails + self.heads):
            raise TypeError("ids are integers")
        if not all(0 <= value < math.inf for value in [*self.lengths, *self.turn_times.values()]):
            raise ValueError("bad length or turn time")
        for edges in [*self.banned, *self.turn_times]:
            if len(edges) < 2 or not all(0 <= edge < len(self.tails) for edge in edges):
                raise ValueError("expected two or more edges")
            if any(self.heads[a] != self.tails[b] for a, b in itertools.pairwise(edges)):
                raise ValueError("the edges don't join")
        self.every_place = sorted({*self.tails, *self.heads, *junctions})
        self.field_shape, self.load_shape = len(self.every_place), len(self.tails)
        self.no_through = set(self.places_of(no_through))
        self.memory = max([2, *map(len, self.banned)]) - 1
        self.set_times(times)

    def set_times(self, times):
        self.times = list(times)
        self.searched = {}
        if len(self.times) != len(self.tails) or not all(time >= 0 for time in self.times):
            raise ValueError("bad times")
        median = statistics.median([time for time in self.times if 0 < time < math.inf] or [1])
        self.per_unit = next(10**k for k in itertools.count(3) if round(median * 10**k, 9) >= 1000)

    def with_times(self, times):
        changed = copy.copy(self)
        changed.set_times(times)
        return changed

    def parts_of(self, driven):
        """Each as an edge, and the fractions of it at which the drive begins and ends."""
        return [(edge, 0, 1) for edge in driven]

    def on_edges(self, load):
        return load

    def route_of(self, origin, driven, time):
        nodes = [node for node in [origin, *(self.heads[edge] for edge in driven)] if node in self.every_place]
        parts = self.parts_of(driven)
        edges = [edge for at, (edge, begin, _) in enumerate(parts) if not at or not begin]
        distance = float(sum(self.lengths[edge] for edge in driven))
        route = RoadRoute(np.array(nodes, np.int64), np.array(edges, np.int64), distance, time)
        route.draw = lambda: known(self.geography).line_along(parts) if parts else self.point_at(origin)
        return route

    def point_at(self, junction):
        return np.array([known(self.geography).points[junction]], float)

    def fastest(self, origin, destination):
        return self.trip([self.place_of(origin)], [self.place_of(destination)])

    def efficient_routes(self, origin, destination, *, theta=0):
        return self.trip([self.place_of(origin)], [self.place_of(destination)], amount(theta, "theta", finite=True))

    def place_of(self, place):
        if isinstance(place, bool) or not isinstance(place, numbers.Integral):
            raise TypeError("ids are integers")
        if place not in self.every_place:
            raise ValueError("unknown junction")
        return int(place)

    def places_of(self, places):
        return [self.place_of(place) for place in ([places] if isinstance(places, numbers.Number) else places)]

    def cost(self, driven, edge):
        turn = self.turn_times.get((*driven[-1:], edge), 0)
        return max(1, round(self.times[edge] * self.per_unit)) + round(turn * self.per_unit)

    def exits(self, junction, driven):
        if driven and junction in self.no_through:
            return []
        leaving = [edge for edge, tail in enumerate(self.tails) if tail == junction]
        if driven and not self.u_turns:
            last = driven[-1]
            onward = [
                edge
                for edge in leaving
                if self.heads[edge] != self.tails[last] or abs(self.lengths[edge] - self.lengths[last]) > 0.010001
            ]
            leaving = onward or leaving
        leaving = [edge for edge in leaving if self.times[edge] < math.inf]
        return [edge for edge in leaving if all((*driven[n:], edge) not in self.banned for n in range(len(driven)))]

    def priced(self, state):
        """A state is (junction, the last edges driven)."""
        driven = state[1]
        return [((self.heads[e], (*driven, e)[-self.memory :]), self.cost(driven, e)) for e in self.exits(*state)]

    def needed_for(self, destinations):
        ends = frozenset(destinations)
        if ends not in self.searched:
            firsts = [(junction, ()) for junction in {*self.every_place, *self.tails, *self.heads}]
            self.searched[ends] = still_needed(firsts, self.priced, lambda state: state[0] in ends)
        return self.searched[ends]

    def least_cost(self, origin, destination):
        total = self.needed_for([destination]).get((origin, ()))
        return math.inf if total is None else Fraction(total, self.per_unit)

    def is_efficient(self, state, after, needed):
        return needed[after] < needed[state]

    def trip(self, origins, destinations, theta=None):
        needed = self.needed_for(destinations)

        def successors(state):
            arcs = [(after, price) for after, price in self.priced(state) if after in needed]
            if theta is None:
                return [after for after, price in arcs if needed[state] == price + needed[after]]
            return [after for after, _ in arcs if self.is_efficient(state, after, needed)]

        firsts = [(origin, ()) for origin in origins if (origin, ()) in needed]
        found = [states for first in firsts for states in walks(first, successors, lambda state: not needed[state])]
        listed = [Trail([driven[-1] for _, driven in states[1:]], states[1:]) for states in found]
        return RoadRoutes(self, [states[0][0] for states in found], listed, theta or 0)
