"""Reading the roads, barriers and restrictions out of a file, with pyosmium."""

import collections
import contextlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import printable
from waycount._base.extras import import_extra
from waycount._base.progress import Report
from waycount._roads.osm import tags, xml_dialects
from waycount._roads.osm.budget import Budget
from waycount._roads.osm.listing import Lister, located, newest, tags_of, unescaped
from waycount._roads.osm.narrow_paths import readable_name
from waycount._roads.osm.profiles import Profile
from waycount._roads.osm.tags import Access, SkippedError, Usage
from waycount._roads.street_data import Texts

ALL_DONE = 100  # progress is in percent, and an estimate
FORMATS = {b"\x1f\x8b": "osm.gz", b"BZh": "osm.bz2"}
LONGEST_REMARK = 300
Lines = list[list[bytes]]
Skipped = collections.Counter[str]


class Ways(NamedTuple):
    ids: NDArray[np.int64]
    usages: list[Usage]  # each once
    kinds: NDArray[np.int64]  # of each way, as an index into the usages
    sizes: NDArray[np.int64]
    nodes: NDArray[np.int64]  # of all the ways, end to end
    points: NDArray[np.float64]  # of those; NaN where the file has none
    highways: Texts
    names: Texts


class Restriction(NamedTuple):
    mandatory: bool
    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


class Extract(NamedTuple):
    ways: Ways
    barriers: list[int]  # the nodes that are closed
    destination_gates: list[int]  # and those that are closed to through traffic
    restrictions: list[Restriction]
    bounds: NDArray[np.float64]  # the south-west and north-east corners of each box that the file declares
    skipped: Skipped


def read_extract(path: str | os.PathLike[str], profile: Profile, report: Report) -> Extract:
    osmium = import_extra("osmium", "osm", "from_osm()")
    with open(path, "rb") as file:
        head = file.read(64)
    kind = "pbf" if b"OSMHeader" in head else next((f for magic, f in FORMATS.items() if head.startswith(magic)), "osm")
    # An absolute path, because libosmium would fetch a name that looks like a URL.
    name = printable(os.fsdecode(path))
    source = os.path.abspath(path)
    remark = ""
    skipped = Skipped()
    budget = Budget(name, os.path.getsize(path), kind)
    report(0, ALL_DONE)
    with tempfile.TemporaryDirectory(prefix="waycount-") as folder, contextlib.ExitStack() as open_files:
        with _reading(name, osmium):
            if kind != "pbf" and xml_dialects.is_dialect(source, kind):
                plain = os.path.join(folder, "plain.osm")
                remark = xml_dialects.write_plain(source, kind, plain)
                source = plain
                kind = "osm"
            file = osmium.io.File(readable_name(source, folder), kind)
            with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
                header = reader.header()
            bounds = _bounds(header, source, kind)
            lister = Lister(osmium, file, folder, budget, open_files)
        if re.search("(?i)error|timed out|out of memory", remark):  # other remarks only inform
            raise ValueError(
                f"{name} was cut short, as Overpass remarked: {printable(remark[:LONGEST_REMARK])};"
                " download it again with a larger [timeout:] or [maxsize:], or for a smaller area"
            )
        report(5, ALL_DONE)
        with _reading(name, osmium):
            is_simple = kind == "pbf" and not header.has_multiple_object_versions
            found = _simple_roads(osmium, lister, profile, skipped) if is_simple else None
            ways, nodes = found or _any_roads(osmium, lister, profile, skipped)
        report(55, ALL_DONE)
        with _reading(name, osmium):
            filters = [osmium.filter.KeyFilter("type")] if found else []
            relations = newest(lister.lines(osmium.osm.RELATION, *filters), "relation", skipped)
    report(60, ALL_DONE)
    access = {int(line[0][1:]): tags.node_access(tags_of(line[3][1:].split(b",")), profile) for line in nodes}
    barriers, gates = (
        [n for n, each in access.items() if each is kind] for kind in (Access.CLOSED, Access.DESTINATION)
    )
    return Extract(ways, barriers, gates, _restrictions(relations, profile, skipped), bounds, skipped)


def _bounds(header: Any, source: str, kind: str) -> NDArray[np.float64]:
    if kind == "pbf":
        box = header.box()
        found = [[each.lat, each.lon] for each in (box.bottom_left, box.top_right)] if box.valid() else []
    else:
        found = xml_dialects.declared_bounds(source, kind)
    boxes = np.sort(np.array(found, float).reshape(-1, 2, 2).round(7), axis=1)  # rounded as the nodes are
    valid: NDArray[np.float64] = boxes[(abs(boxes) <= (90, 180)).all((1, 2))]
    return valid


@contextlib.contextmanager
def _reading(name: str, osmium: Any) -> Iterator[None]:
    """Progress is reported outside it, so that what a callback raises stays apart from the file's errors."""
    try:
        yield
    except (RuntimeError, ValueError, IndexError, EOFError, OSError, zlib.error, osmium.InvalidLocationError) as error:
        if isinstance(error, OSError) and error.errno is not None:  # the system's trouble, not a decompressor's
            raise
        raise ValueError(f"{name} is no readable OpenStreetMap PBF or XML file: {printable(str(error))}") from None


