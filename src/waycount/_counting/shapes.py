"""The shapes of recurrence that have kernels of their own. The build writes one for each, so this imports nothing.

A shape fixes its channels and which of them each one sums, so that a kernel can keep them in registers.
Masks stay data: a term's `slot` is 0 for the walls alone, or from 2 up for any mask that the rules give it.
A term with a slot to itself may be missing from the rules; its mask is then closed everywhere.
"""

from typing import NamedTuple

RIGHT, DOWN, DIAGONAL = (0, 1), (1, 1), (1, 2)  # (rise, delay) under a skew of 1


class Addend(NamedTuple):
    source: int
    slot: int = 0
    turns: bool = False  # in slot 0: straight-only cells close it too


class Shape(NamedTuple):
    name: str
    channels: list[tuple[int, int]]
    terms: list[list[Addend]]

    @property
    def slots(self) -> list[int]:
        """Those that have a mask, in the masks' order. Slot 1 is the straight-only cells."""
        return sorted({slot for terms in self.terms for term in terms for slot in (term.slot, term.slot + term.turns)})

    @property
    def only_turns(self) -> bool:
        """Whether every channel sums some counts that go straight on and some that turn, under no other mask."""
        return self.slots == [0, 1] and all({term.turns for term in terms} == {False, True} for terms in self.terms)


def _free(name: str, channels: list[tuple[int, int]]) -> list[Shape]:
    """Any move may follow any: where no cell is straight-only, where some are, and under any masks."""
    count = range(len(channels))
    return [
        Shape(name, channels, [[Addend(source) for source in count] for _ in count]),
        Shape(f"{name}_straight", channels, [[Addend(source, 0, source != own) for source in count] for own in count]),
        Shape(
            f"{name}_masked",
            channels,
            [[Addend(source, 2 + own * len(count) + source) for source in count] for own in count],
        ),
    ]


def _both_ways(name: str, side: list[list[tuple[int, bool]]]) -> Shape:
    """Right and down alike. `side` has, for each state of one of them, its (source state, whether that turns)."""
    size = len(side)
    terms = [
        [Addend((way ^ turns) * size + state, 0, turns) for state, turns in each] for way in (0, 1) for each in side
    ]
    return Shape(name, [RIGHT] * size + [DOWN] * size, terms)


def _turn_gap(gap: int) -> Shape:
    """A state is the moves still to go straight."""
    waiting = [[(state + 1, False)] for state in range(1, gap - 1)]
    return _both_ways(f"turn_gap_{gap}", [[(0, False), (1, False)], *waiting, [(0, True)]])


def _max_turns(most: int) -> Shape:
    """A state is the turns made."""
    return _both_ways(
        f"max_turns_{most}", [[(made, False), (made - 1, True)][: 1 + (made > 0)] for made in range(most + 1)]
    )


_ALL_THREE = [RIGHT, DOWN, DIAGONAL]
# The first that fits is taken, so the quicker come first.
SHAPES = [
    Shape(
        "pipe", _ALL_THREE, [[Addend(0), Addend(2)], [Addend(1), Addend(2)], [Addend(0, 2), Addend(1, 2), Addend(2, 2)]]
    ),
    Shape(
        "pipe_backward",
        _ALL_THREE,
        [[Addend(0), Addend(2, 2)], [Addend(1), Addend(2, 2)], [Addend(0), Addend(1), Addend(2, 2)]],
    ),
    *_free("city", [RIGHT, DOWN]),
    *_free("delannoy", _ALL_THREE),
    *_free("dyck", [(1, 1), (1, 3)])[1:2],
    *_free("motzkin", [(1, 1), (1, 2), (1, 3)])[1:2],
    *map(_turn_gap, (2, 3)),
    *map(_max_turns, (1, 2)),
]
