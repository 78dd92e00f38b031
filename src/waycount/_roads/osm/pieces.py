"""Ways cut at every node that they share, and joined again between the real junctions."""

import collections
import itertools
from collections.abc import Iterable
from typing import NamedTuple

from waycount._roads.osm.extract import Extract


class Piece(NamedTuple):
    """A stretch of a way, in one direction. Piece p ^ 1 is the same stretch the other way."""

    way: int
    nodes: list[int]
    speed: float  # 0 if cars may not go this way


class Pieces:
    def __init__(self, extract: Extract) -> None:
        self.all: list[Piece] = []
        runs = []
        for way in extract.ways:
            parts = [list(run) for known, run in itertools.groupby(way.nodes, extract.points.__contains__) if known]
            if sum(map(len, parts)) < len(way.nodes):
                extract.skipped["way: nodes are missing from the file"] += 1
            elif len(way.nodes) < 2:
                extract.skipped["way: fewer than two nodes"] += 1
            runs += [(way, nodes) for nodes in parts if len(nodes) > 1]
        uses = collections.Counter(itertools.chain.from_iterable(nodes for _, nodes in runs))
        uses.update(node for restriction in extract.restrictions for node in restriction.via_nodes)
        for way, nodes in runs:
            cuts = [0, *(index for index in range(1, len(nodes) - 1) if uses[nodes[index]] > 1), len(nodes) - 1]
            for first, last in itertools.pairwise(cuts):
                stretch = nodes[first : last + 1]
                self.all += Piece(way.id, stretch, way.speeds[0]), Piece(way.id, stretch[::-1], way.speeds[1])
        self.leaving: dict[int, list[int]] = collections.defaultdict(list)  # closed pieces too
        self.of_way: dict[int, list[int]] = collections.defaultdict(list)
        for index, piece in enumerate(self.all):
            self.leaving[piece.nodes[0]].append(index)
            self.of_way[piece.way].append(index)

    def head(self, piece: int) -> int:
        return self.all[piece].nodes[-1]

    def exits(self, piece: int) -> list[int]:
        return [other for other in self.leaving[self.head(piece)] if self.all[other].speed]

    def _is_only_a_joint(self, node: int) -> bool:
        """Whether two stretches meet here, and whoever arrives by one may leave by the other."""
        if len(self.leaving[node]) != 2:
            return False
        a, b = self.leaving[node]
        is_open = [bool(self.all[piece].speed) for piece in (a ^ 1, b, b ^ 1, a)]
        return a != b ^ 1 and is_open[0] == is_open[1] and is_open[2] == is_open[3]

    def chains(self, bans: Iterable[tuple[int, ...]]) -> list[list[int]]:
        """Join the open pieces into edges."""
        joints = set(filter(self._is_only_a_joint, self.leaving))
        for ban in bans:
            # A ban needs two edges, so one that lies along a single road keeps a junction.
            reverses = any(before == after ^ 1 for before, after in itertools.pairwise(ban))
            if not reverses and joints.issuperset(map(self.head, ban[:-1])):
                joints.remove(self.head(ban[0]))
        chains, used = [], set()
        # What the first round leaves over are rings without any junction.
        for in_rings in (False, True):
            for index, piece in enumerate(self.all):
                if not piece.speed or index in used or (piece.nodes[0] in joints and not in_rings):
                    continue
                joints.discard(piece.nodes[0])
                for first in (index, *(other for other in self.exits(index ^ 1) if in_rings and other != index)):
                    chain = [first]
                    while self.head(chain[-1]) in joints:
                        chain += [other for other in self.exits(chain[-1]) if other != chain[-1] ^ 1]
                    chains.append(chain)
                    used.update(chain)
        return chains
