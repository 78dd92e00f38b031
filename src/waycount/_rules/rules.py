"""Moves and rules: what a route may do."""

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NoReturn

from waycount._base.arguments import Cell, integer_pair, typed_number, whole_number
from waycount._base.errors import RulesError, shown

ANY = "*"
LONGEST_STEP = 16
FARTHEST_CLEAR = 1024
MOST_MOVES = 1024

Ban = tuple[str, str]


def _items(value: Any, name: str, expected: str) -> tuple[Any, ...]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a list of {expected}, not {shown(value)}")
    return tuple(value)


def _names(value: Any, name: str) -> tuple[str, ...]:
    names = _items(value, name, "move names")
    if not all(isinstance(each, str) for each in names):
        raise TypeError(f"{name} must be a list of move names, not {shown(value)}")
    return names


def _name_set(value: Any, name: str) -> tuple[str, ...] | None:
    return None if value is None else tuple(dict.fromkeys(_names(value, name)))


def _offset(value: Any, name: str, limit: int) -> Cell:
    offset = integer_pair(value, name)
    if max(map(abs, offset)) > limit:
        raise RulesError(f"{name} is {shown(offset)}; expected rows and columns from -{limit} to {limit}")
    return offset


def _offsets(value: Any, name: str, limit: int) -> tuple[Cell, ...]:
    given = _items(value, name, "offsets")
    return tuple(dict.fromkeys(_offset(each, f"each offset in {name}", limit) for each in given))


def _unordered(items: tuple[Any, ...] | None) -> frozenset[Any] | None:
    return None if items is None else frozenset(items)


class _Value:
    """Immutable, and compared by `_key`."""

    __slots__ = ("_hash", "_key")
    _hash: int
    _key: tuple[object, ...]

    def _freeze(self, key: tuple[object, ...], **fields: object) -> None:
        for name, value in {**fields, "_key": key, "_hash": hash(key)}.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, _Value) else NotImplemented

    def __hash__(self) -> int:
        return self._hash


