"""Drawing a value for each cell of a grid, over its walls."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._drawing.blocks import block_maxima, thickened
from waycount._rules.automaton import WALL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WALL_COLOUR = "#3a3f47"
UNREACHED_COLOUR = "#d8cfc6"
NO_TURN_COLOUR = "#7b4fa8"
BAN_COLOUR = "#2b9aa8"
TINT = 0.55  # the opacity of a cell that is too small for its mark
MOST_MARKED_CELLS = 2500  # beyond this, no-turn cells are tinted, as a mark would cover them
MOST_PIXELS = 2000
NO_COST = -1
MAP_SHARE = 0.8  # of the axes, once the colour bar has its room


def draw_grid(
    ax: "Axes", cells: Any, values: Any, style: dict[str, Any], *, are_costs: bool = False, is_land: bool = False
) -> tuple[Any, list[Any]]:
    """Returns the heat map and the legend's keys. A load of 0 gets no colour, and `NO_COST` is out of reach."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator

    rows, columns = cells.shape
    keys: list[Any] = []
    down, across = math.ceil(rows / MOST_PIXELS), math.ceil(columns / MOST_PIXELS)
    cells = cells[::down, ::across]
    values = block_maxima(values, down, across)
    is_compact = max(rows, columns) <= 10 * min(rows, columns)
    if not are_costs:  # a line thinner than a pixel would break up
        crowding = np.ceil(np.divide(values.shape, ax.bbox.size[::-1]) / MAP_SHARE).astype(int)
        values = thickened(values, *([crowding.max()] * 2 if is_compact else crowding))
    is_blank = values == (NO_COST if are_costs else 0)
    marked = rows * columns <= MOST_MARKED_CELLS
    ground = np.zeros((*cells.shape, 4), np.float32)
    kinds = [
        (cells == WALL, WALL_COLOUR, "no data or wall" if is_land else "wall", None),
        (is_blank & (cells != WALL) & are_costs, UNREACHED_COLOUR, "out of reach", None),
        (cells == 2, NO_TURN_COLOUR, "no turning", "P"),
        (cells > 2, BAN_COLOUR, "bans", "X"),
    ]
    for where, colour, label, marker in kinds:
        if not where.any():
            continue
        if marker and marked:
            y, x = np.nonzero(where)
            keys += ax.plot(
                x, y, marker, color=colour, ms=_mark_size(cells), mec="white", mew=0.6, zorder=4, label=label
            )
        else:
            ground[where] = to_rgba(colour, TINT if marker else 1)
            keys.append(Patch(color=colour, label=label))
    placing: Any = {"extent": (-0.5, columns - 0.5, rows - 0.5, -0.5), "interpolation": "nearest"}
    placing["aspect"] = "equal" if is_compact else "auto"
    ax.imshow(ground, zorder=1, **placing)
    heat = ax.imshow(np.ma.masked_array(values, is_blank), **placing, **style)
    for axis, label in ((ax.xaxis, "column"), (ax.yaxis, "row")):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axis.set_label_text(label)
    return heat, keys


def _mark_size(cells: Any) -> float:
    return float(min(10, 170 / max(cells.shape)))
