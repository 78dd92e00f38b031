# Many grids of one shape, one to a lane, modulo a number up to 2**63.
#
# Each grid is a flat row of cells, and step t is cell t of them all. The table comes from
# programs.flattened: every move is a delay, and none changes lanes. A move that would leave
# the grid is cancelled by its channel's box, which is the same in every lane.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport PyObject
from libc.stdlib cimport free
from libc.string cimport memset

from waycount._base.carver cimport Carver, allocate, carve
from waycount._base.types cimport i64, intp, u64, u8
from waycount._base.watch cimport Watch, new_watch, spend
from waycount._counting.program cimport DEPTH, Program, Table
from waycount._counting.sweep.job cimport lay_out_planes, lay_out_run, residue_arithmetic
from waycount._counting.sweep.planes cimport Planes, build_planes, from_word, join_planes, pair_planes, spread_masks
from waycount._counting.sweep.step cimport WORD, Run, lane_of
from waycount._grids.reading cimport Matrix
from waycount._grids.views cimport View, address_of, all_defined, is_bytes
from waycount._simd.lanes cimport MOD32, Mod32, Mod64, Residues, filled, lane_bytes
from waycount._simd.vector cimport VECTOR_BYTES

cdef struct Box:        # the cells from which a channel's move stays inside the grid
    int first_row, last_row, first_column, last_column

cdef struct Batch:
    Table* table
    View* grids
    Box* boxes
    i64* counts
    u64 modulus
    intp rows, columns, start, goal, words, pitch, ring_bytes
    bint city
    Stretch stretch     # for the city
    const u8* codes     # of the grids in hand
    intp codes_pitch
    Run run
    Planes planes
    u8* window
    char* ring


cdef double lay_out_batch(Batch* batch, char* block) noexcept nogil:
    cdef Carver carver = Carver(block, 0)
    cdef Table* table = batch.table
    batch.words = (batch.rows * batch.columns + WORD - 1) // WORD
    batch.pitch = table.left + batch.words * WORD + table.right
    batch.ring_bytes = (batch.columns * DEPTH if batch.city else table.ring_size * table.slice_size) * VECTOR_BYTES
    lay_out_run(&batch.run, table, 1, &carver)
    batch.planes = lay_out_planes(table, batch.words, &carver)
    batch.window = <u8*>carve(&carver, <double>batch.pitch * DEPTH * VECTOR_BYTES / 4)
    batch.ring = <char*>carve(&carver, batch.ring_bytes)
    return carver.used


cdef int load_grids(Residues* kind, Batch* batch, intp first, intp count) except -1 nogil:
    cdef Table* table = batch.table
    cdef View* grids = batch.grids
    cdef u8* copy = batch.window + table.left
    cdef const u8* origin = copy
    cdef intp index, pitch = batch.pitch, cells = grids.columns
    # In place, a grid's last word may reach into the next grid, whose codes must be good too.
    if (
        is_bytes(grids) and table.probe_count == 2 and not table.has_bans and grids.row_stride == cells
        and (grids.rows - first - count) * cells >= batch.words * WORD - cells
    ):
        origin, pitch = <u8*>address_of(grids, first, 0), cells
    else:
        for index in range(count):
            if not copy_codes(grids, first + index, 0, cells, copy + index * pitch):
                refuse_cell()
            if table.has_bans and not all_defined(copy + index * pitch, cells, table.defined):
                refuse_cell()
    batch.codes, batch.codes_pitch = origin, pitch
    if not (build_planes(kind, table, origin, pitch, count, batch.words, batch.planes) or table.has_bans):
        refuse_cell()
    return 0


cdef void city_grids(Residues* ring, Batch* batch, intp first, intp count) noexcept nogil:
    cdef size_t upcoming = <size_t>batch.grids.data + (first + count) * batch.grids.row_stride
    cdef intp index
    pair_planes(ring, batch.planes.own, batch.words, batch.planes.own)
    batch.run.masks = batch.planes.own
    cdef Residues* between = city_in_lanes(ring, &batch.run, batch.stretch, upcoming)
    for index in range(count):
        batch.counts[first + index] = <i64>with_ends(
            lane_of(between, index), batch.codes + index * batch.codes_pitch, batch.stretch, batch.modulus
        )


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
    cdef intp index, count, first = 0, lanes = DEPTH * VECTOR_BYTES // lane_bytes(ring)
    cdef Residues* totals
    batch.run.modulus = filled(ring, batch.modulus)
    while first < batch.grids.rows:
        count = min(lanes, batch.grids.rows - first)
        load_grids(ring, batch, first, count)
        memset(ring, 0, batch.ring_bytes)
        if batch.city:
            city_grids(ring, batch, first, count)
        else:
            totals = table_grids(ring, batch, watch)
            for index in range(count):
                batch.counts[first + index] = <i64>lane_of(totals, index)
        spend(watch, batch.grids.columns)
        first += count
    return 0


cdef Batch new_batch(Program program, shape, intp start, intp goal) except *:
    cdef Batch batch
    memset(&batch, 0, sizeof(batch))
    batch.table, batch.start, batch.goal = &program.table, start, goal
    batch.rows, batch.columns = shape
    cdef intp pitch = batch.columns
    batch.stretch = Stretch(start, goal // pitch - start // pitch + 1, goal % pitch - start % pitch + 1, pitch)
    batch.city = program.table.plain_city and batch.stretch.columns > 0
    return batch


def batch_memory(Program program not None, shape, intp start, intp goal):
    cdef Batch batch = new_batch(program, shape, start, goal)
    return lay_out_batch(&batch, NULL)


def count_batch(
    Program program not None, bytes boxes not None, Matrix grids not None, shape, intp start, intp goal,
    u64 modulus, on_poll,
):
    """Count the routes between two flat indices, `start <= goal`, in each row of `grids`."""
    cdef Batch batch = new_batch(program, shape, start, goal)
    cdef Watch watch = new_watch()
    cdef bytes counts = PyBytes_FromStringAndSize(NULL, grids.view.rows * sizeof(i64))
    assert grids.view.columns == batch.rows * batch.columns and 0 <= start <= goal < grids.view.columns
    batch.grids, batch.boxes, batch.modulus = &grids.view, <Box*><char*>boxes, modulus
    batch.counts, watch.on_poll = <i64*><char*>counts, <PyObject*>on_poll
    cdef char* block = allocate(lay_out_batch(&batch, NULL))
    lay_out_batch(&batch, block)
    try:
        with nogil:
            if residue_arithmetic(modulus) == MOD32:
                count_grids(<Mod32*>batch.ring, &batch, &watch)
            else:
                count_grids(<Mod64*>batch.ring, &batch, &watch)
    finally:
        free(block)
    return memoryview(counts).cast("q").tolist()
