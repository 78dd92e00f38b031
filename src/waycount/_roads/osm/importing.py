"""From an OpenStreetMap file to edges between junctions."""

import itertools
import os

import numpy as np

from waycount._base.errors import printable
from waycount._base.progress import Report
from waycount._roads.nearest import arc_length, on_sphere
from waycount._roads.osm.extract import ALL_DONE, read_extract
from waycount._roads.osm.pieces import Pieces
from waycount._roads.osm.restrictions import banned_pieces
from waycount._roads.osm.tags import SkippedError
from waycount._roads.street_data import Geography, Streets, checked_streets


def read_osm(path: str | os.PathLike[str], report: Report) -> tuple[Streets, Geography, dict[str, int]]:
    extract = read_extract(path, report)
    pieces = Pieces(extract)
    if not pieces.all:
        skipped = "".join(f"; skipped {count} ({reason})" for reason, count in extract.skipped.items())
        raise ValueError(f"{printable(os.fsdecode(path))} has no roads that are open to cars{skipped}")
    bans: set[tuple[int, ...]] = set()
    for restriction in extract.restrictions:
        try:
            bans.update(banned_pieces(restriction, pieces))
        except SkippedError as reason:
            extract.skipped[str(reason)] += 1
    report(80, ALL_DONE)
    chains = pieces.chains(sorted(bans))
    nodes, speeds, firsts = [], [], [0]
    for chain in chains:
        for piece in map(pieces.all.__getitem__, chain):
            nodes += piece.nodes[:-1]
            speeds += [piece.speed / 3.6] * (len(piece.nodes) - 1)
        nodes.append(pieces.head(chain[-1]))
        speeds.append(1)
        firsts.append(len(nodes))
    report(90, ALL_DONE)
    ids, shape_firsts = np.array(nodes, np.int64), np.array(firsts, np.int64)
    points, lasts = np.array(list(map(extract.points.__getitem__, nodes))), shape_firsts[1:] - 1
    metres = np.append(arc_length(np.linalg.norm(np.diff(on_sphere(points), axis=0), axis=1)), 0)
    metres[lasts] = 0  # the gap from one edge's last point to the next edge's first
    lengths, times = (np.add.reduceat(amounts, shape_firsts[:-1]) for amounts in (metres, metres / speeds))
    streets = checked_streets(ids[shape_firsts[:-1]], ids[lasts], lengths, times, _edge_bans(bans, chains), None, False)
    junction_points = np.array(list(map(extract.points.__getitem__, streets.junctions.tolist())))
    ways = [[way for way, _ in itertools.groupby(pieces.all[piece].way for piece in chain)] for chain in chains]
    way_firsts, way_ids = (
        np.cumsum([0, *map(len, ways)], dtype=np.int64),
        np.array(list(itertools.chain(*ways)), np.int64),
    )
    report(ALL_DONE, ALL_DONE)
    return (
        streets,
        Geography(junction_points, shape_firsts, points, way_firsts, way_ids),
        dict(sorted(extract.skipped.items())),
    )


def _edge_bans(bans: set[tuple[int, ...]], chains: list[list[int]]) -> list[tuple[int, ...]]:
    place = {piece: (edge, index) for edge, chain in enumerate(chains) for index, piece in enumerate(chain)}
    on_edges = set()
    for ban in bans:
        edges = [place[ban[0]][0]]
        for (edge, index), (next_edge, next_index) in itertools.pairwise(map(place.__getitem__, ban)):
            if next_index == 0 and index == len(chains[edge]) - 1:
                edges.append(next_edge)
            elif (next_edge, next_index) != (edge, index + 1):
                break  # a U-turn in the middle of an edge, which no route can make anyway
        else:
            on_edges.add(tuple(edges))
    return sorted(on_edges)
