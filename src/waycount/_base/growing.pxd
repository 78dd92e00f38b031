# A growing array of integers.

from libc.stdlib cimport realloc

from waycount._base.types cimport i64, intp

cdef struct List:
    i64* items
    intp size, room


cdef inline int grow(List* numbers, intp more) except -1 nogil:
    cdef intp room = max(2 * numbers.room + 64, numbers.size + more)
    cdef i64* items = <i64*>realloc(numbers.items, room * sizeof(i64))
    if items == NULL:
        with gil:
            raise MemoryError
    numbers.items, numbers.room = items, room
    return 0


cdef inline int append(List* numbers, i64 number) except -1 nogil:
    if numbers.size == numbers.room:
        grow(numbers, 1)
    numbers.items[numbers.size] = number
    numbers.size += 1
    return 0


cdef inline i64* extend(List* numbers, intp count) except NULL nogil:
    """Return where to write them."""
    if numbers.size + count >= numbers.room:
        grow(numbers, count)
    numbers.size += count
    return numbers.items + numbers.size - count
