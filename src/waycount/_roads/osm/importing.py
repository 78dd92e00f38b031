"""From an OpenStreetMap file to edges between junctions."""

import itertools
import os

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import printable
from waycount._base.progress import Report
from waycount._roads.osm.chains import Chains, Path, chains_of
from waycount._roads.osm.edge_texts import highways_and_names
from waycount._roads.osm.extract import ALL_DONE, Skipped, read_extract
from waycount._roads.osm.pieces import Pieces
from waycount._roads.osm.profiles import Profile
from waycount._roads.osm.restrictions import banned_pieces, named_paths
from waycount._roads.osm.tags import SkippedError
from waycount._roads.street_data import GROUND, Geography, RoadRules, Streets, checked_streets


def read_osm(
    path: str | os.PathLike[str], profile: Profile, report: Report
) -> tuple[Streets, Geography, dict[str, int]]:
    extract = read_extract(path, profile, report)
    pieces = Pieces(extract)
    skipped = extract.skipped
    if not len(pieces.tails):
        reasons = "".join(f"; skipped {count} ({reason})" for reason, count in (+skipped).items())
        raise ValueError(f"{printable(os.fsdecode(path))} has no roads that are open to {profile.users}{reasons}")
    skipped[f"node: closed to {profile.users}"] += int(pieces.is_barrier.sum())
    report(75, ALL_DONE)
    bans: set[Path] = set()
    prescribed: list[Path] = []
    for restriction in extract.restrictions:
        try:
            paths = named_paths(restriction, pieces)
        except SkippedError as reason:
            skipped[str(reason)] += 1
            continue
        bans.update(banned_pieces(paths, pieces) if restriction.mandatory else paths)
        prescribed += paths * restriction.mandatory
    chains = chains_of(pieces, sorted(bans))
    report(90, ALL_DONE)
    starts = chains.firsts[:-1]
    metres = pieces.metres[chains.pieces]
    tails = pieces.tails[chains.pieces[starts]]
    heads = pieces.heads[chains.pieces[chains.firsts[1:] - 1]]
    lengths, times = (np.add.reduceat(amounts, starts) for amounts in (metres, metres / pieces.speeds[chains.pieces]))
    banned = sorted(set(filter(None, map(chains.edges_along, bans))))
    is_junction = np.bincount(np.append(tails, heads), minlength=len(pieces.ids)) > 0
    streets = checked_streets(
        pieces.ids[tails], pieces.ids[heads], lengths, times, banned, None, False, junctions=pieces.ids[is_junction]
    )._replace(road_rules=_road_rules(pieces, chains, prescribed, skipped))
    shape_points = pieces.points[np.insert(pieces.tails[chains.pieces], chains.firsts[1:], heads)]
    shape_firsts = chains.firsts + np.arange(len(chains.firsts))
    ways, texts = _ways_of_edges(pieces, chains), highways_and_names(extract.ways, pieces, chains)
    levels = np.insert(pieces.levels[chains.pieces], chains.firsts[1:], GROUND)
    geography = Geography(pieces.points[is_junction], shape_firsts, shape_points, *ways, *texts, levels)
    report(ALL_DONE, ALL_DONE)
    return streets, geography, dict(sorted((+skipped).items()))


def _road_rules(pieces: Pieces, chains: Chains, prescribed: list[Path], skipped: Skipped) -> RoadRules:
    lasts = chains.pieces[chains.firsts[1:] - 1]
    reverses = chains.edges[lasts ^ 1]
    heads = pieces.heads[lasts]
    exits = np.bincount(pieces.tails[pieces.speeds > 0], minlength=len(pieces.ids))
    is_end = (exits[heads] == 1) & (reverses >= 0)
    at_barrier = pieces.is_barrier[heads]
    skipped["node: no turning where the extract cuts a road"] += int(
        (is_end & pieces.is_cut[heads] & ~at_barrier).sum()
    )
    turns_back = (is_end & ~pieces.is_cut[heads]) | at_barrier
    for before, after in itertools.chain.from_iterable(map(itertools.pairwise, prescribed)):
        if after == before ^ 1 and lasts[chains.edges[before]] == before:
            turns_back[chains.edges[before]] = True
    return RoadRules(reverses, turns_back, at_barrier, pieces.destination_only[lasts])


def _ways_of_edges(pieces: Pieces, chains: Chains) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    drawn = np.append(pieces.stroke_pieces, pieces.stroke_pieces ^ 1)
    ways = np.tile(pieces.stroke_ways, 2)
    edges, places = chains.edges[drawn], chains.places[drawn]
    # One stroke for each run of a way along an edge is enough to put the ways in order.
    chosen = np.flatnonzero((edges >= 0) & np.append([True], (ways[1:] != ways[:-1]) | (edges[1:] != edges[:-1])))
    chosen = chosen[np.argsort(places[chosen], kind="stable")]
    edges, ways = edges[chosen], ways[chosen]
    is_new = np.append([True], (ways[1:] != ways[:-1]) | (edges[1:] != edges[:-1]))
    return np.append([0], np.cumsum(np.bincount(edges[is_new]))), ways[is_new]
