"""Routes on grids: all of them, and the cheapest."""
