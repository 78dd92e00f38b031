"""Moving what was drawn in rows and columns to a landscape's map coordinates."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from waycount._routes.backdrop import Placement

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def broken_at_the_seam(cells: Any, columns: int) -> Any:
    """With a gap wherever a route leaves one edge of a world for the other."""
    jumps = np.flatnonzero(abs(np.diff(cells[:, 1])) > max(columns / 2, 2))
    return np.insert(cells.astype(float), jumps + 1, np.nan, axis=0)


def move_onto_map(ax: "Axes", images: list[Any], lines: list[Any], placement: Placement) -> None:
    from matplotlib.ticker import MaxNLocator
    from matplotlib.transforms import Affine2D

    (a, b, c, d, e, f), full_turn = placement
    to_map = Affine2D().translate(0.5, 0.5) + Affine2D.from_values(a, d, b, e, c, f)
    left, right, bottom, top = images[0].get_extent()
    x, y = to_map.transform([(left, bottom), (right, top), (left, top), (right, bottom)]).T
    for image in images:
        if b or d:
            image.set_transform(to_map + ax.transData)
        else:
            image.set_extent((x[0], x[1], y[0], y[1]))
    for line in lines:
        line.set_data(*to_map.transform(line.get_xydata()).T)
    # A degree of longitude is shorter than one of latitude.
    aspect = 1 / max(0.1, math.cos(y.mean() * math.tau / full_turn)) if full_turn else 1
    is_compact = 0.1 <= aspect * np.ptp(y) / np.ptp(x) <= 10
    ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()), aspect=aspect if is_compact else "auto")
    ax.ignore_existing_data_limits = True  # or a later layer would zoom out to the rows and columns
    ax.update_datalim(np.transpose([x, y]))
    for axis, label in zip((ax.xaxis, ax.yaxis), ("longitude", "latitude") if full_turn else "xy"):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_label_text(label)
    ax.ticklabel_format(style="plain", useOffset=False)
