"""Finding the register kernels that fit a recurrence, whatever the names and the order of its moves."""

import itertools
from typing import NamedTuple

from waycount._counting.shapes import SHAPES, Shape
from waycount._rules.automaton import STRAIGHT_ONLY, WALL

Probe = tuple[int, int, int]  # row offset, column offset, cell code
Mask = frozenset[Probe]
Terms = dict[int, list[tuple[int, Mask]]]  # each state's sources, where 0 is the start

WALLS: Mask = frozenset([(0, 0, WALL)])
STRAIGHTS: Mask = frozenset([(0, 0, STRAIGHT_ONLY)])
CLOSED: Mask = frozenset()


class Fit(NamedTuple):
    shape: int
    masks: list[Mask]


def best_fits(timing: dict[int, tuple[int, int]], terms: Terms) -> tuple[list[int], list[Fit | None]]:
    """Order the states as channels; return also the kernels for any cells, and for none that is straight-only."""
    numbers = [number for number, shape in enumerate(SHAPES) if shape.channels == list(timing.values())]
    best: tuple[list[int], list[Fit | None]] = list(timing), [None, None]
    alike = (itertools.permutations(states) for _, states in itertools.groupby(timing, timing.__getitem__))
    for parts in itertools.product(*alike) if numbers else ():
        order = list(itertools.chain(*parts))
        fits = [
            next((Fit(n, masks) for n in numbers if (masks := _masks(SHAPES[n], order, terms, absent))), None)
            for absent in (CLOSED, STRAIGHTS)
        ]
        if fits.count(None) < best[1].count(None):
            best = order, fits
    return best


def _masks(shape: Shape, order: list[int], terms: Terms, absent: Mask) -> list[Mask] | None:
    """The shape's masks, if it fits where the probes in `absent` find nothing."""
    masks = {0: WALLS, 1: STRAIGHTS}
    for state, wanted in zip(order, shape.terms):
        given = [(order.index(source), mask - absent) for source, mask in terms[state] if source]
        if len(dict(given)) < len(given) or not dict(given).keys() <= {term.source for term in wanted}:
            return None
        for source, slot, turns in wanted:
            mask = dict(given).get(source, CLOSED)
            if slot:
                expected = masks.setdefault(slot, mask)
            elif turns:
                expected = (WALLS | STRAIGHTS) - absent
            else:
                expected = WALLS - absent
            if mask != expected:
                return None
    return [masks[slot] for slot in shape.slots]
