"""From values to colours."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FAINT_SHARE = 0.03  # of the total load, which the cells below the scale carry between them
BRIGHT_SHARE = 0.005  # of the cells on the scale, which lie above its top
LEAST_SPAN = 10  # of the top over the bottom, so that nearly equal loads look so


def _colour_map(colours: list[str]) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("waycount", colours)


def power_scale(colours: list[str], power: float, top: float) -> dict[str, Any]:
    from matplotlib.colors import PowerNorm

    return {"cmap": _colour_map(colours), "norm": PowerNorm(power, 0, top or 1)}


def load_scale(colours: list[str], load: Any) -> dict[str, Any]:
    """Logarithmic. Walks leave specks of 1e-300, and a few cells by each place have peaks, so neither sets an end."""
    from matplotlib.colors import LogNorm

    values = load[(load > 0) & (load < np.inf)]
    if not len(values):
        values = np.ones(1)
    values.sort()
    carried = np.cumsum(values / values[-1])
    values = values[np.searchsorted(carried, FAINT_SHARE * carried[-1]) :]
    top = values[-1 - int(BRIGHT_SHARE * len(values))]
    return {"cmap": _colour_map(colours), "norm": LogNorm(min(values[0], top / LEAST_SPAN), top)}


def add_load_bar(ax: "Axes", heat: Any, label: str) -> None:
    """A pointed end says that values lie beyond it."""
    from matplotlib.ticker import LogLocator, NullFormatter

    values, low, top = np.ma.compressed(heat.get_array()), heat.norm.vmin, heat.norm.vmax
    ends = ("neither", "min", "max", "both")[(values < low).any() + 2 * (values > top).any()]
    ticks = LogLocator(subs=(1, 2, 5) if top < 300 * low else (1,))
    bar = ax.figure.colorbar(heat, ax=ax, label=label, shrink=0.8, extend=ends, ticks=ticks, format="{x:,g}")
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
