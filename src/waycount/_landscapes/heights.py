"""The unit of an elevation."""

import math
import re

import numpy as np

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, shown
from waycount._formats.position import Position
from waycount._landscapes.crs import metres_up

_METRE = r"met(er|re)s?"
UNITS = {
    rf"m|{_METRE}|masl|mamsl|gpm": 1.0,
    r"(us|u s)( survey)? (ft|foot|feet)|(ft|foot|feet) ?us|survey (foot|feet)": 1200 / 3937,
    r"(international )?(ft|foot|feet)": 0.3048,
    rf"km|kilo{_METRE}": 1000.0,
    rf"dm|deci{_METRE}": 0.1,
    rf"cm|centi{_METRE}": 0.01,
    rf"mm|milli{_METRE}": 0.001,
}
NO_UNIT = ("", "1", "no", "none", "unknown", "unspecified")
LARGEST_ANGLE = 0.1  # a smaller cell is far more often in degrees than in metres
SETTLE_IT = "correct the raster, or pass a crs= with the right heights, such as 'EPSG:32610+5703' for metres"


def metres_in_height(position: Position) -> float:
    """Negative for depths. The CRS and the band may each name the unit, and must then agree."""
    by_crs, by_band = metres_up(position.crs), _metres_in(position.unit)
    if by_crs and by_band and not math.isclose(abs(by_crs), by_band, rel_tol=1e-5):
        raise GridError(
            f"the elevation has the unit {shown(position.unit)}, but its CRS has one of {abs(by_crs):g} m; {SETTLE_IT}"
        )
    return by_crs or by_band or 1.0


def _metres_in(unit: str | None) -> float | None:
    """Words may follow it, as in 'm above sea level'."""
    words = re.sub(r"[\s_.,()-]+", " ", str(unit).lower()).strip()
    if words in NO_UNIT:
        return None
    for pattern, metres in UNITS.items():
        if re.fullmatch(rf"({pattern})( .*)?", words):
            return metres
    raise GridError(f"the elevation has the unit {shown(unit)}, which is no known length; {SETTLE_IT}")


def require_known_run(position: Position, shape: Cell) -> None:
    """A slope needs a cell's size in metres. Degrees taken for metres would make a cliff of every step."""
    a, b, _, d, e, _ = position.transform
    size = max(math.hypot(a, d), math.hypot(b, e))
    x, y = np.reshape(position.transform, (2, 3)) @ [[0.5, shape[1] - 0.5], [0.5, shape[0] - 0.5], [1, 1]]
    if not position.crs and size < LARGEST_ANGLE and abs(x).max() <= 360 and abs(y).max() <= 90.0001:
        raise GridError(
            f"the elevation has cells of {size:g} and no CRS, so they may be degrees; give it a CRS, or pass crs=4326"
            """ for degrees or crs='LOCAL_CS["site",UNIT["metre",1]]' for metres"""
        )
