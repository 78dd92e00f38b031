"""Speed limits and durations, as tags write them."""

import re

from waycount._roads.street_data import LONGEST_SECONDS

KILOMETRES_PER_UNIT = {"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344, "knots": 1.852}
MPH = KILOMETRES_PER_UNIT["mph"]
# km/h in each kind of zone, and then in the countries that differ.
ZONE_SPEEDS = {"walk": 6, "living_street": 10, "bicycle_road": 30, "cyclestreet": 30, "urban": 50, "rural": 80}
_COUNTRIES: dict[str, dict[float, str]] = {
    "urban": {30: "be-bru", 40: "ar ph", 60: "am az by ge kg kz ru za", 70: "in", 30 * MPH: "gb"},
    "rural": {
        60: "kr",
        70: "be-bru be-vlg in se",
        90: "am az be bg by ca-mb ca-qc cz ee es ge gr hr hu it kg lt lu lv pl pt ro ru si sk tr ua",
        100: "at au de za",
        110: "ar",
        60 * MPH: "gb",
    },
    "trunk": {
        80: "dk kr",
        90: "es se sk",
        100: "at ba ch fi il nl pl pt ro rs",
        110: "cz fr gr hr hu it si tr ua",
        120: "be bg lt",
    },
    "motorway": {
        80: "kr",
        100: "ca-qc id jp ph",
        110: "am az by ge il kg no ru se",
        120: "be ch es fi ie in pt za",
        130: "ar at ba cz dk fr gr hr hu it lt lu nl ro rs si sk ua",
        140: "bg kz pl",
        70 * MPH: "gb",
    },
    "living_street": {
        7: "at ba de",
        15: "nl",
        20: "am az be bg by ch cz ee es fi fr ge gr hu kz lt lu lv pl pt ru sk tr ua",
        30: "il",
    },
    "expressway": {120: "pl"},
    "urban_motorway": {80: "cz"},
    "urban_trunk": {80: "cz"},
    "nsl": {60: "jp"},
    "nsl_restricted": {20 * MPH: "gb-wls", 30 * MPH: "gb"},
    "nsl_single": {60 * MPH: "gb"},
    "nsl_dual": {70 * MPH: "gb"},
}
NATIONAL_SPEEDS = {
    zone: {country: speed for speed, countries in speeds.items() for country in countries.split()}
    for zone, speeds in _COUNTRIES.items()
}
NATIONAL_SPEEDS["motorroad"] = NATIONAL_SPEEDS["trunk"]
NO_LIMIT = ("none", "de:motorway")
NO_FIXED_LIMIT = (*NO_LIMIT, "signals", "variable", "de:trunk")
_SPEED = re.compile(r"(?:[a-z-]+:(?:zone:?)?)?(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots|)")
_MINUTES = re.compile(r"()(\d{1,5}(?:\.\d+)?)()")
_CLOCK = re.compile(r"(\d{1,3}):(\d\d?)(?::(\d\d?))?")
_AMOUNT = r"(\d{1,7}(?:[.,]\d+)?)"
_ISO_8601 = re.compile(f"p(?:0+y)?(?:0+m)?(?:{_AMOUNT}d)?(?:t(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?")
_COUNTRY_AND_NUMBER = re.compile(r"(?!zone:)[a-z-]+:(\d+(?:\.\d+)?)")
HIGHEST_ZONE_SPEED = 140


def parse_speed(text: str) -> float | None:
    """km/h; of several limits, the lowest."""
    speeds = (_one_speed(value.strip()) for value in text.split(";"))
    return min((speed for speed in speeds if 1 <= speed <= 400), default=None)


def _is_road_sign(text: str) -> bool:
    """DE:30 is a zone, but DE:274 is the number of a sign. A zone's limit is a walking pace, or a round number."""
    found = _COUNTRY_AND_NUMBER.fullmatch(text)
    if found is None:
        return False
    number = float(found[1])
    return number > 10 and (number > HIGHEST_ZONE_SPEED or number % 5 > 0)


def _one_speed(text: str) -> float:
    if _is_road_sign(text):
        return 0
    number = _SPEED.fullmatch(text)
    if number:
        in_miles = text.startswith(("gb:", "gb-", "uk:")) and not number[2]
        return float(number[1]) * (MPH if in_miles else KILOMETRES_PER_UNIT[number[2]])
    region, _, zone = text.rpartition(":")
    national = NATIONAL_SPEEDS.get(zone, {})
    country = region.partition("-")[0]
    return national.get(region) or national.get("gb" if country == "uk" else country) or ZONE_SPEEDS.get(zone, 0)


def parse_duration(text: str) -> float | None:
    """Seconds, from minutes, hh:mm, hh:mm:ss or the likes of P1DT2H30M."""
    found = _MINUTES.fullmatch(text) or _CLOCK.fullmatch(text) or _ISO_8601.fullmatch(text)
    if not found:
        return None
    amounts = [float((part or "0").replace(",", ".")) for part in reversed(found.groups())]
    seconds = sum(amount * unit for amount, unit in zip(amounts, (1, 60, 3600, 86400)))
    return seconds if 0 < seconds <= LONGEST_SECONDS else None
