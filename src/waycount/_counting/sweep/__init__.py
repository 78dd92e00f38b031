"""The source of the sweep. Each `sweep_*.pyx` beside this folder builds it for one instruction set."""
