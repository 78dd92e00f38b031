# A radix heap, for searches in which every key pushed is above the last one taken.
#
# Keys are read in digits of six bits. A node waits at the level of the highest digit in which its key differs
# from the queue's. So a bucket of level 0 holds nodes of one key; the others hold pairs (key, node).

from libc.stdlib cimport free

from waycount._base.growing cimport List, append
from waycount._base.types cimport i64, intp, u64
from waycount._base.wide cimport bit_length, lowest_bit

cdef enum:
    LEVELS = 11

cdef struct Queue:      # all zero bytes make an empty one
    i64 key
    u64 filled[LEVELS]  # a bit for each bucket
    List buckets[LEVELS][64]


cdef inline int push(Queue* queue, i64 key, i64 node) except -1 nogil:
    cdef u64 differing = <u64>(key ^ queue.key)
    cdef int level = 0, digit = key & 63
    if differing >= 64:
        level = (bit_length(differing) - 1) // 6
        digit = key >> 6 * level & 63
        append(&queue.buckets[level][digit], key)
    queue.filled[level] |= <u64>1 << digit
    return append(&queue.buckets[level][digit], node)


cdef inline int take_least(Queue* queue, List* nodes) except -1 nogil:
    """Point `nodes` at all those with the least key, which `queue.key` then holds. False if there are none."""
    cdef int level, digit
    cdef intp index
    while True:
        level = 0
        while queue.filled[level] == 0:
            level += 1
            if level == LEVELS:
                return False
        digit = lowest_bit(queue.filled[level])
        queue.filled[level] &= queue.filled[level] - 1
        queue.key = (queue.key >> 6 * level & ~<i64>63 | digit) << 6 * level
        nodes[0] = queue.buckets[level][digit]
        queue.buckets[level][digit].size = 0
        if level == 0:
            return True
        for index in range(0, nodes.size, 2):
            push(queue, nodes.items[index], nodes.items[index + 1])


cdef inline int take_any(Queue* queue, List* nodes) noexcept nogil:
    """For emptying the queue: point `nodes` at some bucket. Return the items per node, or 0 at the end."""
    cdef int level, digit
    for level in range(LEVELS):
        if queue.filled[level]:
            digit = lowest_bit(queue.filled[level])
            queue.filled[level] &= queue.filled[level] - 1
            nodes[0] = queue.buckets[level][digit]
            queue.buckets[level][digit].size = 0
            return 2 if level else 1
    queue.key = 0
    return 0


cdef inline void free_queue(Queue* queue) noexcept nogil:
    cdef int level, digit
    for level in range(LEVELS):
        for digit in range(64):
            if queue.buckets[level][digit].room:
                free(queue.buckets[level][digit].items)