def _simple_roads(osmium: Any, lister: Lister, profile: Profile, skipped: Skipped) -> tuple[Ways, Lines] | None:
    """The ways and the tagged nodes, if libosmium can do the sifting: None for several versions or editors' ids."""
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("sparse_mem_array"))
    locations.ignore_errors()
    # Nodes get a pass of their own, because some files list them after the ways.
    nodes = list(lister.lines(osmium.osm.NODE, locations, osmium.filter.KeyFilter(*tags.node_keys(profile))))
    roads = osmium.filter.KeyFilter(*tags.CLASS_KEYS)
    counted = Skipped()
    lines = list(lister.lines(osmium.osm.WAY, roads, locations))
    if any(len(newest(each, "", Skipped())) < len(each) for each in (nodes, lines)):
        return None
    ways = _ways(lines, profile, counted, lister.budget)
    if (ways.nodes < 0).any():
        return None
    unknown = np.isnan(ways.points[:, 0])
    if unknown.any():  # the ways may carry coordinates of their own
        del lines
        carried = _ways(list(lister.lines(osmium.osm.WAY, roads)), profile, Skipped(), lister.budget)
        ways.points[unknown] = carried.points[unknown]
    skipped += counted
    return ways, nodes


def _any_roads(osmium: Any, lister: Lister, profile: Profile, skipped: Skipped) -> tuple[Ways, Lines]:
    """Every element is listed, since a newer version may lack the tags that a filter would look for."""
    ways = _ways(newest(lister.lines(osmium.osm.WAY), "way", skipped), profile, skipped, lister.budget)
    lister.budget.hold_listed_nodes(len(ways.nodes))
    wanted = {b"n%d" % node for node in ways.nodes.tolist()}
    listed = lister.lines(osmium.osm.NODE, all_kept=False)
    nodes = newest((line for line in listed if line[0] in wanted), "node", skipped)
    ids, points = located([line[0] + line[4] + line[5] for line in nodes])
    if len(ids):
        order = np.argsort(ids)
        places = order.take(np.searchsorted(ids, ways.nodes, sorter=order), mode="clip")
        known = (ids[places] == ways.nodes) & ~np.isnan(points[places, 0])
        ways.points[known] = points[places[known]]
    return ways, [line for line in nodes if line[3] != b"T"]


def _ways(lines: Lines, profile: Profile, skipped: Skipped, budget: Budget) -> Ways:
    keys = "|".join(sorted(tags.way_keys(profile)))
    relevant = re.compile(f",((?:{keys})[:=][^,]*)".encode()).findall
    # Most ways differ only in tags that don't matter here, such as their names.
    tag_sets: dict[tuple[bytes, ...], int] = {}
    numbers = np.array([tag_sets.setdefault(tuple(relevant(b"," + line[3][1:])), len(tag_sets)) for line in lines], int)
    usages: list[Usage] = []
    classes: list[str] = []
    kinds = np.full(len(tag_sets), -1)
    for number, (found, count) in enumerate(zip(map(tags_of, tag_sets), np.bincount(numbers).tolist())):
        kind = tags.class_of(found)
        if kind:
            try:
                usages.append(tags.way_usage(found, profile, kind))
            except SkippedError as reason:
                skipped[str(reason)] += count
            else:
                kinds[number] = len(usages) - 1
                classes.append(kind)
                skipped.update(dict.fromkeys(usages[-1].notes, count))
    used = np.flatnonzero(kinds[numbers] >= 0)
    ids = [int(lines[index][0][1:]) for index in used]
    lists = [lines[index][4][1:] for index in used]
    sizes = np.array([listed.count(b"n") for listed in lists], np.int64)
    budget.hold_road_nodes(int(sizes.sum()))
    kinds = kinds[numbers[used]]
    highways = Texts.of(classes)
    names = _names(lines[index][3] for index in used.tolist())
    nodes, points = located(list(filter(None, lists)))
    highways = highways._replace(codes=highways.codes[kinds])
    return Ways(np.array(ids, np.int64), usages, kinds, sizes, nodes, points, highways, names)


def _names(listed_tags: Iterable[bytes]) -> Texts:
    names = Texts.of(
        (b"," + each[1:]).partition(b",name=")[2].partition(b",")[0].decode(errors="replace") for each in listed_tags
    )
    return names._replace(texts=tuple(map(unescaped, names.texts)))  # once for all the ways of a street


def _restrictions(lines: Lines, profile: Profile, skipped: Skipped) -> list[Restriction]:
    restrictions = []
    for line in lines:
        found = tags_of(line[3][1:].split(b",")) if b"type=restriction" in line[3] else {}
        if found.get("type", "").partition(":")[0] != "restriction":
            continue
        members = collections.defaultdict(list)
        for member in filter(None, line[4][1:].split(b",")):
            element, _, role = member.partition(b"@")
            members[role, element[:1]].append(int(element[1:]))
        roles = (b"from", b"w"), (b"via", b"n"), (b"via", b"w"), (b"to", b"w")
        try:
            restrictions.append(Restriction(tags.is_mandatory(found, profile), *(members[role] for role in roles)))
        except SkippedError as reason:
            skipped[str(reason)] += 1
    return restrictions
