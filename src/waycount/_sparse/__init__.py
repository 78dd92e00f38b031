"""Sparse graphs and matrices. Nothing here knows of maps."""
