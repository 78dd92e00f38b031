"""Ways cut into straight pieces, from each node to the next."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._roads.adjacency import Arcs
from waycount._roads.osm.extract import Extract, Skipped, Ways
from waycount._roads.shapes import arc_length, on_sphere
from waycount._roads.street_data import TUNNEL


class Pieces:
    """A piece runs one way, and piece p ^ 1 is the same stretch backwards. Nodes are indices into `ids`.

    A stroke is a stretch as one way draws it. All the strokes between two nodes make one stretch.
    """

    def __init__(self, extract: Extract) -> None:
        ways, skipped = extract.ways, extract.skipped
        owners = np.repeat(np.arange(len(ways.ids)), ways.sizes)
        self.ids, nodes = np.unique(ways.nodes, return_inverse=True)
        self.points, given = np.full((len(self.ids), 2), np.nan), ~np.isnan(ways.points[:, 0])
        self.points[nodes[given]] = ways.points[given]
        known = ~np.isnan(self.points[:, 0])
        steps = np.flatnonzero((owners[1:] == owners[:-1]) & (nodes[1:] != nodes[:-1]))
        tails = nodes[steps]
        heads = nodes[steps + 1]
        whole = known[tails] & known[heads]
        incomplete = np.bincount(owners[~known[nodes]], minlength=len(ways.ids)) > 0
        lone = np.bincount(owners[steps], minlength=len(ways.ids)) == 0
        skipped["way: nodes are missing from the file"] += int(incomplete.sum())
        skipped["way: fewer than two nodes"] += int((lone & ~incomplete).sum())
        self.is_cut = self._outside(extract.bounds)
        self.is_cut[tails[~whole]] = self.is_cut[heads[~whole]] = True
        tails = tails[whole]
        heads = heads[whole]
        owners = owners[steps[whole]]
        places = on_sphere(self.points)
        metres = arc_length(np.linalg.norm(places[tails] - places[heads], axis=1))
        speeds, destination_only = _usage_of_strokes(ways, owners, metres, incomplete)

        firsts = self._merge(tails, heads, owners, skipped)
        self.stroke_owners = owners
        self.stroke_ways = ways.ids[owners]
        self.tails = np.stack([tails[firsts], heads[firsts]], 1).ravel()
        self.heads = np.stack([heads[firsts], tails[firsts]], 1).ravel()
        self.metres = np.repeat(metres[firsts], 2)
        drawn = np.stack([self.stroke_pieces, self.stroke_pieces ^ 1], 1).ravel()
        self.speeds = np.zeros(len(self.tails))  # metres a second; 0 where closed
        np.maximum.at(self.speeds, drawn, speeds)
        self.destination_only = np.ones(len(self.tails), bool)
        self.destination_only[drawn[(speeds > 0) & ~destination_only]] = False
        self.levels = np.full(len(self.tails), TUNNEL, np.uint8)
        levels = np.array([usage.level for usage in ways.usages], np.uint8)[ways.kinds[owners]]
        np.minimum.at(self.levels, drawn, levels.repeat(2))
        self.leaving = Arcs.of(len(self.ids), self.tails, np.arange(len(self.tails)))  # closed pieces too
        self.is_barrier = self._among(extract.barriers)
        is_gate = self._among(extract.destination_gates)
        self.destination_only |= is_gate[self.tails] | is_gate[self.heads]
        skipped["node: closed to through traffic"] += int(is_gate.sum())
        self._by_way = np.argsort(self.stroke_ways, kind="stable")
        self._sorted_ways = self.stroke_ways[self._by_way]

    def _outside(self, bounds: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Ways may be kept whole beyond an extract's bounds, but not the roads that go on from them."""
        outside = np.full(len(self.ids), len(bounds) > 0)
        for south_west, north_east in bounds:
            outside &= ((self.points < south_west) | (self.points > north_east)).any(1)
        return outside

    def _among(self, ids: list[int]) -> NDArray[np.bool_]:
        return np.isin(self.ids, np.array(ids, np.int64)) & (np.diff(self.leaving.firsts) > 0)

    def _merge(self, tails: Any, heads: Any, owners: Any, skipped: Skipped) -> NDArray[np.int64]:
        """Give each stroke its piece. Returns each stretch's first stroke."""
        pairs = np.minimum(tails, heads) * len(self.ids) + np.maximum(tails, heads)
        _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
        originals = firsts[numbers]
        is_first = originals == np.arange(len(pairs))
        self.stroke_pieces: NDArray[np.int64] = 2 * (np.cumsum(is_first) - 1)[originals] + (tails != tails[originals])
        skipped["way: drawn over another"] += len(np.unique(owners[~is_first]))
        return np.flatnonzero(is_first)

    def of_way(self, way: int) -> set[int]:
        first = self._sorted_ways.searchsorted(way)
        end = self._sorted_ways.searchsorted(way, "right")
        return {piece ^ back for piece in self.stroke_pieces[self._by_way[first:end]].tolist() for back in (0, 1)}

    def exits(self, piece: int) -> list[int]:
        node = self.heads[piece]
        firsts, pieces, _ = self.leaving
        return [other for other in pieces[firsts[node] : firsts[node + 1]].tolist() if self.speeds[other]]


def _usage_of_strokes(ways: Ways, owners: Any, metres: Any, incomplete: Any) -> tuple[Any, Any]:
    """Metres a second, and whether it is for destinations only; along each stroke and then against it."""
    speeds = np.array([usage.speeds for usage in ways.usages], float).reshape(-1, 2)[ways.kinds] / 3.6
    seconds = np.array([usage.seconds or 0 for usage in ways.usages])[ways.kinds]
    lengths = np.bincount(owners, metres, len(ways.ids))
    # A duration is that of the whole crossing, so it says nothing of a part.
    timed = (seconds > 0) & (lengths > 0) & ~incomplete
    speeds[timed] = (speeds[timed] > 0) * (lengths[timed] / seconds[timed])[:, None]
    destination_only = np.array([usage.destination_only for usage in ways.usages], bool).reshape(-1, 2)
    return speeds[owners].ravel(), destination_only[ways.kinds[owners]].ravel()
