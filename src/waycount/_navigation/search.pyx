"""All the cheapest routes on a grid.

A node is a cell and a state. Totals are 128-bit integers in units of 1e-18, so ties are exact.
Under forward rules the nodes are settled in the order of their cells. Otherwise this is an A*
search, keyed on the total in coarse units plus an estimate of the rest. The estimate is a little
low, so that every move raises the key, and no node can improve another that has its key.
A move lies on a cheapest route if it is tight and leads to a node that does.
"""

from libc.string cimport memset

from waycount._base.growing cimport append
from waycount._base.heap cimport Queue, free_queue, pop, push
from waycount._base.types cimport i64, intp, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport (
    wide, wide_add, wide_equal, wide_high, wide_less, wide_low, wide_of, wide_product, wide_shift_down,
)
from waycount._navigation.board cimport Board, Layout, Transition, may_leave
from waycount._routes.graph cimport ListedGraph
from waycount._rules.codes cimport WALL

import numpy as np

from waycount._navigation import units

cdef enum:
    UNSEEN
    REACHED
    SETTLED
    ON_ROUTE
    WALLED

cdef struct Search:
    Layout layout
    const i64* costs        # of each cell, in millionths; or NULL
    const i64* arrivals     # transitions by target: state s has [arrival_firsts[s], arrival_firsts[s + 1])
    const i64* arrival_firsts
    i64 unit_cost
    wide turn_cost
    wide* totals
    u8* status
    i64* order              # the nodes settled, in an order that no tight move goes against
    intp settled, start_node
    int key_shift
    intp pitch, goal_row, goal_column
    i64 per_long_side, per_short_side   # the estimate's rates, in keys
    i64 high_limit          # on a total's upper word, so that neither it nor its key can wrap
    bint overflowed
    Watch watch


cdef inline wide total_after(const Search* search, wide total, intp landing, const Transition* move) noexcept nogil:
    total = wide_add(total, wide_product(move.length, search.costs[landing] if search.costs else search.unit_cost))
    return wide_add(total, search.turn_cost) if move.turns else total


cdef inline intp cell_of(const Search* search, intp node) noexcept nogil:
    if node == search.start_node:
        return search.layout.start
    return node if search.layout.states == 1 else node // search.layout.states


cdef inline intp state_of(const Search* search, intp node, intp cell) noexcept nogil:
    return -1 if node == search.start_node else node - cell * search.layout.states


cdef inline bint is_end(const Search* search, intp node, intp cell) noexcept nogil:
    return cell == search.layout.goal and (node != search.start_node or search.layout.accepts_no_moves)


cdef inline i64 key_of(const Search* search, wide total, i64 rows_to_go, i64 columns_to_go) noexcept nogil:
    rows_to_go, columns_to_go = max(rows_to_go, -rows_to_go), max(columns_to_go, -columns_to_go)
    return (
        <i64>wide_low(wide_shift_down(total, search.key_shift))
        + search.per_long_side * max(rows_to_go, columns_to_go)
        + search.per_short_side * min(rows_to_go, columns_to_go)
    )


cdef inline int settle(Search* search, intp node, intp cell, Queue* queue) except -1 nogil:
    cdef const Layout* layout = &search.layout
    cdef intp state = state_of(search, node, cell), states = layout.states, landing, target
    cdef const Transition* move = layout.transitions + layout.firsts[state + 1]
    cdef const Transition* end = layout.transitions + layout.firsts[state + 2]
    cdef wide* totals = search.totals
    cdef u8* status = search.status
    cdef wide after, total = totals[node]
    cdef intp rows_to_go = search.goal_row - cell // search.pitch
    cdef intp columns_to_go = search.goal_column - cell % search.pitch
    status[node] = SETTLED
    search.order[search.settled] = node
    search.settled += 1
    spend(&search.watch, 4 + 4 * (end - move))
    while move < end:
        landing = cell + move.offset
        target = landing * states + move.target
        if status[target] < SETTLED:
            after = total_after(search, total, landing, move)
            if (status[target] == UNSEEN or wide_less(after, totals[target])) and may_leave(layout, cell, move):
                if -search.high_limit < wide_high(after) < search.high_limit:
                    totals[target], status[target] = after, REACHED
                    if queue != NULL:
                        push(queue, key_of(search, after, rows_to_go - move.rows, columns_to_go - move.columns), target)
                else:
                    search.overflowed = True
        move += 1
    return 0


cdef int settle_by_cell(Search* search) except -1 nogil:
    cdef intp node, states = search.layout.states
    settle(search, search.start_node, search.layout.start, NULL)
    for node in range(search.layout.start * states, (search.layout.goal + 1) * states):
        if search.status[node] == REACHED:
            settle(search, node, cell_of(search, node), NULL)
        spend(&search.watch, 1)
    return 0


cdef int settle_by_total(Search* search) except -1 nogil:
    cdef Queue queue
    cdef intp cell, node = search.start_node
    cdef i64 last_key = -1
    memset(&queue, 0, sizeof(queue))
    try:
        while node >= 0 and not 0 <= last_key < queue.key:
            if search.status[node] == REACHED:
                cell = cell_of(search, node)
                settle(search, node, cell, &queue)
                if is_end(search, node, cell):
                    last_key = queue.key
            node = pop(&queue)
    finally:
        free_queue(&queue)
    # What overflowed was dearer than the route found.
    search.overflowed &= last_key < 0
    return 0


cdef intp mark_ends(Search* search) noexcept nogil:
    """Mark the cheapest of the end nodes, and return one of them, or -1."""
    cdef const Layout* layout = &search.layout
    cdef intp node, best = -1, first = layout.goal * layout.states
    if is_end(search, search.start_node, layout.start):
        search.status[search.start_node] = ON_ROUTE
        return search.start_node
    for node in range(first, first + layout.states):
        if search.status[node] == SETTLED and (best < 0 or wide_less(search.totals[node], search.totals[best])):
            best = node
    for node in range(first, first + layout.states):
        if search.status[node] == SETTLED and wide_equal(search.totals[node], search.totals[best]):
            search.status[node] = ON_ROUTE
    return best


