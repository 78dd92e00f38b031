"""Every weighted call under forward rules: sums, shares, the best route and the set of all routes."""
