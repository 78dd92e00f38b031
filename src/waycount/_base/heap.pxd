# A priority queue for searches whose keys never fall.

from libc.stdlib cimport free

from waycount._base.growing cimport List, grow
from waycount._base.types cimport i64, intp, u64
from waycount._base.wide cimport bit_length

cdef struct Queue:
    # A radix heap: no key may be less than the last one taken. Bucket b holds pairs (key, node)
    # whose key first differs from that one in bit b - 1. All zero bytes make an empty queue.
    List buckets[64]
    i64 key


cdef inline int push(Queue* queue, i64 key, i64 node) except -1 nogil:
    cdef List* bucket = &queue.buckets[bit_length(<u64>(key ^ queue.key) << 1 | 1) - 1]
    if bucket.size == bucket.room:      # both are even
        grow(bucket)
    bucket.items[bucket.size], bucket.items[bucket.size + 1] = key, node
    bucket.size += 2
    return 0


cdef inline i64 pop(Queue* queue) except -2 nogil:
    """Take a node with the least key, which `queue.key` then holds; -1 if there is none."""
    cdef List* bucket = &queue.buckets[0]
    cdef intp index
    if bucket.size == 0:
        while bucket.size == 0:
            bucket += 1
            if bucket == &queue.buckets[0] + 64:
                return -1
        queue.key = bucket.items[0]
        for index in range(2, bucket.size, 2):
            queue.key = min(queue.key, bucket.items[index])
        for index in range(0, bucket.size, 2):
            push(queue, bucket.items[index], bucket.items[index + 1])
        bucket.size, bucket = 0, &queue.buckets[0]
    bucket.size -= 2
    return bucket.items[bucket.size + 1]


cdef inline void clear_queue(Queue* queue) noexcept nogil:
    cdef int bucket
    queue.key = 0
    for bucket in range(64):
        queue.buckets[bucket].size = 0


cdef inline void free_queue(Queue* queue) noexcept nogil:
    cdef int bucket
    for bucket in range(64):
        free(queue.buckets[bucket].items)
