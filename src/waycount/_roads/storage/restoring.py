"""Reading a saved network, and checking all of it."""

import hashlib
import itertools
import json
import os
from typing import Any

import numpy as np

from waycount._base.errors import printable, shown
from waycount._base.memory import require_memory
from waycount._roads.adjacency import LARGEST_TOTAL, Arcs
from waycount._roads.contents import Contents
from waycount._roads.hierarchy.preparing import Hierarchy
from waycount._roads.storage.file_format import DIGEST_SIZE, DTYPES, MAGIC, PREAMBLE, TEXT_FIELDS, VERSION
from waycount._roads.street_data import TUNNEL, Geography, RoadRules, Streets, Texts, checked_streets
from waycount._roads.ticks import FEWEST_DECIMALS, MOST_DECIMALS
from waycount._roads.turn_graph import turn_graph


def load(path: str | os.PathLike[str]) -> Contents:
    name = printable(os.fsdecode(path))
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        _check_preamble(file.read(PREAMBLE.size), size, name)
        file.seek(0)
        return from_bytes(file.read(size), name)


def _check_preamble(head: bytes, found: int, name: str) -> None:
    if not head or not MAGIC.startswith(head[: len(MAGIC)]):
        problem = "is no saved road network; from_osm reads OpenStreetMap files" if head else "is empty"
        raise ValueError(f"{name} {problem}")
    if len(head) < PREAMBLE.size:
        raise ValueError(f"{name} is cut short: it has {len(head)} bytes")
    _, version, _, size = PREAMBLE.unpack(head)
    if version > VERSION:
        raise ValueError(f"{name} has format version {version}, from a newer waycount; upgrade this one to read it")
    if found != size:
        raise ValueError(f"{name} is {'cut short' if found < size else 'damaged'}: it has {found} bytes of {size}")
    require_memory(3 * size, f"loading {name}", "a smaller area needs less")


def from_bytes(whole: bytes, name: str) -> Contents:
    _check_preamble(whole[: PREAMBLE.size], len(whole), name)
    data = memoryview(whole)
    _, version, header_size, _ = PREAMBLE.unpack_from(whole)
    try:
        _expect(version >= 1 and hashlib.sha256(data[:-DIGEST_SIZE]).digest() == data[-DIGEST_SIZE:], "checksum")
        return _parse(data[PREAMBLE.size : -DIGEST_SIZE], header_size)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{name} is damaged: {shown(error) if isinstance(error, KeyError) else printable(str(error))}"
        ) from None


def _expect(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"bad {part}")


def _parse(data: memoryview, header_size: int) -> Contents:
    """A checksum shows only that the file is as it was written, so whatever a kernel trusts is checked."""
    header = json.loads(bytes(data[:header_size]))
    offset = header_size
    arrays: dict[str, Any] = {}
    for name, count in header["arrays"]:
        _expect(type(count) is int and count >= 0 and name not in arrays, "list of arrays")
        offset += -offset % 8
        arrays[name] = np.frombuffer(data, DTYPES[name], count, offset).copy()
        offset += arrays[name].nbytes
    report = header["report"]
    _expect(isinstance(report, dict) and all(type(count) is int for count in report.values()), "report")
    sizes, edges = arrays["ban_sizes"].tolist(), arrays["ban_edges"].tolist()
    _expect(sum(sizes) == len(edges) and min(sizes, default=2) >= 2, "bans")
    banned = [edges[end - size : end] for size, end in zip(sizes, itertools.accumulate(sizes))]
    pairs = map(tuple, arrays["turn_edges"].reshape(-1, 2).tolist())
    turn_times = dict(zip(pairs, arrays["turn_seconds"].tolist(), strict=True))
    tails, heads, lengths, times, junctions = (
        arrays[name] for name in ("tails", "heads", "lengths", "times", "junctions")
    )
    _expect((junctions[1:] > junctions[:-1]).all() and _are_among(np.append(tails, heads), junctions), "junctions")
    no_through = arrays.get("no_through", ())
    streets = checked_streets(
        tails, heads, lengths, times, banned, turn_times, header["u_turns"], no_through, junctions
    )
    if not arrays.keys().isdisjoint(RoadRules._fields):
        streets = streets._replace(road_rules=_road_rules(arrays, len(tails)))
    decimals = header.get("tick_decimals", FEWEST_DECIMALS)
    _expect(type(decimals) is int and FEWEST_DECIMALS <= decimals <= MOST_DECIMALS, "tick")
    turns = turn_graph(streets, decimals)
    geography = _geography(arrays, header, streets) if "junction_points" in arrays else None
    return Contents(
        streets, turns, geography, report, _hierarchy(arrays, len(turns.edges)) if "ranks" in arrays else None
    )


