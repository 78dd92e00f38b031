"""The least costs in a state graph, from its seeds outward or toward them. Totals are integers, so ties are exact.

The queue's keys are totals in coarse units, of which every move gains one at least. So no node can improve
another that has its key, and the order within a bucket doesn't matter. Aimed at one site, a key also holds an
estimate of the rest (A*), low enough to keep that true. Under forward rules, cells can instead be settled in
their order, and then costs may have any sign.

Labels are zero except during a search, which clears only those that it touched.
"""

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.growing cimport List
from waycount._base.heap cimport LEVELS, Queue, free_queue, push, take_any, take_least
from waycount._base.platform cimport wc_prefetch
from waycount._base.types cimport i32, i64, intp, u32, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._base.wide cimport lowest_bit, wide, wide_add, wide_less, wide_pair, wide_sub
from waycount._grid_search.state_graph cimport (
    MASK_MOVES, NARROW_MOVES, Link, Mask, Side, StateGraph, StateGraphView, cell_of, has_states, is_allowed, length_of,
    links_of, measured, node_at,
)
from waycount._grid_search.totals cimport (
    Total, added, difference, is_less, is_reached, is_same, key_of, product, ratio, seed_label, whole,
)
from waycount._routes.search cimport Arc, Search
from waycount._rules.codes cimport WALL

import numpy as np

cdef enum:
    BATCH = 128
    NODES_AHEAD = 6
    CACHED_NODES = 1 << 17
    TRIM_AFTER = 1 << 15    # nodes

cdef struct Run:
    StateGraphView* view
    const Side* away        # from the seeds
    const Side* back
    bint outward, efficient, aimed, overflowed
    int shift
    i64 per_long_side, per_short_side   # the estimate's rates, in keys
    i64 other_per_long, other_per_short     # those of a second estimate, or 0
    intp aim_row, aim_column
    wide lowest, highest    # bounds on a wide label, so that neither it nor its key can wrap
    Queue* queue            # NULL in the order of cells
    i32* order
    intp settled
    bint forgets            # the order is begun again and again, so that little of its memory is touched
    Watch watch


cdef inline Total move_price(
    Total* kind, const StateGraphView* view, i64 length, intp landing, intp other
) noexcept nogil:
    if view.costs == NULL:
        return whole(kind, length)
    if view.mean:
        return added(product(kind, length, view.costs[landing]), product(kind, length, view.costs[other]))
    return product(kind, length, view.costs[landing])


cdef inline Total link_price(Total* kind, const StateGraphView* view, intp cell, const Link* link) noexcept nogil:
    cdef i64 length = length_of(view, cell, link)
    cdef Total price = move_price(kind, view, length, cell + link.offset - link.left, cell + link.left)
    cdef intp index
    if view.crosses:
        for index in range(link.first_crossed, link.end_clear):
            price = added(price, product(kind, length, view.costs[cell + link.left + view.clears[index]]))
    return added(price, product(kind, link.turn, view.turn_scale))


cdef struct Around:     # a cell whose moves are read from its mask
    const StateGraphView* view
    const Side* side
    intp cell
    const i64* lengths


cdef inline int most_moves(const Mask* masks) noexcept nogil:
    return NARROW_MOVES if Mask is u8 else MASK_MOVES


cdef inline Around around(
    const Mask* masks, const StateGraphView* view, const Side* side, intp cell, i64* room
) noexcept nogil:
    """`room` takes the lengths of the moves, if they vary."""
    cdef intp move
    if view.rulers == NULL:
        return Around(view, side, cell, &view.lengths[0])
    memset(room, 0, most_moves(masks) * sizeof(i64))
    for move in range(view.states - 1):
        room[move] = measured(view, move, cell if side.is_backward else cell + side.offsets[move])
    return Around(view, side, cell, room)


cdef inline Total masked_price(Total* kind, const Mask* masks, Around at, int move, bint costed) noexcept nogil:
    if not costed:
        return whole(kind, at.lengths[move])
    cdef const i64* costs = at.view.costs + at.cell
    cdef i64 charge = (costs[0] & at.side.charged_here) + (costs[at.side.offsets[move]] & at.side.charged_there)
    cdef const i64* crossed = at.side.crossed[move]
    if Mask is not u8:
        if crossed[0]:
            charge += costs[crossed[0]] + (costs[crossed[1]] if crossed[1] else 0)
    return product(kind, at.lengths[move], charge)


