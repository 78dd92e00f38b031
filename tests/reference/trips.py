"""Fields, matrices and flows, put together from single trips. Nothing here knows what kind of map it is on."""

import functools
import heapq
import itertools
import math
import numbers
from collections import defaultdict, namedtuple

import numpy as np

Nearby = namedtuple("Nearby", "origin destination cost")


def amount(value, name, *, finite):
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number")
    if not value >= 0 or (finite and value == math.inf):
        raise ValueError(f"bad {name}")
    return value


def demand_of(demand, shape):
    if hasattr(demand, "toarray"):
        demand = demand.toarray()
        if demand.shape != shape:
            raise ValueError("demand has the wrong shape")
    demand = np.asarray(1 if demand is None else demand)
    if demand.dtype.kind not in "biuf":
        raise TypeError("demand must hold numbers")
    if not (np.isfinite(demand) & (demand >= 0)).all():
        raise ValueError("demand must be finite and not negative")
    if demand.ndim == 1 and shape == (len(demand), len(demand)) and len(set(demand.tolist())) > 1:
        raise ValueError("demand could be for the origins or for the destinations")
    return np.broadcast_to(demand, shape)


def still_needed(firsts, priced, is_end):
    """The least cost from each state to an end. `priced(state)` lists (next state, positive price)."""
    arriving = defaultdict(list)
    seen, waiting = set(firsts), list(firsts)
    while waiting:
        state = waiting.pop()
        for after, price in priced(state):
            arriving[after].append((state, price))
            if after not in seen:
                seen.add(after)
                waiting.append(after)
    needed = {}
    ticket = itertools.count()
    queue = [(0, next(ticket), state) for state in seen if is_end(state)]
    while queue:
        total, _, state = heapq.heappop(queue)
        if state not in needed:
            needed[state] = total
            for before, price in arriving[state]:
                heapq.heappush(queue, (total + price, next(ticket), before))
    return needed


def cheapest_entries(matrix, limit, k):
    amount(limit, "limit", finite=False)
    if k is not None and (isinstance(k, bool) or not isinstance(k, numbers.Integral)):
        raise TypeError("k must be an integer")
    if k is not None and k < 1:
        raise ValueError("bad k")
    trips = []
    for origin, row in enumerate(matrix.tolist()):
        within = sorted(
            (cost, destination) for destination, cost in enumerate(row) if cost <= limit and cost < math.inf
        )
        trips += [(origin, destination, cost) for cost, destination in within[:k]]
    kinds = np.int64, np.int64, np.float64
    return Nearby(*(np.array([trip[column] for trip in trips], kind) for column, kind in enumerate(kinds)))


class Flows:
    def __init__(self, load, unserved):
        self.load, self.unserved = load, unserved

    def __array__(self, dtype=None, copy=None):
        return np.array(self.load, dtype)


class Field:
    def __init__(self, site, places, outward, limit):
        self.site, self.places, self.outward, self.limit = site, places, outward, limit

    def best(self, place):
        """The least cost, and the lowest index that gives it."""
        ends = [(other, place) if self.outward else (place, other) for other in self.places]
        costs = [self.site.least_cost(*pair) for pair in ends]
        least = min(costs, default=math.inf)
        if least == math.inf or float(least) > self.limit:
            return math.inf, -1
        return least, costs.index(least)

    def routes(self, place):
        site = self.site.including(place)
        if site is not self.site:
            return Field(site, self.places, self.outward, self.limit).routes(place)
        place = site.place_of(place)
        least, index = self.best(place)
        if index < 0:
            return self.site.trip([], [])
        distinct = list(dict.fromkeys(self.places))
        if self.outward:
            return self.site.trip([other for other in distinct if self.site.least_cost(other, place) == least], [place])
        return self.site.trip([place], distinct)

    def table(self, value_at, kind=np.float64):
        return np.array([value_at(place) for place in self.site.every_place], kind).reshape(self.site.field_shape)

    @functools.cached_property
    def cost(self):
        return self.table(lambda place: float(self.best(place)[0]))

    @functools.cached_property
    def nearest(self):
        return self.table(lambda place: self.best(place)[1], np.int32)

    @functools.cached_property
    def log_count(self):
        return self.table(lambda place: self.routes(place).log_count)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.cost, dtype)


class ManyTrips:
    """A map gives `every_place`, `field_shape`, `load_shape` and these methods:

    - `place_of(place)` and `places_of(places)` check their argument;
    - `least_cost(origin, destination)` is exact, or `inf`;
    - `trip(origins, destinations, theta=None)` holds the routes from each origin in turn to whichever destination
      they reach first: the cheapest, or with `theta` the efficient ones.
    """

    def including(self, *places):
        """A map that has these places. Only spots on roads need a new one."""
        return self

    def field(self, places, *, outward=False, limit=math.inf):
        return Field(self, self.places_of(places), outward, amount(limit, "limit", finite=False))

    def both_lists(self, origins, destinations):
        origins = self.places_of(origins)
        return origins, origins if destinations is None else self.places_of(destinations)

    def matrix(self, origins, destinations=None, *, along=None, threads=1, progress=None):
        origins, destinations = self.both_lists(origins, destinations)

        def entry(origin, destination):
            if along is None:
                return float(self.least_cost(origin, destination))
            routes = self.trip([origin], [destination])
            return (along * routes.share()).sum() if routes else math.nan

        costs = list(itertools.starmap(entry, itertools.product(origins, destinations)))
        return np.reshape(costs, (len(origins), len(destinations)))

    def nearby(self, origins, destinations=None, *, limit=math.inf, k=None, threads=1, progress=None):
        return cheapest_entries(self.matrix(origins, destinations), limit, k)

    def flows(self, origins, destinations=None, demand=None, *, nearest=False, theta=None, threads=1, progress=None):
        origins, destinations = self.both_lists(origins, destinations)
        if theta is not None:
            amount(theta, "theta", finite=True)
        demand = demand_of(demand, (len(origins),) if nearest else (len(origins), len(destinations)))
        targets = [destinations] if nearest else [[destination] for destination in destinations]
        load, unserved = np.zeros(self.load_shape), 0.0
        for (origin, ends), travellers in zip(itertools.product(origins, targets), demand.flat):
            routes = self.trip([origin], ends, theta)
            if routes:
                load += float(travellers) * routes.share()
            else:
                unserved += float(travellers)
        return Flows(load, unserved)
