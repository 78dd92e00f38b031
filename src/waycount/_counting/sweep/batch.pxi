# Many grids of one shape, one to a lane, under one or more moduli up to 2**63.
#
# Each grid is a flat row of cells. Rules that have a shape go by rows (rows.pxd). For the others, step t of the table
# kernel is cell t of all the grids. That table comes from programs.flattened: every move is a delay, and none changes
# lanes. A move that would leave the grid is cancelled by its channel's box, which is the same in every lane.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport PyObject
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.carver cimport Carver, allocate, carve
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._counting.program cimport DEPTH, ChannelTerm, Kernel, Probe, Program, Table
from waycount._counting.sweep.job cimport lay_out_planes, lay_out_run, residue_arithmetic
from waycount._counting.sweep.planes cimport (
    PAIR, Planes, build_own_planes, build_probe, from_word, has_straight_cells, join_planes, other_probe, shift_walls,
    spread_masks,
)
from waycount._counting.sweep.rows cimport Rows, goal_place, plan_rows, start_place
from waycount._counting.sweep.step cimport WORD, Run, lane_of
from waycount._grids.reading cimport Matrix
from waycount._grids.views cimport View, address_of, all_defined, is_bytes
from waycount._rules.codes cimport WALL
from waycount._simd.lanes cimport MOD32, Mod32, Mod64, Residues, Words, filled, lane_bytes, masked, nothing, plus
from waycount._simd.vector cimport VECTOR_BYTES, gate, v_and, v_fill64, v_gate32, v_gate64, vec

cdef struct Box:        # the cells from which a channel's move stays inside the grid
    int first_row, last_row, first_column, last_column

cdef struct Batch:
    Table* table
    View* grids
    Box* boxes          # NULL if the grids go by rows
    u64* residues       # [modulus][grid]
    const u64* moduli
    u64 modulus         # the one in hand
    intp modulus_count, rows, columns, start, goal, words, more_words, pitch, ring_bytes
    Rows by_rows
    Run run
    Planes planes
    vec* mask_room
    u8* window
    char* ring


cdef double lay_out_batch(Batch* batch, char* block) noexcept nogil:
    cdef Carver carver = Carver(block, 0)
    cdef Table* table = batch.table
    cdef bint by_rows = batch.boxes == NULL
    batch.words = (batch.rows * batch.columns + WORD - 1) // WORD
    batch.more_words = (table.below * batch.columns + table.right) // WORD + 1 if by_rows else 0   # for `shift_walls`
    batch.pitch = table.left + batch.words * WORD + table.right
    batch.ring_bytes = (batch.by_rows.places * DEPTH if by_rows else table.ring_size * table.slice_size) * VECTOR_BYTES
    lay_out_run(&batch.run, table, 1, &carver)
    batch.planes = lay_out_planes(table, batch.words + batch.more_words, &carver)
    batch.mask_room = <vec*>carve(&carver, <double>by_rows * batch.words * table.most_masks * DEPTH * VECTOR_BYTES)
    batch.window = <u8*>carve(&carver, <double>batch.pitch * DEPTH * VECTOR_BYTES / 4)
    batch.ring = <char*>carve(&carver, batch.ring_bytes)
    return carver.used


