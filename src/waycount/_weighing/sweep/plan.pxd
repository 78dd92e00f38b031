# The table that plan.py writes: a WeighingPlan, and then its Nodes, NodeTerms and Probes.

from waycount._base.types cimport i64

cdef struct WeighingPlan:
    i64 node_count, term_count, probe_count, mask_count, result, result_is_rare, outward, goes_left, skew
    i64 depth           # the longest delay
    i64 rise, overshoot     # rows that a term may read before a front's first, and after its last
    i64 steepness       # the most rows that a route passes for each front
    i64 down_rows, down_columns, right_rows, right_columns  # the sweep's two axes, as the caller's steps
    i64 common_layers[3]    # of right, down and diagonal, if the rules are just some of those; else -1

cdef struct Node:
    i64 weight, first_term, end_term, is_seed, masked

cdef struct NodeTerm:
    i64 source, rise, run, delay, mask
    i64 move, rows, columns     # its number and its step, as the caller knows them

cdef struct Probe:
    i64 mask, row, column, code
