"""`plot`: what each kind of result shows, and on which scale."""

from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._base.errors import shown
from waycount._base.extras import import_extra
from waycount._drawing.grids import NO_COST, draw_grid
from waycount._drawing.highlight import fastest_of, highlight_on_grid
from waycount._drawing.marks import draw_places, draw_route
from waycount._drawing.placing import broken_at_the_seam, move_onto_map
from waycount._drawing.roads import STREET_COLOUR, WIDEST, draw_roads, width_for
from waycount._drawing.scales import add_load_bar, load_scale, power_scale
from waycount._drawing.series import draw_series
from waycount._roads.routes import RoadRoutes, points_of, road_store_of
from waycount._roads.shapes import part_of
from waycount._roads.street_data import NEEDS_GEOGRAPHY, require_geography
from waycount._routes.backdrop import Backdrop
from waycount._routes.on_grid import RoutesOnGrid
from waycount._routes.results import Field, Flows, backdrop_of
from waycount._routes.route_set import Routes, store_of
from waycount._series.warping import Warping, pairs_of
from waycount._walks.circuit import Circuit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEAT_COLOURS = ["#fff3c4", "#fec44f", "#f0741e", "#b3150f"]
COST_COLOURS = ["#f3fabf", "#a1dab4", "#41b6c4", "#2a6fbb"]
# A thin line in the palest of those would vanish.
TIME_COLOURS = ["#b5de2b", "#35b779", "#26828e", "#3e2a80"]
TRAFFIC_COLOURS = HEAT_COLOURS[1:]
LEAST_KEY_SIZE = 6


def plot(routes: Routes[Any] | Field | Flows | Circuit | Warping, ax: "Axes | None" = None) -> "Axes":
    """Draw a result, and return the axes.

    `Routes` show their shares, the start, the goal and one route, which has the cost in the title: on roads the
    fastest, and on a grid the central one, or a cheapest where their costs differ. A `Field` shows its costs and
    places, `Flows` their loads and destinations, and a `Circuit` its current. Those of a `Landscape` are drawn in
    its map coordinates. Loads and currents have a logarithmic scale, over the values that carry nearly all of them.
    A `Warping` shows its two series and their links, or with `gamma` above 0 its shares and its path.
    """
    if not isinstance(routes, Routes | Field | Flows | Circuit | Warping):
        raise TypeError(
            f"routes must come from routes(), shortest(), dtw(), a GridMap or a RoadNetwork, not {shown(routes)}"
        )
    import_extra("matplotlib.colors", "plot", "plot()")
    if isinstance(routes, RoadRoutes):
        require_geography(road_store_of(routes).geography, "plot()")
    elif isinstance(routes, Field | Flows) and backdrop_of(routes).marks is None:
        raise ValueError(f"plot() {NEEDS_GEOGRAPHY}")
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot", "plot", "plot()").subplots(layout="constrained")
    keys = _plot_warping(ax, routes) if isinstance(routes, Warping) else _plot_on_map(ax, routes)
    if keys:
        below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3.5}
        for line in ax.legend(handles=keys, ncols=3, frameon=False, **below).get_lines():
            line.set_markersize(max(line.get_markersize(), LEAST_KEY_SIZE))
    return ax


def _plot_on_map(ax: "Axes", routes: Routes[Any] | Field | Flows | Circuit) -> list[Any]:
    images, lines = len(ax.images), len(ax.lines)
    if isinstance(routes, Field):
        keys = _plot_field(ax, routes)
    elif isinstance(routes, Flows):
        keys = _plot_flows(ax, routes)
    elif isinstance(routes, Circuit):
        keys = _plot_circuit(ax, routes)
    else:
        keys = _plot_routes(ax, routes)
    origin = store_of(routes) if isinstance(routes, Routes) else backdrop_of(routes)
    if isinstance(origin, RoutesOnGrid | Backdrop) and origin.placement:
        move_onto_map(ax, ax.images[images:], ax.lines[lines:], origin.placement)
    return keys


def _heat_scale(top: float) -> dict[str, Any]:
    """Most of a large map carries little, which a linear scale would leave blank."""
    return power_scale(HEAT_COLOURS, 0.5, top)


def _plot_routes(ax: "Axes", routes: Routes[Any]) -> list[Any]:
    shares = routes.share()
    style = _heat_scale(max(1, shares.max(initial=0)))
    if isinstance(routes, RoadRoutes):
        heat, keys = _draw_road_routes(ax, routes, style)
    else:
        store = store_of(routes)
        assert isinstance(store, RoutesOnGrid)
        heat, keys = draw_grid(ax, store.cells, shares, style, is_land=bool(store.placement))
        route, name = highlight_on_grid(routes)
        if route is not None and store.placement:
            route = broken_at_the_seam(route, store.cells.shape[1])
        keys += draw_route(ax, route, *store.ends, name)
    ax.figure.colorbar(heat, ax=ax, label="share of routes", shrink=0.8, ticks=[0, 0.01, 0.1, 0.25, 0.5, 1, 2, 3])
    ax.set_title(repr(routes)[1:-1].partition(": ")[2])
    return keys


