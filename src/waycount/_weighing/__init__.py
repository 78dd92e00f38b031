"""Weighted sums over routes and their gradients: logs, log tables, shares, and batches of them."""
