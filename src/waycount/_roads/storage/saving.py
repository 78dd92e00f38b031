"""Writing a network to a file, or to the bytes of a pickle."""

import hashlib
import itertools
import json
import os
from typing import Any

import numpy as np

from waycount._base.atomic import replacing
from waycount._roads.contents import Contents
from waycount._roads.storage.file_format import DIGEST_SIZE, DTYPES, MAGIC, PREAMBLE, TEXT_FIELDS, VERSION


def save(contents: Contents, path: str | os.PathLike[str]) -> None:
    with replacing(path) as file:
        file.writelines(_parts(contents))


def to_bytes(contents: Contents) -> bytes:
    return b"".join(_parts(contents))


def _parts(contents: Contents) -> list[bytes]:
    streets, turns, geography, report, hierarchy = contents
    named: dict[str, Any] = {
        name: getattr(streets, name) for name in ("junctions", "tails", "heads", "lengths", "times", "no_through")
    }
    named |= {"ban_sizes": list(map(len, streets.banned)), "ban_edges": list(itertools.chain(*streets.banned))}
    named |= {"turn_edges": list(streets.turn_times), "turn_seconds": list(streets.turn_times.values())}
    named |= geography._asdict() if geography else {}
    texts = {}
    for name in TEXT_FIELDS:
        if named.get(name) is not None:
            texts[name], named[name] = named[name]
    named |= streets.road_rules._asdict() if streets.road_rules else {}
    if hierarchy:
        named["ranks"] = hierarchy.ranks
        for side in ("upward", "downward"):
            named |= {f"{side}_{field}": array for field, array in getattr(hierarchy, side)._asdict().items()}
    arrays = {name: np.asarray(values, DTYPES[name]).ravel() for name, values in named.items() if values is not None}
    described = {"u_turns": streets.u_turns, "tick_decimals": turns.decimals, "report": report or {}, "texts": texts}
    described["arrays"] = [[name, len(array)] for name, array in arrays.items()]
    parts = [json.dumps(described).encode(), *(array.tobytes() for array in arrays.values())]
    header_size = len(parts[0])
    parts = [part + bytes(-len(part) % 8) for part in parts]
    parts.insert(0, PREAMBLE.pack(MAGIC, VERSION, header_size, PREAMBLE.size + sum(map(len, parts)) + DIGEST_SIZE))
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return [*parts, digest.digest()]
