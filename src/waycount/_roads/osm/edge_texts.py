"""One `highway` and one `name` for each edge, though it may follow several ways."""

import numpy as np
from numpy.typing import NDArray

from waycount._roads.osm.chains import Chains
from waycount._roads.osm.extract import Ways
from waycount._roads.osm.pieces import Pieces
from waycount._roads.street_data import UNSNAPPABLE, Texts


def highways_and_names(ways: Ways, pieces: Pieces, chains: Chains) -> tuple[Texts, Texts]:
    """Those of the most metres. But any motorway or ferry comes first, and any name before none."""
    drawn = np.append(pieces.stroke_pieces, pieces.stroke_pieces ^ 1)
    is_open = chains.edges[drawn] >= 0
    drawn = drawn[is_open]
    owners = np.tile(pieces.stroke_owners, 2)[is_open]
    edges = chains.edges[drawn]
    runs = np.flatnonzero(np.append([True], (edges[1:] != edges[:-1]) | (owners[1:] != owners[:-1])))
    edges = edges[runs]
    owners = owners[runs]
    metres = np.add.reduceat(pieces.metres[drawn], runs)

    def longest(of_ways: Texts, preferred: NDArray[np.bool_]) -> Texts:
        count = len(of_ways.texts)
        pairs, numbers = np.unique(edges * count + of_ways.codes[owners], return_inverse=True)
        pair_edges, codes = np.divmod(pairs, count)
        order = np.lexsort((np.bincount(numbers, metres), preferred[codes], pair_edges))
        lasts = np.cumsum(np.bincount(pair_edges)) - 1
        return Texts(of_ways.texts, codes[order[lasts]].astype(np.int32))

    return (
        longest(ways.highways, np.array([text in UNSNAPPABLE for text in ways.highways.texts])),
        longest(ways.names, np.array([text != "" for text in ways.names.texts])),
    )
