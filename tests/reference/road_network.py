"""The road network as its users see it: streets, where they lie, and spots on them."""

import copy
import math

import numpy as np

from reference.all_walks import OnRoads, Walks
from reference.geography import BRIDGE_HANDICAP, Geography, known, metres_between, nearest_on, point_along
from reference.geometry import RoadGeometry
from reference.places import shapes_in
from reference.roads import Streets
from reference.spots import Area, Split, Spot, Spots, spots_in
from reference.trips import amount, cheapest_entries


def reachable(first, successors):
    """By one move or more."""
    seen, waiting = set(), [first]
    while waiting:
        fresh = set(successors(waiting.pop())) - seen
        seen |= fresh
        waiting += fresh
    return seen


def usable(streets):
    """The junctions of the largest part in which one can drive round, and the roads to and from it."""
    geography = known(streets.geography)
    edges = [edge for edge, time in enumerate(streets.times) if time < math.inf]

    def onward(state):
        return reachable(state, lambda at: [after for after, _ in streets.priced(at)])

    def on_their_lines(some):
        return {other for edge in some for other in geography.on_line_of(edge)}

    firsts = {(streets.heads[edge], (edge,)) for edge in edges}
    reach = {state: onward(state) for state in firsts.union(*map(onward, firsts))}
    parts = {state: {other for other in reach[state] if state in reach[other]} for state in reach}
    largest = max([2, *map(len, parts.values())])
    main = {state for state, part in parts.items() if len(part) == largest}
    junctions = {junction for junction, _ in main}
    with_edges = {ends[edge] for ends in (streets.tails, streets.heads) for edge in edges}
    if 2 * len(junctions) <= len(with_edges):  # no part is the main one
        return with_edges, on_their_lines(edges)
    reached = [driven[-1] for state in main for _, driven in reach[state]]
    return junctions, on_their_lines(reached) & on_their_lines([first[1][0] for first in firsts if reach[first] & main])


def spot_near(streets, edges, point, within):
    geography = known(streets.geography)
    # The first edge on a line stands for it.
    roads = [e for e in sorted(edges) if not geography.is_barred[e] and e == min(geography.on_line_of(e))]
    gaps = {edge: nearest_on(geography.shapes[edge], point)[0] for edge in roads}
    near = [edge for edge in roads if gaps[edge] <= amount(within, "within", finite=False)]
    if not near:
        raise ValueError("the point is outside the map")
    edge = min(near, key=lambda edge: gaps[edge] + (BRIDGE_HANDICAP if geography.is_bridge[edge] else 0))
    fraction = nearest_on(geography.shapes[edge], point)[1]
    found = point_along(geography.shapes[edge], fraction)
    reverse = max((other for other, is_against in geography.on_line_of(edge).items() if is_against), default=-1)
    return Spot(edge, reverse, fraction, *found, metres_between(found, point))


def area_of(streets, edges, shape):
    """It has the ends and the corners of its overlap with each road."""
    import shapely

    geography = known(streets.geography)
    roads = {
        edge: shapely.LineString(np.flip(geography.shapes[edge], -1))
        for edge in sorted(edges)
        if not geography.is_barred[edge] and edge == min(geography.on_line_of(edge))
    }
    spots = []
    for edge, road in roads.items():
        for lon, lat in shapely.get_coordinates(road.intersection(shape)):
            spot = spot_near(streets, [edge], (lat, lon), 1)
            spots.append(spot._replace(fraction=round(spot.fraction, 9), distance=0))
    if not spots:
        flat = (math.cos(math.radians(shape.centroid.y)), 1)
        both = shapely.transform([shape, shapely.MultiLineString(list(roads.values()))], lambda points: points * flat)
        lon, lat = shapely.get_coordinates(shapely.shortest_line(*both))[0] / flat
        spots.append(spot_near(streets, edges, (lat, lon), 1000))
    return Area(shape, spots)


def frame_of(table, kind, shapes):
    import geopandas
    import shapely

    geometry = [getattr(shapely, kind)(np.flip(shape, -1)) for shape in shapes]
    return geopandas.GeoDataFrame(table, geometry=geometry, crs="EPSG:4326")


