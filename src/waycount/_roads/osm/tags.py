"""What OpenStreetMap's tags mean under a profile."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from waycount._roads.osm.profiles import Profile
from waycount._roads.osm.units import NO_FIXED_LIMIT, NO_LIMIT, parse_duration, parse_speed
from waycount._roads.street_data import BRIDGE, GROUND, TUNNEL

Tags = Mapping[str, str]

FERRY_SPEED = 10  # km/h, without a duration
OPEN_ACCESS = {"yes", "permissive", "designated", "official", "discouraged", "unknown", "optional_sidepath"}
DESTINATION_ACCESS = {"destination", "customers"}
FERRY_ROUTES = ("ferry", "shuttle_train")
ONE_WAY_FOR_ALL = ("ferry", "steps")  # the classes on which `oneway` can't be meant for vehicles alone
CLASSES_WITHOUT_HIGHWAY = {"railway": "platform", "public_transport": "platform", "man_made": "pier"}
CLASS_KEYS = ("highway", "route", *CLASSES_WITHOUT_HIGHWAY)
ZONE_KEYS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
# The classes that are slow by law or by build, whatever zone they lie in.
SLOW_CLASSES = ("living_street", "service", "track", "pedestrian", "footway", "cycleway", "path", "bridleway")
CONVEYING = {"forward": (True, False), "backward": (False, True)}
CYCLEWAY_KEYS = ("cycleway", "cycleway:left", "cycleway:right", "cycleway:both")
OLD_TIME_KEYS = ("hour_on", "hour_off", "day_on", "day_off", "date_on", "date_off", "time")
YES = ("yes", "true", "1")
NO = ("no", "false", "0")
AGAINST = ("-1", "reverse")
UNBUILT = ("construction", "proposed")
PASSAGES = ("building_passage", "passage")  # the values of `tunnel` that are at street level
SHARED_CARS_ONLY = {"designated", "only"}


class SkippedError(Exception):
    """Its argument is the reason, as `RoadNetwork.report` gives it."""


class Access(enum.Enum):
    CLOSED = enum.auto()
    DESTINATION = enum.auto()
    OPEN = enum.auto()


class Usage(NamedTuple):
    """Pairs are along and against the way."""

    speeds: tuple[float, ...]  # km/h; 0 where closed
    destination_only: tuple[bool, ...]
    seconds: float | None  # of a ferry's whole crossing
    notes: tuple[str, ...]  # for the report
    level: int


def way_keys(profile: Profile) -> set[str]:
    """The keys that `way_usage` reads, each alone or before a colon."""
    keys = {*CLASS_KEYS, *ZONE_KEYS, "area", "junction", "oneway", "maxspeed", "access", "duration", *profile.modes}
    keys |= {"conveying", "tunnel", "bridge", "hov"}
    keys |= {key for key, _ in profile.closing_tags | profile.impassable_tags | profile.admitting_tags}
    keys |= {*profile.ferry_closing_keys, *profile.ferry_admitting_keys}
    return keys | {*["surface"] * bool(profile.surface_speeds), *["cycleway"] * profile.uses_contraflow_lanes}


def node_keys(profile: Profile) -> tuple[str, ...]:
    """A node without any of these is never closed."""
    return "barrier", "access", *profile.modes


def _first(tags: Tags, *keys: str) -> str | None:
    return next((tags[key].strip().lower() for key in keys if key in tags), None)


def _values(text: str | None) -> set[str]:
    return {value.strip() for value in (text or "").split(";")}


def _access(tags: Tags, modes: tuple[str, ...], direction: str = "") -> Access | None:
    """The most specific key that is present decides."""
    text = _first(tags, *(key for mode in modes for key in (f"{mode}:{direction}", mode)))
    if text is None:
        return None
    if not _values(text).isdisjoint(OPEN_ACCESS):
        return Access.OPEN
    return Access.CLOSED if _values(text).isdisjoint(DESTINATION_ACCESS) else Access.DESTINATION


def _admits(tags: Tags, modes: tuple[str, ...], direction: str = "") -> bool:
    return _access(tags, modes, direction) in (Access.OPEN, Access.DESTINATION)


def node_access(tags: Tags, profile: Profile) -> Access:
    if _is_crossing(tags) and _values(_first(tags, "barrier")) <= {"", "no", "kerb"}:
        return Access.OPEN  # its tags speak of the path that crosses, and would cut the street
    named = _access(tags, profile.modes)
    if named is not None:
        return named
    general = _access(tags, ("access",))
    if tags.get("locked") == "yes":
        return Access.CLOSED
    if general is None:
        return Access.CLOSED if _stops(tags, profile) else Access.OPEN
    return general


def _is_crossing(tags: Tags) -> bool:
    """Of a street. Where a way crosses rails, the node's tags are meant for that way."""
    if tags.get("highway") == "crossing":
        return True
    return "crossing" in tags and tags.get("railway") not in ("crossing", "level_crossing")


