"""Loops over a map's links. A link is two arcs, there and back, that cost or conduct the same."""

from cpython.ref cimport PyObject
from libc.math cimport fabs, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.carver cimport allocate
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

cdef enum:
    LANES = 8           # as in _sparse/solving.pxd
    LINKS_AT_ONCE = 64


cdef inline intp arcs_like(
    const i64* firsts, const i32* heads, const double* costs, intp tail, intp head, double cost
) noexcept nogil:
    cdef intp arc, count = 0
    for arc in range(firsts[tail], firsts[tail + 1]):
        count += (heads[arc] == head) & (costs[arc] == cost)
    return count


def has_only_links(arcs):
    """Whether each arc has its own way back, at the same cost."""
    cdef const i64[::1] firsts = arcs.firsts
    cdef const i32[::1] heads = arcs.heads
    cdef const double[::1] costs = arcs.costs
    cdef intp node, arc, there, back
    cdef i64 unmatched = 0      # the arcs to earlier nodes, less those to later ones
    cdef Watch watch = new_watch()
    with nogil:
        for node in range(firsts.shape[0] - 1):
            for arc in range(firsts[node], firsts[node + 1]):
                unmatched += (heads[arc] < node) - (heads[arc] > node)
                if heads[arc] > node:
                    there = arcs_like(&firsts[0], &heads[0], &costs[0], node, heads[arc], costs[arc])
                    back = arcs_like(&firsts[0], &heads[0], &costs[0], heads[arc], node, costs[arc])
                    if there != back:
                        with gil:
                            return False
            spend(&watch, 64)
    return unmatched == 0


cdef inline double shape_factor(
    double xx, double yy, double xy, intp down, intp right, bint has_diagonals
) noexcept nogil:
    """What a link conducts on ground of resistance 1, so that all the links together give the ground's tensor.

    With diagonals, squares then have 1 for a side and 1 / sqrt(2) for a corner.
    """
    if not has_diagonals:
        return yy if down else xx
    cdef double total = 1 + sqrt(2), corners = max(sqrt(2) * min(xx, yy), total * fabs(xy))
    if down and right:
        return (corners + down * right * total * xy) / 2
    return total * (yy if down else xx) - corners


def conductances(
    arcs, const i32[:, ::1] cells not None, const double[::1] resistances not None,
    const double[:, :, :] tensors not None, bint has_diagonals, bint averages_conductance,
):
    """Of each arc, from each node's cell and resistance. `tensors` is `[row, column]` of xx, yy and xy."""
    cdef const i64[::1] firsts = arcs.firsts
    cdef const i32[::1] heads = arcs.heads
    cdef double[::1] found = np.empty(heads.shape[0])
    cdef bint is_even = tensors.strides[0] == 0 and tensors.strides[1] == 0
    cdef double[3][3] even
    cdef double[3] mean
    cdef double factor, here, there
    cdef intp node, arc, head, down, right, part
    cdef Watch watch = new_watch()
    for down in range(3):
        for right in range(3):
            even[down][right] = shape_factor(
                tensors[0, 0, 0], tensors[0, 0, 1], tensors[0, 0, 2], down - 1, right - 1, has_diagonals
            )
    with nogil:
        for node in range(cells.shape[0]):
            for arc in range(firsts[node], firsts[node + 1]):
                head = heads[arc]
                down, right = cells[head, 0] - cells[node, 0], cells[head, 1] - cells[node, 1]
                if right > 1 or right < -1:     # across a world's seam
                    right = -1 if right > 0 else 1
                factor = even[down + 1][right + 1]
                if not is_even:
                    for part in range(3):
                        here = tensors[cells[node, 0], cells[node, 1], part]
                        mean[part] = (here + tensors[cells[head, 0], cells[head, 1], part]) / 2
                    factor = shape_factor(mean[0], mean[1], mean[2], down, right, has_diagonals)
                here, there = resistances[node], resistances[head]
                if averages_conductance:
                    found[arc] = factor * (here + there) / (2 * here * there)
                else:
                    found[arc] = factor * 2 / (here + there)
            spend(&watch, 32)
    return found.base


