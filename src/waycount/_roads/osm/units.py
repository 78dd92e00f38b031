"""Speed limits and durations, as tags write them."""

import re

KILOMETRES_PER_UNIT = {"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344, "knots": 1.852}
MPH = KILOMETRES_PER_UNIT["mph"]
# km/h in each kind of zone, and then in the countries that differ.
ZONE_SPEEDS = {"walk": 6, "living_street": 10, "bicycle_road": 30, "urban": 50, "rural": 80}
NATIONAL_SPEEDS: dict[str, dict[str, float]] = {
    "urban": {"by": 60, "ru": 60, "za": 60, "be-bru": 30, "gb": 30 * MPH},
    "rural": dict.fromkeys(("be", "bg", "by", "cz", "ee", "es", "gr", "hr", "hu", "it", "lt", "lv"), 90)
    | dict.fromkeys(("pl", "pt", "ro", "ru", "si", "sk", "tr", "ua"), 90)
    | {"at": 100, "de": 100, "za": 100, "be-bru": 70, "be-vlg": 70, "se": 70, "gb": 60 * MPH},
    "trunk": {"at": 100, "ch": 100, "nl": 100, "ro": 100, "cz": 110, "hu": 110, "it": 110},
    "motorway": dict.fromkeys(("at", "cz", "dk", "fr", "hu", "it", "nl", "ro", "sk", "ua"), 130)
    | dict.fromkeys(("be", "ch", "es", "fi", "pt", "za"), 120)
    | {"bg": 140, "pl": 140, "by": 110, "no": 110, "ru": 110, "gb": 70 * MPH},
    "living_street": {"de": 7, "be": 20, "by": 20, "ch": 20, "pl": 20, "ru": 20, "ua": 20},
    "nsl_restricted": {"gb": 30 * MPH},
    "nsl_single": {"gb": 60 * MPH},
    "nsl_dual": {"gb": 70 * MPH},
}
NO_FIXED_LIMIT = ("none", "signals", "variable", "de:motorway")
_SPEED = re.compile(r"(?:[a-z-]+:(?:zone:?)?)?(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots|)")
_MINUTES = re.compile(r"()(\d{1,5}(?:\.\d+)?)()")
_CLOCK = re.compile(r"(\d{1,3}):(\d\d?)(?::(\d\d?))?")
_ISO_8601 = re.compile(r"pt(?:(\d{1,3})h)?(?:(\d{1,5})m)?(?:(\d{1,7})s)?")


def parse_speed(text: str) -> float | None:
    """km/h; of several limits, the lowest."""
    speeds = (_one_speed(value.strip()) for value in text.split(";"))
    return min((speed for speed in speeds if 1 <= speed <= 400), default=None)


def _one_speed(text: str) -> float:
    if number := _SPEED.fullmatch(text):
        in_miles = text.startswith(("gb:", "uk:")) and not number[2]
        return float(number[1]) * (MPH if in_miles else KILOMETRES_PER_UNIT[number[2]])
    region, _, zone = text.rpartition(":")
    national, country = NATIONAL_SPEEDS.get(zone, {}), region.partition("-")[0]
    return national.get(region) or national.get("gb" if country == "uk" else country) or ZONE_SPEEDS.get(zone, 0)


def parse_duration(text: str) -> float | None:
    """Seconds, from minutes, hh:mm, hh:mm:ss or the likes of PT1H30M."""
    found = _MINUTES.fullmatch(text) or _CLOCK.fullmatch(text) or _ISO_8601.fullmatch(text)
    if not found:
        return None
    return sum(float(part or 0) * unit for part, unit in zip(found.groups(), (3600, 60, 1))) or None