def _stops(tags: Tags, profile: Profile) -> bool:
    barriers = _values(_first(tags, "barrier")) - {""}
    # A crossing's kerbs lie beside the street.
    if "kerb" in barriers and tags.get("kerb") == "raised" and not _is_crossing(tags):
        barriers.add("raised_kerb")
    return any(profile.barriers.get(barrier, profile.other_barriers_stop) for barrier in barriers)


def _directions(tags: Tags, profile: Profile, kind: str) -> tuple[bool, bool]:
    oneway = _first(tags, *(f"oneway:{mode}" for mode in profile.modes))
    if oneway is None:
        conveying = _first(tags, "conveying") or "no"
        if conveying in CONVEYING:
            return CONVEYING[conveying]
        if not profile.is_vehicle and kind not in ONE_WAY_FOR_ALL and conveying in NO:
            return True, True
        oneway = _first(tags, "oneway")
        if profile.uses_contraflow_lanes and _has_contraflow_lane(tags, oneway):
            return True, True
    if oneway == "reversible":
        raise SkippedError("way: its direction changes with the time of day")
    if oneway in (*NO, "alternating"):
        return True, True
    if oneway in AGAINST:
        return _admits_against(tags, profile, "forward"), True
    implied = kind == "motorway" or tags.get("junction") in ("roundabout", "circular")
    return True, not (implied or oneway in YES) or _admits_against(tags, profile, "backward")


def _admits_against(tags: Tags, profile: Profile, direction: str) -> bool:
    return profile.uses_contraflow_lanes and _admits(tags, (f"{profile.modes[0]}:{direction}",))


def _has_contraflow_lane(tags: Tags, oneway: str | None) -> bool:
    contrary = (*NO, *(YES if oneway in AGAINST else AGAINST))
    return any(
        tags.get(key, "").startswith("opposite")
        or (tags.get(key) != "separate" and tags.get(f"{key}:oneway") in contrary)
        for key in CYCLEWAY_KEYS
    )


def class_of(tags: Tags) -> str | None:
    """None for what is no way to travel on at all, such as a fence."""
    if tags.get("route") in FERRY_ROUTES and tags.get("highway") not in UNBUILT:
        return "ferry"
    if "highway" in tags:
        return tags["highway"]
    return next((value for key, value in CLASSES_WITHOUT_HIGHWAY.items() if tags.get(key) == value), None)


def level_of(tags: Tags) -> int:
    if _values(_first(tags, "tunnel")).difference(("", *NO, *PASSAGES)):
        return TUNNEL
    return BRIDGE if _values(_first(tags, "bridge")).difference(("", *NO)) else GROUND


def _is_for_shared_cars(tags: Tags, direction: str) -> bool:
    """Whether all of its lanes are."""
    lanes = _first(tags, f"hov:lanes:{direction}", "hov:lanes", f"hov:{direction}", "hov") or ""
    return {lane.strip() for lane in lanes.split("|")} <= SHARED_CARS_ONLY


