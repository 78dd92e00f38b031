"""A grid map with each step measured on the ground. It takes arrays, and reads no files."""

import math

import numpy as np
import pytest

from reference.geometry import LandGeometry
from reference.grid_map import GridMap
from reference.grids import moves_from
from reference.places import Zone
from reference.prices import Prices
from waycount import QUEEN, GridError


def metres(transform, crs, one, other):
    a, b, c, d, e, f = transform
    ends = [(a * (x + 0.5) + b * (y + 0.5) + c, d * (x + 0.5) + e * (y + 0.5) + f) for y, x in (one, other)]
    if crs is None:
        return np.hypot(*np.subtract(*ends))
    pyproj = pytest.importorskip("pyproj")
    unproject = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    return pyproj.Geod(ellps="WGS84").inv(*unproject(*ends[0]), *unproject(*ends[1]))[2]


def tobler(slopes):
    return 6 * np.exp(-3.5 * abs(slopes + 0.05))


def walking_seconds(length, rise, speed=None):
    slopes = rise / length
    speeds = np.asarray((speed or tobler)(slopes))
    if speeds.shape != slopes.shape or not (speeds >= 0)[np.isfinite(slopes)].all():
        raise ValueError("bad speed")
    with np.errstate(divide="ignore"):
        return length / (speeds / 3.6)


def as_kept(seconds, longest):
    """Times keep 28 bits, in the finest decimal unit that has room for the `longest` metres at a cliff's pace."""
    unit = 10.0 ** math.ceil(math.log10(longest * 3.6 / tobler(0) * 1e7 / 2**57))
    grain = unit * 2.0 ** np.maximum(np.frexp(seconds / unit)[1] - 28, 0)
    return np.floor(seconds / grain + 0.5) * grain


def goes_round(shape, transform, crs):
    if crs is None or not crs.is_geographic or transform[3] or shape[1] < 3:
        return False
    return (shape[1] + 0.5) * abs(transform[0]) * crs.axis_info[0].unit_conversion_factor > math.tau


class PricesRoundTheWorld(Prices):
    def priced(self, state):
        """Moves are made from the middle one of three copies of the map, laid side by side."""
        (row, column), memory = state
        width = len(self.cells[0])
        if state not in self.known:
            copies = [[*line, *line, *line] for line in self.cells]
            moves = moves_from(copies, self.rules, (row, column + width), memory) if state[0] in self.costs else ()
            onward = [((y, x % width), after) for (y, x), after, _ in moves]
            self.known[state] = [(it, self.of(state, it)) for it in onward if (it[1][0], it[0]) in self.lengths]
        return self.known[state]


def lengths_of(rules, shape, transform, crs):
    """For each move, its metres at the cell landed on."""
    landed = np.indices(shape)
    wraps = goes_round(shape, transform, crs)

    def measured(crs):
        lefts = {name: landed - np.reshape(move.step, (2, 1, 1)) for name, move in rules.moves.items()}
        if wraps:
            lefts = {name: (rows, columns % shape[1]) for name, (rows, columns) in lefts.items()}
        return {name: metres(transform, crs, left, landed) for name, left in lefts.items()}

    if crs is None:
        return measured(None)
    flat = {name: each * crs.axis_info[0].unit_conversion_factor for name, each in measured(None).items()}
    if crs.geodetic_crs is None:
        return flat
    true = measured(crs)
    if crs.is_projected and all(np.allclose(flat[name], true[name], 0.01) for name in flat):
        return flat
    return {name: np.where(each > 0, each, math.inf) for name, each in true.items()}


class Landscape(LandGeometry, GridMap):
    """It never closes a cliff for being too steep, as the package does."""

    def __init__(
        self,
        cost=None,
        rules=QUEEN,
        *,
        elevation=None,
        speed=None,
        transform=None,
        crs=None,
        turn_cost=0,
        charge="mean",
    ):
        if transform is None or (cost is None and elevation is None):
            raise TypeError("a Landscape needs a transform, and cost or elevation")
        if speed is not None and (elevation is None or not callable(speed)):
            raise TypeError("speed is a function, and needs an elevation")
        self.numbers = tuple(transform)[:6]
        shape = np.shape(elevation if cost is None else cost)
        self.crs = None if crs is None else pytest.importorskip("pyproj").CRS(crs)
        grid = np.zeros(shape, int)
        lengths = lengths_of(rules, shape, self.numbers, self.crs)
        if goes_round(shape, self.numbers, self.crs):
            self.pricing = PricesRoundTheWorld
        if elevation is not None:
            x, y = np.reshape(self.numbers, (2, 3)) @ [shape[1] / 2, shape[0] / 2, 1]
            size = np.hypot(self.numbers[:2], self.numbers[3:5]).max()
            if crs is None and size < 0.1 and abs(x) <= 360 and abs(y) <= 90:
                raise GridError("the cells may be degrees; pass crs=")
            heights = np.ma.masked_invalid(np.ma.asarray(elevation, float))
            up = [axis.unit_conversion_factor for axis in getattr(self.crs, "axis_info", ()) if axis.direction == "up"]
            grid = np.ma.getmaskarray(heights)
            heights = heights.filled(0) * math.prod(up)
            for name, move in rules.moves.items():
                lengths[name] = walking_seconds(lengths[name], heights - np.roll(heights, move.step, (0, 1)), speed)
        super().__init__(grid, rules, cost=cost, turn_cost=turn_cost, charge=charge, lengths=lengths)
        self.has_own_lengths = elevation is not None

    def aspect(self, cell, other):
        row, column = (cell[0] + other[0]) / 2, min(cell[1], other[1])
        width = metres(self.numbers, self.crs, (row, column), (row, column + 1))
        return width / metres(self.numbers, self.crs, (row - 0.5, column), (row + 0.5, column))

    @property
    def transform(self):
        try:
            from affine import Affine
        except ImportError:
            return self.numbers
        return Affine(*self.numbers)

    def zone_of(self, geometry):
        import shapely.affinity

        a, b, c, d, e, f = self.numbers
        (a, b, c), (d, e, f), _ = np.linalg.inv([[a, b, c], [d, e, f], [0, 0, 1]])
        shape = shapely.affinity.affine_transform(geometry, (a, b, d, e, c, f))  # x is the column, and y the row
        covered = [(y, x) for y, x in self.every_place if shape.area and shape.covers(shapely.Point(x + 0.5, y + 0.5))]
        touched = [(y, x) for y, x in self.every_place if shape.intersects(shapely.box(x, y, x + 1, y + 1))]
        if not touched:
            raise GridError("the shape lies outside the raster")
        zone = Zone(touched[-1:] if shape.geom_type == "Point" else covered or touched)
        if not any(cell in self.prices.costs for cell in zone):
            raise GridError("the shape has no open cell")
        return zone

    def place_of(self, place):
        if hasattr(place, "to_crs"):
            (zone,) = self.places_of(place)
            return zone
        return self.zone_of(place) if hasattr(place, "geom_type") else super().place_of(place)

    def places_of(self, places):
        if hasattr(places, "to_crs"):
            places = list((places.to_crs(self.crs) if places.crs and self.crs else places).geometry)
        elif hasattr(places, "geom_type"):
            places = [places]
        if any(hasattr(place, "geom_type") for place in places):
            return list(map(self.zone_of, places))
        return super().places_of(places)
