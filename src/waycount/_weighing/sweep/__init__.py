"""The weighted sweep's source: which cells, their weights, how routes combine, and what comes out."""
