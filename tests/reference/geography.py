"""Where streets lie, on a sphere. A point is (latitude, longitude)."""

import itertools
import math

import numpy as np

EARTH_RADIUS = 6_371_008.8
UNSNAPPABLE = {"motorway", "motorway_link", "ferry"}
BRIDGE_HANDICAP = 30


def has_tag(data, key, *harmless):
    values = data.get(key, [])
    return any(value not in ("no", *harmless) for value in ([values] if isinstance(values, str) else values))


def on_sphere(points):
    lat, lon = np.radians(points).T
    return EARTH_RADIUS * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def in_degrees(vector):
    x, y, z = vector
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def arc_length(chord):
    return 2 * EARTH_RADIUS * np.arcsin(chord / (2 * EARTH_RADIUS))


def metres_between(one, other):
    return float(arc_length(math.dist(on_sphere(one), on_sphere(other))))


def metres_to_arcs(target, begins, ends):
    """By the plane of each great circle."""
    normals = np.cross(begins, ends - begins)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    is_beside = (np.cross(normals, begins) @ target > 0) & (np.cross(normals, ends) @ target < 0)
    to_ends = arc_length(np.minimum(*(np.linalg.norm(each - target, axis=1) for each in (begins, ends))))
    return np.where(is_beside, EARTH_RADIUS * np.arcsin(abs(normals @ target) / EARTH_RADIUS), to_ends)


def reached_along(shape):
    """The metres from its start to each corner."""
    return [0, *itertools.accumulate(itertools.starmap(metres_between, itertools.pairwise(shape)))]


def point_along(shape, fraction):
    if fraction in (0, 1):
        return shape[-1 if fraction else 0]
    reached = reached_along(shape)
    return in_degrees([np.interp(fraction * reached[-1], reached, axis) for axis in on_sphere(shape).T])


def nearest_on(shape, point):
    """The metres to the shape, and the fraction of it at which it comes nearest. Within 1 cm of an end is that end."""
    corners, target, reached = on_sphere(shape), on_sphere(point), reached_along(shape)
    gaps = metres_to_arcs(target, corners[:-1], corners[1:])
    at = int(gaps.argmin())
    step = corners[at + 1] - corners[at]
    along = np.clip((target - corners[at]) @ step / (step @ step), 0, 1)
    before = reached[at] + along * (reached[at + 1] - reached[at])
    if before <= 0.01:
        return gaps[at], 0
    if reached[-1] - before <= 0.01:
        return gaps[at], 1
    return gaps[at], float(before / reached[-1])


class Geography:
    """From a graph whose nodes have longitude and latitude in `x` and `y`."""

    def __init__(self, graph):
        self.points = {node: (data["y"], data["x"]) for node, data in graph.nodes(data=True)}
        self.shapes, self.highways, self.names, self.ends = [], [], [], []
        self.is_barred, self.is_bridge = [], []
        for tail, head, data in graph.edges(data=True):
            first, last = self.points[tail], self.points[head]
            shape = [(y, x) for x, y in data["geometry"].coords] if "geometry" in data else [first, last]
            if metres_between(shape[-1], first) < metres_between(shape[0], first):
                shape.reverse()
            self.ends.append((tail, head))
            self.shapes.append(shape)
            self.highways.append("ferry" if data.get("route") == "ferry" else data.get("highway"))
            self.names.append(data.get("name"))
            in_tunnel = has_tag(data, "tunnel", "building_passage", "passage")
            self.is_barred.append(in_tunnel or self.highways[-1] in UNSNAPPABLE)
            self.is_bridge.append(has_tag(data, "bridge"))

    def on_line_of(self, edge):
        """Each edge along the same line, and whether it runs the other way."""
        found = {}
        ends, shape, is_barred = self.ends[edge], self.shapes[edge], self.is_barred[edge]
        for other, line in enumerate(zip(self.ends, self.shapes, self.is_barred)):
            if line == (ends, shape, is_barred):
                found[other] = False
            elif line == (ends[::-1], shape[::-1], is_barred):
                found[other] = True
        return found

    def line_along(self, parts):
        """Each part is (edge, begin, end). A cut between two parts of an edge is no corner."""
        joined, line = [], []
        for edge, begin, end in parts:
            if joined and begin:
                _, begin, _ = joined.pop()
            joined.append((edge, begin, end))
        for edge, begin, end in joined:
            shape = self.shapes[edge]
            reached = reached_along(shape)
            inner = [point for point, metres in zip(shape, reached) if begin < metres / reached[-1] < end]
            line += [point_along(shape, begin), *inner, point_along(shape, end)]
        return np.array([point for point, _ in itertools.groupby(line)], float)


def known(geography):
    if geography is None:
        raise ValueError("the network has no coordinates")
    return geography
