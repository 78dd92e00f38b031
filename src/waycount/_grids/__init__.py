"""Every form of grid, behind one interface: a shape, and bands of rows that a kernel can read."""