cdef int load_grids(Residues* kind, Batch* batch, intp first, intp count) except -1 nogil:
    cdef Table* table = batch.table
    cdef View* grids = batch.grids
    cdef u8* copy = batch.window + table.left
    cdef const u8* origin = copy
    cdef intp index, offset, pitch = batch.pitch, cells = grids.columns, size = grids.column_stride
    cdef bint by_rows = batch.boxes == NULL, is_flat = grids.row_stride == cells * size
    cdef Probe probe
    # By rows, what lies past a grid's last cell doesn't matter. It may be the next grid, whose codes must be good too.
    if by_rows and is_flat and is_bytes(grids) and (grids.rows - first - count) * cells >= batch.words * WORD - cells:
        origin, pitch = <u8*>address_of(grids, first, 0), cells
    elif by_rows and is_flat:
        pitch = cells
        memset(copy + count * cells, 0, WORD)
        if not copy_codes(grids, first, 0, count * cells, copy):
            refuse_cell()
    else:
        for index in range(count):
            if not copy_codes(grids, first + index, 0, cells, copy + index * pitch):
                refuse_cell()
    if not build_own_planes(kind, origin, pitch, count, batch.words, batch.planes):
        for index in range(count):
            if not all_defined(origin + index * pitch, cells, table.defined):
                refuse_cell()
    for index in range(2, table.probe_count):
        probe = table.probes[index]
        if by_rows and probe.code == WALL:
            offset = probe.row * batch.columns + probe.column
            shift_walls(
                kind, Probe(0, offset % WORD, WALL), batch.planes.own + offset // WORD * PAIR, batch.words,
                other_probe(batch.planes, index),
            )
        else:
            build_probe(kind, table, index, origin, pitch + table.skew * by_rows, 0, count, batch.words, batch.planes)
    return 0


cdef inline gate gate_at(Residues* kind, vec plane, intp cell) noexcept nogil:
    return v_gate32(plane, cell % WORD) if Residues is Mod32 else v_gate64(plane, cell % WORD)


