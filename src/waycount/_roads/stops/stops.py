"""The spots of one query, as searches see them. The network and its hierarchy stay as they are.

Stop k is the site `junctions + k`. It has a side on each edge that runs through it, in their order. After the edges
come three places for each side, its pieces: leaving the stop for the edge's end, reaching it from the edge's
beginning, and skipping that beginning. A trip along one edge skips up to its origin and reaches its destination.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.cached import cached
from waycount._base.memory import require_memory
from waycount._base.ranges import ranges
from waycount._roads.adjacency import NEVER, Arcs
from waycount._roads.snapping.lines import Lines
from waycount._roads.turn_graph import TurnGraph, junction_ends
from waycount._routes.router import Sites

BYTES_PER_SIDE = 450  # at the peak of a query, with the turns into its edge


class Pieces(NamedTuple):
    """The part of an edge that each of some places stands for. A skip runs backwards, so it counts negative."""

    edges: NDArray[np.int64]
    begins: NDArray[np.float64]  # as fractions of the edge
    ends: NDArray[np.float64]
    ticks: NDArray[np.int64]

    def at(self, indices: Sites) -> "Pieces":
        return Pieces(self.edges[indices], self.begins[indices], self.ends[indices], self.ticks[indices])


class Stops:
    def __init__(self, turns: TurnGraph, lines: Lines, rows: NDArray[np.void]) -> None:
        """`rows` are those of `Spots`, and may repeat. Stops are numbered in the order of their first rows."""
        rows = rows[(rows["fraction"] > 0) & (rows["fraction"] < 1)]
        self._keys, firsts = np.unique(_keys(rows), return_index=True)
        self._turns = turns
        self._numbers = firsts.argsort().argsort()
        self.rows = rows[np.sort(firsts)]
        self.junctions = len(turns.arriving.firsts) - 1
        self.owners, edges, self.fractions = _sides(lines, self.rows)
        self.firsts = self.owners.searchsorted(np.arange(len(self.rows) + 1)).astype(np.int64)  # of each stop's sides
        self.edges = np.where(turns.edge_times[edges] < NEVER, edges, -1)  # of each side; -1 if that is closed
        # Every piece takes a tick, as every edge does.
        whole = np.where(self.edges < 0, 2, turns.edge_times[edges])
        self.before = np.rint(self.fractions * whole).astype(np.int64).clip(1, np.maximum(whole - 1, 1))
        self.after = np.maximum(whole - self.before, 1)
        self.entering = self._entering(whole)

    @cached
    def leaving(self) -> Arcs:
        """For each open side, the state of its edge, and the time from the stop to its end."""
        is_open = self.edges >= 0
        return Arcs(
            np.append([0], is_open.cumsum(dtype=np.int64)), self.edges[is_open].astype(np.int32), self.after[is_open]
        )

    def _entering(self, whole: NDArray[np.int64]) -> Arcs:
        """For each side, the states that may turn into its edge, and the time from their end to the stop."""
        turns = self._turns
        sides = np.flatnonzero(self.edges >= 0)
        owners, arcs = turns.arriving.arcs_of(turns.heads[self.edges[sides]])
        sides = sides[owners]
        states = turns.arriving.heads[arcs]
        is_own = turns.edges[states] == self.edges[sides]
        owners, arcs = turns.backward.arcs_of(states[is_own])
        sides = sides[is_own][owners]
        costs = turns.backward.costs[arcs] - whole[sides] + self.before[sides]
        return Arcs.of(len(self.edges), sides, turns.backward.heads[arcs], costs)

    def sites_of(self, rows: NDArray[np.void]) -> Sites:
        """A spot at the end of its edge is the junction there."""
        edges, fractions = rows["edge"], rows["fraction"]
        sites: Sites = np.where(fractions < 0.5, self._turns.tails[edges], self._turns.heads[edges]).astype(np.int64)
        is_inside = (fractions > 0) & (fractions < 1)
        sites[is_inside] = self.junctions + self._numbers[self._keys.searchsorted(_keys(rows[is_inside]))]
        return sites

    def sides_of(self, sites: Sites) -> tuple[Sites, Sites]:
        """The open sides of those sites that are stops, and the index of each one's site."""
        inside = np.flatnonzero(sites >= self.junctions)
        stops = sites[inside] - self.junctions
        sizes = self.firsts[stops + 1] - self.firsts[stops]
        owners = inside.repeat(sizes)
        sides = ranges(self.firsts[stops], sizes)
        return owners[self.edges[sides] >= 0], sides[self.edges[sides] >= 0]

    def ends_of(self, sites: Sites, *, leaving: bool) -> Arcs:
        """As `junction_ends`, for sites of both kinds."""
        plain = np.flatnonzero(sites < self.junctions)
        ends = junction_ends(self._turns, sites[plain], leaving=leaving)
        owners, sides = self.sides_of(sites)
        of_sides = self.leaving if leaving else self.entering
        which, arcs = of_sides.arcs_of(sides)
        owners = owners[which]
        states = of_sides.heads[arcs]
        costs = of_sides.costs[arcs]
        owners = np.append(plain[ends.tails], owners)
        return Arcs.of(len(sites), owners, np.append(ends.heads, states), np.append(ends.costs, costs))

    def pieces(self, places: Sites) -> Pieces:
        """Of places that are no edges."""
        kinds, sides = np.divmod(places - len(self._turns.tails), max(len(self.edges), 1))
        at, before = self.fractions[sides], self.before[sides]
        return Pieces(
            self.edges[sides],
            np.choose(kinds, [at, 0, at]),
            np.choose(kinds, [1, at, 0]),
            np.choose(kinds, [self.after[sides], before, -before]),
        )


