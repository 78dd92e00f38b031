"""Sums over all walks, and circuits: one sparse linear system on the arcs of any map."""
