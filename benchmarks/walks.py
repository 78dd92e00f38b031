"""Time, memory and growth of the sums over all walks, and of circuits. Each measurement runs in a new process."""

import concurrent.futures
import multiprocessing
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from limits import megabytes

import waycount as wc

THETA, STEEP_THETA = 0.0005, 5  # under the second, the weight of every trip underflows


def raster(side: int, places: int, charge: str = "landing") -> tuple[wc.GridMap, Any]:
    generator = np.random.default_rng(1)
    site = wc.GridMap(None, wc.QUEEN, cost=generator.uniform(1, 20, (side, side)).round(6), charge=charge)
    return site, generator.integers(side, size=(places, 2))


def timed(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the process's peak of memory in GB."""
    began = time.perf_counter()
    call()
    return time.perf_counter() - began, megabytes("VmHWM") / 1000


def flows(side: int, theta: float, charge: str = "landing") -> tuple[float, float]:
    site, places = raster(side, 8, charge)
    return timed(lambda: site.walks(theta).flows(places))


def currents(side: int, count: int) -> tuple[float, float]:
    site, places = raster(side, count)
    return timed(lambda: site.circuit(places).current)


def alone(function: Callable[..., tuple[float, float]], *arguments: Any) -> tuple[float, float]:
    """The quicker of two runs, since a virtual machine is slow to hand out memory that it has never used."""
    runs = []
    for _ in range(2):
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs.append(process.submit(function, *arguments).result())
    return min(runs)


def row(name: str, value: float, unit: str, bound: float | None = None) -> str:
    figure = f"{value:.3g} {unit}"
    if bound is None:
        return f"| {name} | {figure} | |"
    return f"| {name} | {figure if value <= bound else f'**{figure}, missed**'} | {bound} {unit} |"


def table(osm: Path | None) -> Iterator[str]:
    yield from ("| what | measured | bound |", "| --- | ---: | ---: |")
    tenth, large, steep = alone(flows, 632, THETA), alone(flows, 2000, THETA), alone(flows, 632, STEEP_THETA)
    yield row("`walks(theta).flows` between 8 places on 2000 x 2000 cells", large[0], "s")
    yield row("The same: memory", large[1], "GB", 6)
    yield row("The same: time, against a tenth of the cells", large[0] / tenth[0], "x", 35)
    yield row("The same: memory, against a tenth of the cells", large[1] / tenth[1], "x", 14)
    yield row("On 632 x 632 cells, a `theta` that underflows: time, against one that doesn't", steep[0] / tenth[0], "x")
    yield row("The same: memory", steep[1] / tenth[1], "x")
    even = alone(flows, 632, THETA, "mean")
    yield row(
        'On 632 x 632 cells, under `charge="mean"`, which is symmetric: time, against "landing"',
        even[0] / tenth[0],
        "x",
    )
    yield row("The same: memory", even[1] / tenth[1], "x")
    many, huge = alone(currents, 1000, 20), alone(currents, 3163, 4)
    yield row("`circuit(places).current` for all pairs of 20 places, on a million cells", many[0], "s")
    yield row("The same for 4 places, on ten million cells", huge[0], "s")
    yield row("The same: memory", huge[1], "GB", 12)
