"""Road routes, where a state is simply the last few edges driven."""

import itertools
import math
from collections import namedtuple

from reference.route_sets import Routes, Trail, walks

Route = namedtuple("Route", "nodes edges distance time")


class RoadRoutes(Routes):
    def __init__(self, network, origin, listed):
        super().__init__(listed, len(network.tails))
        self.network, self.origin = network, origin
        times = [self[k].time for k in range(self.count)]
        self.time = min(times, default=math.inf)
        self.distance = min((route.distance for route in self if route.time == self.time), default=math.inf)
        self.mean_time = sum(times) / len(times) if times else math.inf

    def __getitem__(self, k):
        network, edges = self.network, list(self.listed[k])
        time = sum(network.cost(edges[:index], edge) for index, edge in enumerate(edges)) / 1000
        nodes = [self.origin] + [network.heads[edge] for edge in edges]
        return Route(nodes, edges, sum(network.lengths[edge] for edge in edges), time)


class RoadNetwork:
    def __init__(self, tails, heads, lengths, times, *, banned=(), turn_times=None, u_turns=False):
        self.tails, self.heads, self.lengths, self.times = list(tails), list(heads), list(lengths), list(times)
        self.banned, self.turn_times, self.u_turns = set(map(tuple, banned)), turn_times or {}, u_turns
        if len({len(self.tails), len(self.heads), len(self.lengths), len(self.times)}) > 1:
            raise ValueError("unequal lengths")
        if not all(isinstance(junction, int) for junction in self.tails + self.heads):
            raise TypeError("ids are integers")
        if not all(0 <= amount < math.inf for amount in [*self.lengths, *self.times, *self.turn_times.values()]):
            raise ValueError("bad length or time")
        for edges in [*self.banned, *self.turn_times]:
            if len(edges) < 2 or not all(0 <= edge < len(self.tails) for edge in edges):
                raise ValueError("expected two or more edges")
            if any(self.heads[a] != self.tails[b] for a, b in itertools.pairwise(edges)):
                raise ValueError("the edges don't join")

    def prepare(self):
        return self

    def fastest(self, origin, destination):
        return self.find(origin, destination, lambda before, cost, after: before == cost + after)

    def efficient_routes(self, origin, destination):
        return self.find(origin, destination, lambda before, cost, after: after < before)

    def cost(self, driven, edge):
        return max(1, round(self.times[edge] * 1000)) + round(self.turn_times.get((*driven[-1:], edge), 0) * 1000)

    def exits(self, junction, driven):
        leaving = [edge for edge, tail in enumerate(self.tails) if tail == junction]
        if driven and not self.u_turns:
            last = driven[-1]
            onward = [
                edge
                for edge in leaving
                if self.heads[edge] != self.tails[last] or abs(self.lengths[edge] - self.lengths[last]) > 0.010001
            ]
            leaving = onward or leaving
        return [edge for edge in leaving if all((*driven[n:], edge) not in self.banned for n in range(len(driven)))]

    def find(self, origin, destination, is_taken):
        if not {origin, destination} <= {*self.tails, *self.heads}:
            raise ValueError("unknown junction")
        memory = max([2, *map(len, self.banned)]) - 1

        def at(state):
            return self.heads[state[-1]] if state else origin

        arcs, waiting = {}, [()]
        while waiting:
            state = waiting.pop()
            if state not in arcs:
                arcs[state] = [(self.cost(state, e), (*state, e)[-memory:]) for e in self.exits(at(state), state)]
                waiting += [after for _, after in arcs[state]]
        needed, previous = {state: 0 if at(state) == destination else math.inf for state in arcs}, None
        while needed != previous:
            previous = dict(needed)
            for state in arcs:
                needed[state] = min([needed[state], *(cost + needed[after] for cost, after in arcs[state])])
        found = walks(
            (),
            lambda s: [t for cost, t in arcs[s] if needed[t] < math.inf and is_taken(needed[s], cost, needed[t])],
            lambda state: at(state) == destination,
        )
        return RoadRoutes(self, origin, [Trail([state[-1] for state in states[1:]], states[1:]) for states in found])
