"""Saved and pickled networks."""