cdef inline u32 compare_around(
    Total* labels, const Mask* masks, Around at, int moves, bint costed, bint tight
) noexcept nogil:
    """The moves that would improve a neighbour, or those that are `tight` toward one. No branch depends on a label."""
    cdef Total price, there, label = labels[at.cell]
    cdef u32 found = 0
    cdef int move
    for move in range(moves):
        price, there = masked_price(labels, masks, at, move, costed), labels[at.cell + at.side.offsets[move]]
        found |= <u32>(is_same(added(there, price), label) if tight else is_less(added(label, price), there)) << move
    return found


cdef inline u32 moves_around(Total* labels, const Mask* masks, Around at, bint tight) noexcept nogil:
    # With constant arguments the loop unrolls. The offsets of moves that the rules lack are 0.
    if at.view.costs != NULL and at.view.states <= 5:
        return compare_around(labels, masks, at, 4, True, tight)
    if at.view.costs != NULL:
        return compare_around(labels, masks, at, most_moves(masks), True, tight)
    if at.view.states <= 5:
        return compare_around(labels, masks, at, 4, False, tight)
    return compare_around(labels, masks, at, most_moves(masks), False, tight)


cdef inline void prefetch_labels(
    Total* labels, const Mask* masks, const StateGraphView* view, intp node
) noexcept nogil:
    cdef intp row, reach = 1 if Mask is u8 else 2
    for row in range(-reach, reach + 1):
        wc_prefetch(<size_t>labels + (node + row * view.pitch) * sizeof(Total))
    wc_prefetch(<size_t>masks + node * sizeof(Mask))


cdef inline void prefetch_around(
    Total* labels, const Mask* masks, const StateGraphView* view, const Side* side, intp node
) noexcept nogil:
    cdef intp row, column, cell, reach = 1 if Mask is u8 else 2
    prefetch_labels(labels, masks, view, node)
    for row in range(-reach, reach + 1):
        cell = node + row * view.pitch
        wc_prefetch(<size_t>view.costs + cell * sizeof(i64))
        if view.measure_bytes and not side.is_backward:
            for column in range(-reach, reach + 1):
                wc_prefetch(<size_t>view.measures + (cell + column) * view.measure_bytes)
    wc_prefetch(<size_t>view.measures + node * view.measure_bytes)


cdef inline u32 mask_of(const Mask* masks, const StateGraphView* view, intp node) noexcept nogil:
    return masks[node] if masks != NULL and node < view.size else 0


cdef inline i64 estimate(const Run* run, intp cell) noexcept nogil:
    if not run.aimed:
        return 0
    cdef i64 row = <u32>cell // <u32>run.view.pitch
    cdef i64 rows = row - run.aim_row, columns = cell - row * run.view.pitch - run.aim_column
    rows, columns = max(rows, -rows), max(columns, -columns)
    rows, columns = max(rows, columns), min(rows, columns)
    cdef i64 keys = run.per_long_side * rows + run.per_short_side * columns
    if run.other_per_long:
        return max(keys, run.other_per_long * rows + run.other_per_short * columns)
    return keys


cdef void bound_labels(Run* run, int bits) noexcept nogil:
    cdef wide most = wide_pair(<u64>1 << bits, 0) if bits < 64 else wide_pair(0, <u64>1 << (bits - 64))
    run.lowest, run.highest = wide_sub(seed_label(&most), most), wide_add(seed_label(&most), most)


cdef inline int improve(Total* labels, Run* run, intp node, intp cell, Total label) except -1 nogil:
    cdef Total old = labels[node]
    cdef i64 key
    if Total is wide:
        if not (wide_less(label, run.highest) and wide_less(run.lowest, label)):
            run.overflowed = True
            return 0
    labels[node] = label
    if run.queue != NULL:
        key = key_of(label, run.shift)
        if not is_reached(old) or key != key_of(old, run.shift):
            push(run.queue, key + estimate(run, cell), node)
    return 0


cdef inline int settle(Total* labels, Run* run, intp node, intp cell, intp state) except -1 nogil:
    if run.view.is_broad:
        return settle_node(labels, <const uint16_t*>run.away.masks, run, node, cell, state)
    return settle_node(labels, <const u8*>run.away.masks, run, node, cell, state)