def pieces_of(places: Sites, turns: TurnGraph, stops: Stops | None) -> Pieces:
    is_piece = places >= len(turns.tails)
    edges = np.where(is_piece, 0, places)
    pieces = Pieces(edges, np.zeros(len(edges)), np.ones(len(edges)), turns.edge_times[edges])
    if stops:
        for whole, part in zip(pieces, stops.pieces(places[is_piece])):
            whole[is_piece] = part
    return pieces


def on_edges(amounts: Any, pieces: Pieces, edge_count: int) -> NDArray[np.float64]:
    """Each piece's amount counts on its edge, for the fraction that it covers."""
    sums = np.bincount(pieces.edges.clip(0), amounts * (pieces.ends - pieces.begins), edge_count)
    return sums.astype(np.float64, copy=False).clip(0)  # a skip's rounding could take one below


def _keys(rows: NDArray[np.void]) -> Any:
    return rows["edge"] + 1j * rows["fraction"]  # complex numbers sort by one part, then the other


def _sides(lines: Lines, rows: NDArray[np.void]) -> tuple[Sites, Sites, NDArray[np.float64]]:
    """Each one's stop, its edge, and how far along that it lies."""
    owners, edges, is_against = lines.along(rows["edge"])
    require_memory(BYTES_PER_SIDE * len(edges), "a query with {:,} spots", "fewer at a time need less", len(rows))
    # A spot keeps the reverse that it was given, even on a copy of its network that has other shapes or none.
    reverses = rows["reverse"]
    more = np.flatnonzero((reverses >= 0) & (lines.leaders[reverses] != lines.leaders[rows["edge"]]))
    if len(more):
        owners = np.append(owners, more)
        edges = np.append(edges, reverses[more])
        order = (owners.astype(np.int64) << 32 | edges).argsort(kind="stable")  # which only merges two sorted runs
        owners = owners[order]
        edges = edges[order]
        is_against = np.append(is_against, np.ones(len(more), bool))[order]
    fractions = rows["fraction"][owners]
    return owners.astype(np.int64, copy=False), edges, np.where(is_against, 1 - fractions, fractions)
