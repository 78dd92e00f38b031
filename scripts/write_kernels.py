"""Writes the Cython source of two register kernels for each shape in `_counting/shapes.py`. setup.py runs it.

One goes by rows (rows.pxd), and one by the steps of a strip. That one shares the ring of the table kernel (table.pxi),
so the two can take turns. Channels whose moves take one step, or two in a short kernel, live in variables; the others
are read from and written to the ring.
"""

import functools
import itertools
import runpy
from pathlib import Path
from typing import Any

DEPTH = 4  # as in program.pxd
MOST_CHANNELS = 8  # as in rows.pxd
HEADER = """# Written by scripts/write_kernels.py.

from waycount._counting.sweep.rows cimport (
    Count, Cursor, Rows, added, begin_row, if_open, next_cell, no_routes, width, with_turns,
)
from waycount._counting.sweep.step cimport (
    WORD, Run, Step, first_step, is_feeding, last_step, lowered, more_steps, next_step, turned, unless, weighed,
)
from waycount._simd.lanes cimport Digits, Floats, Lanes, Mod32, Mod64, Words, held, plus
from waycount._simd.vector cimport MASKS_ARE_FREE, vec
"""


def on_its_way(channel: int, vector: int, wait: int) -> str:
    """The variable for counts that arrive `wait` steps from now."""
    return f"c{channel}_{vector}_{wait}"


class Cell:
    """The statements for one vector of cells. Whatever two channels share is computed once."""

    PLUS = "plus({}, {}, step.modulus)"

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
            self._sums[parts] = self.name(self.PLUS.format(*self.addends(parts)))
        return self._sums[parts]

    def addends(self, parts: frozenset[str]) -> tuple[str, str]:
        known = max((each for each in self._sums if each < parts), key=len, default=frozenset([min(parts)]))
        first = self.sum(known)
        if 0 in self.slots and (walled := self.names.get(self.masking(first, 0))):
            # Every mask closes the walls, so either will do. A free mask is folded into a sum only if none is bare.
            first = f"{walled} if MASKS_ARE_FREE else {first}"
        return first, self.sum(parts - known)

    def arriving(self, term: Any) -> str:
        return on_its_way(term.source, self.vector, 0)

    def masking(self, value: str, slot: int) -> str:
        return f"unless({value}, &step, {self.slots.index(slot) * DEPTH + self.vector})"

    def unless(self, value: str, slot: int) -> str:
        return self.name(self.masking(value, slot))

    def under_one_mask(self, terms: list[Any]) -> str:
        every, straight = (frozenset(map(self.arriving, some)) for some in (terms, [t for t in terms if not t.turns]))
        if straight == every:
            return self.unless(self.sum(every), terms[0].slot)
        if not straight:
            return self.unless(self.unless(self.sum(every), 0), 1)
        return self.name(self.turning(straight, every))

    def turning(self, straight: frozenset[str], every: frozenset[str]) -> str:
        counts = ", ".join([self.sum(straight), *self.addends(every)])
        return f"turned({counts}, &step, {self.vector}, {self.paired})"

    def weighed(self, total: str) -> str:
        return self.name(f"weighed({total}, step.factors, {self.vector})")

    def leaving(self, terms: list[Any]) -> str:
        if len({term.slot for term in terms}) == 1:
            total = self.under_one_mask(terms)
        else:
            total = self.sum(frozenset(self.under_one_mask([term]) for term in terms))
        return self.weighed(total)

    def results(self, shape: Any) -> dict[int, str]:
        """What leaves in each channel. The short sums go first, as the long ones may use them."""
        order = sorted(range(len(shape.terms)), key=lambda channel: len(shape.terms[channel]))
        return {channel: self.leaving(shape.terms[channel]) for channel in order}


class RowCell(Cell):
    PLUS = "added({}, {}, &at)"

    def masking(self, value: str, slot: int) -> str:
        return f"if_open({value}, &at, {self.slots.index(slot)}, {self.vector}, {max(self.slots) < 2})"

    def turning(self, straight: frozenset[str], every: frozenset[str]) -> str:
        counts = ", ".join([self.sum(straight), self.sum(every - straight), *self.addends(every)])
        return f"with_turns({counts}, &at, {self.vector}, {self.paired})"

    def weighed(self, total: str) -> str:
        return self.name(total)

    def addends(self, parts: frozenset[str]) -> tuple[str, str]:
        first, second = super().addends(parts)
        return first.replace("MASKS_ARE_FREE", "MASKS_ARE_FREE and width(kind) > 1"), second


