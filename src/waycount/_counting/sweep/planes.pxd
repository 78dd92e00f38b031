# Bit planes: each lane holds the answers of one probe for 32 cells of its row, one bit a step.

from libc.string cimport memcpy

from waycount._base.types cimport intp, u32, u64, u8
from waycount._counting.program cimport DEPTH, Probe, Table
from waycount._counting.sweep.step cimport Run, lane_address
from waycount._rules.codes cimport STRAIGHT, WALL
from waycount._simd.lanes cimport Lanes, Mod32
from waycount._simd.vector cimport (
    VECTOR_BYTES, c_above, c_equal, c_load, c_max, c_zero, cells32, v_any, v_drop32, v_drop64, v_fill64, v_gate32,
    v_gate64, v_or, vec,
)

cdef enum:
    WORD = 32   # steps in a plane


cdef inline void put_bits(Lanes* kind, char* lane, u32 bits) noexcept nogil:
    cdef u64 wide = bits
    if Lanes is Mod32:
        memcpy(lane, &bits, 4)
    else:
        memcpy(lane, &wide, 8)


cdef inline bint build_planes(
    Lanes* kind, Table* table, const u8* origin, intp pitch, intp rows, intp words, vec* planes
) noexcept nogil:
    """Fill planes[word][probe][DEPTH]; false if a cell holds a code over 2.

    Row k begins at `origin + k * (pitch - skew)`. Probes 0 and 1 are always wall and straight-only.
    """
    cdef intp row, word, index, probe_bytes = DEPTH * VECTOR_BYTES
    cdef intp word_bytes = table.probe_count * probe_bytes, lane_stride = pitch - table.skew
    cdef cells32 codes, highest = c_zero()
    cdef Probe probe
    cdef const u8* cells
    cdef char* lane
    for row in range(rows):
        cells = origin + row * lane_stride
        lane = lane_address(kind, planes, VECTOR_BYTES, row)
        for word in range(words):
            codes = c_load(cells + word * WORD)
            highest = c_max(highest, codes)
            put_bits(kind, lane + word * word_bytes, c_equal(codes, WALL))
            put_bits(kind, lane + word * word_bytes + probe_bytes, c_equal(codes, STRAIGHT))
    for index in range(2, table.probe_count):
        probe = table.probes[index]
        for row in range(rows):
            cells = origin + row * lane_stride + probe.row * pitch + probe.column
            lane = lane_address(kind, planes + index * DEPTH, VECTOR_BYTES, row)
            for word in range(words):
                put_bits(kind, lane + word * word_bytes, c_equal(c_load(cells + word * WORD), probe.code))
    return c_above(highest, STRAIGHT) == 0


cdef inline bint has_straight_cells(vec* planes) noexcept nogil:
    cdef vec found = planes[DEPTH]
    cdef int v
    for v in range(1, DEPTH):
        found = v_or(found, planes[DEPTH + v])
    return v_any(found)


cdef inline void join_planes(Table* table, vec* planes, intp count, vec* masks) noexcept nogil:
    """Make the first `count` masks from one word's planes."""
    cdef intp mask, used = 0
    cdef vec closed[DEPTH]
    cdef int v
    for mask in range(count):
        for v in range(DEPTH):
            closed[v] = v_fill64(0)
        while used < table.mask_ends[mask]:
            for v in range(DEPTH):
                closed[v] = v_or(closed[v], planes[table.mask_probes[used] * DEPTH + v])
            used += 1
        for v in range(DEPTH):
            masks[mask * DEPTH + v] = closed[v]


cdef inline void spread_masks(Lanes* kind, Run* run, intp count) noexcept nogil:
    """Spread the bits of the first `count` masks over whole lanes, for each step of the run."""
    cdef vec planes[DEPTH]
    cdef vec ones = v_fill64(~<u64>0)
    cdef vec* open_lanes
    cdef intp mask
    cdef int bit, v
    for mask in range(count):
        open_lanes = run.open_lanes + mask * DEPTH
        for v in range(DEPTH):
            planes[v] = run.masks[mask * DEPTH + v]
        for bit in range(run.first_bit, run.first_bit + run.steps):
            for v in range(DEPTH):
                if Lanes is Mod32:
                    open_lanes[v] = v_drop32(v_gate32(planes[v], bit), ones)
                else:
                    open_lanes[v] = v_drop64(v_gate64(planes[v], bit), ones)
            open_lanes += count * DEPTH
