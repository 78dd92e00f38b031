"""The time that `paths` and `service_areas` take on real roads."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ratios import best_times

import waycount as wc

TRIPS = 1000
LIMITS = [300, 600, 900]
BOUND = 1  # in seconds


def table(osm: Path | None) -> Iterator[str]:
    if osm is None:
        yield "Paths and service areas need an OpenStreetMap file."
        return
    network, generator = wc.RoadNetwork.from_osm(osm).prepare(), np.random.default_rng(2)
    points = network.to_points().geometry.get_coordinates().to_numpy()
    lon, lat = np.median(points, axis=0)
    centre = network.snap(lat=lat, lon=lon, within=np.inf)
    lon, lat = (generator.choice(points, 2 * TRIPS) + generator.normal(0, 0.0005, (2 * TRIPS, 2))).T
    spots, pairs = network.snap(lat=lat, lon=lon, within=np.inf), np.arange(2 * TRIPS).reshape(-1, 2)
    calls = {
        f"`service_areas` of 5, 10 and 15 minutes by car, from the middle of {osm.name}": (
            lambda: network.service_areas(centre, LIMITS)
        ),
        f"`paths` of {TRIPS:,} trips with no end in common, once prepared": lambda: network.paths(spots, pairs=pairs),
    }
    yield from ("| what | measured | bound |", "| --- | ---: | ---: |")
    for name, seconds in zip(calls, best_times(*calls.values(), rounds=3)):
        figure = f"{seconds:.2f} s"
        yield f"| {name} | {figure if seconds <= BOUND else f'**{figure}, missed**'} | {BOUND} s |"
