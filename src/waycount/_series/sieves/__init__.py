"""The kernels that spare most warpings. They are built once for each instruction set."""
