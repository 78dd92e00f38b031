"""An outward search's routes, turned to run from their beginnings."""

import numpy as np

from waycount._routes.dag import Dag
from waycount._routes.router import Sites
from waycount._routes.search import Search


def reversed_dag(dag: Dag, search: Search, seeds: Sites, ranks: Sites) -> Dag:
    """A new root leads to the seeds, in the order of their ranks.

    Vertices that lie on no place are dropped: the one that joins the far ends, and a road's seeds, whose arcs
    the root takes.
    """
    vertices, arcs = dag.tables()
    counts = np.diff(vertices["end"], prepend=0)
    kept = vertices["place"] >= 0
    firsts = np.flatnonzero(counts == 0)
    root = int(kept.sum())
    rank_of = np.zeros(len(vertices), np.int64)
    rank_of[firsts] = ranks[seeds.searchsorted(search.sites_of(vertices["node"][firsts].tolist()))]
    numbers = np.where(kept, root - np.cumsum(kept), root)
    placed = firsts[kept[firsts]]
    tails = np.append(numbers[arcs["head"]], np.full(len(placed), root))
    heads = np.append(np.repeat(np.arange(len(vertices)), counts), placed)
    moves = np.append(arcs["move"], np.full(len(placed), -1))
    order = np.lexsort((moves, rank_of[np.append(arcs["head"], placed)], tails))
    order = order[kept[heads[order]]]
    new_arcs, new_vertices = np.zeros(len(order), arcs.dtype), np.zeros(root + 1, vertices.dtype)
    new_arcs["head"], new_arcs["move"] = numbers[heads[order]], moves[order]
    new_vertices["node"] = -1
    new_vertices["place"] = np.append(vertices["place"][kept][::-1], [-1])
    new_vertices["end"] = np.cumsum(np.bincount(tails[order], minlength=root + 1))
    return Dag.of_tables(new_vertices, new_arcs)
