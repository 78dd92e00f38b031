"""`waycount flows`, `matrix`, `field` and `circuit`."""

import argparse
from functools import partial
from typing import Any

import numpy as np

from waycount import GridMap, Landscape
from waycount._base.errors import shown
from waycount._base.threads import thread_count
from waycount._cli.frames import import_geopandas, save_frame
from waycount._cli.grid_input import input_files
from waycount._cli.matrix import check_matrix_options, write_matrix
from waycount._cli.opened_grid import OpenedGrid
from waycount._cli.opened_roads import MAP_ENDINGS, OpenedRoads
from waycount._cli.output import check_outputs, ending_of, progress_bar, require_ending, save_picture
from waycount._cli.road_input import holds_roads
from waycount._cli.tables import TABLE_ENDINGS, csv_lines
from waycount._cli.walks import check_walk_options, walks_of
from waycount._drawing.geojson import load_features
from waycount._formats.raster_output import RASTER_ENDINGS

BUSIEST_SHOWN = 10


def run_flows(options: argparse.Namespace) -> None:
    check_walk_options(options)
    opened = _open_map(options)
    if options.origins:
        origins, amounts = opened.places(options.origins, "--from", with_demand=True)
        demand = np.array(amounts)
    else:
        origins = opened.every_place()
        demand = np.broadcast_to(1.0, len(origins))
    destinations, at_destinations = opened.places(options.destinations, "--to")
    with progress_bar("routing") as bar:
        settings = {"nearest": options.nearest, "threads": options.threads, "progress": bar}
        spread = (
            walks_of(opened.map, options).flows if options.walks else partial(opened.map.flows, theta=options.theta)
        )
        flows = spread(origins, destinations, demand if options.nearest else demand[:, None], **settings)
    if options.out and ending_of(options.out) not in MAP_ENDINGS:
        opened.save_loads(flows.load, options.out)
    if isinstance(opened, OpenedRoads):
        opened.save_maps(partial(load_features, opened.map, flows.load))
    if options.plot:
        save_picture(flows, options.plot)
    trips = demand.sum() * (1 if options.nearest else len(at_destinations))
    print(f"trips: {trips:.15g}\nunserved: {flows.unserved:.15g}")
    if not (options.out or options.plot or options.geojson):
        print("busiest:")
        for index in _busiest(flows.load.ravel()):
            print(f"  {opened.name_of(index)}: {flows.load.flat[index]:.10g}")


def run_matrix(options: argparse.Namespace) -> None:
    check_walk_options(options)
    check_matrix_options(options)
    write_matrix(_open_map(options, "--paths" if options.paths else None), options)


def run_field(options: argparse.Namespace) -> None:
    if options.areas and not options.out:
        raise ValueError("--areas needs a vector file for its polygons; expected --out FILE, as .geojson or .gpkg")
    opened = _open_map(options, "--areas" if options.areas else None)
    outward = options.origins is not None
    places, _ = opened.places(options.origins or options.destinations, "--from" if outward else "--to")
    if options.areas:
        _write_areas(opened.map, places, outward, options)
        return
    field = opened.map.field(places, outward=outward, limit=options.limit)
    if options.out:
        opened.save_costs(field.cost, options.out)
    if options.plot:
        save_picture(field, options.plot)
    if options.out or options.plot:
        reached = np.isfinite(field.cost)
        print(f"reached: {np.count_nonzero(reached)} of {reached.size}")
        if reached.any():
            print(f"largest cost: {field.cost.max(where=reached, initial=0):.12g}")
    else:
        for line in opened.cost_lines(field.cost):
            print(line)


def run_circuit(options: argparse.Namespace) -> None:
    if holds_roads(options.file):
        raise ValueError(f"circuit is for grids and rasters, and {shown(options.file)} holds roads")
    opened = _open_map(options)
    assert isinstance(opened, OpenedGrid)
    places, _ = opened.places(options.places, "--places")
    with progress_bar("solving") as bar:
        circuit = opened.map.circuit(places, mean=options.mean, threads=options.threads, progress=bar)
        current = circuit.current if options.out or options.plot else None
        resistance = circuit.resistance
    if options.out:
        opened.save_loads(current, options.out)
    if options.plot:
        save_picture(circuit, options.plot)
    for line in csv_lines(resistance):
        print(line)


def _write_areas(site: Any, places: Any, outward: bool, options: argparse.Namespace) -> None:
    areas = site.service_areas(places, options.areas, outward=outward)
    save_frame(areas, options.out, "areas", as_geopackage=ending_of(options.out) == ".gpkg")
    if options.plot:
        save_picture(site.field(places, outward=outward, limit=max(options.areas)), options.plot)
    print(f"areas: {len(areas)}")


def _open_map(options: argparse.Namespace, shapes_flag: str | None = None) -> OpenedGrid | OpenedRoads:
    """Read the map, once the options that need no map have been checked. `shapes_flag` asks for lines or polygons."""
    thread_count(options.threads)
    outputs = {"--out": options.out, "--geojson": options.geojson, "--plot": options.plot}
    check_outputs(outputs, input_files(options))
    on_roads = holds_roads(options.file)
    if shapes_flag:
        import_geopandas(shapes_flag)
    if options.out is not None:
        if shapes_flag and not options.geojson:
            require_ending("--out", options.out, MAP_ENDINGS, f"for {shapes_flag}")
        else:
            _check_ending(options.out, options.command, on_roads)
    if on_roads:
        return OpenedRoads(options)
    opened = OpenedGrid(options)
    if shapes_flag:
        _require_position(opened.map, shapes_flag, options.out)
    return opened


def _check_ending(path: str, command: str, on_roads: bool) -> None:
    endings: tuple[str, ...] = TABLE_ENDINGS
    if on_roads:
        endings += MAP_ENDINGS
    elif command != "matrix":
        endings += RASTER_ENDINGS
    require_ending("--out", path, endings, f"for {command} on {'roads' if on_roads else 'a grid'}")


def _require_position(site: GridMap, flag: str, path: str) -> None:
    if not isinstance(site, Landscape):
        raise ValueError(f"{flag} is for roads and for rasters that have a position, and this grid has none")
    if ending_of(path) != ".gpkg" and (site.crs is None or site.crs.geodetic_crs is None):
        raise ValueError(
            f"--out {shown(path)} would be in longitude and latitude, and the raster has no CRS that gives them;"
            " expected .gpkg"
        )


def _busiest(loads: Any) -> Any:
    """Loads that differ only by rounding tie, and keep the map's order."""
    used = np.flatnonzero(loads)
    levels = (loads[used] / loads.max(initial=0)).round(10)
    return used[np.argsort(-levels, kind="stable")[:BUSIEST_SHOWN]]
