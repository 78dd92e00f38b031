"""`plot`: what each kind of result shows, and on which scale."""

from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._drawing.grids import draw_grid
from waycount._drawing.marks import draw_places, draw_route
from waycount._drawing.roads import draw_roads
from waycount._navigation.source import GridSource
from waycount._roads.routes import RoadRoutes, road_source_of
from waycount._routes.results import Field, Flows, scene_of
from waycount._routes.route_set import Routes, source_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEAT_COLOURS = ["#fff3c4", "#fec44f", "#f0741e", "#b3150f"]
COST_COLOURS = ["#f3fabf", "#a1dab4", "#41b6c4", "#2a6fbb"]
NO_COST = -1


def plot(routes: Routes[Any] | Field | Flows, ax: "Axes | None" = None) -> "Axes":
    """Draw a heat map with a colour bar, and return the axes.

    `Routes` show their shares, the central route, the start and the goal; a `Field` its costs and places;
    `Flows` their loads and destinations.
    """
    if not isinstance(routes, Routes | Field | Flows):
        raise TypeError(f"routes must come from routes(), shortest(), a GridMap or a RoadNetwork, not {shown(routes)}")
    import_extra("matplotlib.colors", "plot", "plot()")
    if isinstance(routes, RoadRoutes) and road_source_of(routes).geography is None:
        raise ValueError("plot() needs a network with geographic coordinates, as from_osm gives")
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot", "plot", "plot()").subplots(layout="constrained")
    if isinstance(routes, Field):
        keys = _plot_field(ax, routes)
    elif isinstance(routes, Flows):
        keys = _plot_flows(ax, routes)
    else:
        keys = _plot_routes(ax, routes)
    if keys:
        ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.5, ncols=3, frameon=False)
    return ax


def _scale(colours: list[str], power: float, top: float) -> dict[str, Any]:
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    return {"cmap": LinearSegmentedColormap.from_list("waycount", colours), "norm": PowerNorm(power, 0, top or 1)}


def _heat_scale(top: float) -> dict[str, Any]:
    """Most of a large map carries little, which a linear scale would leave blank."""
    return _scale(HEAT_COLOURS, 0.5, top)


def _plot_routes(ax: "Axes", routes: Routes[Any]) -> list[Any]:
    shares = routes.share()
    style = _heat_scale(max(1, shares.max(initial=0)))
    if isinstance(routes, RoadRoutes):
        heat, keys = draw_roads(ax, routes, shares, style)
    else:
        source = source_of(routes)
        assert isinstance(source, GridSource)
        heat, keys = draw_grid(ax, source.cells, shares, style)
        keys += draw_route(ax, routes.central() if routes else None, source.start, source.goal)
    ax.figure.colorbar(heat, ax=ax, label="share of routes", shrink=0.8, ticks=[0, 0.01, 0.1, 0.25, 0.5, 1, 2, 3])
    ax.set_title(repr(routes)[1:-1].partition(": ")[2])
    return keys


def _plot_field(ax: "Axes", field: Field) -> list[Any]:
    scene, costs = scene_of(field), np.where(np.isfinite(field.cost), field.cost, NO_COST)
    heat, keys = draw_grid(ax, scene.cells, costs, _scale(COST_COLOURS, 1, costs.max(initial=0)), NO_COST)
    ax.figure.colorbar(heat, ax=ax, label="least cost", shrink=0.8)
    ax.set_title(f"least cost, up to {costs.max():,.6g}" if costs.max() >= 0 else "no routes")
    return keys + draw_places(ax, scene.marks, "place")


def _plot_flows(ax: "Axes", flows: Flows) -> list[Any]:
    scene, busiest = scene_of(flows), flows.load.max(initial=0)
    heat, keys = draw_grid(ax, scene.cells, flows.load, _heat_scale(busiest))
    ax.figure.colorbar(heat, ax=ax, label="load", shrink=0.8)
    ax.set_title(f"load, up to {busiest:,.6g}" + (f"; {flows.unserved:,.6g} unserved" if flows.unserved else ""))
    return keys + draw_places(ax, scene.marks, "destination")
