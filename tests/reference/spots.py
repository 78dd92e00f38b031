"""Points on roads, and trips between them on streets that are split there."""

import itertools
import math
from collections import deque, namedtuple

import numpy as np

from reference.roads import Streets
from reference.trips import still_needed

# `reverse` is the edge that is the same road backwards, or -1.
Spot = namedtuple("Spot", "edge reverse fraction lat lon distance")


class Spots:
    def __init__(self, listed):
        self.listed = listed
        self.edge = np.array([spot.edge for spot in listed], np.int64)
        self.fraction, self.lat, self.lon, self.distance = np.array(listed, float).reshape(-1, 6).T[2:]

    def __len__(self):
        return len(self.listed)

    def __getitem__(self, index):
        return Spots([self.listed[at] for at in np.arange(len(self))[index].flat])

    def __iter__(self):
        return (Spots([spot]) for spot in self.listed)


class Area:
    """A shape that is one place, and the spots of its corners and crossings."""

    def __init__(self, shape, listed):
        self.shape, self.listed = shape, listed

    def holds(self, spot):
        import shapely

        return self.shape.distance(shapely.Point(spot.lon, spot.lat)) < 1e-8


def spots_in(places):
    if isinstance(places, list | tuple):
        return [spot for place in places for spot in spots_in(place)]
    return places.listed if isinstance(places, Spots | Area) else []


