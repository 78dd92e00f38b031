# The short searches of `nearby`, in the memory of a `GridSearch`.

from waycount._routes.gathering cimport Door, Doors, Gatherer, is_outdone, record

from waycount._routes.gathering import TooManyMovesError


cdef inline int record_at(
    Total* labels, const Run* run, GridGatherer gatherer, intp node, intp cell, intp state
) except -1 nogil:
    cdef intp first, end, number = gatherer.doors.firsts[cell]
    if number == 0:
        return 0
    end = states_at(run.view, cell, run.outward, &first)
    if has_states(run.view, cell) and not first <= state < end:
        return 0
    cdef double cost = ratio(difference(labels[node], seed_label(labels)), run.view.scale, run.view.scale_rest)
    cdef const Door* door
    while number:
        door = gatherer.doors.doors + number
        record(gatherer, door.place, cost, run.queue.key)
        number = door.next
    return 0


cdef int gather(Total* labels, Run* run, GridGatherer gatherer, intp near) except -1 nogil:
    cdef List bucket
    cdef intp index, first, node, cell, state
    cdef i64 key
    clear(labels, run)
    run.settled, run.overflowed = 0, False
    sow(labels, run, gatherer.sites[gatherer.edges[near]:gatherer.edges[near + 1]])
    while take_least(run.queue, &bucket):
        first, key = run.settled, run.queue.key
        for index in range(bucket.size):    # even past the last key, since only those in the order are cleared
            run.order[run.settled] = node = <i32>bucket.items[index]
            run.settled += key_of(labels[node], run.shift) == key
        if key > gatherer.last_key or gatherer.visits > gatherer.most_visits:
            return 0
        if key > gatherer.safe_key and run.settled > first:
            with gil:
                raise TooManyMovesError
        for index in range(first, run.settled):
            node = run.order[index]
            if not is_outdone(gatherer, node, key):
                cell = cell_of(run.view, node, &state)
                record_at(labels, run, gatherer, node, cell, state)
                settle(labels, run, node, cell, state)
        gatherer.visits += run.settled - first
        gatherer.highest_key = max(gatherer.highest_key, key)
        spend(&gatherer.watch, 32 * bucket.size)
    if run.overflowed and gatherer.last_key >= <i64>1 << 62:
        with gil:
            raise OverflowError
    return 0


@cython.final
cdef class GridGatherer(Gatherer):
    """Near place `i` has the sites from `edges[i]` up to `edges[i + 1]`. The doors are those of the cells.

    A search raises OverflowError if a total that it needs doesn't fit, and TooManyMovesError past `safe_key`.
    """

    cdef GridSearch searcher
    cdef const i64[::1] sites, edges
    cdef Doors doors
    cdef i64 key_of_limit, safe_key

    def __cinit__(
        self, GridSearch searcher not None, StateGraph graph not None, bint outward, int shift, i64 last_key,
        i64 safe_key, const i64[::1] sites not None, const i64[::1] edges not None, Doors doors not None,
    ):
        self.searcher, self.sites, self.edges, self.doors = searcher, sites, edges, doors
        self.key_of_limit, self.safe_key = last_key, safe_key
        searcher.begin(graph, outward, False, INFINITY)
        searcher.use_queue(shift, None)

    cdef int explore(self, intp near) except -1 nogil:
        self.last_key = self.key_of_limit
        if self.searcher.run.view.is_wide:
            return gather(<wide*>self.searcher.labels, &self.searcher.run, self, near)
        return gather(<i64*>self.searcher.labels, &self.searcher.run, self, near)
