from libc.stdint cimport uint16_t

from waycount._base.types cimport i32, i64, intp, u32, u8
from waycount._rules.codes cimport STRAIGHT, WALL

cdef enum:
    NARROW_MOVES = 8
    MASK_MOVES = 16
    MASK_CROSSES = 2
    PACKED_BITS = 27        # as in packed.py

ctypedef fused Mask:        # a broad one is for more than NARROW_MOVES moves, or for moves that cross cells
    u8
    uint16_t

cdef struct Link:           # as LINK in moves.py
    i64 offset              # to the neighbour, in the padded grid
    i64 left                # to the cell that the move leaves: 0 forward, `offset` backward
    i64 state               # the neighbour's
    i64 first_clear, first_crossed, end_clear
    i64 closed              # where in `closed` the flags for its 256 cell codes begin
    i64 length, turn
    i64 move
    i64 rows, columns       # to the neighbour

cdef struct Ruler:          # a row of `Rulers.steps` in lengths.py, and the move's scale in the tariff
    i64 first, per_cell, per_row, scale

cdef struct Side:           # the links in one direction
    const Link* links
    const i64* firsts
    bint is_backward
    const void* masks       # [cell]: bit m is set if move m is allowed; 0 if the links must decide. May be NULL.
    i64 offsets[MASK_MOVES]
    i64 charged_here, charged_there     # all ones if a move pays that cell's cost
    i64 crossed[MASK_MOVES][MASK_CROSSES]   # offsets; 0 is none

cdef struct StateGraphView:
    const u8* cells
    const i64* clears
    const u8* closed
    Side forward, backward
    intp states, size, nodes, pitch
    bint accepts_no_moves
    bint compact            # nodes are the cells, then the further states of each straight-only cell
    const i32* first_extras     # [cell]: those further nodes
    const i64* extra_cells
    const i64* costs        # [cell], or NULL
    i64 lengths[MASK_MOVES]
    const Ruler* rulers     # [move], or NULL if each move has one length
    const void* measures    # what they read; 0 closes the move
    bint is_packed          # the measures are u32, as packed.py has them, and not i64
    intp measure_bytes      # for each cell
    bint is_broad           # which kind of `Mask`
    bint crosses            # some move pays for cells that it crosses
    i64 turn_scale
    double scale, scale_rest    # their sum is the total that is a cost of 1
    bint mean               # a move is charged at both of its cells
    bint is_wide            # totals may need 128 bits
    const i64* seam_links   # as in `Moves`, or NULL


cdef class StateGraph:
    cdef StateGraphView view
    cdef readonly object moves
    cdef readonly intp nodes
    cdef readonly bint is_wide
    cdef object arrays


cdef inline bint has_states(const StateGraphView* view, intp cell) noexcept nogil:
    return not view.compact or (view.first_extras != NULL and view.cells[cell] == STRAIGHT)


cdef inline intp node_at(const StateGraphView* view, intp cell, intp state) noexcept nogil:
    if not view.compact:
        return cell * view.states + state
    return view.first_extras[cell] + state - 1 if state and has_states(view, cell) else cell


cdef inline intp cell_of(const StateGraphView* view, intp node, intp* state) noexcept nogil:
    cdef u32 whole, each = <u32>(view.states - view.compact)
    if view.compact and node < view.size:
        state[0] = 0
        return node
    node -= view.size * view.compact
    whole = <u32>node // each
    state[0] = node - whole * each + view.compact
    return view.extra_cells[whole] if view.compact else whole


cdef inline const Link* links_of(
    const StateGraphView* view, const Side* side, intp cell, intp state, const Link** end
) noexcept nogil:
    """The one node of an open cell is left as a start is, and reached as any state is."""
    cdef const Link* links = side.links
    if view.seam_links != NULL:
        links += view.seam_links[<u32>cell % <u32>view.pitch]
    end[0] = links + side.firsts[view.states if side.is_backward and not has_states(view, cell) else state + 1]
    return links + side.firsts[state]


cdef inline i64 unpacked(u32 code) noexcept nogil:
    cdef u32 shift = max(code >> PACKED_BITS, 1U) - 1
    return <i64>(code - (shift << PACKED_BITS)) << shift


cdef inline i64 measured(const StateGraphView* view, intp move, intp landing) noexcept nogil:
    cdef const Ruler* ruler = view.rulers + move
    cdef intp index = ruler.first + landing * ruler.per_cell
    if view.is_packed:
        return unpacked((<const u32*>view.measures)[index]) * ruler.scale
    if ruler.per_row:
        index += <u32>landing // <u32>view.pitch * ruler.per_row
    return (<const i64*>view.measures)[index] * ruler.scale


cdef inline i64 length_of(const StateGraphView* view, intp cell, const Link* link) noexcept nogil:
    return link.length if view.rulers == NULL else measured(view, link.move, cell + link.offset - link.left)


cdef inline bint is_allowed(const StateGraphView* view, intp cell, const Link* link) noexcept nogil:
    cdef const u8* left = view.cells + cell + link.left
    cdef intp index
    if view.cells[cell + link.offset] == WALL or view.closed[link.closed + left[0]]:
        return False
    for index in range(link.first_clear, link.end_clear):
        if left[view.clears[index]] == WALL:
            return False
    return length_of(view, cell, link) != 0
