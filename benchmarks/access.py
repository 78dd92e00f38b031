"""Walking access to amenities from every junction of a city, beside pandana. The answers must agree.

pandana runs in a process of its own, with the Python that PANDANA_PYTHON names, or else this one. Each side has one
thread. pandana knows no turns, so the network has no bans; waycount still searches its larger graph of turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

LIMIT, K = 900, 5  # seconds, and amenities
SLACK = 0.5  # seconds; pandana adds 32-bit floats, and cuts each edge's time to a thousandth
PER_AMENITY = 25  # junctions; amenities are drawn at random, since an extract of roads may have none
ROUNDS = 5


def timed(call: Callable[[], Any], rounds: int = ROUNDS) -> tuple[float, Any]:
    """The least seconds, and the result."""
    best = np.inf
    for _ in range(rounds):
        began = time.perf_counter()
        result = call()
        best = min(best, time.perf_counter() - began)
    return best, result


def city(osm: Path | None) -> dict[str, Any]:
    """The edges, and the junction of each amenity; all as indices into the junctions."""
    from inputs import street_grid

    import waycount as wc

    network = wc.RoadNetwork.from_osm(osm, profile="foot") if osm else street_grid(200)
    times = network.times if osm else 8 * network.times  # the grid's are a car's
    amenities = np.random.default_rng(0).integers(len(network.junctions), size=len(network.junctions) // PER_AMENITY)
    tails, heads = network.junctions.searchsorted([network.tails, network.heads])
    times = np.maximum(times.round(3), 0.001)
    return {"tails": tails, "heads": heads, "times": times, "amenities": amenities}


def run_pandana(folder: Path) -> None:
    import pandana
    import pandas as pd

    given = np.load(folder / "city.npz")
    tails, heads, amenities = (pd.Series(given[name]) for name in ("tails", "heads", "amenities"))
    places = pd.Series(np.arange(max(tails.max(), heads.max()) + 1.0))  # on a line, so that each finds its junction
    weights = pd.DataFrame({"time": given["times"]})
    set_up, network = timed(lambda: pandana.Network(places, 0 * places, tails, heads, weights, twoway=False), 1)

    def count() -> Any:
        network.set(amenities)
        return network.aggregate(LIMIT, type="count", decay="flat").to_numpy()

    def nearest() -> Any:
        network.set_pois("amenities", LIMIT, K, amenities.astype(float), 0.0 * amenities)
        return network.nearest_pois(LIMIT, "amenities", num_pois=K, max_distance=np.inf).to_numpy()

    counting, counts = timed(count)
    finding, costs = timed(nearest)
    caching = timed(lambda: network.precompute(LIMIT), 1)[0]
    np.savez(
        folder / "found.npz", counts=counts, costs=costs, seconds=[set_up, counting, finding, caching, timed(count)[0]]
    )


def from_pandana(given: dict[str, Any]) -> dict[str, Any] | None:
    python = os.environ.get("PANDANA_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import pandana"], capture_output=True, check=False).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "city.npz"), **given)
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        subprocess.run([python, __file__, folder], env=environment, stdout=subprocess.DEVNULL, check=True)
        with np.load(Path(folder, "found.npz")) as found:
            return dict(found)


def table(osm: Path | None) -> Iterator[str]:
    import waycount as wc

    given = city(osm)
    rival = from_pandana(given)
    if rival is None:
        yield "pandana is not installed, and PANDANA_PYTHON names no Python that has it."
        return
    set_up, network = timed(lambda: wc.RoadNetwork(given["tails"], given["heads"], given["times"], given["times"]), 1)
    homes, amenities = network.junctions, given["amenities"]

    def count(limit: float = LIMIT) -> Any:
        return np.bincount(network.nearby(homes, amenities, limit=limit).origin, minlength=len(homes))

    counting, counts = timed(count)
    finding, found = timed(lambda: network.nearby(homes, amenities, limit=LIMIT, k=K))
    assert (count(LIMIT - SLACK) <= rival["counts"]).all() and (rival["counts"] <= count(LIMIT + SLACK)).all()
    costs = np.full((len(homes), K), np.inf)
    costs[found.origin, np.arange(len(found.origin)) - found.origin.searchsorted(found.origin)] = found.cost
    np.testing.assert_allclose(costs.clip(max=LIMIT), rival["costs"].clip(max=LIMIT), atol=SLACK)

    its_set_up, its_counting, its_finding, caching, counting_again = rival["seconds"]
    its_counting = min(its_counting, caching + counting_again)
    name = osm.name if osm else "a street grid"
    yield f"{name}: {len(homes):,} junctions, {len(amenities):,} amenities, {counts.sum():,} pairs within 15 minutes."
    yield ""
    yield "| from every junction | waycount | pandana | speed-up |"
    yield "| --- | ---: | ---: | ---: |"
    for job, ours, theirs in [
        ("The count within 15 minutes", counting, its_counting),
        ("The same, with set-up", set_up + counting, its_set_up + its_counting),
        (f"The {K} nearest within 15 minutes", finding, its_finding),
        ("The same, with set-up", set_up + finding, its_set_up + its_finding),
    ]:
        yield f"| {job} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x{'' if ours < theirs else ', missed'} |"
    yield ""
    yield f"Once pandana has stored every junction's search, in {caching:.2f} s, it counts in {counting_again:.2f} s."


if __name__ == "__main__":
    run_pandana(Path(sys.argv[1]))
