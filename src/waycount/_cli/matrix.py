"""What `waycount matrix` writes: a table of costs, a list of trips, or their lines."""

import argparse
import math
from typing import Any

import numpy as np

from waycount._base.errors import shown
from waycount._cli.frames import save_frame
from waycount._cli.opened_grid import OpenedGrid
from waycount._cli.opened_roads import MAP_ENDINGS, OpenedRoads
from waycount._cli.output import ending_of, progress_bar, save_features
from waycount._cli.place_text import file_named_by
from waycount._cli.tables import csv_lines, headed_lines, save_table
from waycount._cli.walks import walks_of
from waycount._drawing.geojson import pair_columns, pair_features

LIST_FLAGS = ("--id", "--limit", "--k")


def check_matrix_options(options: argparse.Namespace) -> None:
    if options.id is not None and not any(map(file_named_by, options.origins + (options.destinations or []))):
        raise ValueError("--id names a column of a file of places; expected @FILE after --from or --to")
    if options.paths and not _map_files(options):
        raise ValueError("--paths needs a vector file for its lines; expected --out FILE, as .geojson or .gpkg")
    for flag in LIST_FLAGS:
        if flag in options.flags and options.out and ending_of(options.out) == ".npy":
            raise ValueError(
                f"{flag} gives a table with headings, which {shown(options.out)} can't hold; expected .csv"
            )


def write_matrix(opened: OpenedGrid | OpenedRoads, options: argparse.Namespace) -> None:
    origins, origin_names = _named_places(opened, options.origins, "--from", options.id)
    destinations, destination_names = origins, origin_names
    if options.destinations:
        destinations, destination_names = _named_places(opened, options.destinations, "--to", options.id)
    is_listed = not options.flags.isdisjoint(LIST_FLAGS)
    map_files = _map_files(options)

    matrix = None
    with progress_bar("routing") as bar:
        settings = {"threads": options.threads, "progress": bar}
        if options.walks:
            matrix = walks_of(opened.map, options).matrix(origins, destinations, **settings)
        elif options.limit is None and options.k is None:
            matrix = opened.map.matrix(origins, destinations, **settings)
        else:
            limit = math.inf if options.limit is None else options.limit
            rows, columns, costs = opened.map.nearby(origins, destinations, limit=limit, k=options.k, **settings)
    if matrix is not None and (is_listed or map_files):
        (rows, columns), costs = np.indices(matrix.shape).reshape(2, -1), matrix.ravel()
    trips = {}
    if is_listed or options.paths:
        trips["origin"] = rows if origin_names is None else origin_names[rows]
        trips["destination"] = columns if destination_names is None else destination_names[columns]
        trips["cost"] = costs

    if options.out and options.out not in map_files:
        save_table(matrix, options.out, trips if is_listed else None)
    elif not map_files:
        for line in headed_lines(trips) if is_listed else csv_lines(matrix):
            print(line)
    if options.paths:
        site: Any = opened.map
        with progress_bar("tracing") as bar:
            pairs = np.stack([rows, columns], 1)
            paths = site.paths(origins, destinations, pairs=pairs, threads=options.threads, progress=bar).assign(
                **trips
            )
        if isinstance(opened, OpenedRoads):
            paths = paths.assign(**pair_columns(opened.map, origins, destinations, rows, columns, costs))
        for path in map_files:
            save_frame(paths, path, options.command, as_geopackage=ending_of(path) == ".gpkg")
    elif isinstance(opened, OpenedRoads):
        for path in map_files:
            features = pair_features(opened.map, origins, destinations, rows, columns, costs, trips)
            save_features(features, path, options.command)


def _map_files(options: argparse.Namespace) -> list[str]:
    files = [options.out] if options.out and ending_of(options.out) in MAP_ENDINGS else []
    return [*files, options.geojson] if options.geojson else files


def _named_places(opened: OpenedGrid | OpenedRoads, texts: list[str], option: str, column: str | None) -> Any:
    """The places, and an array of their names, or None if they go by their indices."""
    if column is None:
        return opened.places(texts, option)[0], None
    places: list[Any] = []
    names: list[str] = []
    for text in texts:
        listed = opened.place_list(text, option, id_column=column)
        places += opened.checked(listed) if isinstance(opened, OpenedRoads) else [listed]
        names += listed.ids or map(str, range(len(names), len(names) + len(listed.values)))
    return places, np.array(names, object)
