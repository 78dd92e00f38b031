"""Where an elimination's numbers will lie, which depends only on the arcs and the order.

Eliminating a node joins all its later neighbours. The first of those is its parent in the elimination tree. A chain
in that tree whose nodes have nearly the same neighbours is a front, and is eliminated as one dense block.
"""

cimport cython
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from waycount._base.carver cimport allocate_dirty, checked_block
from waycount._base.types cimport i32, i64, intp
from waycount._base.watch cimport Watch, new_watch, spend

import numpy as np

from waycount._base.errors import TooLargeError
from waycount._base.memory import require_memory

cdef enum:
    FEW_ZEROS = 24      # cost less than another front would
    ZEROS_AMONG = 10    # or one entry in this many may be a zero
    BYTES_PER_ARC = 12
    BYTES_PER_NODE = 100

JOB, CHEAPER = "ordering {:,} states for elimination", "a smaller map, or one with fewer states, needs less"


@cython.final
cdef class Pattern:
    """Of the graph whose node n has the arcs `firsts[n]` to `firsts[n + 1] - 1`. It is immutable.

    `order` lists the inner nodes, which are the first ones. No arc enters any other, so those need no elimination.
    """

    @cython.boundscheck(False)    # an empty array has an address too
    def __cinit__(self, const i64[::1] firsts not None, const i32[::1] heads not None, const i32[::1] order not None):
        cdef Tables* tables = &self.tables
        self.arrays = firsts, heads
        self.nodes = tables.nodes = firsts.shape[0] - 1
        self.inner = tables.inner = order.shape[0]
        if max(heads.shape[0], 2 * self.nodes) >= 2**31:
            raise TooLargeError(f"{JOB.format(self.inner)} would pass 2**31 entries; {CHEAPER}")
        require_memory(BYTES_PER_ARC * heads.shape[0] + BYTES_PER_NODE * self.nodes, JOB, CHEAPER, self.inner)
        tables.firsts, tables.heads = &firsts[0], &heads[0]
        tables.front_of = <i32*>allocate_dirty((self.inner + 1) * sizeof(i32))
        tables.entries = <Entry*>allocate_dirty((heads.shape[0] + 1) * sizeof(Entry))
        tables.fronts = <Front*>allocate_dirty((self.inner + 1) * sizeof(Front))
        members = Analysis(self, order).run()
        self.triangle, self.scratch, self.widest = tables.triangle, tables.scratch, tables.widest
        self.memory = 8 * (members + heads.shape[0]) + sizeof(Front) * tables.front_count + 4 * self.inner

    def __dealloc__(self):
        free(self.tables.front_of)
        free(self.tables.fronts)
        free(self.tables.entries)
        free(self.tables.members)
        free(self.tables.positions)


