"""Small grids by their side, one call each and in batches, beside scalar C. Both sides must give the same answer."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from inputs import PRIME, random_grid
from ratios import best_times, in_c, ratio_text

import waycount as wc

PLOT = Path(__file__).parent.parent / "docs" / "sizes.png"
SIDES = (4, 6, 8, 12, 16, 24, 32, 40, 48, 64, 100, 140, 200)
# The name in baselines.c: the rules, and the percentages of walls and of straight-only cells.
PROBLEMS = {
    "city": (wc.CITY, 10, 10),
    "pipe": (wc.PIPE, 3, 0),
    "delannoy": (wc.DELANNOY, 10, 0),
    "turns": (wc.CITY.with_max_turns(2), 1, 10),
}
CALLS = ("one call each", "count_many", "count_many, ragged")


def rival(name: str, grids: Any, mod: int | None) -> Any:
    """For exact counts, C has the shortest word that holds the open grid's. None past 128 bits."""
    bits = wc.count(np.zeros(grids.shape[1:]), PROBLEMS[name][0]).bit_length()
    kind = "modular" if mod else "exact" if bits <= 64 else "wide" if bits <= 128 else None
    return kind and in_c(f"small_{name}_{kind}", grids, PRIME)


def ratios(name: str, side: int, mod: int | None) -> list[float]:
    """The time of C over ours, for each of CALLS. A ragged list has five sides near this one, shuffled."""
    (rules, walls, straight), count = PROBLEMS[name], max(64, min(5000, 2**21 // side**2))
    grids = random_grid(count, side, side, walls=walls, straight=straight)
    stacks = [random_grid(count // 5, *[side + more] * 2, walls=walls, straight=straight) for more in range(-2, 3)]
    each, ragged = list(grids), [grid for stack in stacks for grid in stack]
    np.random.default_rng(2).shuffle(ragged)
    in_one, in_five = rival(name, grids, mod), [rival(name, stack, mod) for stack in stacks]
    if not all([in_one, *in_five]):
        return [np.nan] * len(CALLS)
    calls = [
        lambda: [wc.count(grid, rules, mod=mod) for grid in each],
        functools.partial(wc.count_many, grids, rules, mod=mod),
        functools.partial(wc.count_many, ragged, rules, mod=mod),
    ]
    rivals = [in_one, in_one, lambda: sum(call() for call in in_five)]
    assert all((sum(ours()) - theirs()) % 2**64 == 0 for ours, theirs in zip(calls, rivals)), (name, side, mod)
    times = best_times(*rivals[1:], *calls, seconds=0.3)
    return [times[0] / times[2], times[0] / times[3], times[1] / times[4]]


def draw(found: dict[tuple[str, int | None], Any]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 3.6), layout="constrained")
    for index, axes in enumerate(figure.subplots(1, len(CALLS), sharey=True)):
        for (name, mod), by_side in found.items():
            label = f"{'at most 2 turns' if name == 'turns' else name}, {'modular' if mod else 'exact'}"
            axes.loglog(SIDES, by_side[:, index], f"C{list(PROBLEMS).index(name)}{'-' if mod else '--'}", label=label)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=CALLS[index], xlabel="side", xticks=(ticks := [4, 8, 16, 32, 64, 200]), xticklabels=ticks)
        axes.set(yticks=(ticks := [0.1, 0.3, 1, 3, 10]), yticklabels=[f"{tick}x" for tick in ticks])
        axes.minorticks_off()
    figure.axes[0].set_ylabel("time of scalar C over ours")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(PLOT, dpi=90, metadata={"Software": None})


def table(write: bool) -> Iterator[str]:
    found = {
        (name, mod): np.array([ratios(name, side, mod) for side in SIDES]) for name in PROBLEMS for mod in (PRIME, None)
    }
    if write:
        draw(found)
    every, shown = np.array(list(found.values())), [SIDES.index(side) for side in (4, 8, 16, 32, 64, 200)]
    yield (
        f"| the least of the eight ratios, on `{wc.backend()}` | "
        + " | ".join(f"side {SIDES[at]}" for at in shown)
        + " |"
    )
    yield "| --- |" + " ---: |" * len(shown)
    for index, call in enumerate(CALLS):
        yield f"| {call} | " + " | ".join(ratio_text(np.nanmin(every[:, at, index])) for at in shown) + " |"
