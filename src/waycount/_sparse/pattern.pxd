from waycount._base.types cimport i32, i64, intp

cdef enum:
    LINE = 8            # doubles in a cache line, to which the rows of a front are padded

cdef struct Front:      # some pivots, and the later nodes that they touch: its border
    i64 first           # in `members`, pivots first; and in `positions`
    i64 first_entry     # its entries end where the next front's begin
    i64 stored          # where its rows begin in a triangle of the factor
    i64 update          # where in the scratch it leaves what its border owes
    i32 pivots, border
    i32 parent, child, sibling      # -1 for none

cdef struct Entry:
    i32 arc
    i32 slot            # in the rows of its front

cdef struct Tables:
    const i64* firsts
    const i32* heads
    Front* fronts
    Entry* entries
    i32* front_of       # each inner node
    i32* members
    i32* positions      # of each member of a border, in the parent
    intp nodes, inner, front_count, widest
    i64 triangle, scratch       # in numbers


cdef class Pattern:
    cdef Tables tables
    cdef object arrays
    cdef readonly intp nodes, inner
    cdef readonly i64 triangle, scratch, widest
    cdef readonly i64 memory    # in bytes


cdef inline intp padded(intp count) noexcept nogil:
    return (count + LINE - 1) & -LINE


cdef inline intp lead_of(const Front* front) noexcept nogil:
    """Empty columns come first, so that the border begins on a line."""
    return padded(front.pivots) - front.pivots


cdef inline intp update_pitch(const Front* front) noexcept nogil:
    """A last column holds each row's deficit."""
    return padded(front.border + 1)


cdef inline intp pitch_of(const Front* front) noexcept nogil:
    """Long rows have an odd number of lines, or a column of them would share a few sets of the cache."""
    cdef intp pitch = padded(front.pivots) + update_pitch(front)
    return pitch | LINE if pitch >= 16 * LINE else pitch


cdef inline i64 stored_size(const Front* front) noexcept nogil:
    return <i64>front.pivots * front.border + <i64>front.pivots * (front.pivots - 1) // 2
