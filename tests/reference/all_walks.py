"""Sums over all walks, from one linear system for each destination, solved in decimals that never underflow."""

import copy
import decimal
import functools
import itertools
import math
import numbers
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction

import numpy as np

from reference.grids import first_memory
from reference.places import cells_in
from reference.spots import Area
from reference.trips import Flows, demand_of
from waycount import Rules

PRECISE = decimal.Context(prec=70, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def precisely(function):
    @functools.wraps(function)
    def wrapped(*arguments, **options):
        with decimal.localcontext(PRECISE):
            return function(*arguments, **options)

    return wrapped


def solved(weights, constants):
    """The x for which x[a] = constants[a] + the sum over b of weights[a][b] * x[b], by substitution."""
    rows = {state: defaultdict(Decimal, row) for state, row in weights.items()}
    constants, order = defaultdict(Decimal, constants), list(rows)
    for index, state in enumerate(order):
        left = 1 - rows[state].pop(state, Decimal(0))
        if left < Decimal("1e-50"):
            raise ValueError("the walks that return have no finite sum")
        rows[state] = {after: weight / left for after, weight in rows[state].items()}
        constants[state] /= left
        for later in order[index + 1 :]:
            if factor := rows[later].pop(state, 0):
                constants[later] += factor * constants[state]
                for after, weight in rows[state].items():
                    rows[later][after] += factor * weight
    for state in reversed(order):
        constants[state] += sum(weight * constants[after] for after, weight in rows[state].items())
    return constants


def transposed(weights):
    columns = {state: {} for state in weights}
    for state, row in weights.items():
        for after, weight in row.items():
            columns[after][state] = weight
    return columns


def decimal_of(fraction):
    return Decimal(fraction.numerator) / fraction.denominator


class OnGrid:
    priors = ("conductance", "uniform", None)

    def __init__(self, site):
        self.site, self.prices, rules = site, site.prices, site.rules
        moves = rules.moves
        forbidden = [(a, b) for a in moves for b in moves if moves[a].then is not None and b not in moves[a].then]
        only_reversing = all(moves[a].step == tuple(-each for each in moves[b].step) for a, b in forbidden)
        says_more = rules.bans or rules.first is not None or rules.max_turns is not None or rules.turn_gap > 1
        if only_reversing and not says_more and not self.prices.is_by_pair:
            described = rules.to_dict()
            for move in described["moves"].values():
                move.pop("then", None)
            self.prices = copy.copy(self.prices)
            self.prices.rules, self.prices.known = Rules.from_dict(described), {}
        self.starts = {cell: (cell, first_memory(rules, None)) for cell in sorted(self.prices.costs)}

    def moves(self, state):
        return [(after, price * self.prices.unit) for after, price in self.prices.priced(state)]

    def loaded(self, state):
        return state[0], 1

    def sites_of(self, place):
        return list(cells_in(place))

    rim_of = sites_of

    def route(self, states, cost):
        return np.array([cell for cell, _ in states], np.int64)


class OnRoads:
    priors = ("uniform", None)

    def __init__(self, streets):
        self.site = streets
        self.starts = {at: (at, ()) for at in sorted({*streets.every_place, *streets.tails, *streets.heads})}

    def moves(self, state):
        return [(after, Fraction(ticks, self.site.per_unit)) for after, ticks in self.site.priced(state)]

    def loaded(self, state):
        """Where, and what part of it."""
        if not state[1]:
            return None, 0
        ((edge, begin, end),) = self.site.parts_of(state[1][-1:])
        return edge, end - begin

    def sites_of(self, place):
        return self.site.sites_of(place) if isinstance(place, Area) else [place]

    def rim_of(self, place):
        """Where the walks from a place begin: on a polygon's boundary, if any road meets that."""
        if not isinstance(place, Area) or not place.shape.area:
            return self.sites_of(place)
        outline = Area(place.shape.boundary, [])
        rim = {self.site.junction_at(spot.edge, spot.fraction) for spot in place.listed if outline.holds(spot)}
        return sorted(rim) or self.sites_of(place)

    def route(self, states, cost):
        return self.site.route_of(states[0][0], [driven[-1] for _, driven in states[1:]], float(cost))


class Chain:
    """The states of one map, and the cost and weight of each move between two."""

    def __init__(self, on, theta, prior, log_weights):
        self.on, self.costs, self.weights, waiting = on, {}, {}, list(on.starts.values())
        while waiting:
            state = waiting.pop()
            if state in self.costs:
                continue
            self.costs[state] = costs = dict(on.moves(state))
            shares = {after: 1 / cost if prior == "conductance" else Fraction(1) for after, cost in costs.items()}
            whole = 1 if prior is None else sum(shares.values())
            self.weights[state] = {
                after: decimal_of(shares[after] / whole)
                * (self.value_at(after, log_weights) - Decimal(theta) * decimal_of(cost)).exp()
                for after, cost in costs.items()
            }
            waiting += costs
        self.weights = {state: self.weights[state] for state in sorted(self.weights, key=lambda state: state[0])}

    def value_at(self, state, values):
        place, part = self.on.loaded(state)
        if values is None or place is None:
            return Decimal(0)
        return Decimal(float(np.broadcast_to(values, self.on.site.load_shape)[place])) * Decimal(part)

    def firsts(self, origin, ends):
        """The states in which a trip begins, and whether it ends there at once."""
        shared = [site for site in self.on.sites_of(origin) if site in ends and site in self.on.starts]
        sites = shared or self.on.rim_of(origin)
        return [self.on.starts[site] for site in sites if site in self.on.starts], bool(shared)

    def toward(self, ends):
        """The weights with which no walk goes on from the ends, and the sum over the walks from each state."""
        stopped = {state: {} if state[0] in ends else row for state, row in self.weights.items()}
        return stopped, solved(stopped, {state: Decimal(1) for state in stopped if state[0] in ends})


class Walks:
    """`on(*places)` gives the map that has those places."""

    @precisely
    def __init__(self, on, theta, prior, log_weights):
        if isinstance(theta, bool) or not isinstance(theta, numbers.Real):
            raise TypeError("theta must be a number")
        if not 0 < theta < math.inf or prior not in on().priors:
            raise ValueError("bad theta or prior")
        self.chain = lambda *places: Chain(on(*places), theta, prior, log_weights)
        solved(self.chain().weights, {})

    def table(self, origins, destinations, entries):
        chain = self.chain(origins, destinations)
        origins, destinations = chain.on.site.both_lists(origins, destinations)
        columns = [list(entries(chain, origins, set(chain.on.sites_of(each)))) for each in destinations]
        return np.array(columns, float).reshape(len(destinations), len(origins)).T

    @precisely
    def log_counts(self, origins, destinations=None, *, threads=1, progress=None):
        def entries(chain, origins, ends):
            _, onward = chain.toward(ends)
            for origin in origins:
                firsts, is_there = chain.firsts(origin, ends)
                yield 0 if is_there else sum((onward[first] for first in firsts), Decimal(0)).ln()

        return self.table(origins, destinations, entries)

    @precisely
    def matrix(self, origins, destinations=None, *, along=None, threads=1, progress=None):
        def entries(chain, origins, ends):
            def amount(state, after):
                return decimal_of(chain.costs[state][after]) if along is None else chain.value_at(after, along)

            stopped, onward = chain.toward(ends)
            paid = {a: sum(weight * amount(a, b) * onward[b] for b, weight in stopped[a].items()) for a in stopped}
            sums = solved(stopped, {state: Decimal(each) for state, each in paid.items()})
            for origin in origins:
                firsts, _ = chain.firsts(origin, ends)
                if total := sum(onward[first] for first in firsts):
                    yield sum(sums[first] + chain.value_at(first, along) * onward[first] for first in firsts) / total
                else:
                    yield math.inf if along is None else math.nan

        return self.table(origins, destinations, entries)

    @precisely
    def flows(self, origins, destinations=None, demand=None, *, nearest=False, threads=1, progress=None):
        chain = self.chain(origins, destinations)
        origins, destinations = chain.on.site.both_lists(origins, destinations)
        demand = demand_of(demand, (len(origins),) if nearest else (len(origins), len(destinations)))
        targets = [destinations] if nearest else [[destination] for destination in destinations]
        load, unserved = np.zeros(chain.on.site.load_shape), 0.0
        for places, amounts in zip(targets, demand.reshape(len(origins), len(targets)).T):
            ends = {site for place in places for site in chain.on.sites_of(place)}
            (stopped, onward), leaving = chain.toward(ends), defaultdict(Decimal)
            for origin, amount in zip(origins, amounts.tolist()):
                firsts, _ = chain.firsts(origin, ends)
                if total := sum(onward[first] for first in firsts):
                    for first in firsts:
                        leaving[first] += Decimal(amount) / total
                else:
                    unserved += amount
            for state, reaching in solved(transposed(stopped), leaving).items():
                place, part = chain.on.loaded(state)
                if place is not None:
                    load[place] += float(reaching * onward[state]) * part
        return Flows(load, unserved)

    @precisely
    def sample(self, origin, destination, n, *, rng=None):
        chain, generator = self.chain(origin, destination), np.random.default_rng(rng)
        ends = set(chain.on.sites_of(chain.on.site.place_of(destination)))
        firsts, _ = chain.firsts(chain.on.site.place_of(origin), ends)
        stopped, onward = chain.toward(ends)
        if not any(onward[first] for first in firsts):
            raise ValueError("there is no walk")

        def drawn(weights):
            chances = [weight * onward[state] for state, weight in weights.items()]
            return list(weights)[generator.choice(len(weights), p=[float(each / sum(chances)) for each in chances])]

        routes = []
        for _ in range(n):
            states = [drawn(dict.fromkeys(firsts, 1))]
            while states[-1][0] not in ends:
                states.append(drawn(stopped[states[-1]]))
            routes.append(chain.on.route(states, sum(chain.costs[a][b] for a, b in itertools.pairwise(states))))
        return routes