def row_kernel(shape: Any) -> list[str]:
    assert all(rise == 1 or (rise, delay) == (0, 1) for rise, delay in shape.channels)
    assert len(shape.channels) <= MOST_CHANNELS
    assert 1 not in shape.slots or shape.slots == [0, 1]
    channels = range(len(shape.channels))
    down = [channel for channel in channels if shape.channels[channel][0]]
    right = [channel for channel in channels if channel not in down]
    variables, body = [], []

    def each_vector(indent: int, statement: str) -> list[str]:
        filled = (statement.format(c=c, v=v, name=on_its_way(c, v, 0)) for c in right for v in range(DEPTH))
        return [f"{'    ' * indent}if {n % DEPTH} < width(kind): {line}" for n, line in enumerate(filled)]

    for vector in range(DEPTH):
        cell = RowCell(vector, shape)
        results, arriving = cell.results(shape), [on_its_way(channel, vector, 0) for channel in channels]
        places = {c: f"line{c}[at.column * width(kind) + {vector}]" if c in down else arriving[c] for c in channels}
        statements = [f"{arriving[channel]} = {places[channel]}" for channel in down]
        statements += [f"{name} = {expression}" for expression, name in cell.names.items()]
        statements += [f"{places[channel]} = {results[channel]}" for channel in channels]
        body += [f"if {vector} < width(kind):", *(f"    {statement}" for statement in statements)]
        variables += [*arriving, *cell.names.values()]
    return [
        f"cdef void {shape.name}_rows(Count* kind, const Rows* rows) noexcept nogil:",
        *(f"    cdef Count* line{c} = <Count*>rows.lines + rows.firsts[{c}] * width(kind)" for c in channels),
        f"    cdef Count {', '.join(variables)}",
        "    cdef Cursor at",
        "    cdef intp row",
        *each_vector(1, "{name} = line{c}[{v}]"),
        "    for row in range(rows.rows):",
        "        if row:",
        *each_vector(3, "{name} = no_routes(kind)"),
        *(f"            line{channel} -= rows.slides[{channel}] * width(kind)" for channel in down),
        "        begin_row(kind, &at, rows, row)",
        "        while at.column < at.end:",
        *(f"            {line}" for line in [*body, "next_cell(kind, &at)"]),
        *each_vector(1, "line{c}[{v}] = {name}"),
    ]


