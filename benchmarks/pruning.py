"""What the search for the nearest series costs where its bounds can spare nothing."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ratios import best_times
from walks import row

import waycount as wc


def table(osm: Path | None) -> Iterator[str]:
    yield from (
        "| `dtw_nearest` on white noise of length 150, against `dtw_matrix` | measured | bound |",
        "| --- | ---: | ---: |",
    )
    xs, ys = np.split(np.random.default_rng(1).normal(size=(10100, 150)), [100])
    some = ys[:1000]
    for name, series, band in (
        ("100 against 1,000 series", (xs, some), None),
        ("The same in a band of radius 15", (xs, some), 15),
        ("The same in a band of radius 2", (xs, some), 2),
        ("1 against 10,000, in a band of radius 15", (xs[:1], ys), 15),
        ("1,000 among themselves, in a band of radius 15", (some,), 15),
    ):
        whole, nearest = best_times(
            *(functools.partial(call, *series, band=band) for call in (wc.dtw_matrix, wc.dtw_nearest))
        )
        yield row(name, nearest / whole, "x", 1.2)