cdef inline int settle_node(
    Total* labels, const Mask* masks, Run* run, intp node, intp cell, intp state
) except -1 nogil:
    cdef const StateGraphView* view = run.view
    cdef const Side* side = run.away
    cdef const Link* link
    cdef const Link* end
    cdef Total after, label = labels[node]
    cdef u32 mask = mask_of(masks, view, node)
    cdef intp target
    cdef int move
    if mask == 0:
        link = links_of(view, side, cell, state, &end)
        run.watch.budget -= 4 * (end - link)
        while link < end:
            if view.cells[cell + link.offset] != WALL:
                target = node_at(view, cell + link.offset, link.state)
                after = added(label, link_price(labels, view, cell, link))
                if is_less(after, labels[target]) and is_allowed(view, cell, link):
                    improve(labels, run, target, cell + link.offset, after)
            link += 1
        return 0
    cdef i64 room[MASK_MOVES]
    cdef Around at = around(masks, view, side, cell, room)
    mask &= moves_around(labels, masks, at, False)
    while mask:
        move, mask = lowest_bit(mask), mask & (mask - 1)
        target = cell + side.offsets[move]
        after = added(label, masked_price(labels, masks, at, move, view.costs != NULL))
        if is_less(after, labels[target]):  # two moves may share a step
            improve(labels, run, target, target, after)
    return 0


cdef inline int settle_together(
    Total* labels, const Mask* masks, Run* run, const i32* nodes, intp count
) except -1 nogil:
    """On uneven ground no branch can be foreseen, so the improvements of several nodes are first listed without any."""
    cdef const StateGraphView* view = run.view
    cdef const Side* side = run.away
    cdef i64 room[MASK_MOVES]
    cdef i32 targets[BATCH * MASK_MOVES + 1]
    cdef Total offers[BATCH * MASK_MOVES + 1]
    cdef Total label
    cdef Around at
    cdef intp index, cell, state, target, listed = 0
    cdef u32 mask
    cdef int move
    for index in range(count):
        if index + 4 < count:
            prefetch_around(labels, masks, view, side, nodes[index + 4])
        mask = mask_of(masks, view, nodes[index])
        if mask == 0:
            cell = cell_of(view, nodes[index], &state)
            settle_node(labels, masks, run, nodes[index], cell, state)
            continue
        at = around(masks, view, side, nodes[index], room)
        label = labels[nodes[index]]
        for move in range(most_moves(masks) if view.states > 5 else 4):
            target = at.cell + side.offsets[move]
            targets[listed] = <i32>target
            offers[listed] = added(label, masked_price(labels, masks, at, move, view.costs != NULL))
            listed += is_less(offers[listed], labels[target]) & (mask >> move)
    for index in range(listed):
        if is_less(offers[index], labels[targets[index]]):
            improve(labels, run, targets[index], targets[index], offers[index])
    return 0


cdef inline intp states_at(const StateGraphView* view, intp cell, bint at_goal, intp* first) noexcept nogil:
    """Routes begin, or end, in the states from `first` up to the one returned."""
    first[0] = at_goal and not view.accepts_no_moves
    if view.cells[cell] == WALL:
        return 0
    return view.states if at_goal and has_states(view, cell) else 1


cdef inline Total least_at(Total* labels, const Run* run, intp cell) noexcept nogil:
    cdef Total label, least = whole(labels, 0)
    cdef intp state, first, end = states_at(run.view, cell, run.outward, &first)
    for state in range(first, end):
        label = labels[node_at(run.view, cell, state)]
        if is_less(label, least):
            least = label
    return least


cdef int sow(Total* labels, Run* run, const i64[::1] seeds) except -1 nogil:
    cdef intp index, state, first, end, node
    for index in range(seeds.shape[0]):
        end = states_at(run.view, seeds[index], not run.outward, &first)
        for state in range(first, end):
            node = node_at(run.view, seeds[index], state)
            if not is_reached(labels[node]):
                improve(labels, run, node, seeds[index], seed_label(labels))
        spend(&run.watch, 8 * end)
    return 0


cdef void trim(Queue* queue) noexcept nogil:
    """Each bucket would otherwise keep room for a whole front."""
    cdef List* bucket
    cdef int level, digit
    for level in range(1, LEVELS):
        for digit in range(64):
            bucket = &queue.buckets[level][digit]
            if bucket.room and bucket.size == 0:
                free(bucket.items)
                memset(bucket, 0, sizeof(List))


