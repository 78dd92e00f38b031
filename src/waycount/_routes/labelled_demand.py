"""Putting a labelled table of demand in the order of the places."""

import sys
from typing import Any, NamedTuple

from waycount._base.errors import shown
from waycount._base.labels import BY_POSITION, Labels, axes_of, is_labelled, is_reordering, picked
from waycount._places.patches import Patches
from waycount._routes.router import Router, Sites

BACKWARD_AXES = {("destination", "origin"), ("destinations", "origins"), ("to", "from")}


class End(NamedTuple):
    """The origins or the destinations."""

    name: str
    given: Any
    sites: Sites

    def namings(self, router: Router[Any]) -> list[list[Any]]:
        """The ways that labels may name the places: as junctions or cells, and by the index of their own table."""
        if isinstance(self.given, Patches):
            return [self.given.ids.tolist()]
        namings = [router.labels_of(self.sites)]
        own = axes_of(self.given)
        if own and is_labelled(own[0]) and len(own[0]) == len(self.sites):
            namings.append(_keys(own[0]))
        return namings


def in_order(demand: Any, router: Router[Any], ends: list[End]) -> Any:
    """Demand without labels is returned as it is."""
    if isinstance(demand, list | tuple) and len(ends) == 2 and any(map(axes_of, demand[:1])):
        if any(getattr(row, "name", None) is None or not hasattr(row, "iloc") for row in demand):
            return [in_order(row, router, ends[1:]) for row in demand]
        demand = sys.modules["pandas"].DataFrame(demand)  # whose index is the rows' names
    axes = axes_of(demand)
    if not axes or len(axes) > len(ends):
        return demand
    if len(axes) < len(ends):
        raise ValueError(
            "demand is one labelled column, which could be for the origins or for the destinations; pass nearest=True"
            " for one number an origin, or a table of (origins, destinations)"
        )
    namings = [end.namings(router) for end in ends]
    if len(axes) == 2:
        _require_origins_down(demand, axes)
        _require_no_labels_astray(axes, namings)
    picks = [_order_of(labels, ways, end.name) for labels, ways, end in zip(axes, namings, ends)]
    return picked(demand, picks)


def _require_origins_down(demand: Any, axes: list[Labels]) -> None:
    names = demand.dims if hasattr(demand, "get_index") else [getattr(labels, "name", None) for labels in axes]
    if tuple(str(name).lower() for name in names) in BACKWARD_AXES:
        raise ValueError(
            f"demand has the axes {shown(tuple(names))}; expected origins down and destinations across."
            f" Pass its transpose, or {BY_POSITION}"
        )


def _require_no_labels_astray(axes: list[Labels], namings: list[list[list[Any]]]) -> None:
    """Where only one axis has labels, the other's may lie in a column, or be meant as the same."""
    rows, columns = axes
    if is_labelled(rows) == is_labelled(columns):
        return
    keys = _keys(rows if is_labelled(rows) else columns)
    unlabelled = namings[1] if is_labelled(rows) else namings[0]
    if any(is_reordering(keys, naming) for naming in unlabelled):
        raise ValueError(
            "demand has labels on one axis only, which are the places of the other axis in another order;"
            f" label both axes, or {BY_POSITION}"
        )
    if is_labelled(columns) and any(set(keys) >= set(naming) for naming in namings[1]):
        wanted = set().union(*namings[1])
        for key in keys:
            if isinstance(key, str) and key not in wanted:
                raise ValueError(
                    f"demand has the column {shown(key)}, which is no destination and may label the rows;"
                    f" make it the index of a pandas frame, or drop it and {BY_POSITION}"
                )


def _order_of(labels: Labels, namings: list[list[Any]], name: str) -> slice | list[int]:
    """Where each place is among the labels."""
    if labels is None:
        return slice(None)
    if not is_labelled(labels):
        if any(is_reordering(labels, naming) for naming in namings):
            raise ValueError(
                f"demand is numbered from 0, and those numbers also name the {name} in another order;"
                f" name its axes with .rename_axis() to go by label, or {BY_POSITION}"
            )
        return slice(None)
    keys = _keys(labels)
    position = {key: index for index, key in enumerate(keys)}
    orders = [
        list(range(len(keys))) if wanted == keys else [position[key] for key in wanted]
        for wanted in namings
        if wanted == keys or (len(position) == len(keys) and position.keys() >= set(wanted))
    ]
    if orders and orders[0] != orders[-1]:
        raise ValueError(
            f"demand's labels fit both the {name} and their index, in other orders; reset that index to go by"
            f" label, or {BY_POSITION}"
        )
    if orders:
        return orders[0]
    if _is_a_title(keys, namings, name):
        return slice(None)
    lacking = [key for key in namings[-1] if key not in position]
    problem = f"lacks the label {shown(lacking[0])}" if lacking else "repeats a label"
    raise ValueError(f"demand {problem}; expected one for each of the {name}, or else {BY_POSITION}")


def _is_a_title(keys: list[Any], namings: list[list[Any]], name: str) -> bool:
    """A lone column such as "people", or the lone row of one origin, has no order to get wrong."""
    if len(keys) != 1 or not isinstance(keys[0], str) or keys[0] in namings[-1]:
        return False
    return name == "destinations" or len(namings[0]) == 1


def _keys(labels: Labels) -> list[Any]:
    return [_key(label) for label in labels]


def _key(label: Any) -> Any:
    """`read_csv` leaves the ids that head its columns as text."""
    try:
        return int(label) if isinstance(label, str) else label
    except ValueError:
        return label
