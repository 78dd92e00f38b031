# A growing array of integers.

from libc.stdlib cimport realloc

from waycount._base.types cimport i64, intp

cdef struct List:
    i64* items
    intp size, room


cdef inline int grow(List* numbers) except -1 nogil:
    cdef intp room = 2 * numbers.room + 64
    cdef i64* items = <i64*>realloc(numbers.items, room * sizeof(i64))
    if items == NULL:
        with gil:
            raise MemoryError
    numbers.items, numbers.room = items, room
    return 0


cdef inline int append(List* numbers, i64 number) except -1 nogil:
    if numbers.size == numbers.room:
        grow(numbers)
    numbers.items[numbers.size] = number
    numbers.size += 1
    return 0