cdef int settle_by_key(Total* labels, Run* run, const i64* sites, intp wanted, i64 last_key) except -1 nogil:
    if run.view.is_broad:
        return settle_buckets(labels, <const uint16_t*>run.away.masks, run, sites, wanted, last_key)
    return settle_buckets(labels, <const u8*>run.away.masks, run, sites, wanted, last_key)


cdef int settle_buckets(
    Total* labels, const Mask* masks, Run* shared, const i64* sites, intp wanted, i64 last_key
) except -1 nogil:
    """Go on until `wanted` sites are final, or for ever if it is -1, but not past `last_key`."""
    cdef Run copy = shared[0]   # which no store to a label can be thought to change
    cdef StateGraphView view = shared.view[0]
    cdef Side side = shared.away[0]
    cdef Run* run = &copy
    cdef List bucket
    cdef Total least
    cdef intp index, first, node, cell, state, final = 0
    cdef bint is_uneven = side.masks != NULL and (view.costs != NULL or view.rulers != NULL)
    cdef bint is_large = side.masks != NULL and view.nodes > CACHED_NODES
    copy.view, copy.away = &view, &side
    while take_least(run.queue, &bucket):
        if is_uneven:
            first = run.settled
            for index in range(bucket.size):    # entries go stale at random, so no branch drops them
                run.order[run.settled] = node = <i32>bucket.items[index]
                cell = cell_of(&view, node, &state) if run.aimed else 0
                run.settled += key_of(labels[node], run.shift) + estimate(run, cell) == run.queue.key
            while first < run.settled:
                settle_together(labels, masks, run, run.order + first, min(BATCH, run.settled - first))
                first += BATCH
        else:
            for index in range(bucket.size):
                if is_large and index + NODES_AHEAD < bucket.size:
                    prefetch_labels(labels, masks, &view, bucket.items[index + NODES_AHEAD])
                node = bucket.items[index]
                cell = cell_of(&view, node, &state)
                if key_of(labels[node], run.shift) + estimate(run, cell) == run.queue.key:
                    run.order[run.settled] = <i32>node
                    run.settled += 1
                    settle_node(labels, masks, run, node, cell, state)
        spend(&run.watch, 16 * bucket.size)
        if run.forgets and run.settled > TRIM_AFTER:
            run.settled = 0
            trim(run.queue)
        while final < wanted:
            least = least_at(labels, run, sites[final])
            if view.cells[sites[final]] != WALL and not (
                is_reached(least) and key_of(least, run.shift) <= run.queue.key
            ):
                break
            final += 1
        if final == wanted or run.queue.key > last_key:
            run.overflowed = False  # whatever did was dearer than all that is asked for
            break
    shared.settled, shared.overflowed = copy.settled, copy.overflowed
    return 0


cdef int settle_by_cell(Total* labels, Run* run, intp first, intp last) except -1 nogil:
    cdef intp passed, cell, state, node
    for passed in range(last + 1 - first):
        cell = first + passed if run.outward else last - passed
        for state in range(run.view.states if has_states(run.view, cell) else 1):
            node = node_at(run.view, cell, state)
            if is_reached(labels[node]):
                settle(labels, run, node, cell, state)
        spend(&run.watch, 8)
    return 0


