"""Putting a labelled table of demand in the order of the places."""

import sys
from typing import Any, NamedTuple

from waycount._base.errors import shown
from waycount._base.labels import BY_POSITION, axes_of, is_numbering, is_reordering
from waycount._routes.router import Router, Sites


class End(NamedTuple):
    """The origins or the destinations."""

    name: str
    given: Any
    sites: Sites


def in_order(demand: Any, router: Router[Any], ends: list[End]) -> Any:
    """Demand without labels is returned as it is."""
    if isinstance(demand, list | tuple) and demand and all(hasattr(row, "iloc") for row in demand):
        demand = sys.modules["pandas"].DataFrame(demand).reset_index(drop=True)
    if not (axes := axes_of(demand)) or len(axes) > len(ends):
        return demand
    if len(axes) < len(ends):
        raise ValueError(
            "demand is one labelled column, which could be for the origins or for the destinations; pass nearest=True"
            " for one number an origin, or a table of (origins, destinations)"
        )
    orders = [_order_of(labels, router, end) for labels, end in zip(axes, ends)]
    if len(ends) == 2 and ends[0].sites is ends[1].sites and orders == [None, None] and is_reordering(*axes):
        raise ValueError(f"demand has the same labels in other orders on its two axes; align them, or {BY_POSITION}")
    picks = tuple(slice(None) if order is None else order for order in orders)
    return getattr(demand, "iloc", demand)[picks if len(picks) > 1 else picks[0]]


def _order_of(labels: Any, router: Router[Any], end: End) -> list[int] | None:
    """Where each place is among the labels, which name junctions, cells or the rows of the places' own table."""
    if is_numbering(labels):
        return None
    keys = [_key(label) for label in labels]
    readings = [router.labels_of(end.sites)]
    if (own := axes_of(end.given)) and len(own[0]) == len(end.sites) and not is_numbering(own[0]):
        readings.append([_key(label) for label in own[0]])
    position = {key: index for index, key in enumerate(keys)}
    orders = [
        list(range(len(keys))) if wanted == keys else [position[key] for key in wanted]
        for wanted in readings
        if wanted == keys or (len(position) == len(keys) and position.keys() >= set(wanted))
    ]
    if orders:
        if orders[0] != orders[-1]:
            raise ValueError(
                f"demand's labels fit both the {end.name} and their index, in other orders; reset that index to go by"
                f" label, or {BY_POSITION}"
            )
        return orders[0]
    if router.has_any_label(keys) or not position.keys().isdisjoint(readings[-1]):
        lacking = [key for key in readings[-1] if key not in position]
        problem = f"lacks the label {shown(lacking[0])}" if lacking else "repeats a label"
        raise ValueError(f"demand {problem}; expected one for each of the {end.name}, or else {BY_POSITION}")
    return None


def _key(label: Any) -> Any:
    """`read_csv` leaves the ids that head its columns as text."""
    try:
        return int(label) if isinstance(label, str) else label
    except ValueError:
        return label
