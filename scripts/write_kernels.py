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

from waycount._base.types cimport intp
from waycount._counting.sweep.step cimport (
    Run, Step, first_step, is_feeding, last_step, lowered, more_steps, next_step, turned, unless, weighed,
)
from waycount._simd.lanes cimport Lanes, Mod32, Mod64, held, plus
"""


class Cell:
    """The statements for one vector of cells. Whatever two channels share is computed once."""

    def __init__(self, vector: int) -> None:
        self.vector = vector
        self.names: dict[str, str] = {}
        self._sums: dict[frozenset[int], str] = {}

    def name(self, expression: str) -> str:
        return self.names.setdefault(expression, f"t{self.vector}_{len(self.names)}")

    def sum(self, sources: frozenset[int]) -> str:
        if len(sources) == 1:
            return f"c{min(sources)}_{self.vector}"
        if sources not in self._sums:
            self._sums[sources] = self.name("plus({}, {}, step.modulus)".format(*self.addends(sources)))
        return self._sums[sources]

    def addends(self, sources: frozenset[int]) -> tuple[str, str]:
        known = max((each for each in self._sums if each < sources), key=len, default=frozenset([min(sources)]))
        return self.sum(known), self.sum(sources - known)

    def unless(self, value: str, mask: int) -> str:
        return self.name(f"unless({value}, &step, {mask * DEPTH + self.vector})")

    def under_one_mask(self, terms: list[Any]) -> str:
        every, straight = frozenset(t.source for t in terms), frozenset(t.source for t in terms if not t.turns)
        if straight == every:
            return self.unless(self.sum(every), terms[0].slot)
        if not straight:
            return self.unless(self.unless(self.sum(every), 0), 1)
        return self.name("turned({}, {}, {}, &step, {})".format(self.sum(straight), *self.addends(every), self.vector))

    def leaving(self, terms: list[Any]) -> str:
        total, *others = (self.under_one_mask(list(same)) for _, same in itertools.groupby(terms, lambda t: t.slot))
        for other in others:
            total = self.name(f"plus({total}, {other}, step.modulus)")
        return self.name(f"weighed({total}, step.factors, {self.vector})")


def kernel(shape: Any) -> list[str]:
    slots = list(itertools.accumulate((DEPTH + rise for rise, _ in shape.channels), initial=0))
    lines = list(itertools.accumulate((rise for rise, _ in shape.channels), initial=0))
    delays = [delay for _, delay in shape.channels]
    kept = [(f"c{c}_{v}", slots[c] + v) for c, delay in enumerate(delays) if delay == 1 for v in range(DEPTH)]
    variables = [f"c{channel}_{vector}" for channel in range(len(delays)) for vector in range(DEPTH)]
    body = []
    if max(delays) > 1:
        body += ["head = (head if head else ring_size) - 1", "newest = ring + slices[head]"]
        body += [f"age{delay} = ring + slices[head + {delay}]" for delay in sorted(set(delays) - {1})]
    last: list[str] = []
    # From the last vector back, so that each result replaces a value already used.
    for vector in reversed(range(DEPTH)):
        cell, results = Cell(vector), {}
        for channel in sorted(range(len(delays)), key=lambda channel: len(shape.terms[channel])):
            results[channel] = cell.leaving(shape.terms[channel])
        body += [
            f"c{c}_{vector} = held(age{delay}[{slots[c] + vector}])" for c, delay in enumerate(delays) if delay > 1
        ]
        body += [f"{name} = {expression}" for expression, name in cell.names.items()]
        variables += cell.names.values()
        for channel, (rise, delay) in enumerate(shape.channels):
            place = (vector + rise) % DEPTH
            target = f"c{channel}_{place}" if delay == 1 else f"newest[{slots[channel] + place}]"
            if vector + rise < DEPTH:
                body.append(f"{target} = {results[channel]}")
            else:
                last.append(f"{target} = lowered({results[channel]}, &step, {lines[channel] + DEPTH - 1 - vector})")

    def loop(depth: int, feeding: str) -> list[str]:
        statements = [*body, *last, f"next_step(ring, &step, {shape.masks}, {feeding})"]
        return ["    " * depth + line for line in ("while step.bit < step.end_bit:", *(f"    {s}" for s in statements))]

    return [
        f"cdef void {shape.name}_steps(Lanes* ring, Run* run) noexcept nogil:",
        "    cdef Step step = first_step(run)",
        "    cdef const intp* slices = run.slices",
        "    cdef intp head = run.head" + ", ring_size = run.table.ring_size" * (max(delays) > 1),
        "    cdef Lanes* newest = ring + slices[head]",
        *(f"    cdef Lanes* age{delay}" for delay in sorted(set(delays) - {1})),
        f"    cdef Lanes {', '.join(variables)}",
        *(f"    {name} = newest[{slot}]" for name, slot in kept),
        "    while more_steps(&step):",
        # The quickest steps get a loop of their own for feeding, as even a branch in it would cost them a tenth.
        "        if Lanes is Mod32:",
        "            if is_feeding(ring, &step):",
        *loop(4, "True"),
        *loop(2, "Lanes is Mod64 and is_feeding(ring, &step)"),
        *(f"    newest[{slot}] = {name}" for name, slot in kept),
        "    run.head = head",
        "    last_step(ring, &step)",
    ]


def write_kernels(shapes_file: Path, target: Path) -> None:
    shapes = runpy.run_path(str(shapes_file))["SHAPES"]
    choice = ["cdef inline void shaped_steps(Lanes* ring, Run* run, int shape) noexcept nogil:"]
    for number, shape in enumerate(shapes):
        choice += [f"    {'elif' if number else 'if'} shape == {number}:", f"        {shape.name}_steps(ring, run)"]
    text = "\n\n".join([HEADER, *("\n".join(lines) + "\n" for lines in [*map(kernel, shapes), choice])])
    if not target.exists() or target.read_text() != text:  # or every build would start anew
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
