"""Writes the Cython source of a register kernel for each shape in `_counting/shapes.py`. setup.py runs it.

A kernel shares the ring of the table kernel (table.pxi), so the two can take turns. Channels whose moves take one
step live in variables; the others are read from and written to the ring.
"""

import itertools
import runpy
from pathlib import Path
from typing import Any

DEPTH = 4  # as in program.pxd
HEADER = """# Written by scripts/write_kernels.py.

from waycount._counting.sweep.step cimport (
    Run, Step, first_step, is_feeding, last_step, lowered, more_steps, next_step, turned, unless, weighed,
)
from waycount._simd.lanes cimport Digits, Lanes, Mod32, Mod64, held, plus
"""


class Cell:
    """The statements for one vector of cells. Whatever two channels share is computed once."""

    def __init__(self, vector: int, shape: Any) -> None:
        self.vector, self.paired, self.slots = vector, shape.only_turns, shape.slots
        self.names: dict[str, str] = {}
        self._sums: dict[frozenset[str], str] = {}

    def name(self, expression: str) -> str:
        return self.names.setdefault(expression, f"t{self.vector}_{len(self.names)}")

    def sum(self, parts: frozenset[str]) -> str:
        if len(parts) == 1:
            return min(parts)
        if parts not in self._sums:
            self._sums[parts] = self.name("plus({}, {}, step.modulus)".format(*self.addends(parts)))
        return self._sums[parts]

    def addends(self, parts: frozenset[str]) -> tuple[str, str]:
        known = max((each for each in self._sums if each < parts), key=len, default=frozenset([min(parts)]))
        return self.sum(known), self.sum(parts - known)

    def arriving(self, term: Any) -> str:
        return f"c{term.source}_{self.vector}"

    def unless(self, value: str, slot: int) -> str:
        return self.name(f"unless({value}, &step, {self.slots.index(slot) * DEPTH + self.vector})")

    def under_one_mask(self, terms: list[Any]) -> str:
        every, straight = (frozenset(map(self.arriving, some)) for some in (terms, [t for t in terms if not t.turns]))
        if straight == every:
            return self.unless(self.sum(every), terms[0].slot)
        if not straight:
            return self.unless(self.unless(self.sum(every), 0), 1)
        counts = ", ".join([self.sum(straight), *self.addends(every)])
        return self.name(f"turned({counts}, &step, {self.vector}, {self.paired})")

    def leaving(self, terms: list[Any]) -> str:
        if len({term.slot for term in terms}) == 1:
            total = self.under_one_mask(terms)
        else:
            total = self.sum(frozenset(self.under_one_mask([term]) for term in terms))
        return self.name(f"weighed({total}, step.factors, {self.vector})")


def kernel(shape: Any) -> list[str]:
    slots = list(itertools.accumulate((DEPTH + rise for rise, _ in shape.channels), initial=0))
    lines = list(itertools.accumulate((rise for rise, _ in shape.channels), initial=0))
    delays = [delay for _, delay in shape.channels]
    kept = [(f"c{c}_{v}", slots[c] + v) for c, delay in enumerate(delays) if delay == 1 for v in range(DEPTH)]
    variables = [f"c{channel}_{vector}" for channel in range(len(delays)) for vector in range(DEPTH)]
    body = []
    # age0 is the newest slice of the ring. Each step makes the oldest one that.
    ages = [f"age{age}" for age in range(max(delays) + 1 if max(delays) > 1 else 1)]
    if len(ages) > 1:
        body.append(f"{', '.join(ages)} = {', '.join([ages[-1], *ages[:-1]])}")
    last: list[str] = []
    # From the last vector back, so that each result replaces a value already used.
    for vector in reversed(range(DEPTH)):
        cell, results = Cell(vector, shape), {}
        for channel in sorted(range(len(delays)), key=lambda channel: len(shape.terms[channel])):
            results[channel] = cell.leaving(shape.terms[channel])
        body += [
            f"c{c}_{vector} = held(age{delay}[{slots[c] + vector}])" for c, delay in enumerate(delays) if delay > 1
        ]
        body += [f"{name} = {expression}" for expression, name in cell.names.items()]
        variables += cell.names.values()
        for channel, (rise, delay) in enumerate(shape.channels):
            place = (vector + rise) % DEPTH
            target = f"c{channel}_{place}" if delay == 1 else f"age0[{slots[channel] + place}]"
            if vector + rise < DEPTH:
                body.append(f"{target} = {results[channel]}")
            else:
                last.append(f"{target} = lowered({results[channel]}, &step, {lines[channel] + DEPTH - 1 - vector})")

    def loop(depth: int, feeding: str, times: int = 1) -> list[str]:
        statements = [*body, *last, f"next_step(ring, &step, {len(shape.slots)}, {feeding})"] * times
        block = f"while step.bit + {times} <= step.end_bit:", *(f"    {statement}" for statement in statements)
        return ["    " * depth + line for line in block]

    # A short step spends a tenth of its instructions on the loop. Unrolled, the ring's slices need no rotating.
    times = 3 if len(ages) == 3 else 2
    is_short = len(delays) <= 3 and len(shape.slots) <= 2 and len(ages) <= 3
    return [
        f"cdef void {shape.name}_steps(Lanes* ring, Run* run) noexcept nogil:",
        "    cdef Step step = first_step(run)",
        *(f"    cdef Lanes* {name} = ring + run.slices[run.head + {age}]" for age, name in enumerate(ages)),
        f"    cdef Lanes {', '.join(variables)}",
        *(f"    {name} = age0[{slot}]" for name, slot in kept),
        "    while more_steps(&step):",
        # The quickest steps get a loop of their own for feeding, as even a branch in it would cost them a tenth.
        "        if Lanes is Mod32:",
        "            if is_feeding(ring, &step):",
        *loop(4, "True", times) * is_short,
        *loop(4, "True"),
        *["        if Lanes is Digits:", *loop(3, "False", times)] * is_short,
        *loop(2, "Lanes is Mod64 and is_feeding(ring, &step)"),
        *(f"    age0[{slot}] = {name}" for name, slot in kept),
        f"    run.head = (run.head + {len(ages) - 1} * run.steps) % {len(ages)}" if len(ages) > 1 else "",
        "    last_step(ring, &step)",
    ]


def membership(name: str, holds: list[bool]) -> list[str]:
    numbers = tuple(itertools.compress(itertools.count(), holds))
    return [f"cdef inline bint {name}(int shape) noexcept nogil:", f"    return shape in {numbers}"]


def write_kernels(shapes_file: Path, target: Path) -> None:
    shapes = runpy.run_path(str(shapes_file))["SHAPES"]
    choice = ["cdef inline void shaped_steps(Lanes* ring, Run* run, int shape) noexcept nogil:"]
    for number, shape in enumerate(shapes):
        choice += [f"    {'elif' if number else 'if'} shape == {number}:", f"        {shape.name}_steps(ring, run)"]
    tests = [
        membership("only_turns", [shape.only_turns for shape in shapes]),
        membership("asks_only_own", [max(shape.slots) < 2 for shape in shapes]),
    ]
    text = "\n\n".join([HEADER, *("\n".join(lines) + "\n" for lines in [*map(kernel, shapes), choice, *tests])])
    if not target.exists() or target.read_text() != text:  # or every build would start anew
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
