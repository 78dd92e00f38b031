"""Warping two series: a thin layer on the weighted sweep."""
