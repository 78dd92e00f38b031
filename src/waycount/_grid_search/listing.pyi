import numpy as np
from numpy.typing import NDArray

from waycount._grid_search.state_graph import StateGraph
from waycount._routes.arc_list import ArcList, ExactPrices

def list_prices(graph: StateGraph, arcs: ArcList) -> ExactPrices: ...
def list_arcs(graph: StateGraph, lows: NDArray[np.float64] | None = None) -> ArcList: ...
