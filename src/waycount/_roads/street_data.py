"""The checked, unchanging description of a road network."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number, whole_number
from waycount._base.errors import shown
from waycount._base.labels import axes_of, require_same_order
from waycount._base.masks import unmasked
from waycount._roads.edge_labels import ban_rows

LONGEST_SECONDS = 1e9
LONGEST_METRES = 1e15
NEEDS_GEOGRAPHY = (
    "needs a network with geographic coordinates, and this one has none; from_osm gives them, and so does"
    " from_networkx if the nodes have x and y in degrees. For a projected OSMnx graph, pass"
    " ox.project_graph(graph, to_latlong=True)"
)
# Roads that no address lies on, by their `highway`. A ferry's is "ferry".
UNSNAPPABLE = ("motorway", "motorway_link", "ferry")
GROUND, BRIDGE, TUNNEL = range(3)  # saved networks hold these numbers


class Texts(NamedTuple):
    """Edge or way i has the text `texts[codes[i]]`, which is empty for none."""

    texts: tuple[str, ...]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, each: Iterable[str]) -> "Texts":
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(text, len(numbers)) for text in each], np.int32)
        return cls(tuple(numbers), codes)


class Geography(NamedTuple):
    """Points are (latitude, longitude). Edge i runs through `shape_points[shape_firsts[i]:shape_firsts[i + 1]]`."""

    junction_points: NDArray[np.float64]
    shape_firsts: NDArray[np.int64]
    shape_points: NDArray[np.float64]
    # Likewise, the OpenStreetMap ways that each edge follows.
    way_firsts: NDArray[np.int64] | None = None
    way_ids: NDArray[np.int64] | None = None
    highways: Texts | None = None
    names: Texts | None = None
    # For each shape point, the level of the segment that begins there. That of an edge's last point means nothing.
    levels: NDArray[np.uint8] | None = None

    def shape_of(self, edge: int) -> NDArray[np.float64]:
        return self.shape_points[self.shape_firsts[edge] : self.shape_firsts[edge + 1]]


class RoadRules(NamedTuple):
    """What OpenStreetMap tells of each edge. It replaces the rule for U-turns that goes by lengths."""

    reverses: NDArray[np.int64]  # the edge that is the same road backwards, or -1
    turns_back: NDArray[np.bool_]  # whether that may follow it
    ends_at_barrier: NDArray[np.bool_]  # whether nothing else may
    destination_only: NDArray[np.bool_]


class Streets(NamedTuple):
    tails: NDArray[np.int64]
    heads: NDArray[np.int64]
    lengths: NDArray[np.float64]
    times: NDArray[np.float64]
    banned: list[tuple[int, ...]]
    turn_times: dict[tuple[int, int], float]
    u_turns: bool
    junctions: NDArray[np.int64]  # sorted ids; a junction may have no edge
    no_through: NDArray[np.int64]  # sorted ids
    road_rules: RoadRules | None = None


def checked_streets(
    tails: Any,
    heads: Any,
    lengths: Any,
    times: Any,
    banned: Any,
    turn_times: Any,
    u_turns: Any,
    no_through: Any = (),
    junctions: Any = None,
) -> Streets:
    """`junctions` are sorted ids, if there are more than the edges name."""
    require_same_order({"tails": tails, "heads": heads, "lengths": lengths, "times": times})
    tails, heads = junction_ids(tails, "tails"), junction_ids(heads, "heads")
    lengths = _amounts(lengths, "lengths", LONGEST_METRES)
    times = checked_times(times)
    sizes = [len(array) for array in (tails, heads, lengths, times)]
    if len(set(sizes)) > 1:
        raise ValueError(
            "tails, heads, lengths and times have {}, {}, {} and {} items; expected equal lengths".format(*sizes)
        )
    if not isinstance(u_turns, bool | np.bool_):
        raise TypeError(f"u_turns must be True or False, not {shown(u_turns)}")
    if not (_is_collection(banned) or axes_of(banned)):
        raise TypeError(f"banned must hold sequences of edge indices, not {shown(banned)}")
    if turn_times is not None and not isinstance(turn_times, Mapping):
        raise TypeError(f"turn_times must map pairs of edges to seconds, not {shown(turn_times)}")
    banned = ban_rows(banned, tails, heads)
    bans = [_joined_edges(ban, f"banned[{index}]", tails, heads) for index, ban in enumerate(banned)]
    turns = {}
    for pair, seconds in (turn_times or {}).items():
        place = f"turn_times[{shown(pair)}]"
        edges = _joined_edges(pair, place, tails, heads)
        if len(edges) != 2:
            raise ValueError(f"{place} names {len(edges)} edges; expected a pair")
        if not 0 <= real_number(seconds, place) <= LONGEST_SECONDS:
            raise ValueError(f"{place} is {shown(seconds)}; expected seconds from 0 to {LONGEST_SECONDS:g}")
        turns[edges[0], edges[1]] = float(seconds)
    junctions = _frozen(np.union1d(tails, heads) if junctions is None else junctions)
    zones = junction_ids(no_through, "no_through")
    is_known = np.isin(zones, junctions)
    if not is_known.all():
        index = int(is_known.argmin())
        raise ValueError(f"no_through[{index}] is {zones[index]}, an unknown junction; expected one that an edge names")
    return Streets(tails, heads, lengths, times, bans, turns, bool(u_turns), junctions, np.unique(zones))


def checked_times(times: Any) -> NDArray[np.float64]:
    return _amounts(times, "times", LONGEST_SECONDS, may_close=True)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _flat(values: Any, name: str) -> Any:
    if not (_is_collection(values) or axes_of(values)):
        raise TypeError(f"{name} must be a sequence or a 1-D array, not {shown(values)}")
    if not hasattr(values, "__array__"):
        return np.fromiter(values, object)  # NumPy would turn a mix of large and negative ids into floats
    if np.ndim(values) != 1:
        raise ValueError(f"{name} has the shape {np.shape(values)}; expected 1 dimension")
    return unmasked(values, name)


def _frozen(array: Any) -> Any:
    """A copy that can't be made writeable again."""
    return np.frombuffer(array.tobytes(), array.dtype)


