"""Paths and service areas: one trip, and one cell or stretch of road, at a time.

Lines and areas are not cut at a world's seam. `LandGeometry` and `RoadGeometry` give the maps their methods.
"""

import itertools
import math

import numpy as np

from reference.geography import EARTH_RADIUS, known
from reference.trips import amount


def chosen_trips(costs, pairs, nearest):
    if nearest and pairs is not None:
        raise ValueError("pairs and nearest both choose the trips")
    if nearest:
        return [(at, int(row.argmin()) if np.isfinite(row).any() else -1) for at, row in enumerate(costs)]
    if pairs is None:
        return list(np.ndindex(costs.shape))
    if hasattr(pairs, "columns"):
        pairs = list(zip(pairs["origin"], pairs["destination"]))
    if not all(0 <= index < count for pair in pairs for index, count in zip(pair, costs.shape, strict=True)):
        raise ValueError("pairs has an index of no place")
    return [tuple(pair) for pair in pairs]


def path_frame(costs, pairs, nearest, traced, crs):
    """`traced` gives the length and the points of a trip that has a route."""
    import geopandas
    import shapely

    trips = chosen_trips(costs, pairs, nearest)
    rows, lines = [], []
    for origin, destination in trips:
        cost = math.inf if destination < 0 else costs[origin, destination]
        length, points = traced(origin, destination) if cost < math.inf else (math.nan, [])
        rows.append((cost, length))
        lines.append(shapely.LineString([points[0], points[0]] if len(points) == 1 else points))
    table = dict(zip(("origin", "destination"), np.array(trips, np.int64).reshape(-1, 2).T))
    table |= zip(("cost", "length"), np.array(rows, float).reshape(-1, 2).T)
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(lines, crs=crs))


def area_frame(places, one_by_one, limits, each, pieces_within, crs):
    import geopandas
    import shapely

    limits = [amount(limit, "limits", finite=False) for limit in np.ravel(limits).tolist()]
    rows = list(itertools.product(enumerate(one_by_one if each else [places]), limits))
    unions = [shapely.union_all(pieces_within(seeds, limit)) for (_, seeds), limit in rows]
    areas = [shapely.MultiPolygon(list(shapely.get_parts(union))) for union in unions]
    table = {"place": np.array([index for (index, _), _ in rows], np.int64)} if each else {}
    table["limit"] = np.array([limit for _, limit in rows], float)
    return geopandas.GeoDataFrame(table, geometry=geopandas.GeoSeries(areas, crs=crs))


def on_the_map(land, row, column):
    a, b, c, d, e, f = land.numbers
    return a * column + b * row + c, d * column + e * row + f


def metres_along(land, cells):
    from reference.landscape import lengths_of

    lengths = lengths_of(land.rules, land.shape, land.numbers, land.crs)
    width, total = land.shape[1], 0.0
    for (row, column), landing in itertools.pairwise(cells):
        steps = [(landing[0] - row, landing[1] - column + turn) for turn in (0, width, -width)]
        name = next(name for step in steps for name, move in land.rules.moves.items() if move.step == step)
        total += lengths[name][tuple(landing)]
    return total


def listed(places):
    """Each place, as a map takes one."""
    if hasattr(places, "to_crs"):
        return [places.iloc[[index]] for index in range(len(places))]
    return [places] if np.isscalar(places) or hasattr(places, "geom_type") else list(places)


class LandGeometry:
    def paths(self, origins, destinations=None, *, pairs=None, nearest=False, threads=1, progress=None):
        starts = self.places_of(origins)
        goals = starts if destinations is None else self.places_of(destinations)

        def traced(origin, destination):
            cells = self.trip([starts[origin]], [goals[destination]]).central().tolist()
            return metres_along(self, cells), [on_the_map(self, row + 0.5, column + 0.5) for row, column in cells]

        return path_frame(self.matrix(origins, destinations), pairs, nearest, traced, self.crs)

    def service_areas(self, places, limits, *, outward=True, each=False):
        import shapely

        def pieces_within(seeds, limit):
            for_cell = (lambda seed, cell: (seed, cell)) if outward else (lambda seed, cell: (cell, seed))
            squares = []
            for row, column in self.every_place:
                cost = min((self.least_cost(*for_cell(seed, (row, column))) for seed in seeds), default=math.inf)
                if cost < math.inf and float(cost) <= limit:
                    corners = [(row, column), (row, column + 1), (row + 1, column + 1), (row + 1, column)]
                    squares.append(shapely.Polygon([on_the_map(self, *corner) for corner in corners]))
            return squares

        seeds = self.places_of(places)
        return area_frame(seeds, [[seed] for seed in seeds], limits, each, pieces_within, self.crs)


class RoadGeometry:
    def paths(self, origins, destinations=None, *, pairs=None, nearest=False, threads=1, progress=None):
        known(self.streets.geography)
        starts = listed(origins)
        goals = starts if destinations is None else listed(destinations)

        def traced(origin, destination):
            route = self.fastest(starts[origin], goals[destination]).central()
            return route.distance, route.coordinates[:, ::-1]

        return path_frame(self.matrix(origins, destinations), pairs, nearest, traced, "EPSG:4326")

    def service_areas(self, places, limits, *, outward=True, each=False, reach=100):
        import shapely

        def widened(line):
            """Each stretch is short enough to lie on a plane of its own."""
            metres = math.radians(EARTH_RADIUS) * np.array([math.cos(math.radians(line.centroid.y)), 1])
            flat = shapely.transform(line, lambda degrees: degrees * metres)
            return shapely.transform(flat.buffer(reach), lambda points: points / metres)

        def pieces_within(seeds, limit):
            return [widened(line) for line in self.isochrone(seeds, limit, outward=outward).geometry]

        return area_frame(places, listed(places), limits, each, pieces_within, "EPSG:4326")
