"""Drawing two series, one above the other, with links between the times that a warping pairs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._drawing.marks import ROUTE_COLOUR

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = (ROUTE_COLOUR, "#d9560b")
LINK_COLOUR = "#8a9099"
MOST_LINKS, MOST_FEATURES = 100, 8  # more would merge
GAP = 0.3  # between the two series, as a fraction of their range


def draw_series(ax: "Axes", x: Any, y: Any, path: Any) -> list[Any]:
    """Each has the shape (times, features). The links join the first feature, and the next few are faint."""
    from matplotlib.collections import LineCollection
    from matplotlib.ticker import MaxNLocator

    features = x.shape[1]
    keys: list[Any] = []
    upper, lower = _on_one_scale(x[:, :MOST_FEATURES], y[:, :MOST_FEATURES])
    upper += 1 + GAP
    for name, heights, colour in zip("xy", (upper, lower), COLOURS):
        ax.plot(heights[:, 1:], color=colour, lw=0.6, alpha=0.25, zorder=1)
        label = name if features == 1 else f"{name}, first of {features} features"
        marker = "o" if len(heights) <= 30 else ""
        width = 1.6 if len(heights) <= 1000 else 0.7
        keys += ax.plot(heights[:, 0], color=colour, lw=width, marker=marker, ms=4, label=label, zorder=3)
    if len(path):
        i, j = path[np.linspace(0, len(path) - 1, min(len(path), MOST_LINKS)).round().astype(int)].T
        links: Any = np.transpose([[i, j], [upper[i, 0], lower[j, 0]]])
        label = "links" if len(i) == len(path) else f"{len(i)} of {len(path):,} links"
        keys.append(ax.add_collection(LineCollection(links, colors=LINK_COLOUR, linewidths=0.6, label=label, zorder=2)))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="time", yticks=[0.5, 1.5 + GAP], yticklabels=["y", "x"], ylim=(-0.1, 2.1 + GAP))
    return keys


def _on_one_scale(x: Any, y: Any) -> Any:
    """From 0 to 1."""
    both = np.concatenate([x, y])
    both /= abs(both).max() or 1  # or the range could overflow
    span = np.ptp(both)
    return np.split((both - both.min()) / span if span else np.full(both.shape, 0.5), [len(x)])