class RoadNetwork(RoadGeometry):
    def __init__(self, tails, heads, lengths, times, *, banned=(), turn_times=None, u_turns=False, no_through=()):
        options = {"banned": banned, "turn_times": turn_times, "u_turns": u_turns, "no_through": no_through}
        self.adopt(Streets(tails, heads, lengths, times, **options))

    def adopt(self, streets):
        self.streets, self.known_usable = streets, None
        self.junctions = np.array(streets.every_place, np.int64)
        self.tails, self.heads = np.array([streets.tails, streets.heads], np.int64)
        self.lengths, self.times = np.array([streets.lengths, streets.times], float)
        return self

    @classmethod
    def from_networkx(
        cls, graph, *, length="length", time="travel_time", banned=(), turn_times=None, u_turns=False, no_through=()
    ):
        edges = list(graph.edges(data=True))
        if not graph.is_directed() or not all(length in data and time in data for _, _, data in edges):
            raise ValueError("the graph is undirected, or lacks an attribute")
        rows = [(tail, head, data[length], data[time]) for tail, head, data in edges]
        options = {"banned": banned, "turn_times": turn_times, "u_turns": u_turns, "no_through": no_through}
        streets = Streets(*([row[at] for row in rows] for at in range(4)), **options, junctions=graph.nodes)
        if all("x" in data and "y" in data for _, data in graph.nodes(data=True)):
            streets.geography = Geography(graph)
        return cls.__new__(cls).adopt(streets)

    def with_times(self, times):
        return copy.copy(self).adopt(self.streets.with_times(times))

    def prepare(self):
        return self

    def split_at(self, *places):
        spots = spots_in(list(map(self.resolved, places)))
        return Split(self.streets, spots, self.resolved) if spots else self.streets

    def resolved(self, places):
        shapes = shapes_in(places)
        if shapes is None:
            return places
        return [area_of(self.streets, self.usable_edges, shape) for shape in shapes]

    @property
    def usable_edges(self):
        if self.known_usable is None:
            self.known_usable = usable(self.streets)[1]
        return self.known_usable

    def fastest(self, origin, destination):
        return self.split_at(origin, destination).fastest(origin, destination)

    def efficient_routes(self, origin, destination, *, theta=0):
        return self.split_at(origin, destination).efficient_routes(origin, destination, theta=theta)

    def field(self, places, *, outward=False, limit=math.inf):
        split = Split(self.streets, spots_in(self.resolved(places)), self.resolved)
        return split.field(places, outward=outward, limit=limit)

    def matrix(self, origins, destinations=None, *, along=None, threads=1, progress=None):
        return self.split_at(origins, destinations).matrix(origins, destinations, along=along)

    def nearby(self, origins, destinations=None, *, limit=math.inf, k=None, threads=1, progress=None):
        return cheapest_entries(self.matrix(origins, destinations), limit, k)

    def flows(self, origins, destinations=None, demand=None, *, nearest=False, theta=None, threads=1, progress=None):
        return self.split_at(origins, destinations).flows(origins, destinations, demand, nearest=nearest, theta=theta)

    def walks(self, theta, *, prior="uniform", log_weights=None):
        return Walks(lambda *places: OnRoads(self.split_at(*places)), theta, prior, log_weights)

    def snap(self, points=None, *, lat=None, lon=None, within=1000):
        if points is not None:
            lon, lat = np.reshape([point.coords[0] for point in shapes_in(points)], (-1, 2)).T
        _, edges = usable(self.streets)
        return Spots([spot_near(self.streets, edges, point, within) for point in np.broadcast(lat, lon)])

    def nearest(self, *, lat, lon, within=1000):
        junctions, edges = usable(self.streets.with_times([1] * len(self.times)))
        found = []
        for point in np.broadcast(lat, lon):
            spot_near(self.streets, edges, point, within)  # which refuses a point far from every road
            found.append(min((metres_between(self.streets.geography.points[at], point), at) for at in junctions)[1])
        shape = np.broadcast(lat, lon).shape
        return np.array(found, np.int64).reshape(shape) if shape else found[0]

    def isochrone(self, places, limit, *, outward=True):
        geography = known(self.streets.geography)
        split = Split(self.streets, spots_in(self.resolved(places)), self.resolved)
        found = split.stretches(split.places_of(places), amount(limit, "limit", finite=False), outward)
        edges, begins, ends = np.array(found, float).reshape(-1, 3).T
        edges = edges.astype(np.int64)
        table = {"edge": edges, "begin": begins, "end": ends, "length": self.lengths[edges] * (ends - begins)}
        return frame_of(table, "LineString", [geography.line_along([stretch]) for stretch in found])

    def to_geodataframe(self, **columns):
        geography = known(self.streets.geography)
        table = {"tail": self.tails, "head": self.heads, "length": self.lengths, "time": self.times}
        table["osm_ways"] = [()] * len(self.tails)
        for name, texts in (("highway", geography.highways), ("name", geography.names)):
            if any(texts) and name not in map(str.lower, columns):
                table[name] = texts
        return frame_of(table | columns, "LineString", geography.shapes)

    def to_points(self, **columns):
        points = [known(self.streets.geography).points[junction] for junction in self.streets.every_place]
        return frame_of({"junction": self.junctions, **columns}, "Point", points)
