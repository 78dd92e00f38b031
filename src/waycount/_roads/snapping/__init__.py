"""From latitudes and longitudes to junctions, and to spots on roads."""