@cython.final
@cython.internal
cdef class Analysis:
    """Nodes go by their ranks here, until the last step."""

    cdef Tables* tables
    cdef i32[::1] order, ranks, parents
    cdef i32[::1] begins        # of each rank's entries
    cdef i32[::1] marks
    cdef i32[::1] waiting       # of each rank, the last closed front whose border begins with it
    cdef i32[::1] touched       # the pivots and the border of the open front, in no order
    cdef intp touched_count
    cdef i64 member_count, member_room
    cdef Watch watch

    def __init__(self, Pattern pattern, order):
        cdef intp size = pattern.inner + 2
        self.tables, self.order, self.watch = &pattern.tables, np.append(order, np.int32(0)), new_watch()
        self.ranks, self.parents, self.begins, self.marks, self.waiting, self.touched = np.empty((6, size), np.int32)

    cdef i64 run(self) except -1:
        cdef Tables* tables = self.tables
        with nogil:
            self.group_entries(False)
            self.find_parents()
            self.put_subtrees_together()
            self.group_entries(True)
            self.form_fronts()
            tables.positions = <i32*>allocate_dirty((self.member_count + 1) * sizeof(i32))
            self.place_entries()
            self.lay_out()
        return self.member_count

    cdef int group_entries(self, bint by_earlier) except -1 nogil:
        """List each arc at one of its ends. For now its slot is twice the other end, and 1 more if that is its tail."""
        cdef const i64* firsts = self.tables.firsts
        cdef const i32* heads = self.tables.heads
        cdef Entry* entries = self.tables.entries
        cdef i32* ranks = &self.ranks[0]
        cdef i32* begins = &self.begins[0]
        cdef intp node, arc, tail, head, owner, inner = self.tables.inner
        for node in range(inner):
            ranks[self.order[node]] = <i32>node
        for node in range(inner + 2):
            begins[node] = 0
        for node in range(inner):
            for arc in range(firsts[node], firsts[node + 1]):
                tail, head = ranks[node], ranks[heads[arc]]
                begins[(min(tail, head) if by_earlier else max(tail, head)) + 2] += 1
            spend(&self.watch, 16)
        for node in range(2, inner + 2):
            begins[node] += begins[node - 1]
        for node in range(inner):
            for arc in range(firsts[node], firsts[node + 1]):
                tail, head = ranks[node], ranks[heads[arc]]
                owner = min(tail, head) if by_earlier else max(tail, head)
                entries[begins[owner + 1]] = Entry(<i32>arc, <i32>(2 * (tail + head - owner) + (owner != tail)))
                begins[owner + 1] += 1
            spend(&self.watch, 32)
        return 0

    cdef int find_parents(self) except -1 nogil:
        """By Liu's method: each earlier neighbour's tree so far hangs from this rank."""
        cdef i32* roots = &self.marks[0]
        cdef intp rank, entry, below, above
        for rank in range(self.tables.inner):
            self.parents[rank] = -1
            roots[rank] = <i32>rank
            for entry in range(self.begins[rank], self.begins[rank + 1]):
                below = self.tables.entries[entry].slot >> 1
                while roots[below] != rank:
                    above, roots[below] = roots[below], <i32>rank
                    if above == below:
                        self.parents[below] = <i32>rank
                    below = above
            spend(&self.watch, 32)
        return 0

    cdef void put_subtrees_together(self) noexcept nogil:
        """Rank the nodes anew, each subtree in one run. That adds no entry, and lets updates lie on stacks."""
        cdef i32* sizes = &self.marks[0]
        cdef i32* free_ends = &self.waiting[0]      # of the part of each subtree's run that is not yet given out
        cdef i32* new_ranks = &self.touched[0]
        cdef intp rank, parent, inner = self.tables.inner, roots_end = inner
        for rank in range(inner):
            sizes[rank] = 1
        for rank in range(inner):
            if self.parents[rank] >= 0:
                sizes[self.parents[rank]] += sizes[rank]
        for rank in range(inner - 1, -1, -1):
            parent = self.parents[rank]
            if parent < 0:
                new_ranks[rank] = <i32>roots_end - 1
                roots_end -= sizes[rank]
            else:
                new_ranks[rank] = free_ends[parent] - 1
                free_ends[parent] -= sizes[rank]
            free_ends[rank] = new_ranks[rank]
        for rank in range(inner):
            sizes[new_ranks[rank]] = -1 if self.parents[rank] < 0 else new_ranks[self.parents[rank]]
            free_ends[new_ranks[rank]] = self.order[rank]
        memcpy(&self.parents[0], sizes, inner * sizeof(i32))
        memcpy(&self.order[0], free_ends, inner * sizeof(i32))

    cdef inline void touch(self, intp rank, intp chain) noexcept nogil:
        self.touched[self.touched_count] = <i32>rank
        self.touched_count += self.marks[rank] != chain
        self.marks[rank] = <i32>chain

    cdef int form_fronts(self) except -1 nogil:
        """A chain is a run of ranks of which each is the parent of the one before. Fronts are parts of chains."""
        cdef Tables* tables = self.tables
        cdef const Front* child
        cdef intp rank, index, number, known, begin = 0, chain = 0
        cdef i64 zeros = 0, more_zeros
        for rank in range(tables.inner):
            self.marks[rank] = self.waiting[rank] = -1
        for rank in range(tables.inner):
            if rank and self.parents[rank - 1] != rank:
                self.close_front(begin, rank, self.touched_count)
                begin, chain, zeros, self.touched_count = rank, rank, 0, 0
            known = self.touched_count
            self.touch(rank, chain)
            for index in range(self.begins[rank], self.begins[rank + 1]):
                self.touch(tables.entries[index].slot >> 1, chain)
            number = self.waiting[rank]
            while number >= 0:
                child = tables.fronts + number
                for index in range(child.first + child.pivots, child.first + child.pivots + child.border):
                    self.touch(tables.members[index], chain)
                spend(&self.watch, child.border)
                number = child.sibling
            more_zeros = (rank - begin) * (self.touched_count - known)
            zeros += more_zeros
            if more_zeros > FEW_ZEROS and zeros * ZEROS_AMONG > (rank - begin) * self.touched_count:
                self.close_front(begin, rank, known)
                self.forget_before(rank)
                begin, zeros = rank, 0
            spend(&self.watch, 32)
        if tables.inner:
            self.close_front(begin, tables.inner, self.touched_count)
        tables.fronts[tables.front_count].first_entry = self.begins[tables.inner]
        return 0

    cdef void forget_before(self, intp rank) noexcept nogil:
        cdef intp index, kept = 0
        for index in range(self.touched_count):
            self.touched[kept] = self.touched[index]
            kept += self.touched[index] >= rank
        self.touched_count = kept

    cdef int close_front(self, intp begin, intp end, intp size) except -1 nogil:
        """Its pivots are the ranks from `begin` up to `end`, and it has the first `size` of those touched."""
        cdef Tables* tables = self.tables
        cdef Front* front = tables.fronts + tables.front_count
        cdef intp index, count = end - begin, above = self.parents[end - 1]
        if self.member_count + size >= self.member_room:
            self.member_room = 2 * self.member_count + size + 4 * tables.inner
            with gil:
                require_memory(8 * self.member_room, JOB, CHEAPER, tables.inner)
            tables.members = <i32*>checked_block(realloc(tables.members, self.member_room * sizeof(i32)))
        cdef i32* members = tables.members + self.member_count
        for index in range(begin, end):
            members[index - begin] = <i32>index
            tables.front_of[self.order[index]] = <i32>tables.front_count
        for index in range(size):
            members[count] = self.touched[index]
            count += self.touched[index] >= end
        front.first, front.first_entry = self.member_count, self.begins[begin]
        front.pivots, front.border = <i32>(end - begin), <i32>(size - (end - begin))
        front.parent = front.child = front.sibling = -1
        if above >= 0:
            front.sibling, self.waiting[above] = self.waiting[above], <i32>tables.front_count
        if 2 * <i64>front.pivots * pitch_of(front) >= <i64>1 << 31:
            with gil:
                raise TooLargeError(f"{JOB.format(tables.inner)} leaves {size:,} of them in one block; {CHEAPER}")
        self.member_count += size
        tables.front_count += 1
        spend(&self.watch, size)
        return 0

    cdef int place_entries(self) except -1 nogil:
        """From the roots down, so that each front puts its children's borders in its own order."""
        cdef Tables* tables = self.tables
        cdef Front* front
        cdef Entry* entry
        cdef i32* members
        cdef i32* columns = &self.ranks[0]
        cdef intp number, index, pivot, pitch, child, sibling
        for index in range(tables.inner):
            self.marks[index] = -1
        for number in range(tables.front_count - 1, -1, -1):
            front = tables.fronts + number
            members, pitch = tables.members + front.first, pitch_of(front)
            for index in range(front.pivots + front.border):
                columns[members[index]] = <i32>(lead_of(front) + index)
            for pivot in range(front.pivots):
                for index in range(self.begins[members[pivot]], self.begins[members[pivot] + 1]):
                    entry = tables.entries + index
                    entry.slot = <i32>((pivot + (entry.slot & 1) * front.pivots) * pitch + columns[entry.slot >> 1])
                child = self.waiting[members[pivot]]
                while child >= 0:
                    sibling = tables.fronts[child].sibling
                    self.adopt(number, child)
                    child = sibling
            for index in range(front.pivots + front.border):
                members[index] = self.order[members[index]]
            spend(&self.watch, 32 * front.pivots + 4 * front.border)
        return 0

    cdef int adopt(self, intp parent, intp number) except -1 nogil:
        cdef Front* front = self.tables.fronts + parent
        cdef Front* child = self.tables.fronts + number
        cdef const i32* members = self.tables.members + front.first
        cdef i32* border = self.tables.members + child.first + child.pivots
        cdef i32* positions = self.tables.positions + child.first + child.pivots
        cdef intp index, position = 0
        child.parent, child.sibling, front.child = <i32>parent, front.child, <i32>number
        for index in range(child.border):
            self.marks[border[index]] = <i32>number
        index = 0
        while index < child.border:
            border[index], positions[index] = members[position], <i32>position
            index += self.marks[members[position]] == number
            position += 1
        return spend(&self.watch, position)

    cdef void lay_out(self) noexcept nogil:
        """The scratch has the rows of the front in hand, then two stacks of updates.

        A front's children all use the stack that it doesn't, so its own update is made in place.
        """
        cdef Tables* tables = self.tables
        cdef Front* front
        cdef i32* sides = &self.marks[0]
        cdef i64[2] tops = [0, 0]
        cdef i64[2] peaks = [0, 0]
        cdef i64 rows = 0
        cdef intp number, side, child
        for number in range(tables.front_count - 1, -1, -1):
            front = tables.fronts + number
            sides[number] = 0 if front.parent < 0 else 1 - sides[front.parent]
        for number in range(tables.front_count):
            front, side = tables.fronts + number, sides[number]
            front.stored, front.update = tables.triangle, tops[side]
            tables.triangle += stored_size(front)
            tables.widest = max(tables.widest, front.pivots + front.border)
            rows = max(rows, 2 * front.pivots * pitch_of(front) + LINE)
            tops[side] += <i64>front.border * update_pitch(front)
            peaks[side] = max(peaks[side], tops[side])
            child = front.child
            while child >= 0:
                tops[1 - side] = min(tops[1 - side], tables.fronts[child].update)
                child = tables.fronts[child].sibling
        for number in range(tables.front_count):
            tables.fronts[number].update += rows + sides[number] * peaks[0]
        tables.scratch = rows + peaks[0] + peaks[1]