cdef Residues* grids_by_rows(Residues* lines, Batch* batch, bint is_first) noexcept nogil:
    cdef Table* table = batch.table
    cdef Rows* rows = &batch.by_rows
    cdef Run* run = &batch.run
    cdef bint wraps = Residues is Mod64 and batch.modulus == <u64>1 << 63
    cdef Kernel* kernel = &table.any_cells
    cdef Residues one
    cdef gate is_open
    cdef Residues* place
    cdef Residues totals[DEPTH]
    cdef ChannelTerm* term
    cdef intp state
    cdef int v
    if table.plain_cells.shape != kernel.shape and not has_straight_cells(batch.planes, batch.words):
        kernel = &table.plain_cells
    if is_first:
        rows.masks = kernel_masks(lines, table, kernel, batch.planes, batch.words, batch.mask_room, &rows.mask_size)
        join_planes(table, &table.any_rules, from_word(batch.planes, rows.start // WORD), 1, run.masks, False)
    one.value = filled(lines, batch.modulus != 1)
    for state in range(table.states):
        term, place = table.channels[state].plain_end, lines + start_place(rows, table, state) * DEPTH
        while term < table.channels[state].full_end:
            for v in range(DEPTH):
                is_open = gate_at(lines, run.masks[term.mask + v], rows.start)
                place[v] = plus(place[v], masked(one, is_open), run.modulus)
            term += 1
    rows.lines, rows.moduli = lines, run.modulus
    if wraps:
        shaped_rows(<Words*>NULL, rows, kernel.shape)
    else:
        shaped_rows(lines, rows, kernel.shape)
    for v in range(DEPTH):
        totals[v] = nothing(lines)
        for state in range(table.states):
            one = lines[goal_place(rows, table, state) * DEPTH + v]
            one.value = v_and(one.value, v_fill64(batch.modulus - 1)) if wraps else one.value
            totals[v] = plus(totals[v], one, run.modulus)
    for v in range(DEPTH):
        lines[v] = masked(totals[v], gate_at(lines, batch.planes.own[rows.goal // WORD * PAIR + v], rows.goal))
    return lines


cdef Residues* table_grids(Residues* ring, Batch* batch, Watch* watch) except NULL nogil:
    cdef Table* table = batch.table
    cdef Run* run = &batch.run
    cdef intp cell, state, row = batch.start // batch.columns, column = batch.start % batch.columns
    cdef Residues* inlet = ring + run.slices[run.head] + table.inlet_slot
    cdef Box* box
    cdef int v
    for v in range(DEPTH):
        inlet[v].value = filled(ring, batch.modulus != 1)
    run.steps = 1
    for cell in range(batch.start, batch.goal + 1):
        run.first_bit = cell % WORD
        if run.first_bit == 0 or cell == batch.start:
            join_planes(table, &table.any_rules, from_word(batch.planes, cell // WORD), 1, run.masks, False)
        spread_masks(ring, run, table.any_rules.masks)
        table_steps(ring, run, cell == batch.start or cell == batch.goal)
        if cell == batch.start:
            memset(inlet, 0, DEPTH * sizeof(Residues))
        for state in range(table.states):
            box = &batch.boxes[state]
            if not (box.first_row <= row <= box.last_row and box.first_column <= column <= box.last_column):
                memset(ring + run.slices[run.head] + table.channels[state].slot, 0, DEPTH * sizeof(Residues))
        column += 1
        if column == batch.columns:
            row, column = row + 1, 0
        spend(watch, table.term_count)
    return totals_of(ring, run)


cdef int count_grids(Residues* ring, Batch* batch, Watch* watch) except -1 nogil:
    cdef intp index, count, which, first = 0, lanes = DEPTH * VECTOR_BYTES // lane_bytes(ring)
    cdef View* grids = batch.grids
    cdef Residues* totals
    batch.by_rows.upcoming_bytes = min(max(grids.row_stride, 0), 8 * grids.columns) * lanes // batch.rows
    while first < grids.rows:
        count = min(lanes, grids.rows - first)
        load_grids(ring, batch, first, count)
        batch.by_rows.upcoming = <size_t>grids.data + (first + count) * grids.row_stride
        for which in range(batch.modulus_count):
            batch.modulus = batch.moduli[which]
            batch.run.modulus = filled(ring, batch.modulus)
            memset(ring, 0, batch.ring_bytes)
            totals = grids_by_rows(ring, batch, which == 0) if batch.boxes == NULL else table_grids(ring, batch, watch)
            for index in range(count):
                batch.residues[which * grids.rows + first + index] = lane_of(totals, index)
            spend(watch, 4 * grids.columns)
        first += count
    return 0


cdef Batch new_batch(Program program, bytes boxes, shape, start, goal) except *:
    cdef Batch batch
    cdef i64 ends[4]
    memset(&batch, 0, sizeof(batch))
    ends = [start[0], start[1], goal[0], goal[1]]
    batch.table, batch.boxes = &program.table, NULL if boxes is None else <Box*><char*>boxes
    batch.rows, batch.columns = shape
    batch.start, batch.goal = ends[0] * batch.columns + ends[1], ends[2] * batch.columns + ends[3]
    assert 0 <= batch.start < batch.goal + (boxes is not None) and batch.goal < batch.rows * batch.columns
    if boxes is None:
        assert program.table.is_boxed and program.table.any_cells.shape >= 0
        plan_rows(&batch.by_rows, batch.table, batch.columns, ends, ends + 2)
    return batch


def batch_memory(Program program not None, bytes boxes, shape, start, goal):
    cdef Batch batch = new_batch(program, boxes, shape, start, goal)
    return lay_out_batch(&batch, NULL)


def count_batch(Program program not None, bytes boxes, shape, start, goal, Matrix grids not None, moduli, on_poll):
    """Count the routes in each row of `grids`, and return a list for each modulus. Without `boxes`, go by rows."""
    cdef Batch batch = new_batch(program, boxes, shape, start, goal)
    cdef Watch watch = new_watch()
    cdef bytes residues = PyBytes_FromStringAndSize(NULL, len(moduli) * grids.view.rows * sizeof(u64))
    cdef bytes words = b"".join([modulus.to_bytes(8, "little") for modulus in moduli])
    cdef bint is_narrow = residue_arithmetic(max(moduli)) == MOD32
    assert grids.view.columns == batch.rows * batch.columns
    batch.grids, batch.moduli, batch.modulus_count = &grids.view, <u64*><char*>words, len(moduli)
    batch.residues, watch.on_poll = <u64*><char*>residues, <PyObject*>on_poll
    cdef char* block = allocate(lay_out_batch(&batch, NULL))
    lay_out_batch(&batch, block)
    try:
        with nogil:
            if is_narrow:
                count_grids(<Mod32*>batch.ring, &batch, &watch)
            else:
                count_grids(<Mod64*>batch.ring, &batch, &watch)
    finally:
        free(block)
    return memoryview(residues).cast("q", (len(moduli), grids.view.rows)).tolist()
