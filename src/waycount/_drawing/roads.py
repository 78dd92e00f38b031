"""Drawing a value for some edges, over the streets around them. Points are (latitude, longitude)."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STREET_COLOUR = "#c9ccd1"
WIDEST, THINNEST = 4, 0.6


def width_for(edges: int) -> float:
    """The more lines, the thinner, so that they don't merge."""
    return float(np.clip(100 / math.sqrt(max(edges, 1)), THINNEST, WIDEST))


def draw_roads(
    ax: "Axes", firsts: Any, points: Any, marks: Any, edges: Any, values: Any, style: dict[str, Any], widths: Any
) -> Any:
    """Returns the heat map. It has `values` on `edges`, the last on top; the view holds those and the `marks`."""
    from matplotlib.collections import LineCollection

    def lines(chosen: Any) -> list[Any]:
        return [points[firsts[edge] : firsts[edge + 1], ::-1] for edge in chosen]

    lows, highs = (extreme.reduceat(points, firsts[:-1]) for extreme in (np.minimum, np.maximum))
    held = np.concatenate([marks, lows[edges], highs[edges]])
    if not len(held):
        held = points if len(points) else np.zeros((1, 2))
    low, high, squeeze = _view(held)
    near = np.flatnonzero(((highs >= low) & (lows <= high)).all(1))
    street_width = min(THINNEST, width_for(len(near)) / 2)
    ax.add_collection(LineCollection(lines(near), colors=STREET_COLOUR, linewidths=street_width, zorder=1))
    heat = LineCollection(lines(edges), linewidths=widths, capstyle="round", zorder=1.5, **style)
    heat.set_array(values)
    ax.add_collection(heat)
    ax.set(xlim=(low[1], high[1]), ylim=(low[0], high[0]), aspect=1 / squeeze, xlabel="longitude", ylabel="latitude")
    ax.ticklabel_format(useOffset=False)
    ax.locator_params(nbins=4)
    return heat


def _view(points: Any) -> tuple[Any, Any, float]:
    """Two corners, and the length of a degree of longitude in degrees of latitude."""
    squeeze = max(0.01, math.cos(math.radians(points[0, 0])))
    margin = max(0.001, 0.15 * (np.ptp(points, axis=0) * (1, squeeze)).max()) * np.array([1, 1 / squeeze])
    return points.min(0) - margin, points.max(0) + margin, squeeze
