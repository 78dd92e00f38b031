"""Sets of routes, whether on a grid or on roads."""
