"""What is drawn over any map: a route and its ends, or the places of many trips. Points are (y, x)."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROUTE_COLOUR = "#0b63ce"
START_COLOUR = "#1a9850"
GOAL_COLOUR = "#d01c8b"
MOST_LARGE_MARKS = 30  # more would hide the map


def draw_route(ax: "Axes", route: Any, start: Any, goal: Any, name: str) -> list[Any]:
    keys: list[Any] = []
    if route is not None:
        # Thin where there are many steps, so that the shares show beside it.
        width, outline = (2, 3.6) if len(route) < 120 else (1.1, 0)
        ax.plot(*route.T[::-1], color="white", lw=outline)
        keys += ax.plot(*route.T[::-1], color=ROUTE_COLOUR, lw=width, label=name)
    for point, marker, colour, label in ((start, "o", START_COLOUR, "start"), (goal, "*", GOAL_COLOUR, "goal")):
        size = 9 if label == "start" else 14
        keys += ax.plot(*point[::-1], marker, color=colour, mec="white", ms=size, label=label, clip_on=False, zorder=5)
    return keys


def draw_places(ax: "Axes", points: Any, label: str) -> list[Any]:
    if len(points) == 0:
        return []
    size = max(1.5, 8 * min(1, MOST_LARGE_MARKS / len(points)) ** 0.5)
    outline = size / 8 if len(points) <= MOST_LARGE_MARKS else 0  # outlines would hide a patch's colour
    style: Any = {"color": GOAL_COLOUR, "mec": "white", "ms": size, "mew": outline, "clip_on": False, "zorder": 5}
    return list(ax.plot(*points.T[::-1], "o", label=label, **style))