cdef void clear(Total* labels, Run* run) noexcept nogil:
    cdef List bucket
    cdef intp index, stride = take_any(run.queue, &bucket)
    while stride:
        for index in range(bucket.size // stride):
            labels[bucket.items[index * stride + stride - 1]] = whole(labels, 0)
        stride = take_any(run.queue, &bucket)
    for index in range(run.settled):
        labels[run.order[index]] = whole(labels, 0)


cdef inline bint takes(const Run* run, Total label, Total after, Total price, double* excess) noexcept nogil:
    excess[0] = 0
    if not run.efficient:
        return is_same(added(after, price), label)
    if not is_less(after, label):
        return False
    excess[0] = ratio(difference(added(after, price), label), run.view.scale, run.view.scale_rest)
    return True


cdef inline intp arcs_back(Total* labels, const Run* run, intp node, Arc* arcs, i32* place) noexcept nogil:
    if run.view.is_broad:
        return arcs_taken(labels, <const uint16_t*>run.back.masks, run, node, arcs, place)
    return arcs_taken(labels, <const u8*>run.back.masks, run, node, arcs, place)


cdef inline intp arcs_taken(
    Total* labels, const Mask* masks, const Run* run, intp node, Arc* arcs, i32* place
) noexcept nogil:
    cdef const StateGraphView* view = run.view
    cdef const Side* side = run.back
    cdef const Link* link
    cdef const Link* end
    cdef Total price, label = labels[node]
    cdef u32 mask = mask_of(masks, view, node)
    cdef intp target, state, count = 0, cell = cell_of(view, node, &state)
    cdef int move
    place[0] = <i32>cell
    if mask == 0:
        link = links_of(view, side, cell, state, &end)
        while link < end:
            if view.cells[cell + link.offset] != WALL:
                target = node_at(view, cell + link.offset, link.state)
                arcs[count].head, arcs[count].move = <i32>target, <i32>link.move
                if takes(run, label, labels[target], link_price(labels, view, cell, link), &arcs[count].excess):
                    count += is_allowed(view, cell, link)
            link += 1
        return count
    cdef i64 room[MASK_MOVES]
    cdef Around at = around(masks, view, side, cell, room)
    if not run.efficient:
        mask &= moves_around(labels, masks, at, True)
        while mask:
            move, mask = lowest_bit(mask), mask & (mask - 1)
            arcs[count] = Arc(<i32>(cell + side.offsets[move]), move, 0)
            count += 1
    while mask:
        move, mask = lowest_bit(mask), mask & (mask - 1)
        target = cell + side.offsets[move]
        arcs[count].head, arcs[count].move = <i32>target, move
        price = masked_price(labels, masks, at, move, view.costs != NULL)
        count += takes(run, label, labels[target], price, &arcs[count].excess)
    return count


cdef inline intp cheapest_nodes(Total* labels, const Run* run, intp cell, Arc* arcs, double* cost) noexcept nogil:
    cdef bint alone = not has_states(run.view, cell)
    cdef Total least = labels[cell] if alone else least_at(labels, run, cell)
    cdef intp state, first, end, count = 0
    if not is_reached(least):
        return 0
    if cost != NULL:
        cost[0] = ratio(difference(least, seed_label(labels)), run.view.scale, run.view.scale_rest)
    if alone:
        arcs[0].head = <i32>cell
        return 1
    end = states_at(run.view, cell, run.outward, &first)
    for state in range(first, end):
        arcs[count].head = <i32>node_at(run.view, cell, state)
        count += is_same(labels[arcs[count].head], least)
    return count


@cython.final
cdef class GridSearch(Search):
    """Choose a state graph with `begin`, then call one of the two `settle_` methods.

    One that is `for_costs` needs memory only for its labels, and gives nothing but `take_costs`.
    """

    cdef readonly bint for_costs
    cdef StateGraph graph
    cdef Run run
    cdef Queue queue
    cdef void* labels
    cdef i64[::1] label_memory  # from NumPy, which asks for large pages
    cdef i32[::1] order_memory
    cdef intp label_bytes, order_room

    def __cinit__(self, bint for_costs = False):
        self.for_costs = self.run.forgets = for_costs

    def __dealloc__(self):
        free_queue(&self.queue)

    def begin(self, StateGraph graph not None, bint outward, bint efficient, double limit):
        cdef Run* run = &self.run
        cdef StateGraphView* view = &graph.view
        cdef List bucket
        cdef intp state, size = view.nodes * (sizeof(wide) if view.is_wide else sizeof(i64))
        if size > self.label_bytes or run.queue == NULL or self.for_costs:
            self.label_memory, self.label_bytes = None, 0
            self.label_memory = np.zeros(size // 8, np.int64)
            self.labels, self.label_bytes = &self.label_memory[0], size
            while take_any(&self.queue, &bucket):
                pass
        else:
            with nogil:
                if run.view.is_wide:
                    clear(<wide*>self.labels, run)
                else:
                    clear(<i64*>self.labels, run)
        self.graph, self.nodes, self.places, self.limit = graph, view.nodes, view.size, limit
        run.view, run.outward, run.efficient, run.queue = view, outward, efficient, NULL
        run.away = &view.forward if outward else &view.backward
        run.back = &view.backward if outward else &view.forward
        run.settled, run.overflowed = 0, False
        self.most_arcs = run.back.firsts[view.states] if view.compact else view.states
        for state in range(view.states):
            self.most_arcs = max(self.most_arcs, run.back.firsts[state + 1] - run.back.firsts[state])
        self.most_arcs += 1

    cdef int use_queue(self, int shift, on_poll) except -1:
        cdef Run* run = &self.run
        if self.nodes > self.order_room:
            self.order_memory = np.empty(self.nodes + 1, np.int32)
            run.order, self.order_room = &self.order_memory[0], self.nodes
        run.queue, run.shift, run.aimed = &self.queue, shift, False
        bound_labels(run, min(62 + shift, 125))
        run.watch = new_watch()
        run.watch.on_poll = NULL if on_poll is None else <PyObject*>on_poll
        return 0

    def settle_by_key(
        self, const i64[::1] seeds not None, const i64[::1] sites, int shift, rates, i64 last_key, on_poll
    ):
        """Find the costs of `sites`, or with None of all. `rates` aims at the one site; see `Run`.

        Return the last key. Raise OverflowError if a total that is needed doesn't fit.
        """
        cdef Run* run = &self.run
        cdef intp wanted = -1 if sites is None else sites.shape[0]
        cdef const i64* first_site = &sites[0] if wanted > 0 else NULL
        self.use_queue(shift, on_poll)
        run.aimed = rates is not None
        if run.aimed:
            run.per_long_side, run.per_short_side, run.other_per_long, run.other_per_short = rates
            run.aim_row, run.aim_column = divmod(sites[0], run.view.pitch)
        with nogil:
            if run.view.is_wide:
                sow(<wide*>self.labels, run, seeds)
                settle_by_key(<wide*>self.labels, run, first_site, wanted, last_key)
            else:
                sow(<i64*>self.labels, run, seeds)
                settle_by_key(<i64*>self.labels, run, first_site, wanted, last_key)
        self.settled_count, self.reach = run.settled, 0
        if run.overflowed:
            raise OverflowError
        return self.queue.key

    def settle_by_cell(self, const i64[::1] seeds not None, intp first, intp last):
        """Under forward rules, find the costs of the cells from `first` to `last`."""
        cdef Run* run = &self.run
        cdef StateGraphView* view = run.view
        cdef intp index
        run.aimed = False
        run.watch = new_watch()
        bound_labels(run, 125)
        with nogil:
            if view.is_wide:
                sow(<wide*>self.labels, run, seeds)
                settle_by_cell(<wide*>self.labels, run, first, last)
            else:
                sow(<i64*>self.labels, run, seeds)
                settle_by_cell(<i64*>self.labels, run, first, last)
        self.settled_count, self.reach = self.nodes, 1
        for index in range(view.forward.firsts[view.states]):
            self.reach = max(self.reach, (view.forward.links[index].offset + 1) * (self.nodes // view.size))
        if run.overflowed:
            raise OverflowError

    def take_costs(self):
        """Return the least cost at every site, and end the search.

        They are written over the labels, which is safe since no site's nodes come before it.
        """
        memory = self.label_memory.base
        self.write_costs(None, memory[:self.places].view(np.float64))
        self.label_memory, self.label_bytes, self.labels = None, 0, NULL
        memory.resize(self.places, refcheck=False)
        return memory.view(np.float64)

    cdef intp toward(self, intp node, Arc* arcs, i32* place) except -1 nogil:
        if self.run.view.is_wide:
            return arcs_back(<wide*>self.labels, &self.run, node, arcs, place)
        return arcs_back(<i64*>self.labels, &self.run, node, arcs, place)

    cdef intp cheapest_at(self, intp site, Arc* arcs, double* cost) except -1 nogil:
        cdef intp count
        cdef double own_cost
        if cost == NULL and self.limit < INFINITY:
            cost = &own_cost
        if self.run.view.is_wide:
            count = cheapest_nodes(<wide*>self.labels, &self.run, site, arcs, cost)
        else:
            count = cheapest_nodes(<i64*>self.labels, &self.run, site, arcs, cost)
        return 0 if count and cost != NULL and cost[0] > self.limit else count

    cdef intp site_of(self, intp node) noexcept nogil:
        cdef intp state
        return cell_of(self.run.view, node, &state)

    cdef intp settled(self, intp position) noexcept nogil:
        """In the order of cells this needs a state graph without extra nodes."""
        cdef intp node = position if self.run.outward else self.nodes - 1 - position
        if self.run.queue != NULL:
            return self.run.order[position]
        if self.run.view.is_wide:
            return node if is_reached((<wide*>self.labels)[node]) else -1
        return node if is_reached((<i64*>self.labels)[node]) else -1


include "grid_gatherer.pxi"
