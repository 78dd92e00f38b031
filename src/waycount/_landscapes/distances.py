"""The metres between the centres of cells that are a step apart."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import Cell
from waycount._base.errors import GridError, printable
from waycount._base.extras import import_extra
from waycount._base.memory import require_memory
from waycount._formats.position import Position
from waycount._grid_search.packed import bands_of
from waycount._grids.bands import band_edges
from waycount._landscapes.crs import full_turn, horizontal

Floats = NDArray[np.float64]
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))  # to neighbours; the other four are these, backwards
TRUE_ENOUGH = 0.01  # for a projection's own units to serve
SMOOTH_ENOUGH = 4e-4  # for a length to be taken from those around it
STRIDE = 16  # cells between the geodesics of a lattice
GEODESICS_AT_ONCE = 1 << 12


class Distances:
    """A step's lengths are a number, a column with one for each row, or a `Lattice`.

    They are indexed by the top left of the box around the step's two cells, so a step and its reverse share them.
    A world map `wraps`, and has one more column of boxes, across its edges.
    """

    def __init__(self, position: Position, shape: Cell) -> None:
        self._transform, self._shape = position.transform, shape
        self._lengths: dict[Cell, float | Floats | Lattice] = {}
        overlap = _overlap(position, shape)
        self.wraps = overlap is not None
        # A seam as wide as any other step needs no lengths of its own, which would take one for every cell.
        self._has_odd_seam = overlap is not None and abs(overlap) > TRUE_ENOUGH
        crs = horizontal(position.crs) if position.crs else None
        self._unit = unit = crs.axis_info[0].unit_conversion_factor if crs else 1
        self._plane_lengths: list[float] = []
        plane = {step: self._on_the_plane(step) for step in STEPS}
        self._is_plane = True
        if crs is None or crs.is_engineering:
            return
        pyproj = import_extra("pyproj", "raster", "a landscape with a CRS")
        self._ellipsoid = crs.get_geod()
        self._degrees = math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
        # The cells of a row on a pole are all one point, but no step may be free.
        width = unit * math.hypot(position.transform[0], position.transform[3])
        self._on_a_pole = 1e-5 * width * (self._ellipsoid.a if crs.is_geographic else 1)
        self._unproject = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
        rows, columns = np.meshgrid(*(np.linspace(0, side - 1, min(side, 33)) for side in shape))
        is_on_earth = abs(self._on_the_globe(rows, columns)[1]) <= 90
        if not (is_on_earth.all() if full_turn(position.crs) else is_on_earth.any()):
            raise GridError(
                f"the transform {position.transform} puts cells off the globe in the CRS {printable(crs.name)};"
                " expected coordinates in that CRS's units"
            )
        if overlap is not None and overlap > 1 + TRUE_ENOUGH:
            raise GridError(
                f"the raster goes round the world and {overlap:.3g} columns further; crop those, so that its edges can"
                " be joined"
            )
        steps = [step for step in STEPS if min(self._boxes(step))]
        if crs.is_geographic or not all(self._is_true(step, plane[step]) for step in steps):
            self._is_plane = False

    def of(self, step: Cell) -> "float | Floats | Lattice":
        step = max(step, (-step[0], -step[1]))
        if step not in self._lengths:
            self._lengths[step] = self._on_the_plane(step) if self._is_plane else self._on_the_ellipsoid(step)
        return self._lengths[step]

    def longest(self, step: Cell) -> float:
        """0 if it never stays on the globe."""
        metres = self.of(step)
        bands = metres.bands() if isinstance(metres, Lattice) else [np.array(metres)]
        return max(float(band.max(where=band < np.inf, initial=0)) for band in bands)

    def tensors(self) -> Floats:
        """How even ground conducts across, down and askew, in rows and columns. It broadcasts to `[row, column, 3]`.

        For a cell with the sides u across and v down, those are `v @ v`, `u @ u` and `-u @ v`, over its area.
        """
        across, down, falling, rising = np.broadcast_arrays(*(self._through_cells(step) ** 2 for step in STEPS))
        with np.errstate(invalid="ignore"):
            product = (falling - rising) / 4
            tensors = np.stack([down, across, -product], -1) / np.sqrt(across * down - product**2)[..., None]
        # A cell on the rim of a world map has a side that leaves the globe.
        return np.where(np.isfinite(tensors).all(-1, keepdims=True), tensors, (1.0, 1.0, 0.0))

    def _through_cells(self, step: Cell) -> Floats:
        """The metres of a step that is centred on each cell. On the raster's edge, it is moved inside if it can be."""
        if self._is_plane:
            return np.array(self.of(step))

        def measure(rows: Any, columns: Any) -> Floats:
            if step[0] and self._shape[0] > 1:
                rows = np.clip(rows, 0.5, self._shape[0] - 1.5)
            if step[1] and self._shape[1] > 1:
                columns = np.clip(columns, 0.5, self._shape[1] - 1.5)
            return self._geodesics(step, rows - step[0] / 2, columns - abs(step[1]) / 2)

        lattice = Lattice(measure, self._shape)
        if not lattice.varies_along_rows:
            return measure(np.arange(self._shape[0])[:, None], (self._shape[1] - 1) / 2)
        require_memory(150 * math.prod(self._shape), "the shapes of {} x {} cells", "crop the raster", *self._shape)
        return np.concatenate(list(lattice.bands()))

    def _boxes(self, step: Cell) -> Cell:
        return self._shape[0] - step[0], self._shape[1] - (0 if self.wraps else abs(step[1]))

    def _is_true(self, step: Cell, length: float) -> bool:
        rows, columns = (np.linspace(0, side - 1, min(side, 33)) for side in self._boxes(step))
        return bool((abs(self._geodesics(step, rows[:, None], columns) / length - 1) <= TRUE_ENOUGH).all())

    def _on_the_plane(self, step: Cell) -> float:
        """Lengths that differ only by rounding are made equal, so that routes on square cells tie."""
        a, b, _, d, e, _ = self._transform
        rows, columns = step
        length: float = self._unit * math.hypot(a * columns + b * rows, d * columns + e * rows)
        self._plane_lengths.append(length)
        return next(it for it in self._plane_lengths if math.isclose(it, length))

    def _on_the_ellipsoid(self, step: Cell) -> "float | Floats | Lattice":
        rows, columns = self._boxes(step)
        if min(rows, columns) <= 0:
            return math.inf
        lattice = Lattice(lambda *cells: self._geodesics(step, *cells), (rows, columns))
        if lattice.varies_along_rows:
            return lattice
        return self._geodesics(step, np.arange(rows)[:, None], (columns - 1) / 2)

    def _on_the_globe(self, rows: Any, columns: Any) -> tuple[Floats, Floats]:
        a, b, c, d, e, f = self._transform
        if self._has_odd_seam:
            columns = columns % self._shape[1]
        x, y = a * (columns + 0.5) + b * (rows + 0.5) + c, d * (columns + 0.5) + e * (rows + 0.5) + f
        lon, lat = (np.reshape(each, x.shape) * self._degrees for each in self._unproject(*_as_lists(x, y)))
        return lon, np.where(abs(lat) < 90.0001, lat.clip(-90, 90), np.nan)  # rounding may overshoot a pole

    def _geodesics(self, step: Cell, rows: Any, columns: Any) -> Floats:
        """Inf where an end is off the globe, as the corners of a world map are."""
        start = self._on_the_globe(rows, columns + max(-step[1], 0))
        end = self._on_the_globe(rows + step[0], columns + max(step[1], 0))
        metres = np.reshape(self._ellipsoid.inv(*_as_lists(*start, *end))[2], start[0].shape)
        if self._has_odd_seam:  # its two columns may be one meridian
            metres = np.maximum(metres, self._on_a_pole)
        is_on_a_pole = abs(start[1] + end[1]) > 180 - 1e-9
        return np.where(np.isnan(metres), np.inf, np.where(is_on_a_pole, self._on_a_pole, metres))


