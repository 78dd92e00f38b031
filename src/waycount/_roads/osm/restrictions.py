"""Turn restrictions as sequences of pieces."""

import itertools

from waycount._roads.osm.chains import Path
from waycount._roads.osm.extract import Restriction
from waycount._roads.osm.pieces import Pieces
from waycount._roads.osm.tags import SkippedError

MOST_PATHS_TRIED = 10_000


def named_paths(restriction: Restriction, pieces: Pieces) -> list[Path]:
    _, from_ways, via_nodes, via_ways, to_ways = restriction
    if not from_ways or not to_ways or not (via_ways or len(via_nodes) == 1):
        raise SkippedError("restriction: members are missing")
    sources, vias, targets = (list(map(pieces.of_way, ways)) for ways in (from_ways, via_ways, to_ways))
    if not (any(sources) and all(vias) and any(targets)):
        raise SkippedError("restriction: its ways are not in the network")
    paths = []
    # no_entry has several ways from, and no_exit several ways to.
    for source, target in itertools.product(sources, targets):
        firsts = [piece for piece in source if vias or pieces.ids[pieces.heads[piece]] == via_nodes[0]]
        found = _paths(pieces, firsts, vias, target)
        if len(found) > 1:
            raise SkippedError("restriction: ambiguous")
        paths += found
    if not paths:
        raise SkippedError("restriction: its ways can't be driven in that order")
    return paths


def banned_pieces(prescribed: list[Path], pieces: Pieces) -> set[Path]:
    """Whoever arrives by the first piece must keep to a prescribed path all the way."""
    beginnings = {path[:size] for path in prescribed for size in range(1, len(path) + 1)}
    taken = {
        (*path[:size], other)
        for path in prescribed
        for size in range(1, len(path))
        for other in pieces.exits(path[size - 1])
    }
    return taken - beginnings


def _paths(pieces: Pieces, firsts: list[int], vias: list[set[int]], target: set[int]) -> list[Path]:
    """The ways to drive from a first piece, along all the via ways if any, onto the target."""
    between = set[int]().union(*vias)
    found: list[Path] = []
    waiting: list[Path] = [(piece,) for piece in firsts if pieces.speeds[piece]]
    for _ in range(MOST_PATHS_TRIED + len(waiting)):
        if not waiting:
            return found
        path = waiting.pop()
        for piece in pieces.exits(path[-1]):
            if piece in target and not any(via.isdisjoint(path[1:]) for via in vias):
                found.append((*path, piece))
            if piece in between and piece not in path and piece ^ 1 not in path:
                waiting.append((*path, piece))
    raise SkippedError("restriction: ambiguous")