def _plot_warping(ax: "Axes", warping: Warping) -> list[Any]:
    pairs, path = pairs_of(warping), warping.path
    title = repr(warping)[1:-1].partition(": ")[2]
    if pairs.options.gamma > 0:  # the cost is then not that of the path
        title = title.replace("cost", "soft cost")
    ax.set_title(title if len(path) else "no warping")
    if pairs.options.gamma == 0:
        return draw_series(ax, pairs.xs.points, pairs.ys.points, path)
    shares = warping.share()
    heat, _ = draw_grid(ax, np.broadcast_to(np.uint8(0), shares.shape), shares, _heat_scale(1))
    ax.figure.colorbar(heat, ax=ax, label="share of warpings", shrink=0.8, ticks=[0, 0.01, 0.1, 0.25, 0.5, 1])
    ax.set(xlabel="time in y", ylabel="time in x")
    return draw_route(ax, path, path[0], path[-1], "cheapest path") if len(path) else []


def _rising(values: Any) -> Any:
    """The edges that have a value, the largest last."""
    used = np.flatnonzero(values)
    return used[np.argsort(values[used], kind="stable")]


def _draw_road_routes(ax: "Axes", routes: RoadRoutes, style: dict[str, Any]) -> tuple[Any, list[Any]]:
    store = road_store_of(routes)
    geography = require_geography(store.geography, "plot()")
    fastest = fastest_of(routes).coordinates if routes else None
    ends = points_of(np.array(store.trip), geography, store.stops) if fastest is None else fastest[[0, -1]]
    stretches = sorted(store.used_stretches(), key=lambda stretch: stretch[3])
    # They follow the edges, as further shapes.
    shapes = [part_of(geography.shape_of(edge), begin, end) for edge, begin, end, _ in stretches]
    firsts = np.append(geography.shape_firsts[:-1], np.cumsum([len(geography.shape_points), *map(len, shapes)]))
    used = len(geography.shape_firsts) - 1 + np.arange(len(shapes))
    shares = np.array([share for _, _, _, share in stretches])
    heat = draw_roads(ax, firsts, np.concatenate([geography.shape_points, *shapes]), ends, used, shares, style, WIDEST)
    return heat, draw_route(ax, fastest, ends[0], ends[1], "fastest route")


def _draw_road_costs(ax: "Axes", backdrop: Backdrop, costs: Any, style: dict[str, Any]) -> Any:
    """An open edge whose two ends are reached shows the mean of their times."""
    ends = np.stack([costs[backdrop.tails], costs[backdrop.heads]])
    reached = np.flatnonzero((ends != NO_COST).all(0) & (backdrop.times != np.inf))
    times = ends[:, reached].mean(0)
    width = width_for(len(reached))
    return draw_roads(ax, backdrop.shape_firsts, backdrop.shape_points, backdrop.marks, reached, times, style, width)


def _draw_road_loads(ax: "Axes", backdrop: Backdrop, load: Any, style: dict[str, Any]) -> Any:
    used = _rising(load)
    thinnest = width_for(len(used)) / 2
    widths = thinnest + (WIDEST - thinnest) * np.sqrt(load[used] / load.max(initial=0)) if len(used) else WIDEST
    return draw_roads(ax, backdrop.shape_firsts, backdrop.shape_points, backdrop.marks, used, load[used], style, widths)


def _plot_field(ax: "Axes", field: Field) -> list[Any]:
    backdrop = backdrop_of(field)
    costs = np.where(np.isfinite(field.cost), field.cost, NO_COST)
    most = costs.max(initial=NO_COST)
    keys: list[Any] = []
    if backdrop.cells is None:
        heat = _draw_road_costs(ax, backdrop, costs, power_scale(TIME_COLOURS, 1, max(most, 0)))
        if (costs == NO_COST).any():
            keys = ax.plot([], [], color=STREET_COLOUR, label="out of reach")
        label, title = "least time (s)", f"least time, up to {most:,.6g} s"
    else:
        style = power_scale(COST_COLOURS, 1, max(most, 0))
        heat, keys = draw_grid(ax, backdrop.cells, costs, style, are_costs=True, is_land=bool(backdrop.placement))
        label, title = "least cost", f"least cost, up to {most:,.6g}"
    ax.figure.colorbar(heat, ax=ax, label=label, shrink=0.8)
    ax.set_title(title if most >= 0 else "no routes")
    return keys + draw_places(ax, backdrop.marks, "place")


def _plot_flows(ax: "Axes", flows: Flows) -> list[Any]:
    backdrop = backdrop_of(flows)
    busiest = flows.load.max(initial=0)
    keys: list[Any] = []
    if backdrop.cells is None:
        heat = _draw_road_loads(ax, backdrop, flows.load, load_scale(TRAFFIC_COLOURS, flows.load))
    else:
        style = load_scale(HEAT_COLOURS, flows.load)
        heat, keys = draw_grid(ax, backdrop.cells, flows.load, style, is_land=bool(backdrop.placement))
    add_load_bar(ax, heat, "load")
    title = f"load, up to {busiest:,.6g}"
    if flows.unserved:
        title += f"; {flows.unserved:,.6g} unserved"
    ax.set_title(title)
    return keys + draw_places(ax, backdrop.marks, "destination")


def _plot_circuit(ax: "Axes", circuit: Circuit) -> list[Any]:
    backdrop, strongest = backdrop_of(circuit), circuit.current.max()
    assert backdrop.marks is not None
    between = circuit.current.copy()
    between[tuple(backdrop.marks.T)] = 0  # each cell of a place has the current of the whole place
    style = load_scale(HEAT_COLOURS, between)
    heat, keys = draw_grid(ax, backdrop.cells, circuit.current, style, is_land=bool(backdrop.placement))
    add_load_bar(ax, heat, "current (A)")
    ax.set_title(f"current, up to {strongest:,.6g} A")
    return keys + draw_places(ax, backdrop.marks, "place")
