"""What every other folder uses: errors, checks, limits, threads, and the kernels' small types."""
