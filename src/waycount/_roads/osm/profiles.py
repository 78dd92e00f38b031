"""Who may go where, and how fast. docs/openstreetmap.md lists these tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from waycount._base.errors import shown


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    users: str  # for messages
    modes: tuple[str, ...]  # access keys, the most specific first; `access` follows them
    admitting_modes: tuple[str, ...]  # those that can open a class of `admitted_speeds`
    speeds: Mapping[str, float]  # km/h, on the classes that are open unless tagged otherwise
    admitted_speeds: Mapping[str, float]
    surface_speeds: Mapping[str, float]  # the most on each surface
    drives_at_the_limit: bool = False
    drives_alone: bool = False  # and so keeps off roads for shared cars
    unlimited_speeds: Mapping[str, float] = field(default_factory=dict)  # where no limit applies, if that is faster
    is_vehicle: bool = True  # and so obeys one-ways and restrictions that name no mode
    uses_contraflow_lanes: bool = False
    uses_areas: bool = False  # along their outline
    closing_tags: frozenset[tuple[str, str]]  # unless one of the admitting modes says otherwise
    impassable_tags: frozenset[tuple[str, str]]
    admitting_tags: frozenset[tuple[str, str]] = frozenset()  # as good as an admitting mode's `yes`
    ferry_closing_keys: tuple[str, ...] = ()  # a ferry that names only these modes takes no others
    ferry_admitting_keys: tuple[str, ...] = ()  # unless it takes one of these too
    barriers: Mapping[str, bool]  # whether each stops it, unless tagged otherwise
    other_barriers_stop: bool = False


def _tags(**values: str) -> frozenset[tuple[str, str]]:
    return frozenset((key, value) for key, listed in values.items() for value in listed.split())


_STREETS = (
    *("trunk", "trunk_link", "primary", "primary_link", "secondary", "secondary_link", "tertiary", "tertiary_link"),
    *("unclassified", "residential", "road", "service"),
)
_MOTOR_ROADS = ("motorway", "motorway_link", "busway")
_IMPASSABLE = _tags(impassable="yes", status="impassable", construction="yes")
_WALLS = frozenset({"wall", "fence", "hedge", "retaining_wall", "city_wall", "yes"})
_STILES = frozenset({"stile", "turnstile", "full-height_turnstile", "kissing_gate"})
_GATES = frozenset({"gate", "lift_gate", "swing_gate", "sliding_gate", "sliding_beam", "bump_gate", "hampshire_gate"})
_PASSAGES = frozenset({"no", "entrance", "arch", "sally_port", "height_restrictor", "toll_booth", "border_control"})

CAR = Profile(
    users="cars",
    modes=("motorcar", "motor_vehicle", "vehicle"),
    admitting_modes=("motorcar", "motor_vehicle"),
    speeds={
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
        "living_street": 10,
    },
    admitted_speeds={"busway": 30, "track": 15}
    | dict.fromkeys(("pedestrian", "footway", "cycleway", "path", "bridleway"), 10),
    surface_speeds={},
    drives_at_the_limit=True,
    drives_alone=True,
    unlimited_speeds=dict.fromkeys(("motorway", "trunk"), 140)
    | dict.fromkeys(("motorway_link", "trunk_link", "primary", "secondary", "tertiary"), 100),
    closing_tags=_tags(service="emergency_access"),
    impassable_tags=_IMPASSABLE | _tags(smoothness="impassable"),
    ferry_closing_keys=("foot", "bicycle"),
    ferry_admitting_keys=("access", "hgv"),
    barriers=dict.fromkeys(_GATES | _PASSAGES | {"cattle_grid", "kerb"}, False),
    other_barriers_stop=True,
)
BIKE = Profile(
    users="bikes",
    modes=("bicycle", "vehicle"),
    admitting_modes=("bicycle",),
    speeds=dict.fromkeys((*_STREETS, "cycleway"), 15) | {"track": 12, "path": 12, "living_street": 10},
    admitted_speeds=dict.fromkeys(_MOTOR_ROADS, 15)
    | dict.fromkeys(("pedestrian", "footway", "bridleway", "corridor", "platform", "pier"), 10),
    surface_speeds=dict.fromkeys(("sett", "unpaved", "gravel", "ground", "dirt", "earth"), 10)
    | dict.fromkeys(("cobblestone", "unhewn_cobblestone", "pebblestone", "grass"), 7)
    | {"mud": 4, "sand": 4},
    uses_contraflow_lanes=True,
    uses_areas=True,
    closing_tags=_tags(service="emergency_access", motorroad="yes"),
    impassable_tags=_IMPASSABLE | _tags(smoothness="impassable"),
    barriers=dict.fromkeys(_WALLS | _STILES, True),
)
FOOT = Profile(
    users="walkers",
    modes=("foot",),
    admitting_modes=("foot",),
    speeds=dict.fromkeys((*_STREETS, "living_street", "track", "path", "footway", "pedestrian", "cycleway"), 5)
    | dict.fromkeys(("bridleway", "corridor", "platform", "pier"), 5)
    | {"steps": 2.5, "elevator": 2.5},
    admitted_speeds=dict.fromkeys(_MOTOR_ROADS, 5),
    surface_speeds={"mud": 2.5, "sand": 2.5},
    is_vehicle=False,
    uses_areas=True,
    closing_tags=_tags(motorroad="yes", sac_scale="alpine_hiking demanding_alpine_hiking difficult_alpine_hiking"),
    impassable_tags=_IMPASSABLE,
    admitting_tags=_tags(sidewalk="yes both left right")
    | {(f"sidewalk:{side}", "yes") for side in ("both", "left", "right")},
    barriers=dict.fromkeys(_WALLS, True),
)
PROFILES = {"car": CAR, "bike": BIKE, "foot": FOOT}


def profile_named(name: object) -> Profile:
    expected = ", ".join(map(repr, PROFILES))
    if not isinstance(name, str):
        raise TypeError(f"profile must be one of {expected}, not {shown(name)}")
    if name not in PROFILES:
        raise ValueError(f"profile is {shown(name)}; expected one of {expected}")
    return PROFILES[name]
