"""What OpenStreetMap's tags mean for a private car."""

import functools
import re
from collections.abc import Mapping

Tags = Mapping[str, str]

# km/h where no limit is tagged.
DEFAULT_SPEEDS = {
    "motorway": 110,
    "motorway_link": 60,
    "trunk": 90,
    "trunk_link": 50,
    "primary": 60,
    "primary_link": 40,
    "secondary": 50,
    "secondary_link": 40,
    "tertiary": 40,
    "tertiary_link": 30,
    "unclassified": 30,
    "residential": 30,
    "road": 30,
    "service": 15,
    "track": 15,
    "living_street": 10,
}
NAMED_SPEEDS = {"walk": 6, "living_street": 10, "urban": 50, "rural": 80}
KILOMETRES_PER_UNIT = {"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344, "knots": 1.852}
# The most specific key that is present decides.
CAR_MODES = ("motorcar", "motor_vehicle", "vehicle")
WAY_KEYS = ("highway", "area", "junction", "oneway", "maxspeed", "access", *CAR_MODES)
OPEN_ACCESS = {"yes", "permissive", "designated", "official", "destination", "customers", "discouraged", "unknown"}
_SPEED = re.compile(r"(?:[a-z-]+:zone:?)?(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots|)")


class SkippedError(Exception):
    """Its argument is the reason, as `RoadNetwork.report` gives it."""


def _first(tags: Tags, *keys: str) -> str | None:
    return next((tags[key].strip().lower() for key in keys if key in tags), None)


def _values(text: str | None) -> set[str]:
    return {value.strip() for value in (text or "").split(";")}


def _is_open(tags: Tags, direction: str) -> bool:
    access = _first(tags, *(key for mode in (*CAR_MODES, "access") for key in (f"{mode}:{direction}", mode)))
    if tags["highway"] == "track" and _first(tags, *CAR_MODES[:2]) is None:
        return False
    return access is None or not _values(access).isdisjoint(OPEN_ACCESS)


def _directions(tags: Tags) -> tuple[bool, bool]:
    oneway = _first(tags, *(f"oneway:{mode}" for mode in CAR_MODES), "oneway")
    if oneway == "reversible":
        raise SkippedError("way: its direction changes with the time of day")
    if oneway in ("-1", "reverse"):
        return False, True
    if oneway in ("no", "false", "0", "alternating"):
        return True, True
    implied = tags["highway"] == "motorway" or tags.get("junction") in ("roundabout", "circular")
    return True, not (implied or oneway in ("yes", "true", "1"))


def parse_speed(text: str) -> float | None:
    """km/h; of several limits, the lowest."""
    speeds: list[float] = []
    for value in _values(text):
        if number := _SPEED.fullmatch(value):
            speeds.append(float(number[1]) * KILOMETRES_PER_UNIT[number[2]])
        elif (name := value.rpartition(":")[2]) in NAMED_SPEEDS:
            speeds.append(NAMED_SPEEDS[name])
    return min((speed for speed in speeds if 1 <= speed <= 400), default=None)


def way_speeds(tags: Tags) -> tuple[tuple[float, ...], bool]:
    """km/h along and against a way, 0 where cars may not go; and whether its limits were understood."""
    return _way_speeds(tuple(tag for tag in tags.items() if tag[0].startswith(WAY_KEYS)))


@functools.lru_cache(maxsize=4096)
def _way_speeds(relevant: tuple[tuple[str, str], ...]) -> tuple[tuple[float, ...], bool]:
    tags = dict(relevant)
    if tags["highway"] not in DEFAULT_SPEEDS or tags.get("area") == "yes":
        raise SkippedError("way: not a road for cars")
    speeds, understood = [], True
    for direction, allowed in zip(("forward", "backward"), _directions(tags)):
        limit = _first(tags, f"maxspeed:{direction}", "maxspeed")
        speed = parse_speed(limit) if limit else None
        understood &= speed is not None or limit in (None, "none", "signals", "variable")
        speeds.append((speed or DEFAULT_SPEEDS[tags["highway"]]) if allowed and _is_open(tags, direction) else 0)
    if not any(speeds):
        raise SkippedError("way: closed to cars")
    return tuple(speeds), understood


def is_mandatory(tags: Tags) -> bool:
    """Whether a restriction is an `only_*` one; otherwise it is a `no_*` one."""
    kind = _first(tags, *(f"restriction:{mode}" for mode in CAR_MODES), "restriction")
    vehicle = tags.get("type", "").partition(":")[2]
    if kind is None and any(key.endswith(":conditional") for key in tags):
        raise SkippedError("restriction: only at certain times")
    if (
        (kind is None and any(key.startswith("restriction:") for key in tags))
        or vehicle not in ("", *CAR_MODES)
        or not _values(_first(tags, "except")).isdisjoint(CAR_MODES)
    ):
        raise SkippedError("restriction: not for cars")
    if kind is None or not kind.startswith(("no_", "only_")) or kind.endswith("_on_red"):
        raise SkippedError("restriction: unknown kind")
    return kind.startswith("only_")
