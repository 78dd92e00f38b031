from waycount._grid_search.state_graph import StateGraph
from waycount._routes.arc_list import ArcList

def list_arcs(graph: StateGraph) -> ArcList: ...