def kernel(shape: Any) -> list[str]:
    slots = list(itertools.accumulate((DEPTH + rise for rise, _ in shape.channels), initial=0))
    lines = list(itertools.accumulate((rise for rise, _ in shape.channels), initial=0))
    delays = [delay for _, delay in shape.channels]
    # A short step spends a tenth of its instructions on the loop. Unrolled twice, its waiting counts need no moving.
    is_short = len(delays) <= 3 and len(shape.slots) <= 2 and max(delays) <= 2
    in_ring = [channel for channel, delay in enumerate(delays) if delay > 1 and not is_short]
    kept = {
        on_its_way(channel, vector, wait): f"age{delay - 1 - wait}[{slots[channel] + vector}]"
        for channel, delay in enumerate(delays)
        for vector, wait in itertools.product(range(DEPTH), range(delay * (channel not in in_ring)))
    }
    variables, last = [*kept, *(on_its_way(c, vector, 0) for c in in_ring for vector in range(DEPTH))], []
    # age0 is the newest slice of the ring. Each step makes the oldest one that.
    ages = [f"age{age}" for age in range(max(delays) + bool(in_ring))]
    body = [f"{', '.join(ages)} = {', '.join([ages[-1], *ages[:-1]])}"] if in_ring else []
    # From the last vector back, so that each result replaces a value already used.
    for vector in reversed(range(DEPTH)):
        cell = Cell(vector, shape)
        results = cell.results(shape)
        body += [f"{on_its_way(c, vector, 0)} = held(age{delays[c]}[{slots[c] + vector}])" for c in in_ring]
        body += [f"{name} = {expression}" for expression, name in cell.names.items()]
        arriving = functools.reduce(Cell.PLUS.format, (on_its_way(c, vector, 0) for c in range(len(delays))))
        body.append(f"totals[step.bit * {DEPTH} + {vector}] = {arriving}.value")
        variables += cell.names.values()
        for channel, (rise, delay) in enumerate(shape.channels):
            place, result, stays = (vector + rise) % DEPTH, results[channel], vector + rise < DEPTH
            queue = [on_its_way(channel, place, wait) for wait in range(delay)]
            if channel in in_ring:
                queue = [f"age0[{slots[channel] + place}]"]
            queue.append(result if stays else f"lowered({result}, &step, {lines[channel] + DEPTH - 1 - vector})")
            (body if stays else last).extend(map(" = ".join, itertools.pairwise(queue)))

    def loop(depth: int, feeding: str, times: int = 1, with_totals: bool = False) -> list[str]:
        cells = [line for line in body if with_totals or not line.startswith("totals")]
        statements = [*cells, *last, f"next_step(ring, &step, {len(shape.slots)}, {feeding})"] * times
        if times > 1 and feeding == "True":  # leaving the loop at each word would reshuffle the spilled variables
            statements += ["if step.bit == WORD:", "    more_steps(&step)"]
        block = f"while step.bit + {times} <= step.end_bit:", *(f"    {statement}" for statement in statements)
        return ["    " * depth + line for line in block]

    return [
        f"cdef void {shape.name}_steps(Lanes* ring, Run* run) noexcept nogil:",
        "    cdef Step step = first_step(run)",
        "    cdef vec* totals = run.totals",
        *(f"    cdef Lanes* age{age} = ring + run.slices[run.head + {age}]" for age in range(len(ages))),
        f"    cdef Lanes {', '.join(variables)}",
        *(f"    {name} = {place}" for name, place in kept.items()),
        "    while more_steps(&step):",
        # The quickest steps get a loop of their own for feeding, as even a branch in it would cost them a tenth.
        "        if Lanes is Mod32:",
        "            if totals != NULL:",
        *loop(4, "False", with_totals=True),
        "            elif is_feeding(ring, &step):",
        *loop(4, "True", 2) * is_short,
        *loop(4, "True"),
        *["        if Lanes is Digits or Lanes is Floats or Lanes is Words:", *loop(3, "False", 2)] * is_short,
        *loop(2, "Lanes is Mod64 and is_feeding(ring, &step)"),
        *(f"    {place} = {name}" for name, place in kept.items()),
        f"    run.head = (run.head + {len(ages) - 1} * run.steps) % {len(ages)}" if in_ring else "",
        "    last_step(ring, &step)",
    ]


def membership(name: str, holds: list[bool]) -> list[str]:
    numbers = tuple(itertools.compress(itertools.count(), holds))
    return [f"cdef inline bint {name}(int shape) noexcept nogil:", f"    return shape in {numbers}"]


def choice(shapes: list[Any], kind: str, parameters: str, arguments: str) -> list[str]:
    """Through a pointer, so that no compiler melts all the kernels into one function with a long way in."""
    types = ", ".join(parameter.rpartition(" ")[0] for parameter in parameters.split(", "))
    lines = [
        f"cdef inline void shaped_{kind}({parameters}, int shape) noexcept nogil:",
        f"    cdef void (*kernel)({types}) noexcept nogil",
    ]
    for number, shape in enumerate(shapes):
        branch = "else" if shape is shapes[-1] else f"{'elif' if number else 'if'} shape == {number}"
        lines += [f"    {branch}:", f"        kernel = {shape.name}_{kind}[{parameters.partition('*')[0]}]"]
    return [*lines, f"    kernel({arguments})"]


def write_kernels(shapes_file: Path, target: Path) -> None:
    shapes = runpy.run_path(str(shapes_file))["SHAPES"]
    choices = [
        choice(shapes, "steps", "Lanes* ring, Run* run", "ring, run"),
        choice(shapes, "rows", "Count* kind, const Rows* rows", "kind, rows"),
    ]
    tests = [
        membership("only_turns", [shape.only_turns for shape in shapes]),
        membership("asks_only_own", [max(shape.slots) < 2 for shape in shapes]),
    ]
    functions = [*map(kernel, shapes), *map(row_kernel, shapes), *choices, *tests]
    text = "\n\n".join([HEADER, *("\n".join(lines) + "\n" for lines in functions)])
    if not target.exists() or target.read_text(encoding="utf-8") != text:  # or every build would start anew
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
