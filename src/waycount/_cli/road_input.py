"""The road network that a command's options name."""

import argparse
import bz2
import gzip
import os
import re
import zlib
from typing import Any

from waycount import RoadNetwork, Spots
from waycount._base.errors import printable
from waycount._cli.output import progress_bar
from waycount._roads.network import contents_of
from waycount._roads.snapping.given_points import PointError
from waycount._roads.storage.file_format import MAGIC
from waycount._roads.street_data import require_geography

HEAD_SIZE = 4096
UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open}
_OPENSTREETMAP = re.compile(rb"(?s).{6}OSMHeader|(\xef\xbb\xbf)?\s*<(\?xml|osm\b|!--)")


def _head(path: str, opener: Any = open) -> bytes:
    with opener(path, "rb") as file:
        return bytes(file.read(HEAD_SIZE))


def is_saved_network(path: str) -> bool:
    """One that is cut short counts, so that loading says so."""
    return MAGIC.startswith(_head(path)[: len(MAGIC)])


def holds_roads(path: str) -> bool:
    """A pipe is taken for a grid, since a look would use up its beginning."""
    if path == "-" or not os.path.isfile(path):
        return False
    head = _head(path)
    for magic, opener in UNPACKERS.items():
        if head.startswith(magic):
            try:
                return bool(_OPENSTREETMAP.match(_head(path, opener)))
            except (OSError, EOFError, zlib.error):
                return opener is bz2.open  # either reader names the damage, but only roads come as bzip2
    return head.startswith(MAGIC) or bool(_OPENSTREETMAP.match(head))


def open_network(options: argparse.Namespace) -> RoadNetwork:
    if is_saved_network(options.file):
        if options.profile is not None:
            raise ValueError(f"--profile is for importing; {printable(options.file)} is a network saved with its own")
        return RoadNetwork.load(options.file)
    chosen = {"profile": options.profile} if options.profile else {}
    with progress_bar("importing") as bar:
        return RoadNetwork.from_osm(options.file, progress=bar, **chosen)


def snapped(network: RoadNetwork, points: list[Any], sources: list[str], within: float) -> Spots:
    """`sources` says where each point was written."""
    require_geography(contents_of(network).geography, f"{sources[0]}: LAT,LON")
    lats, lons = zip(*points)
    try:
        return network.snap(lat=lats, lon=lons, within=within)
    except PointError as error:
        fault = re.sub(r"\[\d+\]=", "=", str(error))
        hint = " (see --within)" if error.is_far else ""
        raise ValueError(f"{sources[error.index]}: {fault}{hint}") from None
