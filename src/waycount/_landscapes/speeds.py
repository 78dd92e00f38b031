"""The pace on a slope, in seconds a metre. Inf or NaN closes the step."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from waycount._base.errors import shown
from waycount._landscapes.distances import Floats

Speed = Callable[[Floats], ArrayLike]

# Tobler's hiking function: 6 km/h at best, on a slope of 5% downhill.
BEST_PACE = 0.6
BEST_SLOPE = -0.05
STEEPNESS = 3.5
SLOWEST_PACE = 1e7 * BEST_PACE * math.exp(STEEPNESS * abs(BEST_SLOPE))  # any slower, and the step is a cliff
FASTEST = 1e4  # km/h, at which a step's time still keeps six digits


def require_usable(speed: Any, has_elevation: bool) -> None:
    if speed is None:
        return
    if not callable(speed):
        raise TypeError(f"speed must be a function from an array of slopes to km/h, not {shown(speed)}")
    if not has_elevation:
        raise TypeError("speed needs an elevation, from which the slopes come")


def paces_on(slopes: Floats, speed: Speed | None) -> Floats:
    """A slope is NaN where there is no step, and `speed` never sees those."""
    if speed is None:
        with np.errstate(over="ignore"):
            paces: Floats = BEST_PACE * np.exp(STEEPNESS * abs(slopes - BEST_SLOPE))
    else:
        paces, is_step = np.full(slopes.shape, np.inf), np.isfinite(slopes)
        if is_step.any():
            speeds = _checked(speed(slopes[is_step]), slopes[is_step])  # it may write to its own
            with np.errstate(divide="ignore", over="ignore"):
                paces[is_step] = 3.6 / abs(speeds)  # or -0.0 would be very fast
    paces[paces > SLOWEST_PACE] = np.inf
    return paces


def _checked(given: Any, slopes: Floats) -> Floats:
    speeds = np.ma.asarray(given)
    if speeds.dtype.kind not in "iuf":
        raise TypeError(f"speed gave {shown(given)}; expected an array of numbers, in km/h")
    if speeds.shape != slopes.shape:
        raise ValueError(
            f"speed gave the shape {speeds.shape} for slopes of the shape {slopes.shape}; expected a speed for each"
        )
    floats: Floats = np.ma.filled(speeds.astype(np.float64), np.nan)
    is_bad = ~((floats >= 0) & (floats <= FASTEST))
    if is_bad.any():
        first = is_bad.argmax()
        raise ValueError(
            f"speed gave {floats[first]:g} for the slope {slopes[first]:g}; expected km/h up to {FASTEST:,.0f},"
            " or 0 to close the step"
        )
    return floats