cdef intp order_box(i32* ranks, intp pitch, intp rows, intp columns, const intp* reach, intp rank) noexcept nogil:
    """Give each point of a box its rank, from `rank` on, and return the next."""
    cdef intp row, column, before
    cdef bint may_cut_rows = rows > reach[0] + 1, may_cut_columns = columns > reach[1] + 1
    if may_cut_rows and (not may_cut_columns or columns * reach[0] <= rows * reach[1]):
        before = (rows - reach[0]) // 2
        rank = order_box(ranks, pitch, before, columns, reach, rank)
        rank = order_box(ranks + (before + reach[0]) * pitch, pitch, rows - before - reach[0], columns, reach, rank)
        ranks, rows = ranks + before * pitch, reach[0]
    elif may_cut_columns:
        before = (columns - reach[1]) // 2
        rank = order_box(ranks, pitch, rows, before, reach, rank)
        rank = order_box(ranks + before + reach[1], pitch, rows, columns - before - reach[1], reach, rank)
        ranks, columns = ranks + before, reach[1]
    # Along its length, so that a child's part of it is one run.
    for row in range(rows):
        for column in range(columns):
            before = row * columns + column if rows > columns else column * rows + row
            ranks[row * pitch + column] = <i32>(rank + before)
    return rank + rows * columns


def lattice_ranks(intp rows, intp columns, intp reach_down, intp reach_across, bint wraps):
    """Nested dissection of a lattice whose arcs reach only so far: the two halves of a box, then the strip between."""
    cdef i32[:, ::1] ranks = np.empty((rows, columns), np.int32)
    cdef intp[2] reach = [reach_down, reach_across]
    cdef intp rank, seam = min(reach_across, columns) if wraps else 0
    with nogil:
        rank = order_box(&ranks[0, 0] + seam, columns, rows, columns - seam, reach, 0)
        order_box(&ranks[0, 0], columns, rows, seam, reach, rank)
    return ranks.base
