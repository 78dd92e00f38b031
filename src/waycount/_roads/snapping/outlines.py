"""Where lines and polygons meet the roads. Points are (longitude, latitude), joined as a GIS draws them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.memory import require_memory
from waycount._base.ranges import ranges
from waycount._places.geometries import load_shapely
from waycount._roads.shapes import EARTH_RADIUS, on_sphere
from waycount._roads.snapping.road_segments import BRIDGE_HANDICAP, RoadSegments
from waycount._roads.snapping.segment_tree import Floats

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

METRES_PER_DEGREE = math.radians(EARTH_RADIUS)
TOUCHING = 0.001  # metres, for what was drawn on a road and then rounded
LONGEST_BOX = 0.005  # degrees: one box around a long, slanting side would hold many roads
BYTES_PER_SEGMENT = 400


class Outlines(NamedTuple):
    """The lines and polygons of some places."""

    parts: Any
    owners: Indices  # the place of each part

    def sides(self) -> tuple[Floats, Floats, Indices]:
        """The beginning, the end and the place of each straight side."""
        shapely = load_shapely()
        is_area = shapely.get_dimensions(self.parts) == 2
        rings, areas = shapely.get_rings(self.parts[is_area], return_index=True)
        owners = np.append(self.owners[~is_area], self.owners[is_area][areas])
        points, lines = shapely.get_coordinates(np.append(self.parts[~is_area], rings), return_index=True)
        firsts = np.flatnonzero(lines[:-1] == lines[1:])
        return points[firsts], points[firsts + 1], owners[lines[firsts]]

    def lines_only(self) -> Indices:
        """The places that have no polygon."""
        return np.setdiff1d(self.owners, self.owners[load_shapely().get_dimensions(self.parts) == 2])

    def holding(self, points: Floats) -> tuple[Indices, Indices]:
        """Each pair of a place and a point that lies in or on it."""
        shapely = load_shapely()
        tree = shapely.STRtree(shapely.points(points))
        parts, found = tree.query(self.parts, "dwithin", TOUCHING / METRES_PER_DEGREE)
        return self.owners[parts], found


class Meetings(NamedTuple):
    owners: Indices
    segments: Indices
    points: Floats


class RoadPlan:
    """The segments of a network, drawn flat. One that crosses the antimeridian runs on past it."""

    def __init__(self, roads: RoadSegments) -> None:
        shapely = load_shapely()
        require_memory(BYTES_PER_SEGMENT * len(roads.edges), "shapes as places on this network", "points need less")
        self._roads = roads
        self._begins, self._ends = (points[:, ::-1].copy() for points in roads.corners(slice(None)))
        self._ends[:, 0] -= 360 * np.round((self._ends[:, 0] - self._begins[:, 0]) / 360)
        self._tree = shapely.STRtree(shapely.linestrings(np.stack([self._begins, self._ends], 1)))
        self._west = min(self._begins[:, 0].min(), self._ends[:, 0].min())
        self._east = max(self._begins[:, 0].max(), self._ends[:, 0].max())

    def outlines(self, parts: Any, owners: Indices) -> Outlines:
        """With a copy of each part that also comes near the roads from the other side of the antimeridian."""
        shapely = load_shapely()
        west, _, east, _ = shapely.bounds(parts).T
        copies = [(parts, owners)]
        for turn in (-360, 360):
            is_near = (east + turn > self._west - 1) & (west + turn < self._east + 1)
            copies.append((shapely.transform(parts[is_near], np.array([turn, 0]).__add__), owners[is_near]))
        return Outlines(*map(np.concatenate, zip(*copies)))

    def points_at(self, segments: Indices, along: Floats) -> Floats:
        return _between(self._begins[segments], self._ends[segments], along)

    def crossings(self, outlines: Outlines, allowed: Mask) -> Meetings:
        """Where a road crosses or touches a side, and the ends of each stretch that runs along one."""
        begins, ends, owners = outlines.sides()
        sides, segments = self._pairs(begins, ends, np.full(len(begins), TOUCHING), allowed)
        begins, ends, owners = begins[sides], ends[sides], owners[sides]
        tails, heads = self._begins[segments], self._ends[segments]
        gaps, _, on_roads = _approaches(begins, ends, tails, heads)
        kinds, touching = np.nonzero(gaps <= TOUCHING)
        # Where nothing touches, each must have its ends on both sides of the other.
        before, after = _left_of(begins, ends, tails), _left_of(begins, ends, heads)
        straddles = _left_of(tails, heads, begins) * _left_of(tails, heads, ends) < 0
        crossing = np.flatnonzero((before * after < 0) & straddles & (gaps > TOUCHING).all(0))
        crossed = self.points_at(segments[crossing], before[crossing] / (before - after)[crossing])
        pairs = np.append(touching, crossing)
        return Meetings(owners[pairs], segments[pairs], np.vstack([on_roads[kinds, touching], crossed]))

    def inner_ends(self, outlines: Outlines, allowed: Mask) -> Meetings:
        """The junctions in polygons, and the points in them at which a tunnel begins.

        A route from any other point inside passes one of these or a crossing, and so is no faster.
        """
        shapely = load_shapely()
        is_area = shapely.get_dimensions(outlines.parts) == 2
        areas, owners = outlines.parts[is_area], outlines.owners[is_area]
        found, segments = self._tree.query(areas)
        found, segments = found[allowed[segments]], segments[allowed[segments]]
        shapely.prepare(areas[np.unique(found)])
        edges = self._roads.edges
        meetings = []
        for step, corners in ((-1, self._begins), (1, self._ends)):
            beside = (segments + step).clip(0, len(edges) - 1)
            pairs = np.flatnonzero((beside == segments) | (edges[beside] != edges[segments]) | ~allowed[beside])
            pairs = pairs[shapely.intersects_xy(areas[found[pairs]], *corners[segments[pairs]].T)]
            meetings.append((owners[found[pairs]], segments[pairs], corners[segments[pairs]]))
        return Meetings(*map(np.concatenate, zip(*meetings)))

    def nearest_points(self, outlines: Outlines, within: float, allowed: Mask) -> Floats:
        """For each place in rising order, its point that is nearest to a road. None may cross one."""
        roads = self._roads
        begins, ends, owners = outlines.sides()
        owners = np.unique(owners, return_inverse=True)[1]
        # The corners give a bound. Within it, a road's corner may be nearer to the middle of a side.
        targets = on_sphere(begins[:, ::-1])
        segments, along = roads.tree.nearest(targets, math.inf, allowed)
        distances = roads.spots(segments, along, targets)["distance"]
        corners = _least_of_each(owners, distances)
        bounds = np.minimum(distances + BRIDGE_HANDICAP * roads.is_bridge[segments], within)[corners]
        sides, segments = self._pairs(begins, ends, 1.01 * bounds[owners] + TOUCHING, allowed)
        gaps, on_sides, _ = _approaches(begins[sides], ends[sides], self._begins[segments], self._ends[segments])
        kinds, gaps = gaps.argmin(0), gaps.min(0)
        pairs = np.flatnonzero(gaps <= within)
        scores = gaps + BRIDGE_HANDICAP * roads.is_bridge[segments]
        pairs = pairs[_least_of_each(owners[sides[pairs]], scores[pairs])]
        points: Floats = begins[corners]
        points[owners[sides[pairs]]] = on_sides[kinds[pairs], pairs]
        return points

    def _pairs(self, begins: Floats, ends: Floats, metres: Floats, allowed: Mask) -> tuple[Indices, Indices]:
        """Sides and allowed segments, among which are all that come within so many metres of each other."""
        shapely = load_shapely()
        margins = metres / METRES_PER_DEGREE
        counts = (abs(ends - begins).min(1) // np.maximum(LONGEST_BOX, margins)).astype(np.int64) + 1
        sides, steps = np.arange(len(counts)).repeat(counts), ranges(np.zeros_like(counts), counts)
        firsts, lasts = (_between(begins[sides], ends[sides], (steps + end) / counts[sides]) for end in (0, 1))
        margins = margins[sides]
        poleward = np.minimum(np.maximum(abs(firsts[:, 1]), abs(lasts[:, 1])) + margins, 90)
        margins = np.stack([margins / np.cos(np.radians(poleward)), margins], 1)
        boxes = np.stack([np.minimum(firsts, lasts) - margins, np.maximum(firsts, lasts) + margins], 1)
        found, segments = self._tree.query(shapely.linestrings(boxes))  # a diagonal has the same bounds as its box
        pairs = np.unique((sides[found] * len(allowed) + segments)[allowed[segments]])
        return pairs // len(allowed), pairs % len(allowed)


def _between(begins: Floats, ends: Floats, along: Floats) -> Floats:
    return begins + along[:, None] * (ends - begins)


def _left_of(begins: Floats, ends: Floats, points: Floats) -> Floats:
    """Positive on one side of each line, and negative on the other, in proportion to the distance."""
    (east, north), (x, y) = (ends - begins).T, (points - begins).T
    return np.asarray(east * y - north * x)


def _approaches(begins: Floats, ends: Floats, tails: Floats, heads: Floats) -> tuple[Floats, Floats, Floats]:
    """The four ways in which an end of a side or of a road comes nearest to the other: the metres, and both points."""
    scales = METRES_PER_DEGREE * np.stack([np.cos(np.radians(tails[:, 1])), np.ones(len(tails))], 1)

    def foot(points: Floats, firsts: Floats, lasts: Floats) -> Floats:
        steps = (lasts - firsts) * scales
        along = np.einsum("ij,ij->i", (points - firsts) * scales, steps) / np.einsum("ij,ij->i", steps, steps).clip(
            1e-30
        )
        return _between(firsts, lasts, along.clip(0, 1))

    on_sides = np.stack([begins, ends, foot(tails, begins, ends), foot(heads, begins, ends)])
    on_roads = np.stack([foot(begins, tails, heads), foot(ends, tails, heads), tails, heads])
    return np.hypot(*np.moveaxis((on_sides - on_roads) * scales, -1, 0)), on_sides, on_roads


def _least_of_each(owners: Indices, values: Floats) -> Indices:
    """For each owner in rising order, the index of its least value."""
    order = np.lexsort((values, owners))
    return order[np.diff(owners[order], prepend=-1) > 0]
