"""Transposing and flipping a grid, so that rules such as up and right become forward."""

import itertools
from typing import Any, NamedTuple

from waycount._base.arguments import Cell
from waycount._base.errors import RulesError, shown
from waycount._rules.automaton import checked_rules
from waycount._rules.cache import cached_for_rules
from waycount._rules.rules import Move, Rules


class Turn(NamedTuple):
    """The transposition comes first. Shapes are the caller's, and arrays are turned by their last two axes."""

    transposes: bool = False
    flips_rows: bool = False
    flips_columns: bool = False

    def shape(self, shape: Cell) -> Cell:
        return shape[::-1] if self.transposes else shape

    def step(self, step: Cell) -> Cell:
        rows, columns = self.shape(step)
        return -rows if self.flips_rows else rows, -columns if self.flips_columns else columns

    def cell(self, cell: Cell, shape: Cell) -> Cell:
        row, column = self.shape(cell)
        rows, columns = self.shape(shape)
        if self.flips_rows:
            row = rows - 1 - row
        if self.flips_columns:
            column = columns - 1 - column
        return row, column

    def array(self, array: Any) -> Any:
        return self._flipped(array.swapaxes(-1, -2) if self.transposes else array)

    def array_back(self, array: Any) -> Any:
        return self._flipped(array).swapaxes(-1, -2) if self.transposes else self._flipped(array)

    def cells_back(self, cells: Any, shape: Cell) -> Any:
        """Rows of (row, column), which may be changed in place."""
        rows, columns = self.shape(shape)
        if self.flips_rows:
            cells[:, 0] = rows - 1 - cells[:, 0]
        if self.flips_columns:
            cells[:, 1] = columns - 1 - cells[:, 1]
        return cells[:, ::-1].copy() if self.transposes else cells

    def _flipped(self, array: Any) -> Any:
        if self.flips_rows:
            array = array[..., ::-1, :]
        if self.flips_columns:
            array = array[..., ::-1]
        return array


UNTURNED, TRANSPOSED = Turn(), Turn(transposes=True)
# A transposed array is the slowest to read, and one with flipped columns the next.
_TURNS = [Turn(t, rows, columns) for t, columns, rows in itertools.product((False, True), repeat=3)]


@cached_for_rules
def forward_turn(rules: Rules) -> Turn | None:
    """The turn under which every step goes to a row below, or to the right within its row."""
    for turn in _TURNS:
        if all(turn.step(move.step) > (0, 0) for move in rules.moves.values()):
            return turn
    return None


def checked_turn(rules: Any, heading: Any) -> Turn:
    turn = forward_turn(checked_rules(rules, heading))
    if turn is None:
        name, move = next((name, move) for name, move in rules.moves.items() if move.step < (0, 0))
        raise RulesError(
            f"rules are not forward, however the grid is flipped or transposed: move {shown(name)} has the step"
            f" {move.step}; expected steps to a row below or to the right. Use shortest() to count the cheapest routes"
        )
    return turn


def forward_rules(rules: Any, heading: Any) -> Rules:
    """Check that some turn makes them forward; they stay as they are."""
    checked_turn(rules, heading)
    checked: Rules = rules
    return checked


def turned_rules(rules: Rules, turn: Turn) -> Rules:
    return rules if turn == UNTURNED else _turned_rules(rules, turn)


@cached_for_rules
def _turned_rules(rules: Rules, turn: Turn) -> Rules:
    moves = {
        name: Move(
            turn.step(move.step),
            then=move.then,
            clear=map(turn.step, move.clear),
            crosses=map(turn.step, move.crosses),
            length=move.length,
        )
        for name, move in rules.moves.items()
    }
    return Rules(moves, **rules._options())
