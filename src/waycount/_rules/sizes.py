"""How much memory compiled rules take."""

from waycount._rules.rules import Rules, kept_open

BYTES_PER_TRANSITION = 400


def most_transitions(rules: Rules) -> int:
    moves = len(rules.moves)
    pairs = sum(moves if move.then is None else len(move.then) for move in rules.moves.values())
    return (pairs + moves * (rules.turn_gap - 1)) * (1 + (rules.max_turns or 0)) + moves


def compiled_size(rules: Rules) -> int:
    offsets = sum(len(kept_open(move)) for move in rules.moves.values()) + sum(map(len, rules.bans.values()))
    return (most_transitions(rules) + offsets) * BYTES_PER_TRANSITION
