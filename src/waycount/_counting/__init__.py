"""Counts: the sweep and its driver, batches and sparse grids."""
