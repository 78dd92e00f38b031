"""The labels that a caller's columns of edges may have."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import shown
from waycount._base.labels import BY_POSITION, axes_of, is_labelled, picked, require_labels
from waycount._base.masks import unmasked

STEPS_OF_A_BAN = ("from", "via", "to")


def require_edge_order(given: Any, name: str, tails: NDArray[np.int64], heads: NDArray[np.int64]) -> None:
    """Labels must be the edges' indices, or their two junctions as in OSMnx's tables."""
    axes = axes_of(given)
    if axes and getattr(axes[0], "nlevels", 1) > 1:
        ends = [axes[0].get_level_values(level) for level in (0, 1)]
        if np.array_equal(ends[0], tails) and np.array_equal(ends[1], heads):
            return
    if axes:
        require_labels(given, name, np.arange(len(tails)), "the edges' indices")


def ban_rows(banned: Any, tails: NDArray[np.int64], heads: NDArray[np.int64]) -> Any:
    """The rows of a data frame of bans, in driving order. Anything else is returned as it is."""
    axes = axes_of(banned)
    if len(axes) != 2:
        return banned
    if not is_labelled(axes[1]):
        return unmasked(banned, "banned")
    steps = [
        [step for step, word in enumerate(STEPS_OF_A_BAN) if str(heading).lower().startswith(word)]
        for heading in axes[1]
    ]
    if all(steps):
        return unmasked(picked(banned, [slice(None), sorted(range(len(steps)), key=steps.__getitem__)]), "banned")
    # Edges seldom join in both orders, so the network itself vouches for other headings.
    rows = unmasked(banned, "banned")
    if rows.size and rows.dtype.kind in "iu" and 0 <= rows.min() <= rows.max() < len(tails):
        joins_backwards = heads[rows[:, 1:]] == tails[rows[:, :-1]]
        if joins_backwards.all():
            raise ValueError(
                f"banned has the headings {shown(list(axes[1]))}, and its edges join from right to left;"
                f" expected headings that begin with 'from', 'via' and 'to', or else {BY_POSITION}"
            )
    return rows
