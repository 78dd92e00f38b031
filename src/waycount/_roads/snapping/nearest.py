"""Finding the junction, or the spot on a road, that is nearest to a point."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import typed_number
from waycount._base.cached import cached
from waycount._base.errors import shown
from waycount._roads.contents import Contents
from waycount._roads.shapes import arc_length, on_sphere
from waycount._roads.snapping.given_points import GivenPoints
from waycount._roads.snapping.lines import Lines
from waycount._roads.snapping.outlines import Outlines, RoadPlan
from waycount._roads.snapping.road_segments import BRIDGE_HANDICAP, RoadSegments
from waycount._roads.snapping.segment_tree import Floats, SegmentTree
from waycount._roads.snapping.usable import Connections, Mask
from waycount._roads.street_data import barred_segments, require_geography


class RoadIndex:
    """Networks that differ only in their times share one, so it takes every edge for open until a call says more."""

    def __init__(self, contents: Contents, lines: Lines, purpose: str) -> None:
        streets, turns = contents.streets, contents.turns
        self._geography = require_geography(contents.geography if len(streets.tails) else None, purpose)
        self._ids, self._turns, self._lines = streets.junctions, turns, lines
        self._connections = Connections(contents, lines)
        self._junctions, self._usable = self._connections.usable(np.ones(len(streets.tails), np.bool_))
        self._latest: tuple[Mask, Mask] | None = None  # the open edges, and the segments that they leave to snap to

    @cached
    def _roads(self) -> RoadSegments:
        """The first edge on a line stands for it."""
        leaders = self._lines.leaders
        return RoadSegments(self._geography, np.flatnonzero(leaders == np.arange(len(leaders))))

    @cached
    def plan(self) -> RoadPlan:
        return RoadPlan(self._roads)

    @cached
    def _junction_tree(self) -> SegmentTree:
        points = on_sphere(self._geography.junction_points[self._junctions])
        return SegmentTree(points, points)

    @cached
    def _is_on_road(self) -> Mask:
        """Whether each junction is a point where a spot may lie."""
        barred = barred_segments(self._geography)
        firsts = self._geography.shape_firsts
        junctions = np.zeros(len(self._ids), np.bool_)
        junctions[self._turns.tails[self._usable & ~barred[firsts[:-1]]]] = True
        junctions[self._turns.heads[self._usable & ~barred[firsts[1:] - 2]]] = True
        return junctions

    @cached
    def _beside(self) -> Mask:
        """The segments near which `nearest` wants a point."""
        usable = self._usable[self._roads.edges]
        snappable = usable & ~self._roads.is_barred
        return snappable if snappable.any() else usable

    def nearest(self, lat: Any, lon: Any, within: Any) -> NDArray[np.int64]:
        """The result has the shape that the two broadcast to."""
        given = GivenPoints(lat, lon)
        within = _metres(within)
        targets = on_sphere(given.rows)
        found = self._junctions[self._junction_tree.nearest(targets, math.inf)[0]]
        gaps = arc_length(np.linalg.norm(on_sphere(self._geography.junction_points[found]) - targets, axis=1))
        if ((gaps > within) | ~self._is_on_road[found]).any():
            self._search(given, targets, within, self._beside)
        return np.asarray(self._ids[found]).reshape(given.shape)

    def snap(self, given: GivenPoints, within: Any, is_open: Mask) -> NDArray[np.void]:
        within = _metres(within)
        targets = on_sphere(given.rows)
        roads = self._roads
        allowed = self.allowed(is_open)
        segments, along = self._search(given, targets, within, allowed)
        rows = roads.spots(segments, along, targets)
        bridged = np.flatnonzero(roads.is_bridge[segments])
        if len(bridged):
            rows[bridged] = self._off_bridges(rows[bridged], targets[bridged], within, allowed)
        return self._with_reverses(rows)

    def spots_on(self, segments: NDArray[np.int64], points: Floats) -> NDArray[np.void]:
        """The spots of some points, which lie on these segments."""
        targets = on_sphere(points)
        return self._with_reverses(self._roads.spots(segments, self._roads.along(segments, targets), targets))

    def metres_along(self, rows: NDArray[np.void]) -> tuple[NDArray[np.int64], Floats]:
        """The first edge on each spot's line, and how far along that it lies."""
        edges, fractions = self._lines.on_leaders(rows["edge"], rows["fraction"])
        return edges, self._roads.metres(edges, fractions)

    def spots_within(
        self, outlines: Outlines, rows: NDArray[np.void], is_open: Mask
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each pair of a place and a spot in or on it. A spot that closures have stranded is part of no place."""
        segments, along = self._roads.segments_at(*self.metres_along(rows))
        usable = np.flatnonzero(self.allowed(is_open)[segments])
        owners, found = outlines.holding(self.plan.points_at(segments[usable], along[usable]))
        return owners, usable[found]

    def _with_reverses(self, rows: NDArray[np.void]) -> NDArray[np.void]:
        owners, edges, is_against = self._lines.along(rows["edge"])
        rows["reverse"] = -1
        np.maximum.at(rows["reverse"], owners[is_against], edges[is_against])
        return rows

    def _off_bridges(self, rows: NDArray[np.void], targets: Floats, within: float, allowed: Mask) -> NDArray[np.void]:
        """Move spots on bridges to the ground, where that is near enough."""
        roads = self._roads
        reach = min(within, rows["distance"].max() + BRIDGE_HANDICAP)
        segments, along = roads.tree.nearest(targets, reach, allowed & ~roads.is_bridge)
        found = np.flatnonzero(segments >= 0)
        below = roads.spots(segments[found], along[found], targets[found])
        is_better = below["distance"] <= rows["distance"][found] + BRIDGE_HANDICAP
        rows[found[is_better]] = below[is_better]
        return rows

    def allowed(self, is_open: Mask) -> Mask:
        """The segments on which a spot may lie."""
        latest = self._latest
        if latest is None or not np.array_equal(latest[0], is_open):
            edges = self._usable if is_open.all() else self._connections.usable(is_open)[1]
            latest = self._latest = is_open, edges[self._roads.edges] & ~self._roads.is_barred
        if not latest[1].any():
            raise ValueError(
                "the network has no road to snap to; expected an open one that is no motorway, ferry or tunnel"
            )
        return latest[1]

    def _search(
        self, given: GivenPoints, targets: Floats, within: float, allowed: Mask
    ) -> tuple[NDArray[np.int64], Floats]:
        tree = self._roads.tree
        segments, along = tree.nearest(targets, within, allowed)
        far = np.flatnonzero(segments < 0)
        if not len(far):
            return segments, along
        both = on_sphere(np.array([given.rows[far[0]], given.rows[far[0], ::-1]]))
        gap, swapped_gap = self._roads.spots(*tree.nearest(both, math.inf, allowed), both)["distance"]
        distance = f"{gap / 1000:,.0f} km" if gap >= 10_000 else f"{gap:.4g} m"
        many = f" (too far: {len(far):,} of {len(targets):,} points, and this is the first)" if len(targets) > 1 else ""
        fault = f"is outside the map, {distance} from the nearest usable road{many}; expected it within {within:g} m"
        if swapped_gap <= max(within, gap / 100):
            fault += "; latitude and longitude look swapped"
        raise given.error(int(far[0]), fault, is_far=True)


class SharedIndex:
    """Holds the index of the networks that differ only in their times, from its first use."""

    def __init__(self) -> None:
        self._index: RoadIndex | None = None

    def get(self, contents: Contents, lines: Lines, purpose: str) -> RoadIndex:
        if self._index is None:
            self._index = RoadIndex(contents, lines, purpose)
        return self._index


def _metres(within: Any) -> float:
    metres = typed_number(within, "within")
    if not metres >= 0:
        raise ValueError(f"within is {shown(within)}; expected metres, 0 or more, or inf for no limit")
    return float(metres)
