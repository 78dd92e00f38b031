"""`waycount road`."""

import argparse
from typing import Any, NamedTuple

from waycount import RoadNetwork, RoadRoutes, Spots
from waycount._cli.output import check_outputs, print_json, save_features, save_picture
from waycount._cli.overwriting import is_same_file
from waycount._cli.road_input import is_saved_network, open_network, snapped
from waycount._drawing.geojson import route_features
from waycount._roads.network import contents_of
from waycount._roads.snapping.spots import nearer_ends
from waycount._roads.street_data import require_geography


def run_road(options: argparse.Namespace) -> None:
    ends = options.origin, options.destination
    only_saves = ends == (None, None) and options.save and not (options.plot or options.geojson or options.json)
    if None in ends and not only_saves:
        raise ValueError("both --from and --to are needed, unless --save is all that is asked")
    is_saved = is_saved_network(options.file)
    # Saving a saved network over itself loses nothing.
    again = is_saved and options.save and is_same_file(options.save, options.file)
    outputs = {"--save": options.save, "--geojson": options.geojson, "--plot": options.plot}
    check_outputs(outputs, [] if again else [options.file])
    network = open_network(options)
    if options.geojson or options.plot:
        require_geography(contents_of(network).geography, "--geojson" if options.geojson else "--plot")
    if options.save:
        network.prepare()
        network.save(options.save)
    if options.origin is not None:
        query = network.fastest if options.fastest else network.efficient_routes
        origin = _place(network, options.origin, "--from", options.within)
        destination = _place(network, options.destination, "--to", options.within)
        _report(query(origin, destination), _end(network, origin), _end(network, destination), options)


def _place(network: RoadNetwork, given: int | tuple[float, float], flag: str, within: float) -> int | Spots:
    return snapped(network, [given], [flag], within) if isinstance(given, tuple) else given


class _End(NamedTuple):
    junction: int  # of a spot, the nearer end of its edge
    spot: dict[str, Any] | None  # where it lies between junctions

    def __str__(self) -> str:
        if self.spot is None:
            return str(self.junction)
        return "{} (at {lat:.6f},{lon:.6f}, on edge {edge})".format(self.junction, **self.spot)


def _end(network: RoadNetwork, place: int | Spots) -> _End:
    if not isinstance(place, Spots):
        return _End(place, None)
    spot = {name: getattr(place, name).item() for name in ("edge", "fraction", "lat", "lon", "distance")}
    junction = nearer_ends(place, contents_of(network).streets).item()
    return _End(junction, spot if 0 < spot["fraction"] < 1 else None)


def _report(found: RoadRoutes, origin: _End, destination: _End, options: argparse.Namespace) -> None:
    if options.json:
        facts: dict[str, Any] = {"count": str(found.count), "time": found.time, "distance": found.distance}
        facts |= {"mean_time": found.mean_time, "origin": origin.junction, "destination": destination.junction}
        spots = {"origin_spot": origin.spot, "destination_spot": destination.spot}
        print_json(facts | {name: spot for name, spot in spots.items() if spot})
    else:
        print(f"count: {found.count}\ntime: {found.time:.1f} s\ndistance: {found.distance:.0f} m")
        print(f"mean time: {found.mean_time:.1f} s\nfrom: {origin}\nto: {destination}")
    if options.geojson:
        save_features(route_features(found), options.geojson, options.command)
    if options.plot:
        save_picture(found, options.plot)