def _overlap(position: Position, shape: Cell) -> float | None:
    """By how many columns a raster goes further than once round the world, or None if its edges don't meet."""
    a, b, _, d, e, _ = position.transform
    turn = full_turn(position.crs)
    if turn and a == e == 0 and shape[0] > 2 and (shape[0] + 0.5) * abs(b) > turn:
        raise GridError(
            "the raster goes round the world from row to row; transpose it, so that its edges can be joined"
        )
    if not turn or d or shape[1] < 3:
        return None
    overlap = shape[1] - turn / abs(a)
    return None if overlap <= -0.5 else overlap


def _as_lists(*arrays: Floats) -> list[Any]:
    """pyproj would take an array of one number for a number, which NumPy warns of."""
    return [array.ravel().tolist() if array.size == 1 else array.ravel() for array in arrays]


class Lattice:
    """A length for each cell, interpolated between a few geodesics. Where those bend, each cell gets its own."""

    def __init__(self, measure: Any, shape: Cell) -> None:
        self._measure, self._shape = measure, shape
        self._nodes = [np.linspace(0, side - 1, min(side, max(9, side // STRIDE))) for side in shape]
        known = measure(self._nodes[0][:, None], self._nodes[1])
        self.varies_along_rows = not (known.max(1) <= known.min(1) * (1 + SMOOTH_ENOUGH)).all()
        self._known = known = np.where(known < np.inf, known, np.nan)
        is_rough = np.isnan(known)
        for values, rough in ((known, is_rough), (known.T, is_rough.T)):
            bends = ~(abs((values[:-2] + values[2:]) / 2 - values[1:-1]) <= SMOOTH_ENOUGH * values[1:-1])
            rough[1:-1] |= bends
        known[is_rough] = np.nan

    def band(self, rows: slice) -> Floats:
        places = np.interp(np.arange(rows.start, rows.stop), self._nodes[0], np.arange(len(self._nodes[0])))
        top, columns = int(places[0]), np.arange(self._shape[1])
        lines = self._known[top : math.ceil(places[-1]) + 1]
        wide = np.array([np.interp(columns, self._nodes[1], line) for line in lines])
        above, below = wide[np.floor(places).astype(int) - top], wide[np.ceil(places).astype(int) - top]
        band: Floats = above + (below - above) * (places % 1)[:, None]
        rough = np.flatnonzero(np.isnan(band))
        for edges in band_edges(len(rough), GEODESICS_AT_ONCE):
            cells = np.divmod(rough[slice(*edges)], self._shape[1])
            band[cells] = self._measure(cells[0] + rows.start, cells[1])
        return band

    def bands(self) -> Iterator[Floats]:
        return map(self.band, bands_of(self._shape))