def take_outflow(arcs, const double[::1] weights not None, const double[:, ::1] volts not None, double[:, ::1] left):
    """Take from `left` the current that leaves each node. It is summed from drops, which no high voltage blurs."""
    cdef const i64[::1] firsts = arcs.firsts
    cdef const i32[::1] heads = arcs.heads
    cdef intp node, arc, lane
    cdef Watch watch = new_watch()
    with nogil:
        for node in range(volts.shape[0]):
            for arc in range(firsts[node], firsts[node + 1]):
                for lane in range(LANES):
                    left[node, lane] -= weights[arc] * (volts[node, lane] - volts[heads[arc], lane])
            spend(&watch, 32)


cdef struct VoltSheet:      # voltages, or a correction to them
    const double* volts
    intp first          # its first lane's place


cdef struct Links:      # a few at a time, so that the loop over them is a vector one
    i32 tails[LINKS_AT_ONCE]
    i32 heads[LINKS_AT_ONCE]
    double weights[LINKS_AT_ONCE]
    intp count


cdef void add_links(
    const Links* links, const VoltSheet* sheets, intp sheet_count, const i64* pairs, intp pair_count, double* drops,
    intp places, double* currents,
) noexcept nogil:
    cdef double[LINKS_AT_ONCE] sums
    cdef const double* one
    cdef const double* other
    cdef intp index, link, lane
    memset(drops, 0, places * LINKS_AT_ONCE * sizeof(double))
    memset(sums, 0, sizeof(sums))
    for index in range(sheet_count):
        for link in range(links.count):
            one = sheets[index].volts + <intp>links.tails[link] * LANES
            other = sheets[index].volts + <intp>links.heads[link] * LANES
            for lane in range(LANES):
                drops[(sheets[index].first + lane) * LINKS_AT_ONCE + link] += one[lane] - other[lane]
    for index in range(pair_count):
        one, other = drops + pairs[2 * index] * LINKS_AT_ONCE, drops + pairs[2 * index + 1] * LINKS_AT_ONCE
        for link in range(LINKS_AT_ONCE):
            sums[link] += fabs(one[link] - other[link])
    for link in range(links.count):
        currents[links.tails[link]] += sums[link] * links.weights[link] / 2
        currents[links.heads[link]] += sums[link] * links.weights[link] / 2


def add_currents(
    arcs, const double[::1] weights not None, list volts not None, const i64[:, ::1] pairs not None, intp first,
    intp end, double[::1] currents not None, on_poll,
):
    """For the links from the nodes `first` up to `end` to later ones, add half their current to both ends.

    `volts` has, for each LANES places, a list of arrays `[node, lane]` whose sum is the voltage of an ampere from
    each. A pair's drops are the difference of two of those.
    """
    cdef const i64[::1] firsts = arcs.firsts
    cdef const i32[::1] heads = arcs.heads
    cdef const double[:, ::1] sheet
    cdef intp node, arc, count = 0, places = LANES * len(volts)
    cdef double[::1] drops = np.empty(places * LINKS_AT_ONCE)
    cdef Links links
    cdef Watch watch = new_watch()
    cdef VoltSheet* sheets = <VoltSheet*>allocate(sum(map(len, volts)) * sizeof(VoltSheet))
    watch.on_poll, links.count = <PyObject*>on_poll, 0
    try:
        for number, layers in enumerate(volts):
            for sheet in layers:
                sheets[count] = VoltSheet(&sheet[0, 0], LANES * number)
                count += 1
        with nogil:
            for node in range(first, end):
                for arc in range(firsts[node], firsts[node + 1]):
                    links.tails[links.count], links.heads[links.count] = <i32>node, heads[arc]
                    links.weights[links.count] = weights[arc]
                    links.count += heads[arc] > node
                    if links.count == LINKS_AT_ONCE:
                        add_links(&links, sheets, count, &pairs[0, 0], pairs.shape[0], &drops[0], places, &currents[0])
                        links.count = 0
                spend(&watch, 32 + pairs.shape[0])
            add_links(&links, sheets, count, &pairs[0, 0], pairs.shape[0], &drops[0], places, &currents[0])
    finally:
        free(sheets)
