"""Run the manual's "Coming from" tables against the real programs.  usage: check_peers.py [PACKAGE...]

It needs the extra `test`, the group `rivals` and, for GRASS, the command `grass`. A peer that is missing is a failure.
Circuitscape and gdistance are not on PyPI, so only our side of their rows is run.
"""

import contextlib
import doctest
import importlib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import waycount as wc

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = ("warping.md", "coming-from.md")
ROW = re.compile(r"^\| *([\w-]*) *\| `([^`]+)`[^|]*\| `([^`]+)`[^|]*\|$")
SIZE, CORNER = 30, (500_000, 4_100_600)

Names = dict[str, Any]


class Peer(NamedTuple):
    names: Names  # that both sides of its rows use
    run: Callable[[str], Any] | None
    tolerance: float = 1e-9


def rows_of(page: str) -> Iterator[tuple[str, str, str]]:
    package, is_inside = "", False
    for line in (DOCS / page).read_text("utf-8").splitlines():
        if not line.startswith("|") or line.startswith("| package | there | here |"):
            is_inside = line.startswith("|")
        elif is_inside and not line.startswith("| ---"):
            found = ROW.match(line)
            if found is None:
                raise SystemExit(f"{page} has a row that can't be run: {line}")
            package = found[1] or package
            yield package, found[2], found[3]


def defined_in(page: str) -> Names:
    """What a page's examples define, such as step patterns."""
    names: Names = {}
    text = (DOCS / page).read_text("utf-8").split("<!-- the rest needs")[0]
    with contextlib.redirect_stdout(None):
        for example in doctest.DocTestParser().get_examples(text.replace("```", "")):
            exec(example.source, names)
    return names


def in_python(names: Names, *modules: str, tolerance: float = 1e-9) -> Peer:
    theirs: Names = {}
    for module in modules:
        theirs |= vars(importlib.import_module(module))
    return Peer(names, lambda code: eval(code, theirs | names), tolerance)


def series(*features: int) -> Names:
    generator = np.random.default_rng(1)
    xs = generator.normal(size=(6, *features, 30)).cumsum(-1)
    return {"x": xs[0], "y": xs[1], "xs": xs, "r": 3, "g": 0.7, "p": 0.4, "w": 0.2, "name": "symmetricP1"}


def dtaidistance() -> Peer:
    for module in ("dtaidistance.dtw", "dtaidistance.dtw_ndim"):
        importlib.import_module(module)
    return in_python(series(), "dtaidistance")


def landscape() -> Names:
    import shapely

    generator = np.random.default_rng(1)
    cost, labels = generator.uniform(1, 9, (20, 25)).round(3), np.zeros((20, 25))
    labels[3, 4], labels[15, 20] = 1, 2
    blank = wc.Landscape(cost, transform=(SIZE, 0, CORNER[0], 0, -SIZE, CORNER[1]), crs=32610)
    rasters = {"cost.tif": cost, "resistance.asc": cost, "heights.tif": generator.uniform(0, 12, cost.shape)}
    for name, values in (rasters | {"points.asc": labels}).items():
        blank.save(name, values)
    rows, columns = np.nonzero(labels)
    points = shapely.points(CORNER[0] + SIZE * (columns + 0.5), CORNER[1] - SIZE * (rows + 0.5))
    land = wc.Landscape("cost.tif")
    names = {"land": land, "points": points, "a": points[0], "b": points[1], "size": SIZE, "theta": 0.01}
    return names | {"nodes": land.patches("points.asc")}


def grass() -> Peer:
    import rasterio

    names = landscape()
    Path("points.txt").write_text("".join(f"{point.x}|{point.y}\n" for point in names["points"]), "utf-8")
    reading = "r.in.gdal cost.tif output=cost; r.in.gdal heights.tif output=heights; g.region raster=cost"

    def run(command: str) -> Any:
        script = f"set -e; {reading}; v.in.ascii points.txt output=points; {command}"
        script += "; r.out.gdal --overwrite -cf out output=out.tif type=Float64"
        subprocess.run(
            [*shlex.split("grass --tmp-location cost.tif --exec sh -c"), script], check=True, capture_output=True
        )
        with rasterio.open("out.tif") as file:
            return file.read(1)

    return Peer(names, run, 1e-6)


def pandana() -> Peer:
    import networkx as nx
    import pandana
    import pandas as pd

    generator = np.random.default_rng(1)
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(9, 9).to_directed())
    for node, data in graph.nodes(data=True):
        data.update(x=node % 9 / 100, y=node // 9 / 100)
    for *_, data in graph.edges(data=True):
        data.update(length=1, travel_time=generator.integers(800, 3200) / 8 + 1 / 8)
    nodes, edges = pd.DataFrame(dict(graph.nodes(data=True))).T, nx.to_pandas_edgelist(graph)
    net = pandana.Network(nodes.x, nodes.y, edges.source, edges.target, edges[["travel_time"]], twoway=False)
    shops = pd.Series([7, 40, 66])
    net.set_pois("shops", 900, 1, nodes.x[shops], nodes.y[shops])
    net.set(shops, name="shops")
    names = {"net": net, "roads": wc.RoadNetwork.from_networkx(graph), "shops": shops, "a": 3, "b": 70}
    return in_python(names | {"lat": pd.Series([0.021, 0.068]), "lon": pd.Series([0.049, 0.012])}, tolerance=1e-4)


PEERS: dict[str, Callable[[], Peer]] = {
    "tslearn": lambda: in_python(series(), "tslearn.metrics", "tslearn.barycenters"),
    "dtaidistance": dtaidistance,
    "aeon": lambda: in_python(series(2), "aeon.distances"),
    "dtw-python": lambda: in_python(series(), "dtw"),
    "GRASS": grass,
    "Circuitscape": lambda: Peer(landscape(), None),
    "gdistance": lambda: Peer(landscape(), None),
    "pandana": pandana,
}


def verdict(peer: Peer, there: str, here: str, ours: Names) -> str:
    found = eval(here, ours | peer.names)
    if peer.run is None:
        return "ran here"
    expected = np.asarray(peer.run(there))
    is_same = np.shape(found) == expected.shape and np.allclose(found, expected, peer.tolerance, 1e-12)
    return "agrees" if is_same else "DIFFERS"


def main(wanted: list[str]) -> int:
    unknown = set(wanted) - PEERS.keys()
    if unknown:
        raise SystemExit(f"unknown: {', '.join(unknown)}; expected some of {', '.join(PEERS)}")
    verdicts, peers = [], {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for page in PAGES:
            ours = defined_in(page) | {name: getattr(wc, name) for name in wc.__all__}
            for package, there, here in rows_of(page):
                if package in (wanted or PEERS):
                    if package not in peers:
                        peers[package] = PEERS[package]()
                    verdicts.append(verdict(peers[package], there, here, ours))
                    print(f"{verdicts[-1]:9} {package}: {there}")
                elif package not in PEERS:
                    raise SystemExit(f"{page} names {package}, which this script doesn't know")
    return int("DIFFERS" in verdicts or not verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
