"""The ready-made rules."""

from waycount._base.arguments import Cell
from waycount._rules.rules import Move, Rules

_STRAIGHT = {"right": (0, 1), "down": (1, 0), "left": (0, -1), "up": (-1, 0)}
_DIAGONAL = {"down-right": (1, 1), "down-left": (1, -1), "up-left": (-1, -1), "up-right": (-1, 1)}
_KNIGHT = {
    "right-right-down": (1, 2),
    "down-down-right": (2, 1),
    "down-down-left": (2, -1),
    "left-left-down": (1, -2),
    "left-left-up": (-1, -2),
    "up-up-left": (-2, -1),
    "up-up-right": (-2, 1),
    "right-right-up": (-1, 2),
}


def _cells_between(rows: int, columns: int) -> list[Cell]:
    """The two that a knight's move passes over."""
    if abs(rows) == 2:
        return [(rows // 2, 0), (rows // 2, columns)]
    if abs(columns) == 2:
        return [(0, columns // 2), (rows, columns // 2)]
    return []


def _never_reversing(steps: dict[str, Cell], *, clears_corners: bool = True) -> Rules:
    return Rules(
        {
            name: Move(
                (rows, columns),
                then=[other for other, step in steps.items() if step != (-rows, -columns)],
                clear=[(0, columns), (rows, 0)] if rows and columns and clears_corners else [],
                crosses=_cells_between(rows, columns),
            )
            for name, (rows, columns) in steps.items()
        }
    )


CITY = Rules({"right": Move((0, 1)), "down": Move((1, 0))})
PIPE = Rules(
    {
        "right": Move((0, 1), then=("right", "diagonal")),
        "down": Move((1, 0), then=("down", "diagonal")),
        "diagonal": Move((1, 1), clear=((0, 1), (1, 0))),
    },
    first=("right",),
)
DELANNOY = Rules({"right": Move((0, 1)), "down": Move((1, 0)), "diagonal": Move((1, 1))})
FOUR_WAY = _never_reversing(_STRAIGHT)
EIGHT_WAY = _never_reversing(_STRAIGHT | _DIAGONAL)
QUEEN = _never_reversing(_STRAIGHT | _DIAGONAL, clears_corners=False)
SIXTEEN_WAY = _never_reversing(_STRAIGHT | _DIAGONAL | _KNIGHT, clears_corners=False)
