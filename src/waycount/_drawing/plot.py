"""Drawing a set of routes with Matplotlib."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._drawing.blocks import block_maxima
from waycount._navigation.source import GridSource
from waycount._roads.routes import RoadRoutes, road_source_of
from waycount._routes.route_set import Routes, source_of
from waycount._rules.automaton import WALL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WALL_COLOUR, NO_TURN_COLOUR, ROUTE_COLOUR, STREET_COLOUR = "#3a3f47", "#7b4fa8", "#0b63ce", "#c9ccd1"
HEAT_COLOURS = ["#fff3c4", "#fec44f", "#f0741e", "#b3150f"]
MOST_MARKED_CELLS = 2500  # beyond this, no-turn cells are tinted, as a mark would cover them
MOST_PIXELS = 2000


def plot(routes: Routes[Any], ax: "Axes | None" = None) -> "Axes":
    """Draw the share of routes as a heat map, with the central route, the start and the goal. Returns the axes."""
    if not isinstance(routes, Routes):
        raise TypeError(f"routes must come from routes(), shortest() or a RoadNetwork, not {shown(routes)}")
    colors = import_extra("matplotlib.colors", "plot", "plot()")
    if isinstance(routes, RoadRoutes) and road_source_of(routes).geography is None:
        raise ValueError("plot() needs a network with geographic coordinates, as from_osm gives")
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot", "plot", "plot()").subplots(layout="constrained")
    shares = routes.share()
    # Most of a large map carries a small share, which a linear scale would leave blank.
    style = {
        "cmap": colors.LinearSegmentedColormap.from_list("share", HEAT_COLOURS),
        "norm": colors.PowerNorm(0.5, 0, max(1, shares.max(initial=0))),
    }
    draw = _draw_roads if isinstance(routes, RoadRoutes) else _draw_grid
    heat, keys = draw(ax, routes, shares, style)
    ax.figure.colorbar(heat, ax=ax, label="share of routes", shrink=0.8, ticks=[0, 0.01, 0.1, 0.25, 0.5, 1, 2, 3])
    ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.5, ncols=3, frameon=False)
    ax.set_title(repr(routes)[1:-1].partition(": ")[2])
    return ax


def _draw_route(ax: "Axes", central: Any, start: Any, goal: Any) -> list[Any]:
    """Points are (y, x)."""
    keys: list[Any] = []
    if central is not None:
        # Thin where there are many steps, so that the shares show beside it.
        width, outline = (2, 3.6) if len(central) < 120 else (1.1, 0)
        ax.plot(*central.T[::-1], color="white", lw=outline)
        keys += ax.plot(*central.T[::-1], color=ROUTE_COLOUR, lw=width, label="central route")
    for point, marker, colour, label in ((start, "o", "#1a9850", "start"), (goal, "*", "#d01c8b", "goal")):
        size = 9 if label == "start" else 14
        keys += ax.plot(*point[::-1], marker, color=colour, mec="white", ms=size, label=label, clip_on=False, zorder=5)
    return keys


def _draw_grid(ax: "Axes", routes: Any, shares: Any, style: dict[str, Any]) -> tuple[Any, list[Any]]:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator

    source = source_of(routes)
    assert isinstance(source, GridSource)
    rows, columns = source.cells.shape
    keys: list[Any] = []
    skip = tuple(slice(None, None, math.ceil(side / MOST_PIXELS)) for side in (rows, columns))
    cells, shares = source.cells[skip], block_maxima(shares, skip[0].step, skip[1].step)
    marked = rows * columns <= MOST_MARKED_CELLS
    ground = np.zeros((*cells.shape, 4), np.float32)
    kinds = [
        (cells == WALL, WALL_COLOUR, "wall"),
        (cells == 2, NO_TURN_COLOUR, "no turning"),
        (cells > 2, "#2b9aa8", "bans"),
    ]
    for where, colour, label in kinds:
        ground[where] = to_rgba(colour, 1 if label == "wall" else 0 if marked else 0.55)
        if where.any() and marked and label != "wall":
            marker = "P" if label == "no turning" else "X"
            keys += ax.plot(
                *np.nonzero(where)[::-1],
                marker,
                color=colour,
                ms=_mark_size(cells),
                mec="white",
                mew=0.6,
                zorder=4,
                label=label,
            )
        elif where.any():
            keys.append(Patch(color=colour, label=label))
    placing: Any = {"extent": (-0.5, columns - 0.5, rows - 0.5, -0.5), "interpolation": "nearest"}
    placing["aspect"] = "equal" if max(rows, columns) <= 10 * min(rows, columns) else "auto"
    ax.imshow(ground, zorder=1, **placing)
    heat = ax.imshow(np.ma.masked_equal(shares, 0), **placing, **style)
    for axis, label in ((ax.xaxis, "column"), (ax.yaxis, "row")):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axis.set_label_text(label)
    return heat, keys + _draw_route(ax, routes.central() if routes else None, source.start, source.goal)


def _mark_size(cells: Any) -> float:
    return float(min(10, 170 / max(cells.shape)))


def _draw_roads(ax: "Axes", routes: Any, shares: Any, style: dict[str, Any]) -> tuple[Any, list[Any]]:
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
    keys = _draw_route(ax, central, start, goal)
    ax.set(xlim=(low[1], high[1]), ylim=(low[0], high[0]), aspect=1 / squeeze, xlabel="longitude", ylabel="latitude")
    ax.ticklabel_format(useOffset=False)
    ax.locator_params(nbins=4)
    return heat, keys