def _are_among(ids: Any, ascending: Any) -> bool:
    places = np.searchsorted(ascending, ids)
    return bool((places < len(ascending)).all() and (ascending[places] == ids).all())


def _check_firsts(firsts: Any, count: int, total: int, part: str) -> None:
    _expect(
        len(firsts) == count + 1 and firsts[0] == 0 and firsts[-1] == total and (firsts[1:] >= firsts[:-1]).all(), part
    )


def _road_rules(arrays: dict[str, Any], edges: int) -> RoadRules:
    reverses, *flags = (arrays[name] for name in RoadRules._fields)
    _expect(len(reverses) == edges and ((reverses >= -1) & (reverses < edges)).all(), "reverses")
    _expect(all(len(each) == edges and (each <= 1).all() for each in flags), "road rules")
    return RoadRules(reverses, *(each.astype(bool) for each in flags))


def _geography(arrays: dict[str, Any], header: dict[str, Any], streets: Streets) -> Geography:
    junction_points, shape_points = (arrays[name].reshape(-1, 2) for name in ("junction_points", "shape_points"))
    _check_firsts(arrays["shape_firsts"], len(streets.tails), len(shape_points), "shapes")
    _expect(len(junction_points) == len(streets.junctions) and (np.diff(arrays["shape_firsts"]) >= 2).all(), "shapes")
    _expect(all((abs(points) <= (90, 180)).all() for points in (junction_points, shape_points)), "coordinates")
    ways = [arrays["way_firsts"], arrays["way_ids"]] if "way_firsts" in arrays else []
    if ways:
        _check_firsts(ways[0], len(streets.tails), len(ways[1]), "ways")
    highways, names = (
        _texts(header["texts"][name], arrays[name], len(streets.tails), name) if name in arrays else None
        for name in TEXT_FIELDS
    )
    geography = Geography(junction_points, arrays["shape_firsts"], shape_points, *ways)
    levels = arrays.get("levels")
    _expect(levels is None or (len(levels) == len(shape_points) and (levels <= TUNNEL).all()), "levels")
    return geography._replace(highways=highways, names=names, levels=levels)


def _texts(texts: Any, codes: Any, edges: int, part: str) -> Texts:
    _expect(isinstance(texts, list) and all(isinstance(text, str) for text in texts), part)
    _expect(len(codes) == edges and ((codes >= 0) & (codes < len(texts))).all(), part)
    return Texts(tuple(texts), codes)


def _hierarchy(arrays: dict[str, Any], states: int) -> Hierarchy:
    _expect(np.array_equal(np.sort(arrays["ranks"]), np.arange(states)), "ranks")
    sides = [Arcs(*(arrays[f"{side}_{field}"] for field in Arcs._fields)) for side in ("upward", "downward")]
    for arcs in sides:
        _check_firsts(arcs.firsts, states, len(arcs.heads), "hierarchy")
        _expect(
            len(arcs.costs) == len(arcs.heads) and ((arcs.costs > 0) & (arcs.costs <= LARGEST_TOTAL)).all(), "costs"
        )
        _expect(((arcs.heads > arcs.tails) & (arcs.heads < states)).all(), "hierarchy")
    return Hierarchy(arrays["ranks"], sides[0], sides[1])
