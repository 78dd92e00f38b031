"""A state graph written out as arcs. Only the nodes that some trip can reach are kept."""

from libc.math cimport ldexp

from waycount._base.types cimport i32, i64, intp, u64
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport wide, wide_add, wide_high, wide_low, wide_product
from waycount._grid_search.state_graph cimport (
    Link, StateGraph, StateGraphView, cell_of, is_allowed, length_of, links_of, node_at,
)
from waycount._rules.codes cimport WALL

import numpy as np

from waycount._base.memory import require_memory
from waycount._routes.arc_list import ArcList, ExactPrices

cdef enum:
    UNREACHED = -1
    BYTES_PER_ARC = 12
    BYTES_PER_NODE = 16


cdef inline double cost_of(const StateGraphView* view, intp cell, const Link* link) noexcept nogil:
    cdef double price = <double>length_of(view, cell, link)
    cdef double charge
    cdef intp index
    if view.costs != NULL:
        charge = <double>view.costs[cell + link.offset] + (<double>view.costs[cell] if view.mean else 0)
        for index in range(link.first_crossed, link.end_clear):
            charge += <double>view.costs[cell + view.clears[index]]
        price *= charge
    return (price + <double>link.turn * <double>view.turn_scale) / view.scale


cdef inline void split_price(
    const StateGraphView* view, intp cell, const Link* link, double* high, double* low
) noexcept nogil:
    cdef i64 length = length_of(view, cell, link)
    cdef wide price = wide_product(link.turn, view.turn_scale)
    price = wide_add(price, wide_product(length, 1 if view.costs == NULL else view.costs[cell + link.offset]))
    if view.mean:
        price = wide_add(price, wide_product(length, view.costs[cell]))
    cdef intp index
    if view.crosses:
        for index in range(link.first_crossed, link.end_clear):
            price = wide_add(price, wide_product(length, view.costs[cell + view.clears[index]]))
    # Three parts that a float holds exactly.
    cdef u64 top = <u64>wide_high(price), bottom = wide_low(price)
    cdef double first = ldexp(<double>(top >> 16), 80), third = <double>(bottom << 24 >> 24)
    cdef double second = ldexp(<double>((top & 0xffff) << 24 | bottom >> 40), 40)
    high[0] = first + second + third
    low[0] = first - high[0] + second + third


cdef i64 flood(const StateGraphView* view, i32* numbers, i32* stack) except -1 nogil:
    """Give 0 to each node that is reached from an open cell, and return how many arcs leave those."""
    cdef const Link* link
    cdef const Link* end
    cdef intp start, cell, state, head, size = 0
    cdef i64 arcs = 0
    cdef Watch watch = new_watch()
    for start in range(view.size):
        if view.cells[start] != WALL:
            stack[size] = <i32>node_at(view, start, 0)
            numbers[stack[size]] = 0
            size += 1
    while size:
        size -= 1
        cell = cell_of(view, stack[size], &state)
        link = links_of(view, &view.forward, cell, state, &end)
        spend(&watch, 4 + 4 * (end - link))
        while link < end:
            if is_allowed(view, cell, link):
                arcs += 1
                head = node_at(view, cell + link.offset, link.state)
                if numbers[head] == UNREACHED:
                    numbers[head] = 0
                    stack[size] = <i32>head
                    size += 1
            link += 1
    return arcs


cdef intp number(const StateGraphView* view, i32* numbers, i32* nodes, intp count, bint starts) noexcept nogil:
    """Number from `count` on the reached nodes that are only starts, or else the others. Return the new count."""
    cdef intp node
    cdef bint is_start
    for node in range(view.nodes):
        is_start = not view.compact and node % view.states == 0
        if is_start == starts and numbers[node] != UNREACHED:
            numbers[node] = <i32>count
            nodes[count] = <i32>node
            count += 1
    return count


def list_prices(StateGraph graph not None, arcs):
    """For the arcs that `list_arcs` gave. They are listed again, since few callers need this."""
    require_memory(28 * len(arcs.heads), "the exact costs of this map's moves", "a smaller map needs less")
    lows = np.empty(len(arcs.heads))
    return ExactPrices(list_arcs(graph, lows).costs, lows, 1 / graph.view.scale)


def list_arcs(StateGraph graph not None, double[::1] lows = None):
    """With `lows`, the costs are the high parts of exact prices."""
    cdef bint is_exact = lows is not None
    cdef const StateGraphView* view = &graph.view
    cdef i32[::1] numbers = np.full(view.nodes, UNREACHED, np.int32), nodes = np.empty(view.nodes, np.int32)
    cdef const Link* link
    cdef const Link* end
    cdef intp inner, count, node, cell, state
    cdef i64 arc = 0, arcs
    cdef Watch watch = new_watch()
    with nogil:
        arcs = flood(view, &numbers[0], &nodes[0])
        inner = number(view, &numbers[0], &nodes[0], 0, False)
        count = number(view, &numbers[0], &nodes[0], inner, True)
    require_memory(
        BYTES_PER_ARC * arcs + BYTES_PER_NODE * count + 8 * view.nodes + 4 * view.size,
        f"a list of this map's {arcs:,} moves", "a smaller map, or one with fewer states, needs less",
    )
    cdef i64[::1] firsts = np.zeros(count + 1, np.int64)
    cdef i32[::1] heads = np.empty(arcs, np.int32), places = np.empty(count, np.int32)
    cdef i32[::1] starts = np.full(view.size, -1, np.int32)
    cdef double[::1] costs = np.empty(arcs)
    with nogil:
        for node in range(count):
            cell = cell_of(view, nodes[node], &state)
            places[node] = <i32>cell
            if state == 0:
                starts[cell] = <i32>node
            link = links_of(view, &view.forward, cell, state, &end)
            spend(&watch, 4 + 8 * (end - link))
            while link < end:
                if is_allowed(view, cell, link):
                    heads[arc] = numbers[node_at(view, cell + link.offset, link.state)]
                    if is_exact:
                        split_price(view, cell, link, &costs[arc], &lows[arc])
                    else:
                        costs[arc] = cost_of(view, cell, link)
                    arc += 1
                link += 1
            firsts[node + 1] = arc
    cells = places.base
    return ArcList(firsts.base, heads.base, costs.base, cells, cells, starts.base, inner)
