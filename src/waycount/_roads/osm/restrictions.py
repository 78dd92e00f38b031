"""Turn restrictions as banned sequences of pieces."""

import itertools

from waycount._roads.osm.extract import Restriction
from waycount._roads.osm.pieces import Pieces
from waycount._roads.osm.tags import SkippedError

MOST_PATHS_TRIED = 10_000


def banned_pieces(restriction: Restriction, pieces: Pieces) -> list[tuple[int, ...]]:
    mandatory, from_ways, via_nodes, via_ways, to_ways = restriction
    if not from_ways or not to_ways or not (via_ways or len(via_nodes) == 1):
        raise SkippedError("restriction: members are missing")
    if not all(way in pieces.of_way for way in via_ways) or not all(
        any(way in pieces.of_way for way in ways) for ways in (from_ways, to_ways)
    ):
        raise SkippedError("restriction: its ways are not in the network")
    paths = []
    # no_entry has several ways from, and no_exit several ways to.
    for from_way, to_way in itertools.product(from_ways, to_ways):
        found = _paths(pieces, from_way, restriction, to_way)
        if len(found) > 1:
            raise SkippedError("restriction: ambiguous")
        paths += found
    if not paths:
        raise SkippedError("restriction: its ways can't be driven in that order")
    if not mandatory:
        return paths
    # Whoever arrives by the first piece must keep to a named path all the way.
    beginnings = {path[:size] for path in paths for size in range(1, len(path) + 1)}
    taken = {
        (*path[:size], other)
        for path in paths
        for size in range(1, len(path))
        for other in pieces.exits(path[size - 1])
    }
    return sorted(taken - beginnings)


def _paths(pieces: Pieces, from_way: int, restriction: Restriction, to_way: int) -> list[tuple[int, ...]]:
    """The ways to drive from one way, through the via node or along all the via ways, onto the other."""
    via_ways, found = set(restriction.via_ways), []
    waiting: list[tuple[int, ...]] = [
        (piece,)
        for piece in pieces.of_way.get(from_way, ())
        if pieces.all[piece].speed and (via_ways or pieces.head(piece) == restriction.via_nodes[0])
    ]
    for _ in range(MOST_PATHS_TRIED):
        if not waiting:
            break
        path = waiting.pop()
        for piece in pieces.exits(path[-1]):
            way = pieces.all[piece].way
            if way == to_way and via_ways == {pieces.all[each].way for each in path[1:]}:
                found.append((*path, piece))
            if way in via_ways and piece not in path and piece ^ 1 not in path:
                waiting.append((*path, piece))
    else:
        raise SkippedError("restriction: ambiguous")
    return found
