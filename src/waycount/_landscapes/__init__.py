"""Grids that know where they lie: lengths on the ground, and shapes as places."""
