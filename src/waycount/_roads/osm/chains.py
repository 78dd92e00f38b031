"""Open pieces joined into edges, which run between the real junctions."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._roads.osm.pieces import Pieces
from waycount._roads.street_data import TUNNEL

Path = tuple[int, ...]


class Chains(NamedTuple):
    """Edge e is made of `pieces[firsts[e]:firsts[e + 1]]`."""

    firsts: NDArray[np.int64]
    pieces: NDArray[np.int64]
    edges: NDArray[np.int64]  # of each piece; -1 if it is closed
    places: NDArray[np.int64]  # of each open piece, in `pieces`

    def edges_along(self, path: Path) -> Path | None:
        """None if it turns back in the middle of an edge, which no route can do."""
        edges = [int(self.edges[path[0]])]
        for before, after in itertools.pairwise(path):
            if self.places[after] == self.firsts[self.edges[after]]:
                edges.append(int(self.edges[after]))
            elif after == before ^ 1:
                return None
        return tuple(edges)


def chains_of(pieces: Pieces, bans: Iterable[Path]) -> Chains:
    is_open = pieces.speeds > 0
    is_joint = _joints(pieces)
    for ban in bans:
        # A ban needs two edges, so one that lies along a single road keeps a junction.
        reverses = any(before == after ^ 1 for before, after in itertools.pairwise(ban))
        if not reverses and is_joint[pieces.heads[list(ban[:-1])]].all():
            is_joint[pieces.heads[ban[0]]] = False
    beginnings, depths = _beginnings(pieces, is_joint)
    in_rings = np.flatnonzero(is_open & is_joint[pieces.tails[beginnings]])
    if len(in_rings):
        _open_rings(pieces, is_joint, in_rings)
        beginnings, depths = _beginnings(pieces, is_joint)
    edges = np.where(is_open, (np.cumsum(is_open & (depths == 0)) - 1)[beginnings], -1)
    firsts = np.append([0], np.cumsum(np.bincount(edges[is_open])))
    places = firsts[edges] + depths
    in_order = np.empty(firsts[-1], np.int64)
    in_order[places[is_open]] = np.flatnonzero(is_open)
    return Chains(firsts, in_order, edges, places)


def _joints(pieces: Pieces) -> NDArray[np.bool_]:
    """Where two stretches meet, and whoever arrives by one may leave by the other.

    A tunnel's mouth is none: a spot takes its share of its edge's time, which should be that of its own street.
    """
    is_joint: NDArray[np.bool_] = (np.diff(pieces.leaving.firsts) == 2) & ~pieces.is_barrier
    firsts = pieces.leaving.firsts[:-1][is_joint]
    a = pieces.leaving.heads[firsts]
    b = pieces.leaving.heads[firsts + 1]
    access = (pieces.speeds > 0) * (1 + pieces.destination_only.view(np.int8))
    is_mouth = (pieces.levels[a] == TUNNEL) != (pieces.levels[b] == TUNNEL)
    is_joint[is_joint.copy()] = (access[a ^ 1] == access[b]) & (access[b ^ 1] == access[a]) & ~is_mouth
    return is_joint


def _previous(pieces: Pieces, onward: NDArray[np.int64]) -> NDArray[np.int64]:
    """For pieces that leave joints, those that arrive."""
    firsts = pieces.leaving.firsts[pieces.tails[onward]]
    previous: NDArray[np.int64] = pieces.leaving.heads[firsts] ^ pieces.leaving.heads[firsts + 1] ^ onward ^ 1
    return previous


def _beginnings(pieces: Pieces, is_joint: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each piece's first in its edge, and how far back that lies. The step back doubles with each round."""
    goes_on = is_joint[pieces.tails] & (pieces.speeds > 0)
    earlier = np.arange(len(goes_on))
    depths = goes_on.astype(np.int64)
    waiting = np.flatnonzero(goes_on)
    earlier[waiting] = _previous(pieces, waiting)
    for _ in range(len(earlier).bit_length()):
        waiting = waiting[goes_on[earlier[waiting]]]
        steps = earlier[waiting]
        depths[waiting] += depths[steps]
        earlier[waiting] = earlier[steps]
    return earlier, depths


def _open_rings(pieces: Pieces, is_joint: NDArray[np.bool_], in_rings: NDArray[np.int64]) -> None:
    """Give each ring without a junction one, where its first piece begins."""
    previous = dict(zip(in_rings.tolist(), _previous(pieces, in_rings).tolist()))
    for piece in in_rings.tolist():
        if piece in previous:
            is_joint[pieces.tails[piece]] = False
        while piece in previous:
            previous.pop(piece ^ 1, None)
            piece = previous.pop(piece)
