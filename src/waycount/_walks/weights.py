"""What each arc weighs: `prior * exp(log_weight - theta * cost)`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from waycount._base.arguments import real_number
from waycount._base.errors import shown
from waycount._base.memory import require_memory
from waycount._routes.arc_list import ExactPrices
from waycount._routes.router import Router
from waycount._sparse.factor import Floats
from waycount._sparse.pattern import CHEAPER
from waycount._walks.graph import graph_of

LEAST_EXPONENT, MOST_EXPONENT = 1e-9, 1e6  # of a typical move
LARGEST_ROUNDED_EXPONENT = 1e7  # its rounding changes a weight in the ninth digit
LARGEST_LOG_WEIGHT = 1e9
SAMPLE = 1 << 14


class Tastes(NamedTuple):
    """What a walker likes."""

    theta: float
    prior: str | None
    log_weights: Floats | None  # of each place


class ArcWeights(NamedTuple):
    """As `Factor` takes them."""

    weights: Floats
    deficits: Floats
    scales: Floats | None  # if walks are as likely both ways round any loop


def checked_theta(given: Any, costs: Floats) -> float:
    """Any cost between the quartiles counts as typical."""
    theta = real_number(given, "theta")
    if not 0 < theta < math.inf:
        raise ValueError(f"theta is {shown(given)}; expected a finite number above 0")
    if len(costs):
        sample = costs[np.random.default_rng(0).integers(len(costs), size=SAMPLE)] if len(costs) > SAMPLE else costs
        cheap, dear = np.quantile(sample, [0.25, 0.75])
        least, most = LEAST_EXPONENT / dear, MOST_EXPONENT / cheap
        if not least * (1 - 1e-9) <= theta <= most * (1 + 1e-9):
            raise ValueError(
                f"theta is {shown(given)}, and a typical move costs {np.median(sample):.3g}; expected from {least:.3g}"
                f" to {most:.3g}, so that their product is from {LEAST_EXPONENT:g} to {MOST_EXPONENT:g}"
            )
    return theta


def checked_prior(given: Any, priors: tuple[str, ...]) -> str | None:
    if given is not None and not (isinstance(given, str) and given in priors):
        raise ValueError(f"prior is {shown(given)}; expected {', '.join(map(repr, priors))} or None")
    return given


def require_moderate(log_weights: Floats) -> None:
    largest = abs(log_weights).max(initial=0)
    if largest > LARGEST_LOG_WEIGHT:
        raise ValueError(f"log_weights has a value of size {largest:g}; expected at most {LARGEST_LOG_WEIGHT:g}")


def arc_weights(router: Router[Any], tastes: Tastes, planes: int) -> ArcWeights:
    graph, (theta, prior, log_weights) = graph_of(router), tastes
    arcs = graph.arcs
    needs_prices = planes == 2 and theta * arcs.costs.max(initial=0) > LARGEST_ROUNDED_EXPONENT
    prices = router.exact_prices(arcs) if needs_prices else None
    require_memory(graph.memory + 8 * planes * len(arcs.heads), "weighing {:,} moves", CHEAPER, len(arcs.heads))
    weights, deficits = np.empty((planes, len(arcs.heads))), np.ones(graph.pattern.nodes)
    scales = np.ones(graph.pattern.nodes)
    landing = None if log_weights is None else graph.at_nodes(log_weights)
    for nodes, part in graph.blocks():
        sizes = np.diff(arcs.firsts[nodes.start : nodes.stop + 1])
        leaving = np.flatnonzero(sizes)
        firsts, sizes = arcs.firsts[nodes][leaving] - part.start, sizes[leaving]
        bonuses = 0.0 if landing is None else landing[arcs.heads[part]]
        logs = bonuses - theta * arcs.costs[part]
        factors, scales[nodes][leaving] = _priors(prior, arcs.costs[part], firsts, sizes)
        with np.errstate(over="ignore", under="ignore"):
            if planes == 1:
                np.multiply(np.exp(logs), factors, out=weights[0, part])
            else:
                powers = logs / math.log(2)
                wholes = weights[1, part] = np.floor(powers)
                rests = powers - wholes if prices is None else _rests(prices, part, theta, bonuses, wholes)
                np.multiply(np.exp2(rests), factors, out=weights[0, part])
            if prior is None:
                lost = 1 - np.add.reduceat(np.exp(logs), firsts)
            else:  # priors sum to 1, so this needs no subtraction
                lost = np.add.reduceat(-np.expm1(logs) * factors, firsts)
        deficits[nodes][leaving] = lost
    if prior is None or log_weights is not None or not len(arcs.heads) or not graph.is_two_way:
        return ArcWeights(weights, deficits, None)
    leaving = np.flatnonzero(np.diff(arcs.firsts))
    scales[leaving] /= scales[leaving].min()  # so that scaling makes nothing underflow
    return ArcWeights(weights, deficits, scales)


def _rests(prices: ExactPrices, part: slice, theta: float, bonuses: Floats | float, wholes: Floats) -> Floats:
    """The powers of two less their whole parts, from Dekker's exact product.

    The rate's own rounding is that of a slightly different theta, which favours no walk.
    """
    rate, high = -theta * prices.unit / math.log(2), prices.high[part]
    (rate_top, rate_end), (top, end) = _halves(rate), _halves(high)
    product = rate * high
    error = rate_top * top - product + rate_top * end + rate_end * top + rate_end * end
    rests: Floats = (product - wholes + bonuses / math.log(2)) + (error + rate * prices.low[part])
    return rests.clip(-64, 64)  # beyond that the whole parts are rounded too, and a trip is refused


def _halves(values: Any) -> tuple[Any, Any]:
    """Two floats of 26 bits, so that their products are exact."""
    spread = values * (2**27 + 1)
    top = spread - (spread - values)
    return top, values - top


def log_weights_of(router: Router[Any], tastes: Tastes) -> Floats:
    values, exponents = arc_weights(router, tastes, 2).weights
    logs: Floats = np.log(values) + math.log(2) * exponents
    return logs


def _priors(prior: str | None, costs: Floats, firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> tuple[Any, Any]:
    """Each arc's, and what those of each node were divided by."""
    if prior is None:
        return 1, 1
    if prior == "uniform":
        return (1 / sizes).repeat(sizes), sizes
    conductances = 1 / costs
    totals = np.add.reduceat(conductances, firsts)
    conductances *= (1 / totals).repeat(sizes)
    return conductances, totals