def junction_ids(values: Any, name: str) -> NDArray[np.int64]:
    ids = _flat(values, name)
    if ids.dtype.kind not in "iu" and not set(map(type, ids)) <= {int}:
        ids = np.array([whole_number(each, f"{name}[{index}]") for index, each in enumerate(ids.tolist())], object)
    if ids.dtype.kind != "i":
        too_large = (ids >= 2**63) | (ids < -(2**63))
        if too_large.any():
            index = int(too_large.argmax())
            raise ValueError(
                f"{name}[{index}] is {shown(ids[index])}; expected an id that fits a signed 64-bit integer"
            )
    frozen: NDArray[np.int64] = _frozen(ids.astype(np.int64))
    return frozen


def _amounts(values: Any, name: str, largest: float, *, may_close: bool = False) -> NDArray[np.float64]:
    given = _flat(values, name)
    if given.dtype.kind not in "iuf" and not set(map(type, given)) <= {float}:
        given = np.array([real_number(each, f"{name}[{index}]") for index, each in enumerate(given.tolist())])
    amounts: NDArray[np.float64] = _frozen(given.astype(np.float64))
    is_valid = (amounts >= 0) & (amounts <= largest)
    if may_close:
        is_valid |= amounts == np.inf
    if not is_valid.all():
        index = int(is_valid.argmin())
        closing = ", or inf to close the edge" if may_close else ""
        raise ValueError(f"{name}[{index}] is {amounts[index]}; expected a number from 0 to {largest:g}{closing}")
    return amounts


def _joined_edges(given: Any, place: str, tails: Any, heads: Any) -> tuple[int, ...]:
    if not _is_collection(given) or isinstance(given, set | frozenset):
        raise TypeError(f"{place} must be a sequence of edge indices, not {shown(given)}")
    edges = tuple(whole_number(edge, f"each edge in {place}") for edge in given)
    if len(edges) < 2:
        raise ValueError(f"{place} is {shown(edges)}; expected two or more edges")
    for edge in edges:
        if not 0 <= edge < len(tails):
            raise ValueError(f"{place} names the edge {shown(edge)}; expected an index from 0 to {len(tails) - 1}")
    for before, after in itertools.pairwise(edges):
        if heads[before] != tails[after]:
            raise ValueError(
                f"{place} has edges that don't join: {before} ends at junction {heads[before]},"
                f" and {after} begins at junction {tails[after]}"
            )
    return edges


def require_geography(geography: Geography | None, purpose: str) -> Geography:
    if geography is None:
        raise ValueError(f"{purpose} {NEEDS_GEOGRAPHY}")
    return geography


def unsnappable(geography: Geography) -> NDArray[np.bool_] | None:
    """Whether each edge is, even in part, a motorway, a motorway link or a ferry. None if that is unknown."""
    if geography.highways is None:
        return None
    return np.array([text in UNSNAPPABLE for text in geography.highways.texts], np.bool_)[geography.highways.codes]


def barred_segments(geography: Geography) -> NDArray[np.bool_]:
    """For each shape point, whether the segment that begins there is one on which no spot may lie."""
    edges = unsnappable(geography)
    barred = np.zeros(len(geography.shape_points), np.bool_)
    if edges is not None:
        barred |= edges.repeat(np.diff(geography.shape_firsts))
    if geography.levels is not None:
        barred |= geography.levels == TUNNEL
    return barred
