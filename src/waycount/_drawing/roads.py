"""Drawing a set of routes over the streets around it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._drawing.marks import draw_route
from waycount._roads.routes import road_source_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STREET_COLOUR = "#c9ccd1"


def draw_roads(ax: "Axes", routes: Any, shares: Any, style: dict[str, Any]) -> tuple[Any, list[Any]]:
    from matplotlib.collections import LineCollection

    source = road_source_of(routes)
    assert source.geography is not None
    points, firsts = source.geography.shape_points, source.geography.shape_firsts
    shapes = np.split(points, firsts[1:-1])
    start, goal = source.geography.junction_points[source.streets.junctions.searchsorted(source.trip[:2])]
    used = [edge for edge in np.argsort(shares, kind="stable") if shares[edge] > 0]
    shown_points = np.concatenate([[start, goal], *(shapes[edge] for edge in used)])
    squeeze = max(0.01, math.cos(math.radians(start[0])))
    margin = max(0.001, 0.15 * (np.ptp(shown_points, axis=0) * (1, squeeze)).max()) * np.array([1, 1 / squeeze])
    low, high = shown_points.min(0) - margin, shown_points.max(0) + margin
    near = (np.maximum.reduceat(points, firsts[:-1]) >= low) & (np.minimum.reduceat(points, firsts[:-1]) <= high)
    streets = [shapes[edge][:, ::-1] for edge in np.flatnonzero(near.all(1))]
    ax.add_collection(LineCollection(streets, colors=STREET_COLOUR, linewidths=0.6, zorder=1))
    heat = LineCollection([shapes[edge][:, ::-1] for edge in used], linewidths=4, capstyle="round", zorder=1.5, **style)
    heat.set_array(shares[used])
    ax.add_collection(heat)
    central = np.concatenate([[start], *(shapes[edge] for edge in routes.central().edges)]) if routes else None
    keys = draw_route(ax, central, start, goal)
    ax.set(xlim=(low[1], high[1]), ylim=(low[0], high[0]), aspect=1 / squeeze, xlabel="longitude", ylabel="latitude")
    ax.ticklabel_format(useOffset=False)
    ax.locator_params(nbins=4)
    return heat, keys
