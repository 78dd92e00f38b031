"""Choosing an instruction set, and the vector primitives of each."""