cdef inline bint is_tight(const Search* search, intp node, intp cell, const Transition* move) noexcept nogil:
    cdef intp landing = cell + move.offset
    cdef wide total = search.totals[landing * search.layout.states + move.target]
    return (
        wide_equal(total_after(search, search.totals[node], landing, move), total)
        and may_leave(&search.layout, cell, move)
    )


cdef intp mark_routes(Search* search, i64* numbers) except -1 nogil:
    """Mark the nodes on cheapest routes, and gather them at the end of `order`; return where they begin."""
    cdef const Layout* layout = &search.layout
    cdef const Transition* move
    cdef intp position, node, cell, state, index, source, first = search.settled
    for position in range(search.settled - 1, -1, -1):
        node = search.order[position]
        spend(&search.watch, 1)
        if search.status[node] != ON_ROUTE:
            continue
        first -= 1
        search.order[first], numbers[node] = node, first
        if node == search.start_node:
            break
        cell = cell_of(search, node)
        state = state_of(search, node, cell)
        for index in range(search.arrival_firsts[state], search.arrival_firsts[state + 1]):
            move = &layout.transitions[search.arrivals[index]]
            source = (cell - move.offset) * layout.states + move.source
            if move.source < 0:
                if cell - move.offset != layout.start:
                    continue
                source = search.start_node
            if search.status[source] == SETTLED and is_tight(search, source, cell - move.offset, move):
                search.status[source] = ON_ROUTE
        spend(&search.watch, 4 * (search.arrival_firsts[state + 1] - search.arrival_firsts[state]))
    return first


cdef int write_graph(Search* search, i64* numbers, ListedGraph graph) except -1 nogil:
    cdef const Layout* layout = &search.layout
    cdef const Transition* move
    cdef intp position, node, cell, state, index, target, first = mark_routes(search, numbers)
    for position in range(first, search.settled):
        node = search.order[position]
        cell = cell_of(search, node)
        state = state_of(search, node, cell)
        for index in range(layout.firsts[state + 1], layout.firsts[state + 2]):
            move = &layout.transitions[index]
            target = (cell + move.offset) * layout.states + move.target
            if search.status[target] == ON_ROUTE and is_tight(search, node, cell, move):
                append(&graph.successors, numbers[target] - first)
        graph.close_node(cell)
        spend(&search.watch, 8 + 4 * (layout.firsts[state + 2] - layout.firsts[state + 1]))
    return 0


cdef int mark_walls(Search* search) except -1 nogil:
    """One test of a node's status then covers both walls and settled nodes."""
    cdef const u8* cells = search.layout.cells
    cdef u8* status = search.status
    cdef intp first, cell, states = search.layout.states, size = search.layout.size
    for first in range(0, size, 4096):
        if states == 1:
            for cell in range(first, min(first + 4096, size)):
                status[cell] = WALLED if cells[cell] == WALL else UNSEEN
        else:
            for cell in range(first, min(first + 4096, size)):
                memset(status + cell * states, WALLED if cells[cell] == WALL else UNSEEN, states)
        spend(&search.watch, 1024 * states)
    return 0


def cheapest_routes(Board board not None, moves, const i64[::1] costs, i64 turn_cost, intp pitch, keys):
    """Return the graph of the cheapest routes, and their total in units of 1e-18 or None.

    `keys` is the shift from totals to keys and the estimate's two rates, or None under forward rules.
    Raises OverflowError if the totals don't fit.
    """
    cdef Search search
    cdef ListedGraph graph = ListedGraph()
    cdef intp best = -1, nodes = board.layout.size * board.layout.states + 1
    cdef const i64[::1] arrivals = moves.arrivals, arrival_firsts = moves.arrival_firsts
    cdef i64[::1] totals = np.empty(2 * nodes, np.int64), order = np.empty(nodes, np.int64)
    cdef i64[::1] numbers = np.empty(nodes, np.int64)
    cdef u8[::1] status = np.empty(nodes, np.uint8)
    cdef bint forward = keys is None
    memset(&search, 0, sizeof(search))
    search.layout, search.watch = board.layout, new_watch()
    search.costs = &costs[0] if costs is not None else NULL
    search.arrivals, search.arrival_firsts = &arrivals[0], &arrival_firsts[0]
    search.turn_cost = wide_product(turn_cost, units.LENGTH_UNITS)
    search.unit_cost = units.COST_UNITS
    search.totals, search.order, search.status = <wide*>&totals[0], &order[0], &status[0]
    search.key_shift, search.per_long_side, search.per_short_side = keys or (63, 0, 0)
    search.high_limit = <i64>1 << min(search.key_shift - 2, 61)
    search.pitch, search.goal_row, search.goal_column = pitch, board.layout.goal // pitch, board.layout.goal % pitch
    search.start_node = nodes - 1
    search.totals[search.start_node], search.status[search.start_node] = wide_of(0), REACHED
    if board.layout.cells[board.layout.start] == WALL or board.layout.cells[board.layout.goal] == WALL:
        return graph, None
    with nogil:
        mark_walls(&search)
        if forward:
            settle_by_cell(&search)
        else:
            settle_by_total(&search)
        best = mark_ends(&search)
        if best >= 0:
            write_graph(&search, &numbers[0], graph)
    if search.overflowed:
        raise OverflowError
    if best < 0:
        return graph, None
    return graph, (<object>wide_high(search.totals[best]) << 64) + wide_low(search.totals[best])
