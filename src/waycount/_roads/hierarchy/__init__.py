"""What `prepare` computes, and the sweeps that use it."""
