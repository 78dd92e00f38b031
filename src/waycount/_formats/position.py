"""Where a raster lies on the earth, and the files beside it that say so."""

import math
import os
import re
from typing import NamedTuple

from waycount._base.errors import printable
from waycount._base.extras import import_extra


class Position(NamedTuple):
    # (a, b, c, d, e, f), as rasterio has it: the first corner of a cell is at
    # x = a * column + b * row + c, y = d * column + e * row + f.
    transform: tuple[float, ...]
    crs: str | None = None  # as well-known text
    unit: str | None = None  # of the values, in the file's words

    def difference_from(self, other: "Position", shape: tuple[int, ...]) -> str | None:
        """What parts two rasters of this shape by over a tenth of a cell, if anything. An unknown CRS fits any."""
        if self.crs and other.crs and not _is_same_crs(self.crs, other.crs):
            return f"its CRS is {_name_of(self.crs)}, which differs from {_name_of(other.crs)}"
        a, b, c, d, e, f = (mine - theirs for mine, theirs in zip(self.transform, other.transform))
        slack = math.hypot(self.transform[0], self.transform[3]) / 10
        if all(math.hypot(a * x + b * y + c, d * x + e * y + f) <= slack for y in (0, shape[0]) for x in (0, shape[1])):
            return None
        if math.hypot(c, f) > slack:
            return f"its first corner is at {self.transform[2::3]}, not {other.transform[2::3]}"
        if b or d:
            return f"its rotation terms are {self.transform[1:4:2]}, not {other.transform[1:4:2]}"
        return f"its cell sizes are {self.transform[0:5:4]}, not {other.transform[0:5:4]}"


def _name_of(crs: str) -> str:
    """Well-known text begins with it, in quotes."""
    return printable(re.sub(r'(?s)^\w+\[(".*?").*', r"\1", crs)[:80])


def _is_same_crs(*texts: str) -> bool:
    """One CRS has many spellings. ESRI's has no order of axes, which a raster's transform ignores too."""
    if len({"".join(text.split()) for text in texts}) == 1:
        return True
    rasterio = import_extra("rasterio", "raster", "comparing two rasters whose CRS are spelt differently")
    try:
        with rasterio.Env():
            both = [rasterio.CRS.from_wkt(text) for text in texts]
            first, second = (rasterio.CRS.from_wkt(crs.to_wkt(version="WKT1_ESRI")) for crs in both)
            return bool(both[0] == both[1] or first == second)
    except rasterio.errors.CRSError:
        return False


def files_beside(path: str, ending: str, *, by_stem: bool = True) -> list[str]:
    """The files whose names are this one's, or its stem, and then the pattern `ending`. GDAL ignores case too."""
    folder, name = os.path.split(path)
    stems = [name, os.path.splitext(name.removesuffix(".gz"))[0]] if by_stem else [name]
    pattern = re.compile(f"(?i)({'|'.join(map(re.escape, stems))}){ending}")
    names = os.listdir(folder or ".") if os.access(folder or ".", os.R_OK) else []
    found = (os.path.join(folder, each) for each in names if pattern.fullmatch(each) and each.lower() != name.lower())
    return sorted(filter(os.path.isfile, found))