class Move(_Value):
    """One kind of move.

    Args:
        step: `(rows, columns)` to go, each within +-16 and not both 0. It jumps over any cell that is not named.
        then: the names of the moves that may follow; None is all.
        clear: offsets from the cell being left that must also be no wall.
        crosses: offsets of the cells that it passes over. They must be no wall, and their costs join the mean that
            it pays. They carry no load.
        length: for `shortest`; None is the Euclidean length of the step.
    """

    __slots__ = ("clear", "crosses", "length", "step", "then")
    __module__ = "waycount"
    step: Cell
    then: tuple[str, ...] | None
    clear: tuple[Cell, ...]
    crosses: tuple[Cell, ...]
    length: float | None

    def __init__(
        self,
        step: Iterable[int],
        *,
        then: Iterable[str] | None = None,
        clear: Iterable[Iterable[int]] = (),
        crosses: Iterable[Iterable[int]] = (),
        length: float | None = None,
    ) -> None:
        step = _offset(step, "step", LONGEST_STEP)
        if step == (0, 0):
            raise RulesError("step is (0, 0); expected a step that leaves its cell")
        then = _name_set(then, "then")
        cleared, crossed = _offsets(clear, "clear", FARTHEST_CLEAR), _offsets(crosses, "crosses", LONGEST_STEP)
        for end in ((0, 0), step):
            if end in crossed:
                raise RulesError(
                    f"crosses holds {end}, an end of the move; expected only the cells that it passes over"
                )
        if length is not None:
            length = typed_number(length, "length")
            if not 0 < length < math.inf:
                raise RulesError(f"length is {length}; expected a positive, finite number")
        key = (step, _unordered(then), frozenset(cleared), frozenset(crossed), length)
        self._freeze(key, step=step, then=then, clear=cleared, crosses=crossed, length=length)

    def _options(self) -> dict[str, Any]:
        options = {
            "then": self.then,
            "clear": self.clear or None,
            "crosses": self.crosses or None,
            "length": self.length,
        }
        return {name: value for name, value in options.items() if value is not None}

    def __repr__(self) -> str:
        return f"Move({self.step}{_keywords(self._options())})"

    def __getstate__(self) -> dict[str, Any]:
        return {"step": self.step, **self._options()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Move.__init__(self, **state)


def kept_open(move: Move) -> tuple[Cell, ...]:
    """The offsets that must be no wall, besides the step's. Those that it crosses come last."""
    return *(offset for offset in move.clear if offset not in move.crosses), *move.crosses


class Rules(_Value):
    """The moves that a route may make, and in what order.

    Args:
        moves: name -> `Move`. Two names may share a step: that is how rules remember things.
        first: the names a route may begin with; None is all. When given, a route has at least one move.
        bans: cell code (3 to 255) -> pairs `(arrived by, leaves by)` forbidden on such a cell; "*" is any move.
        max_turns: the most turns a route may make.
        turn_gap: turns at moves `i < j` need `j - i >= turn_gap`.
    """

    __slots__ = ("_programs", "bans", "first", "max_turns", "moves", "turn_gap")
    __module__ = "waycount"
    moves: Mapping[str, Move]
    first: tuple[str, ...] | None
    bans: Mapping[int, tuple[Ban, ...]]
    max_turns: int | None
    turn_gap: int
    _programs: dict[str | None, Any]  # for small rules, what a small count needs at once

    def __init__(
        self,
        moves: Mapping[str, Move],
        *,
        first: Iterable[str] | None = None,
        bans: Mapping[int, Iterable[Iterable[str]]] | None = None,
        max_turns: int | None = None,
        turn_gap: int = 1,
    ) -> None:
        moves = _checked_moves(moves)
        first = _name_set(first, "first")
        require_known(first or (), moves, "first")
        banned = _checked_bans(bans, moves)
        if max_turns is not None:
            max_turns = whole_number(max_turns, "max_turns")
            if max_turns < 0:
                raise RulesError(f"max_turns is {shown(max_turns)}; expected 0 or more, or None for no limit")
        turn_gap = whole_number(turn_gap, "turn_gap")
        if turn_gap < 1:
            raise RulesError(f"turn_gap is {shown(turn_gap)}; expected 1 or more")
        ban_key = frozenset((code, frozenset(pairs)) for code, pairs in banned.items())
        self._freeze(
            (tuple(moves.items()), _unordered(first), ban_key, max_turns, turn_gap),
            moves=MappingProxyType(moves),
            first=first,
            bans=MappingProxyType(banned),
            max_turns=max_turns,
            turn_gap=turn_gap,
            _programs={},
        )

    def with_max_turns(self, k: int | None) -> "Rules":
        """Return a copy that allows at most `k` turns; None lifts the limit."""
        return Rules(self.moves, **{**self._options(), "max_turns": k})

    def with_turn_gap(self, n: int) -> "Rules":
        """Return a copy whose turns are at least `n` moves apart."""
        return Rules(self.moves, **{**self._options(), "turn_gap": n})

    @classmethod
    def from_dict(cls, d: Mapping[str, Any]) -> "Rules":
        """Build rules from what `to_dict` gives, or the same read from JSON."""
        fields = _known_keys(d, "rules", ("moves", "first", "bans", "max_turns", "turn_gap"))
        if not isinstance(fields["moves"], Mapping):
            raise TypeError(f"moves must map names to moves, not {shown(fields['moves'])}")
        fields["moves"] = {name: _move_from_dict(name, move) for name, move in fields["moves"].items()}
        given = fields.get("bans")
        if isinstance(given, Mapping):
            fields["bans"] = {_code_from_key(code): pairs for code, pairs in given.items()}
            if len(fields["bans"]) < len(given):
                raise RulesError(f"bans names a cell code twice: {shown(list(given))}")
        return cls(**fields)

    def to_dict(self) -> dict[str, Any]:
        """Describe the rules in JSON's types, leaving out fields at their default."""
        moves = {name: {"step": move.step, **move._options()} for name, move in self.moves.items()}
        described: dict[str, Any] = _as_json({"moves": moves, **self._options()})
        return described

    def _options(self) -> dict[str, Any]:
        gap = self.turn_gap if self.turn_gap > 1 else None
        options = {"first": self.first, "bans": dict(self.bans) or None, "max_turns": self.max_turns, "turn_gap": gap}
        return {name: value for name, value in options.items() if value is not None}

    def __repr__(self) -> str:
        return f"Rules({dict(self.moves)}{_keywords(self._options())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules.from_dict, (self.to_dict(),)


def _keywords(options: dict[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items())


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(each) for key, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, tuple) else value


def require_known(names: Iterable[str], moves: Mapping[str, Move], place: str) -> None:
    for name in names:
        if name not in moves:
            raise RulesError(f"{place} names the unknown move {shown(name)}; expected one of {listed_names(moves)}")


def listed_names(moves: Mapping[str, Move]) -> str:
    listed = ", ".join(map(shown, list(moves)[:12]))
    return f"{listed}, ..." if len(moves) > 12 else listed


def _checked_moves(moves: Any) -> dict[str, Move]:
    if not isinstance(moves, Mapping):
        raise TypeError(f"moves must map names to Move objects, not {shown(moves)}")
    if not 1 <= len(moves) <= MOST_MOVES:
        raise RulesError(f"moves has {len(moves)} moves; expected 1 to {MOST_MOVES}")
    for name, move in moves.items():
        if not isinstance(name, str) or not isinstance(move, Move):
            raise TypeError(f"moves must map names (str) to Move objects, not {shown(name)} to {shown(move)}")
        if name == ANY:
            raise RulesError("moves has a move named '*', which in bans means any move; expected another name")
        require_known(move.then or (), moves, f"then of move {shown(name)}")
    return dict(moves)


def _checked_bans(bans: Any, moves: Mapping[str, Move]) -> dict[int, tuple[Ban, ...]]:
    if bans is None:
        return {}
    if not isinstance(bans, Mapping):
        raise TypeError(f"bans must map cell codes to pairs of move names, not {shown(bans)}")
    checked = {}
    for key, given in bans.items():
        code = whole_number(key, "each cell code in bans")
        if not 3 <= code <= 255:
            raise RulesError(f"bans has the cell code {shown(code)}; expected 3 to 255")
        place = f"bans[{code}]"
        pairs = []
        for each in _items(given, place, "pairs (arrived by, leaves by)"):
            pair = _names(each, f"each pair in {place}")
            if len(pair) != 2:
                raise RulesError(f"{place} holds {shown(each)}; expected a pair (arrived by, leaves by)")
            require_known((name for name in pair if name != ANY), moves, place)
            pairs.append((pair[0], pair[1]))
        checked[code] = tuple(dict.fromkeys(pairs))
    return checked


def _known_keys(given: Any, place: str, keys: tuple[str, ...]) -> dict[str, Any]:
    """The first of `keys` is required."""
    if not isinstance(given, Mapping):
        raise TypeError(f"{place} must be a dictionary, not {shown(given)}")
    for key in given:
        if key not in keys:
            raise RulesError(f"{place} has the unknown key {shown(key)}; expected {', '.join(keys)}")
    if keys[0] not in given:
        raise RulesError(f"{place} lacks the key {keys[0]!r}")
    return dict(given)


def _move_from_dict(name: object, given: Any) -> Move:
    place = f"move {shown(name)}"
    fields = _known_keys(given, place, ("step", "then", "clear", "crosses", "length"))
    try:
        return Move(**fields)
    except (RulesError, TypeError) as error:
        raise type(error)(f"{place}: {error}") from None


def _code_from_key(key: object) -> object:
    if not isinstance(key, str):
        return key
    if not (key.isascii() and key.isdigit() and len(key) < 10):
        raise RulesError(f"bans has the cell code {shown(key)}; expected 3 to 255")
    return int(key)
