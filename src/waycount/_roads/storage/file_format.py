"""The format of a saved network. docs/road-files.md describes it, and every later release must read it."""

import struct

MAGIC = b"WAYCOUNT"
VERSION = 4
PREAMBLE = struct.Struct("<8sIIQ")  # magic, version, bytes of the header, bytes of the file
DIGEST_SIZE = 32
TEXT_FIELDS = ("highways", "names")
DTYPES = {
    **dict.fromkeys(["junctions", "tails", "heads", "ban_sizes", "ban_edges", "turn_edges", "shape_firsts"], "<i8"),
    **dict.fromkeys(["no_through", "way_firsts", "way_ids", "reverses"], "<i8"),
    **dict.fromkeys(["turns_back", "ends_at_barrier", "destination_only", "levels"], "u1"),
    **dict.fromkeys(["lengths", "times", "turn_seconds", "junction_points", "shape_points"], "<f8"),
    **dict.fromkeys(["ranks", "upward_heads", "downward_heads", "highways", "names"], "<i4"),
    **dict.fromkeys(["upward_firsts", "upward_costs", "downward_firsts", "downward_costs"], "<i8"),
}