def way_usage(tags: Tags, profile: Profile, kind: str) -> Usage:
    closed = f"way: closed to {profile.users}"
    foreign = f"way: not a road for {profile.users}"
    usual = FERRY_SPEED if kind == "ferry" else profile.speeds.get(kind) or profile.admitted_speeds.get(kind)
    if usual is None or (tags.get("area") == "yes" and not profile.uses_areas):
        raise SkippedError(foreign)
    if not profile.impassable_tags.isdisjoint(tags.items()):
        raise SkippedError("way: impassable")
    off_its_classes = kind in profile.admitted_speeds
    admitting = profile.admitting_modes
    must_admit = off_its_classes or not profile.closing_tags.isdisjoint(tags.items())
    must_admit &= profile.admitting_tags.isdisjoint(tags.items())
    if kind == "ferry":
        must_admit |= tags.get("highway") in profile.admitted_speeds  # a footway that floats takes no cars
        tags = {key: "yes" if value == "dismount" else value for key, value in tags.items()}  # nobody rides on board
        if any(_admits(tags, (key,)) for key in profile.ferry_closing_keys):
            must_admit = True
            admitting = (*profile.modes, *profile.ferry_admitting_keys)
    speeds = []
    destination_only = []
    notes = set()
    for direction, allowed in zip(("forward", "backward"), _directions(tags, profile, kind)):
        access = _access(tags, (*profile.modes, "access"), direction)
        is_reserved = must_admit or (profile.drives_alone and _is_for_shared_cars(tags, direction))
        is_open = access is not Access.CLOSED and (not is_reserved or _admits(tags, admitting, direction))
        speed, understood = (usual, True) if kind == "ferry" else _speed(tags, profile, kind, direction, usual)
        speeds.append(speed if allowed and is_open else 0)
        destination_only.append(allowed and is_open and access is Access.DESTINATION)
        notes |= {"maxspeed: not understood"} if not understood else set()
        notes |= {f"{closed} in one direction"} if allowed and not is_open else set()
    if not any(speeds):
        raise SkippedError(foreign if off_its_classes and kind != "track" else closed)
    duration = _first(tags, "duration") if kind == "ferry" else None
    seconds = parse_duration(duration) if duration else None
    notes |= {"duration: not understood"} if duration and not seconds else set()
    notes |= {"way: closed to through traffic"} if any(destination_only) else set()
    return Usage(tuple(speeds), tuple(destination_only), seconds, tuple(notes), level_of(tags))


def _speed(tags: Tags, profile: Profile, kind: str, direction: str, usual: float) -> tuple[float, bool]:
    """km/h, and whether the limit was understood."""
    usual = min(usual, profile.surface_speeds.get(tags.get("surface", ""), usual))
    if not profile.is_vehicle:
        return usual, True
    text = _first(tags, f"maxspeed:{direction}", "maxspeed")
    stated = [] if text is None else [text]
    limit = parse_speed(text or "")
    understood = text is None or limit is not None or text in NO_FIXED_LIMIT
    if text is None or ":" in text:  # no sign gives a number, so the strictest zone decides
        stated += [tags[key].strip().lower() for key in ZONE_KEYS if key in tags]
        limit = min(filter(None, map(parse_speed, stated)), default=None)
        if limit and kind in SLOW_CLASSES and not any(zone.endswith(f":{kind}") for zone in stated):
            limit = min(limit, usual)
    if limit is None:
        is_unlimited = any(each in NO_LIMIT for each in stated)
        return profile.unlimited_speeds.get(kind, usual) if is_unlimited else usual, understood
    return limit if profile.drives_at_the_limit else min(limit, usual), understood


def is_mandatory(tags: Tags, profile: Profile) -> bool:
    """Whether a restriction is an `only_*` one; otherwise it is a `no_*` one."""
    vehicle = tags.get("type", "").partition(":")[2]
    keys = [f"restriction:{mode}" for mode in profile.modes]
    keys += ["restriction"] * (profile.is_vehicle or vehicle in profile.modes)
    kind = _first(tags, *keys)
    conditional = any(f"{key}:conditional" in tags for key in keys)
    if (
        (kind is None and not conditional and any(key.startswith("restriction") for key in tags))
        or vehicle not in ("", *profile.modes)
        or not _values(_first(tags, "except")).isdisjoint(profile.modes)
    ):
        raise SkippedError(f"restriction: not for {profile.users}")
    if (kind is None and conditional) or any(key in tags for key in OLD_TIME_KEYS):
        raise SkippedError("restriction: only at certain times")
    if kind is None or not kind.startswith(("no_", "only_")) or kind.endswith("_on_red"):
        raise SkippedError("restriction: unknown kind")
    return kind.startswith("only_")
