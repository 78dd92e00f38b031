"""Reading the roads and restrictions out of a file, with pyosmium."""

import collections
import itertools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from waycount._base.errors import printable
from waycount._base.extras import import_extra
from waycount._base.progress import Report
from waycount._roads.osm.tags import SkippedError, is_mandatory, way_speeds

Point = tuple[float, float]

ALL_DONE = 100  # progress is in percent, and an estimate
FORMATS = {b"\x1f\x8b": "osm.gz", b"BZh": "osm.bz2"}


class Way(NamedTuple):
    id: int
    nodes: list[int]
    speeds: tuple[float, ...]  # km/h along and against it; 0 where closed


class Restriction(NamedTuple):
    mandatory: bool
    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


class Extract(NamedTuple):
    ways: list[Way]
    points: dict[int, Point]
    restrictions: list[Restriction]
    skipped: collections.Counter[str]


def read_extract(path: str | os.PathLike[str], report: Report) -> Extract:
    osmium = import_extra("osmium", "osm", "from_osm()")
    with open(path, "rb") as file:
        head = file.read(64)
    kind = "pbf" if b"OSMHeader" in head else next((f for magic, f in FORMATS.items() if head.startswith(magic)), "osm")
    # An absolute path, because libosmium would fetch a name that looks like a URL.
    source = osmium.io.File(os.path.abspath(path), kind)
    extract = Extract([], {}, [], collections.Counter())
    for done in _stages(osmium, source, extract, path):
        report(done, ALL_DONE)
    return extract


def _stages(osmium: Any, source: Any, extract: Extract, path: str | os.PathLike[str]) -> Iterator[int]:
    """Fill `extract`, yielding the progress. What a progress callback raises so stays apart from the file's errors."""
    try:
        yield 0
        locations = osmium.NodeLocationsForWays(osmium.index.create_map("sparse_mem_array"))
        locations.ignore_errors()
        # Nodes get a pass of their own, because some files list them after the ways.
        with osmium.io.Reader(source, osmium.osm.NODE) as reader:
            osmium.apply(reader, locations)
        roads = osmium.FileProcessor(source, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway"))
        seen: set[int] = set()
        for way in roads.with_filter(locations):
            if len(seen) % 2000 == 0:
                # How many ways there are is unknown, so this only ever nears its share.
                yield 10 + 55 * len(seen) // (len(seen) + os.path.getsize(path) // 200 + 1)
            if way.id not in seen:
                seen.add(way.id)
                _add_way(extract, way)
        relations = osmium.FileProcessor(source, osmium.osm.RELATION).with_filter(osmium.filter.KeyFilter("type"))
        for relation in relations:
            if relation.tags["type"].partition(":")[0] == "restriction":
                _add_restriction(extract, relation)
        # Editors give new nodes negative ids, which the index can't hold.
        wanted = {node for way in extract.ways for node in way.nodes if node < 0}
        for node in osmium.FileProcessor(source, osmium.osm.NODE) if wanted else ():
            if node.id in wanted and node.location.valid():
                extract.points[node.id] = node.location.lat, node.location.lon
        yield 70
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        name = printable(os.fsdecode(path))
        raise ValueError(f"{name} is no readable OpenStreetMap PBF or XML file: {printable(str(error))}") from None


def _tags(element: Any) -> dict[str, str]:
    # Stopping short of the end spares pyosmium a C++ exception, which costs more than all the tags.
    return dict(itertools.islice(element.tags, len(element.tags)))


def _add_way(extract: Extract, way: Any) -> None:
    try:
        speeds, understood = way_speeds(_tags(way))
    except SkippedError as reason:
        extract.skipped[str(reason)] += 1
        return
    if not understood:
        extract.skipped["maxspeed: not understood"] += 1
    nodes: list[int] = []
    for node in way.nodes:
        ref, location = node.ref, node.location
        if not nodes or ref != nodes[-1]:
            nodes.append(ref)
        if ref not in extract.points and location.valid():
            extract.points[ref] = location.lat, location.lon
    extract.ways.append(Way(way.id, nodes, speeds))


def _add_restriction(extract: Extract, relation: Any) -> None:
    members = collections.defaultdict(list)
    for member in relation.members:
        members[member.role, member.type].append(member.ref)
    try:
        roles = ("from", "w"), ("via", "n"), ("via", "w"), ("to", "w")
        extract.restrictions.append(Restriction(is_mandatory(_tags(relation)), *(members[role] for role in roles)))
    except SkippedError as reason:
        extract.skipped[str(reason)] += 1