class Split(Streets):
    """Its turns are those of the whole network, and at a spot a route only goes on."""

    def __init__(self, whole, spots, resolved=lambda places: places):
        """`resolved` turns shapes into a list of areas."""
        self.resolved = resolved
        self.whole, self.spots, self.parts, self.names = whole, spots, [], {}
        for edge, reverse, fraction, *_ in spots:
            if 0 < fraction < 1:
                name = self.names.setdefault((edge, fraction), 7**20 + len(self.names))
                if reverse >= 0:
                    self.names.setdefault((reverse, 1 - fraction), name)
                on_line = whole.geography.on_line_of(edge) if whole.geography else {}
                for other, is_against in on_line.items():
                    self.names.setdefault((other, 1 - fraction if is_against else fraction), name)
        for edge in range(len(whole.tails)):
            cuts = sorted({0, 1, *(fraction for on, fraction in self.names if on == edge)})
            self.parts += [(edge, *pair) for pair in itertools.pairwise(cuts)]
        tails = [self.junction_at(edge, begin) for edge, begin, _ in self.parts]
        heads = [self.junction_at(edge, end) for edge, _, end in self.parts]
        lengths = [whole.lengths[edge] * (end - begin) for edge, begin, end in self.parts]
        times = [whole.times[edge] * (end - begin) for edge, begin, end in self.parts]
        super().__init__(tails, heads, lengths, times)
        self.per_unit, self.geography = whole.per_unit, whole.geography
        self.every_place, self.field_shape, self.load_shape = whole.every_place, whole.field_shape, whole.load_shape

    def including(self, *places):
        more = [spot for spot in spots_in(list(map(self.resolved, places))) if spot not in self.spots]
        return Split(self.whole, self.spots + more, self.resolved) if more else self

    def places_of(self, places):
        return super().places_of(self.resolved(places))

    def sites_of(self, place):
        if not isinstance(place, Area):
            return [place]
        spots = place.listed + [spot for spot in self.spots if place.holds(spot)]
        return sorted({self.junction_at(spot.edge, spot.fraction) for spot in spots})

    def least_cost(self, origin, destination):
        between = super().least_cost
        return min(between(one, other) for one in self.sites_of(origin) for other in self.sites_of(destination))

    def trip(self, origins, destinations, theta=None):
        goals = [site for place in destinations for site in self.sites_of(place)]
        needed = self.needed_for(goals)
        starts = []
        for origin in origins:
            costs = {site: needed.get((site, ()), math.inf) for site in self.sites_of(origin)}
            starts += [site for site in costs if costs[site] == min(costs.values()) and site not in starts]
        arrived = [site for site in starts if site in goals]
        return super().trip(arrived[:1] or starts, goals, theta)

    def place_of(self, place):
        if isinstance(place, Area):
            return place
        if (areas := self.resolved(place)) is not place:
            (area,) = areas
            return area
        if not isinstance(place, Spots):
            return self.whole.place_of(place)
        (spot,) = place.listed
        return self.junction_at(spot.edge, spot.fraction)

    def parts_of(self, driven):
        return [self.parts[part] for part in driven]

    def point_at(self, junction):
        points = [(spot.lat, spot.lon) for spot in self.spots if self.junction_at(spot.edge, spot.fraction) == junction]
        return np.array(points[:1]) if points else self.whole.point_at(junction)

    def junction_at(self, edge, fraction):
        if fraction == 0:
            return self.whole.tails[edge]
        if fraction == 1:
            return self.whole.heads[edge]
        return self.names[edge, fraction]

    def edges_of(self, parts):
        return tuple(self.parts[part][0] for part in parts)

    def cost(self, driven, part):
        edge, begin, end = self.parts[part]
        turn = 0 if begin else self.whole.turn_times.get(self.edges_of((*driven[-1:], part)), 0)
        ticks = self.whole.cost((), edge)
        return max(1, round(ticks * end) - round(ticks * begin)) + round(turn * self.per_unit)

    def priced(self, state):
        junction, driven = state
        leaving = [part for part, tail in enumerate(self.tails) if tail == junction and self.times[part] < math.inf]
        if junction in self.whole.every_place:
            allowed = self.whole.exits(junction, self.edges_of(driven))
            leaving = [part for part in leaving if self.parts[part][0] in allowed]
        elif driven:
            leaving = [driven[-1] + 1]
        return [((self.heads[part], self.recent((*driven, part))), self.cost(driven, part)) for part in leaving]

    def recent(self, driven):
        """One part for each of the last edges."""
        *earlier, last = driven
        _, begin, _ = self.parts[last]
        if begin:  # it takes the place of the part before it, on the same edge
            earlier = earlier[:-1]
        return (*earlier, last)[-self.whole.memory :]

    def on_edges(self, load):
        edges, begins, ends = np.reshape(self.parts, (-1, 3)).T
        return np.bincount(edges.astype(int), load * (ends - begins), len(self.whole.tails)).astype(float)

    def is_efficient(self, state, after, needed):
        """A spot that is only passed doesn't make two moves of an edge."""
        if state[1] and state[0] not in self.every_place:
            return True
        while needed[after] and after[0] not in self.every_place:
            ((after, _),) = self.priced(after)
        return needed[after] < needed[state]

    def ticks_to_parts(self, origins):
        """The least time at which each part is entered."""
        least, entered = {}, {}
        waiting = deque((0, (origin, ())) for origin in origins)
        while waiting:
            total, state = waiting.popleft()
            if total < least.get(state, math.inf):
                least[state] = total
                for after, price in self.priced(state):
                    part = after[1][-1]
                    entered[part] = min(entered.get(part, math.inf), total + price - self.cost((), part))
                    waiting.append((total + price, after))
        return entered

    def stretches(self, places, limit, outward):
        """[edge, begin, end] of all road within the limit. Each direction of a road counts alone."""
        places = [site for place in places for site in self.sites_of(place)]
        if outward:
            spent = self.ticks_to_parts(places)
        else:
            firsts = [(head, (part,)) for part, head in enumerate(self.heads) if self.times[part] < math.inf]
            needed = still_needed(firsts, self.priced, lambda state: state[0] in places)
            spent = {first[1][0]: needed[first] for first in firsts if first in needed}
        found = []
        for part in sorted(spent):
            edge, begin, end = self.parts[part]
            covered = (limit * self.per_unit - spent[part]) / self.cost((), part)
            if covered <= 0:
                continue
            if covered < 1:
                reach = covered * (end - begin)
                begin, end = (begin, begin + reach) if outward else (end - reach, end)
            if found and found[-1][::2] == [edge, begin]:
                begin = found.pop()[1]
            found.append([edge, begin, end])
        return found
