"""A map as resistors, with one solve in decimals for each pair."""

import functools
import itertools
import math
from collections import defaultdict
from decimal import Decimal

import numpy as np

from reference.all_walks import precisely, solved
from reference.grids import first_memory
from reference.places import cells_in
from waycount import EIGHT_WAY, FOUR_WAY, QUEEN, RulesError


def shape_factor(step, aspect, has_diagonals):
    """`aspect` is a cell's width over its height."""
    corner = min(aspect, 1 / aspect) / math.sqrt(2)
    if all(step):
        return corner
    side = aspect if step[0] else 1 / aspect
    return (1 + math.sqrt(2)) * side - 2 * corner if has_diagonals else side


class Circuit:
    @precisely
    def __init__(self, site, places, pairs, mean):
        prices, rules = site.prices, site.rules
        if rules not in (FOUR_WAY, EIGHT_WAY, QUEEN):
            raise RulesError("a current has no heading")
        if any(prices.pairs.values()) or np.max(prices.cells) > 1 or site.has_own_lengths:
            raise ValueError("turn costs, no-turn cells, lengths and elevation are refused")
        if mean not in ("resistance", "conductance"):
            raise ValueError("bad mean")
        places, self.shape = site.places_of(places), site.shape
        self.count = len(places)
        self.pairs = list(itertools.combinations(range(self.count), 2)) if pairs is None else np.asarray(pairs).tolist()
        self.nodes = {cell: cell for cell in prices.costs}
        for index, place in enumerate(places):
            for cell in filter(prices.costs.__contains__, cells_in(place)):
                if self.nodes[cell] != cell:
                    raise ValueError("places overlap")
                self.nodes[cell] = index
        self.links = defaultdict(lambda: defaultdict(Decimal))
        for cell, node in self.nodes.items():
            for (other, memory), _ in prices.priced((cell, first_memory(rules, None))):
                here, there = (Decimal(prices.costs[each]) / prices.per_cost for each in (cell, other))
                factor = shape_factor(rules.moves[memory[0]].step, site.aspect(cell, other), rules != FOUR_WAY)
                conductance = 2 / (here + there) if mean == "resistance" else (1 / here + 1 / there) / 2
                if self.nodes[other] != node:
                    self.links[node][self.nodes[other]] += Decimal(factor) * conductance

    def volts(self, source, sink):
        """For one ampere; None if they are not joined."""
        joined, waiting = {sink: None}, [sink]
        while waiting:
            fresh = [node for node in self.links[waiting.pop()] if node not in joined]
            joined |= dict.fromkeys(fresh)
            waiting += fresh
        if source not in joined:
            return None
        totals = {node: sum(self.links[node].values()) for node in joined}
        rows = {node: {other: each / totals[node] for other, each in self.links[node].items()} for node in joined}
        return solved(rows | {sink: {}}, {} if source == sink else {source: 1 / totals[source]})

    @functools.cached_property
    @precisely
    def resistance(self):
        table = np.zeros((self.count, self.count))
        for source, sink in itertools.combinations(range(self.count), 2):
            volts = self.volts(source, sink)
            table[source, sink] = table[sink, source] = math.inf if volts is None else volts[source]
        return table

    @functools.cached_property
    @precisely
    def current(self):
        current = np.zeros(self.shape)
        for source, sink in self.pairs:
            volts = self.volts(source, sink)
            if volts is None or source == sink:
                continue
            for cell, node in self.nodes.items():
                flows = (each * abs(volts[node] - volts[other]) for other, each in self.links[node].items())
                current[cell] += 1 if node in (source, sink) else float(sum(flows) / 2)
        return current

    def __array__(self, dtype=None, copy=None):
        return np.array(self.current, dtype)
